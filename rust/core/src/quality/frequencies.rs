//! How often each kind of genome has each family, from the table that `benches/fit_quality.py` writes.
//!
//! The table goes by the families' names, so it also serves a model from `METABAT_RS_MARKERS`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::markers::model;

/// The columns before those of the reduced lineages, with the values for a family that has no row.
const UNLISTED: [f32; 5] = [0.5, 0.5, 0.01, 0.01, 0.5];

/// Each list has a share of genomes for every family of the model. Pairs are indexed by domain.
pub struct Frequencies {
    pub present: [Vec<f32>; 2],
    pub twice: [Vec<f32>; 2],
    pub in_eukaryotes: Vec<f32>,
    /// What each reduced lineage of bacteria has kept.
    pub reduced: Vec<Vec<f32>>,
    /// The same for a lineage that has lost nothing.
    pub(super) ordinary: Vec<f32>,
}

impl Frequencies {
    pub fn built_in() -> &'static Self {
        static TABLE: LazyLock<Frequencies> = LazyLock::new(|| {
            Frequencies::parse(include_str!("frequencies.tsv")).expect("the built-in table is sound")
        });
        &TABLE
    }

    pub fn parse(table: &str) -> Option<Self> {
        let mut lines = table.lines().map(|line| line.split('\t'));
        let columns = lines.next()?.count() - 1;
        let mut rows = HashMap::new();
        for mut cells in lines {
            let name = cells.next()?;
            let values: Vec<f32> = cells.map(|cell| cell.parse().ok()).collect::<Option<_>>()?;
            rows.insert(name, (values.len() == columns).then_some(values)?);
        }
        let mut columns = (0..columns).map(|column| {
            let unlisted = UNLISTED.get(column).copied().unwrap_or(1.0);
            let row_of = |name: &str| rows.get(name).map_or(unlisted, |row| row[column]);
            model().families.iter().map(|family| row_of(&family.name)).collect()
        });
        Some(Self {
            present: [columns.next()?, columns.next()?],
            twice: [columns.next()?, columns.next()?],
            in_eukaryotes: columns.next()?,
            reduced: columns.collect(),
            ordinary: vec![1.0; model().families.len()],
        })
    }
}
