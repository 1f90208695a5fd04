//! The statistics, on invented features whose noise is known.

use super::cluster::Cluster;
use super::evidence::composition::{AXES, CompositionNoise};
use super::evidence::{Contact, Evidence, Families, Part};
use super::learn::{noise, training_members};
use super::{Input, Output, Params, cluster};
use crate::Control;
use crate::composition::codon_words::{FREQUENCY_SCALE, MEAN_FREQUENCY, WORDS, stored_root};
use crate::random::Random;
use crate::simulate::draws::{bell, exponential, factor, poisson};

const GENOMES: usize = 6;
const CONTIGS: usize = 150;

/// Contig `i` is of genome `i / CONTIGS`.
struct Community {
    lengths: Vec<i64>,
    words: Vec<u8>,
    depths: Vec<Vec<f32>>,
}

impl Community {
    /// Depths are counts of reads of the length `read`.
    fn new(samples: usize, read: f64) -> Self {
        let random = &mut Random::new(7);
        let mut community = Self { lengths: Vec::new(), words: Vec::new(), depths: Vec::new() };
        for _ in 0..GENOMES {
            let usage: Vec<f64> =
                (0..WORDS).map(|_| f64::from(MEAN_FREQUENCY) * factor(random, 0.4)).collect();
            let levels: Vec<f64> = (0..samples).map(|_| 8.0 * factor(random, 0.8)).collect();
            for _ in 0..CONTIGS {
                let length = 1000.0 + exponential(random, 4000.0);
                let (codons, reads) = (length / 3.0 / f64::from(FREQUENCY_SCALE), (length + read) / read);
                community.lengths.push(length as i64);
                community.words.extend(
                    usage
                        .iter()
                        .map(|word| stored_root((poisson(random, word * codons) as f64 / codons) as f32)),
                );
                community.depths.push(
                    levels
                        .iter()
                        .map(|level| (poisson(random, level * reads) as f64 / reads) as f32)
                        .collect(),
                );
            }
        }
        community
    }

    fn with_input<T>(&self, work: impl FnOnce(&Input, &[i64]) -> T) -> T {
        let rows: Vec<i64> = (0..self.lengths.len() as i64).collect();
        let input = Input {
            lengths: &self.lengths,
            described: &rows,
            word_roots: &self.words,
            contrasts: &[],
            hits: &[],
            seeds: &vec![&[][..]; rows.len()],
            samples: self.depths[0].len(),
            depths: &self.depths.concat(),
            circular: &vec![false; rows.len()],
            links: &[],
            min_seed_length: 0,
            min_bin_size: 200_000,
        };
        work(&input, &rows)
    }

    fn cluster(&self) -> Output {
        self.with_input(|input, rows| cluster(input, rows, &Params::default(), &Control::default()).unwrap())
    }

    /// `work` also gets each genome's contigs, by their numbers in the evidence.
    fn with_evidence<T>(&self, work: impl FnOnce(Evidence, Vec<Vec<u32>>) -> T) -> T {
        self.with_input(|input, rows| {
            let (order, mut genomes) = (input.entries(rows), vec![Vec::new(); GENOMES]);
            (0..)
                .zip(&order)
                .for_each(|(number, entry)| genomes[entry.contig as usize / CONTIGS].push(number));
            work(input.evidence(&order, &Params::default()), genomes)
        })
    }
}

fn fit_noise(evidence: &mut Evidence, genomes: &[Vec<u32>]) {
    for _ in 0..6 {
        let clusters: Vec<Cluster> =
            genomes.iter().map(|members| Cluster::of(evidence, members.clone())).collect();
        let weights: Vec<f32> = (0..evidence.count()).map(|contig| evidence.weight(contig)).collect();
        let members = training_members(evidence, (&clusters, &weights), 3000, |_| true);
        noise::refit(evidence, &members);
    }
}

#[test]
fn the_fit_recovers_the_variance_of_composition() {
    for truth in [CompositionNoise([2.0, 0.1, 0.02]), CompositionNoise([0.2, 0.1, 0.0])] {
        Community::new(1, 300.0).with_evidence(|mut evidence, genomes| {
            let random = &mut Random::new(1);
            for (genome, members) in genomes.iter().enumerate() {
                for &contig in members {
                    let deviation = truth.at(evidence.lengths[contig as usize]).sqrt();
                    let position = evidence.composition.positions.row_mut(contig as usize);
                    position.copy_from_slice(
                        &[(); AXES].map(|()| genome as f32 + deviation * bell(random) as f32),
                    );
                }
            }
            fit_noise(&mut evidence, &genomes);
            for length in [1500.0, 4000.0, 12_000.0] {
                let ratio = evidence.composition.noise.at(length) / truth.at(length);
                assert!((0.85..1.15).contains(&ratio), "{ratio} at {length}");
            }
        });
    }
}

