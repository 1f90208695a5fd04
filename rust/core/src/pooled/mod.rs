//! The default method: grow bins from the surest contigs, then compare against what each has pooled.
//!
//! `metric`, `noise_fit` and `spread` learn from the assembly what "alike" means. `evidence`,
//! `markers` and `kinship` turn that into odds. `search` drives the three moves, `merge`, `split`
//! and `assign`, and `verdict` says how far each result is to be trusted.

mod assign;
mod embedding;
mod evidence;
mod input;
mod kinship;
mod markers;
mod merge;
mod metric;
mod neighbours;
mod noise;
mod noise_fit;
mod parts;
mod pool;
mod search;
mod split;
mod spread;
mod verdict;

pub use self::input::Input;
pub use self::parts::Part;
use self::pool::Contigs;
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

pub fn cluster(input: &Input, chosen: &[i64], control: &Control) -> Result<Output> {
    if chosen.is_empty() {
        return Ok(Output::default());
    }
    let order = input.entries(chosen);
    let (contigs, seats) = Search::new(Contigs::new(input, &order), control).run()?;
    let count = order.len();
    let mut output =
        Output { clusters: vec![-1; count], confidence: vec![0.0; count], map: vec![0.0; 2 * count] };
    for (index, (entry, seat)) in order.iter().zip(seats).enumerate() {
        let place = entry.place as usize;
        if let Some(pool) = seat.label() {
            (output.clusters[place], output.confidence[place]) = (pool as i32, seat.confidence);
        }
        output.map[2 * place..][..2].copy_from_slice(&contigs.shapes.row(index)[..2]);
    }
    Ok(output)
}
