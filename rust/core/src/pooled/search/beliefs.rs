//! Belief propagation: lets contigs that are in contact choose their clusters together.
//!
//! Homologous contigs overlap in chains, as reads do in phasing. One contig alone could never turn
//! a whole chain round, but the messages along it add up the evidence of all its contigs. The same
//! holds for a chain of links.

use rayon::prelude::*;

use crate::pooled::cluster::NONE;
use crate::pooled::evidence::Evidence;

/// A contig's choices: clusters, with their odds by its own features. The spare ones are [`NONE`].
#[derive(Clone, Copy)]
pub struct Node<const K: usize> {
    pub contig: u32,
    pub clusters: [u32; K],
    pub odds: [f32; K],
    /// See [`Homology::relatedness`](crate::pooled::evidence::Homology::relatedness).
    pub relatedness: f32,
}

struct Edge<const K: usize> {
    from: u32,
    to: u32,
    /// By how much the chance grows if both contigs are in one cluster.
    gain: f32,
    /// For each choice of the receiver, the same choice of the sender, or `K`.
    same: [u8; K],
}

/// The odds that its partners add to each choice of each node. `nodes` are sorted by their contigs.
/// Of a partner that is no node, `fixed` gives the cluster.
pub fn partner_odds<const K: usize>(
    evidence: &Evidence,
    nodes: &[Node<K>],
    fixed: impl Fn(u32) -> u32 + Sync,
) -> Vec<[f32; K]> {
    let (params, contigs) = (evidence.params, nodes.iter().map(|node| node.contig).collect::<Vec<_>>());
    let connect = |(to, node): (usize, &Node<K>)| {
        let (mut added, mut edges) = ([0.0; K], Vec::new());
        for (partner, contact) in evidence.contacts.of(node.contig as usize) {
            if let Ok(from) = contigs.binary_search(partner) {
                let sender = &nodes[from];
                let place = |cluster: u32| {
                    sender.clusters.iter().position(|&other| other == cluster && cluster != NONE)
                };
                let same = node.clusters.map(|cluster| place(cluster).unwrap_or(K) as u8);
                if same.iter().any(|&place| usize::from(place) < K) {
                    let gain =
                        libm::expf(contact.contig_odds(node.relatedness.max(sender.relatedness))) - 1.0;
                    edges.push(Edge { from: from as u32, to: to as u32, gain, same });
                }
            } else if let Some(place) =
                node.clusters.iter().position(|&cluster| cluster != NONE && cluster == fixed(*partner))
            {
                added[place] += contact.contig_odds(node.relatedness);
            }
        }
        (added, edges)
    };
    let (mut added, edges): (Vec<[f32; K]>, Vec<Vec<Edge<K>>>) =
        nodes.par_iter().with_min_len(256).enumerate().map(connect).unzip();
    if edges.iter().all(Vec::is_empty) {
        return added;
    }
    let mut starts = vec![0];
    edges.iter().for_each(|edges| starts.push(starts[starts.len() - 1] + edges.len()));
    let edges: Vec<Edge<K>> = edges.into_iter().flatten().collect();
    let inbox = |node: usize| starts[node]..starts[node + 1];
    // For each edge, the one that runs the other way.
    let back = |edge: &Edge<K>| {
        let theirs = inbox(edge.from as usize);
        (theirs.start + edges[theirs].partition_point(|other| other.from < edge.to)) as u32
    };
    let backs: Vec<u32> = edges.par_iter().with_min_len(4096).map(back).collect();
    let prior = |(node, added): (&Node<K>, &[f32; K])| {
        let odds: [f32; K] = std::array::from_fn(|place| node.odds[place] + added[place]);
        let best = odds.into_iter().fold(f32::MIN, f32::max);
        odds.map(|odds| libm::expf((odds - best).max(-60.0)))
    };
    let priors: Vec<[f32; K]> = nodes.par_iter().with_min_len(256).zip(&added).map(prior).collect();
    let (mut messages, mut next) = (vec![[1.0; K]; edges.len()], Vec::new());
    for _ in 0..params.belief_steps {
        let belief = |(node, prior): (usize, &[f32; K])| {
            messages[inbox(node)].iter().fold(*prior, |belief, message| {
                normalised(std::array::from_fn(|place| belief[place] * message[place]))
            })
        };
        let beliefs: Vec<[f32; K]> = priors.par_iter().with_min_len(1024).enumerate().map(belief).collect();
        let message = |(edge, &back): (&Edge<K>, &u32)| {
            let (belief, echo) = (&beliefs[edge.from as usize], &messages[back as usize]);
            let chances: [f32; K] = normalised(std::array::from_fn(|place| belief[place] / echo[place]));
            edge.same.map(|place| {
                chances.get(usize::from(place)).map_or(1.0, |chance| (1.0 + edge.gain * chance).max(1e-6))
            })
        };
        edges.par_iter().with_min_len(4096).zip(&backs).map(message).collect_into_vec(&mut next);
        std::mem::swap(&mut messages, &mut next);
    }
    added.par_iter_mut().with_min_len(1024).enumerate().for_each(|(node, added)| {
        for message in &messages[inbox(node)] {
            added.iter_mut().zip(message).for_each(|(odds, &factor)| *odds += crate::simd::lanes::ln(factor));
        }
    });
    added
}

fn normalised<const K: usize>(weights: [f32; K]) -> [f32; K] {
    let scale = 1.0 / weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    weights.map(|weight| weight * scale)
}
