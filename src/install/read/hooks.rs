//! Finds the guard's hooks in a host's files, whoever wrote them.

use std::path::Path;
use std::slice;

use argh::FromArgs;
use regex_lite::Regex;

use super::host_files::without_repeats;
use super::{Env, Executable, HostFile};
use crate::gate::CONVERSATION_TOOL;
use crate::hook::HookFlags;
use crate::install::config::{Node, NodePath};
use crate::install::hosts::{HookSupport, Host, Layout};
use crate::install::quoting::ShellKind;
use crate::settings::split_flags_at_equals;

/// The placeholder for the hook's command, in the template of OpenCode's JavaScript plugin.
pub const COMMAND_PLACEHOLDER: &str = "COMMAND";

/// One of the guard's hooks in a host's files. Usually it is a handler: a JSON object that says
/// what to run. Handlers that share a `matcher` form a group. In OpenCode, the hook is instead a
/// whole JavaScript file.
pub struct Hook {
    pub file: HostFile,
    pub event: String,
    pub role: Role,
    /// Where the handler is. The path is empty if the hook is a JavaScript file.
    pub path: NodePath,
    /// Where the handler's group is. In a list without groups, a handler is its own group.
    pub group: NodePath,
    /// The host's shell tools that the group's matcher does not cover.
    pub missed_tools: Vec<&'static str>,
}

pub enum Role {
    /// A command in the form that `install` writes, perhaps with further options.
    Installed(HookCommand),
    /// Any other command that runs the guard's hook. If it gives the guard's full path and no file
    /// is there, `missing_program` holds that path.
    Handwritten { missing_program: Option<String> },
    /// A conversation hook, with the name of the guarded server whose tool it calls.
    Conversation(String),
}

/// `slop-mcp-guard hook --host NAME`, with its options.
pub struct HookCommand {
    pub program: String,
    pub executable: Executable,
    pub flags: HookFlags,
}

impl Hook {
    /// What a host's settings call the hook: its `name`, or else its command.
    pub fn name(&self) -> &str {
        let handler = self.file.config.root.follow(&self.path);
        handler.text_at("name").or(handler.text_at("command")).unwrap_or_default()
    }

    /// The hook's command, if it is in the form that `install` writes.
    pub fn installed_command(&self) -> Option<&HookCommand> {
        if let Role::Installed(command) = &self.role { Some(command) } else { None }
    }

    pub fn server(&self) -> Option<&str> {
        if let Role::Conversation(server) = &self.role { Some(server) } else { None }
    }

    pub fn is_handwritten(&self) -> bool {
        matches!(self.role, Role::Handwritten { .. })
    }

    pub fn group_size(&self) -> usize {
        self.file.config.root.follow(&self.group).under(&["hooks"]).len().max(1)
    }
}

impl HookCommand {
    pub fn words(&self) -> Vec<String> {
        [vec![self.program.clone(), "hook".into()], self.flags.to_args()].concat()
    }

    /// The command line to write. Some hosts block the agent's command if a hook cannot be started.
    /// For them the line ends in `|| true`, so that a missing guard blocks nothing. A real denial
    /// still works, because those hosts read it from stdout.
    pub fn line(&self, support: &HookSupport) -> String {
        let shell = support.shell();
        shell.join(&self.words())
            + if support.blocks_shell_on_failure { shell.success_suffix() } else { "" }
    }
}

/// Finds the guard's hooks in a host's files. `install` writes only to `hook_files`, so a command
/// in one of `others` counts as handwritten. A command that fails `is_reliable` is left out.
pub fn read(env: &Env, host: &Host, hook_files: &[HostFile], others: &[HostFile]) -> Vec<Hook> {
    let Some(support) = &host.hooks else { return Vec::new() };
    let mut found = Vec::new();
    for file in without_repeats(&[hook_files, others]) {
        let is_hook_file = hook_files.iter().any(|own| own.is(&file));
        let (reader, root) =
            (Reader { env, support, file: &file, is_hook_file }, &file.config.root);
        let script = reader.role_of_javascript(&file.config.text);
        found.extend(script.map(|role| reader.hook(support.shell_event, role, root, root)));
        for event in root.under(&["hooks"]) {
            for group in &event.children {
                for handler in
                    group.get("hooks").map_or(slice::from_ref(group), |list| &list.children)
                {
                    let role = reader.role(&event.key, group, handler);
                    found.extend(role.map(|role| reader.hook(&event.key, role, group, handler)));
                }
            }
        }
    }
    found
}

struct Reader<'r> {
    env: &'r Env,
    support: &'r HookSupport,
    file: &'r HostFile,
    is_hook_file: bool,
}

