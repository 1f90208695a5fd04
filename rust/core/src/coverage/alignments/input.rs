//! Opens an alignment file, a pipe or a decoder's output as a stream of BAM.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use crate::io::bam::{Header, Stream};
use crate::io::bgzf;
use crate::io::pipe::{Output, Pipe};
use crate::{Control, Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    /// Empty for BAM. For other formats, a command that turns its standard input into BAM; the
    /// number of threads that it may use is added as a last argument.
    pub decoder: &'a [OsString],
    /// Empty, or a quicker decoder that leaves out the base qualities, which only long reads need.
    pub quick_decoder: &'a [OsString],
}

impl<'a> Input<'a> {
    pub fn is_rereadable(&self) -> bool {
        self.path.is_file()
    }

    /// The bytes that reading will count as progress, where that is known.
    pub fn size(&self) -> Option<u64> {
        let metadata = self.path.metadata().ok()?;
        (metadata.is_file() && self.decoder.is_empty()).then_some(metadata.len())
    }

    /// Finds a truncated BAM file without reading it through.
    pub fn check(&self) -> Result<()> {
        if self.size().is_some() { bgzf::check_end(&mut self.file()?, self.name) } else { Ok(()) }
    }

    pub fn can_skip_qualities(&self) -> bool {
        !self.quick_decoder.is_empty() && self.is_rereadable()
    }

    pub fn open(&self, quickly: bool, threads: usize, control: &'a Control) -> Result<(Header, Stream<'a>)> {
        let file = self.file()?;
        let bytes: Box<dyn Read + Send> = match if quickly { self.quick_decoder } else { self.decoder } {
            [] if self.is_rereadable() => Box::new(file),
            [] => Box::new(Pipe::new(file, control)),
            [program, arguments @ ..] => {
                let mut command = Command::new(program);
                command.args(arguments).arg(threads.to_string()).stdin(file);
                let failed =
                    |cause| Error::input(self.name, format_args!("cannot start the decoder: {cause}"));
                Box::new(Output::of(&mut command, control).map_err(failed)?)
            }
        };
        Stream::open(self.name, bytes, control)
    }

    fn file(&self) -> Result<File> {
        File::open(self.path).map_err(|cause| Error::input(self.name, cause))
    }
}
