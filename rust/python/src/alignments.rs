//! Depth from alignment files.

use std::ffi::OsString;
use std::path::PathBuf;

use metabat_core::coverage::alignments::{self, Counts, Input, MappedAssembly, Rules};
use metabat_core::coverage::long_reads::{LongReads, STEPS};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyList};

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;
use crate::links::links_to_python;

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
    long_reads: Option<(u64, f64, u64)>,
    whole_read: bool,
    min_mapq: u8,
    trim: u32,
    matches_only: bool,
    paired_contigs: bool,
}

impl From<PyRules> for Rules {
    fn from(rules: PyRules) -> Self {
        let long_reads = |(length, floor, fewest): (u64, f64, u64)| LongReads {
            length,
            min_identity_without_qualities: floor / 100.0,
            fewest,
        };
        Self {
            min_identity: rules.short_read_identity / 100.0,
            long_reads: rules.long_reads.map(long_reads),
            whole_read: rules.whole_read,
            min_mapping_quality: rules.min_mapq,
            trim: rules.trim,
            matches_only: rules.matches_only,
            paired_contigs: rules.paired_contigs,
        }
    }
}

/// The fields of Python's `ReadCounts`.
#[derive(IntoPyObject)]
pub struct PyCounts {
    reads: u64,
    mapped: u64,
    kept: u64,
    rejected: Vec<u64>,
    untagged: u64,
    placed_pairs: u64,
    proper_pairs: u64,
    long_reads: u64,
    own_floor: Option<f64>,
    samples: Vec<String>,
}

impl From<Counts> for PyCounts {
    fn from(counts: Counts) -> Self {
        let Counts { reads, mapped, kept, untagged, placed_pairs, proper_pairs, samples, .. } = counts;
        let (rejected, long_reads) = (counts.rejected.to_vec(), counts.long.reads);
        let own_floor = counts.own_floor.map(|floor| 100.0 * f64::from(floor) / STEPS);
        Self {
            reads,
            mapped,
            kept,
            rejected,
            untagged,
            placed_pairs,
            proper_pairs,
            long_reads,
            own_floor,
            samples,
        }
    }
}

/// The fields of [`Input`].
pub type PyInput = (String, PathBuf, Vec<OsString>, Vec<OsString>);

pub fn borrow_input((name, path, decoder, quick_decoder): &PyInput) -> Input<'_> {
    Input { name, path, decoder, quick_decoder }
}

/// The contigs' names, each followed by a line feed, and their lengths.
#[pyfunction]
fn read_alignment_header(py: Python, job: Job, file: PyInput) -> PyResult<(String, Vec<u32>)> {
    job.run(py, |control| alignments::read_header(&borrow_input(&file), control))
}

#[pyfunction]
fn read_alignments<'py>(
    py: Python<'py>,
    job: Job,
    inputs: Vec<PyInput>,
    assembly: Option<PyAssembly<'py>>,
    rules: PyRules,
    scratch: PathBuf,
    at_once: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let inputs: Vec<Input> = inputs.iter().map(borrow_input).collect();
    let names = assembly.as_ref().map(|assembly| borrow_names(&assembly.names)).unwrap_or_default();
    let contigs = match &assembly {
        Some(given) => Some(MappedAssembly {
            fasta: given.source.borrow(),
            names: &names,
            lengths: given.lengths.as_slice()?,
        }),
        None => None,
    };
    let table = job.run(py, |control| {
        alignments::read(&inputs, contigs.as_ref(), rules.into(), &scratch, at_once, control)
    })?;
    let counts = table.counts.into_iter().map(PyCounts::from);
    let fields = PyDict::new(py);
    fields.set_item("contigs", PyList::new(py, table.names.lines().collect::<Vec<_>>())?)?;
    fields
        .set_item("lengths", table.lengths.into_iter().map(i64::from).collect::<Vec<_>>().into_pyarray(py))?;
    fields.set_item("mean", matrix(py, table.mean, inputs.len())?)?;
    fields.set_item("variance", matrix(py, table.variance, inputs.len())?)?;
    fields.set_item("counts", counts.collect::<Vec<_>>())?;
    fields.set_item("links", links_to_python(py, &table.links)?)?;
    let mates = table
        .mates
        .into_iter()
        .flat_map(|([contig, mates], bases)| [contig.into(), mates.into(), bases as i64]);
    fields.set_item("mates", matrix(py, mates.collect(), 3)?)?;
    Ok(fields)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_alignment_header, module)?)?;
    module.add_function(wrap_pyfunction!(read_alignments, module)?)
}
