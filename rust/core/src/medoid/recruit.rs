//! Lets the bins take the free contigs that are near any of their members.

use std::ops::ControlFlow::Continue;

use super::distance::{Reach, Space};
use super::search::Pool;
use crate::{Control, Result};

/// So many members of one bin stay in the cache while the whole pool goes by.
const MEMBERS_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Nearest {
    pub member: u32,
    pub reach: Reach,
}

/// For each contig of `free`, by its number, the nearest of `members` if one is within `reach`.
pub fn nearest_members(
    space: &Space,
    free: &Pool,
    members: &[u32],
    reach: Reach,
    control: &Control,
) -> Result<Vec<Option<Nearest>>> {
    control.begin("recruiting", members.len() as u64);
    let mut nearest: Vec<Option<Nearest>> = vec![None; space.lengths.len()];
    for some in members.chunks(MEMBERS_AT_ONCE) {
        let meet = |found: &mut Option<Nearest>, contig: u32, member: u32| {
            // Only a nearer member matters, and a shorter reach refuses the others sooner.
            let best = found.or(nearest[contig as usize]);
            if let Some(distance) = space.within(member, contig, best.map_or(reach, |best| best.reach))
                && best.is_none_or(|best| (distance, member) < (best.reach.distance, best.member))
            {
                *found = Some(Nearest { member, reach: Reach::new(distance) });
            }
            Continue(())
        };
        for (contig, found) in free.scan(some, reach, |_| true, meet, control)? {
            nearest[contig as usize] = Some(found);
        }
        control.advance(some.len() as u64)?;
    }
    Ok(nearest)
}
