//! Process groups, signals and file descriptors.

use std::ffi::OsStr;
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::signal::unix::{self, SignalKind, signal};

/// A command that will lead a process group of its own.
pub fn command(program: &OsStr) -> io::Result<Command> {
    let mut command = Command::new(program);
    command.process_group(0);
    Ok(command)
}

/// A child from [`command`], and all that it starts. The npm launcher forwards no signals.
pub struct Group(Option<Pid>);

impl Group {
    pub fn led_by(child: u32) -> Self {
        Self(child.try_into().ok().and_then(Pid::from_raw))
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.signal(Signal::KILL);
    }

    /// Passes on a signal from [`Signals::next`].
    pub fn forward(&self, number: i32) {
        self.signal(Signal::from_named_raw(number).unwrap_or(Signal::TERM));
    }

    fn signal(&self, signal: Signal) {
        // It fails only when the group is gone already.
        let _ = self.0.map(|leader| kill_process_group(leader, signal));
    }
}

/// The requests to stop.
pub struct Signals([unix::Signal; 3]);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    pub async fn next(&mut self) -> i32 {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Signal::INT.as_raw(),
            _ = terminate.recv() => Signal::TERM.as_raw(),
            _ = hangup.recv() => Signal::HUP.as_raw(),
        }
    }
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

pub fn duplicate(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

pub fn wait_until_ready(file: &File, writing: bool) {
    wait_for(file, if writing { PollFlags::OUT } else { PollFlags::IN });
}

/// Waits until the other end is closed, whether or not all has been read. False if that cannot
/// be told.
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

/// How much waits to be read; 0 where that cannot be told.
pub fn unread_bytes(file: &File) -> u64 {
    rustix::io::ioctl_fionread(file).unwrap_or(0)
}

/// Lets a pipe hold more, where the system allows it, so that both ends wait less often.
pub fn widen(pipe: &File, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
    #[cfg(not(target_os = "linux"))]
    let _ = (pipe, bytes);
}

/// Only root can, and only root needs to.
pub fn copy_owner(from: &Metadata, to: &File) {
    let _ = fchown(to, Some(from.uid()), Some(from.gid()));
}

/// Opens for appending. A new file is for its owner alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}

/// Opens for reading, and returns at once even from a FIFO that has no writer.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}
