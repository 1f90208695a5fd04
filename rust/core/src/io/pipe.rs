//! Streams that may stall, such as pipes and other programs' output, read so that a job can still be cancelled.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use crate::Control;

const PIECE_BYTES: usize = 1 << 17;
const POLL: Duration = Duration::from_millis(100);

/// Leaves the waiting to a thread of its own, which ends with the stream or the next piece after a drop.
pub struct Pipe<'a> {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    control: &'a Control,
}

impl<'a> Pipe<'a> {
    pub fn new(stream: impl Read + Send + 'static, control: &'a Control) -> Self {
        Self::start(|| Ok(stream), control)
    }

    /// Opening a named pipe waits for a writer, so that too is left to the thread.
    pub fn open(path: &Path, control: &'a Control) -> Self {
        let path = path.to_owned();
        Self::start(|| File::open(path), control)
    }

    fn start<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, control: &'a Control) -> Self {
        let (sender, pieces) = sync_channel(4);
        std::thread::spawn(move || {
            let mut stream = match open() {
                Ok(stream) => stream,
                Err(cause) => return drop(sender.send(Err(cause))),
            };
            loop {
                let mut piece = Vec::with_capacity(PIECE_BYTES);
                let read = stream.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece);
                let is_last = !matches!(read, Ok(PIECE_BYTES));
                if sender.send(read.map(|_| piece)).is_err() || is_last {
                    break;
                }
            }
        });
        Self { pieces, piece: Cursor::default(), control }
    }
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            self.control.check().map_err(io::Error::other)?;
            match self.pieces.recv_timeout(POLL) {
                Ok(piece) => self.piece = Cursor::new(piece?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.piece.read(buffer)
    }
}

/// A program's standard output. If it fails, the stream ends in an error that holds the last line of
/// its standard error, which must be short. The program is stopped on drop.
pub struct Output<'a> {
    child: Child,
    pipe: Pipe<'a>,
}

impl<'a> Output<'a> {
    pub fn of(command: &mut Command, control: &'a Control) -> io::Result<Self> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pipe = Pipe::new(child.stdout.take().ok_or(ErrorKind::BrokenPipe)?, control);
        Ok(Self { child, pipe })
    }

    fn check_exit(&mut self) -> io::Result<()> {
        let complaint = self.child.stderr.take().map(io::read_to_string).transpose()?.unwrap_or_default();
        match (self.child.wait()?, complaint.lines().last()) {
            (status, _) if status.success() => Ok(()),
            (_, Some(line)) => Err(io::Error::other(line)),
            (status, None) => Err(io::Error::other(format!("the decoder stopped ({status})"))),
        }
    }
}

impl Read for Output<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.pipe.read(buffer)? {
            0 if !buffer.is_empty() => self.check_exit().map(|()| 0),
            count => Ok(count),
        }
    }
}

impl Drop for Output<'_> {
    fn drop(&mut self) {
        let _already_gone = self.child.kill().and_then(|()| self.child.wait());
    }
}
