//! The pooled method.

use std::collections::BTreeMap;

use metabat_core::homology;
use metabat_core::pooled::{self, Input, Params};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::matrix;
use crate::job::{Job, to_python};
use crate::links::PyLinks;
use crate::markers::hits_from_python;

/// Python's `Assembly`.
#[derive(FromPyObject)]
struct Features<'py> {
    known_bases: PyReadonlyArray1<'py, i64>,
    rows: PyReadonlyArray1<'py, i64>,
    codon_words: PyReadonlyArray2<'py, u8>,
    word_contrasts: PyReadonlyArray2<'py, i16>,
    marker_hits: Bound<'py, PyAny>,
    homology_seeds: PyReadonlyArray1<'py, u32>,
    homology_ends: PyReadonlyArray1<'py, i64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options<'py> {
    min_seed_length: i64,
    min_bin_size: i64,
    circular: PyReadonlyArray1<'py, bool>,
    links: PyLinks<'py>,
    parameters: BTreeMap<String, f64>,
    given: Vec<PyReadonlyArray1<'py, i32>>,
}

/// Returns the fields of Python's `Clustering`.
#[pyfunction]
fn cluster_pooled<'py>(
    py: Python<'py>,
    job: Job,
    assembly: Features,
    depths: PyReadonlyArray2<f32>,
    contigs: PyReadonlyArray1<i64>,
    options: Options,
) -> PyResult<Bound<'py, PyDict>> {
    let mut params = Params::default();
    options.parameters.iter().try_for_each(|(name, &value)| params.set(name, value)).map_err(to_python)?;
    let input = Input {
        lengths: assembly.known_bases.as_slice()?,
        described: assembly.rows.as_slice()?,
        word_roots: assembly.codon_words.as_slice()?,
        contrasts: assembly.word_contrasts.as_slice()?,
        hits: &hits_from_python(&assembly.marker_hits)?,
        seeds: &homology::by_contig(assembly.homology_seeds.as_slice()?, assembly.homology_ends.as_slice()?),
        samples: depths.shape()[1],
        depths: depths.as_slice()?,
        circular: options.circular.as_slice()?,
        links: &options.links.to_vec()?,
        min_seed_length: options.min_seed_length,
        min_bin_size: options.min_bin_size,
    };
    let contigs = contigs.as_slice()?;
    let given = options.given.iter().map(|labels| labels.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let (found, standings) = job.run(py, |control| match given[..] {
        [] => Ok((pooled::cluster(&input, contigs, &params, control)?, Vec::new())),
        _ => pooled::refine(&input, contigs, &given, &params, control),
    })?;
    let fields = PyDict::new(py);
    fields.set_item("clusters", found.clusters.into_pyarray(py))?;
    fields.set_item("confidence", found.confidence.into_pyarray(py))?;
    fields.set_item("impurity", found.impurity.into_pyarray(py))?;
    fields.set_item("trust", found.trust.into_pyarray(py))?;
    fields.set_item("groups", found.groups.into_pyarray(py))?;
    fields.set_item("composition", matrix(py, found.map, 2)?)?;
    fields.set_item("traits", matrix(py, found.traits, pooled::TRAITS)?)?;
    let standings: Vec<_> = standings.iter().map(|one| (one.faults, one.authority)).collect();
    fields.set_item("standings", standings)?;
    Ok(fields)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(cluster_pooled, module)?)
}
