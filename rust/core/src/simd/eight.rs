//! Eight floats that move as one, for kernels too long for the loop vectoriser.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Sub};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Eight(pub [f32; LANES]);

impl From<f32> for Eight {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Eight {
    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn zip(mut self, other: impl Into<Self>, join: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        for lane in 0..LANES {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    // Not `f32::min`, whose care for NaN takes three instructions.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    pub fn squared(self) -> Self {
        self * self
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        let half: [f32; 4] = from_fn(|lane| self.0[lane] + self.0[lane + 4]);
        (half[0] + half[2]) + (half[1] + half[3])
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl<T: Into<Eight>> $operator<T> for Eight {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

/// A bit for each value that is under `limit`.
#[inline(always)]
pub fn under(values: &[f32; 16], limit: f32) -> u32 {
    let mut bits = 0;
    #[cfg(target_arch = "x86_64")]
    for (at, four) in values.as_chunks::<4>().0.iter().enumerate() {
        use std::arch::x86_64::{_mm_cmplt_ps, _mm_loadu_ps, _mm_movemask_ps, _mm_set1_ps};
        // SAFETY: every x86-64 CPU has SSE, and `four` holds the four floats that are read.
        let signs = unsafe { _mm_movemask_ps(_mm_cmplt_ps(_mm_loadu_ps(four.as_ptr()), _mm_set1_ps(limit))) };
        bits |= (signs as u32) << (4 * at);
    }
    #[cfg(not(target_arch = "x86_64"))]
    for (at, &value) in values.iter().enumerate() {
        bits |= u32::from(value < limit) << at;
    }
    bits
}
