//! The numbers of the default method that a benchmark can set without a new build.
//!
//! "Odds" are natural logarithms of odds (nats), and a "share" runs from 0 to 1. Numbers that are
//! arrays, the starting values of the noise, stand in `evidence/` beside the model that they start.

use crate::{Error, Result};

macro_rules! params {
    ($($(#[$doc:meta])+ $name:ident: $kind:ty = $default:expr,)*) => {
        #[derive(Clone, Debug)]
        pub struct Params {
            $($(#[$doc])+ pub $name: $kind,)*
        }

        impl Default for Params {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Params {
            /// Lets a benchmark try another value without a rebuild.
            pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
                match name {
                    $(stringify!($name) => self.$name = value as $kind,)*
                    _ => return Err(Error::Parameter(format!("the pooled method has no parameter {name}"))),
                }
                Ok(())
            }
        }
    };
}

params! {
    // Composition. A misfit is a squared distance, in units of what one genome would give.

    /// Misfit that is added before the logarithm is taken, so that a near-perfect fit gains little.
    misfit_offset: f32 = 0.2,
    /// Odds for each unit of log misfit, for a contig of about 5 kb. It is well under half the
    /// number of axes, since those are not independent.
    composition_weight: f32 = 21.0,
    /// Share of that weight that is lost for each unit by which the log variance falls. The axes
    /// of a long contig are even less independent.
    composition_weight_slope: f32 = 0.2,
    /// Share of the weight that the longest contigs keep.
    min_composition_weight: f32 = 0.4,
    /// Misfit up to which a cluster always explains a contig better than an unknown genome does.
    min_neutral_misfit: f32 = 1.3,
    /// Misfit from which it never does.
    max_neutral_misfit: f32 = 2.5,
    /// Odds for each unit of log misfit between two clusters.
    pair_composition_weight: f32 = 10.0,
    /// Misfit at which composition is neither for nor against joining two clusters.
    pair_neutral_misfit: f32 = 1.6,
    /// Factor on the composition odds once a cluster's own covariance is known, as they are surer then.
    own_covariance_weight: f32 = 1.1,

    // Depth

    /// Variance of the log ratio of two unrelated genomes' depths in one sample.
    unrelated_profile_variance: f32 = 0.7,
    /// Standard deviation of the log depth of an outlier: a repeat, or a stretch of only one strain.
    outlier_deviation: f32 = 0.75,
    /// Share of its weight that an outlier keeps in its cluster's means.
    outlier_weight: f32 = 0.1,
    /// Chance that two parts of one genome differ in depth as an outlier does.
    pair_outlier_rate: f32 = 0.02,
    /// Samples beyond this many count with the square root of their number, as they are correlated.
    independent_samples: f32 = 12.0,
    /// Depth from which a sample counts in full towards that number. One that lacks the genome says nothing.
    informative_depth: f32 = 0.33,
    /// Samples from which a contig may be accessory, that is, missing from the strains of many
    /// samples. With fewer samples that would excuse any mismatch.
    min_accessory_samples: usize = 5,
    /// Bases from which a cluster may have accessory contigs. Smaller genomes are present or not as a whole.
    min_accessory_bases: f32 = 200_000.0,
    /// Chance that an accessory contig is a repeat too, over that of any contig. Both together excuse anything.
    accessory_repeat_rate: f32 = 0.01,
    /// Chance that an accessory contig drops out of a sample.
    accessory_dropout_rate: f32 = 0.6,
    /// Variance of log depth that is added for an accessory contig, of which a part may be missing.
    accessory_variance: f32 = 0.06,
    /// Share of a profile's depth that must lie in samples where the other matches it, or the odds fall.
    min_matching_depth: f32 = 0.1,
    /// Odds for each unit by which the logarithm of that share falls short.
    disjoint_weight: f32 = 3.0,
    /// Profile odds above which a contig is not tried as accessory. Saves time.
    core_odds: f32 = 3.0,
    /// Odds of a contig's best cluster above which it is not tried as accessory to others. Saves time.
    convincing_odds: f32 = 20.0,

    // Markers

    /// Marker families in a typical genome.
    genome_families: f32 = 100.0,
    /// Odds against one genome for each family that is there twice.
    repeated_family_cost: f32 = 1.5,
    /// Share of the families that one genome may have twice at no cost.
    tolerated_repeats: f32 = 0.04,
    /// Odds for each unit of the log number of families that two genomes would have shared and two
    /// clusters do not. It is a logarithm because markers lie together in operons.
    complement_weight: f32 = 3.0,
    /// Bases to a marker gene up to which markers count in full, as in nearly all prokaryotes.
    dense_marker_spacing: f32 = 70_000.0,
    /// Bases to a marker gene from which markers do not count. Eukaryotes have few, some of them twice.
    sparse_marker_spacing: f32 = 105_000.0,

    // Homology

    /// Share of a cluster's bases with a sure homolog from which its genome surely has a relative.
    related_duplication: f32 = 0.1,
    /// Share of two clusters' bases that may be duplicated between them at no cost, as in one genome.
    tolerated_duplication: f32 = 0.02,
    /// Further duplicated bases for each nat against joining them: about one stretch.
    duplicated_bases_per_nat: f32 = 4000.0,
    /// Share of a cluster's bases that are duplicated from which a split is tried on all its members.
    phasing_duplication: f32 = 0.04,
    /// Pair odds without homology under which a sample's split makes that needless. Saves time.
    plain_split_odds: f32 = -8.0,
    /// Times that the halves are dealt from each start in that case.
    phasing_trial_steps: usize = 3,
    /// Times at most that the best of them are dealt again.
    phasing_steps: usize = 6,
    /// Steps of belief propagation: the contigs over which evidence travels along a chain.
    belief_steps: usize = 6,

    // Links

    /// Confidence of both contigs from which a link shows what its sort is worth.
    link_training_confidence: f32 = 0.9,
    /// Share of the links of any sort that is believed to be true at most.
    max_true_links: f32 = 0.995,
    /// Share of them that is put down to chance at most. Where one genome is nearly all, nothing could be learnt.
    max_chance_links: f32 = 0.95,
    /// Genomes that a false link could have led to as well. They are few, since most are relatives.
    false_link_targets: f32 = 4.0,
    /// Odds under which a link is ignored. Saves time.
    min_link_odds: f32 = 0.2,
    /// Odds by which a contig's own features count against a linked cluster at most, since an island or
    /// an rRNA operon can be unlike its genome in every way.
    max_linked_deficit: f32 = 7.0,
    /// Branches up to which a link counts for joining clusters. Relatives meet at the branches.
    clean_branches: usize = 1,
    /// Share of a cluster's links that may lead to a relative.
    false_link_share: f32 = 0.2,
    /// Share of them from which they count in full for joining two clusters.
    full_link_share: f32 = 0.5,
    /// Bases in the larger cluster up to which they count at all. A large one often holds some contigs of a
    /// scarce genome, whose true links would draw in the rest of it.
    max_linked_bases: f32 = 200_000.0,
    /// Odds that links give for joining two clusters at most. One repeat can make many links.
    max_pair_link_odds: f32 = 8.0,

    // Pairs of clusters

    /// Odds that two clusters that are each other's candidates are one genome.
    pair_prior: f32 = 3.0,
    /// Genomes up to which that holds. Among more, the odds fall with their number.
    few_genomes: f32 = 100.0,
    /// Bases. However large, two parts of a genome differ as much as two contigs of this length do.
    max_effective_length: f32 = 50_000.0,
    /// Bases to a marker gene from which a pair has no markers that could forbid a wrong merge.
    markerless_spacing: f32 = 1e6,
    /// Bases in the smaller of a markerless pair from which the next two apply in full.
    markerless_caution_bases: f32 = 100_000.0,
    /// Share of the odds for a like composition that such a pair loses.
    markerless_composition_discount: f32 = 0.6,
    /// Share by which the odds against an unlike depth grow for such a pair.
    markerless_depth_penalty: f32 = 2.5,
    /// Bases in the smaller of a markerless pair from which it could be a genome by itself.
    markerless_genome_bases: f32 = 2e6,
    /// Odds against joining such a pair.
    markerless_genome_cost: f32 = 8.0,

    // Learning from the assembly

    /// Share by which each word's variance is raised, to steady the inverse of the covariance.
    ridge: f32 = 0.05,
    /// Observations that the assumed covariance of composition is worth.
    covariance_prior: f32 = 300.0,
    /// Contigs that show along which axes genomes differ. More cost time and gain little.
    metric_examples: usize = 2000,
    /// Bases from which such an example counts in full.
    full_example_length: f32 = 20_000.0,
    /// Contigs on which the metric is measured again, around the first clusters.
    metric_members: usize = 8000,
    /// Share of the bases in doubt from which axes are learnt between close clusters. Saves time.
    close_axes_doubt: f32 = 0.01,
    /// Contigs on which the noise of the words is measured for that.
    close_axes_members: usize = 4000,
    /// Variance that the direction to a neighbour is given, against 1 for the noise of a 1 kb contig.
    neighbour_gap_variance: f32 = 100.0,
    /// Bases from which a cluster's members show the noise.
    min_training_bases: f32 = 20_000.0,
    /// Factor by which a cluster may give more of those members than the average one.
    max_training_excess: f32 = 3.0,
    /// The median depth that each sample is scaled to at most.
    typical_depth: f32 = 5.0,
    /// Factor by which the tenth of its contigs with the lowest depths must be longer for a sample to be faint.
    faint_length_excess: f32 = 1.2,
    /// The aligned bases that those are then scaled to at most: a few short reads.
    faint_aligned_bases: f32 = 1000.0,
    /// Odds that a true member falls short by, since composition's are scaled down.
    odds_shortfall: f32 = 4.0,
    /// Steps of expectation-maximisation in each fit of the noise.
    noise_steps: usize = 3,
    /// Observations that the starting value of a rate is worth.
    rate_prior: f32 = 10.0,
    /// Bases from which a cluster's mean is sure enough to choose axes by.
    established_bases: f32 = 200_000.0,
    /// Longest members that a cluster's own covariance is measured on; 0 leaves it unmeasured.
    own_covariance_members: usize = 800,
    /// Members that the covariance shared by all genomes is worth beside those.
    own_covariance_prior: f32 = 400.0,

    // Candidates

    /// Scale of log depth beside composition in the search for neighbours, about 1 over its noise.
    candidate_depth_scale: f32 = 2.5,
    /// Depth that is added before the logarithm is taken, since lower depths differ mostly by chance.
    candidate_depth_offset: f32 = 0.7,
    /// Clusters up to which neighbours are found exactly. Saves time.
    max_exact_targets: usize = 2048,

    // Search

    /// Rounds of seeding, assigning and splitting that always run, if `max_rounds` allows.
    min_rounds: usize = 2,
    /// Share of the bases in doubt from which one more runs.
    extra_round_doubt: f32 = 0.02,
    /// Rounds at most.
    max_rounds: usize = 5,
    /// Factor by which a round must raise the number of established clusters for another to follow.
    min_round_gain: f32 = 1.05,
    /// Share of the contigs that a round starts clusters from. Short contigs make poor seeds.
    seed_share: f32 = 0.1,
    /// Seeds in a round at least, so that a small assembly is seeded at once.
    min_seeds: usize = 2000,
    /// Seeds for each cluster at least, since an assembly of many small genomes needs more.
    seeds_per_cluster: usize = 4,
    /// Bases under which a cluster is given up, unless the user wants smaller bins.
    min_cluster_bases: f32 = 20_000.0,
    /// Factor by which a merging cluster must grow before its old partners are weighed again. Saves time.
    growth_before_review: f32 = 1.3,
    /// Clusters in a neighbourhood at most. Over twice as many are first merged within these. Saves time.
    neighbourhood_clusters: usize = 512,
    /// Odds by which a cluster may explain a contig worse than none does, and still get it. A genome's
    /// islands look like nothing else in it.
    island_allowance: f32 = 14.0,
    /// Odds that a contig is of a genome that has no cluster, with the composition of its best cluster but
    /// any depth. It keeps clusters with few markers from taking contigs of plainly different depths.
    unseen_relative_odds: f32 = -13.0,
    /// Odds above those of no cluster that keep a contig in a cluster of its own.
    singleton_odds: f32 = 4.0,
    /// Odds by which a choice is so far behind that it is not followed up. Saves time.
    negligible_odds: f32 = 10.0,
    /// Confidence above which a contig is not weighed again before the last pass. Saves time.
    settled_confidence: f32 = 0.9999,
    /// Candidates in a row that are far behind, after which the farther ones are skipped. Saves time.
    max_misses: usize = 3,

    // Splitting

    /// Bases under which a cluster is not split.
    min_split_bases: f32 = 200_000.0,
    /// Bases in the smaller half at least; less is a few odd contigs and not a genome.
    min_half_bases: f32 = 25_000.0,
    /// Longest members that try a split out, with as many others and twice as many that have markers.
    split_sample: usize = 80,
    /// Starts that are tried from each kind of evidence.
    split_starts: usize = 3,
    /// Times at most that the halves are dealt again.
    split_steps: usize = 4,
    /// Pair odds of the sample's halves under which a split is tried on all members.
    promising_split_odds: f32 = 3.0,
    /// Pair odds of the halves under which a cluster is split. Under 0, or merging would undo it.
    split_odds: f32 = -1.0,
    /// Share by which a cluster's size must change before a split is tried again. Saves time.
    min_change: f32 = 0.02,

    // The search among relatives

    /// Share of the smaller one's bases that two clusters must contest to be searched together.
    close_doubt: f32 = 0.01,
    /// Share of the smaller one's bases that the other must duplicate as well, or they are no relatives.
    close_duplication: f32 = 0.01,
    /// Clusters that are searched together at most; 0 leaves this search out.
    max_close_clusters: usize = 8,
    /// Prior odds there of belonging to none of them. The whole search has settled that already.
    unclustered_among_relatives: f32 = -10.0,

    // Clusters that are no genomes

    /// Share of the least size of a bin under which a cluster is a scrap in the last pass.
    scrap_share: f32 = 0.8,
    /// Its least depth, over the tenth percentile of all contigs'. So deep a genome would have assembled whole.
    min_scrap_depth: f32 = 5.0,
    /// Odds above those of no cluster from which a bin takes a contig from a scrap.
    max_scrap_odds: f32 = 7.0,
    /// Marker genes under which a cluster may be a genome's islands.
    max_island_genes: f32 = 5.0,
    /// Share of the genome's bases that those may have.
    max_island_share: f32 = 0.3,
    /// Share of their own bases that they may repeat of it. More are a relative's.
    max_island_duplication: f32 = 0.03,
    /// Odds that their links to it must add up to.
    min_island_link_odds: f32 = 8.0,
    /// Share of their links to other clusters that must lead to it.
    island_link_share: f32 = 0.75,

    // Refining given bins. A binning's authority is the log of the search's faults over its own.

    /// Odds by markers and homology that settle a dispute between a given bin and the search.
    settling_odds: f32 = 2.0,
    /// Share of a bin's bases in disputes that it loses, from which it is wholly faulty.
    faulty_share: f32 = 0.1,
    /// Share of the search's clusters that are taken to be faulty: about those that miss near-complete.
    search_faults: f32 = 0.25,
    /// Confidence under which a contig is hard to place.
    hard_confidence: f32 = 0.8,
    /// Share of the hard contigs that a binning leaves out, from which it knows no more than the search.
    max_hesitation: f32 = 0.15,
    /// Share of the expected errors in distrusted clusters that it must contradict to know any more.
    min_dissent: f32 = 0.75,
    /// Authority under which a binning has none, since so small a lead may be chance.
    min_authority: f32 = 0.25,
    /// Authority at most. No binning is believed against overwhelming evidence.
    max_authority: f32 = 1.5,
    /// Odds for the bin that a contig was given, for each unit of authority. They must outweigh an island.
    contig_vote: f32 = 35.0,
    /// Odds against any of its bins for a contig that a binning left out, for each unit.
    omission_vote: f32 = 10.0,
    /// Odds that two clusters are one genome if they share a bin, and two otherwise, for each unit.
    pair_vote: f32 = 70.0,
    /// Odds for one genome that a shared bin gives without authority. Two bins then say nothing, since
    /// binners part much that belongs together.
    union_vote: f32 = 4.0,
    /// Share of a cluster that must be in a bin for the bin to propose a union.
    min_union_share: f32 = 0.25,
    /// Pair odds under which a cluster is cut along a bin's border. The bin was chosen to differ from the rest.
    cut_odds: f32 = -5.0,
    /// Bases on either side of such a cut at least.
    min_cut_bases: f32 = 100_000.0,
    /// Share of the cluster's duplication that the piece may keep. A random half would keep half of it.
    max_cut_duplication: f32 = 0.25,

    // The verdict

    /// Confidence from which a contig counts towards the trust in its cluster.
    confident: f32 = 0.7,
    /// Trust under which a cluster may be part of a group of relatives. The default preset asks for this.
    trusted: f32 = 0.85,
    /// Share of its bases that a cluster may be unsure of without the markers. Beyond it, trust falls
    /// steeply whatever the markers say, since they would deal twin strains out to perfect chimeras.
    max_doubt: f32 = 0.2,
    /// Share of a distrusted cluster's bases that it must have in common with its relatives.
    group_duplication: f32 = 0.05,
    /// Share of the markers with which one contig is a whole chromosome.
    chromosome_completeness: f32 = 0.95,
    /// The same for a circular contig; reduced genomes lack many families.
    circle_completeness: f32 = 0.5,
    /// Bases of a typical genome for each marker gene, which a second copy stands for.
    bases_per_marker: f32 = 30_000.0,
    /// Share of their bases that contigs may have in common with a whole chromosome of their own genome.
    foreign_share: f32 = 0.15,
    /// If above 0, the output has the traits that confidence and trust are fitted to.
    report_traits: usize = 0,
}
