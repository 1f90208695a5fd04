//! Whether a genome is in a sample, and how deep, from the reads that each stretch of it collects.
//!
//! A relative's reads give themselves away in two ways: they differ from the genome, or they lie only
//! on the few stretches that the two have in common.

/// The least share of a genome that close reads cover if it is present.
const MIN_COVERED: f64 = 0.05;
/// The least share, of the stretches that its depth should reach, that it does reach.
const MIN_EVENNESS: f64 = 0.5;
/// Depths within these factors of the genome's are its own. Replication stays inside them.
const USUAL_DEPTHS: (f64, f64) = (0.25, 2.5);
/// The standard deviations of counting that are allowed beyond those factors.
const DEVIATIONS: f64 = 3.0;
const ROUNDS: usize = 5;
/// Where this share of the reads is close, no relative is suspected.
const CLEAN: f64 = 0.95;
/// With this many fragments on a stretch, the depths are even enough to take their middle half.
const FEWEST_FOR_QUARTILES: f64 = 4.0;
/// How far the mean of the middle half of Poisson counts lies under their mean.
const QUARTILE_SHORTFALL: f64 = 0.143;

/// A stretch of a genome, in bases.
#[derive(Clone, Copy, Default)]
pub struct Stretch {
    pub length: f64,
    /// What close reads cover at least once.
    pub covered: f64,
    /// The bases of all reads, and of those that pass the identity rule.
    pub placed: f64,
    pub close: f64,
}

impl Stretch {
    /// Where most reads differ from the genome, they are a relative's.
    fn is_own(&self) -> bool {
        2.0 * self.close >= self.placed
    }
}

/// What lies on one genome.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub reads: u64,
    /// A long read may lie there in several pieces.
    pub pieces: u64,
    /// The pieces, without those of second mates.
    pub fragments: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Presence {
    /// 0 if the genome is absent.
    pub depth: f64,
    pub covered: f64,
    pub reads: u64,
}

fn sum<'a>(stretches: impl IntoIterator<Item = &'a Stretch>, value: impl Fn(&Stretch) -> f64) -> f64 {
    stretches.into_iter().fold(0.0, |sum, stretch| sum + value(stretch))
}

pub fn judge(stretches: &[Stretch], tally: Tally) -> Presence {
    let (length, placed) = (sum(stretches, |one| one.length), sum(stretches, |one| one.placed));
    let covered = sum(stretches, |one| one.covered) / length.max(1.0);
    let absent = Presence { covered, reads: tally.reads, ..Presence::default() };
    let own = Vec::from_iter(stretches.iter().filter(|one| one.is_own()).copied());
    let (own_length, own_placed) = (sum(&own, |one| one.length), sum(&own, |one| one.placed));
    if covered < MIN_COVERED || own_placed == 0.0 {
        return absent;
    }
    let sizes =
        Sizes { piece: placed / tally.pieces as f64, fragment: placed / tally.fragments.max(1) as f64 };
    let reached = sum(own.iter().filter(|one| one.placed > 0.0), |one| one.length);
    let mean = own_placed / own_length;
    if reached < length - own_length || reached < MIN_EVENNESS * (own_length - sizes.missed(&own, mean)) {
        return absent;
    }
    let clean = cleanest(stretches);
    let depth = (0..ROUNDS).fold(mean, |depth, _| sizes.usual_depth(&clean, depth).unwrap_or(depth));
    Presence { depth, ..absent }
}

/// The stretches that are least likely to hold a relative's reads: at least a quarter of the genome's own.
/// Each is judged by its neighbours, since by itself one with few reads would more often look clean.
fn cleanest(stretches: &[Stretch]) -> Vec<Stretch> {
    let close_share = |three: &[Stretch]| {
        let placed = three[0].placed + three[2].placed;
        (placed > 0.0).then(|| (three[0].close + three[2].close) / placed)
    };
    let own = || stretches.windows(3).filter(|three| three[1].is_own());
    let mut shares = Vec::from_iter(own().filter_map(close_share));
    shares.sort_by(f64::total_cmp);
    let least = shares.get(3 * shares.len() / 4).map_or(0.0, |share| share.min(CLEAN));
    own()
        .filter(|three| close_share(three).is_none_or(|share| share >= least))
        .map(|three| three[1])
        .collect()
}

/// Mean bases.
struct Sizes {
    piece: f64,
    fragment: f64,
}

impl Sizes {
    /// The length of the stretches that chance leaves without a read at this depth.
    fn missed(&self, stretches: &[Stretch], depth: f64) -> f64 {
        sum(stretches, |one| one.length * libm::exp(-depth * (one.length + self.piece) / self.fragment))
    }

    /// The mean without repeats, and without the genes that the sample's strain lacks.
    fn usual_depth(&self, stretches: &[Stretch], depth: f64) -> Option<f64> {
        let is_usual = |one: &&Stretch| {
            let (low, high) = (USUAL_DEPTHS.0 * depth * one.length, USUAL_DEPTHS.1 * depth * one.length);
            let step = self.fragment.min(one.length);
            let noise = |bases: f64| DEVIATIONS * (bases * step).sqrt();
            one.placed > 0.0 && (low - noise(low)..=high + noise(high) + step).contains(&one.placed)
        };
        let (usual, empty) =
            (stretches.iter().filter(is_usual), stretches.iter().filter(|one| one.placed == 0.0));
        let length = sum(usual.clone(), |one| one.length) / usual.clone().count() as f64;
        let step = self.fragment * length / (length + self.piece);
        if depth * length / step >= FEWEST_FOR_QUARTILES {
            let mut depths = Vec::from_iter(usual.map(|one| one.placed / one.length));
            depths.sort_by(f64::total_cmp);
            let middle = &depths[depths.len() / 4..depths.len() - depths.len() / 4];
            return Some(
                middle.iter().sum::<f64>() / middle.len() as f64 + QUARTILE_SHORTFALL * step / length,
            );
        }
        let by_chance = sum(empty, |one| one.length).min(2.0 * self.missed(stretches, depth));
        let placed = sum(usual.clone(), |one| one.placed);
        (placed > 0.0).then(|| placed / (sum(usual, |one| one.length) + by_chance))
    }
}
