//! The types that describe a host. docs/adding-a-host.md walks through them.

use std::path::PathBuf;

use serde_json::Value;

use super::VariableSyntax;
use crate::hook::Dialect;
use crate::install::config::Node;
use crate::install::quoting::ShellKind;
use crate::install::read::{Env, Hook, HostFile};

pub struct Host {
    /// The value of `--host` that selects this host.
    pub name: &'static str,
    pub title: &'static str,
    /// Finds the host's folder of user-level files, such as `~/.claude`.
    pub folder: fn(&Env) -> PathBuf,
    pub servers: ServerSupport,
    /// Further files to search for hooks, and for settings that turn servers or hooks off.
    pub other_files: &'static [Location],
    pub hooks: Option<HookSupport>,
}

impl Host {
    pub fn dialect(&self) -> Dialect {
        self.hooks.as_ref().map_or_else(Dialect::default, |hooks| hooks.dialect)
    }

    /// The `NAME` in the installed `slop-mcp-guard hook --host NAME`. If this host shares another
    /// host's hook, it is the other host's name.
    pub fn name_in_hook(&self) -> &'static str {
        self.hooks.as_ref().and_then(|hooks| hooks.shared_with).unwrap_or(self.name)
    }
}

/// Where a file is. Each component of the path may be `**`, or contain one `*` as a wildcard.
#[derive(Clone, Copy)]
pub enum Location {
    /// In the host's folder.
    User(&'static str),
    /// A user-level file in the folder that the function returns.
    UserIn(fn(&Env) -> PathBuf, &'static str),
    /// In each folder from the project's root down to the working directory.
    Project(&'static str),
    /// In the same folders as `Project`, and in every folder above them.
    ProjectAndAbove(&'static str),
    /// Another host's project file that this host reads too, as Copilot CLI reads Claude Code's
    /// `.mcp.json`. The second field says which variables this host expands there. The location is
    /// ignored unless `--host` names this host or this host's folder exists.
    OfOtherHost(&'static str, VariableSyntax),
}

/// Whether a file is the user's own, or a project's, which a team may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, argh::FromArgValue)]
pub enum Scope {
    User,
    Project,
}

pub struct ServerSupport {
    /// The files that `install` edits. The first is the user's main file, and must not be a glob.
    pub files: &'static [Location],
    /// Files that `install` never edits. It warns of an unguarded entry in one.
    pub read_only_files: &'static [Location],
    /// The key of the table of servers.
    pub key: &'static str,
    /// The key under which the user's main file lists projects, which may have their own servers.
    pub projects_key: Option<&'static str>,
    /// The keys of other settings that can start a server, such as `["mcp", "serverCommand"]`.
    /// `install` warns if one mentions slop-mcp.
    pub other_server_keys: &'static [&'static [&'static str]],
    /// The form in which this host reads an entry's command. A host with `CommandForm::Line` reads
    /// `CommandForm::Program` as well.
    pub form: CommandForm,
    pub environment_key: &'static str,
    pub variables: VariableSyntax,
    /// Whether entries with the same name in different files are merged key by key.
    pub merges_entries: bool,
    /// Whether the host's `settings` turn `server` off. `scope` says where the server is defined.
    pub turns_off: fn(settings: &Node, server: &str, scope: Scope) -> bool,
    /// Given the host's settings, a server's name and its command, finds a ban on that server.
    pub find_ban: for<'s> fn(&[TableInFile<'s>], &str, &[String]) -> Option<Ban<'s>>,
    /// Whether the host shows a server's question to the user. The guard's `ask` setting needs it.
    pub can_ask: bool,
    /// Whether the host loads plugins in Claude Code's format, whose servers need overrides.
    pub has_plugins: bool,
}

/// A way to write a command. `Entry::form` is the one that an entry uses, and `ServerSupport::form`
/// the one that a host expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CommandForm {
    /// `"command": "npx", "args": ["slop-mcp"]`
    Program,
    /// `"command": "npx slop-mcp"`, perhaps with further words in `args`
    Line,
    /// `"command": ["npx", "slop-mcp"]`
    List,
}

/// A table of a host's settings, with the file that it is in.
pub type TableInFile<'s> = (&'s HostFile, &'s Node);

/// Where a ban is: its file, and the key of its list, such as `deniedMcpServers`.
pub type Ban<'s> = (&'s HostFile, &'static str);

impl ServerSupport {
    /// What most hosts do. A description says only where its host differs.
    pub const USUAL: Self = Self {
        files: &[],
        read_only_files: &[],
        key: "mcpServers",
        projects_key: None,
        other_server_keys: &[],
        form: CommandForm::Program,
        environment_key: "env",
        variables: VariableSyntax::None,
        merges_entries: false,
        turns_off: |_, _, _| false,
        find_ban: |_, _, _| None,
        can_ask: true,
        has_plugins: false,
    };

    /// The settings of each project that this file lists.
    pub fn projects<'n>(&self, root: &'n Node) -> &'n [Node] {
        self.projects_key.map_or(&[], |key| root.under(&[key]))
    }

    /// The keys of the server table: `["mcpServers"]`, or `["projects", PROJECT, "mcpServers"]`.
    pub fn table_keys<'k>(&self, project: Option<&'k str>) -> Vec<&'k str> {
        let outer = self.projects_key.zip(project).into_iter().flat_map(<[&str; 2]>::from);
        outer.chain([self.key]).collect()
    }
}

