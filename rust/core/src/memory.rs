//! Tells an allocation that may fail from one that ends the process when it does.

use std::cell::Cell;

thread_local! {
    static IS_FALLIBLE: Cell<bool> = const { Cell::new(false) };
}

/// Every `try_reserve` goes in here, or else the allocator gives up before it can return its error.
pub fn fallibly<T>(reserve: impl FnOnce() -> T) -> T {
    let before = IS_FALLIBLE.replace(true);
    let outcome = reserve();
    IS_FALLIBLE.set(before);
    outcome
}

pub fn is_fallible() -> bool {
    IS_FALLIBLE.get()
}
