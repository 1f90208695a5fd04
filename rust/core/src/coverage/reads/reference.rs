//! The contigs of one or more assemblies, packed end to end.

use std::ops::Range;

use super::planes::{self, WORD, Word};
use crate::io::chunks::Chunks;
use crate::io::fasta;
use crate::io::text::Source;
use crate::{Control, Error, Result, simd};

pub const POSITION_BITS: u32 = 35;
/// Bases between the signposts that lead from a position to its contig.
const SIGNPOST_BASES: usize = 2048;

/// An assembly, and the contigs' lengths as an earlier reading found them.
#[derive(Clone, Copy)]
pub struct AssemblyFile<'a> {
    pub source: Source<'a>,
    pub lengths: &'a [i64],
}

/// A position counts bases from the start of `words`. Each contig starts a word, and an empty word
/// lies before the first and two after the last, so that a window never leaves `words`.
pub struct Reference {
    pub words: Vec<Word>,
    pub contigs: Vec<Range<usize>>,
    /// Each assembly's contigs, and the position where it ends.
    pub assemblies: Vec<(Range<usize>, usize)>,
    signposts: Vec<u32>,
}

impl Reference {
    pub fn read(inputs: &[AssemblyFile], control: &Control) -> Result<Self> {
        let mut contigs = Vec::with_capacity(inputs.iter().map(|input| input.lengths.len()).sum());
        let (mut assemblies, mut end) = (Vec::new(), WORD);
        for input in inputs {
            for &length in input.lengths {
                contigs.push(end..end + length as usize);
                end += (length as usize).next_multiple_of(WORD);
            }
            assemblies.push((contigs.len() - input.lengths.len()..contigs.len(), end));
        }
        if end >> POSITION_BITS > 0 || contigs.len() > u32::MAX as usize {
            return Err(Error::Parameter("reads can be placed on at most 34 Gb of contigs at once".into()));
        }
        let mut words = Vec::with_capacity(end / WORD + 2);
        simd::pages::prefer_huge(&mut words);
        words.push(Word::default());
        for input in inputs {
            append(input, &mut words, control)?;
        }
        words.extend([Word::default(); 2]);
        let signpost = |position| contigs.partition_point(|contig| contig.end <= position) as u32;
        let signposts = (0..end).step_by(SIGNPOST_BASES).map(signpost).collect();
        Ok(Self { words, contigs, assemblies, signposts })
    }

    /// Makes the assemblies one, so that their contigs compete for a read. Returns the contigs of each.
    pub fn merge_assemblies(&mut self) -> Vec<Range<usize>> {
        let whole = (0..self.contigs.len(), self.assemblies.last().map_or(WORD, |(_, end)| *end));
        std::mem::replace(&mut self.assemblies, vec![whole]).into_iter().map(|(contigs, _)| contigs).collect()
    }

    /// Starts fetching the bases around `position`, and its signpost.
    #[inline(always)]
    pub fn prefetch(&self, position: usize) {
        simd::prefetch(&self.words, (position / WORD).wrapping_sub(2));
        simd::prefetch(&self.words, position / WORD + 2);
        simd::prefetch(&self.signposts, position / SIGNPOST_BASES);
    }

    /// Follows [`Self::prefetch`].
    #[inline(always)]
    pub fn prefetch_contig(&self, position: usize) {
        simd::prefetch(&self.contigs, self.signposts[position / SIGNPOST_BASES] as usize);
    }

    #[inline(always)]
    pub fn contig_at(&self, position: usize) -> usize {
        let mut contig = self.signposts[position / SIGNPOST_BASES] as usize;
        while self.contigs[contig].end <= position {
            contig += 1;
        }
        contig
    }

    #[inline(always)]
    pub fn assembly_at(&self, position: usize) -> usize {
        self.assemblies.partition_point(|(_, end)| *end <= position)
    }
}

fn append(input: &AssemblyFile, words: &mut Vec<Word>, control: &Control) -> Result<()> {
    let changed = || input.source.error("the file has changed since it was first read");
    let chunks = Chunks::open(input.source, fasta::FRAMING, control)?;
    control.begin("packing contigs", chunks.size);
    let mut expected = input.lengths.iter();
    chunks.process(
        control,
        Vec::new,
        |letters, chunk| {
            let (mut packed, mut lengths) = (Vec::new(), Vec::new());
            for record in fasta::records(chunk, input.source.name) {
                record?.letters(letters);
                planes::pack(letters, &mut packed);
                lengths.push(letters.len() as i64);
            }
            Ok((packed, lengths))
        },
        |(packed, lengths)| {
            words.extend(packed);
            lengths.iter().all(|length| expected.next() == Some(length)).then_some(()).ok_or_else(changed)
        },
    )?;
    expected.next().map_or(Ok(()), |_| Err(changed()))
}
