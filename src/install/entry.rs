//! A server's entry in a config, and what it has to do with slop-mcp.

use std::path::Path;

use super::config::{Config, Format, KeyPath, Kind, Node};
use super::host::{Servers, Shape};
use super::paths::Paths;
use super::program::{NAME, Program};
use super::quoting::split_at_blanks;
use super::source::{Access, Source};
use super::variables::Variables;
use crate::settings::Flags;
use crate::shell;

const SLOP_MCP: &str = "slop-mcp";

#[derive(Clone)]
pub struct Entry {
    pub source: Source,
    /// The keys of its table, and its position there. Names can be repeated.
    pub table: KeyPath,
    pub position: usize,
    pub name: String,
    /// The project that it is for, where the user's file holds it.
    pub project: Option<String>,
    /// Its command and arguments, as they are written.
    pub words: Vec<String>,
    pub form: Form,
    pub state: State,
    pub environment: Vec<(String, String)>,
    pub directory: Option<String>,
}

/// Where the first words of the command are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The program is in `command`, and the rest in `args`.
    Program,
    /// `command` holds a line of words.
    Line,
    /// `command` is a list.
    List,
}

#[derive(Clone, PartialEq, Eq)]
pub enum State {
    /// It starts slop-mcp without the guard.
    Bare,
    /// The guard stands before the command, which begins at word `command_at`. `flags` is `None`
    /// if this version cannot read them.
    Guarded {
        command_at: usize,
        flags: Option<Box<Flags>>,
    },
    /// It runs the guard, but not in a form or a file that `install` writes.
    GuardedByHand,
    /// It starts slop-mcp on a port, where the guard refuses to start.
    OnPort,
    /// It seems to start slop-mcp, in a way that is not understood.
    Unclear,
    /// It starts something else, and has slop-mcp's name in a path or a variable.
    Mentions,
    Unrelated,
}

/// What is needed to make sense of an entry.
#[derive(Clone, Copy)]
pub struct Reader<'r> {
    pub servers: &'static Servers,
    pub variables: Variables,
    pub paths: &'r Paths,
    pub program: &'r Program,
}

