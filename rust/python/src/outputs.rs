//! The loops behind the result tables and the report.

use std::path::PathBuf;

use metabat_core::abundance;
use metabat_core::composition::plane;
use metabat_core::io::columns::{self, Column, Layout};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::convert::{borrow_names, matrix};
use crate::job::Job;

#[derive(FromPyObject)]
enum PyColumn<'py> {
    Whole(PyReadonlyArray1<'py, i64>),
    Real(PyReadonlyArray1<'py, f64>, u8),
    /// Each cell is followed by a NUL.
    Text(PyBackedStr),
}

#[derive(FromPyObject)]
enum Head {
    Preamble(String),
    Header(Vec<PyBackedStr>),
}

#[pyfunction]
fn write_columns(py: Python, job: Job, path: PathBuf, head: Head, columns: Vec<PyColumn>) -> PyResult<()> {
    let borrowed = columns.iter().map(|column| {
        Ok(match column {
            PyColumn::Whole(values) => Column::Whole(values.as_slice()?),
            PyColumn::Real(values, decimals) => Column::Real(values.as_slice()?, *decimals),
            PyColumn::Text(values) => Column::Text(values.split_terminator('\0').collect()),
        })
    });
    let columns = borrowed.collect::<PyResult<Vec<_>>>()?;
    let layout = match &head {
        Head::Preamble(text) => Layout::ForTools(text),
        Head::Header(names) => Layout::ForPeople(&borrow_names(names)),
    };
    job.run(py, |control| columns::write(&path, layout, &columns, control))
}

type Doubles<'py> = Bound<'py, PyArray1<f64>>;

/// Returns the aligned bases of each bin in each sample, flat, and each contig's summed depth.
#[pyfunction]
fn depth_totals<'py>(
    py: Python<'py>,
    job: Job,
    depths: PyReadonlyArray2<f32>,
    lengths: PyReadonlyArray1<i64>,
    labels: PyReadonlyArray1<i32>,
    bins: usize,
) -> PyResult<(Doubles<'py>, Doubles<'py>)> {
    let (depths, lengths, labels) = (depths.as_slice()?, lengths.as_slice()?, labels.as_slice()?);
    let totals = job.run(py, |control| abundance::totals(depths, lengths, labels, bins, control))?;
    Ok((totals.aligned_bases.into_pyarray(py), totals.contig_depth.into_pyarray(py)))
}

#[pyfunction]
fn composition_plane<'py>(
    py: Python<'py>,
    job: Job,
    tnf: PyReadonlyArray2<f32>,
    rows: PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (tnf, rows) = (tnf.as_slice()?, rows.as_slice()?);
    matrix(py, job.run(py, |_| Ok(plane::project(tnf, rows)))?, 2)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(write_columns, module)?)?;
    module.add_function(wrap_pyfunction!(depth_totals, module)?)?;
    module.add_function(wrap_pyfunction!(composition_plane, module)?)
}
