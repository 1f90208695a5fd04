//! Decides which columns are samples, from their headings or from the user's choice.

use foldhash::HashMap;

use super::headings::{Heading, Statistic, Vocabulary, contig_rank, key};
use super::layout::{Layout, Role};
use super::{Sample, Unit, numbers};
use crate::io::rows::Row;

/// True for a column of words, such as someone's remarks.
fn holds_notes(body: &[&Row], column: usize) -> bool {
    let cells = || body.iter().map(|row| row.field(column)).filter(|cell| !cell.is_empty());
    cells().nth(1).is_some()
        && cells().all(|cell| cell[0].is_ascii_alphabetic() && !numbers::looks_numeric(cell))
}

/// The contigs' column where no heading shows it: the first, unless that is a data frame's index.
pub fn first_of_names(body: &[&Row]) -> usize {
    let is_numbered = |row: &&Row| row.len() > 2 && row.field(0).iter().all(u8::is_ascii_digit);
    usize::from(body.iter().all(is_numbered) && holds_notes(body, 1))
}

/// The columns that bear one sample's name.
#[derive(Default)]
struct Group {
    /// A column is headed by the name alone.
    has_plain: bool,
    /// The best of the statistics that can serve as depth.
    best: Option<(Statistic, usize)>,
    statistics: usize,
}

