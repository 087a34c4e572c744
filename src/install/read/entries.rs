//! The entries in a host's files, and what each has to do with slop-mcp.

use std::ffi::OsStr;
use std::path::Path;

use itertools::Itertools;

use super::{Access, Env, Executable, GUARD_NAME, HostFile, PluginServer};
use crate::install::config::{Format, Kind, Node, NodePath};
use crate::install::hosts::{CommandForm, ServerSupport};
use crate::install::quoting::split_at_blanks;
use crate::settings::Flags;
use crate::shell;

pub struct Entry {
    pub file: HostFile,
    /// Where the entry is within the file.
    pub path: NodePath,
    pub name: String,
    /// The project's folder, if the user's file has the entry under `projects.FOLDER.mcpServers`.
    pub project: Option<String>,
    /// The command and its arguments, as written in the file.
    pub words: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub form: CommandForm,
    /// The form that the command would have without the guard. It differs from `form` only where
    /// the guard's version 0.1.0 wrapped `"command": "npx slop-mcp"` (a `Line`) as
    /// `"args": ["--", "npx slop-mcp"]` (a `Program`).
    pub unwrapped_form: CommandForm,
    pub state: State,
    /// For a wrapped entry, whether `words[0]` is this executable, another guard, or a missing
    /// file.
    pub executable: Option<Executable>,
    /// Whether the guard is on the entry's configured `PATH`. `None` if no config sets a `PATH`.
    pub is_on_configured_path: Option<bool>,
}

/// Whether an entry runs slop-mcp, and whether the guard stands before it.
#[derive(Clone, PartialEq, Eq)]
pub enum State {
    /// The entry starts slop-mcp without the guard.
    Unguarded,
    /// The guard comes before the command, which begins at index `command_at` of `words`. `flags`
    /// is `None` if the guard's options do not parse.
    Wrapped {
        command_at: usize,
        flags: Option<Box<Flags>>,
    },
    /// The entry runs the guard, but not in a form or a file that `install` writes.
    GuardedByHand,
    /// The entry makes slop-mcp serve on a port. The guard refuses to start such a command.
    OnPort,
    /// The entry seems to reach slop-mcp by a URL, or by a command that is not understood.
    MayReachSlopMcp,
    /// The entry starts something else, and has slop-mcp's name in a path or a variable.
    OnlyMentionsSlopMcp,
    Unrelated,
}

impl Entry {
    pub fn node(&self) -> &Node {
        self.file.config.root.follow(&self.path)
    }

    /// The command without the guard.
    pub fn command(&self) -> &[String] {
        match self.state {
            State::Wrapped { command_at, .. } => &self.words[command_at..],
            _ => &self.words,
        }
    }

    pub fn flags(&self) -> Option<&Flags> {
        if let State::Wrapped { flags, .. } = &self.state { flags.as_deref() } else { None }
    }

    pub fn is_wrapped(&self) -> bool {
        matches!(self.state, State::Wrapped { .. })
    }

    pub fn is_guarded(&self) -> bool {
        self.is_wrapped() || self.state == State::GuardedByHand
    }

    pub fn is_slop_mcp(&self) -> bool {
        !matches!(self.state, State::OnlyMentionsSlopMcp | State::Unrelated)
    }
}

pub fn read(env: &Env, servers: &ServerSupport, files: &[HostFile]) -> Vec<Entry> {
    let mut entries = Vec::new();
    for file in files {
        let (root, reader) = (&file.config.root, Reader { env, file });
        let projects = servers.projects(root).iter().map(|table| Some(table.key.as_str()));
        for project in [None].into_iter().chain(projects) {
            let nodes = root
                .under(&servers.table_keys(project))
                .iter()
                .filter(|it| !it.children.is_empty());
            entries.extend(nodes.map(|node| reader.entry(servers, files, node, project)));
        }
    }
    entries
}

/// Pairs a plugin's server with the state that it would have as an entry in `file`.
pub fn classify_plugin(env: &Env, file: &HostFile, server: PluginServer) -> (PluginServer, State) {
    let texts = [&*server.entry.to_string()];
    let state = Reader { env, file }.state(&server.words(), &server.name, &texts);
    (server, state)
}

/// Whether the text has slop-mcp's name in it, other than as a part of `slop-mcp-guard`.
pub fn mentions_slop_mcp(text: &str) -> bool {
    text.to_lowercase().replace('_', "-").replace(GUARD_NAME, "").contains("slop-mcp")
}

