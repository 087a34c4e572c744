//! The edits that put the guard before an entry's command, and take it away again.

use super::config::{Config, ConfigError, Format, Kind, Node, Splice};
use super::entry::{Entry, Form, State};
use super::quoting::join_with_blanks;
use crate::wire::json::quote;

/// Puts `prefix` before the command of an entry that has no guard.
pub fn wrap(config: &mut Config, entry: &Entry, prefix: &[String]) -> Result<(), ConfigError> {
    let node = entry.node(config).ok_or(ConfigError::Uneditable)?;
    let command = node.get("command").ok_or(ConfigError::Uneditable)?;
    let items: Vec<String> = prefix.iter().map(|word| quote(word)).collect();
    let splices = match entry.form {
        Form::List => vec![config.style().prepend(command, &items)],
        Form::Line => {
            let line = quote(&(join_with_blanks(prefix) + " "));
            vec![Splice::insert(command.span.start + 1, line[1..line.len() - 1].into())]
        }
        Form::Program => wrap_program(config, node, command, items)?,
    };
    config.apply(splices)
}

fn wrap_program(
    config: &Config,
    node: &Node,
    command: &Node,
    mut items: Vec<String>,
) -> Result<Vec<Splice>, ConfigError> {
    let mut splices = vec![Splice::replace(command, items.remove(0))];
    // The command moves as it is written, so that it can move back.
    items.push(config.literal(command).into());
    let key = if config.format == Format::Toml { "args =" } else { "\"args\":" };
    let (style, member) = (config.style(), format!("{key} [{}]", items.join(", ")));
    match node.get("args") {
        Some(list) if list.kind == Kind::List => splices.push(style.prepend(list, &items)),
        Some(_) => {
            return Err(ConfigError::WrongType {
                key: format!("{}.args", node.key),
                expected: "a list",
            });
        }
        None if node.kind == Kind::Section => splices.push(style.append_line(command, &member)),
        None => splices.extend(style.append(node, &member, None)),
    }
    Ok(splices)
}

/// Undoes [`wrap`].
pub fn unwrap(config: &mut Config, entry: &Entry) -> Result<(), ConfigError> {
    config.apply(unwrapping(config, entry).ok_or(ConfigError::Uneditable)?)
}

fn unwrapping(config: &Config, entry: &Entry) -> Option<Vec<Splice>> {
    let State::Guarded { command_at, .. } = entry.state else { return None };
    let (style, node) = (config.style(), entry.node(config)?);
    let command = node.get("command")?;
    match entry.form {
        Form::List => Some(vec![style.drop_first(command, command_at)?]),
        Form::Line => {
            let (start, dashes) = (command.span.start, " -- ");
            let end = start + config.literal(command).find(dashes)? + dashes.len();
            Some(vec![Splice::delete(start + 1..end)])
        }
        Form::Program => {
            let list = node.get("args")?;
            let original = config.literal(list.children.get(command_at - 1)?);
            let shortened = style.drop_first(list, command_at).map(|splice| vec![splice]);
            let mut splices = shortened.or_else(|| style.remove(node, list))?;
            splices.push(Splice::replace(command, original.into()));
            Some(splices)
        }
    }
}
