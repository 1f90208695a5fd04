//! Depth from reads.

use metabat_core::coverage::reads::{self, Contigs};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::alignments::PyRules;
use crate::convert::{PySource, matrix};
use crate::job::Job;

#[derive(FromPyObject)]
struct PyContigs<'py> {
    source: PySource,
    lengths: PyReadonlyArray1<'py, i64>,
}

/// Each sample is its file and the file of its mates. Returns a table for each assembly.
#[pyfunction]
fn place_reads<'py>(
    py: Python<'py>,
    job: Job,
    assemblies: Vec<PyContigs<'py>>,
    samples: Vec<(PySource, Option<PySource>)>,
    rules: PyRules,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let contigs = (assemblies.iter())
        .map(|given| Ok(Contigs { source: given.source.borrow(), lengths: given.lengths.as_slice()? }))
        .collect::<PyResult<Vec<_>>>()?;
    let files: Vec<_> = samples
        .iter()
        .map(|(first, second)| (first.borrow(), second.as_ref().map(PySource::borrow)))
        .collect();
    let tables = job.run(py, |control| reads::read(&contigs, &files, rules.into(), control))?;
    let to_python = |table: reads::Table| {
        let counts = table.counts.iter().map(|n| (n.reads, n.mapped, n.kept, n.rejected.to_vec()));
        let fields = PyDict::new(py);
        fields.set_item("counts", counts.collect::<Vec<_>>())?;
        fields.set_item("mean", matrix(py, table.mean, files.len())?)?;
        fields.set_item("variance", matrix(py, table.variance, files.len())?)?;
        Ok(fields)
    };
    tables.into_iter().map(to_python).collect()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(place_reads, module)?)
}
