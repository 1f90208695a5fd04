//! Which records count towards depth, and where.

use std::ops::Range;
use std::sync::LazyLock;

use super::catalog::Catalog;
use super::crossings;
use super::reference::Reference;
use crate::coverage::long_reads::{Amount, Census, Doubt, Floor, LongReads, steps};
use crate::coverage::pile::Window;
use crate::io::bam::record::{Fault, Record, flag, op};
use crate::links::crossings::{Crossing, LONG_READ_BASES};

/// Python's `DepthRules`, with identities as shares of 1.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub min_identity: f64,
    /// `None` holds long reads to `min_identity` too.
    pub long_reads: Option<LongReads>,
    /// Clipped bases count as errors.
    pub whole_read: bool,
    pub min_mapping_quality: u8,
    pub trim: u32,
    /// Each read adds its aligned bases less its substitutions. The variance then has no meaning.
    pub matches_only: bool,
    /// Fill [`Findings::mates`].
    pub paired_contigs: bool,
}

/// A stretch of a contig's [`Window`] that one read covers.
#[derive(Clone, Debug)]
pub struct Span {
    pub contig: u32,
    pub stretch: Range<u32>,
}

/// Each read counts once, by its primary record.
#[derive(Clone, Debug)]
pub struct Counts {
    pub reads: u64,
    pub mapped: u64,
    pub kept: u64,
    /// The reads that failed on identity, by their identity in whole per cent.
    pub rejected: [u64; 101],
    /// Records that have neither an NM nor an MD tag to give their substitutions.
    pub untagged: u64,
    /// Pairs with both reads placed, and those that lie as mates do. Only for reads placed here.
    pub placed_pairs: u64,
    pub proper_pairs: u64,
    pub long: Census,
    /// The floor that the sample's own identities gave its long reads, if any.
    pub own_floor: Option<u16>,
    /// The samples that a file's read groups name.
    pub samples: Vec<String>,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            reads: 0,
            mapped: 0,
            kept: 0,
            rejected: [0; 101],
            untagged: 0,
            placed_pairs: 0,
            proper_pairs: 0,
            long: Census::default(),
            own_floor: None,
            samples: Vec::new(),
        }
    }
}

impl Counts {
    pub fn add(&mut self, other: &Self) {
        self.reads += other.reads;
        self.mapped += other.mapped;
        self.kept += other.kept;
        self.untagged += other.untagged;
        self.rejected.iter_mut().zip(other.rejected).for_each(|(sum, count)| *sum += count);
        self.placed_pairs += other.placed_pairs;
        self.proper_pairs += other.proper_pairs;
        self.long.add(&other.long);
    }

    /// Decides on the reads in doubt, once the whole sample has been counted.
    pub fn settle(&mut self, rules: &Rules) -> Floor {
        let floor = self.long.floor(rules.long_reads, rules.min_identity);
        for (doubt, Amount { reads, .. }) in std::mem::take(&mut self.long.doubts) {
            let rejected = &mut self.rejected[usize::from(doubt.identity / 10)];
            *(if floor.admits(doubt) { &mut self.kept } else { rejected }) += reads;
        }
        if let Floor::OfSample(least) = floor {
            self.own_floor = Some(least);
        }
        floor
    }
}

/// What a batch of records adds to a sample.
#[derive(Default)]
pub struct Findings {
    pub spans: Vec<Span>,
    /// Those that wait for the sample's floor.
    pub doubtful: Vec<(Doubt, Span)>,
    pub crossings: Vec<Crossing>,
    /// A contig and that of the mate, with the matching bases of a run of records, for `--pairedContigs`.
    pub mates: Vec<([u32; 2], u64)>,
    pub counts: Counts,
    /// Whether some long read's fate depended on its base qualities.
    pub used_qualities: bool,
}

impl Findings {
    pub fn clear(&mut self) {
        self.spans.clear();
        self.doubtful.clear();
        self.crossings.clear();
        self.mates.clear();
        (self.counts, self.used_qualities) = Default::default();
    }
}

/// The bases under each kind of CIGAR operation.
#[derive(Default)]
struct Shape {
    /// M, = and X.
    aligned: u64,
    /// M alone, which may or may not match.
    uncompared: u64,
    mismatched: u64,
    gaps: u64,
    clipped: u64,
    /// M, =, X, I and S: what the record stores.
    stored: u64,
    hard_clipped: u64,
}

pub struct Judge<'a> {
    pub rules: Rules,
    /// `None` sets the spans in doubt aside.
    pub floor: Option<Floor>,
    /// The row in the catalog of each contig of this file's header.
    pub rows: &'a [u32],
    pub catalog: &'a Catalog,
    pub reference: &'a Reference<'a>,
}

