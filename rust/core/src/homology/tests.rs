//! Contigs are spelt as seeds, with no sequence behind them. A seed stands for 24 bases.

use super::matches::{MAX_COPIES, Match, for_each_pair};
use super::seeds::WOBBLE_BITS;
use super::stretches::{Stretch, covered_share, stretches};
use super::*;
use crate::random::Random;

fn unrelated(seeds: usize, random: &mut Random) -> Vec<Seed> {
    (0..seeds).map(|_| random.bits() as Seed).collect()
}

/// Keeps about a third of the seeds, with other third bases.
fn diverged(seeds: &[Seed], random: &mut Random) -> Vec<Seed> {
    let wobble = |random: &mut Random| 1 + random.below(15) as Seed;
    let change =
        |&seed: &Seed| if random.below(3) == 0 { seed ^ wobble(random) } else { random.bits() as Seed };
    seeds.iter().map(change).collect()
}

fn within_a_contig(seeds: &[Seed], random: &mut Random) -> Vec<Seed> {
    [&unrelated(1000, random), seeds, &unrelated(1000, random)].concat()
}

fn borrowed(contigs: &[Vec<Seed>]) -> Vec<&[Seed]> {
    contigs.iter().map(Vec::as_slice).collect()
}

fn every_seed_against_every_other(contigs: &[Vec<Seed>]) -> Vec<Match> {
    let mut all = Vec::new();
    for (contig, seeds) in (0..).zip(contigs) {
        all.extend((0..).zip(seeds).map(|(place, &seed)| (contig, place, seed)));
    }
    let mut matches = Vec::new();
    for a in &all {
        let copies = all.iter().filter(|b| a.2 >> WOBBLE_BITS == b.2 >> WOBBLE_BITS);
        if copies.clone().count() <= usize::from(MAX_COPIES) {
            let later = copies.filter(|b| a.0 < b.0);
            matches.extend(later.map(|b| Match {
                contigs: [a.0, b.0],
                places: [a.1, b.1],
                identical: a.2 == b.2,
            }));
        }
    }
    matches.sort();
    matches
}

fn duplicated_share(contigs: &[&[Seed]]) -> f32 {
    duplication(contigs, (0..contigs.len()).collect()).share
}

#[test]
fn matches_are_those_of_comparing_all_seeds() {
    let mut total = 0;
    for case in 0..60 {
        let random = &mut Random::new(case);
        let pool = unrelated(1 << (case % 13), random);
        let contig = |_| {
            let length = random.below(4) * random.below(70);
            (0..length).map(|_| pool[random.below(pool.len())] ^ random.below(2) as Seed).collect()
        };
        let contigs: Vec<Vec<Seed>> = (0..case % 10).map(contig).collect();
        let mut found = Vec::new();
        for_each_pair(&borrowed(&contigs), |pair| found.extend_from_slice(pair));
        assert_eq!(found, every_seed_against_every_other(&contigs), "case {case}");
        total += found.len();
    }
    assert!(total > 1000);
}

#[test]
fn a_stretch_runs_from_the_first_shared_seed_to_the_last_in_either_direction() {
    for case in 0..20 {
        let random = &mut Random::new(case);
        let gene = unrelated(50 + random.below(300), random);
        let mut contigs = [within_a_contig(&gene, random), within_a_contig(&diverged(&gene, random), random)];
        if case % 2 == 1 {
            contigs[1].reverse();
        }
        let mut shared = every_seed_against_every_other(&contigs);
        // The flanks may share a seed by chance.
        shared.retain(|one| (1000..1000 + gene.len() as u32).contains(&one.places[0]));
        let (first, last) = (shared[0].places, shared[shared.len() - 1].places);
        let expected = Stretch { contigs: [0, 1], first, last, seeds: shared.len() as u32, identical: 0 };
        assert_eq!(stretches(&borrowed(&contigs)), [expected], "case {case}");
    }
}

#[test]
fn a_long_gap_or_a_jump_ends_a_stretch() {
    let random = &mut Random::new(1);
    let genes = [unrelated(40, random), unrelated(40, random)];
    let mut count = |gaps: [usize; 2]| {
        let contigs = gaps.map(|gap| [&genes[0][..], &unrelated(gap, random), &genes[1]].concat());
        stretches(&borrowed(&contigs)).len()
    };
    assert_eq!([[100, 100], [100, 130], [200, 200], [0, 100]].map(&mut count), [1, 1, 2, 2]);
}

#[test]
fn overlapping_stretches_cover_a_seed_once() {
    let random = &mut Random::new(1);
    for count in 0..20 {
        let (mut covered, mut found) = ([[false; 100]; 5], Vec::new());
        for _ in 0..count {
            let contigs = [random.below(2), 2 + random.below(3)];
            let [first, last] = [(); 2].map(|()| [random.below(100), random.below(100)]);
            for side in 0..2 {
                covered[contigs[side]][first[side].min(last[side])..first[side].max(last[side])].fill(true);
            }
            let [contigs, first, last] = [contigs, first, last].map(|pair| pair.map(|value| value as u32));
            found.push(Stretch { contigs, first, last, seeds: 3, identical: 0 });
        }
        let expected = covered.as_flattened().iter().filter(|&&seed| seed).count() as f32 / 500.0;
        assert_eq!(covered_share(found.iter(), &[&[0; 100][..]; 5]), expected);
    }
}

#[test]
fn relatives_are_homologs_however_many_they_are() {
    let random = &mut Random::new(1);
    let ancestor = unrelated(500, random);
    for relatives in 2..=5 {
        let contigs: Vec<_> = (0..relatives).map(|_| diverged(&ancestor, random)).collect();
        let found = homologs(&borrowed(&contigs));
        assert_eq!(found.len(), relatives * (relatives - 1) / 2);
        assert!(found.iter().all(|pair| pair.odds > 3.0 && (10_000.0..12_000.0).contains(&pair.duplicated)));
        assert!((0.9..1.0).contains(&duplicated_share(&borrowed(&contigs))));
    }
}

#[test]
fn prophages_in_several_copies_are_no_relatives() {
    let random = &mut Random::new(1);
    let prophage = unrelated(200, random);
    let mut share = |copies: Seed| {
        let contig =
            |copy| within_a_contig(&prophage.iter().map(|seed| seed ^ copy).collect::<Vec<_>>(), random);
        duplicated_share(&borrowed(&(0..copies).map(contig).collect::<Vec<_>>()))
    };
    assert!(share(2) > 0.08);
    assert_eq!(share(4), 0.0);
}

#[test]
fn the_order_of_contigs_and_their_exact_copies_change_nothing() {
    let random = &mut Random::new(1);
    let mut genome = unrelated(20_000, random);
    let relative = diverged(&genome[..8000], random);
    // Lost genes leave gaps that are not alike on the two contigs.
    for _ in 0..100 {
        let start = random.below(genome.len() - 100);
        genome.drain(start..start + random.below(100));
    }
    let mut contigs: Vec<&[Seed]> = genome.chunks(700).chain(relative.chunks(450)).collect();
    let share = duplicated_share(&contigs);
    assert!(share > 0.2);
    contigs.reverse();
    assert_eq!(duplicated_share(&contigs), share);
    contigs.extend_from_within(..25);
    assert_eq!(duplicated_share(&contigs), share);
}
