//! `hook`: a host's payload goes in, and an exit status comes out.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::audit::{self, record};
use crate::settings::LogFormat;
use crate::shell::{Denial, Exemption, Surroundings, find_denial};
use crate::wire::json::{Json, Object};

const MAX_PAYLOAD_BYTES: u64 = 16 << 20;
const MAX_COMMAND_BYTES: usize = 1 << 20;
/// tree-sitter's error recovery has no bound of its own.
const PATIENCE: Duration = Duration::from_secs(2);
const STACK_BYTES: usize = 16 << 20;
const SHELL_TOOLS: [&str; 4] = ["Bash", "Shell", "shell", "run_shell_command"];

pub struct Options {
    pub exempt: Vec<Exemption>,
    pub observe: bool,
    pub audit_file: Option<PathBuf>,
}

/// Returns the reason to deny the command, if there is one. An error must not block it.
pub fn run(options: Options) -> Result<Option<String>, String> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_PAYLOAD_BYTES).read_to_end(&mut bytes);
    read.map_err(|error| format!("cannot read the hook's payload: {error}"))?;
    let payload = String::from_utf8_lossy(crate::text::strip_bom(&bytes));
    let payload = Json::parse(&payload).and_then(Json::object);
    let payload = payload.ok_or("the hook's payload is no JSON object of at most 16 MiB")?;
    let Some(command) = shell_command(&payload) else { return Ok(None) };

    let directory = payload.string("cwd").map(|it| it.as_ref().into());
    let surroundings = Surroundings { directory, exempt: options.exempt };
    let Some(denial) = judge_apart(command, surroundings)? else { return Ok(None) };

    // A denial's stderr is for the model, so it holds no record.
    let stderr_format = options.observe.then_some(LogFormat::Json);
    let recorded = audit::start(stderr_format, options.audit_file.as_deref()).map(|stderr| {
        record::shell(options.observe, denial.rule, &denial.program);
        stderr.drain(Duration::from_millis(250));
    });
    match recorded {
        _ if options.observe => recorded.map(|()| None).map_err(|error| error.to_string()),
        Ok(()) => Ok(Some(denial.reason())),
        Err(error) => Ok(Some(format!("{}\n({error})", denial.reason()))),
    }
}

fn shell_command(payload: &Object<'_>) -> Option<String> {
    if payload.string("hook_event_name").as_deref() == Some("beforeShellExecution") {
        return payload.string("command").map(Into::into);
    }
    payload.string("tool_name").filter(|tool| SHELL_TOOLS.contains(&tool.as_ref()))?;
    let command = payload.object("tool_input")?.get("command")?;
    command.string().map(Into::into).or_else(|| {
        let words: Vec<_> = command.array()?.into_iter().filter_map(Json::string).collect();
        shlex::try_join(words.iter().map(AsRef::as_ref)).ok()
    })
}

/// On a thread of its own, so that a stall cannot keep the shell waiting.
fn judge_apart(command: String, surroundings: Surroundings) -> Result<Option<Denial>, String> {
    let unchecked = |why: &str| format!("the command was not checked: {why}");
    if command.len() > MAX_COMMAND_BYTES {
        return Err(unchecked("it is longer than 1 MiB"));
    }
    let (sender, receiver) = mpsc::channel();
    let judge = move || sender.send(find_denial(&command, &surroundings));
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(judge);
    started.map_err(|error| unchecked(&error.to_string()))?;
    receiver.recv_timeout(PATIENCE).map_err(|_| unchecked("it could not be read within 2 s"))
}
