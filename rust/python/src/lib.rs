//! The `_core` module: converts arguments, releases the GIL and maps errors. No science.

use pyo3::prelude::*;

mod alignments;
mod allocator;
mod assembly;
mod convert;
mod evaluate;
mod homology;
mod job;
mod links;
mod markers;
mod medoid;
mod outputs;
mod pooled;
mod reads;
mod simulate;
mod sketch;
mod tables;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    allocator::register(module)?;
    job::register(module)?;
    homology::register(module)?;
    links::register(module)?;
    markers::register(module)?;
    medoid::register(module)?;
    assembly::register(module)?;
    alignments::register(module)?;
    reads::register(module)?;
    sketch::register(module)?;
    tables::register(module)?;
    simulate::register(module)?;
    evaluate::register(module)?;
    outputs::register(module)?;
    pooled::register(module)?;
    // PyO3 lists every name there, which the stub would have to repeat.
    module.delattr("__all__")
}
