//! The contigs of the first file, which the other files and the assembly must agree with.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::MappedAssembly;
use crate::io::bam::Header;
use crate::{Error, Result};

pub struct Catalog {
    file: String,
    header: Header,
    pub lengths: Vec<u32>,
    same_rows: Vec<u32>,
    rows_by_name: OnceLock<foldhash::HashMap<Box<[u8]>, u32>>,
    /// Every name, each followed by a line feed.
    pub names: String,
}

impl Catalog {
    pub fn new(file: &str, header: Header) -> Result<Self> {
        let (mut names, mut lengths, mut seen) = (String::new(), Vec::new(), foldhash::HashSet::default());
        for (name, length) in header.contigs() {
            let Some(text) = str::from_utf8(name).ok().filter(|text| !text.is_empty()) else {
                let contig = lengths.len() + 1;
                return Err(Error::input(
                    file,
                    format_args!("header: the name of contig {contig} is not text"),
                ));
            };
            if !seen.insert(name) {
                return Err(used_twice(file, name));
            }
            names.extend([text, "\n"]);
            lengths.push(length);
        }
        if lengths.is_empty() {
            return Err(Error::input(file, NO_CONTIGS));
        }
        let same_rows = (0..lengths.len() as u32).collect();
        Ok(Self { file: file.into(), header, lengths, same_rows, rows_by_name: OnceLock::new(), names })
    }

    pub fn row(&self, name: &[u8]) -> Option<usize> {
        let index = || self.header.contigs().map(|(name, _)| name.into()).zip(0..).collect();
        self.rows_by_name.get_or_init(index).get(name).map(|&row| row as usize)
    }

    /// The row of each contig of another file, which may list them in another order.
    pub fn rows_of(&self, file: &str, header: Option<&Header>) -> Result<Cow<'_, [u32]>> {
        let Some(header) = header.filter(|&header| *header != self.header) else {
            return Ok(Cow::Borrowed(&self.same_rows));
        };
        let first = &self.file;
        let differs = |how: String| Error::input(file, format_args!("header: {how}; {SAME_ASSEMBLY}"));
        let (mut rows, mut listed) = (Vec::new(), vec![false; self.lengths.len()]);
        for (name, length) in header.contigs() {
            let shown = || String::from_utf8_lossy(name);
            let row =
                self.row(name).ok_or_else(|| differs(format!("contig {} is not in {first}", shown())))?;
            let expected = self.lengths[row];
            if length != expected {
                return Err(differs(format!(
                    "contig {} has {length} bases, but {expected} in {first}",
                    shown()
                )));
            }
            if std::mem::replace(&mut listed[row], true) {
                return Err(used_twice(file, name));
            }
            rows.push(row as u32);
        }
        match self.names.lines().zip(listed).find(|(_, listed)| !listed) {
            Some(_) if rows.is_empty() => Err(Error::input(file, NO_CONTIGS)),
            Some((name, _)) => Err(differs(format!("contig {name} of {first} is missing"))),
            None => Ok(Cow::Owned(rows)),
        }
    }

    /// Refuses another assembly before any record is read. One that was filtered after mapping is fine.
    pub fn check(&self, assembly: &MappedAssembly) -> Result<()> {
        let ours = self.names.lines().zip(self.lengths.iter().map(|&length| i64::from(length)));
        let theirs = || assembly.names.iter().copied().zip(assembly.lengths.iter().copied());
        if ours.eq(theirs()) {
            return Ok(());
        }
        let fasta = assembly.fasta.name;
        let differs = |how: String| Error::input(&self.file, format_args!("header: {how}; {SAME_ASSEMBLY}"));
        let mut shares_a_contig = false;
        for (name, expected) in theirs() {
            let Some(length) = self.row(name.as_bytes()).map(|row| self.lengths[row]) else { continue };
            if i64::from(length) != expected {
                return Err(differs(format!("contig {name} has {length} bases, but {expected} in {fasta}")));
            }
            shares_a_contig = true;
        }
        match (self.names.lines().next(), assembly.names.first()) {
            (Some(ours), Some(theirs)) if !shares_a_contig => {
                Err(differs(format!("no contig name matches: it has {ours} where {fasta} has {theirs}")))
            }
            _ => Ok(()),
        }
    }
}

const SAME_ASSEMBLY: &str = "were the reads mapped to another assembly?";
const NO_CONTIGS: &str = "header: no contigs (@SQ lines) are listed: the reads are not mapped yet, or minimap2 \
    split a large index (raise its -I, or give --split-prefix)";

fn used_twice(file: &str, name: &[u8]) -> Error {
    Error::input(
        file,
        format_args!("header: the contig name {} is used twice", String::from_utf8_lossy(name)),
    )
}
