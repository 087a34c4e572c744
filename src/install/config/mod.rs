//! A host's config file, edited in memory so that all else in it stays as it was.

mod file;
mod splice;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};
pub use splice::{Source, Splice};
pub use tree::{Kind, Node};

use crate::wire::json::quote;

const BOM: &str = "\u{feff}";
/// What a JSON file is begun from. No formatter writes these blanks, so a file that comes back to
/// this was made here, and is removed.
const SEED: &str = "{  }";
/// Cursor's hooks need a version.
pub const VERSIONED_SEED: &str = "{ \n  \"version\": 1\n}";

/// Completes the sentence "FILE: …".
pub type Trouble = String;

pub struct Config {
    pub root: Node,
    path: PathBuf,
    text: String,
    bom: &'static str,
    on_disk: Option<Vec<u8>>,
    edited: bool,
}

impl Config {
    /// A missing file is an empty config.
    pub fn read(path: &Path) -> Result<Self, Trouble> {
        let on_disk = file::read(path).map_err(|error| format!("cannot be read: {error}"))?;
        let bytes = on_disk.as_deref().unwrap_or_default();
        let text = str::from_utf8(crate::text::strip_bom(bytes))
            .map_err(|error| format!("is not UTF-8 at byte {}", error.valid_up_to()))?;
        let bom = if text.len() < bytes.len() { BOM } else { "" };
        let (root, text) = (parse(path, text)?, text.to_owned());
        Ok(Self { path: path.into(), root, text, bom, on_disk, edited: false })
    }

    pub fn is_toml(&self) -> bool {
        is_toml(&self.path)
    }

    pub fn source(&self) -> Source<'_> {
        Source(&self.text)
    }

    /// A value as it is written.
    pub fn literal(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    /// Whether the value under `keys` is written as `literal`.
    pub fn is_set(&self, keys: &[&str], literal: &str) -> bool {
        self.root.at(keys).is_some_and(|node| self.literal(node) == literal)
    }

    /// Takes splices that do not overlap. If the result would not parse, nothing changes.
    pub fn apply(&mut self, mut splices: Vec<Splice>) -> Result<(), Trouble> {
        if splices.is_empty() {
            return Ok(());
        }
        splices.sort_by_key(|splice| splice.range.start);
        let (mut text, mut at) = (String::with_capacity(self.text.len()), 0);
        for splice in splices {
            text.extend([self.text.get(at..splice.range.start).unwrap_or_default(), &splice.text]);
            at = splice.range.end;
        }
        text += &self.text[at..];
        self.root = parse(&self.path, &text)
            .map_err(|_| "is written in a form that has to be edited by hand".to_owned())?;
        (self.text, self.edited) = (text, true);
        Ok(())
    }

    /// Gives a JSON file that holds nothing yet its outer object.
    pub fn begin(&mut self, seed: &str) -> Result<(), Trouble> {
        if self.root.kind != Kind::Other {
            return Ok(());
        }
        let (end, newline) = (self.text.len(), if self.on_disk.is_none() { "\n" } else { "" });
        self.apply(vec![Splice { range: end..end, text: [seed, newline].concat() }])
    }

    /// Adds `value` to the JSON list under `keys`, or with a `name` to the object there.
    pub fn add(&mut self, keys: &[&str], name: Option<&str>, value: Value) -> Result<(), Trouble> {
        self.begin(SEED)?;
        let Some(container) = self.root.at(keys) else {
            let value = name.map_or_else(|| json!([value]), |name| json!({name: value}));
            let (last, outer) = keys.split_last().map(|(a, b)| (*a, b)).unwrap_or_default();
            return self.add(outer, Some(last), value);
        };
        let (kind, wanted) = name.map_or((Kind::List, "a list"), |_| (Kind::Table, "an object"));
        if container.kind != kind {
            return Err(format!("has \"{}\", which is not {wanted}", keys.join(".")));
        }
        let (source, unit) = (self.source(), self.indent_unit());
        let indent = match container.children.last() {
            Some(last) => source.begins_line(last.start).then(|| source.indent(last.start).into()),
            None => unit.map(|unit| [source.indent(container.span.start), unit].concat()),
        };
        let text = match &indent {
            Some(indent) => pretty(&value, unit.unwrap_or("  "))
                .replace('\n', &[source.newline(), indent].concat()),
            None => value.to_string(),
        };
        let item = name.map(|name| quote(name) + ": ").unwrap_or_default() + &text;
        self.apply(source.append(container, &item, indent.as_deref()))
    }

    /// Removes each node that `find` gives, and returns how many.
    pub fn remove_all(&mut self, find: impl Fn(&Node) -> Option<&Node>) -> Result<usize, Trouble> {
        let mut count = 0;
        while let Some(node) = find(&self.root) {
            self.apply(self.removal(node))?;
            count += 1;
        }
        Ok(count)
    }

    /// Takes out a node of a JSON file, and what was made only to hold it.
    pub fn removal(&self, node: &Node) -> Vec<Splice> {
        let whole = || vec![Splice::replace(&self.root, "{}".into())];
        self.removal_from(&self.root, node).unwrap_or_else(whole)
    }

    /// `None` if `container` is to go as well.
    fn removal_from(&self, container: &Node, node: &Node) -> Option<Vec<Splice>> {
        let child = container.children.iter().find(|it| it.span.contains(&node.span.start))?;
        let within = (!std::ptr::eq(child, node)).then(|| self.removal_from(child, node)).flatten();
        within.or_else(|| self.source().remove(container, child))
    }

    /// `None` for a file that is all on one line.
    fn indent_unit(&self) -> Option<&str> {
        let Some(first) = self.root.children.first() else { return Some("  ") };
        self.source().begins_line(first.start).then(|| self.source().indent(first.start))
    }

    pub fn save(&self) -> Result<(), Trouble> {
        if !self.edited {
            return Ok(());
        }
        // Undoes `begin`, where nothing but its seed is left.
        let seed = Some(self.literal(&self.root))
            .filter(|outer| [SEED, VERSIONED_SEED].contains(outer) && !self.path.is_symlink());
        let saved = if seed.is_some_and(|seed| self.text == format!("{seed}\n")) {
            fs::remove_file(&self.path)
        } else {
            let text = seed.and_then(|seed| self.text.strip_suffix(seed)).unwrap_or(&self.text);
            let new = [self.bom, text].concat();
            file::replace(&self.path, self.on_disk.as_deref(), new.as_bytes())
        };
        saved.map_err(|error| format!("cannot be written: {error}"))
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "toml")
}

fn parse(path: &Path, text: &str) -> Result<Node, Trouble> {
    let parsed = if is_toml(path) { tree::toml(text) } else { tree::json(text) };
    parsed.map_err(|(problem, at)| {
        let before = text.get(..at).unwrap_or(text);
        let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
        let line = before.matches('\n').count() + 1;
        format!("does not parse at line {line}, column {column}: {problem}")
    })
}

fn pretty(value: &Value, unit: &str) -> String {
    let mut out = Vec::new();
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    // Writing a `Value` to memory cannot fail.
    let _ = value.serialize(&mut Serializer::with_formatter(&mut out, formatter));
    String::from_utf8_lossy(&out).into()
}
