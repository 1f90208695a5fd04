//! Genes are made from the model's own profiles, mutated, and hidden in random DNA.

use super::frames::GENETIC_CODE;
use super::model::Profile;
use super::*;
use crate::quality::{Frequencies, Quality, estimate};
use crate::random::Random;

fn noise(random: &mut Random, length: usize) -> Vec<u8> {
    (0..length).map(|_| random.below(4) as u8).collect()
}

fn encode(protein: &[u8], random: &mut Random) -> Vec<u8> {
    let codon = |letter: &u8| {
        let choices: Vec<u8> = (0..64).filter(|&codon| GENETIC_CODE[usize::from(codon)] == *letter).collect();
        let codon = choices[random.below(choices.len())];
        [codon >> 4, codon >> 2 & 3, codon & 3]
    };
    protein.iter().flat_map(codon).collect()
}

/// The consensus, with a tenth of its residues replaced by others of its own.
fn member(profile: &Profile, random: &mut Random) -> Vec<u8> {
    let consensus = profile.scores.consensus().into_bytes();
    let source = |place| if random.below(10) == 0 { random.below(consensus.len()) } else { place };
    (0..consensus.len()).map(source).map(|place| consensus[place]).collect()
}

fn hidden(gene: &[u8], random: &mut Random) -> Vec<u8> {
    [&noise(random, 1000), gene, &noise(random, 700)].concat()
}

fn scan(codes: &[u8]) -> Vec<Hit> {
    let mut hits = Vec::new();
    Scanner::default().scan(codes, &mut hits);
    hits
}

fn families(codes: &[u8]) -> Vec<u16> {
    scan(codes).iter().map(|hit| hit.family).collect()
}

fn quality(hits: &[Hit]) -> Quality {
    estimate(&(0..).zip(hits.iter().copied()).collect::<Vec<_>>(), 0, Frequencies::built_in())
}

fn long_profiles() -> impl Iterator<Item = &'static Profile> {
    model().profiles.iter().filter(|profile| profile.length >= 300)
}

/// One gene of each family that counts in the domain.
fn genome(domain: Domain, random: &mut Random) -> Vec<u8> {
    let counted =
        model().families.iter().enumerate().filter(|(_, family)| family.weights[domain as usize] > 0.0);
    counted
        .flat_map(|(family, _)| hidden(&encode(model().consensus(family).as_bytes(), random), random))
        .collect()
}

#[test]
fn finds_a_member_of_every_profile_in_its_place() {
    let random = &mut Random::new(1);
    for profile in &model().profiles {
        let hits = scan(&hidden(&encode(&member(profile, random), random), random));
        let [hit] = hits[..] else { panic!("family {}: {hits:?}", profile.family) };
        assert_eq!((hit.family, hit.reverse, hit.is_cut()), (profile.family, false, false));
        assert!(
            hit.start.abs_diff(1000) < 60 && hit.end.abs_diff(1000 + 3 * profile.length as u64) < 60,
            "{hit:?}"
        );
    }
}

#[test]
fn the_other_strand_gives_mirrored_hits() {
    let random = &mut Random::new(2);
    let mut codes = genome(Domain::Bacteria, random);
    for _ in 0..2000 {
        let place = random.below(codes.len());
        codes.insert(place, random.below(5) as u8);
    }
    let mut total = 0;
    for contig in [3000, 3001, 3002].into_iter().flat_map(|length| codes.chunks(length)) {
        let length = contig.len() as u64;
        let opposite: Vec<u8> =
            contig.iter().rev().map(|&code| if code < 4 { 3 - code } else { 4 }).collect();
        let mirror = |hit: &Hit| Hit {
            reverse: !hit.reverse,
            start: length - hit.end,
            end: length - hit.start,
            ..*hit
        };
        let hits = scan(contig);
        assert_eq!(scan(&opposite).iter().rev().map(mirror).collect::<Vec<_>>(), hits);
        total += hits.len();
    }
    assert!(total > 100, "{total}");
}

