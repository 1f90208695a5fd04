//! Depth from reads, and what checking a cohort's sample sheet needs.

use std::io::Read;

use metabat_core::coverage::reads::{self, AssemblyFile, Supply, genomes};
use metabat_core::io::{fastq, rows};
use numpy::{PyArray2, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::alignments::{PyCounts, PyInput, PyRules, borrow_input};
use crate::convert::{PyLane, PySource, borrow_lanes, matrix};
use crate::job::{Job, to_python};
use crate::links::links_to_python;

#[derive(FromPyObject)]
struct PyContigs<'py> {
    source: PySource,
    lengths: PyReadonlyArray1<'py, i64>,
}

fn borrow_contigs<'a>(assemblies: &'a [PyContigs]) -> PyResult<Vec<AssemblyFile<'a>>> {
    (assemblies.iter())
        .map(|given| Ok(AssemblyFile { source: given.source.borrow(), lengths: given.lengths.as_slice()? }))
        .collect()
}

#[derive(FromPyObject)]
enum PySupply {
    Alignments(PyInput),
    Lanes(Vec<PyLane>),
}

fn borrow_supplies(samples: &[PySupply]) -> Vec<Supply<'_>> {
    Vec::from_iter(samples.iter().map(|sample| match sample {
        PySupply::Alignments(file) => Supply::Alignments(borrow_input(file)),
        PySupply::Lanes(lanes) => Supply::Lanes(borrow_lanes(lanes)),
    }))
}

/// Returns a table for each assembly.
#[pyfunction]
fn place_reads<'py>(
    py: Python<'py>,
    job: Job,
    assemblies: Vec<PyContigs<'py>>,
    samples: Vec<PySupply>,
    rules: PyRules,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let contigs = borrow_contigs(&assemblies)?;
    let files = borrow_supplies(&samples);
    let tables = job.run(py, |control| reads::read(&contigs, &files, rules.into(), control))?;
    let convert = |table: reads::Table| {
        let counts = table.counts.into_iter().map(PyCounts::from);
        let fields = PyDict::new(py);
        fields.set_item("counts", counts.collect::<Vec<_>>())?;
        fields.set_item("mean", matrix(py, table.mean, files.len())?)?;
        fields.set_item("variance", matrix(py, table.variance, files.len())?)?;
        fields.set_item("links", links_to_python(py, &table.links)?)?;
        Ok(fields)
    };
    tables.into_iter().map(convert).collect()
}

/// For each sample: its reads, whether they lack unmapped ones, and a row of depth, covered share
/// and reads for each genome. An absent genome has a depth of 0.
#[expect(clippy::type_complexity)]
#[pyfunction]
fn quantify<'py>(
    py: Python<'py>,
    job: Job,
    genomes: Vec<PyContigs<'py>>,
    samples: Vec<PySupply>,
    rules: PyRules,
) -> PyResult<Vec<(u64, bool, Bound<'py, PyArray2<f64>>)>> {
    let contigs = borrow_contigs(&genomes)?;
    let files = borrow_supplies(&samples);
    let profiles = job.run(py, |control| genomes::quantify(&contigs, &files, rules.into(), control))?;
    let convert = |profile: genomes::Profile| {
        let rows =
            profile.genomes.iter().flat_map(|one| [one.depth.unwrap_or(0.0), one.covered, one.reads as f64]);
        Ok((profile.reads, profile.lacks_unmapped, matrix(py, rows.collect(), 3)?))
    };
    profiles.into_iter().map(convert).collect()
}

/// Each row of delimited text that has any content, with its line's number.
#[pyfunction]
fn read_rows(py: Python, job: Job, source: PySource, limit: usize) -> PyResult<Vec<(u64, Vec<String>)>> {
    let mut found = Vec::new();
    job.run(py, |control| {
        rows::for_each_row(source.borrow(), control, |row| {
            if found.len() == limit {
                return Err(source.borrow().error(format_args!("more rows than the limit of {limit}")));
            }
            found.push((row.line, (0..row.len()).map(|column| row.text(column).into_owned()).collect()));
            Ok(())
        })
    })?;
    Ok(found)
}

/// The header and the letters of each of a file's first reads.
#[pyfunction]
fn first_reads(py: Python, job: Job, source: PySource, count: usize) -> PyResult<Vec<(Vec<u8>, Vec<u8>)>> {
    job.run(py, |control| fastq::first_reads(source.borrow(), count, control))
}

/// How a file's text starts, and whether its length is unknown, as that of a compressed file is.
#[pyfunction]
fn read_head(source: PySource) -> PyResult<(Vec<u8>, bool)> {
    let (source, mut head) = (source.borrow(), Vec::new());
    let control = metabat_core::Control::default();
    let text = source.open(&control).map_err(to_python)?;
    let read = text.reader.take(4096).read_to_end(&mut head);
    read.map_err(|cause| to_python(source.error(format_args!("truncated or corrupt ({cause})"))))?;
    Ok((head, text.size == 0))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(place_reads, module)?)?;
    module.add_function(wrap_pyfunction!(quantify, module)?)?;
    module.add_function(wrap_pyfunction!(first_reads, module)?)?;
    module.add_function(wrap_pyfunction!(read_head, module)?)?;
    module.add_function(wrap_pyfunction!(read_rows, module)?)
}
