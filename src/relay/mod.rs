//! The child process and the streams around it. It moves bytes, and leaves every decision to the gate.
//!
//! Each direction is a thread that blocks on its own stream, which costs no more than `cat` does.
//! tokio supervises them: the child's exit, signals and deadlines.

mod from_child;
mod from_host;
mod host;
mod reader;
mod script_file;
mod supervisor;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use host::{HostInput, HostOutput};
use reader::{Chunks, LARGE_READ};
use supervisor::{Notice, Supervisor};
use tokio::process::Child;

use crate::audit::{self, Stderr, record};
use crate::gate::settings::Settings;
use crate::gate::{Events, Gate};
use crate::os::{self, Blocking, Signals};
use crate::settings::LogFormat;

/// Refusals that may wait for a host that is not reading, before the host's input waits too.
const MAX_QUEUED_ANSWERS: usize = 4096;
/// A longer line on the child's stderr is passed on in parts.
const STDERR_LINE_BYTES: usize = 1 << 20;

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

/// What the threads share.
struct Relay {
    gate: Mutex<Gate>,
    input: HostInput,
    output: HostOutput,
    /// `None` once closed.
    child_input: Mutex<Option<Blocking>>,
    stderr: Arc<Stderr>,
    max_frame_bytes: usize,
}

/// Relays until the child has ended, and returns the status to exit with.
pub fn run(config: Config) -> Result<i32, StartError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _in_runtime = runtime.enter();
    let signals = Signals::listen()?;
    let stderr = audit::start(Some(config.log_format), config.audit_file.as_deref())?;
    let (child, [child_input, child_output, child_errors]) = spawn(&config)?;
    record::start(&config.program.to_string_lossy(), child.id().unwrap_or(0), &config.settings);

    let relay = Arc::new(Relay {
        gate: Mutex::new(Gate::new(config.settings)),
        input: HostInput::open()?,
        output: HostOutput::open()?,
        child_input: Mutex::new(Some(Blocking(child_input))),
        stderr,
        max_frame_bytes: config.max_frame_bytes,
    });
    let supervisor = Supervisor::new(relay.clone(), child, signals);
    let (answers, queued) = mpsc::sync_channel(MAX_QUEUED_ANSWERS);
    let last_answers = answers.clone();
    supervisor.watch(move |relay| match from_host::pump(relay, &answers) {
        Ok(()) => Notice::InputEnded,
        Err(_) => Notice::Broken,
    })?;
    supervisor.watch(|relay| {
        let _ = from_child::pump(relay, child_output);
        Notice::OutputEnded
    })?;
    supervisor.watch(move |relay| {
        // The empty answer is the last, and follows the errors for open requests.
        let _ = queued
            .iter()
            .take_while(|it: &String| !it.is_empty())
            .try_for_each(|it| relay.output.answer(it));
        Notice::AnswersEnded
    })?;
    supervisor.watch(|relay| {
        Chunks::new(Blocking(child_errors), STDERR_LINE_BYTES)
            .for_each(|chunk| relay.stderr.pass_on(chunk.bytes()));
        Notice::ErrorsEnded
    })?;
    // The inbound pump cannot see the end of input while it waits for a child that does not read.
    supervisor.watch(|relay| {
        if relay.input.wait_for_hangup() { Notice::HostHungUp } else { Notice::Nothing }
    })?;

    let (status, cause) = runtime.block_on(supervisor.run(move |relay, status| {
        let mut events = Events::new();
        let _ = relay.output.cut_off_child();
        let errors = lock(&relay.gate).on_child_exit(
            &format!("status {status}"),
            Instant::now(),
            &mut events,
        );
        record::flush(&mut events);
        let _ = errors
            .into_iter()
            .chain([String::new()])
            .try_for_each(|error| last_answers.send(error));
    }))?;
    record::exit(status, cause);
    relay.stderr.drain(Duration::from_millis(250));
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

/// A thread that panicked has told the supervisor, which still needs the lock to shut down.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