#[test]
fn a_gene_on_two_overlapping_contigs_counts_once() {
    let random = &mut Random::new(3);
    for profile in long_profiles() {
        let contig = hidden(&encode(profile.scores.consensus().as_bytes(), random), random);
        let middle = 1000 + 3 * profile.length / 2;
        let parts = [scan(&contig[..middle + 70]), scan(&contig[middle - 71..])].concat();
        let cuts: Vec<_> = parts.iter().map(|hit| (hit.family, hit.cut_start, hit.cut_end)).collect();
        assert_eq!(cuts, [(profile.family, false, true), (profile.family, true, false)]);
        assert_eq!(quality(&parts), quality(&scan(&contig)));
        for cut in (1200..contig.len() - 900).step_by(150) {
            let parts = [scan(&contig[..cut + 70]), scan(&contig[cut - 71..])].concat();
            let middles = parts.iter().filter(|hit| hit.has_middle()).count();
            assert!(middles == 1 || (middles == 0 && cut.abs_diff(middle) < 150), "{parts:?}");
        }
    }
}

#[test]
fn frameshifts_indels_and_inteins_leave_one_hit() {
    let random = &mut Random::new(4);
    let mut spanned = Vec::new();
    for profile in long_profiles() {
        for (removed, added) in [(1, 0), (0, 1), (15, 0), (0, 21), (0, 1200)] {
            let mut gene = encode(&member(profile, random), random);
            let middle = gene.len() / 2;
            gene.splice(middle..middle + removed, noise(random, added));
            let hits = scan(&hidden(&gene, random));
            let [hit] = hits[..] else { panic!("family {}: {hits:?}", profile.family) };
            spanned.push(usize::from(hit.profile_end - hit.profile_start) > profile.length * 3 / 4);
        }
    }
    // Past an intein a half needs seeds of its own, which a poorly conserved one may lack.
    assert!(spanned.iter().filter(|&&whole| !whole).count() * 100 < spanned.len());
}

#[test]
fn tga_reads_as_tryptophan_or_glycine() {
    let random = &mut Random::new(5);
    for profile in &model().profiles {
        for recoded in *b"WG" {
            let mut protein = member(profile, random);
            protein.iter_mut().filter(|letter| **letter == recoded).for_each(|letter| *letter = b'U');
            assert_eq!(families(&hidden(&encode(&protein, random), random)), [profile.family]);
        }
    }
}

#[test]
fn tandem_copies_are_all_found() {
    let random = &mut Random::new(6);
    for profile in long_profiles() {
        let gene = [encode(&member(profile, random), random), noise(random, 50)].concat();
        assert_eq!(families(&hidden(&gene.repeat(3), random)), [profile.family; 3]);
    }
}

#[test]
fn paralogues_are_no_hits() {
    let random = &mut Random::new(7);
    let decoys: Vec<_> =
        model().profiles.iter().flat_map(|p| p.decoys.iter().map(|decoy| (p.family, decoy))).collect();
    assert!(decoys.len() > 20);
    for (family, decoy) in decoys {
        assert!(!families(&hidden(&encode(decoy.consensus().as_bytes(), random), random)).contains(&family));
    }
}

#[test]
fn noise_repeats_and_tiny_contigs_have_no_hits() {
    let random = &mut Random::new(8);
    assert_eq!(scan(&noise(random, 2_000_000)), []);
    for length in 0..200 {
        assert_eq!(scan(&noise(random, length)), []);
        assert_eq!(scan(&noise(random, 1 + length % 9).repeat(500)), []);
    }
    assert_eq!(scan(&[4; 5000]), []);
    assert_eq!(scan(&[0, 0, 2].repeat(100_000)), []);
}

#[test]
fn consensus_genes_are_strong_and_make_a_whole_genome() {
    let random = &mut Random::new(9);
    for domain in [Domain::Bacteria, Domain::Archaea] {
        let hits = scan(&genome(domain, random));
        assert!(hits.iter().all(|hit| (1.0..2.5).contains(&hit.strength())));
        assert_eq!(quality(&hits), Quality::Prokaryote { domain, completeness: 100.0, contamination: 0.0 });
    }
}

#[test]
fn a_damaged_model_is_refused() {
    let bytes = include_bytes!("model.bin");
    for length in [0, 10, 30, 5000, bytes.len() - 1] {
        assert!(Model::parse(&bytes[..length]).is_none());
    }
}