impl Reader<'_> {
    fn hook(&self, event: &str, role: Role, group: &Node, handler: &Node) -> Hook {
        let mut missed_tools = self.support.shell_tools.to_vec();
        missed_tools.retain(|tool| !matches(group, tool));
        let (path, group) = (handler.path.clone(), group.path.clone());
        Hook { file: self.file.clone(), event: event.into(), role, path, group, missed_tools }
    }

    /// Reads the command back from a JavaScript file that was made from the host's template.
    fn role_of_javascript(&self, text: &str) -> Option<Role> {
        let Layout::JavaScript(template) = self.support.layout else { return None };
        let (before, _) = template.lines().find_map(|line| line.split_once(COMMAND_PLACEHOLDER))?;
        let (_, rest) = text.split_once(before)?;
        let words: Vec<String> =
            serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
        self.parse_command(&words)
    }

    fn role(&self, event: &str, group: &Node, handler: &Node) -> Option<Role> {
        if handler.text_at("tool") == Some(CONVERSATION_TOOL) {
            return Some(Role::Conversation(handler.text_at("server")?.into()));
        }
        let line = handler.text_at("command").or(handler.text_at("bash"));
        let line = line.filter(|_| self.is_reliable(event, group, handler))?;
        let has_installed_form =
            self.is_hook_file && handler.get("command").is_some() && handler.get("args").is_none();
        if let Some(words) = self.plain_words(line).filter(|words| {
            has_installed_form
                && words.first().is_some_and(|first| self.env.program.is_named_by(first))
        }) {
            return self.parse_command(&words);
        }
        let texts = [line].into_iter().chain(handler.get("args").into_iter().flat_map(Node::texts));
        let pieces = texts.flat_map(|text| text.split([' ', '"', '\'', ';', '&', '|', '(', '\n']));
        let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();
        let program = pieces
            .windows(2)
            .find(|pair| self.env.program.is_named_by(pair[0]) && pair[1] == "hook")?[0];
        let is_whole_word = line.split(' ').any(|word| word == program);
        let is_full_path =
            is_whole_word && program.starts_with(['/', '~']) && !program.contains('$');
        let is_missing = is_full_path && self.find_executable(program) == Executable::Missing;
        Some(Role::Handwritten { missing_program: is_missing.then(|| program.into()) })
    }

    /// The words of the line, unless it has shell syntax that `install` would not have written.
    fn plain_words(&self, line: &str) -> Option<Vec<String>> {
        let shell = self.support.shell();
        let line = line.strip_suffix(shell.success_suffix()).unwrap_or(line);
        // Version 0.1.0 of the guard wrote POSIX quoting even on Windows, so that is tried first.
        let posix =
            ShellKind::Posix.split(line).filter(|words| ShellKind::Posix.join(words) == line);
        posix.or_else(|| shell.split(line))
    }

    /// Parses the words as `slop-mcp-guard hook OPTIONS`. `None` if that command would reject them.
    fn parse_command(&self, words: &[String]) -> Option<Role> {
        let [program, verb, options @ ..] = words else { return None };
        let flags = HookFlags::from_args(&[], &split_flags_at_equals(options)).ok()?;
        let knows_host = flags.host.iter().all(|name| name.parse::<&Host>().is_ok());
        let is_hook = self.env.program.is_named_by(program) && verb == "hook" && knows_host;
        let (program, executable) = (program.clone(), self.find_executable(program));
        is_hook.then_some(Role::Installed(HookCommand { program, executable, flags }))
    }

    fn find_executable(&self, word: &str) -> Executable {
        let (paths, word) = (&self.env.paths, Path::new(word));
        let path = word.strip_prefix("~").map_or(word.into(), |rest| paths.home.join(rest));
        self.env.program.find_executable(&path, self.env.variable("PATH"), &paths.working_directory)
    }

    /// Whether the handler can be relied on. It has to be well formed, enabled, unconditional and
    /// not async. Its event has to be a reset event, or the shell event with a matcher that covers
    /// the host's main shell tool (`shell_tools[0]`, such as `Bash`).
    fn is_reliable(&self, event: &str, group: &Node, handler: &Node) -> bool {
        let is_set = |key: &str, value: bool| handler.boolean_at(&[key]) == Some(value);
        let is_restricted = is_set("async", true)
            || is_set("enabled", false)
            || is_set("disabled", true)
            || handler.get("if").is_some();
        let is_well_formed = handler.text_at("type").is_none_or(|kind| kind == "command")
            && (self.support.layout != Layout::Groups || group.get("hooks").is_some());
        let is_matched = if self.support.is_shell_event(event) {
            matches(group, self.support.shell_tools[0])
        } else {
            self.support.reset_events.iter().any(|(known, _)| *known == event)
        };
        is_well_formed && is_matched && !is_restricted
    }
}

/// Whether the group's matcher covers `tool`. A matcher such as `Bash|Edit` lists exact names, and
/// any other matcher is a regular expression.
fn matches(group: &Node, tool: &str) -> bool {
    match group.text_at("matcher").unwrap_or_default() {
        "" | "*" => true,
        names if names.chars().all(|c| c.is_alphanumeric() || "_|".contains(c)) => {
            names.split('|').any(|name| name == tool)
        }
        pattern => Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(tool)),
    }
}