impl Reader<'_> {
    pub fn entries(self, config: &Config, source: &Source) -> Vec<Entry> {
        let key = self.servers.key;
        let mut tables = vec![(vec![key], None)];
        if let Some(projects_key) = self.servers.projects_key {
            for project in config.root.under(&[projects_key]) {
                tables.push((vec![projects_key, &project.key, key], Some(&project.key)));
            }
        }
        let mut entries = Vec::new();
        for (table, project) in tables {
            let nodes = config.root.under(&table).iter().enumerate();
            for (position, node) in nodes.filter(|(_, node)| !node.children.is_empty()) {
                let (words, form) = self.words(config, node);
                // Without a command, variables start nothing. They add to an entry in another file.
                let parts = node
                    .children
                    .iter()
                    .filter(|part| !words.is_empty() || part.key != self.servers.environment_key);
                let texts: Vec<&str> = parts.flat_map(Node::texts).collect();
                let state = match self.state(&words, &node.key, &texts) {
                    State::Guarded { .. } if source.access == Access::ReadOnly => {
                        State::GuardedByHand
                    }
                    state => state,
                };
                let variables = node.under(&[self.servers.environment_key]).iter();
                entries.push(Entry {
                    source: source.clone(),
                    table: table.iter().copied().map(String::from).collect(),
                    position,
                    name: node.key.clone(),
                    project: project.cloned(),
                    words,
                    form,
                    state,
                    environment: variables
                        .filter_map(|variable| {
                            Some((variable.key.clone(), variable.text()?.into()))
                        })
                        .collect(),
                    directory: node.text_at("cwd").map(Into::into),
                });
            }
        }
        entries
    }

    fn words(self, config: &Config, node: &Node) -> (Vec<String>, Form) {
        let items = |key: &str| -> Vec<String> {
            let list = node.get(key).filter(|list| list.kind == Kind::List);
            let items = list.into_iter().flat_map(|list| &list.children);
            items.map(|item| item.text().unwrap_or(config.literal(item)).into()).collect()
        };
        if self.servers.shape == Shape::List {
            return (items("command"), Form::List);
        }
        let Some(command) = node.text_at("command") else { return (Vec::new(), Form::Program) };
        let arguments = items("args");
        match self.line(command, &arguments).filter(|_| config.format == Format::Json) {
            Some(line) if line.iter().any(|word| word == "--") || !self.program.is(&line[0]) => {
                ([line, arguments].concat(), Form::Line)
            }
            // The guard's own path, in quotes.
            Some(line) if line.len() == 1 => ([line, arguments].concat(), Form::Program),
            _ => ([vec![command.into()], arguments].concat(), Form::Program),
        }
    }

    /// The words of `command`, if it is a line that runs slop-mcp and not a path with blanks.
    pub fn line(self, command: &str, arguments: &[String]) -> Option<Vec<String>> {
        if !command.contains(' ') || Path::new(&self.expand(command)).exists() {
            return None;
        }
        let line = split_at_blanks(command);
        let is_ours =
            self.program.is(line.first()?) || self.runs_slop_mcp(&[&line, arguments].concat());
        is_ours.then_some(line)
    }

    /// `texts` has every string in the entry.
    pub fn state(self, words: &[String], name: &str, texts: &[&str]) -> State {
        let command_at = words.iter().position(|word| word == "--").map(|at| at + 1);
        match command_at.filter(|at| (2..words.len()).contains(at)) {
            Some(command_at) if self.program.is(&words[0]) => {
                let flags = Flags::parse(&words[1..command_at - 1]).ok().map(Box::new);
                State::Guarded { command_at, flags }
            }
            _ if shell::runs(&self.expand_all(words), &|launch| self.program.is(launch.name)) => {
                State::GuardedByHand
            }
            _ if shell::serves_on_a_port(words) => State::OnPort,
            _ if self.runs_slop_mcp(words) => State::Bare,
            _ => self.state_of_unknown(words, name, texts),
        }
    }

    fn state_of_unknown(self, words: &[String], name: &str, texts: &[&str]) -> State {
        let texts: Vec<String> = texts.iter().map(|text| self.expand(text)).collect();
        let starts_something = !words.is_empty() || texts.iter().any(|text| text.contains("://"));
        if mentions_slop_mcp(name) && starts_something {
            return self.unclear_or_by_hand(&texts);
        }
        if !texts.iter().any(|text| mentions_slop_mcp(text)) {
            return State::Unrelated;
        }
        let pieces = || texts.iter().flat_map(|text| text.split([' ', '"', '\'', ';']));
        let is_program = |piece: &str| {
            mentions_slop_mcp(shell::program_name(piece)) && !Path::new(piece).is_dir()
        };
        if pieces().any(|piece| piece == "serve" || is_program(piece)) || words.is_empty() {
            self.unclear_or_by_hand(&texts)
        } else {
            State::Mentions
        }
    }

    /// Behind a launcher that is not known, the guard still shows by its name and its `--`.
    fn unclear_or_by_hand(self, texts: &[String]) -> State {
        let mut pieces = texts.iter().flat_map(|text| text.split([' ', '"', '\'']));
        let has_guard =
            pieces.any(|piece| self.program.is(piece)) && pieces.any(|piece| piece == "--");
        if has_guard { State::GuardedByHand } else { State::Unclear }
    }

    pub fn runs_slop_mcp(self, words: &[String]) -> bool {
        shell::runs(words, &shell::is_slop_mcp)
            || shell::runs(&self.expand_all(words), &shell::is_slop_mcp)
    }

    pub fn expand(self, text: &str) -> String {
        self.variables.expand(text, self.paths)
    }

    pub fn expand_all(self, words: &[String]) -> Vec<String> {
        words.iter().map(|word| self.expand(word)).collect()
    }
}

/// The guard's own name does not count.
pub fn mentions_slop_mcp(text: &str) -> bool {
    text.to_lowercase().replace('_', "-").replace(NAME, "").contains(SLOP_MCP)
}

impl Entry {
    pub fn node<'c>(&self, config: &'c Config) -> Option<&'c Node> {
        config.root.under(&self.table).get(self.position)
    }

    pub fn title(&self) -> String {
        let project = self.project.as_ref().map(|path| format!(" for {path}"));
        format!("\"{}\"{}", self.name, project.unwrap_or_default())
    }

    /// The command without the guard.
    pub fn command(&self) -> &[String] {
        match self.state {
            State::Guarded { command_at, .. } => &self.words[command_at..],
            _ => &self.words,
        }
    }

    pub fn flags(&self) -> Option<&Flags> {
        if let State::Guarded { flags, .. } = &self.state { flags.as_deref() } else { None }
    }

    /// Whether the guard is around it in the form that `install` writes.
    pub fn is_wrapped(&self) -> bool {
        matches!(self.state, State::Guarded { .. })
    }

    pub fn is_guarded(&self) -> bool {
        self.is_wrapped() || self.state == State::GuardedByHand
    }

    pub fn is_slop_mcp(&self) -> bool {
        !matches!(self.state, State::Mentions | State::Unrelated)
    }
}