impl Layout {
    pub(super) fn read_headings(&mut self, body: &[&Row]) {
        let headings = self.headings.clone();
        let keys: Vec<String> = headings.iter().map(|heading| key(heading)).collect();
        let is_paired = |column: usize| {
            let next = headings.get(column + 1).and_then(|next| next.strip_suffix("-var"));
            next == Some(&headings[column])
        };
        let contig = (0..keys.len())
            .filter(|&column| !is_paired(column))
            .filter_map(|column| Some((contig_rank(&keys[column])?, column)))
            .min()
            .map_or_else(|| first_of_names(body), |(_, column)| column);
        self.roles[contig] = Role::Contig;
        let mut open = Vec::new();
        for column in 0..keys.len() {
            let copy = keys[column].strip_prefix(&keys[contig]).filter(|_| !keys[contig].is_empty());
            // An unnamed column before the contigs is a spreadsheet's or a data frame's index.
            let is_index = column < contig && matches!(&*keys[column], "" | "x" | "1");
            if self.roles[column] != Role::Ignored || is_index {
            } else if is_paired(column) {
                let sample = self.add_sample(column, &headings[column], Unit::Unknown);
                self.roles[column + 1] = Role::Variance(sample);
            } else if copy == Some("") || self.repeats_names(body, column) {
                self.roles[column] = Role::SameContig;
            } else if !holds_notes(body, column) {
                open.push(column);
            } else if copy.is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit())) {
                self.roles[column] = Role::SameContig;
            }
        }
        let vocabulary = Vocabulary::new();
        let mut columns: Vec<_> = open.iter().map(|&at| (at, vocabulary.read(&headings[at]))).collect();
        let alone = || columns.iter().filter_map(|(_, found)| found.filter(|found| found.sample.is_empty()));
        let has_depth = alone().any(|found| found.statistic <= Statistic::Reads);
        self.sample_column = (0..keys.len()).find(|&at| {
            has_depth
                && self.samples.is_empty()
                && matches!(&*keys[at], "sample" | "samplename")
                && at != contig
        });
        let is_of_tool = self.sample_column.is_some()
            || (has_depth && alone().any(|found| found.statistic == Statistic::OfTool));
        if is_of_tool {
            columns.retain(|(_, found)| found.is_some());
        }
        self.read_statistics(&columns, &headings, is_of_tool);
        self.find_length(&columns, body);
    }

    /// True if `paste` put the contigs' names in this column too.
    pub(super) fn repeats_names(&self, body: &[&Row], column: usize) -> bool {
        let repeats = |row: &&Row| {
            !numbers::looks_numeric(row.field(column)) && row.field(column) == row.field(self.contig_column())
        };
        !body.is_empty() && body.iter().all(repeats)
    }

    fn read_statistics(
        &mut self,
        columns: &[(usize, Option<Heading>)],
        headings: &[String],
        is_of_tool: bool,
    ) {
        let mut groups: HashMap<String, Group> = HashMap::default();
        for sample in &self.samples {
            groups.entry(sample.name.to_lowercase()).or_default().has_plain = true;
        }
        for &(column, found) in columns {
            if !found.is_some_and(|found| found.is_sure) && !headings[column].is_empty() {
                groups.entry(headings[column].to_lowercase()).or_default().has_plain = true;
            }
            if let Some(Heading { statistic, rank, sample, .. }) = found {
                let group = groups.entry(sample.to_lowercase()).or_default();
                group.statistics += 1;
                if statistic <= Statistic::Reads {
                    group.best = group.best.into_iter().chain([(statistic, rank)]).min();
                }
            }
        }
        let (mut unnamed, mut spreads) = (Vec::new(), Vec::new());
        let mut means: HashMap<String, Vec<usize>> = HashMap::default();
        for &(column, found) in columns {
            let whole = &*headings[column];
            let group = |found: &Heading| &groups[&found.sample.to_lowercase()];
            let Some(found) = found.filter(|found| is_statistic(whole, found, group(found))) else {
                self.add_sample(
                    column,
                    whole.strip_prefix("cov_mean_sample_").unwrap_or(whole),
                    Unit::Unknown,
                );
                means.entry(whole.to_lowercase()).or_default().push(column);
                continue;
            };
            let group = group(&found);
            if matches!(found.statistic, Statistic::Variance | Statistic::Deviation) {
                spreads.push((column, found));
            } else if group.best == Some((found.statistic, found.rank)) && !group.has_plain {
                means.entry(found.sample.to_lowercase()).or_default().push(column);
                if found.sample.is_empty() {
                    unnamed.push((column, found.statistic));
                } else {
                    // R and pandas number the headings that repeat.
                    let is_copy = is_of_tool && found.sample.bytes().all(|byte| byte.is_ascii_digit());
                    self.add_sample(column, if is_copy { "" } else { found.sample }, unit(found.statistic));
                }
            }
        }
        // Beside named samples, a bare `mean` or `reads` sums them up.
        let named = self.samples.len();
        for (column, statistic) in unnamed {
            let heading = &*headings[column];
            let is_summary = statistic > Statistic::Coverage
                || ["mean", "median", "average", "avg"].iter().any(|word| key(heading).starts_with(word));
            let has_spread = spreads.iter().any(|(_, spread)| spread.sample.is_empty());
            if is_of_tool || named < 2 - usize::from(statistic > Statistic::Coverage) || !is_summary {
                let unit = unit(if is_of_tool && statistic == Statistic::Coverage && key(heading) == "cov" {
                    Statistic::Depth
                } else {
                    statistic
                });
                self.add_sample(column, if is_of_tool || has_spread { "" } else { heading }, unit);
            }
        }
        self.attach_spreads(&spreads, means);
    }

    /// The nth variance of a name goes to the nth mean of that name.
    fn attach_spreads(&mut self, spreads: &[(usize, Heading)], mut means: HashMap<String, Vec<usize>>) {
        let mut served = vec![false; self.samples.len()];
        for &(column, found) in spreads {
            let is_variance = found.statistic == Statistic::Variance;
            let mean = match means.get_mut(&found.sample.to_lowercase()) {
                Some(columns) => (!columns.is_empty()).then(|| columns.remove(0)),
                // A sample is often renamed while its variance's heading is left as it was.
                None => column.checked_sub(1).filter(|_| is_variance),
            };
            if let Some(Role::Mean(sample)) = mean.map(|column| self.roles[column])
                && self.samples[sample].unit <= Unit::Depth
                && !std::mem::replace(&mut served[sample], true)
            {
                self.roles[column] =
                    if is_variance { Role::Variance(sample) } else { Role::Deviation(sample) };
            }
        }
    }

    fn find_length(&mut self, columns: &[(usize, Option<Heading>)], body: &[&Row]) {
        // One bad length is an error to report, but sizes in another unit are only passed over.
        let is_whole = |column: usize| {
            let whole =
                body.iter().filter(|row| numbers::parse_length(row.field(column), self.comma).is_ok());
            2 * whole.count() >= body.len()
        };
        let lengths = columns.iter().filter_map(|&(column, found)| {
            let found = found.filter(|found| found.statistic == Statistic::Length)?;
            (self.roles[column] == Role::Ignored && is_whole(column)).then_some((found.rank, column))
        });
        if let Some((_, column)) = lengths.min() {
            self.roles[column] = Role::Length;
        }
    }

    /// Makes samples of just the chosen columns, and returns for each choice whether it fits any.
    pub(super) fn choose(&mut self, choices: &[String]) -> Vec<bool> {
        let mut is_chosen = vec![false; self.roles.len()];
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
        let names = self.samples.iter().map(|sample| (sample.column, &sample.name));
        for (column, name) in self.headings.iter().enumerate().chain(names) {
            by_name.entry(name).or_default().push(column);
        }
        let fits = choices.iter().map(|choice| {
            let numbered = || {
                let (first, last) = choice.split_once('-').unwrap_or((choice, choice));
                let (first, last) = (first.parse::<usize>().ok()?.checked_sub(1)?, last.parse().ok()?);
                (last <= self.roles.len()).then(|| (first..last).collect())
            };
            let mut columns: Vec<usize> =
                by_name.get(&**choice).cloned().or_else(numbered).unwrap_or_default();
            columns.retain(|&column| !matches!(self.roles[column], Role::Contig | Role::SameContig));
            columns.iter().for_each(|&column| is_chosen[column] = true);
            !columns.is_empty()
        });
        let fits = fits.collect();
        for (column, &is_chosen) in is_chosen.iter().enumerate() {
            match (self.roles[column], is_chosen) {
                (Role::Mean(_), false) => self.roles[column] = Role::Ignored,
                (Role::Mean(_), true) | (_, false) => {}
                (_, true) => {
                    let name = self.headings.get(column).cloned().unwrap_or_default();
                    self.add_sample(column, &name, Unit::Unknown);
                }
            }
        }
        fits
    }

    pub(super) fn add_sample(&mut self, column: usize, name: &str, unit: Unit) -> usize {
        self.roles[column] = Role::Mean(self.samples.len());
        self.samples.push(Sample { name: name.into(), column, unit });
        self.samples.len() - 1
    }

    /// Numbers the samples that still have a column from left to right.
    pub(super) fn order_samples(&mut self) {
        let found = std::mem::take(&mut self.samples);
        let mut numbers = vec![None; found.len()];
        for role in &self.roles {
            if let Role::Mean(sample) = *role {
                numbers[sample] = Some(self.samples.len());
                self.samples.push(found[sample].clone());
            }
        }
        for role in &mut self.roles {
            if let Role::Mean(sample) | Role::Variance(sample) | Role::Deviation(sample) = role {
                match numbers[*sample] {
                    Some(number) => *sample = number,
                    None => *role = Role::Ignored,
                }
            }
        }
    }
}

/// A heading such as `lake_max` names a statistic only if another column holds the depth of `lake`.
fn is_statistic(whole: &str, found: &Heading, group: &Group) -> bool {
    let lower = whole.to_lowercase();
    if found.is_sure || [" mean", "-var", ".bam.var"].iter().any(|end| lower.ends_with(end)) {
        return !(group.has_plain && found.statistic == Statistic::Depth && !found.is_sure);
    }
    if group.has_plain {
        // Samples may well be called `rna` and `total_rna`, or `1` and `max_1`; their values will tell.
        let is_numbered = found.sample.bytes().all(|byte| byte.is_ascii_digit());
        return match found.statistic {
            Statistic::Variance | Statistic::Deviation => true,
            Statistic::Reads | Statistic::Other | Statistic::OfTool => !is_numbered,
            _ => false,
        };
    }
    group.statistics > 1 && group.best.is_some()
}

fn unit(statistic: Statistic) -> Unit {
    match statistic {
        Statistic::Depth => Unit::Depth,
        Statistic::Abundance => Unit::Relative,
        Statistic::Bases => Unit::Bases,
        Statistic::Reads => Unit::Reads,
        _ => Unit::Unknown,
    }
}
