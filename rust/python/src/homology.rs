//! The duplication of bins.

use metabat_core::homology::{self, Seed};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use rayon::prelude::*;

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

/// Each two contigs of a bin that share duplicated stretches, and the bases of one copy of these.
/// The contigs of `bins` and of the result are indices into `ends`.
#[pyfunction]
fn duplicated_pairs(
    py: Python,
    job: Job,
    seeds: PyReadonlyArray1<Seed>,
    ends: PyReadonlyArray1<i64>,
    bins: Vec<Vec<usize>>,
) -> PyResult<Vec<(usize, usize, u32)>> {
    let contigs = homology::by_contig(seeds.as_slice()?, ends.as_slice()?);
    let pairs_in = |mut bin: Vec<usize>| {
        // In the order in which `duplicated_share` compares them.
        bin.sort_by_key(|&contig| contigs[contig]);
        bin.dedup_by_key(|contig| contigs[*contig]);
        let seeds: Vec<_> = bin.iter().map(|&contig| contigs[contig]).collect();
        let pairs = homology::homologs(&seeds).into_iter().filter(|pair| pair.duplicated > 0.0);
        pairs.map(move |pair| {
            let [first, second] = pair.contigs.map(|contig| bin[contig as usize]);
            (first, second, pair.duplicated as u32)
        })
    };
    job.run(py, |control| {
        let wanted = bins.into_par_iter().filter(|_| control.check().is_ok());
        let pairs = wanted.flat_map_iter(pairs_in).collect();
        control.check().map(|()| pairs)
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(duplicated_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(duplicated_shares, module)?)
}
