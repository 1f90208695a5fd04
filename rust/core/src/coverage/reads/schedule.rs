//! Shares the threads among samples. A file is decompressed by one thread, so many threads need
//! several samples to be read at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::Scope;

use super::Supply;
use crate::in_order::InOrder;
use crate::{Control, Result};

/// Runs `place` on each sample, with its number of workers, and gathers the results in order. A sample
/// starts as soon as any other ends, so results may have to wait for their turn, and should be small.
pub fn at_once<T: Send>(
    samples: &[Supply],
    most_at_once: usize,
    control: &Control,
    place: impl Fn(&Supply, usize) -> Result<T> + Sync,
    mut gather: impl FnMut(T) + Send,
) -> Result<()> {
    control.begin("placing reads", if samples.len() > 1 { samples.len() as u64 } else { 0 });
    let threads = rayon::current_num_threads();
    let together = threads.div_ceil(2).min(most_at_once).min(samples.len());
    let ordered = Mutex::new(InOrder::new(|placed| {
        gather(placed);
        Ok(true)
    }));
    let started = AtomicUsize::new(0);
    let place_next = || {
        let number = started.fetch_add(1, Relaxed);
        let Some(sample) = samples.get(number) else { return false };
        // The last samples take over the threads of those that end before them.
        let sharing = if number < together { together } else { together.min(samples.len() - number) };
        let placed = place(sample, threads.div_ceil(sharing));
        if placed.is_err() {
            started.store(samples.len(), Relaxed);
        }
        ordered.lock().unwrap().accept(number, placed)
    };
    rayon::scope(|scope| (0..together).for_each(|_| repeat(scope, &place_next)));
    ordered.into_inner().unwrap().finish()
}

/// Each run is a task of its own, since a thread that waits for its own sample's workers may take one.
fn repeat<'s>(scope: &Scope<'s>, task: &'s (impl Fn() -> bool + Sync)) {
    scope.spawn(move |scope| {
        if task() {
            repeat(scope, task);
        }
    });
}