#[derive(Clone, Copy)]
struct Reader<'r> {
    env: &'r Env,
    file: &'r HostFile,
}

impl Reader<'_> {
    fn entry(
        self,
        servers: &ServerSupport,
        all_files: &[HostFile],
        node: &Node,
        project: Option<&str>,
    ) -> Entry {
        let (words, form) = self.words(servers, node);
        // If an entry has no command, slop-mcp's name in its variables is ignored. Such an entry
        // may only add variables to an entry of the same name in another file, as some hosts allow.
        let is_searched = |part: &&Node| !words.is_empty() || part.key != servers.environment_key;
        let texts: Vec<&str> =
            node.children.iter().filter(is_searched).flat_map(Node::texts).collect();
        let state = match self.state(&words, &node.key, &texts) {
            State::Wrapped { .. } if self.file.access == Access::ReadOnly => State::GuardedByHand,
            state => state,
        };
        let variables = node.under(&[servers.environment_key]).iter();
        let environment = variables.filter_map(|set| Some((set.key.clone(), set.text()?.into())));
        let mut entry = Entry {
            file: self.file.clone(),
            path: node.path.clone(),
            name: node.key.clone(),
            project: project.map(Into::into),
            words,
            environment: environment.collect(),
            form,
            unwrapped_form: form,
            state,
            executable: None,
            is_on_configured_path: None,
        };
        if entry.state == State::Unguarded || entry.is_wrapped() {
            self.locate_guard(servers, all_files, &mut entry);
        }
        if let [first, rest @ ..] = entry.command()
            && form == CommandForm::Program
            && entry.is_wrapped()
            && self.split_command_line(first, rest).is_some()
        {
            entry.unwrapped_form = CommandForm::Line;
        }
        entry
    }

    /// Sets `executable` and `is_on_configured_path`, by searching for the guard as the host would.
    fn locate_guard(self, servers: &ServerSupport, all_files: &[HostFile], entry: &mut Entry) {
        let configured = self.configured_paths(servers, all_files, entry);
        let directory = self.file.folder.as_ref().unwrap_or(&self.env.paths.working_directory);
        let inherited = configured.is_empty().then(|| self.env.variable("PATH"));
        let search_paths = configured.iter().map(|path| Some(OsStr::new(path))).chain(inherited);
        // Which `PATH` the host uses depends on which of its config files it loads, so the program
        // counts as missing if any `PATH` lacks it. If all have it, the last one is used.
        let find = |word: &str| {
            let on_path = |path| self.env.program.find_executable(Path::new(word), path, directory);
            let found = search_paths.clone().map(on_path);
            found.find_or_last(|it| *it == Executable::Missing).unwrap_or(Executable::Missing)
        };
        entry.executable = entry.is_wrapped().then(|| find(&self.expand(&entry.words[0])));
        entry.is_on_configured_path =
            (!configured.is_empty()).then(|| find(GUARD_NAME) != Executable::Missing);
    }

    /// Each `PATH` that the host's files can give the entry, from lowest to highest precedence.
    fn configured_paths(
        self,
        servers: &ServerSupport,
        all_files: &[HostFile],
        entry: &Entry,
    ) -> Vec<String> {
        let own = entry.environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let own = own.map(|(_, value)| value.as_str());
        let merged = super::host_settings::merged_entries(servers, all_files, entry)
            .filter(|(file, _)| file.access != Access::OtherProject)
            // Some hosts merge same-named entries from several files. If this entry sets `PATH`,
            // the files of lower precedence are skipped, since their `PATH` can never apply.
            .skip_while(|(file, _)| own.is_some() && !file.is(&entry.file))
            .filter_map(|(_, node)| node.get(servers.environment_key)?.text_at("PATH"));
        own.into_iter().chain(merged).map(|text| self.expand(text)).collect()
    }

    fn words(self, servers: &ServerSupport, node: &Node) -> (Vec<String>, CommandForm) {
        let items = |key: &str| -> Vec<String> {
            let list = node.get(key).filter(|list| list.kind == Kind::List);
            let items = list.into_iter().flat_map(|list| &list.children);
            items.map(|item| item.text().unwrap_or(self.file.config.literal(item)).into()).collect()
        };
        if servers.form == CommandForm::List {
            return (items("command"), CommandForm::List);
        }
        let Some(command) = node.text_at("command") else {
            return (Vec::new(), CommandForm::Program);
        };
        let arguments = items("args");
        match self.split_command_line(command, &arguments) {
            // `command` is a whole line, such as `npx slop-mcp` or `slop-mcp-guard -- npx slop-mcp`.
            Some(line)
                if line.iter().any(|word| word == "--")
                    || !self.env.program.is_named_by(&line[0]) =>
            {
                ([line, arguments].concat(), CommandForm::Line)
            }
            // `command` is only the guard's path, in quotes because it has spaces. The quotes are
            // dropped.
            Some(line) if line.len() == 1 => ([line, arguments].concat(), CommandForm::Program),
            _ => ([vec![command.into()], arguments].concat(), CommandForm::Program),
        }
    }

    /// Splits `command` into words, if it has a space and runs slop-mcp or the guard. An existing
    /// path that merely contains spaces is not split. Nor is a `command` in TOML, because `install`
    /// can edit a whole command line only in JSON.
    fn split_command_line(self, command: &str, arguments: &[String]) -> Option<Vec<String>> {
        let may_be_line = self.file.config.format == Format::Json && command.contains(' ');
        if !may_be_line || Path::new(&self.expand(command)).exists() {
            return None;
        }
        let line = split_at_blanks(command);
        let is_ours = self.env.program.is_named_by(line.first()?)
            || self.runs_slop_mcp(&[&line, arguments].concat());
        is_ours.then_some(line)
    }

    /// Classifies an entry by its command. If the command runs neither the guard nor slop-mcp, the
    /// state is guessed from the entry's `name` and all of its strings (`texts`).
    fn state(self, words: &[String], name: &str, texts: &[&str]) -> State {
        let (guard, expanded) = (&self.env.program, self.expand_all(words));
        let command_at = words.iter().position(|word| word == "--").map(|at| at + 1);
        match command_at.filter(|at| (2..words.len()).contains(at)) {
            Some(command_at) if guard.is_named_by(&words[0]) => {
                let flags = Flags::parse(&words[1..command_at - 1]).ok().map(Box::new);
                State::Wrapped { command_at, flags }
            }
            _ if shell::runs(&expanded, &|launch| guard.is_named_by(launch.name)) => {
                State::GuardedByHand
            }
            _ if shell::serves_on_a_port(words) || shell::serves_on_a_port(&expanded) => {
                State::OnPort
            }
            _ if self.runs_slop_mcp(words) => State::Unguarded,
            _ => self.guess_state(!words.is_empty(), name, &self.expand_all(texts)),
        }
    }

    /// Guesses the state of an entry whose command is not understood, from the words in the entry.
    fn guess_state(self, has_command: bool, name: &str, texts: &[String]) -> State {
        let mut pieces = texts.iter().flat_map(|text| text.split([' ', '"', '\'', ';']));
        let starts_something = has_command || texts.iter().any(|text| text.contains("://"));
        let is_named_slop_mcp = mentions_slop_mcp(name) && starts_something;
        let suggests_starting_slop_mcp = |piece: &str| {
            piece == "serve"
                || (mentions_slop_mcp(shell::program_name(piece)) && !Path::new(piece).is_dir())
        };
        if !is_named_slop_mcp && !texts.iter().any(|text| mentions_slop_mcp(text)) {
            State::Unrelated
        } else if !is_named_slop_mcp
            && has_command
            && !pieces.clone().any(suggests_starting_slop_mcp)
        {
            State::OnlyMentionsSlopMcp
        } else if pieces.any(|piece| self.env.program.is_named_by(piece))
            && pieces.any(|piece| piece == "--")
        {
            State::GuardedByHand
        } else {
            State::MayReachSlopMcp
        }
    }

    fn runs_slop_mcp(self, words: &[String]) -> bool {
        shell::runs(words, &shell::is_slop_mcp)
            || shell::runs(&self.expand_all(words), &shell::is_slop_mcp)
    }

    fn expand(self, text: &str) -> String {
        self.file.variables.expand(text, self.env)
    }

    fn expand_all(self, words: &[impl AsRef<str>]) -> Vec<String> {
        words.iter().map(|word| self.expand(word.as_ref())).collect()
    }
}
