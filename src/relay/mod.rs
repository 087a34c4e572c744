//! Starts the child and moves bytes between it and the host. Every decision is left to the gate.
//!
//! Each direction has a thread that blocks on its own stream, so relaying is as cheap as in `cat`.
//! The main thread runs the supervisor, which uses tokio to wait for the child's exit, for signals,
//! and for the deadlines of the stop sequence.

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

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{process, thread};

use host_input::HostInput;
use jiff::Timestamp;
use outlet::Outlet;
use parking_lot::Mutex;
use reader::LARGE_READ;
use reload::Reloader;
use shared::Shared;
use supervisor::Supervisor;
use tokio::sync::mpsc::unbounded_channel;

use crate::audit::fields::{Cause, Mode};
use crate::audit::record::{FORMAT_VERSION, Start};
use crate::audit::{self, Record};
use crate::gate::Gate;
use crate::gate::settings::{Discovery, Settings};
use crate::os::{self, Signals, Tree};
use crate::reset;
use crate::settings::{self, LogFormat, Merged, Sources};
use crate::slop::config;

/// How long the guard waits at exit for each sink: first the audit file, then stderr.
const SINK_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot start {program}: {error}")]
    Command { program: String, error: io::Error },
    #[error(transparent)]
    Settings(#[from] settings::Error),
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
            Self::Settings(_) | Self::Other(_) => 1,
        }
    }
}

/// Relays until the child has ended, and returns the status to exit with. `merged` holds the
/// settings at startup, and `sources` is kept to reload them.
pub fn run(
    program: &OsStr,
    arguments: &[OsString],
    sources: Sources,
    merged: &Merged,
) -> Result<i32, StartError> {
    let audit_file = merged.audit_file.value.as_deref();
    audit_file.map_or(Ok(()), settings::make_audit_folder)?;
    let reloader = Reloader::open(sources)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _in_runtime = runtime.enter();
    let usual_format = if io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
    let stderr = audit::start(merged.log_format.value.or(Some(usual_format)), audit_file)?;
    let signals = Signals::listen()?;
    // The watcher is how the reset hook tells this guard of a `/clear` or a compaction.
    let resets = reset::Watcher::start();
    let child_started = Timestamp::now();
    let (tree, [child_input, child_output, child_errors]) = spawn(program, arguments)?;
    record_start(program, merged, tree.child_id());

    let (notice_sender, notices) = unbounded_channel();
    let (wake_sender, wake_times) = mpsc::channel();
    let stdout = os::duplicate(io::stdout())?;
    os::enlarge_pipe(&stdout, LARGE_READ);
    let shared = Arc::new(Shared {
        gate: Mutex::new(new_gate(reloader.settings())),
        host_input: HostInput::open()?,
        to_host: Outlet::new(stdout),
        to_child: Outlet::new(child_input),
        stderr,
        max_frame_bytes: merged.max_frame_bytes.value.0.get(),
        child_started,
        wake_times: wake_sender,
        notices: notice_sender,
    });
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
fn spawn(program: &OsStr, arguments: &[OsString]) -> Result<(Tree, [File; 3]), StartError> {
    let failed = |error| StartError::Command { program: program.to_string_lossy().into(), error };
    let ((stdin, input), (output, stdout), (errors, stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let ours = [os::duplicate(input)?, os::duplicate(output)?, os::duplicate(errors)?];
    os::enlarge_pipe(&ours[1], LARGE_READ);
    let mut command = os::command(program).map_err(failed)?;
    command.args(arguments).stdin(stdin).stdout(stdout).stderr(stderr);
    Ok((Tree::spawn(command).map_err(failed)?, ours))
}

fn new_gate(settings: Settings) -> Gate {
    // slop-mcp reads the definitions of its `cli` tools only at startup. The guard also reads them
    // just once, so that both keep the same definitions if the files are edited later.
    let cli_tools = config::cli_tools(&config::read_cli_files(Path::new(".")));
    Gate::new(settings, &cli_tools, RandomState::new().hash_one(process::id()), Instant::now())
}

fn record_start(program: &OsStr, merged: &Merged, child_pid: u32) {
    let discovery = merged.discovery.value;
    audit::write(&Record::Start(Start {
        format: FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        mode: if merged.observe.value { Mode::Observe } else { Mode::Enforce },
        assist: discovery == Discovery::Assist,
        discovery: Some(discovery.to_string().into()),
        program: program.to_string_lossy().into(),
        pid: process::id(),
        child_pid,
    }));
}

/// Writes the exit record on a separate thread, so that a stalled audit file cannot block the exit.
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
