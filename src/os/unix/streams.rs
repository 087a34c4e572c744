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

/// Waits until `file` can be read. It may return early.
pub fn wait_for_input(file: &File) {
    let _ = poll(&mut [PollFd::new(file, PollFlags::IN)], None);
}

/// Waits until `file` can be written to, for at most `timeout`. It may return early.
/// `Duration::MAX` sets no limit.
pub fn wait_for_room(file: &File, timeout: Duration) {
    let timeout = Timespec::try_from(timeout).ok();
    let _ = poll(&mut [PollFd::new(file, PollFlags::OUT)], timeout.as_ref());
}

/// Waits until the writer closes its end, even if unread input remains, and returns true. Returns
/// false if `poll` fails or cannot watch the stream.
pub fn wait_for_hangup(file: &File) -> bool {
    #[cfg(target_os = "linux")]
    let hangup = PollFlags::HUP | PollFlags::RDHUP;
    #[cfg(not(target_os = "linux"))]
    let hangup = PollFlags::HUP;
    let mut watched = [PollFd::new(file, hangup)];
    while poll(&mut watched, None) == Err(Errno::INTR) {}
    watched[0].revents().intersects(hangup)
}

/// The number of bytes waiting to be read, or 0 if the system cannot tell.
pub fn unread_bytes(file: &File) -> u64 {
    rustix::io::ioctl_fionread(file).unwrap_or(0)
}

/// Enlarges a pipe's buffer on Linux, so that both ends wait less often.
pub fn enlarge_pipe(pipe: &File, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
    #[cfg(not(target_os = "linux"))]
    let _ = (pipe, bytes);
}
