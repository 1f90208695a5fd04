//! The edit distance of two similar sequences, by Ukkonen's furthest-reaching diagonals.

/// Substitutions, and inserted and deleted bases; `most` if there are more. `reach` is scratch space.
pub fn distance(one: &[u8], other: &[u8], most: usize, reach: &mut Vec<isize>) -> usize {
    const NOWHERE: isize = isize::MIN / 2;
    let (length, other_length) = (one.len() as isize, other.len() as isize);
    let (goal, centre) = (other_length - length, most as isize + 1);
    reach.clear();
    reach.resize(2 * most + 3, NOWHERE);
    reach[centre as usize] = -1;
    for edits in 0..most as isize {
        // A diagonal further from the goal than the edits that are left cannot matter.
        let left = most as isize - edits;
        let (first, last) =
            ((-edits).max(goal - left).max(-length), edits.min(goal + left).min(other_length));
        if first > last {
            break;
        }
        let mut below = reach[(centre + first - 1) as usize];
        for diagonal in first..=last {
            let slot = (centre + diagonal) as usize;
            let at = (reach[slot] + 1)
                .max(below)
                .max(reach[slot + 1] + 1)
                .min(length)
                .min(other_length - diagonal);
            let rests = one[at as usize..].iter().zip(&other[(at + diagonal) as usize..]);
            let end = at + rests.take_while(|(ours, theirs)| ours == theirs).count() as isize;
            below = std::mem::replace(&mut reach[slot], end);
            if diagonal == goal && end == length {
                return edits as usize;
            }
        }
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn whole_table(one: &[u8], other: &[u8]) -> usize {
        let mut row = Vec::from_iter(0..=other.len());
        for (done, ours) in one.iter().enumerate() {
            let mut next = vec![done + 1];
            for (at, theirs) in other.iter().enumerate() {
                next.push((row[at] + usize::from(ours != theirs)).min(row[at + 1] + 1).min(next[at] + 1));
            }
            row = next;
        }
        row[other.len()]
    }

    #[test]
    fn matches_the_whole_table() {
        let mut random = Random::new(1);
        for _ in 0..20_000 {
            let [one, other] =
                [(); 2].map(|()| Vec::from_iter((0..random.below(16)).map(|_| random.below(3) as u8)));
            let most = random.below(18);
            assert_eq!(distance(&one, &other, most, &mut Vec::new()), whole_table(&one, &other).min(most));
        }
    }
}
