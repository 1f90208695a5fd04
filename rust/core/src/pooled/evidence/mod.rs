//! The kinds of evidence, and the one place where they are added up.
//!
//! Each kind has a file that says what a cluster keeps of it, the odds for a contig and for a pair of
//! clusters, and the candidates that it proposes. Odds are log odds of one genome against two, in nats.

pub mod composition;
mod contacts;
pub mod depth;
pub mod depth_noise;
mod families;
mod homology;
pub mod length;
pub mod links;
mod markers;
mod part;

pub use self::composition::Composition;
pub use self::contacts::{Contact, Contacts};
pub use self::depth::Depth;
use self::depth::{MeanDepth, Profile};
use self::depth_noise::Noise;
pub use self::families::{Copies, Families};
pub use self::homology::Homology;
pub use self::links::Links;
use self::markers::MarkerContent;
pub use self::markers::Markers;
pub use self::part::Part;
use super::Params;
use super::cluster::Cluster;
use crate::simd::{self, lanes};
use crate::{Control, Result};

/// All that is known of the contigs, which are numbered from the longest.
pub struct Evidence<'p> {
    pub lengths: Vec<f32>,
    pub composition: Composition<'p>,
    pub depth: Depth<'p>,
    pub markers: Markers<'p>,
    pub homology: Homology<'p>,
    pub links: Links<'p>,
    pub contacts: Contacts,
    pub circular: Vec<bool>,
    /// This many of the longest contigs may start a cluster.
    pub seeds: usize,
    pub min_cluster_bases: f32,
    pub min_bin_size: f32,
    /// The effective number of genomes, as last fitted.
    pub genomes: f32,
    /// The prior odds of belonging to no cluster, as last fitted. A cluster's are the log of its contigs.
    pub unclustered: f32,
    pub params: &'p Params,
}

/// What a cluster keeps of each kind of evidence.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub composition: Vec<f32>,
    pub depth: MeanDepth,
    pub markers: MarkerContent,
    /// The sum of the odds of all its members' links.
    pub links: f32,
}

impl Summary {
    pub fn empty(evidence: &Evidence) -> Self {
        let composition = vec![0.0; composition::AXES];
        Self { composition, depth: MeanDepth::zeros(&evidence.depth), ..Self::default() }
    }

    /// The means are sums until [`Self::scale`] divides them.
    #[inline(always)]
    pub fn add_contig(&mut self, evidence: &Evidence, contig: usize, weight: f32) {
        lanes::add_scaled(&mut self.composition, evidence.composition.positions.row(contig), weight);
        self.depth.add(evidence.depth.profile(contig), weight);
        self.markers.add(MarkerContent::of(evidence.markers.families[contig]));
        self.links += evidence.contacts.linked(contig).map(|(_, odds)| odds).sum::<f32>();
    }

    #[inline(always)]
    pub fn scale(&mut self, factor: f32) {
        lanes::scale(&mut self.composition, factor);
        self.depth.scale(factor);
    }

    /// `other` gets `share` of the weight in the means.
    pub fn absorb(&mut self, other: &Summary, share: f32) {
        self.scale(1.0 - share);
        lanes::add_scaled(&mut self.composition, &other.composition, share);
        self.depth.add(other.depth.profile(), share);
        self.markers.add(other.markers);
        self.links += other.links;
    }

    /// Sets the means to those of `whole` and of `contig`, weighted by `shares`.
    #[inline(always)]
    pub fn set_without(&mut self, evidence: &Evidence, whole: &Summary, contig: usize, shares: [f32; 2]) {
        self.composition.clone_from(&whole.composition);
        lanes::scale(&mut self.composition, shares[0]);
        lanes::add_scaled(&mut self.composition, evidence.composition.positions.row(contig), shares[1]);
        self.depth.set_sum([whole.depth.profile(), evidence.depth.profile(contig)], shares);
    }
}

/// One contig, ready to be compared with clusters.
pub struct Query<'a> {
    composition: composition::Query<'a>,
    profile: Profile<'a>,
    depth_noise: Noise,
    /// The most that the evidence after composition can add.
    bound: f32,
}

/// The odds of a contig's own features, beside one cluster.
#[derive(Clone, Copy, Default)]
pub struct ContigOdds {
    pub total: f32,
    /// The part of the total that composition gave.
    pub composition: f32,
    /// The part that depth gave.
    pub depth: f32,
    /// The chance that the contig's depth is an outlier in that cluster.
    pub outlier: f32,
}

