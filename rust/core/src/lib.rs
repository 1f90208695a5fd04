//! The computing core of metabat_rs: every loop over bases, reads or contigs.
//!
//! Parallel work runs on the caller's rayon pool and gives the same result at any thread count.

pub mod abundance;
pub mod assembly;
pub mod composition;
pub mod control;
pub mod coverage;
pub mod duplicates;
pub mod error;
pub mod evaluate;
pub mod homology;
mod in_order;
pub mod io;
pub mod links;
pub mod markers;
pub mod matrix;
pub mod medoid;
pub mod memory;
pub mod names;
pub mod pooled;
pub mod quality;
pub mod random;
pub mod simd;
pub mod simulate;
pub mod sketch;

pub use control::Control;
pub use error::{Error, Result};
