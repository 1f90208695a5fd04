//! The default method: grow clusters from the surest contigs, then compare against what each has pooled.
//!
//! `evidence` turns each kind of feature into odds and adds them up, `learn` fits their noise to the
//! assembly at hand, and `search` moves contigs and clusters by those odds. `params` has the numbers.

mod cluster;
mod evidence;
mod input;
mod learn;
mod params;
mod search;

pub use self::input::Input;
pub use self::params::Params;
use self::search::Search;
use crate::{Control, Result};

/// In the order of the chosen contigs.
#[derive(Default)]
pub struct Output {
    /// -1 where no cluster fits.
    pub clusters: Vec<i32>,
    pub confidence: Vec<f32>,
    /// Two values each: the contig's place on the leading axes of composition.
    pub map: Vec<f32>,
}

pub fn cluster(input: &Input, chosen: &[i64], params: &Params, control: &Control) -> Result<Output> {
    if chosen.is_empty() {
        return Ok(Output::default());
    }
    let order = input.entries(chosen);
    let (evidence, memberships) = Search::new(input.evidence(&order, params), control).run()?;
    let count = order.len();
    let mut output =
        Output { clusters: vec![-1; count], confidence: vec![0.0; count], map: vec![0.0; 2 * count] };
    for (contig, (entry, membership)) in order.iter().zip(memberships).enumerate() {
        let place = entry.place as usize;
        if let Some(cluster) = membership.label() {
            (output.clusters[place], output.confidence[place]) = (cluster as i32, membership.confidence);
        }
        output.map[2 * place..][..2].copy_from_slice(&evidence.composition.positions.row(contig)[..2]);
    }
    Ok(output)
}