impl Judge<'_> {
    #[inline(always)]
    pub fn judge(&self, record: &Record, found: &mut Findings) -> Result<(), Fault> {
        let is_primary = u64::from(record.flags & (flag::SECONDARY | flag::SUPPLEMENTARY) == 0);
        found.counts.reads += is_primary;
        if !record.is_mapped() {
            return Ok(());
        }
        let contig = *self.rows.get(record.contig as usize).ok_or("its contig is not in the header")?;
        found.counts.mapped += is_primary;
        if record.flags & (flag::SECONDARY | flag::QC_FAILED | flag::DUPLICATE) != 0
            || record.mapping_quality < self.rules.min_mapping_quality
        {
            return Ok(());
        }
        let first_span = found.spans.len();
        let shape = self.walk(record, contig, &mut found.spans)?;
        let substitutions = self.substitutions(record, contig, &shape, &mut found.counts)?.min(shape.aligned);
        let columns = shape.aligned + shape.gaps + if self.rules.whole_read { shape.clipped } else { 0 };
        let identity = (shape.aligned - substitutions) as f64 / columns.max(1) as f64;
        let errors = || {
            found.used_qualities = true;
            unclipped_error_rate(record)
        };
        let length = shape.stored + shape.hard_clipped;
        let amount = Amount { reads: is_primary, bases: shape.aligned };
        let verdict = self.rules.weigh(identity, length, amount, errors, &mut found.counts);
        let may_cross = record.mates_contig().is_some_and(|mates| mates != record.contig as usize)
            || (length > LONG_READ_BASES as u64 && shape.clipped > 0);
        if may_cross && is_primary == 1 && !matches!(verdict, Verdict::Rejected) {
            crossings::add(record, length, self.rows, self.catalog, &mut found.crossings);
        }
        let waits = match (verdict, self.floor) {
            (Verdict::Kept, _) => None,
            (Verdict::InDoubt(doubt), None) => Some(doubt),
            (Verdict::InDoubt(doubt), Some(floor)) if floor.admits(doubt) => None,
            _ => {
                found.spans.truncate(first_span);
                return Ok(());
            }
        };
        if self.rules.paired_contigs
            && waits.is_none()
            && let Some(&mates_contig) = record.mates_contig().and_then(|number| self.rows.get(number))
        {
            let matches = shape.aligned - record.edit_distance()?.map_or(0, |_| substitutions);
            match found.mates.last_mut() {
                Some((contigs, sum)) if *contigs == [contig, mates_contig] => *sum += matches,
                _ => found.mates.push(([contig, mates_contig], matches)),
            }
        }
        if self.rules.matches_only {
            let covered: u64 = found.spans.drain(first_span..).map(|span| span.stretch.len() as u64).sum();
            let matches = covered.saturating_sub(record.edit_distance()?.map_or(0, |_| substitutions));
            found.spans.extend((matches > 0).then_some(Span { contig, stretch: 0..matches as u32 }));
        }
        if let Some(doubt) = waits {
            found.doubtful.extend(found.spans.drain(first_span..).map(|span| (doubt, span)));
        }
        Ok(())
    }

    /// Measures the CIGAR and adds its spans. An operation that runs past the contig's end counts as
    /// clipped, and so do all after it.
    #[inline(always)]
    fn walk(&self, record: &Record, contig: u32, spans: &mut Vec<Span>) -> Result<Shape, Fault> {
        let length = self.catalog.lengths[contig as usize];
        let window = Window::new(length, self.rules.trim);
        let mut cover = |stretch| {
            let stretch = window.clip(stretch);
            if !stretch.is_empty() {
                spans.push(Span { contig, stretch });
            }
        };
        let (mut shape, mut inside) = (Shape::default(), true);
        let (mut start, mut position) = (record.position as u32, record.position as u32);
        for (operation, size) in record.cigar() {
            let bases = u64::from(size);
            match operation {
                op::ALIGNED | op::MATCH | op::MISMATCH => {
                    shape.stored += bases;
                    inside &= position + size <= length;
                    if inside {
                        position += size;
                        shape.aligned += bases;
                        shape.uncompared += if operation == op::ALIGNED { bases } else { 0 };
                        shape.mismatched += if operation == op::MISMATCH { bases } else { 0 };
                    } else {
                        shape.clipped += bases;
                    }
                }
                op::INSERTION => {
                    shape.stored += bases;
                    *(if inside { &mut shape.gaps } else { &mut shape.clipped }) += bases;
                }
                op::DELETION | op::SKIP => {
                    inside &= position + size <= length;
                    if inside {
                        cover(start..position);
                        position += size;
                        start = position;
                        shape.gaps += if operation == op::DELETION { bases } else { 0 };
                    }
                }
                op::SOFT_CLIP => {
                    (shape.stored, shape.clipped) = (shape.stored + bases, shape.clipped + bases)
                }
                op::HARD_CLIP => shape.hard_clipped += bases,
                op::PADDING => {}
                _ => return Err("its CIGAR has an unknown operation"),
            }
        }
        cover(start..position);
        shape.clipped += shape.hard_clipped;
        if !record.qualities.is_empty() && record.qualities.len() as u64 != shape.stored {
            return Err("its CIGAR and its sequence differ in length");
        }
        Ok(shape)
    }

    #[inline(always)]
    fn substitutions(
        &self,
        record: &Record,
        contig: u32,
        shape: &Shape,
        counts: &mut Counts,
    ) -> Result<u64, Fault> {
        if shape.uncompared == 0 {
            return Ok(shape.mismatched);
        }
        if let Some(edits) = record.edit_distance()? {
            return Ok(edits.checked_sub(shape.gaps).unwrap_or(shape.mismatched));
        }
        if let Some(listed) = record.listed_substitutions()? {
            return Ok(listed);
        }
        counts.untagged += 1;
        Ok(self.reference.substitutions(record, contig).unwrap_or(shape.mismatched))
    }
}

