//! Reading, joining and writing depth tables.

use std::path::PathBuf;

use metabat_core::io::depth_table::write::Columns;
use metabat_core::io::depth_table::{self, Sample, Table};
use metabat_core::names::{self, Block};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;

#[pyfunction]
fn read_depth_tables<'py>(
    py: Python<'py>,
    job: Job,
    sources: Vec<PySource>,
    known: &str,
    choices: Vec<String>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let sources: Vec<_> = sources.iter().map(PySource::borrow).collect();
    let tables: Vec<Table> = job.run(py, |control| {
        control.begin("reading depths", 0);
        // Gathered first, so that the error is the first file's at any thread count.
        let read: Vec<_> =
            sources.par_iter().map(|&source| depth_table::read(source, known, &choices, control)).collect();
        read.into_iter().collect()
    })?;
    tables.into_iter().map(|table| fields(py, table, known)).collect()
}

/// The names are `None` if they are the `known` ones.
fn fields<'py>(py: Python<'py>, table: Table, known: &str) -> PyResult<Bound<'py, PyDict>> {
    let Table { names, lengths, samples, unread, choices_found, mean, variance, ends_abruptly } = table;
    let fields = PyDict::new(py);
    fields.set_item("names", (names != known).then_some(names))?;
    fields.set_item("lengths", (!lengths.is_empty()).then(|| lengths.into_pyarray(py)))?;
    fields.set_item("mean", matrix(py, mean, samples.len())?)?;
    let variance = (!variance.is_empty()).then(|| matrix(py, variance, samples.len()));
    fields.set_item("variance", variance.transpose()?)?;
    let described = |sample: Sample| (sample.name, sample.column + 1, format!("{:?}", sample.unit));
    fields.set_item("samples", samples.into_iter().map(described).collect::<Vec<_>>())?;
    fields.set_item("unread", unread)?;
    fields.set_item("choices_found", choices_found)?;
    fields.set_item("ends_abruptly", ends_abruptly)?;
    Ok(fields)
}

#[pyfunction]
fn locate_names<'py>(
    py: Python<'py>,
    job: Job,
    wanted: &str,
    listed: &str,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    Ok(job.run(py, |_| Ok(names::locate(wanted, listed)))?.into_pyarray(py))
}

type PyBlock<'py> = (Option<PyReadonlyArray2<'py, f32>>, usize, Option<PyReadonlyArray1<'py, i32>>);

#[pyfunction]
fn join_columns(
    py: Python,
    job: Job,
    blocks: Vec<PyBlock>,
    mut joined: PyReadwriteArray2<f32>,
) -> PyResult<()> {
    let blocks = blocks.iter().map(|(values, width, rows)| {
        let values = values.as_ref().map_or(Ok(&[][..]), |values| values.as_slice())?;
        Ok(Block { values, width: *width, rows: rows.as_ref().map(|rows| rows.as_slice()).transpose()? })
    });
    let (blocks, joined) = (blocks.collect::<PyResult<Vec<_>>>()?, joined.as_slice_mut()?);
    job.run(py, |control| names::join(&blocks, joined, control))
}

#[derive(FromPyObject)]
struct PyColumns<'py>(
    Vec<PyBackedStr>,
    Option<PyReadonlyArray1<'py, i64>>,
    PyReadonlyArray2<'py, f32>,
    Option<PyReadonlyArray2<'py, f32>>,
    PyReadonlyArray1<'py, bool>,
);

#[pyfunction]
fn write_depth_table(py: Python, job: Job, path: PathBuf, header: &str, columns: PyColumns) -> PyResult<()> {
    let PyColumns(names, lengths, mean, variance, skipped) = &columns;
    let columns = Columns {
        names: &borrow_names(names),
        lengths: lengths.as_ref().map(|lengths| lengths.as_slice()).transpose()?,
        mean: mean.as_slice()?,
        variance: variance.as_ref().map(|variance| variance.as_slice()).transpose()?,
        skipped: skipped.as_slice()?,
    };
    job.run(py, |control| depth_table::write::write(&path, header, &columns, control))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("MAX_DEPTH", depth_table::MAX_DEPTH)?;
    module.add("MAX_VARIANCE", depth_table::MAX_VARIANCE)?;
    module.add("MAX_SAMPLES", depth_table::MAX_SAMPLES)?;
    module.add_function(wrap_pyfunction!(read_depth_tables, module)?)?;
    module.add_function(wrap_pyfunction!(locate_names, module)?)?;
    module.add_function(wrap_pyfunction!(join_columns, module)?)?;
    module.add_function(wrap_pyfunction!(write_depth_table, module)?)
}
