//! Lists of names, held as one text with a line feed after each, and joins by name.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use rayon::prelude::*;

use crate::{Control, Result};

fn count(names: &str) -> usize {
    memchr::memchr_iter(b'\n', names.as_bytes()).count()
}

fn each(names: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', names.as_bytes())
        .map(move |end| &names[std::mem::replace(&mut start, end + 1)..end])
}

/// The first name that stood earlier too, with its position.
pub fn first_repeat(names: &str) -> Option<(usize, &str)> {
    // Sorting hashes is parallel and kind to the cache, and nearly always shows that there is none.
    let hasher = foldhash::quality::FixedState::default();
    let mut hashes: Vec<u64> = each(names).map(|name| hasher.hash_one(name)).collect();
    hashes.par_sort_unstable();
    if hashes.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut seen = HashSet::with_capacity(hashes.len());
    each(names).enumerate().find(|(_, name)| !seen.insert(*name))
}

/// The distinct names in order of appearance, and for each name its position among them.
pub fn number(names: &str) -> (Vec<usize>, Vec<&str>) {
    let (mut positions, mut distinct) = (HashMap::new(), Vec::new());
    let position = |name| {
        *positions.entry(name).or_insert_with(|| {
            distinct.push(name);
            distinct.len() - 1
        })
    };
    (each(names).map(position).collect(), distinct)
}

/// For each of `wanted`, its position in `listed`, or -1.
pub fn locate(wanted: &str, listed: &str) -> Vec<i32> {
    let mut positions = HashMap::with_capacity(count(listed));
    positions.extend(each(listed).zip(0..));
    let wanted: Vec<&str> = each(wanted).collect();
    wanted.par_iter().map(|name| positions.get(name).copied().unwrap_or(-1)).collect()
}

/// Some columns of a joined matrix.
pub struct Block<'a> {
    /// Empty for a block of zeros.
    pub values: &'a [f32],
    pub width: usize,
    /// What [`locate`] found; `None` if the rows are in order already.
    pub rows: Option<&'a [i32]>,
}

/// Sets the blocks side by side in `joined`, which starts as zeros.
pub fn join(blocks: &[Block], joined: &mut [f32], control: &Control) -> Result<()> {
    const TILE_ROWS: usize = 256;
    let width = blocks.iter().map(|block| block.width).sum::<usize>().max(1);
    joined.par_chunks_mut(TILE_ROWS * width).enumerate().try_for_each(|(tile, cells)| {
        let mut column = 0;
        for block in blocks {
            for (row, cells) in (tile * TILE_ROWS..).zip(cells.chunks_mut(width)) {
                let from = block.rows.map_or(Some(row), |rows| usize::try_from(rows[row]).ok());
                match from.and_then(|from| block.values.get(from * block.width..(from + 1) * block.width)) {
                    Some(&[value]) => cells[column] = value,
                    Some(values) => cells[column..column + block.width].copy_from_slice(values),
                    None => {}
                }
            }
            column += block.width;
        }
        control.check()
    })
}
