//! MetaBAT 1's last step: bins take the free contigs that read pairs chain to them.

/// How many times stronger than a contig's third link its first two must be.
const LEAD: f64 = 10.0;

/// The contigs that are each among the other's two strongest links, given each link's contigs and depth.
pub fn mutual(mut links: Vec<([u32; 2], f64)>) -> Vec<[u32; 2]> {
    links.retain(|([contig, other], _)| contig != other);
    links.sort_by(|a, b| a.0[0].cmp(&b.0[0]).then(b.1.total_cmp(&a.1)));
    let mut chosen = Vec::new();
    for own in links.chunk_by(|a, b| a.0[0] == b.0[0]) {
        let leads = |link: &&([u32; 2], f64)| own.get(2).is_none_or(|third| link.1 > LEAD * third.1);
        chosen.extend(own.iter().take(2).filter(leads).map(|link| link.0));
    }
    chosen.sort_unstable();
    chosen.iter().copied().filter(|&[a, b]| a < b && chosen.binary_search(&[b, a]).is_ok()).collect()
}

/// Gives each chain of contigs whose label is negative the bin that it touches, unless it touches two.
pub fn recruit(labels: &mut [i32], pairs: &[[u32; 2]]) {
    let mut neighbours = vec![Vec::new(); labels.len()];
    for &[a, b] in pairs {
        neighbours[a as usize].push(b as usize);
        neighbours[b as usize].push(a as usize);
    }
    let mut is_seen = vec![false; labels.len()];
    for first in 0..labels.len() {
        let (mut chain, mut bins, mut waiting) = (Vec::new(), Vec::new(), vec![first]);
        while let Some(contig) = waiting.pop() {
            if labels[contig] >= 0 {
                bins.push(labels[contig]);
            } else if !std::mem::replace(&mut is_seen[contig], true) {
                chain.push(contig);
                waiting.extend(&neighbours[contig]);
            }
        }
        bins.dedup();
        if let [bin] = bins[..] {
            chain.into_iter().for_each(|contig| labels[contig] = bin);
        }
    }
}
