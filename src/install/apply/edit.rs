//! Applies a plan's edits to the text of one file, and leaves the rest of the text as it was.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::legacy;
use super::splice::{Source, Splice};
use crate::install::config::{Config, ConfigError, Format, Kind, Node};
use crate::install::hosts::CommandForm;
use crate::install::plan::Edit;
use crate::install::quoting::quote_and_join;
use crate::install::read::Original;
use crate::wire::json::quote;

const VERSION: &str = "version";

type Edited = Result<(), ConfigError>;

pub struct Editor<'o> {
    pub config: Config,
    /// The receipt's notes on how this file was before `install`. Edits read and update them.
    pub original: &'o mut Original,
}

impl Editor<'_> {
    /// Applies each distinct edit once. Two hosts that share the file can ask for the same edit.
    pub fn edit_all(&mut self, mut edits: Vec<&Edit>) -> Edited {
        // An edit finds its node by child indices, which a removal would shift. So removals come
        // last, and go from the end of the file backwards.
        edits.sort_by_key(|edit| match edit {
            Edit::Remove(path) => (1, Reverse(path.clone())),
            Edit::RemoveVersion => (2, Reverse(Vec::new())),
            _ => (0, Reverse(Vec::new())),
        });
        edits.into_iter().unique().try_for_each(|edit| self.edit(edit))
    }

    fn edit(&mut self, edit: &Edit) -> Edited {
        match edit {
            Edit::Wrap(entry, form, prefix) => self.wrap(entry, *form, prefix),
            Edit::Unwrap(entry, form, prefix_length) => self.unwrap(entry, *form, *prefix_length),
            Edit::Add(keys, name, value) => self.add(keys, name.as_deref(), value),
            Edit::Set(path, key, text) => match self.node(path).get(key) {
                Some(old) => self.splice(vec![Splice(old.span.clone(), quote(text))]),
                None => self.append(path, Some(key), &json!(text)),
            },
            Edit::Remove(path) => self.remove(path),
            Edit::AddVersion(version) => {
                self.original.lacked_version = true;
                self.add(&[], Some(VERSION), &json!(version))
            }
            Edit::RemoveVersion => self.remove_version(),
            Edit::SetHookFileText(text) => {
                self.splice(vec![Splice(0..self.config.text.len(), text.clone())])
            }
        }
    }

    fn wrap(&mut self, entry: &[usize], form: CommandForm, prefix: &[String]) -> Edited {
        let command_path = self.member_path(entry, "command")?;
        if let Ok(arguments) = self.member_path(entry, "args") {
            self.note_if_empty(&arguments);
        }
        let (source, node, command) = (self.source(), self.node(entry), self.node(&command_path));
        let mut items: Vec<String> = prefix.iter().map(|word| quote(word)).collect();
        if form == CommandForm::List {
            return self.splice(vec![source.prepend(command, &items)]);
        }
        if form == CommandForm::Line {
            let (line, at) = (quote(&(quote_and_join(prefix) + " ")), command.span.start + 1);
            return self.splice(vec![Splice(at..at, line[1..line.len() - 1].into())]);
        }
        let mut splices = vec![Splice(command.span.clone(), items.remove(0))];
        // The old command keeps its quoting in `args`, so that `unwrap` restores its bytes.
        items.push(self.config.literal(command).into());
        let key = if self.config.format == Format::Toml { "args =" } else { "\"args\":" };
        let member = format!("{key} [{}]", items.join(", "));
        match node.get("args") {
            Some(list) if list.kind == Kind::List => splices.push(source.prepend(list, &items)),
            Some(_) => return Err(ConfigError::WrongType(format!("{}.args", node.key), "a list")),
            None if node.kind == Kind::Section => {
                splices.push(source.append_line(command, &member))
            }
            None => splices.extend(source.append(node, &member, None)),
        }
        self.splice(splices)
    }

    fn unwrap(&mut self, entry: &[usize], form: CommandForm, prefix_length: usize) -> Edited {
        let command_path = self.member_path(entry, "command")?;
        let command = self.node(&command_path);
        match form {
            CommandForm::List => self.remove_items(&command_path, 0..prefix_length),
            CommandForm::Line => {
                let dashes =
                    self.config.literal(command).find(" -- ").ok_or(ConfigError::Uneditable)?;
                let start = command.span.start;
                self.splice(vec![Splice(start + 1..start + dashes + " -- ".len(), String::new())])
            }
            CommandForm::Program => {
                let arguments = self.member_path(entry, "args")?;
                let moved = self
                    .node(&arguments)
                    .children
                    .get(prefix_length - 1)
                    .ok_or(ConfigError::Uneditable)?;
                self.splice(vec![Splice(command.span.clone(), self.config.literal(moved).into())])?;
                self.remove_items(&arguments, 0..prefix_length)
            }
        }
    }

    fn add(&mut self, keys: &[String], name: Option<&str>, value: &Value) -> Edited {
        if self.config.root.kind == Kind::Other {
            self.original.was_blank = true;
            let is_new_file = self.original.made_folders.is_some();
            let newline = if is_new_file { "\n" } else { "" };
            let end = self.config.text.len();
            self.splice(vec![Splice(end..end, ["{}", newline].concat())])?;
        }
        if let Some(container) = self.config.root.at(keys) {
            return self.append(&container.path.clone(), name, value);
        }
        let (last, outer) = keys.split_last().ok_or(ConfigError::Uneditable)?;
        self.add(outer, Some(last), &name.map_or(json!([value]), |name| json!({name: value})))
    }

    /// Appends `value` to the JSON list at `path`. If `name` is given, `path` is an object, and
    /// `value` is added under that key.
    fn append(&mut self, path: &[usize], name: Option<&str>, value: &Value) -> Edited {
        self.note_if_empty(path);
        let (source, container) = (self.source(), self.node(path));
        let (kind, expected) = name.map_or((Kind::List, "a list"), |_| (Kind::Table, "an object"));
        if container.kind != kind {
            return Err(ConfigError::WrongType(self.keys(path).join("."), expected));
        }
        // `indent` is `None` if the new item goes on the same line as the text before it.
        let own_line =
            |item: &Node| source.begins_line(item.start).then(|| source.indent(item.start));
        let indent_step = self.config.root.children.first().map_or(Some("  "), own_line);
        let indent = match container.children.last() {
            Some(last) => own_line(last).map(String::from),
            // An empty container has no style to copy, so the file's first key sets the style.
            None => indent_step
                .map(|indent_step| [source.indent(container.span.start), indent_step].concat()),
        };
        let text = match &indent {
            Some(indent) => pretty(value, indent_step.unwrap_or("  "))
                .replace('\n', &[source.newline(), indent].concat()),
            None => value.to_string(),
        };
        let item = name.map(|name| quote(name) + ": ").unwrap_or_default() + &text;
        self.splice(source.append(container, &item, indent.as_deref()))
    }

    fn remove(&mut self, path: &[usize]) -> Edited {
        let (at, container) = path.split_last().ok_or(ConfigError::Uneditable)?;
        self.remove_items(container, *at..at + 1)
    }

    /// Removes items from a list or an object. If that empties the container, it is removed too,
    /// unless it is the root, holds a comment, or was already there and empty before `install`.
    /// From a TOML section, only one key is removed at a time, and the section stays.
    fn remove_items(&mut self, path: &[usize], positions: Range<usize>) -> Edited {
        let (source, container) = (self.source(), self.node(path));
        if container.kind == Kind::Section {
            return self.splice(vec![source.remove_line(&container.children[positions.start])]);
        }
        if positions.len() < container.children.len() {
            return self.splice(source.remove(container, positions));
        }
        let keys = self.keys(path);
        // A container was there and empty before `install` if the receipt lists it, or if an old
        // version of the guard marked it with an extra space (see `legacy.rs`).
        let noted = self.original.empty_containers.iter().find(|(noted, _)| *noted == keys);
        let space = noted
            .and_then(|(_, space)| space.as_deref())
            .or(legacy::original_spacing(&self.config, container));
        let stays = path.is_empty()
            || noted.is_some()
            || space.is_some()
            || source.comments(container.span.clone()).next().is_some();
        if stays { self.splice(vec![source.clear(container, space)]) } else { self.remove(path) }
    }

    /// Removes a hooks file's `version` key if `install` added it, unless the key is still needed.
    fn remove_version(&mut self) -> Edited {
        let Ok(path) = self.member_path(&[], VERSION) else { return Ok(()) };
        let is_added =
            self.original.lacked_version || legacy::has_added_mark(&self.config, self.node(&path));
        // `install` adds `version` after the existing keys. So if it comes first, as in
        // `{"version": 1, "hooks": {}}`, the file had no keys before.
        let file_had_no_keys = path == [0];
        // Keys that the user has since added to such a file may rely on `version`.
        let is_needed = file_had_no_keys && self.config.root.children.len() > 1;
        if is_added && !is_needed { self.remove(&path) } else { Ok(()) }
    }

    fn note_if_empty(&mut self, path: &[usize]) {
        let (keys, container) = (self.keys(path), self.node(path));
        if container.children.is_empty() && matches!(container.kind, Kind::List | Kind::Table) {
            let space = self.source().closing_space(container).to_owned();
            self.original.empty_containers.retain(|(noted, _)| *noted != keys);
            self.original.empty_containers.push((keys, Some(space)));
        }
    }

    /// Applies the splices, which must not overlap. If the result would not parse, nothing changes.
    fn splice(&mut self, mut splices: Vec<Splice>) -> Edited {
        splices.sort_by_key(|Splice(range, _)| range.start);
        let mut text = self.config.text.clone();
        for Splice(range, replacement) in splices.into_iter().rev() {
            text.replace_range(range, &replacement);
        }
        self.config =
            Config::parse(self.config.format, text).map_err(|_| ConfigError::Uneditable)?;
        Ok(())
    }

    fn source(&self) -> Source<'_> {
        Source(&self.config.text)
    }

    fn node(&self, path: &[usize]) -> &Node {
        self.config.root.follow(path)
    }

    fn member_path(&self, path: &[usize], key: &str) -> Result<Vec<usize>, ConfigError> {
        Ok(self.node(path).get(key).ok_or(ConfigError::Uneditable)?.path.clone())
    }

    fn keys(&self, path: &[usize]) -> Vec<String> {
        (1..=path.len()).map(|depth| self.node(&path[..depth]).key.clone()).collect()
    }
}

fn pretty(value: &Value, indent_step: &str) -> String {
    let mut out = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent_step.as_bytes());
    // Writing a `Value` to memory cannot fail.
    let _ = value.serialize(&mut Serializer::with_formatter(&mut out, formatter));
    String::from_utf8(out).unwrap_or_default()
}
