//! Depth from alignment files.

use std::ffi::OsString;
use std::path::PathBuf;

use metabat_core::coverage::alignments::{self, Contigs, Input, LongReads, Rules};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyList};

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;

#[derive(FromPyObject)]
struct PyAssembly<'py> {
    source: PySource,
    names: Vec<PyBackedStr>,
    lengths: PyReadonlyArray1<'py, i64>,
}

/// Python's `DepthRules`.
#[derive(FromPyObject)]
pub struct PyRules {
    short_read_identity: f64,
    long_reads: Option<(u64, f64)>,
    whole_read: bool,
    min_mapq: u8,
    trim: u32,
    matches_only: bool,
}

impl From<PyRules> for Rules {
    fn from(rules: PyRules) -> Self {
        let long_reads =
            |(length, floor): (u64, f64)| LongReads { length, min_identity_without_qualities: floor / 100.0 };
        Self {
            min_identity: rules.short_read_identity / 100.0,
            long_reads: rules.long_reads.map(long_reads),
            whole_read: rules.whole_read,
            min_mapping_quality: rules.min_mapq,
            trim: rules.trim,
            matches_only: rules.matches_only,
        }
    }
}

/// The fields of [`Input`].
type PyInput = (String, PathBuf, Vec<OsString>, Vec<OsString>);

#[pyfunction]
fn read_alignments<'py>(
    py: Python<'py>,
    job: Job,
    inputs: Vec<PyInput>,
    assembly: Option<PyAssembly<'py>>,
    rules: PyRules,
    scratch: PathBuf,
) -> PyResult<Bound<'py, PyDict>> {
    let inputs: Vec<Input> = inputs
        .iter()
        .map(|(name, path, decoder, quick_decoder)| Input { name, path, decoder, quick_decoder })
        .collect();
    let names = assembly.as_ref().map(|assembly| borrow_names(&assembly.names)).unwrap_or_default();
    let contigs = match &assembly {
        Some(given) => {
            Some(Contigs { fasta: given.source.borrow(), names: &names, lengths: given.lengths.as_slice()? })
        }
        None => None,
    };
    let table =
        job.run(py, |control| alignments::read(&inputs, contigs.as_ref(), rules.into(), &scratch, control))?;
    let counts = table.counts.iter().map(|n| (n.reads, n.mapped, n.kept, n.untagged, n.rejected.to_vec()));
    let fields = PyDict::new(py);
    fields.set_item("contigs", PyList::new(py, table.names.lines().collect::<Vec<_>>())?)?;
    fields
        .set_item("lengths", table.lengths.into_iter().map(i64::from).collect::<Vec<_>>().into_pyarray(py))?;
    fields.set_item("mean", matrix(py, table.mean, inputs.len())?)?;
    fields.set_item("variance", matrix(py, table.variance, inputs.len())?)?;
    fields.set_item("counts", counts.collect::<Vec<_>>())?;
    Ok(fields)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_alignments, module)?)
}
