//! Dereplication, and the choice of samples for an assembly.

use metabat_core::sketch::dereplicate::{Membership, Thresholds};
use metabat_core::sketch::{self, choice, samples};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::convert::{PyLane, PySource, borrow_lanes};
use crate::job::Job;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
/// The representative, the ANI, and the aligned shares of the genome and of its representative.
type PyMembership = (usize, f64, f64, f64);

#[pyfunction]
fn dereplicate(
    py: Python,
    job: Job,
    genomes: Vec<PySource>,
    eligible: usize,
    ani: f64,
    aligned: f64,
) -> PyResult<Vec<Option<PyMembership>>> {
    let (sources, thresholds) =
        (Vec::from_iter(genomes.iter().map(PySource::borrow)), Thresholds { ani, aligned });
    let found =
        job.run(py, |control| sketch::dereplicate::dereplicate(&sources, eligible, thresholds, control))?;
    let convert = |Membership { representative, ani, aligned }| (representative, ani, aligned[0], aligned[1]);
    Ok(found.into_iter().map(|membership| membership.map(convert)).collect())
}

#[pyfunction]
fn sketch_reads(py: Python<'_>, job: Job, lanes: Vec<PyLane>) -> PyResult<(Array<'_, u32>, Array<'_, u16>)> {
    let lanes = borrow_lanes(&lanes);
    let (keys, counts) = job.run(py, |control| samples::sketch_reads(&lanes, control))?;
    Ok((keys.into_pyarray(py), counts.into_pyarray(py)))
}

/// The probes of all contigs, and how many each has.
#[pyfunction]
fn probe_contigs(py: Python<'_>, job: Job, source: PySource) -> PyResult<(Array<'_, u32>, Array<'_, i64>)> {
    let contigs = job.run(py, |control| samples::probe_contigs(source.borrow(), control))?;
    let sizes = Vec::from_iter(contigs.iter().map(|probes| probes.len() as i64));
    Ok((contigs.concat().into_pyarray(py), sizes.into_pyarray(py)))
}

#[pyfunction]
fn probe_depths<'py>(
    py: Python<'py>,
    job: Job,
    probes: PyReadonlyArray1<u32>,
    ends: PyReadonlyArray1<i64>,
    keys: PyReadonlyArray1<u32>,
    counts: PyReadonlyArray1<u16>,
) -> PyResult<Array<'py, f32>> {
    let (probes, ends, keys, counts) =
        (probes.as_slice()?, ends.as_slice()?, keys.as_slice()?, counts.as_slice()?);
    Ok(job.run(py, |_| Ok(samples::probe_depths(probes, ends, keys, counts)))?.into_pyarray(py))
}

#[pyfunction]
fn choose_samples(
    py: Python,
    job: Job,
    depths: PyReadonlyArray2<f32>,
    given: Vec<usize>,
    wanted: usize,
) -> PyResult<Vec<usize>> {
    let (samples, depths) = (depths.shape()[0], depths.as_slice()?);
    job.run(py, |_| Ok(choice::choose(depths, samples, &given, wanted)))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(dereplicate, module)?)?;
    module.add_function(wrap_pyfunction!(sketch_reads, module)?)?;
    module.add_function(wrap_pyfunction!(probe_contigs, module)?)?;
    module.add_function(wrap_pyfunction!(probe_depths, module)?)?;
    module.add_function(wrap_pyfunction!(choose_samples, module)?)
}
