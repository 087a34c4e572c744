//! A stream that the guard writes to: the host's input, or the child's.
//!
//! A pump writes the frames that it forwards itself, which wakes no other thread. All else is
//! queued, since whoever makes it must not wait: a pump that wrote to the side that it reads from
//! would deadlock as soon as that side was busy writing.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

use crate::os::Blocking;

/// With more than this in a queue, the host's pump stops reading until there is room.
const MAX_QUEUED_BYTES: usize = 4 << 20;

pub struct Outlet {
    /// This is locked for a whole frame, so that none lands inside another. It is `None` once closed.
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

/// The right to write one frame, in as many parts as it takes.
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

    /// Waits for the stream, and first writes what is queued, so that nothing is overtaken.
    pub fn begin_frame(&self) -> io::Result<FrameWriter<'_>> {
        let mut writer = FrameWriter { stream: lock(&self.stream), is_writing: &self.is_writing };
        while let Some(frame) = self.next_queued() {
            writer.write(&frame)?;
        }
        Ok(writer)
    }

    /// Has a whole frame written later. This never waits.
    pub fn queue(&self, frame: Bytes) {
        let mut queue = lock(&self.queue);
        if !queue.is_closed {
            queue.bytes += frame.len();
            queue.frames.push_back(frame);
            self.queue_changed.notify_all();
        }
    }

    pub fn wait_for_room(&self) {
        self.wait_while(|queue| queue.bytes > MAX_QUEUED_BYTES && !queue.is_closed);
    }

    /// Has the stream closed once the queue is empty. This never waits.
    pub fn close(&self) {
        lock(&self.queue).is_closed = true;
        self.queue_changed.notify_all();
    }

    /// Whether a write is under way, which lasts as long as the other side does not read.
    pub fn is_writing(&self) -> bool {
        self.is_writing.load(Relaxed)
    }

    /// Writes frames as they are queued, until the stream is closed or takes no more.
    pub fn write_queued(&self) -> io::Result<()> {
        loop {
            self.wait_while(|queue| queue.frames.is_empty() && !queue.is_closed);
            let is_closed = lock(&self.queue).is_closed;
            let mut writer = self.begin_frame().inspect_err(|_| self.close())?;
            if is_closed {
                *writer.stream = None;
                return Ok(());
            }
        }
    }

    fn next_queued(&self) -> Option<Bytes> {
        let mut queue = lock(&self.queue);
        let frame = queue.frames.pop_front()?;
        if queue.bytes > MAX_QUEUED_BYTES {
            self.queue_changed.notify_all();
        }
        queue.bytes -= frame.len();
        Some(frame)
    }

    fn wait_while(&self, holds: impl Fn(&Queue) -> bool) {
        drop(self.queue_changed.wait_while(lock(&self.queue), |queue| holds(queue)));
    }
}

impl FrameWriter<'_> {
    /// What is written after the stream was closed is dropped, since nobody waits for it.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(stream) = self.stream.as_mut() else { return Ok(()) };
        self.is_writing.store(true, Relaxed);
        let written = stream.write_all(bytes);
        self.is_writing.store(false, Relaxed);
        written
    }
}

/// A thread that panicked has told the supervisor, and the others still need the lock to end well.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