pub struct HookSupport {
    /// The format in which `slop-mcp-guard hook` tells this host its decision.
    pub dialect: Dialect,
    /// The name of another host whose hooks file this host uses, as VS Code uses `copilot`'s.
    pub shared_with: Option<&'static str>,
    /// The user's hooks file, then the project's. `--scope project` writes to the project's.
    pub files: [Location; 2],
    pub layout: Layout,
    /// The value of the `version` key, if the host requires that key in a hooks file.
    pub version: Option<u64>,
    pub shell_event: &'static str,
    /// `shell_event` in another letter case, such as `preToolUse`, if the host accepts that too.
    pub shell_event_alias: Option<&'static str>,
    /// The tools that run shell commands, the main one first.
    pub shell_tools: &'static [&'static str],
    /// The events that signal a `/clear` or a compaction, each with its matcher if it needs one.
    pub reset_events: &'static [(&'static str, Option<&'static str>)],
    /// Whether to give the hook a `name`. Without one, this host shows the user the whole command.
    pub needs_name: bool,
    /// Makes the hooks through which the host tells a guarded server about conversations.
    pub conversation_hooks: Option<ConversationHooks>,
    /// Whether the host blocks the agent's shell command when a hook cannot be started.
    pub blocks_shell_on_failure: bool,
    pub windows_shell: ShellKind,
    /// The settings that turn all hooks off, each as its path of keys and the value that means off.
    pub off_switches: &'static [(&'static [&'static str], bool)],
    /// Whether the host's settings turn off this particular hook.
    pub turns_off: fn(&Node, &Hook) -> bool,
    /// Whether the host skips a new or changed hook until the user has reviewed it.
    pub needs_review: bool,
}

/// Returns the conversation hooks for `server`, each as an event and the item to add to that
/// event's list.
///
/// `server_is_always_present` is false if the hooks will also run in projects that lack `server`.
/// See `claude::conversation_hooks` for why that matters.
pub type ConversationHooks =
    fn(server: &str, server_is_always_present: bool) -> Vec<(&'static str, Value)>;

/// The shape of each item in the list under `hooks.EVENT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// `{"matcher": …, "hooks": [{"type": "command", "command": …}]}`
    Groups,
    /// `{"type": "command", "command": …}`
    HandlersWithType,
    /// `{"command": …}`
    BareCommands,
    /// There is no list. The hook is a whole JavaScript file, made from this template by replacing
    /// `COMMAND` with the command's words.
    JavaScript(&'static str),
}

impl HookSupport {
    /// What most hosts do. A description gives its files, and says where its host differs.
    pub const fn usual(user_file: Location, project_file: &'static str) -> Self {
        Self {
            dialect: Dialect::ExitStatus,
            shared_with: None,
            files: [user_file, Location::Project(project_file)],
            layout: Layout::Groups,
            version: None,
            shell_event: "PreToolUse",
            shell_event_alias: None,
            shell_tools: &["Bash"],
            reset_events: &[],
            needs_name: false,
            conversation_hooks: None,
            blocks_shell_on_failure: false,
            windows_shell: ShellKind::PowerShell,
            off_switches: &[],
            turns_off: |_, _| false,
            needs_review: false,
        }
    }

    pub fn is_shell_event(&self, event: &str) -> bool {
        event == self.shell_event || self.shell_event_alias == Some(event)
    }

    /// The shell that runs a hook's command on this system.
    pub fn shell(&self) -> ShellKind {
        if cfg!(windows) { self.windows_shell } else { ShellKind::Posix }
    }
}
