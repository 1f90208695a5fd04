//! Reading an assembly, and writing its contigs out again.

use std::path::PathBuf;

use metabat_core::assembly::{self, Wanted};
use metabat_core::composition::codon_words::WORDS;
use metabat_core::composition::nearest;
use metabat_core::composition::tetramers::TETRAMERS;
use metabat_core::io::circles;
use metabat_core::io::split::{self, Plan, Style};
use metabat_core::links::overlaps::TIP_BYTES;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;
use crate::markers::hits_to_python;

/// Returns the fields of Python's `Assembly`.
#[pyfunction]
fn read_assembly(
    py: Python<'_>,
    job: Job,
    source: PySource,
    min_length: usize,
    features: (bool, bool, bool, bool),
) -> PyResult<Bound<'_, PyDict>> {
    let (tnf, codon_words, markers, overlaps) = features;
    let wanted = Wanted { min_length, tnf, codon_words, markers, overlaps };
    let mut found = job.run(py, |control| assembly::read(source.borrow(), wanted, control))?;
    let fields = PyDict::new(py);
    // Python splits them, since PyO3 panics if it cannot allocate a string.
    let names = PyString::from_bytes(py, std::mem::take(&mut found.names).as_bytes())?
        .call_method1("split", ("\n",))?;
    names.call_method0("pop")?;
    fields.set_item("names", names)?;
    fields.set_item("lengths", found.lengths.into_pyarray(py))?;
    fields.set_item("known_bases", found.known.into_pyarray(py))?;
    fields.set_item("gc_bases", found.gc.into_pyarray(py))?;
    fields.set_item("header_depths", found.header_depths.into_pyarray(py))?;
    fields.set_item("circular", found.circular.into_pyarray(py))?;
    fields.set_item("checksums", found.checksums.into_pyarray(py))?;
    fields.set_item("digests", found.digests.into_pyarray(py))?;
    fields.set_item("originals", found.originals.into_pyarray(py))?;
    fields.set_item("flipped", found.flipped.into_pyarray(py))?;
    if overlaps {
        fields.set_item("tips", matrix(py, found.tips.into_flattened(), TIP_BYTES)?)?;
    }
    if tnf {
        fields.set_item("tnf", matrix(py, found.tnf, TETRAMERS)?)?;
    }
    if codon_words {
        fields.set_item("word_contrasts", matrix(py, found.codon_words.take_contrasts(), WORDS)?)?;
        fields.set_item("codon_words", matrix(py, found.codon_words.roots, WORDS)?)?;
    }
    if markers {
        fields.set_item("marker_hits", hits_to_python(py, &found.hits)?)?;
        fields.set_item("homology_seeds", found.homology.seeds.into_pyarray(py))?;
        fields.set_item("homology_ends", found.homology.ends.into_pyarray(py))?;
    }
    Ok(fields)
}

#[derive(FromPyObject)]
struct ScannedFasta<'py> {
    source: PySource,
    names: Vec<PyBackedStr>,
    checksums: PyReadonlyArray1<'py, u64>,
}

#[pyfunction]
fn split_fasta(
    py: Python,
    job: Job,
    assembly: ScannedFasta,
    groups: PyReadonlyArray1<i32>,
    paths: Vec<PathBuf>,
    style: (Option<usize>, bool, bool, String),
) -> PyResult<()> {
    let names = borrow_names(&assembly.names);
    let checksums = assembly.checksums.as_slice()?;
    let plan = Plan { names: &names, checksums, groups: groups.as_slice()?, paths: &paths };
    let (source, (width, descriptions, gzip, prefix)) = (assembly.source.borrow(), style);
    let style = Style { width, descriptions, gzip, prefix: &prefix };
    job.run(py, |control| split::split(source, &plan, style, control))
}

#[derive(FromPyObject)]
enum Composition<'py> {
    CodonWords(PyReadonlyArray2<'py, u8>),
    Tetramers(PyReadonlyArray2<'py, f32>),
}

#[pyfunction]
fn nearest_clusters<'py>(
    py: Python<'py>,
    job: Job,
    features: Composition,
    lengths: PyReadonlyArray1<i64>,
    clusters: PyReadonlyArray1<i32>,
    queries: PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let (lengths, clusters, queries) = (lengths.as_slice()?, clusters.as_slice()?, queries.as_slice()?);
    let found = match &features {
        Composition::CodonWords(words) => {
            let words = words.as_slice()?;
            job.run(py, |control| nearest::nearest_clusters(words, lengths, clusters, queries, control))
        }
        Composition::Tetramers(tnf) => {
            let tnf = tnf.as_slice()?;
            job.run(py, |control| nearest::nearest_clusters(tnf, lengths, clusters, queries, control))
        }
    };
    Ok(found?.into_pyarray(py))
}

#[pyfunction]
fn read_circles(py: Python, job: Job, source: PySource) -> PyResult<Vec<(String, bool)>> {
    job.run(py, |control| circles::read(source.borrow(), control))
}

/// The path and the content of the marker model in use, unless it is the built-in one.
#[pyfunction]
fn marker_model_file() -> Option<(&'static PathBuf, &'static [u8])> {
    metabat_core::markers::MODEL_FILE.get().map(|(path, bytes)| (path, &bytes[..]))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(nearest_clusters, module)?)?;
    module.add_function(wrap_pyfunction!(read_circles, module)?)?;
    module.add_function(wrap_pyfunction!(marker_model_file, module)?)?;
    module.add_function(wrap_pyfunction!(read_assembly, module)?)?;
    module.add_function(wrap_pyfunction!(split_fasta, module)?)
}
