//! Instruction sets chosen at run time, and the only home of unsafe code.
//!
//! Every level gives the same bits: kernels spell out their lanes and never fuse a multiply with
//! an add. `METABAT_RS_SIMD=baseline` turns the wider instructions off.
#![allow(unsafe_code)]

pub mod eight;
pub mod lanes;
pub mod masks;
pub mod pages;
pub mod seeds;

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// What every CPU of the target has: SSE2 on x86-64, NEON on Arm.
    Baseline,
    Avx2,
}

static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let capped = std::env::var("METABAT_RS_SIMD").is_ok_and(|level| level == "baseline");
    if !capped && has_avx2() { Level::Avx2 } else { Level::Baseline }
});

fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

pub fn level() -> Level {
    *LEVEL
}

/// Runs `kernel` compiled for the best level. Only code that is inlined into it gains, so mark the
/// closure and what it calls `#[inline(always)]`.
#[inline]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if level() == Level::Avx2 {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `level` has seen that the CPU has these features.
        return unsafe { with_avx2(kernel) };
    }
    kernel()
}

/// Starts bringing `items[index]` into the cache. An index out of range does no harm.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch reads nothing that the program sees, and never faults.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
