//! Joins binnings to the truth by contig name, and counts the bases that each bin has of each genome.

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use crate::assembly::{self, Wanted};
use crate::io::grouping::Grouping;
use crate::io::text::Source;
use crate::{Control, Error, Result};

/// Each file is the group of the name beside it.
pub fn grouping_of_fasta(source: &str, files: &[(&str, Source)], control: &Control) -> Result<Grouping> {
    let each = files.par_iter().with_max_len(1);
    let read: Vec<_> = each.map(|(_, file)| assembly::read(*file, Wanted::default(), control)).collect();
    let mut grouping = Grouping::new(source);
    for ((group, _), contigs) in files.iter().zip(read) {
        let contigs = contigs?;
        for (contig, &length) in contigs.names.lines().zip(&contigs.lengths) {
            grouping.push(contig, Some(group), Some(length as u64));
        }
    }
    Ok(grouping)
}

/// What one bin holds of one genome.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub bin: u32,
    pub genome: u32,
    pub bases: u64,
    pub contigs: u64,
}

#[derive(Debug, Default)]
pub struct Comparison {
    /// In the order in which the binning first shows them.
    pub overlaps: Vec<Overlap>,
    /// Binned contigs to which the truth gives no genome.
    pub unlabelled: u64,
}

struct Contig<'a> {
    name: &'a str,
    genome: u32,
    /// With the name of the input that gave it.
    length: Option<(u64, &'a str)>,
}

/// Returns each genome's size, and a comparison for each binning. Lengths may come from any of the
/// inputs, `assembly` among them, and must agree.
pub fn compare(
    truth: &Grouping,
    binnings: &[Grouping],
    assembly: Option<&Grouping>,
    control: &Control,
) -> Result<(Vec<u64>, Vec<Comparison>)> {
    control.begin("comparing with the truth", 0);
    let (mut contigs, rows) = index(truth)?;
    let mut join = |grouping| {
        control.check()?;
        locate(grouping, &rows, &mut contigs)
    };
    assembly.map(&mut join).transpose()?;
    let located = binnings.iter().map(join).collect::<Result<Vec<_>>>()?;
    let mut sizes = vec![0; truth.groups.len()];
    for contig in &contigs {
        let cause = format_args!("contig {} has no length; give the assembly too (--contigs)", contig.name);
        sizes[contig.genome as usize] += contig.length.ok_or_else(|| Error::input(&truth.source, cause))?.0;
    }
    let each = binnings.par_iter().zip(&located);
    let comparisons: Vec<_> = each.map(|(binning, rows)| tally(binning, rows, &contigs, truth)).collect();
    Ok((sizes, comparisons.into_iter().collect::<Result<_>>()?))
}

/// The truth's labelled contigs, and each one's row by name.
fn index(truth: &Grouping) -> Result<(Vec<Contig<'_>>, HashMap<&str, u32>)> {
    let mut contigs = Vec::<Contig>::with_capacity(truth.members().len());
    let mut rows = HashMap::with_capacity(truth.members().len());
    for (name, member) in truth.members() {
        let Some(genome) = member.group else { continue };
        let row = *rows.entry(name).or_insert(contigs.len() as u32) as usize;
        if row == contigs.len() {
            contigs.push(Contig { name, genome, length: None });
        }
        if contigs[row].genome != genome {
            return Err(in_two(truth, name, [contigs[row].genome, genome]));
        }
        contigs[row].learn_length(member.length, &truth.source)?;
    }
    if contigs.is_empty() {
        return Err(Error::input(&truth.source, "the truth gives no contig a genome"));
    }
    Ok((contigs, rows))
}

impl<'a> Contig<'a> {
    fn learn_length(&mut self, length: Option<u64>, source: &'a str) -> Result<()> {
        let Some(length) = length else { return Ok(()) };
        let (known, origin) = *self.length.get_or_insert((length, source));
        let cause = format_args!("contig {} has {length} bases, but {known} in {origin}", self.name);
        if known == length { Ok(()) } else { Err(Error::input(source, cause)) }
    }
}

/// Each member's row among `contigs`, which take up the members' lengths.
fn locate<'a>(
    grouping: &'a Grouping,
    rows: &HashMap<&str, u32>,
    contigs: &mut [Contig<'a>],
) -> Result<Vec<Option<u32>>> {
    let names: Vec<&str> = grouping.members().map(|(name, _)| name).collect();
    let located: Vec<_> = names.par_iter().map(|name| rows.get(name).copied()).collect();
    for ((_, member), row) in grouping.members().zip(&located) {
        row.map(|row| contigs[row as usize].learn_length(member.length, &grouping.source)).transpose()?;
    }
    Ok(located)
}

fn tally(
    binning: &Grouping,
    rows: &[Option<u32>],
    contigs: &[Contig],
    truth: &Grouping,
) -> Result<Comparison> {
    let (mut found, mut places) = (Comparison::default(), HashMap::new());
    let mut bin_of = vec![None; contigs.len()];
    for ((name, member), row) in binning.members().zip(rows) {
        let Some(bin) = member.group else { continue };
        let Some(row) = row.map(|row| row as usize) else {
            found.unlabelled += 1;
            continue;
        };
        match bin_of[row].replace(bin) {
            Some(earlier) if earlier == bin => continue,
            Some(earlier) => return Err(in_two(binning, name, [earlier, bin])),
            None => {}
        }
        let Contig { genome, length, .. } = contigs[row];
        let place = *places.entry((bin, genome)).or_insert_with(|| {
            found.overlaps.push(Overlap { bin, genome, bases: 0, contigs: 0 });
            found.overlaps.len() - 1
        });
        found.overlaps[place].bases += length.map_or(0, |(length, _)| length);
        found.overlaps[place].contigs += 1;
    }
    match binning.members().find(|(_, member)| member.group.is_some()) {
        Some((name, _)) if found.overlaps.is_empty() => {
            let (source, example) = (&truth.source, contigs[0].name);
            let cause = format_args!("none of its contigs ({name}, ...) is in {source} ({example}, ...)");
            let hint = "in a table without a header, the contig comes first";
            Err(Error::input(&binning.source, format_args!("{cause}; {hint}")))
        }
        _ => Ok(found),
    }
}

fn in_two(grouping: &Grouping, contig: &str, groups: [u32; 2]) -> Error {
    let [first, second] = groups.map(|group| &grouping.groups[group as usize]);
    Error::input(&grouping.source, format_args!("contig {contig} is in both {first} and {second}"))
}
