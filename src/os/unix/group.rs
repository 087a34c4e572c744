//! A command in a process group of its own.

use std::ffi::OsStr;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process_group};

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

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}
