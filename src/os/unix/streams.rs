//! Pipes, sockets and terminals.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

pub fn wait_until_readable(file: &File) {
    wait_for(file, PollFlags::IN);
}

pub fn wait_until_writable(file: &File) {
    wait_for(file, PollFlags::OUT);
}

/// Waits until `file` can be written to, for at most `timeout`. It may return early.
pub fn wait_for_room(file: &File, timeout: Duration) {
    if let Ok(timeout) = Timespec::try_from(timeout) {
        let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], Some(&timeout));
    }
}

/// Waits until the writer closes its end, even if unread input remains. Returns false at once for a
/// stream that cannot be watched.
pub fn wait_for_hangup(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    let hangup = PollFlags::HUP | PollFlags::RDHUP;
    #[cfg(not(target_os = "linux"))]
    let hangup = PollFlags::HUP;
    wait_for(file, hangup).intersects(hangup)
}

fn wait_for(file: &File, events: PollFlags) -> PollFlags {
    let mut watched = [PollFd::new(file, events)];
    while poll(&mut watched, None) == Err(Errno::INTR) {}
    watched[0].revents()
}

/// The number of bytes that wait to be read, or 0 if the system cannot tell.
pub fn unread_bytes(file: &File) -> u64 {
    rustix::io::ioctl_fionread(file).unwrap_or(0)
}

/// Enlarges a pipe's buffer on Linux, so that both ends wait less often.
pub fn widen(pipe: &File, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
    #[cfg(not(target_os = "linux"))]
    let _ = (pipe, bytes);
}
