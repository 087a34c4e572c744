//! The host's two streams.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, PoisonError};

use super::lock;
use super::reader::LARGE_READ;
use crate::os::{self, Blocking};

/// How much may wait for the end of a streaming reply before its senders wait too.
const MAX_DEFERRED_BYTES: usize = 1 << 20;

pub struct HostInput {
    file: File,
    read: AtomicU64,
}

impl HostInput {
    pub fn open() -> io::Result<Self> {
        Ok(Self { file: os::duplicate(io::stdin())?, read: AtomicU64::new(0) })
    }

    pub fn reader(&self) -> io::Result<impl Read> {
        Ok(Counted(Blocking(self.file.try_clone()?), &self.read))
    }

    /// How much the host has written so far, read or not. A race can only make it too low.
    pub fn sent(&self) -> u64 {
        let read = self.read.load(SeqCst);
        read + os::unread_bytes(&self.file)
    }

    pub fn wait_for_hangup(&self) -> bool {
        os::wait_for_hangup(&self.file)
    }
}

struct Counted<'a>(Blocking, &'a AtomicU64);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| _ = self.1.fetch_add(*count as u64, SeqCst))
    }
}

/// The one writer to the host. No message ever lands inside another.
pub struct HostOutput {
    state: Mutex<Output>,
    stream_ended: Condvar,
}

struct Output {
    out: Blocking,
    /// A frame is partly written.
    streaming: bool,
    deferred: Vec<u8>,
    closed: bool,
}

impl HostOutput {
    pub fn open() -> io::Result<Self> {
        let out = Blocking(os::duplicate(io::stdout())?);
        os::widen(&out.0, LARGE_READ);
        let output = Output { out, streaming: false, deferred: Vec::new(), closed: false };
        Ok(Self { state: Mutex::new(output), stream_ended: Condvar::new() })
    }

    /// Writes a message of the guard's own, now or when the frame under way has ended.
    pub fn answer(&self, mut message: String) -> io::Result<()> {
        message.push('\n');
        let full =
            |output: &mut Output| output.streaming && output.deferred.len() > MAX_DEFERRED_BYTES;
        let mut output = self
            .stream_ended
            .wait_while(lock(&self.state), full)
            .unwrap_or_else(PoisonError::into_inner);
        if output.streaming {
            output.deferred.extend_from_slice(message.as_bytes());
            return Ok(());
        }
        output.out.write_all(message.as_bytes())
    }

    /// Writes the child's bytes. A frame is under way until some end in a newline.
    pub fn relay(&self, bytes: &[u8]) -> io::Result<()> {
        let mut output = lock(&self.state);
        if output.closed || bytes.is_empty() {
            return Ok(());
        }
        output.out.write_all(bytes)?;
        if bytes.ends_with(b"\n") {
            return self.end_stream(&mut output);
        }
        output.streaming = true;
        Ok(())
    }

    /// Takes no more from the child, and ends a frame that it left torn so that the next is readable.
    pub fn cut_off_child(&self) -> io::Result<()> {
        let mut output = lock(&self.state);
        output.closed = true;
        if output.streaming {
            output.deferred.insert(0, b'\n');
        }
        self.end_stream(&mut output)
    }

    /// Whether a write is under way, which lasts as long as the host does not read.
    pub fn is_busy(&self) -> bool {
        self.state.try_lock().is_err()
    }

    fn end_stream(&self, output: &mut Output) -> io::Result<()> {
        output.streaming = false;
        if output.deferred.is_empty() {
            return Ok(());
        }
        self.stream_ended.notify_all();
        let deferred = std::mem::take(&mut output.deferred);
        output.out.write_all(&deferred)
    }
}
