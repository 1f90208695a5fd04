//! The default method: grow clusters from the surest contigs, then compare against what each has pooled.
//!
//! `evidence` turns each kind of feature into odds and adds them up, `learn` fits their noise to the
//! assembly at hand, `search` moves contigs and clusters by those odds, and `verdict` says how far the
//! result can be trusted. `refine` weighs given bins against that result. `params` has the numbers.

mod cluster;
mod evidence;
mod input;
mod learn;
mod neighbours;
mod params;
mod refine;
mod search;
#[cfg(test)]
mod tests;
mod verdict;

use self::cluster::Cluster;
use self::evidence::Evidence;
use self::input::Entry;
pub use self::input::Input;
pub use self::params::Params;
pub use self::refine::{Standing, refine};
use self::search::{Membership, Search};
use self::verdict::{CLUSTER_TRAITS, CONTIG_TRAITS};
use crate::{Control, Result};

pub const TRAITS: usize = CONTIG_TRAITS + CLUSTER_TRAITS;

/// In the order of the chosen contigs. See [`verdict::Verdict`].
#[derive(Default)]
pub struct Output {
    /// -1 where no cluster fits.
    pub clusters: Vec<i32>,
    pub confidence: Vec<f32>,
    pub impurity: Vec<f32>,
    pub trust: Vec<f32>,
    /// -1 outside the groups of relatives.
    pub groups: Vec<i32>,
    /// Two values each: the contig's place on the leading axes of composition.
    pub map: Vec<f32>,
    /// [`TRAITS`] values each, if [`Params::report_traits`] asks for them.
    pub traits: Vec<f32>,
}

pub fn cluster(input: &Input, chosen: &[i64], params: &Params, control: &Control) -> Result<Output> {
    if chosen.is_empty() {
        return Ok(Output::default());
    }
    let order = input.entries(chosen);
    let (evidence, clusters, memberships) = Search::new(input.evidence(&order, params), control).run()?;
    Ok(judged(&order, &evidence, clusters, &memberships))
}

fn judged(
    order: &[Entry],
    evidence: &Evidence,
    clusters: Vec<Cluster>,
    memberships: &[Membership],
) -> Output {
    let (count, params) = (order.len(), evidence.params);
    let mut output = Output {
        clusters: vec![-1; count],
        confidence: vec![0.0; count],
        impurity: vec![0.0; count],
        trust: vec![0.0; count],
        groups: vec![-1; count],
        map: vec![0.0; 2 * count],
        traits: vec![0.0; TRAITS * count * usize::from(params.report_traits > 0)],
    };
    for (contig, entry) in order.iter().enumerate() {
        output.map[2 * entry.place as usize..][..2]
            .copy_from_slice(&evidence.composition.positions.row(contig)[..2]);
    }
    verdict::judge(evidence, clusters, memberships, |contig, verdict| {
        let place = order[contig].place as usize;
        (output.clusters[place], output.groups[place]) = (verdict.cluster as i32, verdict.group as i32);
        (output.confidence[place], output.trust[place]) = (verdict.confidence, verdict.trust);
        output.impurity[place] = verdict.impurity;
        if let Some(traits) = output.traits.get_mut(TRAITS * place..TRAITS * (place + 1)) {
            traits.copy_from_slice(&[&verdict.traits.0[..], &verdict.traits.1].concat());
        }
    });
    output
}
