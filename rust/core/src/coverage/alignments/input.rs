//! Opens an alignment file, a pipe or a decoder's output as a stream of BAM.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::Command;

use crate::io::bam::stream::Records;
use crate::io::bam::{Header, Stream};
use crate::io::pipe::{Output, Pipe};
use crate::io::text::{Content, Source};
use crate::io::{bgzf, sam};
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

    /// With `quickly`, by the quickest way that may work: [`Opened::Sam`], or the quick decoder.
    pub(super) fn open_any(
        &self,
        quickly: bool,
        threads: usize,
        control: &'a Control,
    ) -> Result<(Header, Opened<'a>)> {
        let source = Source { name: self.name, content: Content::File(self.path) };
        if quickly
            && self.is_plain_sam()
            && let Ok((header, stream)) = sam::Stream::open(source, control)
        {
            return Ok((header, Opened::Sam(stream)));
        }
        let (header, stream) = self.open(quickly && self.can_skip_qualities(), threads, control)?;
        Ok((header, Opened::Bam(stream)))
    }

    fn is_plain_sam(&self) -> bool {
        let mut first = [0];
        self.is_rereadable()
            && File::open(self.path).and_then(|mut file| file.read_exact(&mut first)).is_ok()
            && first == *b"@"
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

pub(super) enum Opened<'a> {
    Bam(Stream<'a>),
    Sam(sam::Stream<'a>),
}

impl Opened<'_> {
    pub fn samples(&self) -> &[String] {
        match self {
            Self::Bam(stream) => &stream.samples,
            Self::Sam(stream) => &stream.samples,
        }
    }

    /// See [`Stream::process`]. Returns false if the file has to be read again by its decoder.
    pub fn process<T: Default + Send>(
        self,
        workers: usize,
        work: impl Fn(&Records, usize, &mut T) -> Result<()> + Sync,
        gather: impl FnMut(&T) -> Result<bool> + Send,
    ) -> Result<bool> {
        match self {
            Self::Bam(stream) => stream.process(workers, work, gather).map(|()| true),
            Self::Sam(stream) => match stream.process(work, gather) {
                Err(Error::Input { .. }) => Ok(false),
                outcome => outcome.map(|()| true),
            },
        }
    }
}
