//! Starts the child and moves bytes between it and the host. Every decision is left to the gate.
//!
//! Each direction has a thread that blocks on its own stream, so relaying is as cheap as in `cat`.
//! A tokio runtime on the main thread waits for the child's exit, for signals, and for the
//! deadlines of stopping.

mod from_child;
mod from_host;
mod host_input;
mod outlet;
mod reader;
mod reload;
pub mod script_file;
mod shared;
mod shutdown;
mod supervisor;
mod threads;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use reader::LARGE_READ;
use reload::Reloader;
use shared::Shared;
use supervisor::Supervisor;
use tokio::sync::mpsc::unbounded_channel;

use crate::audit::fields::{Cause, Mode};
use crate::audit::record::{FORMAT_VERSION, Start};
use crate::audit::{self, Record};
use crate::gate::settings::{Discovery, Settings};
use crate::os::{self, Signals, Tree};
use crate::reset;
use crate::settings::{self, LogFormat, Sources, WatchedLock};

/// How long the guard waits at its exit for the audit file to take the last record. It then waits
/// as long again for stderr.
const SINK_TIMEOUT: Duration = Duration::from_millis(250);

pub struct Config {
    pub program: OsString,
    pub arguments: Vec<OsString>,
    pub settings: Settings,
    /// Where `settings` came from. The relay reads these files again as it runs.
    pub sources: Sources,
    pub max_frame_bytes: usize,
    pub log_format: LogFormat,
    pub audit_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot start {program}: {error}")]
    Command { program: String, error: io::Error },
    #[error(transparent)]
    Lock(#[from] settings::Error),
    #[error(transparent)]
    Other(#[from] io::Error),
}

impl StartError {
    /// The status for the guard to exit with. As in a shell, it is 127 if the command was not
    /// found, and 126 if it could not be run.
    pub fn exit_code(&self) -> i32 {
        match self {
            Self::Command { error, .. } if error.kind() == ErrorKind::NotFound => 127,
            Self::Command { .. } => 126,
            Self::Lock(_) | Self::Other(_) => 1,
        }
    }
}

/// Relays until the child has ended, and returns the status to exit with.
pub fn run(mut config: Config) -> Result<i32, StartError> {
    let lock = WatchedLock::open(&std::env::current_dir().unwrap_or_default())?;
    config.settings.lock = lock.current.clone();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _in_runtime = runtime.enter();
    let stderr = audit::start(Some(config.log_format), config.audit_file.as_deref())?;
    let signals = Signals::listen()?;
    // On macOS, starting the watcher for conversation resets runs `ps`. That must be over before
    // the child starts, or `ps` could be mistaken for one of the child's descendants.
    let resets = reset::Watcher::start();
    let child_started = Timestamp::now();
    let (tree, [child_input, child_output, child_errors]) = spawn(&config)?;
    record_start(&config, tree.child_id());

    let (sender, notices) = unbounded_channel();
    let (wake_sender, wake_times) = mpsc::channel();
    let shared = Arc::new(Shared::new(
        config.settings,
        child_input,
        child_started,
        stderr,
        config.max_frame_bytes,
        wake_sender,
        sender,
    )?);
    let reloader = Reloader::new(config.sources, lock);
    threads::start(&shared, child_output, child_errors, resets, reloader, wake_times)?;
    let started = Instant::now();
    let mut supervisor =
        Supervisor { runtime: &runtime, shared: &shared, tree, signals, notices, started };
    let (status, cause) = shutdown::run(&mut supervisor)?;
    record_exit(status, cause);
    shared.stderr.drain(SINK_TIMEOUT);
    Ok(status)
}

/// Starts the child, and returns our ends of its stdin, stdout and stderr.
fn spawn(config: &Config) -> Result<(Tree, [File; 3]), StartError> {
    let failed =
        |error| StartError::Command { program: config.program.to_string_lossy().into(), error };
    let ((stdin, input), (output, stdout), (errors, stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let ours = [os::duplicate(input)?, os::duplicate(output)?, os::duplicate(errors)?];
    os::widen(&ours[1], LARGE_READ);
    let mut command = os::command(&config.program).map_err(failed)?;
    command.args(&config.arguments).stdin(stdin).stdout(stdout).stderr(stderr);
    Ok((Tree::spawn(command).map_err(failed)?, ours))
}

fn record_start(config: &Config, child_pid: u32) {
    let Settings { observe, discovery, .. } = config.settings;
    audit::write(&Record::Start(Start {
        format: FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        mode: if observe { Mode::Observe } else { Mode::Enforce },
        assist: discovery == Discovery::Assist,
        discovery: Some(discovery.to_string().into()),
        program: config.program.to_string_lossy().into(),
        pid: std::process::id(),
        child_pid,
    }));
}

/// A thread writes the record, so that a stalled audit file cannot keep the guard from exiting.
fn record_exit(status: i32, cause: Cause) {
    let (sender, written) = mpsc::channel();
    let write = move || {
        audit::write(&Record::Exit { status, cause });
        sender.send(())
    };
    if thread::Builder::new().name("exit record".into()).spawn(write).is_ok() {
        let _ = written.recv_timeout(SINK_TIMEOUT);
    }
}
