//! The guard's stdin, with a count of the bytes that the host has sent. The gate uses the count to
//! tell whether the host sent a call before or after it got the tool's schema.

use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::gate::HostPosition;
use crate::os::{self, Blocking};

pub struct HostInput {
    stream: Blocking,
    read: AtomicU64,
}

impl HostInput {
    pub fn open() -> io::Result<Self> {
        Ok(Self { stream: Blocking(os::duplicate(io::stdin())?), read: AtomicU64::new(0) })
    }

    /// How many bytes the host has written, including those that the guard has not read yet. A
    /// concurrent read can make the count too low, but never too high.
    pub fn sent(&self) -> HostPosition {
        let read = self.read.load(SeqCst);
        HostPosition(read + os::unread_bytes(&self.stream.0))
    }

    pub fn wait_for_hangup(&self) -> bool {
        os::wait_for_hangup(&self.stream.0)
    }
}

impl Read for &HostInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.stream).read(buffer)?;
        self.read.fetch_add(count as u64, SeqCst);
        Ok(count)
    }
}
