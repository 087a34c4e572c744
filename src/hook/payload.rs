//! Reads the JSON that a host gives its hooks. Each host has its own field names.

use std::path::PathBuf;

use crate::shell::{Language, looks_like_powershell};
use crate::wire::json::{Json, Object};

const SHELL_TOOLS: [&str; 7] = [
    "bash",
    "shell",
    "powershell",
    "run_shell_command",
    "monitor",
    "run_in_terminal",
    "runTerminalCommand",
];
/// The keys under which a shell tool takes a folder to run in.
const FOLDER_KEYS: [&str; 4] = ["dir_path", "directory", "workdir", "cwd"];

pub enum Event {
    Shell(ShellCall),
    /// The conversation was cleared or compacted, or is about to be.
    Reset,
    Other,
}

pub struct ShellCall {
    pub command: String,
    pub language: Language,
    /// The agent's working directory. It is empty if the payload does not give one.
    pub workspace: PathBuf,
    /// The folder that the shell tool was told to run this command in. It may be empty, or relative
    /// to `workspace`.
    pub folder: PathBuf,
}

pub fn read(payload: &Object<'_>) -> Event {
    let text = |key: &str| payload.string(key).unwrap_or_default();
    match &*text("hook_event_name") {
        "SessionStart" if matches!(&*text("source"), "clear" | "compact") => Event::Reset,
        // Only a manual `PreCompress` counts, because Gemini CLI sends one with the trigger `auto`
        // before every turn, even if it compresses nothing.
        "PreCompress" if text("trigger") == "manual" => Event::Reset,
        "PreCompact" | "PostCompact" => Event::Reset,
        "beforeShellExecution" => shell_call(payload, payload).map_or(Event::Other, Event::Shell),
        _ => tool_call(payload).map_or(Event::Other, Event::Shell),
    }
}

fn tool_call(payload: &Object<'_>) -> Option<ShellCall> {
    let tool = payload.string("tool_name").or_else(|| payload.string("toolName"))?;
    SHELL_TOOLS.iter().find(|known| known.eq_ignore_ascii_case(&tool))?;
    let input = payload.object("tool_input").or_else(|| payload.object("toolArgs"))?;
    let call = shell_call(payload, &input)?;
    let is_powershell = tool.eq_ignore_ascii_case("powershell");
    Some(if is_powershell { ShellCall { language: Language::PowerShell, ..call } } else { call })
}

fn shell_call(payload: &Object<'_>, input: &Object<'_>) -> Option<ShellCall> {
    let command = input.get("command")?;
    let command = command.string().map(String::from).or_else(|| {
        let words: Vec<_> = command.items().filter_map(Json::string).collect();
        shlex::try_join(words.iter().map(AsRef::as_ref)).ok()
    })?;
    // Cursor sends an empty `cwd` to mean the workspace's root, so the first root is used instead.
    let workspace = (payload.string("cwd").filter(|path| !path.is_empty()))
        .or_else(|| payload.get("workspace_roots")?.items().next()?.string());
    let folder = FOLDER_KEYS.iter().find_map(|key| input.string(key));
    // On Windows the language is guessed, since even a tool called `Bash` may run PowerShell.
    let is_powershell = cfg!(windows) && looks_like_powershell(&command);
    Some(ShellCall {
        command,
        language: if is_powershell { Language::PowerShell } else { Language::Posix },
        workspace: workspace.unwrap_or_default().as_ref().into(),
        folder: folder.unwrap_or_default().as_ref().into(),
    })
}
