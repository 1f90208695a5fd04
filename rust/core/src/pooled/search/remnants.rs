//! Clusters that are no genomes: most are a genome's islands, repeats or plasmids, which look like one another.

use super::Search;
use super::assign::Scope;
use crate::Result;
use crate::pooled::cluster::{self, Cluster};
use crate::pooled::evidence::Contact;
use crate::pooled::learn::units::quantile;

impl Search<'_> {
    /// The last pass. A scrap keeps only the contigs that no other cluster explains.
    pub(super) fn assign_without_scraps(&mut self) -> Result<()> {
        let is_scrap = self.scrap_test();
        let (scraps, others) = std::mem::take(&mut self.clusters).into_iter().partition(is_scrap);
        let (mut scraps, before): (Vec<Cluster>, _) = (scraps, self.memberships.clone());
        self.clusters = others;
        self.assign(Scope::All)?;
        let most = self.evidence.unclustered_odds() + self.evidence.params.max_scrap_odds;
        let mut is_returned = vec![false; before.len()];
        for scrap in &mut scraps {
            scrap.members.retain(|&contig| {
                let member = &self.memberships[contig as usize];
                member.label().is_none() || member.odds <= most
            });
            for contig in scrap.contigs() {
                (self.memberships[contig], is_returned[contig]) = (before[contig], true);
            }
        }
        let mut clusters = std::mem::take(&mut self.clusters);
        clusters
            .iter_mut()
            .for_each(|cluster| cluster.members.retain(|&contig| !is_returned[contig as usize]));
        clusters.append(&mut scraps);
        self.set_clusters(clusters);
        Ok(())
    }

    /// Tells whether a cluster can no longer become a bin, and is too deep to be what assembled of a scarce genome.
    fn scrap_test(&self) -> impl Fn(&Cluster) -> bool + use<> {
        let (evidence, params) = (&self.evidence, self.evidence.params);
        let mut depths: Vec<f32> =
            (0..evidence.count()).map(|contig| evidence.depth.profile(contig).total).collect();
        let (bases, depth) =
            (params.scrap_share * evidence.min_bin_size, params.min_scrap_depth * quantile(&mut depths, 0.1));
        move |cluster| cluster.bases < bases && cluster.summary.depth.profile().total > depth
    }

    /// Gives each cluster that lacks markers to the genome that nearly all its links lead to.
    pub(super) fn attach_islands(&mut self) {
        let (params, contacts) = (self.evidence.params, cluster::contacts(&self.evidence, &self.clusters));
        let mut clusters = std::mem::take(&mut self.clusters);
        for (island, contacts) in contacts.iter().enumerate() {
            let all: f32 = contacts.values().map(|contact| contact.links).sum();
            let least = params.min_island_link_odds.max(params.island_link_share * all);
            let Some((&host, contact)) = contacts.iter().find(|(_, contact)| contact.links > least) else {
                continue;
            };
            if self.is_island_of(&clusters[island], &clusters[host as usize], contact) {
                let mut members = std::mem::take(&mut clusters[island].members);
                clusters[host as usize].members.append(&mut members);
            }
        }
        self.set_clusters(clusters);
    }

    fn is_island_of(&self, island: &Cluster, host: &Cluster, contact: &Contact) -> bool {
        let params = self.evidence.params;
        self.evidence.is_genome(host)
            && island.summary.markers.genes < params.max_island_genes
            && island.bases < params.max_island_share * host.bases
            && contact.duplicated < params.max_island_duplication * island.bases
    }
}
