//! Links between contigs, which cross the boundary as the arrays of Python's `Links`.

use std::path::PathBuf;

use metabat_core::io::{gfa, links_table};
use metabat_core::links::{self, Kind, Link, graph, overlaps};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;

use crate::convert::{PySource, borrow_names, matrix};
use crate::job::Job;

#[derive(FromPyObject)]
pub struct PyLinks<'py> {
    ends: PyReadonlyArray2<'py, u32>,
    kinds: PyReadonlyArray1<'py, u8>,
    support: PyReadonlyArray1<'py, u32>,
    hops: PyReadonlyArray1<'py, u8>,
    branches: PyReadonlyArray2<'py, u8>,
    overlaps: PyReadonlyArray1<'py, u8>,
}

impl PyLinks<'_> {
    pub fn to_vec(&self) -> PyResult<Vec<Link>> {
        let (ends, branches) = (self.ends.as_slice()?.as_chunks().0, self.branches.as_slice()?.as_chunks().0);
        let (kinds, support) = (self.kinds.as_slice()?, self.support.as_slice()?);
        let (hops, overlaps) = (self.hops.as_slice()?, self.overlaps.as_slice()?);
        let link = |row: usize| Link {
            ends: ends[row],
            kind: Kind::ALL[usize::from(kinds[row])],
            support: support[row],
            hops: hops[row],
            branches: branches[row],
            overlap: overlaps[row],
        };
        Ok((0..ends.len()).map(link).collect())
    }
}

pub fn links_to_python<'py>(py: Python<'py>, links: &[Link]) -> PyResult<Bound<'py, PyDict>> {
    fn column<T>(links: &[Link], field: impl Fn(&Link) -> T) -> Vec<T> {
        links.iter().map(field).collect()
    }
    let fields = PyDict::new(py);
    fields.set_item("ends", matrix(py, column(links, |link| link.ends).into_flattened(), 2)?)?;
    fields.set_item("kinds", column(links, |link| link.kind as u8).into_pyarray(py))?;
    fields.set_item("support", column(links, |link| link.support).into_pyarray(py))?;
    fields.set_item("hops", column(links, |link| link.hops).into_pyarray(py))?;
    fields.set_item("branches", matrix(py, column(links, |link| link.branches).into_flattened(), 2)?)?;
    fields.set_item("overlaps", column(links, |link| link.overlap).into_pyarray(py))?;
    Ok(fields)
}

#[pyfunction]
fn add_up_links<'py>(py: Python<'py>, job: Job, raw: PyLinks) -> PyResult<Bound<'py, PyDict>> {
    let raw = raw.to_vec()?;
    links_to_python(py, &job.run(py, |_| Ok(links::add_up(raw)))?)
}

#[pyfunction]
fn find_overlaps<'py>(
    py: Python<'py>,
    job: Job,
    tips: PyReadonlyArray2<u8>,
    wanted: PyReadonlyArray1<bool>,
    known: PyLinks,
) -> PyResult<Bound<'py, PyDict>> {
    let (tips, wanted, known) = (tips.as_slice()?.as_chunks().0, wanted.as_slice()?, known.to_vec()?);
    links_to_python(py, &job.run(py, |control| overlaps::find(tips, wanted, &known, control))?)
}

#[pyfunction]
fn follow_links<'py>(
    py: Python<'py>,
    job: Job,
    raw: PyLinks,
    binned: PyReadonlyArray1<bool>,
) -> PyResult<Bound<'py, PyDict>> {
    let (raw, binned) = (raw.to_vec()?, binned.as_slice()?);
    links_to_python(py, &job.run(py, |control| links::follow(raw, binned, control))?)
}

#[pyfunction]
fn digest_table(py: Python, job: Job, table: PySource) -> PyResult<String> {
    job.run(py, |control| links_table::digest(table.borrow(), control))
}

/// The digest of the depth table, the contigs' names, each followed by a line feed, and the links.
#[pyfunction]
fn read_links(py: Python<'_>, job: Job, source: PySource) -> PyResult<(String, String, Bound<'_, PyDict>)> {
    let table = job.run(py, |control| links_table::read(source.borrow(), control))?;
    Ok((table.table_digest, table.names, links_to_python(py, &table.links)?))
}

/// The fields of [`graph::Found`], and whether some path has several segments.
#[pyfunction]
fn read_graph<'py>(
    py: Python<'py>,
    job: Job,
    source: PySource,
    names: Vec<PyBackedStr>,
    lengths: PyReadonlyArray1<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (names, lengths) = (borrow_names(&names), lengths.as_slice()?);
    let (found, has_paths) = job.run(py, |control| {
        let read = gfa::read(source.borrow(), control)?;
        let has_paths = read.paths.iter().any(|(_, segments)| segments.len() > 1);
        Ok((graph::find(&read, &names, lengths, control)?, has_paths))
    })?;
    let fields = PyDict::new(py);
    fields.set_item("links", links_to_python(py, &found.links)?)?;
    fields.set_item("matched", found.matched.into_pyarray(py))?;
    fields.set_item("circular", found.circular.into_pyarray(py))?;
    fields.set_item("lengths_differ", found.lengths_differ)?;
    fields.set_item("has_paths", has_paths)?;
    Ok(fields)
}

#[pyfunction]
fn write_segments(py: Python, job: Job, graph: PySource, fasta: PathBuf) -> PyResult<()> {
    job.run(py, |control| gfa::write_fasta(graph.borrow(), &fasta, control))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_graph, module)?)?;
    module.add_function(wrap_pyfunction!(write_segments, module)?)?;
    module.add_function(wrap_pyfunction!(digest_table, module)?)?;
    module.add_function(wrap_pyfunction!(read_links, module)?)?;
    module.add_function(wrap_pyfunction!(find_overlaps, module)?)?;
    module.add_function(wrap_pyfunction!(add_up_links, module)?)?;
    module.add_function(wrap_pyfunction!(follow_links, module)?)
}
