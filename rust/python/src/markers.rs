//! Marker hits as NumPy records, and the quality of bins from them.

use metabat_core::io::bases;
use metabat_core::markers::{self, Domain, Hit, Model, Scanner};
use metabat_core::quality::{self, Frequencies, Quality};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyDict};

use crate::job::to_python;

/// Spells the record once, for its NumPy type and for both directions. `!= 0` marks a `bool`.
macro_rules! record {
    ($($field:ident: $stored:ty as $code:literal $(!= $no:literal)?),*) => {
        const FIELDS: &[(&str, &str)] = &[("contig", "<u4"), $((stringify!($field), $code)),*];

        fn pack((contig, hit): &(u32, Hit), bytes: &mut Vec<u8>) {
            bytes.extend(contig.to_le_bytes());
            $(bytes.extend(<$stored>::from(hit.$field).to_le_bytes());)*
        }

        fn unpack(bytes: &mut &[u8]) -> Option<(u32, Hit)> {
            let contig = u32::from_le_bytes(take(bytes)?);
            Some((contig, Hit {
                $($field: (<$stored>::from_le_bytes(take(bytes)?) $(!= $no)?).try_into().ok()?),*
            }))
        }
    };
}

record!(
    family: u16 as "<u2", start: u64 as "<i8", end: u64 as "<i8", reverse: u8 as "?" != 0,
    bits: f32 as "<f4", profile_start: u16 as "<u2", profile_end: u16 as "<u2",
    profile_length: u16 as "<u2", cut_start: u8 as "?" != 0, cut_end: u8 as "?" != 0
);

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

pub fn hits_to_python<'py>(py: Python<'py>, hits: &[(u32, Hit)]) -> PyResult<Bound<'py, PyAny>> {
    let mut bytes = Vec::new();
    hits.iter().for_each(|hit| pack(hit, &mut bytes));
    py.import("numpy")?.call_method1("frombuffer", (PyByteArray::new(py, &bytes), FIELDS.to_vec()))
}

/// Takes back what [`hits_to_python`] gave: each hit with its contig's row.
pub fn hits_from_python(records: &Bound<PyAny>) -> PyResult<Vec<(u32, Hit)>> {
    let families = markers::load().map_err(to_python)?.families.len();
    let bytes: PyBackedBytes =
        records.call_method1("astype", (FIELDS.to_vec(),))?.call_method0("tobytes")?.extract()?;
    let mut rest = &*bytes;
    let hits: Vec<_> = std::iter::from_fn(|| unpack(&mut rest)).collect();
    let known = hits.iter().all(|(_, hit)| usize::from(hit.family) < families);
    known.then_some(hits).ok_or_else(|| PyValueError::new_err("a hit is of no known family"))
}

type ByDomain = [f32; 2];

/// Each family's name, and its weights for completeness and for contamination.
#[pyfunction]
fn marker_families() -> PyResult<Vec<(&'static str, ByDomain, ByDomain)>> {
    let families = &markers::load().map_err(to_python)?.families;
    Ok(families.iter().map(|family| (&*family.name, family.weights, family.repeat_weights)).collect())
}

/// A typical protein of each family.
#[pyfunction]
fn marker_proteins() -> PyResult<Vec<String>> {
    let model = markers::load().map_err(to_python)?;
    Ok((0..model.families.len()).map(|family| model.consensus(family)).collect())
}

/// Completeness, contamination and domain for each bin, given each hit's bin and each bin's bases.
/// For fitting, `frequencies` is a trial table to use in place of the built-in one.
#[pyfunction]
#[pyo3(signature = (hits, labels, sizes, frequencies=None))]
fn marker_quality(
    hits: &Bound<PyAny>,
    labels: PyReadonlyArray1<i64>,
    sizes: PyReadonlyArray1<i64>,
    frequencies: Option<&str>,
) -> PyResult<Vec<(f32, f32, &'static str)>> {
    let sizes = sizes.as_slice()?;
    let mut bins = vec![Vec::new(); sizes.len()];
    for (&label, hit) in labels.as_slice()?.iter().zip(hits_from_python(hits)?) {
        if let Some(bin) = usize::try_from(label).ok().and_then(|label| bins.get_mut(label)) {
            bin.push(hit);
        }
    }
    let parse =
        |table| Frequencies::parse(table).ok_or_else(|| PyValueError::new_err("not a frequency table"));
    let trial = frequencies.map(parse).transpose()?;
    let frequencies = trial.as_ref().unwrap_or_else(|| Frequencies::built_in());
    let row = |(hits, &bases): (&Vec<_>, &i64)| match quality::estimate(hits, bases as u64, frequencies) {
        Quality::NoMarkers => (0.0, 0.0, "unknown"),
        Quality::Eukaryote => (0.0, 0.0, "Eukaryota"),
        Quality::Prokaryote { domain, completeness, contamination } => {
            (completeness, contamination, if domain == Domain::Archaea { "Archaea" } else { "Bacteria" })
        }
    };
    Ok(bins.iter().zip(sizes).map(row).collect())
}

/// What the report's script needs of each hit: its seen and its own sections, and its strength.
#[pyfunction]
fn marker_genes(hits: &Bound<PyAny>) -> PyResult<(Vec<u32>, Vec<u32>, Vec<f32>)> {
    let facts = |(_, hit): (u32, Hit)| (hit.seen_sections(), hit.own_sections(), hit.strength());
    Ok(hits_from_python(hits)?.into_iter().map(facts).collect())
}

/// The same of the families: which are exclusive to a domain, and how often genomes have each.
#[pyfunction]
fn marker_frequencies(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let families = &markers::load().map_err(to_python)?.families;
    let (frequencies, fields) = (Frequencies::built_in(), PyDict::new(py));
    fields.set_item("exclusive", families.iter().map(|family| family.exclusive).collect::<Vec<_>>())?;
    fields.set_item("present", &frequencies.present)?;
    fields.set_item("twice", &frequencies.twice)?;
    fields.set_item("inEukaryotes", &frequencies.in_eukaryotes)?;
    fields.set_item("reduced", &frequencies.reduced)?;
    Ok(fields)
}

/// A match's profile, share of the expected score, lead over the paralogues, and aligned row.
type Evidence = (u16, f32, i32, String);

/// For fitting: every match of a trial model, before thresholds.
#[pyfunction]
fn marker_candidates<'py>(
    py: Python<'py>,
    model: &[u8],
    contigs: Vec<Vec<u8>>,
) -> PyResult<(Bound<'py, PyAny>, Vec<Evidence>)> {
    let model = Model::parse(model).ok_or_else(|| PyValueError::new_err("not a marker model"))?;
    let (mut scanner, mut hits, mut evidence) = (Scanner::default(), Vec::new(), Vec::new());
    for (row, mut codes) in contigs.into_iter().enumerate() {
        bases::encode(&mut codes);
        scanner.candidates(&model, &codes, |found| {
            hits.push((row as u32, found.hit));
            evidence.push((found.profile, found.share, found.lead(), found.row()));
        });
    }
    Ok((hits_to_python(py, &hits)?, evidence))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(marker_families, module)?)?;
    module.add_function(wrap_pyfunction!(marker_proteins, module)?)?;
    module.add_function(wrap_pyfunction!(marker_quality, module)?)?;
    module.add_function(wrap_pyfunction!(marker_genes, module)?)?;
    module.add_function(wrap_pyfunction!(marker_frequencies, module)?)?;
    module.add_function(wrap_pyfunction!(marker_candidates, module)?)
}
