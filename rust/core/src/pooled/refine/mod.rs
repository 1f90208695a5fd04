//! Refines given bins. They and the search's clusters are the candidates, and they are also evidence.
//!
//! `witness` learns how far each binning can be believed, from its `faults` and its `insight`. `choice` picks
//! the clusters from the candidates and their unions, intersections and differences, and `placing` cleans and
//! completes those. The verdict is the usual one. Where the given bins say nothing, the search's result stands.

mod binning;
mod choice;
mod faults;
mod insight;
mod placing;
mod witness;

use self::binning::Binning;
pub use self::witness::Standing;
use self::witness::Witness;
use super::cluster::{self, NONE};
use super::search::{Membership, Search};
use super::{Input, Output, Params, verdict};
use crate::{Control, Result};

/// Each of `given` has a bin, or a negative number, for each chosen contig.
pub fn refine(
    input: &Input,
    chosen: &[i64],
    given: &[&[i32]],
    params: &Params,
    control: &Control,
) -> Result<(Output, Vec<Standing>)> {
    if chosen.is_empty() {
        return Ok((Output::default(), vec![Standing::default(); given.len()]));
    }
    let order = input.entries(chosen);
    let (mut evidence, clusters, memberships) = Search::new(input.evidence(&order, params), control).run()?;
    control.begin("refining", 3);
    let own = Binning::new(&evidence, cluster::labels(&clusters, order.len()).into_iter());
    let mut verdicts = vec![None; order.len()];
    verdict::judge(&evidence, clusters, &memberships, |contig, verdict| verdicts[contig] = Some(verdict));
    let in_order = |labels: &&[i32]| {
        let labels = order.iter().map(|entry| u32::try_from(labels[entry.place as usize]).unwrap_or(NONE));
        Binning::new(&evidence, labels)
    };
    let given: Vec<Binning> = given.iter().map(in_order).collect();
    evidence.compare(given.iter().flat_map(|binning| binning.bins.clone()).collect(), control)?;
    let witnesses: Vec<Witness> =
        given.into_iter().map(|binning| Witness::new(&evidence, binning, &own, &verdicts)).collect();
    control.advance(1)?;

    let cores = choice::choose(&evidence, &own, &witnesses, control)?;
    let memberships = placing::place(&evidence, &cores, (&own, &memberships), &witnesses, control)?;
    control.advance(1)?;

    let weights: Vec<f32> = (0..order.len()).map(|contig| evidence.weight(contig)).collect();
    let mut clusters = cluster::gather(&evidence, memberships.iter().map(Membership::label), &weights);
    clusters.retain(|cluster| cluster.is_viable(&evidence));
    evidence.compare(clusters.iter().map(|cluster| cluster.members.clone()).collect(), control)?;
    control.advance(1)?;
    let standings = witnesses.iter().map(|witness| witness.standing).collect();
    Ok((super::judged(&order, &evidence, clusters, &memberships), standings))
}
