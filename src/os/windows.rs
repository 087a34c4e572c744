//! Job objects, console events and handles.

use std::ffi::OsStr;
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;

use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};
use win32job::{ExtendedLimitInfo, Job, JobError};

/// A command whose whole tree ends with this process. `npx` is found as `npx.cmd`.
pub fn command(program: &OsStr) -> io::Result<Command> {
    // Joining the job ourselves leaves no moment in which a child is outside it.
    static JOB: OnceLock<Result<Job, JobError>> = OnceLock::new();
    let job = JOB.get_or_init(|| {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        job.assign_current_process().map(|()| job)
    });
    job.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
    Ok(Command::new(which::which(program).map_err(|_| io::ErrorKind::NotFound)?))
}

/// Windows has no signal to send. The caller ends the child, and the job ends the rest at exit.
pub struct Group;

impl Group {
    pub fn led_by(_child: u32) -> Self {
        Self
    }

    pub fn terminate(&self) {}

    pub fn kill(&self) {}

    pub fn forward(&self, _number: i32) {}
}

pub struct Signals(CtrlC, CtrlBreak, CtrlClose);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    pub async fn next(&mut self) -> i32 {
        tokio::select! {
            _ = self.0.recv() => 0,
            _ = self.1.recv() => 1,
            _ = self.2.recv() => 2,
        }
    }
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

pub fn wait_until_ready(_file: &File, _writing: bool) {
    std::thread::sleep(Duration::from_millis(1));
}

pub fn wait_for_room(_file: &File, timeout: Duration) {
    std::thread::sleep(timeout.min(Duration::from_millis(1)));
}

/// Windows has no such limit.
pub fn survive_file_size_limit() -> io::Result<()> {
    Ok(())
}

pub fn wait_for_hangup(_file: &File) -> bool {
    false
}

pub fn unread_bytes(_file: &File) -> u64 {
    0
}

pub fn widen(_pipe: &File, _bytes: usize) {}

pub fn open_log(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// A new file inherits its access rights from its folder.
pub fn copy_owner(_: &Metadata, _: &File) {}
