//! The duplication of bins.

use metabat_core::homology::{self, Seed};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::job::Job;

/// `labels` has the bin of each contig that has an entry in `ends`.
#[pyfunction]
fn duplicated_shares(
    py: Python,
    job: Job,
    seeds: PyReadonlyArray1<Seed>,
    ends: PyReadonlyArray1<i64>,
    labels: PyReadonlyArray1<i64>,
    bins: usize,
) -> PyResult<Vec<f32>> {
    let (contigs, labels) = (homology::by_contig(seeds.as_slice()?, ends.as_slice()?), labels.as_slice()?);
    job.run(py, |control| homology::duplicated_shares(&contigs, labels, bins, control))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(duplicated_shares, module)?)
}
