//! Values that cross the boundary in more than one call.

use std::path::PathBuf;

use metabat_core::io::fastq::Lane;
use metabat_core::io::text::{Content, Source};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

/// Python's `sources.Source`.
#[derive(FromPyObject)]
pub struct PySource {
    name: String,
    content: PyContent,
}

#[derive(FromPyObject)]
enum PyContent {
    Memory(PyBackedBytes),
    File(PathBuf),
}

impl PySource {
    pub fn borrow(&self) -> Source<'_> {
        let content = match &self.content {
            PyContent::Memory(bytes) => Content::Memory(bytes),
            PyContent::File(path) => Content::File(path),
        };
        Source { name: &self.name, content }
    }
}

pub type PyLane = (PySource, Option<PySource>);

pub fn borrow_lanes(lanes: &[PyLane]) -> Vec<Lane<'_>> {
    lanes.iter().map(|(first, second)| (first.borrow(), second.as_ref().map(PySource::borrow))).collect()
}

pub fn borrow_names(names: &[PyBackedStr]) -> Vec<&str> {
    names.iter().map(|name| &**name).collect()
}

/// Hands rows of `columns` values to NumPy without a copy.
pub fn matrix<T: Element>(
    py: Python<'_>,
    values: Vec<T>,
    columns: usize,
) -> PyResult<Bound<'_, PyArray2<T>>> {
    let rows = values.len().checked_div(columns).unwrap_or(0);
    values.into_pyarray(py).reshape([rows, columns])
}
