//! The fitted model and its file, which `benches/fit_markers.py` writes.
//!
//! The file is little-endian. A list is a `u32` count followed by its items, in the order in which
//! [`Model::parse`] reads them.

use std::sync::{LazyLock, OnceLock};

use super::frames::residue;
use super::seeds::SeedIndex;
use crate::simd::seeds::SEED;
use crate::{Error, Result};

const MAGIC: &[u8] = b"metabat-rs markers 1\n";
const AMINO_ACIDS: &[u8; 20] = b"ACDEFGHIKLMNPQRSTVWY";
/// Barred columns on each side of a profile.
pub const PAD: usize = 64;
pub const MAX_FAMILIES: usize = 256;
const MAX_COLUMNS: usize = 1 << 19;

// Scores are in half bits throughout.
const BARRED: i8 = -60;
const STOP: i8 = -14;
const AMBIGUOUS: i8 = -1;
const READ_THROUGH_COST: i8 = 1;

static MODEL: LazyLock<std::result::Result<Model, (String, String)>> = LazyLock::new(|| {
    let Some(path) = std::env::var_os("METABAT_RS_MARKERS").filter(|path| !path.is_empty()) else {
        return Ok(Model::parse(include_bytes!("model.bin")).expect("the built-in model is sound"));
    };
    let fail = |cause: String| (path.display().to_string(), cause);
    let bytes = std::fs::read(&path).map_err(|cause| fail(cause.to_string()))?;
    let (_, bytes) = MODEL_FILE.get_or_init(|| (path.clone().into(), bytes));
    Model::parse(bytes).ok_or_else(|| fail("not a marker model".into()))
});
/// The path and the content of the file that [`load`] read, if it read one.
pub static MODEL_FILE: OnceLock<(std::path::PathBuf, Vec<u8>)> = OnceLock::new();

/// The built-in model, or the file that `METABAT_RS_MARKERS` names.
pub fn load() -> Result<&'static Model> {
    MODEL.as_ref().map_err(|(file, cause)| Error::input(file, cause))
}

/// The model, for callers that hold hits and so know that [`load`] succeeds.
pub fn model() -> &'static Model {
    load().expect("the model was loaded before")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Bacteria = 0,
    Archaea = 1,
}

pub struct Model {
    pub families: Vec<Family>,
    pub(super) profiles: Vec<Profile>,
    pub(super) seeds: SeedIndex,
}

pub struct Family {
    pub name: String,
    /// The family's share of a whole genome, indexed by [`Domain`]. It is 0 where the family
    /// is not reliably single-copy, and small for neighbours in an operon, which come and go together.
    pub weights: [f32; 2],
    /// What a second copy adds to contamination. It is small where pure genomes sometimes have two.
    pub repeat_weights: [f32; 2],
    /// Whether only one domain has the family, which makes it contamination in the other.
    pub exclusive: bool,
}

/// One form of a family, such as the bacterial or the archaeal.
pub struct Profile {
    pub family: u16,
    pub length: usize,
    /// The share of the expected score that a whole gene must reach, and a cut one.
    pub needed: [f32; 2],
    /// The share of the score by which a decoy must win. Decoys are flatter, which suits distant members.
    pub doubt: f32,
    /// Running sums of the columns' mean scores among the members.
    pub expected: Vec<f32>,
    pub scores: Scores,
    /// Paralogues, on the same columns. A match that suits one of them better is no hit.
    pub decoys: Vec<Scores>,
}

/// A padded row of columns for each residue, so that neighbouring diagonals load as one vector.
pub struct Scores {
    stride: usize,
    cells: Vec<i8>,
}

impl Scores {
    fn parse(reader: &mut Reader, length: usize) -> Option<Self> {
        let stride = length + 2 * PAD;
        let mut scores = Self { stride, cells: vec![BARRED; 32 * stride] };
        for &letter in AMINO_ACIDS {
            let stored = reader.take(length)?;
            scores.row(letter).iter_mut().zip(stored).for_each(|(cell, &byte)| *cell = byte as i8);
        }
        scores.row(b'*').fill(STOP);
        scores.row(b'X').fill(AMBIGUOUS);
        for column in 0..length {
            let best = scores.row(b'G')[column].max(scores.row(b'W')[column]);
            scores.row(b'U')[column] = best.saturating_sub(READ_THROUGH_COST);
        }
        Some(scores)
    }

