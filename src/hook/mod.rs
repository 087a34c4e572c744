//! `hook`: a host's payload goes in, and a verdict comes out.

mod dialect;
mod payload;

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

pub use dialect::{Answer, Dialect, Verdict};
use payload::{Event, ShellCall};

use crate::audit::{self, record};
use crate::settings::LogFormat;
use crate::shell::{Denial, Exemption, Surroundings, find_denial};
use crate::wire::json::Json;
use crate::{reset, text};

const MAX_PAYLOAD_BYTES: u64 = 16 << 20;
const MAX_COMMAND_BYTES: usize = 1 << 20;
/// tree-sitter's error recovery has no bound of its own.
const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const STACK_BYTES: usize = 16 << 20;

pub struct Options {
    pub exempt: Vec<Exemption>,
    pub observe: bool,
    pub audit_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot read the hook's payload: {0}")]
    Input(io::Error),
    #[error("the hook's payload is no JSON object of at most 16 MiB")]
    Payload,
    #[error("the command was not checked: it is longer than 1 MiB")]
    TooLong,
    #[error("the command was not checked: it could not be read within 2 s")]
    TooSlow,
    #[error("the command was not checked: {0}")]
    Thread(io::Error),
    #[error("the guard was not told that the conversation was reset: {0}")]
    Reset(io::Error),
    #[error(transparent)]
    Audit(io::Error),
}

/// Reads the payload on stdin, and acts on it.
pub fn run(options: Options) -> Verdict {
    handle_payload(options).unwrap_or_else(|error| Verdict::Failed { cause: error.to_string() })
}

fn handle_payload(options: Options) -> Result<Verdict, Error> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes).map_err(Error::Input)?;
    let payload = String::from_utf8_lossy(text::strip_bom(&bytes));
    let payload = Json::parse(&payload).and_then(Json::object).ok_or(Error::Payload)?;
    match payload::read(&payload) {
        Event::Shell(call) => return judge(call, options),
        Event::Reset => reset::announce().map_err(Error::Reset)?,
        Event::Other => {}
    }
    Ok(Verdict::NoObjection)
}

fn judge(call: ShellCall, options: Options) -> Result<Verdict, Error> {
    let workspace = env::current_dir().unwrap_or_default().join(call.workspace);
    let directory = Some(workspace.join(call.folder));
    let surroundings = Surroundings { directory, exempt: options.exempt };
    let Some(denial) = check_in_time(call.command, surroundings)? else {
        return Ok(Verdict::NoObjection);
    };

    // A denial's stderr is for the model, so it holds no record.
    let stderr_format = options.observe.then_some(LogFormat::Json);
    let recorded = audit::start(stderr_format, options.audit_file.as_deref());
    if let Ok(stderr) = &recorded {
        record::shell(options.observe, denial.rule, &denial.program);
        stderr.drain(Duration::from_millis(250));
    }
    match recorded {
        Ok(_) if options.observe => Ok(Verdict::NoObjection),
        Err(error) if options.observe => Err(Error::Audit(error)),
        Ok(_) => Ok(Verdict::Deny { reason: denial.reason() }),
        Err(error) => Ok(Verdict::Deny { reason: format!("{}\n({error})", denial.reason()) }),
    }
}

/// The check has a thread of its own, so that a stall cannot keep the shell waiting.
fn check_in_time(command: String, surroundings: Surroundings) -> Result<Option<Denial>, Error> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(Error::TooLong);
    }
    let (sender, receiver) = mpsc::channel();
    let check = move || sender.send(find_denial(&command, &surroundings));
    thread::Builder::new().stack_size(STACK_BYTES).spawn(check).map_err(Error::Thread)?;
    receiver.recv_timeout(CHECK_TIMEOUT).map_err(|_| Error::TooSlow)
}
