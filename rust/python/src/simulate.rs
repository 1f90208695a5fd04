//! Simulated communities.

use std::path::PathBuf;

use metabat_core::simulate::{self as simulation, Design, Files, depths, genome, pieces};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyList};

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PyDesign {
    seed: u64,
    min_length: usize,
    mean_length: usize,
    samples: usize,
    noise: f64,
    read_length: usize,
}

/// `files` are the contigs, the truth, the BAM files and the pairs of FASTQ files.
#[pyfunction]
fn simulate<'py>(
    py: Python<'py>,
    job: Job,
    genomes: (Vec<PyBackedStr>, Vec<PySource>),
    abundances: PyReadonlyArray2<f64>,
    design: PyDesign,
    files: (PathBuf, PathBuf, Vec<PathBuf>, Vec<[PathBuf; 2]>),
) -> PyResult<Bound<'py, PyDict>> {
    let PyDesign { seed, min_length, mean_length, samples, noise, read_length } = design;
    let design = Design { seed, min_length, mean_length, samples, noise, read_length };
    let files = Files { contigs: files.0, truth: files.1, bams: files.2, fastqs: files.3 };
    let (names, abundances) = (borrow_names(&genomes.0), abundances.as_slice()?);
    let sources: Vec<_> = genomes.1.iter().map(PySource::borrow).collect();
    let (contigs, mean, variance) =
        job.run(py, |control| simulation::simulate(&sources, &names, abundances, &design, &files, control))?;
    let each = || contigs.pieces.iter();
    let fields = PyDict::new(py);
    fields.set_item("contigs", PyList::new(py, (0..contigs.pieces.len()).map(pieces::contig_name))?)?;
    fields.set_item("lengths", Vec::from_iter(each().map(|piece| piece.length as i64)).into_pyarray(py))?;
    fields.set_item("labels", Vec::from_iter(each().map(|piece| piece.genome as i32)).into_pyarray(py))?;
    fields.set_item("mean", matrix(py, mean, samples)?)?;
    fields.set_item("variance", matrix(py, variance, samples)?)?;
    Ok(fields)
}

#[pyfunction]
fn draw_abundances(
    py: Python<'_>,
    shape: [usize; 2],
    depth: f64,
    spreads: [f64; 2],
    seed: u64,
) -> PyResult<Bound<'_, PyArray2<f64>>> {
    matrix(py, py.detach(|| depths::abundances(shape, depth, spreads, seed)), shape[1])
}

#[pyfunction]
fn invent_genome(
    py: Python,
    job: Job,
    length: usize,
    gc: f64,
    markers: bool,
    seed: u64,
) -> PyResult<Vec<u8>> {
    job.run(py, |_| {
        Ok(genome::invent(length, gc, markers.then(metabat_core::markers::load).transpose()?, seed))
    })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(simulate, module)?)?;
    module.add_function(wrap_pyfunction!(draw_abundances, module)?)?;
    module.add_function(wrap_pyfunction!(invent_genome, module)?)
}
