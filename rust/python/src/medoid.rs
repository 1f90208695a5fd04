//! The paper's distances, their fit and its clustering. Python has checked every shape and range.

use metabat_core::io::paired_contigs;
use metabat_core::medoid::distance::adp::Depths;
use metabat_core::medoid::distance::tdp::TdpModel;
use metabat_core::medoid::distance::{Space, Weighting, fragments};
use metabat_core::medoid::{self, Settings, mates};
use metabat_core::{Control, Result};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::convert::{PySource, matrix};
use crate::job::Job;

type Vector<'py, T> = Bound<'py, PyArray1<T>>;

/// Python's `distances.Features`.
#[derive(FromPyObject)]
struct Features<'py> {
    tnf: PyReadonlyArray2<'py, f32>,
    lengths: PyReadonlyArray1<'py, i64>,
    mean: PyReadonlyArray2<'py, f32>,
    variance: PyReadonlyArray2<'py, f32>,
    model: Model<'py>,
    min_depth: f32,
    m: f64,
    alpha: f64,
}

/// Python's `TdpModel`.
#[derive(FromPyObject)]
struct Model<'py> {
    lengths: PyReadonlyArray1<'py, i64>,
    b: PyReadonlyArray2<'py, f32>,
    c: PyReadonlyArray2<'py, f32>,
}

impl Features<'_> {
    fn run<T: Send>(
        &self,
        py: Python,
        job: &Job,
        work: impl FnOnce(&Space, &Control) -> Result<T> + Send,
    ) -> PyResult<T> {
        let Model { lengths, b, c } = &self.model;
        let model = TdpModel::new(lengths.as_slice()?, b.as_slice()?, c.as_slice()?);
        let (tnf, lengths) = (self.tnf.as_slice()?.as_chunks().0, self.lengths.as_slice()?);
        let (mean, variance, samples) =
            (self.mean.as_slice()?, self.variance.as_slice()?, self.mean.shape()[1]);
        let (min_depth, weighting) = (self.min_depth, Weighting { m: self.m, alpha: self.alpha });
        job.run(py, |control| {
            let depths = Depths::new(mean, variance, samples, min_depth);
            work(&Space::new(tnf, lengths, &model, depths, weighting), control)
        })
    }
}

/// `kind` is "tdp", "adp" or "composite".
#[pyfunction]
fn pair_distances<'py>(
    py: Python<'py>,
    job: Job,
    features: Features,
    kind: &str,
    first: PyReadonlyArray1<u32>,
    second: PyReadonlyArray1<u32>,
) -> PyResult<Vector<'py, f32>> {
    let measure: fn(&Space, u32, u32) -> f32 = match kind {
        "tdp" => |space, a, b| space.tdp(a, b),
        "adp" => |space, a, b| space.depths.adp(a, b).0,
        _ => |space, a, b| space.composite(a, b),
    };
    let (first, second) = (first.as_slice()?, second.as_slice()?);
    let mut distances = vec![0.0; first.len()];
    features.run(py, &job, |space, control| {
        (&mut distances, first, second).into_par_iter().try_for_each(|(distance, &a, &b)| {
            *distance = measure(space, a, b);
            control.check()
        })
    })?;
    Ok(distances.into_pyarray(py))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PySettings {
    p1: f32,
    p2: f32,
    p3: f32,
    min_seed_length: i64,
    min_bin_size: i64,
}

/// Returns each contig's cluster and its similarity to it.
#[pyfunction]
fn cluster_medoids<'py>(
    py: Python<'py>,
    job: Job,
    features: Features,
    usable: PyReadonlyArray1<bool>,
    settings: PySettings,
) -> PyResult<(Vector<'py, i32>, Vector<'py, f32>)> {
    let usable = usable.as_slice()?;
    let PySettings { p1, p2, p3, min_seed_length, min_bin_size } = settings;
    let settings = Settings { p1, p2, p3, min_seed_length, min_bin_size };
    let found =
        features.run(py, &job, |space, control| medoid::cluster(space, usable, &settings, control))?;
    Ok((found.clusters.into_pyarray(py), found.similarity.into_pyarray(py)))
}

/// Returns two rows for each pair of lengths, and the width of a bin.
#[pyfunction]
fn fragment_histograms(
    py: Python<'_>,
    job: Job,
    genomes: Vec<PySource>,
    lengths: Vec<usize>,
    pairs: usize,
    seed: u64,
) -> PyResult<(Bound<'_, PyArray2<u32>>, f32)> {
    let sources: Vec<_> = genomes.iter().map(PySource::borrow).collect();
    let counts = job.run(py, |control| fragments::histograms(&sources, &lengths, pairs, seed, control))?;
    let rows = matrix(py, counts.into_flattened().into_flattened(), fragments::BINS)?;
    Ok((rows, fragments::MAX_DISTANCE / fragments::BINS as f32))
}

/// The contigs of a table from `--pairedContigs` that choose each other, and how many contigs it needs.
#[pyfunction]
fn read_mutual_mates(
    py: Python<'_>,
    job: Job,
    source: PySource,
) -> PyResult<(Bound<'_, PyArray2<u32>>, u32)> {
    let links = job.run(py, |control| paired_contigs::read(source.borrow(), control))?;
    let contigs = links.iter().flat_map(|link| link.0).max().map_or(0, |last| last + 1);
    Ok((matrix(py, mates::mutual(links).into_flattened(), 2)?, contigs))
}

#[pyfunction]
fn recruit_mates<'py>(
    py: Python<'py>,
    labels: PyReadonlyArray1<i32>,
    pairs: PyReadonlyArray2<u32>,
) -> PyResult<Bound<'py, PyArray1<i32>>> {
    let mut labels = labels.as_slice()?.to_vec();
    mates::recruit(&mut labels, pairs.as_slice()?.as_chunks().0);
    Ok(labels.into_pyarray(py))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_mutual_mates, module)?)?;
    module.add_function(wrap_pyfunction!(recruit_mates, module)?)?;
    module.add_function(wrap_pyfunction!(pair_distances, module)?)?;
    module.add_function(wrap_pyfunction!(cluster_medoids, module)?)?;
    module.add_function(wrap_pyfunction!(fragment_histograms, module)?)
}