pub enum Verdict {
    Kept,
    Rejected,
    InDoubt(Doubt),
}

impl Rules {
    #[inline(always)]
    pub fn is_long(&self, length: u64) -> bool {
        self.long_reads.is_some_and(|long| length > long.length)
    }

    /// Judges and counts an alignment of a read of `length`; `errors` gives its [`error_rate`].
    #[inline(always)]
    pub fn weigh(
        &self,
        identity: f64,
        length: u64,
        amount: Amount,
        errors: impl FnOnce() -> Option<f64>,
        counts: &mut Counts,
    ) -> Verdict {
        // The slack lets a read exactly at a threshold pass, however the two were rounded.
        let reaches = |threshold: f64| identity + 1e-12 >= threshold;
        let is_long = self.is_long(length);
        if is_long {
            counts.long.count(steps(identity), amount);
        }
        if !reaches(self.min_identity) {
            if !is_long {
                counts.rejected[(100.0 * identity) as usize] += amount.reads;
                return Verdict::Rejected;
            }
            let errors = errors();
            if !errors.is_some_and(|errors| reaches(self.min_identity - errors)) {
                let doubt = Doubt { identity: steps(identity), has_qualities: errors.is_some() };
                counts.long.doubt(doubt, amount);
                return Verdict::InDoubt(doubt);
            }
        }
        counts.kept += amount.reads;
        Verdict::Kept
    }
}

const ERROR_UNIT: f64 = (1 << 30) as f64;

/// The chance of an error at each Phred quality, as a multiple of `1 / ERROR_UNIT`.
static ERROR_CHANCES: LazyLock<[u32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|quality| (ERROR_UNIT * libm::exp10(quality as f64 / -10.0)).ceil() as u32)
});

fn unclipped_error_rate(record: &Record) -> Option<f64> {
    fn soft_clipped(cigar: impl Iterator<Item = (u32, u32)>) -> usize {
        let clips = cigar.take_while(|(operation, _)| matches!(*operation, op::SOFT_CLIP | op::HARD_CLIP));
        clips.filter(|(operation, _)| *operation == op::SOFT_CLIP).map(|(_, size)| size as usize).sum()
    }
    let end = record.qualities.len().checked_sub(soft_clipped(record.cigar().rev()))?;
    error_rate(record.qualities.get(soft_clipped(record.cigar())..end)?, 0)
}

/// The errors per base that qualities predict; `zero` is the byte that stands for a quality of 0.
pub fn error_rate(qualities: &[u8], zero: u8) -> Option<f64> {
    // PacBio's subreads have zeros in the place of qualities.
    if qualities.first() == Some(&255) || qualities.iter().all(|&quality| quality == zero) {
        return None;
    }
    let chances = &*ERROR_CHANCES;
    let chance = |quality: &u8| u64::from(chances[usize::from(quality.wrapping_sub(zero))]);
    let errors: u64 = qualities.iter().map(chance).sum();
    Some(errors as f64 / ERROR_UNIT / qualities.len() as f64)
}
