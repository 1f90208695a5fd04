//! Searches again among the clusters that are hard to tell apart, with a metric and a noise of their own.
//!
//! Relatives vary in like ways, and unlike the other genomes of their assembly.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::assign::Scope;
use super::{Membership, Search};
use crate::Result;
use crate::pooled::cluster::{self, Cluster, NONE};
use crate::pooled::evidence::Part;

/// What the search of one group found, in the numbers of the whole assembly's contigs.
struct Found {
    clusters: Vec<Vec<u32>>,
    memberships: Vec<(u32, Membership)>,
}

impl Search<'_> {
    pub(super) fn search_relatives(&mut self) -> Result<()> {
        let groups = self.close_groups();
        if groups.is_empty() || self.evidence.params.max_close_clusters == 0 {
            return Ok(());
        }
        let searches = groups.par_iter().with_max_len(1).map(|group| self.search_group(group));
        let searches: Vec<Found> = searches.collect::<Result<_>>()?;
        let mut clusters = std::mem::take(&mut self.clusters);
        groups.iter().flatten().for_each(|&label| clusters[label].members.clear());
        for found in searches {
            clusters.extend(found.clusters.into_iter().map(Cluster::unweighed));
            found.memberships.into_iter().for_each(|(contig, new)| self.memberships[contig as usize] = new);
        }
        self.set_clusters(clusters);
        Ok(())
    }

    /// Sets of large clusters that contest one another's contigs, and lone ones that are mixtures.
    fn close_groups(&self) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = (0..self.clusters.len()).map(|label| vec![label]).collect();
        let mut homes: Vec<usize> = (0..groups.len()).collect();
        for pair in self.contesting_pairs() {
            let [a, b] = pair.map(|label| homes[label]);
            if a != b && groups[a].len() + groups[b].len() <= self.evidence.params.max_close_clusters {
                let moved = std::mem::take(&mut groups[b]);
                moved.iter().for_each(|&label| homes[label] = a);
                groups[a].extend(moved);
            }
        }
        let is_mixed = |&label: &usize| self.evidence.is_mixture(&self.clusters[label]);
        groups.retain(|group| group.len() > 1 || group.iter().any(is_mixed));
        groups
    }

    /// The most contested first.
    fn contesting_pairs(&self) -> Vec<[usize; 2]> {
        let (params, labels) = (self.evidence.params, cluster::labels(&self.clusters, self.evidence.count()));
        let bases = |label: u32| self.clusters.get(label as usize).map_or(0.0, |cluster| cluster.bases);
        let mut doubts = BTreeMap::<_, f32>::new();
        for ((&own, member), length) in labels.iter().zip(&self.memberships).zip(&self.evidence.lengths) {
            let rival = labels.get(member.rival as usize).copied().unwrap_or(NONE);
            let smaller = bases(own).min(bases(rival));
            if own != rival && smaller > params.established_bases {
                let pair = [own.min(rival) as usize, own.max(rival) as usize];
                *doubts.entry(pair).or_default() += member.doubt * length / smaller;
            }
        }
        let contacts = cluster::contacts(&self.evidence, &self.clusters);
        let is_close = |&([a, b], doubt): &([usize; 2], f32)| {
            let shared = contacts[a].get(&(b as u32)).map_or(0.0, |contact| contact.duplicated);
            let smaller = bases(a as u32).min(bases(b as u32));
            doubt > params.close_doubt && shared >= params.close_duplication * smaller
        };
        let mut doubts: Vec<_> = doubts.into_iter().filter(is_close).collect();
        doubts.sort_by(|a, b| b.1.total_cmp(&a.1));
        doubts.into_iter().map(|(pair, _)| pair).collect()
    }

    fn search_group(&self, group: &[usize]) -> Result<Found> {
        let mut contigs: Vec<u32> =
            group.iter().flat_map(|&label| &self.clusters[label].members).copied().collect();
        contigs.sort_unstable();
        let part = Part(&contigs);
        let mut inner = self.within(part, group);
        inner.refit_metric();
        inner.refit_noise();
        inner.split()?;
        inner.assign(Scope::All)?;
        let membership = |(&contig, inner): (&u32, &Membership)| {
            let outer = self.memberships[contig as usize];
            // The inner search only says which of the group's clusters, and not whether any.
            let stays = if part.number(outer.rival).is_some() { 1.0 } else { outer.confidence };
            let (confidence, doubt) = (stays * inner.confidence, 1.0 - stays * (1.0 - inner.doubt));
            let cluster = inner.label().map_or(NONE, |_| outer.cluster);
            (contig, Membership { cluster, confidence, doubt, outlier: inner.outlier, ..outer })
        };
        let outer = |contig: u32| contigs[contig as usize];
        let members = |cluster: Cluster| cluster.members.into_iter().map(outer).collect();
        Ok(Found {
            memberships: contigs.iter().zip(&inner.memberships).map(membership).collect(),
            clusters: inner.clusters.into_iter().map(members).collect(),
        })
    }

    /// A search of the `part` that the clusters of the `group` hold, which starts from those clusters.
    fn within(&self, part: Part, group: &[usize]) -> Self {
        let mut inner = Self::new(self.evidence.part(part), self.control);
        (inner.weights, inner.memberships) = (part.values(&self.weights), part.values(&self.memberships));
        inner
            .memberships
            .iter_mut()
            .for_each(|member| member.rival = part.number(member.rival).unwrap_or(NONE));
        inner.evidence.unclustered = self.evidence.params.unclustered_among_relatives;
        let renumbered = |&label: &usize| {
            let members = self.clusters[label].members.iter();
            Cluster::unweighed(members.filter_map(|&contig| part.number(contig)).collect())
        };
        inner.set_clusters(group.iter().map(renumbered).collect());
        let whole = inner.clusters.iter().filter(|cluster| !inner.evidence.is_mixture(cluster));
        inner.unsplittable = whole.map(|cluster| (cluster.members[0], cluster.bases)).collect();
        inner
    }
}
