//! Everything that can go wrong, each as one line for the user.

use std::fmt::Display;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An input is unreadable, malformed or does not match the others.
    #[error("{file}: {cause}")]
    Input { file: String, cause: String },
    #[error("cannot write {file}: {cause}")]
    Output { file: String, cause: std::io::Error },
    /// The caller's arguments are out of range or contradict one another.
    #[error("{0}")]
    Parameter(String),
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub fn input(file: impl Display, cause: impl Display) -> Self {
        Self::Input { file: file.to_string(), cause: cause.to_string() }
    }

    pub fn at_line(file: impl Display, line: u64, cause: impl Display) -> Self {
        Self::input(file, format_args!("line {line}: {cause}"))
    }

    pub fn output(path: &Path, cause: std::io::Error) -> Self {
        Self::Output { file: path.display().to_string(), cause }
    }
}