#[test]
fn the_fit_recovers_the_variance_of_counting_reads() {
    for read in [100.0, 1500.0] {
        let community = Community::new(6, read);
        community.with_evidence(|mut evidence, genomes| {
            fit_noise(&mut evidence, &genomes);
            // The samples have been brought to a unit of their own.
            let unit = evidence.depth.depths.values.iter().sum::<f32>()
                / community.depths.iter().flatten().sum::<f32>();
            let (length, depth) = (4000.0, 8.0);
            let truth = unit * depth * read as f32 / (length + read as f32);
            // The squared scale of Student's t with three degrees of freedom is 0.68 of a normal variance.
            let ratio = evidence.depth.noise.at(length).variance(depth) / (0.68 * truth);
            assert!((0.75..1.3).contains(&ratio), "{ratio} for reads of {read}");
        });
    }
}

#[test]
fn pair_odds_are_symmetric_and_favour_one_genome() {
    Community::new(6, 300.0).with_evidence(|evidence, genomes| {
        let part = |members: &[u32], step: usize| {
            Cluster::of(&evidence, members.iter().copied().step_by(step).collect())
        };
        let parts: Vec<Cluster> =
            genomes.iter().flat_map(|members| [part(members, 2), part(&members[1..], 8)]).collect();
        for (i, a) in parts.iter().enumerate() {
            for (j, b) in parts[..i].iter().enumerate() {
                let odds = evidence.pair_odds(a, b, &Contact::default());
                assert_eq!(odds, evidence.pair_odds(b, a, &Contact::default()));
                assert_eq!(odds > 0.0, i / 2 == j / 2, "{odds} for {i} and {j}");
            }
        }
    });
}

#[test]
fn partial_genomes_join_by_markers_only_if_the_rest_agrees() {
    Community::new(3, 300.0).with_evidence(|mut evidence, genomes| {
        let mut odds = |parts: [(&[u32], usize); 2]| {
            let [a, b] = parts.map(|(members, first_family)| {
                for (family, &contig) in (first_family..).zip(members) {
                    evidence.markers.families[contig as usize] = Families::default();
                    evidence.markers.families[contig as usize].set(family, true);
                }
                Cluster::of(&evidence, members.to_vec())
            });
            evidence.pair_odds(&a, &b, &Contact::default())
        };
        let (first, second, foreign) = (&genomes[0][..40], &genomes[0][40..80], &genomes[1][..40]);
        assert!(odds([(first, 0), (second, 40)]) > 0.0);
        assert!(odds([(first, 0), (second, 10)]) < 0.0);
        assert!(odds([(first, 0), (foreign, 40)]) < 0.0);
    });
}

#[test]
fn a_part_gives_the_odds_of_the_whole() {
    Community::new(3, 300.0).with_evidence(|mut evidence, genomes| {
        let shared = Contact { duplicated: 9000.0, ..Contact::default() };
        let pairs = genomes[0].iter().zip(&genomes[1]).chain(genomes[0].iter().zip(&genomes[2]));
        evidence.homology.pairs = pairs.map(|(&a, &b)| ([a.min(b), a.max(b)], shared)).collect();
        evidence.homology.pairs.sort_by_key(|(pair, _)| *pair);
        evidence.gather_contacts();
        let mut contigs = genomes[..2].concat();
        contigs.sort_unstable();
        let odds = |evidence: &Evidence, [a, b]: [Vec<u32>; 2]| {
            let contact = evidence.contacts.between(&a, &b);
            (contact, evidence.pair_odds(&Cluster::of(evidence, a), &Cluster::of(evidence, b), &contact))
        };
        let (part, whole) = (Part(&contigs), [0, 1].map(|genome| genomes[genome].clone()));
        let renumbered =
            whole.clone().map(|own| own.iter().filter_map(|&contig| part.number(contig)).collect());
        let expected = odds(&evidence, whole);
        assert_eq!(expected.0.duplicated, 9000.0 * CONTIGS as f32);
        assert_eq!(odds(&evidence.part(part), renumbered), expected);
    });
}

#[test]
fn an_empty_or_repeated_sample_changes_nothing() {
    let mut community = Community::new(3, 300.0);
    let expected = community.cluster();
    assert!(expected.clusters.chunks(CONTIGS).all(|genome| genome.iter().all(|&label| label == genome[0])));
    assert!(expected.confidence.iter().any(|&confidence| confidence < 1.0));
    community.depths.iter_mut().for_each(|row| *row = vec![0.0, row[0], row[1], row[0], row[2], 0.0]);
    let found = community.cluster();
    assert_eq!((found.clusters, found.confidence), (expected.clusters, expected.confidence));
}
