//! Entries of `N` words in a temporary file, in case they are needed again.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use crate::{Control, Error, Result};

pub struct Journal<const N: usize> {
    path: PathBuf,
    /// A failure to write matters only if the entries are replayed.
    file: io::Result<BufWriter<File>>,
    entries: usize,
}

impl<const N: usize> Journal<N> {
    pub fn new(path: PathBuf) -> Self {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        Self { path, file: file.map(BufWriter::new), entries: 0 }
    }

    pub fn write(&mut self, entries: impl Iterator<Item = [u32; N]>) {
        let Ok(file) = &mut self.file else { return };
        let entries: Vec<_> = entries.map(|words| words.map(u32::to_ne_bytes)).collect();
        self.entries += entries.len();
        if let Err(cause) = file.write_all(entries.as_flattened().as_flattened()) {
            self.file = Err(cause);
        }
    }

    /// Works only once.
    pub fn replay(&mut self, control: &Control, mut take: impl FnMut([u32; N])) -> Result<()> {
        let file = std::mem::replace(&mut self.file, Err(io::ErrorKind::NotFound.into()));
        let failed = |cause: io::Error| Error::output(&self.path, cause);
        let mut file = BufReader::new(file.and_then(|file| Ok(file.into_inner()?)).map_err(failed)?);
        file.rewind().map_err(failed)?;
        for _ in 0..self.entries {
            control.check()?;
            let mut words = [[0; 4]; N];
            file.read_exact(words.as_flattened_mut()).map_err(failed)?;
            take(words.map(u32::from_ne_bytes));
        }
        Ok(())
    }
}
