//! Reading binnings, and comparing them with the truth.

use metabat_core::evaluate::{self, Comparison};
use metabat_core::io::grouping::Grouping;
use metabat_core::{Control, Result};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rayon::prelude::*;

use crate::convert::{PySource, matrix};
use crate::job::Job;

/// Python's `groupings.Prepared`.
#[derive(FromPyObject)]
enum PyGrouping {
    Table(PySource),
    Fasta(String, Vec<(String, PySource)>),
    Listed(String, Vec<PyBackedStr>, Vec<Option<PyBackedStr>>, Vec<u64>),
}

impl PyGrouping {
    fn read(&self, is_truth: bool, control: &Control) -> Result<Grouping> {
        match self {
            Self::Table(source) => Grouping::from_table(source.borrow(), is_truth, control),
            Self::Fasta(name, files) => {
                let files: Vec<_> = files.iter().map(|(group, file)| (&**group, file.borrow())).collect();
                evaluate::grouping_of_fasta(name, &files, control)
            }
            Self::Listed(name, contigs, groups, lengths) => {
                let mut grouping = Grouping::new(name);
                for (row, (contig, group)) in contigs.iter().zip(groups).enumerate() {
                    grouping.push(contig, group.as_deref(), lengths.get(row).copied());
                }
                Ok(grouping)
            }
        }
    }
}

/// The groups' names; the names of the contigs that have a group, a line each; their groups; their lengths or -1.
type PyMembers<'py> = (Vec<String>, String, Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i64>>);

#[pyfunction]
fn read_grouping(py: Python<'_>, job: Job, grouping: PyGrouping) -> PyResult<PyMembers<'_>> {
    let grouping = job.run(py, |control| grouping.read(false, control))?;
    let (mut contigs, mut groups, mut lengths) = (String::new(), Vec::new(), Vec::new());
    for (name, member) in grouping.members() {
        let Some(group) = member.group else { continue };
        contigs.extend([&name.replace('\n', " "), "\n"]);
        groups.push(group as i32);
        lengths.push(member.length.map_or(-1, |length| length as i64));
    }
    Ok((grouping.groups, contigs, groups.into_pyarray(py), lengths.into_pyarray(py)))
}

/// The bins' names; rows of bin, genome, bases and contigs; and the number of unlabelled contigs.
type PyComparison<'py> = (Vec<String>, Bound<'py, PyArray2<i64>>, u64);

/// Returns the genomes' names and sizes, and a comparison for each binning.
#[pyfunction]
fn compare_groupings(
    py: Python<'_>,
    job: Job,
    truth: PyGrouping,
    binnings: Vec<PyGrouping>,
    assembly: Option<PyGrouping>,
) -> PyResult<(Vec<String>, Vec<u64>, Vec<PyComparison<'_>>)> {
    let (truth, binnings, (sizes, comparisons)) = job.run(py, |control| {
        let others = binnings.par_iter().chain(&assembly).map(|other| other.read(false, control));
        let (truth, others) = rayon::join(|| truth.read(true, control), || others.collect::<Vec<_>>());
        let (truth, mut others) = (truth?, others.into_iter().collect::<Result<Vec<_>>>()?);
        let assembly = others.pop_if(|_| assembly.is_some());
        let compared = evaluate::compare(&truth, &others, assembly.as_ref(), control)?;
        Ok((truth, others, compared))
    })?;
    let convert = |(binning, found): (Grouping, Comparison)| {
        let rows = found.overlaps.iter().flat_map(|o| [o.bin.into(), o.genome.into(), o.bases, o.contigs]);
        Ok((binning.groups, matrix(py, rows.map(|value| value as i64).collect(), 4)?, found.unlabelled))
    };
    Ok((truth.groups, sizes, binnings.into_iter().zip(comparisons).map(convert).collect::<PyResult<_>>()?))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_grouping, module)?)?;
    module.add_function(wrap_pyfunction!(compare_groupings, module)?)
}
