//! What a column's heading says that it holds.

/// Where one sample has several of these, the earliest kind serves as its depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statistic {
    Depth,
    /// Depth to some tools, and the share of covered bases to others.
    Coverage,
    /// In proportion to depth, in another unit.
    Abundance,
    Bases,
    Reads,
    Variance,
    Deviation,
    Length,
    /// Of the contig, or of all samples together.
    Property,
    Other,
    /// Shows that a tool wrote the table, with one depth among its statistics.
    OfTool,
}

use Statistic::*;

/// The words of each kind, best first, as [`key`] spells them. No sample's name would end in one marked `!`.
const WORDS: [(Statistic, &str); 11] = [
    (
        Depth,
        "avgfold! meandepth mean trimmedmean! depth avgdepth averagedepth meancov meancoverage avgcov \
         avgcoverage averagecoverage average avg strobealignaemb! aemb",
    ),
    (Coverage, "cov coverage medianfold! mediandepth mediancoverage coveragemedian median"),
    (Abundance, "readsperbase! rpkm! fpkm! tpm! relativeabundance! relabundance!"),
    (Bases, "basecount! basecounts! mappedbases! basesmapped! alignedbases!"),
    (
        Reads,
        "readcount! readcounts! numreads! nreads! mappedreads readsmapped estcounts! \
         expectedcount! count counts reads mapped",
    ),
    (Variance, "variance! var"),
    (Deviation, "stddev! stdev! standarddeviation! stdcoverage! coveragestd! sd std"),
    (
        Length,
        "contiglen! contiglength! length len endpos! seqlen! seqlength! sequencelength! lengthbp! contigsize! \
         scaffoldlength! sizebp! chromend! size bp",
    ),
    (
        Property,
        "totalavgdepth! totaldepth totalcoverage totalcov totalreads total sum rowsum rowsums rowmean rowmeans \
         gc gccontent! gcpercent! gcpercentage! percentgc! gcpct! pctgc! gcperc! gcfraction! gcratio! gcskew! \
         lengthkb! sizekb! loglength! effectivelength! efflength! codingdensity! genes ngenes! numgenes! \
         index idx row rownames rownumber unnamed0! level0 bin binid cluster taxid! start end strand \
         circular nsamples prevalence atcontent! gccount! ncount! orfs norfs! numorfs! orfcount! cds ncds! \
         numcds! genecount! kmercov! kmercoverage! multi flag entropy! codingfraction! score! probability! \
         confidence completeness! contamination binnumber! clusterid! rank pc1 pc2 totalbases! lengthmb! \
         chromstart! disparity! tsne1! tsne2! umap1! umap2! foldchange! log2foldchange! pvalue! isopct!",
    ),
    (
        Other,
        "coveredfraction! coveredbases! coveragebreadth! breadth anir! ani identity min max minimum maximum \
         mindepth! maxdepth! unmapped unmappedreads mapq cv sem stderr coveragesem! detection variability \
         nucldiversity! snvcount! snpcount! snscount! ambiguousreads!",
    ),
    (
        OfTool,
        "startpos! covbases! meanbaseq! meanmapq! coveredpercent! refgc! readgc! plusreads! minusreads! circ \
         mult altgroup! graphpath! bases coveredsite! breadthmincov! breadthexpected!",
    ),
];
const CONTIG_HEADINGS: &str = "contigname contig contigid contigs seqname rname scaffold sequenceid sequence \
                               name id chrom chromosome";
const MOST_WORDS: usize = 3;

/// Lower-case letters and digits only.
pub fn key(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// How well a key suits the column of contig names; 0 is best.
pub fn contig_rank(key: &str) -> Option<usize> {
    CONTIG_HEADINGS.split(' ').position(|known| known == key)
}

/// A heading that names a statistic, alone or beside a sample's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heading<'a> {
    pub statistic: Statistic,
    /// The word's place among those of its kind.
    pub rank: usize,
    /// The rest of the heading.
    pub sample: &'a str,
    /// False if the whole heading could as well be a sample's name, such as `mean_river`.
    pub is_sure: bool,
}

pub struct Vocabulary(foldhash::HashMap<&'static str, Heading<'static>>);

impl Vocabulary {
    pub fn new() -> Self {
        let entries = WORDS.into_iter().flat_map(|(statistic, words)| {
            words.split(' ').enumerate().map(move |(rank, word)| {
                let heading = Heading { statistic, rank, sample: "", is_sure: word.ends_with('!') };
                (word.trim_end_matches('!'), heading)
            })
        });
        Self(entries.collect())
    }

    /// Tries the whole heading, then its last words, then its first. Any mark may stand between words.
    pub fn read<'a>(&self, heading: &'a str) -> Option<Heading<'a>> {
        if let Some(&whole) = self.0.get(&*key(heading)) {
            return Some(Heading { is_sure: true, ..whole });
        }
        let is_mark = |letter: char| !letter.is_alphanumeric();
        let heading = heading.trim_end_matches(is_mark);
        let cuts: Vec<usize> = heading
            .match_indices(is_mark)
            .filter(|(at, mark)| !heading[at + mark.len()..].starts_with(is_mark))
            .map(|(at, _)| at)
            .collect();
        let near = cuts.len().min(MOST_WORDS);
        let last = cuts[cuts.len() - near..].iter().map(|&at| (&heading[at..], &heading[..at]));
        let first = cuts[..near].iter().rev().map(|&at| heading.split_at(at));
        last.chain(first).find_map(|(words, rest)| {
            Some(Heading { sample: rest.trim_matches(is_mark), ..*self.0.get(&*key(words))? })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statistic_is_found_at_either_end() {
        let read = |heading| Vocabulary::new().read(heading).map(|h| (h.statistic, h.sample, h.is_sure));
        assert_eq!(read("a.1.Trimmed.Mean"), Some((Depth, "a.1", true)));
        assert_eq!(read("é Relative Abundance (%)"), Some((Abundance, "é", true)));
        assert_eq!(read("contigLen...7"), Some((Length, "7", true)));
        assert_eq!(read("GC (%)"), Some((Property, "", true)));
        assert_eq!(read("GC_1"), Some((Property, "1", false)));
        assert_eq!(read("meander"), None);
    }
}
