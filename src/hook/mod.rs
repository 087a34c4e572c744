//! The `hook` command: reads a host's payload on stdin, and decides whether the shell command in it
//! may run. If the payload reports `/clear` or a compaction, the hook notifies the guard instead.

mod dialect;
mod flags;
mod payload;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use globset::Glob;

pub use dialect::{Answer, Dialect};
pub use flags::HookFlags;
use payload::{Event, ShellCall};

use crate::audit::fields::Decision;
use crate::audit::{self, Record};
use crate::settings::{self, Flags, LogFormat, Sources};
use crate::shell::{Denial, Environment, Registry, Rules, find_denial};
use crate::slop::config;
use crate::wire::json::Json;
use crate::{os, reset, text};

const MAX_PAYLOAD_BYTES: u64 = 16 << 20;
const MAX_COMMAND_BYTES: usize = 1 << 20;
/// How long a check may take before the command is allowed unchecked. The shell parser can be very
/// slow to recover from a syntax error.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the hook waits for its audit record to be written to stderr.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(250);
/// The checking thread needs a large stack, because it follows nested shell code by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Why the hook could not do its job. It is only ever printed.
type Error = Box<dyn std::error::Error>;

pub fn run(flags: HookFlags, dialect: Dialect) -> Result<Answer, Error> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes);
    read.map_err(|error| format!("cannot read the hook's payload: {error}"))?;
    let payload = String::from_utf8_lossy(text::strip_bom(&bytes));
    let payload = Json::parse(&payload).and_then(Json::object);
    let payload = payload.ok_or("the hook's payload is no JSON object of at most 16 MiB")?;
    match payload::read(&payload) {
        Event::Shell(call) => return judge(call, flags, dialect),
        Event::Reset => reset::notify_guards().map_err(|error| {
            format!("the guard was not told that the conversation was reset: {error}")
        })?,
        Event::Other => {}
    }
    Ok(Answer::no_objection())
}

fn judge(call: ShellCall, flags: HookFlags, dialect: Dialect) -> Result<Answer, Error> {
    let workspace = env::current_dir().unwrap_or_default().join(&call.workspace);
    let HookFlags { mut exempt, observe, audit_file, config, .. } = flags;
    // On Unix the guard's working directory has its symbolic links resolved. The hook resolves them
    // too, so that both find the same settings files.
    let directory = os::as_working_directory(&workspace).unwrap_or_else(|_| workspace.clone());
    let sources =
        Sources::open(&Flags { observe, audit_file, config, ..Flags::default() }, &directory)?;
    // `merge` would fail on a bad `audit-file` path, and a failed hook lets the command run. So the
    // path is checked only after the decision, in `record()`.
    let settings = sources.merge_without_resolving_paths();
    exempt.extend(settings.shell_exempt.into_iter().map(|glob| glob.value));
    let denial = check_in_time(call, workspace.clone(), exempt)
        .map_err(|cause| format!("the command was not checked: {cause}"))?;
    let Some(denial) = denial else { return Ok(Answer::no_objection()) };
    let recorded = record(&denial, &workspace, &sources);
    if settings.observe.value {
        return recorded.map(|()| Answer::no_objection());
    }
    let reason = match recorded {
        Ok(()) => denial.reason(),
        Err(error) => format!("{}\n({error})", denial.reason()),
    };
    Ok(dialect.denial(reason))
}

/// Runs `check` on its own thread, and gives up after `CHECK_TIMEOUT`, so that a stalled parser
/// cannot hold up the agent's command.
fn check_in_time(
    call: ShellCall,
    workspace: PathBuf,
    exempt: Vec<Glob>,
) -> Result<Option<Denial>, Error> {
    if call.command.len() > MAX_COMMAND_BYTES {
        return Err("it is longer than 1 MiB".into());
    }
    let (sender, receiver) = mpsc::channel();
    let checker = thread::Builder::new().stack_size(STACK_BYTES);
    checker.spawn(move || sender.send(check(&call, &workspace, exempt)))?;
    // The only possible error is the timeout, since a panic in the check ends the process.
    receiver.recv_timeout(CHECK_TIMEOUT).map_err(|_| "it could not be read within 2 s".into())
}

fn check(call: &ShellCall, workspace: &Path, exempt: Vec<Glob>) -> Option<Denial> {
    let project = config::nearest_project(workspace);
    let servers = config::servers(&config::read_server_files(project));
    let environment = |directory: PathBuf| Environment { directory, home: env::home_dir() };
    let rules = Rules { registry: Registry::new(servers, &environment(project.into())), exempt };
    find_denial(&call.command, call.language, &environment(workspace.join(&call.folder)), &rules)
}

fn record(denial: &Denial, workspace: &Path, sources: &Sources) -> Result<(), Error> {
    let settings = sources.merge()?;
    // Write the record to stderr only under `observe`. On a real denial the host shows stderr to
    // the model, which should see only the reason.
    let stderr_format = settings.observe.value.then_some(LogFormat::Json);
    match &settings.audit_file.value {
        Some(file) => settings::make_audit_folder(file)?,
        None if stderr_format.is_none() => return Ok(()),
        None => {}
    }
    let stderr = audit::start(stderr_format, settings.audit_file.value.as_deref())?;
    audit::write(&Record::Shell(audit::record::Shell {
        decision: if settings.observe.value { Decision::Observed } else { Decision::Refused },
        rule: denial.rule.name().into(),
        program: denial.program.as_str().into(),
        directory: Some(workspace.to_string_lossy().into()),
        repository: audit::repository_of(workspace),
    }));
    stderr.drain(DRAIN_TIMEOUT);
    Ok(())
}
