//! The duplication of bins.

use metabat_core::homology::{self, Seed};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::job::Job;

type Pair = (usize, usize, u32);

/// Each bin's duplicated share, and the pairs of contigs that are the cause, with their bases.
/// `labels` has the bin of each contig that has an entry in `ends`, and the pairs are indices into both.
#[pyfunction]
fn duplication(
    py: Python,
    job: Job,
    seeds: PyReadonlyArray1<Seed>,
    ends: PyReadonlyArray1<i64>,
    labels: PyReadonlyArray1<i64>,
    bins: usize,
) -> PyResult<(Vec<f32>, Vec<Pair>)> {
    let (contigs, labels) = (homology::by_contig(seeds.as_slice()?, ends.as_slice()?), labels.as_slice()?);
    let found = job.run(py, |control| homology::duplications(&contigs, labels, bins, control))?;
    let pairs = found.iter().flat_map(|bin| &bin.pairs).map(|&([a, b], bases)| (a, b, bases as u32));
    Ok((found.iter().map(|bin| bin.share).collect(), pairs.collect()))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(duplication, module)?)
}
