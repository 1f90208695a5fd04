//! The link between a running job and its caller: a cancel flag one way, progress the other.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
}

impl Control {
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Workers call this, or [`Self::advance`], several times a second.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Starts a stage of `total` units of work; 0 means that the total is unknown.
    pub fn begin(&self, stage: &'static str, total: u64) {
        *self.stage.lock().unwrap() = (stage, total);
        self.done.store(0, Relaxed);
    }

    pub fn advance(&self, units: u64) -> Result<()> {
        self.done.fetch_add(units, Relaxed);
        self.check()
    }

    /// The stage, its units done and its total.
    pub fn progress(&self) -> (&'static str, u64, u64) {
        let (stage, total) = *self.stage.lock().unwrap();
        (stage, self.done.load(Relaxed), total)
    }
}