    #[inline(always)]
    fn row(&mut self, letter: u8) -> &mut [i8] {
        &mut self.cells[usize::from(residue(letter)) * self.stride..][PAD..self.stride - PAD]
    }

    /// The scores of `residue` from `column` on, which may lie in the padding.
    #[inline(always)]
    pub fn from(&self, residue: u8, column: i32) -> &[i8] {
        &self.cells[usize::from(residue) * self.stride + (column + PAD as i32) as usize..]
    }

    #[inline(always)]
    pub fn at(&self, residue: u8, column: i32) -> i32 {
        i32::from(self.cells[usize::from(residue) * self.stride + (column + PAD as i32) as usize])
    }

    pub fn sum(&self, residues: &[u8], first_column: i32) -> i32 {
        residues.iter().zip(first_column..).map(|(&residue, column)| self.at(residue, column)).sum()
    }

    /// The best-scoring letter of each column.
    pub fn consensus(&self) -> String {
        let best = |column| AMINO_ACIDS.iter().max_by_key(|&&letter| self.at(residue(letter), column));
        (0..(self.stride - 2 * PAD) as i32).filter_map(best).copied().map(char::from).collect()
    }

    /// The classes of residues that score above zero in a column, a bit for each.
    pub fn favoured(&self, column: i32) -> u16 {
        const RESIDUES: [u8; 20] = {
            let (mut residues, mut index) = (*AMINO_ACIDS, 0);
            while index < 20 {
                (residues[index], index) = (residue(residues[index]), index + 1);
            }
            residues
        };
        RESIDUES
            .iter()
            .fold(0, |set, &residue| set | u16::from(self.at(residue, column) > 0) << (residue & 15))
    }
}

impl Model {
    /// A typical protein of a family, for simulations.
    pub fn consensus(&self, family: usize) -> String {
        let profile = self.profiles.iter().rfind(|profile| usize::from(profile.family) == family);
        profile.map(|profile| profile.scores.consensus()).unwrap_or_default()
    }

    /// The same profile's columns: each amino acid with its score.
    pub fn columns(&self, family: usize) -> Vec<[(u8, i32); 20]> {
        let profile = self.profiles.iter().rfind(|profile| usize::from(profile.family) == family);
        let Some(Profile { scores, length, .. }) = profile else { return Vec::new() };
        let column = |column| AMINO_ACIDS.map(|letter| (letter, scores.at(residue(letter), column)));
        (0..*length as i32).map(column).collect()
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let reader = &mut Reader(bytes.strip_prefix(MAGIC)?);
        let families = reader.list(|reader| {
            let name = String::from_utf8(reader.list(Reader::byte)?).ok()?;
            Some(Family {
                name,
                weights: reader.pair()?,
                repeat_weights: reader.pair()?,
                exclusive: reader.byte()? != 0,
            })
        })?;
        let mut seeds = Vec::new();
        let profiles = reader.list(|reader| {
            let family = reader.short().filter(|&family| usize::from(family) < families.len())?;
            let (needed, doubt) = (reader.pair()?, reader.float()?);
            let mut expected = vec![0.0];
            for mean in reader.list(Reader::float)? {
                expected.push(expected.last()? + mean);
            }
            let length = usize::from(u16::try_from(expected.len() - 1).ok()?);
            let scores = Scores::parse(reader, length)?;
            let decoys = reader.list(|reader| Scores::parse(reader, length))?;
            seeds.push(reader.list(|reader| {
                let column = reader.short().filter(|&column| usize::from(column) + SEED <= length)?;
                Some((column, u32::from(reader.short()?) | u32::from(reader.byte()?) << 16))
            })?);
            (length >= SEED).then_some(Profile { family, length, needed, doubt, expected, scores, decoys })
        })?;
        let columns: usize = profiles.iter().map(|profile| profile.length + PAD).sum();
        let sound = reader.0.is_empty() && families.len() <= MAX_FAMILIES && columns <= MAX_COLUMNS;
        sound.then(|| Self { seeds: SeedIndex::new(&profiles, &seeds), families, profiles })
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    fn byte(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn short(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn float(&mut self) -> Option<f32> {
        self.array().map(f32::from_le_bytes)
    }

    fn pair(&mut self) -> Option<[f32; 2]> {
        Some([self.float()?, self.float()?])
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..u32::from_le_bytes(self.array()?)).map(|_| item(self)).collect()
    }
}
