//! The child process and the streams around it. It moves bytes, and leaves every decision to the gate.
//!
//! Each direction is a thread that blocks on its own stream, which costs no more than `cat` does.
//! tokio supervises them: the child's exit, signals and deadlines.

mod from_child;
mod from_host;
mod host_input;
mod outlet;
mod reader;
mod script_file;
mod shared;
mod supervisor;
mod threads;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use reader::LARGE_READ;
use shared::Shared;
use supervisor::Supervisor;
use tokio::process::Child;
use tokio::sync::mpsc::unbounded_channel;

use crate::audit::{self, record};
use crate::gate::settings::Settings;
use crate::os::{self, Signals};
use crate::settings::LogFormat;

pub struct Config {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub settings: Settings,
    pub max_frame_bytes: usize,
    pub log_format: LogFormat,
    pub audit_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot start {program}: {error}")]
    Command { program: String, error: io::Error },
    #[error(transparent)]
    Other(#[from] io::Error),
}

impl StartError {
    /// As a shell would exit.
    pub fn exit_code(&self) -> i32 {
        match self {
            Self::Command { error, .. } if error.kind() == ErrorKind::NotFound => 127,
            Self::Command { .. } => 126,
            Self::Other(_) => 1,
        }
    }
}

/// Relays until the child has ended, and returns the status to exit with.
pub fn run(config: Config) -> Result<i32, StartError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _in_runtime = runtime.enter();
    let signals = Signals::listen()?;
    let stderr = audit::start(Some(config.log_format), config.audit_file.as_deref())?;
    let (child, [child_input, child_output, child_errors]) = spawn(&config)?;
    record::start(&config.program.to_string_lossy(), child.id().unwrap_or(0), &config.settings);

    let (sender, notices) = unbounded_channel();
    let shared = Arc::new(Shared::new(
        config.settings,
        child_input,
        stderr,
        config.max_frame_bytes,
        sender,
    )?);
    threads::start(&shared, child_output, child_errors)?;
    let (status, cause) =
        runtime.block_on(Supervisor::new(shared.clone(), child, signals, notices).run())?;
    record::exit(status, cause);
    shared.stderr.drain(Duration::from_millis(250));
    Ok(status)
}

/// Starts the child, and returns our ends of its stdin, stdout and stderr.
fn spawn(config: &Config) -> Result<(Child, [File; 3]), StartError> {
    let failed =
        |error| StartError::Command { program: config.program.to_string_lossy().into(), error };
    let ((stdin, input), (output, stdout), (errors, stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let ours = [os::duplicate(input)?, os::duplicate(output)?, os::duplicate(errors)?];
    os::widen(&ours[1], LARGE_READ);
    let mut command = os::command(&config.program).map_err(failed)?;
    command.args(&config.arguments).stdin(stdin).stdout(stdout).stderr(stderr);
    Ok((tokio::process::Command::from(command).spawn().map_err(failed)?, ours))
}