impl Evidence<'_> {
    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    /// Whether contigs that have so many bases, and of which `longest` is the longest, may be a cluster.
    pub fn is_viable(&self, longest: u32, bases: f32) -> bool {
        (longest as usize) < self.seeds && bases >= self.min_cluster_bases
    }

    /// Looks for homology within each group of contigs.
    pub fn compare(&mut self, groups: Vec<Vec<u32>>, control: &Control) -> Result<()> {
        self.homology.compare(groups, control)?;
        self.gather_contacts();
        Ok(())
    }

    pub fn gather_contacts(&mut self) {
        let pairs = self.homology.pairs.iter().copied().chain(self.links.contacts());
        self.contacts = Contacts::new(self.count(), pairs.collect());
    }

    /// From 0 to 1: how surely the cluster's genome has a relative, inside the cluster or outside.
    pub fn relatedness(&self, cluster: &Cluster) -> f32 {
        let contacts = cluster.contigs().flat_map(|contig| self.contacts.of(contig));
        self.homology.relatedness(contacts.map(|(_, contact)| contact.duplicated).sum(), cluster.bases)
    }

    /// The share of the cluster's bases that it has twice, counting both copies.
    pub fn duplication(&self, cluster: &Cluster) -> f32 {
        self.contacts.between(&cluster.members, &cluster.members).duplicated / cluster.bases
    }

    /// The pair odds of two sorted clusters, less those that a merge must reach.
    pub fn union_odds(&self, a: &Cluster, b: &Cluster) -> f32 {
        self.pair_odds(a, b, &self.contacts.between(&a.members, &b.members))
            - self.merge_threshold(self.genomes)
    }

    /// Whether so much of a large cluster is there twice that it must be several genomes.
    pub fn is_mixture(&self, cluster: &Cluster) -> bool {
        cluster.bases > self.params.established_bases
            && self.duplication(cluster) >= self.params.phasing_duplication
    }

    /// The contig's weight in a mean, if it surely belongs there.
    #[inline(always)]
    pub fn weight(&self, contig: usize) -> f32 {
        1.0 / self.composition.noise.at(self.lengths[contig])
    }

    #[inline(always)]
    pub fn query(&self, contig: usize) -> Query<'_> {
        let (length, profile) = (self.lengths[contig], self.depth.profile(contig));
        let depth_noise = self.depth.noise.at(length);
        let bound = self.depth.bound(profile, &depth_noise);
        Query { composition: self.composition.query(contig, length), profile, depth_noise, bound }
    }

    /// The odds of a contig for a cluster, on top of `prior`. None if they are surely under `least`.
    /// `best` are the best odds that the contig has so far.
    #[inline(always)]
    pub fn contig_odds(
        &self,
        query: &Query,
        cluster: &Cluster,
        prior: f32,
        least: f32,
        best: f32,
    ) -> Option<ContigOdds> {
        let uncertainty = 1.0 / (query.composition.variance * cluster.weight);
        self.summed_odds(query, cluster, uncertainty, [prior, least, best])
    }

    /// The odds of a contig for each of a few clusters, of which only the differences have a meaning.
    pub fn relative_odds<const N: usize>(&self, contig: usize, clusters: [&Cluster; N]) -> [f32; N] {
        simd::dispatch(
            #[inline(always)]
            || {
                let (length, mut odds) = (self.lengths[contig], [0.0; N]);
                let query = Query {
                    composition: self.composition.relative_query(contig, length),
                    profile: self.depth.profile(contig),
                    depth_noise: self.depth.noise.at(length),
                    bound: 0.0,
                };
                for (odds, cluster) in odds.iter_mut().zip(clusters) {
                    let found = self.summed_odds(&query, cluster, 0.0, [0.0, f32::MIN, f32::MIN]);
                    *odds = found.unwrap_or_default().total;
                }
                odds
            },
        )
    }

    #[inline(always)]
    fn summed_odds(
        &self,
        query: &Query,
        Cluster { summary: cluster, bases, .. }: &Cluster,
        uncertainty: f32,
        [prior, least, best]: [f32; 3],
    ) -> Option<ContigOdds> {
        let composition =
            self.composition.contig_odds(&query.composition, &cluster.composition, uncertainty, 1.0);
        // Depth takes most of the time, so it is skipped where even a perfect match could not catch up.
        if composition + prior + query.bound <= least {
            return None;
        }
        let (contig, try_accessory) = (
            (query.profile, &query.depth_noise),
            best < self.params.convincing_odds && *bases >= self.params.min_accessory_bases,
        );
        let depth = self.depth.contig_odds(contig, cluster.depth.profile(), uncertainty, try_accessory);
        Some(ContigOdds {
            total: composition + prior + depth.odds,
            composition,
            depth: depth.odds,
            outlier: depth.outlier,
        })
    }

    /// The composition odds by the cluster's own covariance, which multiplies the squared distance by `stretch`.
    #[inline(always)]
    pub fn stretched_odds(&self, query: &Query, cluster: &Cluster, stretch: f32) -> f32 {
        let uncertainty = 1.0 / (query.composition.variance * cluster.weight);
        let odds = self.composition.contig_odds(
            &query.composition,
            &cluster.summary.composition,
            uncertainty,
            stretch,
        );
        self.params.own_covariance_weight * odds
    }

    /// The odds that depend on which other contigs are in the cluster: `present` are their families.
    pub fn company_odds(&self, contig: usize, cluster: &Cluster, present: Families) -> f32 {
        self.markers.odds(
            self.markers.families[contig],
            present,
            cluster.summary.markers.genes,
            cluster.bases,
        )
    }

    /// The odds under which a contig stays out of a cluster.
    pub fn unclustered_odds(&self) -> f32 {
        self.unclustered - self.params.island_allowance
    }

    /// The odds that a contig is of a relative of the cluster, for which there is no cluster yet.
    /// `odds` are the contig's for the cluster, without depth.
    /// The more genomes there are, the more have a like composition.
    pub fn unseen_relative_odds(&self, cluster: &Cluster, odds: f32) -> f32 {
        // Markers and homology keep relatives out of a genome, and strains bend the depths of its own contigs.
        if self.is_genome(cluster) {
            return f32::MIN;
        }
        odds + self.params.unseen_relative_odds + self.merge_threshold(self.genomes)
    }

    /// Whether the cluster has the markers of half a prokaryote.
    pub fn is_genome(&self, cluster: &Cluster) -> bool {
        cluster.summary.markers.genes > 0.5 * self.params.genome_families
    }

    /// The chance that a contig with these `odds` for a cluster is a typical part of its genome.
    pub fn belonging(&self, odds: f32) -> f32 {
        lanes::logistic(odds + self.params.odds_shortfall - self.unclustered)
    }

    /// What [`Self::pair_odds`] must reach among so many `genomes`: the more, the more look alike by chance.
    pub fn merge_threshold(&self, genomes: f32) -> f32 {
        lanes::ln((genomes / self.params.few_genomes).max(1.0))
    }

    /// The odds that two clusters are one genome. They decide both merging and splitting.
    pub fn pair_odds(&self, a: &Cluster, b: &Cluster, contact: &Contact) -> f32 {
        let params = self.params;
        let pair = if a.bases <= b.bases { [a, b] } else { [b, a] };
        let ([small, large], smaller_bases) = (pair.map(|cluster| &cluster.summary), pair[0].bases);
        let lengths = pair.map(|cluster| cluster.bases.min(params.max_effective_length));
        let (genes, bases) = (small.markers.genes + large.markers.genes, a.bases + b.bases);
        // Without markers nothing forbids a merge of relatives, so the other evidence must be stronger.
        let markerless = (1.0 - genes * params.markerless_spacing / bases).max(0.0);
        let [caution, genome_like] = [params.markerless_caution_bases, params.markerless_genome_bases]
            .map(|full| markerless * (smaller_bases / full).min(1.0));
        simd::dispatch(
            #[inline(always)]
            || {
                let composition =
                    self.composition.pair_odds([&small.composition, &large.composition], lengths);
                let depth = self.depth.pair_odds(
                    [small.depth.profile(), large.depth.profile()],
                    lengths,
                    caution < 0.5 && pair[1].bases >= params.min_accessory_bases,
                );
                let markers = self.markers.odds(small.markers.families, large.markers.families, genes, bases);
                let discount = params.markerless_composition_discount * composition.max(0.0)
                    - params.markerless_depth_penalty * depth.min(0.0);
                params.pair_prior
                    + composition
                    + depth
                    + markers
                    + self.homology.pair_odds(contact, bases)
                    + self.links.pair_odds(contact, small.links.min(large.links), pair[1].bases)
                    - caution * discount
                    - genome_like * params.markerless_genome_cost
            },
        )
    }
}
