//! The paper's clustering: grow clusters around medoids, dissolve the small ones, recruit.

pub mod distance;
mod grow;
pub mod mates;
mod recruit;
mod search;
mod sketch;

use rayon::prelude::*;

use self::distance::{Reach, Space};
use self::search::Pool;
use crate::{Control, Result};

/// The cut-offs are similarities: one minus the composite distance.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Between a medoid and its neighbours.
    pub p1: f32,
    /// Between those and theirs.
    pub p2: f32,
    /// Between a free contig and any member of a bin.
    pub p3: f32,
    /// Shorter contigs are only recruited.
    pub min_seed_length: i64,
    pub min_bin_size: i64,
}

pub struct Clustering {
    /// -1 for a contig that is not usable, or is left alone and is no bin by itself.
    pub clusters: Vec<i32>,
    /// The similarity to the medoid or, for a recruit, to the member that drew it in.
    pub similarity: Vec<f32>,
}

/// Contigs that are not `usable` are left out.
pub fn cluster(space: &Space, usable: &[bool], settings: &Settings, control: &Control) -> Result<Clustering> {
    let contigs = 0..space.lengths.len() as u32;
    let length = |contig: u32| space.lengths[contig as usize];
    let sketches = sketch::sketches(space.tnf);

    let totals: Vec<f32> = contigs.clone().into_par_iter().map(|contig| space.depths.total(contig)).collect();
    let mut seeds: Vec<u32> = contigs
        .clone()
        .filter(|&contig| usable[contig as usize] && length(contig) >= settings.min_seed_length)
        .collect();
    seeds.par_sort_by(|&a, &b| {
        totals[b as usize].total_cmp(&totals[a as usize]).then(length(b).cmp(&length(a)))
    });
    let grown =
        grow::partition(space, Pool::new(space, &sketches, seeds.clone()), &seeds, settings, control)?;

    let mut result =
        Clustering { clusters: vec![-1; contigs.len()], similarity: vec![f32::NAN; contigs.len()] };
    let mut binned = vec![false; contigs.len()];
    for (number, cluster) in grown.iter().enumerate() {
        let is_bin =
            cluster.members.iter().map(|&member| length(member)).sum::<i64>() >= settings.min_bin_size;
        for &member in cluster.members.iter().filter(|_| is_bin || cluster.members.len() > 1) {
            binned[member as usize] = is_bin;
            result.clusters[member as usize] = number as i32;
            result.similarity[member as usize] = 1.0 - space.composite(member, cluster.medoid);
        }
    }

    let free = contigs.filter(|&contig| usable[contig as usize] && !binned[contig as usize]).collect();
    let members = grown.iter().flat_map(|cluster| cluster.members.iter().copied());
    let members: Vec<u32> = members.filter(|&member| binned[member as usize]).collect();
    let (free, reach) = (Pool::new(space, &sketches, free), Reach::new(1.0 - settings.p3));
    for (contig, nearest) in
        recruit::nearest_members(space, &free, &members, reach, control)?.iter().enumerate()
    {
        if let Some(nearest) = nearest {
            result.clusters[contig] = result.clusters[nearest.member as usize];
            result.similarity[contig] = 1.0 - nearest.reach.distance;
        }
    }
    Ok(result)
}
