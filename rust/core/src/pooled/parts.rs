//! The parts of the method that can be switched off, to measure what each is worth.

use std::str::FromStr;

use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Sharpening,
    NoiseFit,
    Spread,
    Dropouts,
    Splitting,
    Regrowing,
    Trust,
    Cells,
}

impl FromStr for Part {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "sharpening" => Self::Sharpening,
            "noise fit" => Self::NoiseFit,
            "spread" => Self::Spread,
            "dropouts" => Self::Dropouts,
            "splitting" => Self::Splitting,
            "regrowing" => Self::Regrowing,
            "trust" => Self::Trust,
            "cells" => Self::Cells,
            _ => return Err(Error::Parameter(format!("the pooled method has no part named {name}"))),
        })
    }
}
