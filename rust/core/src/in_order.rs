//! Gathers the results of numbered tasks in their order, whichever ends first.

use crate::Result;

pub struct InOrder<T, G> {
    next: usize,
    waiting: Vec<(usize, Result<T>)>,
    gather: G,
    outcome: Result<bool>,
}

impl<T, G: FnMut(T) -> Result<bool>> InOrder<T, G> {
    /// `gather` tells whether it wants more.
    pub fn new(gather: G) -> Self {
        Self { next: 0, waiting: Vec::new(), gather, outcome: Ok(true) }
    }

    /// False once the job has failed, or `gather` has had enough.
    pub fn accept(&mut self, index: usize, result: Result<T>) -> bool {
        self.waiting.push((index, result));
        while matches!(self.outcome, Ok(true))
            && let Some(due) = self.waiting.iter().position(|(index, _)| *index == self.next)
        {
            self.outcome = self.waiting.swap_remove(due).1.and_then(&mut self.gather);
            self.next += 1;
        }
        matches!(self.outcome, Ok(true))
    }

    /// The earliest error, if there was one.
    pub fn finish(self) -> Result<()> {
        self.outcome.map(drop)
    }
}
