//! Ends the process with one line and status 1 where Rust would abort for lack of memory.
//!
//! An allocator may not unwind, so only the allocations in `memory::fallibly` can become exceptions.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{fs, panic, process, thread};

use metabat_core::memory;
use pyo3::prelude::*;

const MESSAGE: &str = "metabat-rs: error: out of memory\n";

/// Each with the process that made it, since a fork must not delete its parent's.
static SCRATCH: Mutex<Vec<(u32, PathBuf)>> = Mutex::new(Vec::new());

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

// SAFETY: every call goes to `System` as it came, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline(always)]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() && !memory::is_fallible() {
        give_up();
    }
    block
}

#[cold]
fn give_up() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    thread_local! {
        static IS_CLEANING: Cell<bool> = const { Cell::new(false) };
    }
    // Deleting files can itself run out of memory, and come back here.
    if !IS_CLEANING.replace(true) {
        while IS_ENDING.swap(true, SeqCst) {
            thread::sleep(Duration::from_secs(1));
        }
        // SAFETY: the pointer and the length are those of a constant.
        unsafe { libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
        if let Ok(scratch) = SCRATCH.try_lock() {
            for (_, path) in scratch.iter().filter(|(owner, _)| *owner == process::id()) {
                let _already_gone = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
            }
        }
    }
    // SAFETY: it takes no pointer. Unlike `exit`, it runs no handlers beside the threads still at work.
    unsafe { libc::_exit(1) }
}

/// Has a temporary file or folder deleted if memory runs out.
#[pyfunction]
fn note_scratch(path: PathBuf) {
    let mut scratch = SCRATCH.lock().unwrap();
    if scratch.len() == scratch.capacity() {
        scratch.retain(|(_, path)| path.exists());
    }
    scratch.push((process::id(), path));
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    // Libraries panic when C's or Python's allocator fails, or when a thread gets no stack.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match std::io::Error::last_os_error().kind() {
        ErrorKind::OutOfMemory => give_up(),
        _ => report(panic),
    }));
    module.add_function(wrap_pyfunction!(note_scratch, module)?)
}
