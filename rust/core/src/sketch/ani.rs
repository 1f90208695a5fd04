//! Average nucleotide identity by skani, with its default settings.
//!
//! The contigs come from our own reader, since skani's skips a bad file without an error.

use std::sync::LazyLock;

use skani::params::{CommandParams, MIN_LENGTH_CONTIG, Mode, SketchParams};
use skani::types::{AniEstResult, Sketch};
use skani::{chain, regression, seeding};

use super::kmers;
use crate::io::text::Source;
use crate::{Control, Result};

const SEED_LENGTH: usize = 15;
const SEED_SPARSITY: usize = 125;
const MARKER_SPARSITY: usize = 1000;

pub fn sketch(source: Source, control: &Control) -> Result<Sketch> {
    let settings = SketchParams::new(MARKER_SPARSITY, SEED_SPARSITY, SEED_LENGTH, false, false);
    let mut sketch = Sketch::new(MARKER_SPARSITY, SEED_SPARSITY, SEED_LENGTH, String::new(), false);
    kmers::for_each_contig(source, control, |letters| {
        if letters.len() >= MIN_LENGTH_CONTIG {
            sketch.total_sequence_length += letters.len();
            if sketch.total_sequence_length >> 30 > 0 {
                return Err(source.error("is too large for one genome; is it a whole assembly?"));
            }
            // skani's AVX2 seeding does not pick quite the same seeds, so every CPU takes the plain one.
            seeding::fmh_seeds(letters, &settings, sketch.contigs.len() as u32, &mut sketch, true);
            sketch.contigs.push(String::new());
            sketch.contig_lengths.push(letters.len() as u32);
        }
        Ok(())
    })?;
    sketch.finalize_seed_index();
    Ok(sketch)
}

/// The ANI, which is NaN if nothing aligns, and the aligned share of each genome.
pub fn compare(one: &Sketch, other: &Sketch) -> (f64, [f64; 2]) {
    type Comparison = Box<dyn Fn(&Sketch, &Sketch) -> AniEstResult + Send + Sync>;
    // A closure holds the model that corrects the ANI, since skani does not export its type.
    static COMPARE: LazyLock<Comparison> = LazyLock::new(|| {
        let (model, options) = (regression::get_model(SEED_SPARSITY, true), dist_options());
        Box::new(move |query, reference| {
            let settings = chain::map_params_from_sketch(reference, false, &options, &model);
            chain::chain_seeds(reference, query, settings)
        })
    });
    let found = COMPARE(one, other);
    (found.ani.into(), [found.align_fraction_query, found.align_fraction_ref].map(f64::from))
}

/// Those of `skani dist --min-af 0`. Only the first four bear on a comparison.
fn dist_options() -> CommandParams {
    CommandParams {
        robust: false,
        median: false,
        min_aligned_frac: 0.0,
        both_min_aligned_frac: 0.0,
        mode: Mode::Dist,
        learned_ani: true,
        screen: false,
        screen_val: 0.0,
        rescue_small: true,
        ref_files: Vec::new(),
        query_files: Vec::new(),
        refs_are_sketch: false,
        queries_are_sketch: false,
        individual_contig_q: false,
        individual_contig_r: false,
        keep_refs: false,
        separate_sketches: false,
        out_file_name: String::new(),
        max_results: usize::MAX,
        sparse: false,
        full_matrix: false,
        diagonal: false,
        distance: false,
        est_ci: false,
        detailed_out: false,
        short_header: false,
    }
}
