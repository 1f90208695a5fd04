//! Eight floats that move as one, for kernels too long for the loop vectoriser.

use std::ops::{Add, Div, Mul, Sub};

use super::lanes::LANES;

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

    /// A bit for each lane that is under `limit`.
    #[inline(always)]
    pub fn under(self, limit: f32) -> u32 {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE, and any eight floats are two valid vectors.
        unsafe {
            use std::arch::x86_64::{__m128, _mm_cmplt_ps, _mm_movemask_ps, _mm_set1_ps};
            // Hiding the lanes keeps the optimiser from halving the arithmetic that made them.
            let [low, high] = std::mem::transmute::<[f32; LANES], [__m128; 2]>(std::hint::black_box(self.0));
            let limit = _mm_set1_ps(limit);
            (_mm_movemask_ps(_mm_cmplt_ps(low, limit)) | _mm_movemask_ps(_mm_cmplt_ps(high, limit)) << 4)
                as u32
        }
        #[cfg(not(target_arch = "x86_64"))]
        (0..LANES).fold(0, |bits, lane| bits | u32::from(self.0[lane] < limit) << lane)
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
