//! A stream that the guard writes to: its own stdout, or the child's stdin.
//!
//! A pump writes forwarded frames on its own thread, so no other thread has to wake. The guard's
//! own messages, such as refusals, are queued for a writer thread. If the pump that reads from the
//! host wrote a refusal itself, it could deadlock: that pump would wait for the host to read, while
//! the host waits for the pump to read.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::os::Blocking;

/// While a queue holds more bytes than this, the pump that reads from the host pauses, so that the
/// queue cannot grow without limit.
const MAX_QUEUED_BYTES: usize = 4 << 20;

pub struct Outlet {
    /// The lock is held for a whole frame, so that frames never interleave. `None` means closed.
    stream: Mutex<Option<Blocking>>,
    queue: Mutex<Queue>,
    queue_changed: Condvar,
    is_writing: AtomicBool,
}

#[derive(Default)]
struct Queue {
    frames: VecDeque<Bytes>,
    bytes: usize,
    is_closed: bool,
}

/// Holds the stream's lock while one frame is written, perhaps in several parts.
pub struct FrameWriter<'o> {
    stream: MutexGuard<'o, Option<Blocking>>,
    is_writing: &'o AtomicBool,
}

impl Outlet {
    pub fn new(stream: File) -> Self {
        Self {
            stream: Mutex::new(Some(Blocking(stream))),
            queue: Mutex::default(),
            queue_changed: Condvar::new(),
            is_writing: AtomicBool::new(false),
        }
    }

    /// Locks the stream for one frame. Queued frames are written first, to keep the order.
    pub fn begin_frame(&self) -> io::Result<FrameWriter<'_>> {
        let mut writer = FrameWriter { stream: self.stream.lock(), is_writing: &self.is_writing };
        while let Some(frame) = self.next_queued() {
            writer.write(&frame)?;
        }
        Ok(writer)
    }

    /// Queues a whole frame for the writer thread. This never blocks.
    pub fn queue(&self, frame: Bytes) {
        let mut queue = self.queue.lock();
        if !queue.is_closed {
            queue.bytes += frame.len();
            queue.frames.push_back(frame);
            self.queue_changed.notify_all();
        }
    }

    pub fn wait_for_room_in_queue(&self) {
        self.wait_while(|queue| queue.bytes > MAX_QUEUED_BYTES && !queue.is_closed);
    }

    /// Tells the writer thread to close the stream once the queue is empty. This never blocks.
    pub fn close(&self) {
        self.queue.lock().is_closed = true;
        self.queue_changed.notify_all();
    }

    /// Whether a write is in progress, including one that is blocked because the reader is slow.
    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Relaxed)
    }

    /// The writer thread's loop. It returns once the stream is closed, or a write fails.
    pub fn write_queued(&self) -> io::Result<()> {
        loop {
            self.wait_while(|queue| queue.frames.is_empty() && !queue.is_closed);
            let is_closed = self.queue.lock().is_closed;
            let mut writer = self.begin_frame().inspect_err(|_| self.close())?;
            if is_closed {
                *writer.stream = None;
                return Ok(());
            }
        }
    }

    fn next_queued(&self) -> Option<Bytes> {
        let mut queue = self.queue.lock();
        let frame = queue.frames.pop_front()?;
        if queue.bytes > MAX_QUEUED_BYTES {
            self.queue_changed.notify_all();
        }
        queue.bytes -= frame.len();
        Some(frame)
    }

    fn wait_while(&self, holds: impl Fn(&Queue) -> bool) {
        self.queue_changed.wait_while(&mut self.queue.lock(), |queue| holds(queue));
    }
}

impl FrameWriter<'_> {
    /// Writes a part of the frame. If the stream has been closed, the bytes are silently dropped.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(stream) = self.stream.as_mut() else { return Ok(()) };
        self.is_writing.store(true, Relaxed);
        let written = stream.write_all(bytes);
        self.is_writing.store(false, Relaxed);
        written
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::thread;

    use super::*;
    use crate::os;

    #[test]
    fn a_queued_frame_neither_tears_a_forwarded_one_nor_is_overtaken() {
        let (mut reader, writer) = io::pipe().unwrap();
        let outlet = Outlet::new(os::duplicate(writer).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| outlet.write_queued().unwrap());
            let mut frame = outlet.begin_frame().unwrap();
            frame.write(b"first ").unwrap();
            outlet.queue("second\n".into());
            frame.write(b"whole\n").unwrap();
            drop(frame);
            outlet.begin_frame().unwrap().write(b"third\n").unwrap();
            outlet.queue("last\n".into());
            outlet.close();
            outlet.queue("too late\n".into());
        });
        let mut written = String::new();
        reader.read_to_string(&mut written).unwrap();
        assert_eq!(written, "first whole\nsecond\nthird\nlast\n");
    }
}
