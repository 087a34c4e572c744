//! The entries in a config that start slop-mcp, and putting the guard around them.

use super::config::{Config, Kind, Node, Splice};
use super::guard::Guard;
use crate::shell;
use crate::wire::json::quote;

pub struct Entry<'c> {
    pub node: &'c Node,
    /// Claude Code keeps some projects' servers in the user's file.
    pub project: Option<&'c str>,
    /// Its command and arguments.
    pub words: Vec<String>,
    pub state: State,
    config: &'c Config,
    command: &'c Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Bare,
    /// slop-mcp's own command begins at this word.
    Wrapped(usize),
    /// Guarded, but not in the form that `install` writes.
    ByHand,
}

pub fn find<'c>(config: &'c Config, servers_key: &str, guard: &Guard) -> Vec<Entry<'c>> {
    let projects = config.root.under(&["projects"]).iter().map(|it| (it, Some(it.key.as_str())));
    let tables = [(&config.root, None)].into_iter().chain(projects);
    let servers = tables.flat_map(|(table, project)| {
        table.under(&[servers_key]).iter().map(move |node| (node, project))
    });
    servers.filter_map(|(node, project)| Entry::read(config, node, project, guard)).collect()
}

impl<'c> Entry<'c> {
    pub fn read(
        config: &'c Config,
        node: &'c Node,
        project: Option<&'c str>,
        guard: &Guard,
    ) -> Option<Self> {
        let command = node.get("command")?;
        let arguments =
            node.under(&["args"]).iter().map(|it| it.text().unwrap_or(config.literal(it)));
        let words: Vec<String> =
            [command.text()?].into_iter().chain(arguments).map(String::from).collect();
        let inner = words.iter().position(|it| it == "--").map(|at| at + 1);
        let state = match inner.filter(|at| *at < words.len()) {
            Some(at) if guard.is(&words[0]) => State::Wrapped(at),
            _ if shell::runs(&words, &|launch| guard.is(launch.name)) => State::ByHand,
            _ if shell::runs(&words, &shell::is_slop_mcp) => State::Bare,
            _ => return None,
        };
        Some(Self { node, project, words, state, config, command })
    }

    pub fn title(&self) -> String {
        let project = self.project.map(|path| format!(" for {path}")).unwrap_or_default();
        format!("\"{}\"{project}", self.node.key)
    }

    /// The guard's options, and the command that it is around.
    pub fn parts(&self) -> (&[String], &[String]) {
        match self.state {
            State::Wrapped(at) => (&self.words[1..at - 1], &self.words[at..]),
            State::Bare | State::ByHand => (&[], &self.words),
        }
    }

    pub fn environment(&self) -> Vec<(String, String)> {
        let variables = self.node.under(&["env"]).iter();
        variables.filter_map(|it| Some((it.key.clone(), it.text()?.into()))).collect()
    }

    /// The words that are to stand before slop-mcp's own command.
    pub fn wanted_prefix(&self, guard: &Guard, shared: bool) -> Vec<String> {
        let current = (self.state != State::Bare).then(|| self.words[0].as_str());
        guard.prefix(current, self.parts().0, shared)
    }

    /// Puts `prefix` before the command, in place of any that is there. `None` if it cannot.
    pub fn wrap(&self, prefix: &[String]) -> Option<Vec<Splice>> {
        let (source, arguments) = (self.config.source(), self.node.get("args"));
        let mut items: Vec<String> = prefix.iter().map(|word| quote(word)).collect();
        let mut splices = vec![Splice::replace(self.command, items.remove(0))];
        if let State::Wrapped(at) = self.state {
            let old = arguments?.children.get(..at - 1)?;
            let range = old.first()?.start..old.last()?.span.end;
            let text = items.join(&format!(",{}", source.gap_before(old.first()?)));
            splices.push(Splice { range, text });
            return Some(splices);
        }
        // The command moves as it is written, so that it can move back.
        items.push(self.config.literal(self.command).into());
        let key = if self.config.is_toml() { "args =" } else { "\"args\":" };
        let member = format!("{key} [{}]", items.join(", "));
        match arguments {
            Some(list) if list.kind == Kind::List => splices.push(source.prepend(list, &items)),
            Some(_) => return None,
            None if self.node.kind == Kind::Section => {
                splices.push(source.append_line(self.command, &member));
            }
            None => splices.extend(source.append(self.node, &member, None)),
        }
        Some(splices)
    }

    /// Undoes [`Self::wrap`]. `None` unless it is wrapped.
    pub fn restore(&self) -> Option<Vec<Splice>> {
        let State::Wrapped(at) = self.state else { return None };
        let (source, list) = (self.config.source(), self.node.get("args")?);
        let original = self.config.literal(list.children.get(at - 1)?);
        let shortened = source.drop_first(list, at).map(|splice| vec![splice]);
        let mut splices = shortened.or_else(|| source.remove(self.node, list))?;
        splices.push(Splice::replace(self.command, original.into()));
        Some(splices)
    }
}
