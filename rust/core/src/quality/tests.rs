//! Bins are spelt as hits, with no sequence behind them.

use super::*;
use crate::random::Random;

/// A whole gene of each family, each on a contig of its own from `first_contig` on.
fn genes(families: impl IntoIterator<Item = usize>, strength: f32, first_contig: u32) -> Vec<(u32, Hit)> {
    let gene = |family: usize| {
        let length = model().consensus(family).len() as u16;
        let unit = Hit {
            family: family as u16,
            profile_start: 0,
            profile_end: length,
            profile_length: length,
            cut_start: false,
            cut_end: false,
            reverse: false,
            start: 0,
            end: 3 * u64::from(length),
            bits: 1.0,
        };
        (first_contig + family as u32, Hit { bits: strength / unit.strength(), ..unit })
    };
    families.into_iter().map(gene).collect()
}

fn families(domain: Domain) -> Vec<usize> {
    (0..model().families.len()).filter(|&f| model().families[f].weights[domain as usize] > 0.0).collect()
}

fn judge(hits: &[(u32, Hit)], bases: u64) -> Quality {
    estimate(hits, bases, Frequencies::built_in())
}

fn estimates(hits: &[(u32, Hit)], bases: u64) -> (f32, f32) {
    match judge(hits, bases) {
        Quality::Prokaryote { completeness, contamination, .. } => (completeness, contamination),
        other => panic!("{other:?}"),
    }
}

/// The contamination of a whole bacterium with `extra` genes.
fn contamination(extra: Vec<(u32, Hit)>) -> f32 {
    estimates(&[genes(families(Domain::Bacteria), 1.0, 0), extra].concat(), 4_000_000).1
}

#[test]
fn whole_genomes_count_in_full() {
    for domain in [Domain::Bacteria, Domain::Archaea] {
        let one = genes(families(domain), 1.0, 0);
        assert_eq!(
            judge(&one, 3_000_000),
            Quality::Prokaryote { domain, completeness: 100.0, contamination: 0.0 }
        );
        assert_eq!(estimates(&one.repeat(3), 9_000_000).1.round(), 200.0);
    }
    assert!((75.0..125.0).contains(&contamination(genes(families(Domain::Archaea), 1.0, 1000))));
    assert_eq!(judge(&[], 30_000_000), Quality::NoMarkers);
}

#[test]
fn a_few_copies_that_a_pure_genome_could_have_count_for_little() {
    let some = || families(Domain::Bacteria).into_iter().step_by(13);
    let foreign = contamination(genes(some(), 0.95, 1000));
    assert!(foreign > 5.0, "{foreign}");
    for (kind, strength, contig) in [("same contig", 0.95, 0), ("weak", 0.6, 1000), ("identical", 1.0, 1000)]
    {
        let found = contamination(genes(some(), strength, contig));
        assert!(found < foreign / 2.0, "{kind}: {found} against {foreign}");
    }
    let archaeal = families(Domain::Archaea).into_iter().filter(|&f| model().families[f].exclusive);
    assert!(contamination(genes(archaeal.take(3), 0.9, 1000)) < 1.0);
}

#[test]
fn many_such_copies_are_a_second_genome() {
    for (strength, contig) in [(0.95, 0), (0.6, 1000), (1.0, 1000)] {
        let found = contamination(genes(families(Domain::Bacteria).into_iter().step_by(2), strength, contig));
        assert!((38.0..55.0).contains(&found), "{found}");
    }
}

#[test]
fn a_reduced_genome_is_whole_only_if_it_is_small() {
    for kept in &Frequencies::built_in().reduced {
        let hits = genes(families(Domain::Bacteria).into_iter().filter(|&f| kept[f] > 0.5), 0.8, 0);
        let plain: f32 =
            hits.iter().map(|(_, hit)| model().families[usize::from(hit.family)].weights[0]).sum();
        assert!(plain < 0.97 && estimates(&hits, 1_000_000).0 > 99.0);
        assert!((estimates(&hits, 3_000_000).0 - 100.0 * plain).abs() < 0.01);
    }
}

#[test]
fn a_partial_ordinary_genome_stays_partial() {
    let random = &mut Random::new(1);
    for _ in 0..200 {
        let found: Vec<_> = families(Domain::Bacteria).into_iter().filter(|_| random.below(5) > 0).collect();
        let plain: f32 = found.iter().map(|&family| model().families[family].weights[0]).sum();
        assert!((estimates(&genes(found, 1.0, 0), 1_000_000).0 - 100.0 * plain).abs() < 0.01);
    }
}

#[test]
fn a_eukaryote_and_its_parts_are_recognised() {
    let usual = &Frequencies::built_in().in_eukaryotes;
    // Not the fitted set: a fifth of it is missing, and a tenth of the other families are present.
    let own = || (0..usual.len()).filter(|&f| if usual[f] > 0.5 { f % 5 > 0 } else { f % 10 == 0 });
    for (step, bases) in [(1, 9_000_000), (1, 3_000_000_000), (4, 4_000_000)] {
        assert_eq!(judge(&genes(own().step_by(step), 0.6, 0), bases), Quality::Eukaryote);
    }
}

#[test]
fn sparse_distant_or_mixed_prokaryotes_are_no_eukaryotes() {
    let [bacterium, archaeon] = [Domain::Bacteria, Domain::Archaea].map(families);
    for families in [&bacterium, &archaeon, &[&bacterium[..], &archaeon].concat()] {
        for (strength, step) in [(1.0, 1), (1.0, 3), (1.0, 20), (0.6, 1)] {
            let hits = genes(families.iter().copied().step_by(step), strength, 0);
            let found = judge(&hits, 15_000_000 / step as u64);
            assert!(matches!(found, Quality::Prokaryote { .. }), "{} {strength} {step}", families.len());
        }
    }
}

#[test]
fn families_without_a_row_are_judged_plainly() {
    let table = Frequencies::parse("family\ta\tb\tc\td\te\tlineage\n").unwrap();
    let hits = genes(families(Domain::Bacteria).into_iter().skip(9), 1.0, 0);
    assert_eq!(estimate(&hits, 1_000_000, &table), judge(&hits, 4_000_000));
    assert!(Frequencies::parse("family\ta\n").is_none());
}
