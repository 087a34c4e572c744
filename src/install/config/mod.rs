//! A host's config file, edited in memory so that all else in it stays as it was.

mod splice;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};
pub use splice::{Splice, Style};
pub use tree::{Kind, Node};

use super::disk;
use crate::wire::json::quote;

const BOM: &str = "\u{feff}";
/// What a JSON file is begun from. No formatter writes these blanks, so a file that comes back to
/// this was made here, and is removed.
const SEED: &str = "{  }";
/// What version 0.1.0 began a file from where the host wants a version.
const VERSIONED_SEED: &str = "{ \n  \"version\": 1\n}";

/// Each message completes a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot be read: {0}")]
    Read(io::Error),
    #[error("cannot be written: {0}")]
    Write(io::Error),
    #[error("is not UTF-8 at byte {0}")]
    Encoding(usize),
    #[error("does not parse at line {line}, column {column}: {problem}")]
    Syntax { line: usize, column: usize, problem: String },
    #[error("has \"{key}\", which is not {expected}")]
    WrongType { key: String, expected: &'static str },
    #[error("is written in a form that has to be edited by hand")]
    Uneditable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Json,
    Toml,
    /// A script or a Markdown page, whose tree is empty.
    Text,
}

/// The keys that lead to a list or an object.
pub type KeyPath = Vec<String>;

pub struct Config {
    pub root: Node,
    pub format: Format,
    path: PathBuf,
    text: String,
    bom: &'static str,
    on_disk: Option<Vec<u8>>,
    /// The tree of what is on disk, once there are edits to save.
    before_edits: Option<Node>,
}

impl Config {
    /// A missing file is an empty config.
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let on_disk = disk::read(path).map_err(ConfigError::Read)?;
        let bytes = on_disk.as_deref().unwrap_or_default();
        let text = str::from_utf8(crate::text::strip_bom(bytes))
            .map_err(|error| ConfigError::Encoding(error.valid_up_to()))?;
        let bom = if text.len() < bytes.len() { BOM } else { "" };
        let format = match path.extension().and_then(|extension| extension.to_str()) {
            Some("toml") => Format::Toml,
            Some("js" | "md") => Format::Text,
            _ => Format::Json,
        };
        let (root, text) = (parse(format, text)?, text.to_owned());
        Ok(Self { root, format, path: path.into(), text, bom, on_disk, before_edits: None })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn style(&self) -> Style<'_> {
        Style(&self.text)
    }

    /// A value as it is written.
    pub fn literal(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    /// The node as a JSON value, with each string passed through `convert`.
    pub fn value(&self, node: &Node, convert: &dyn Fn(&str) -> String) -> Value {
        let children = node.children.iter();
        match &node.kind {
            Kind::Text(text) => convert(text).into(),
            Kind::List => children.map(|item| self.value(item, convert)).collect(),
            Kind::Table => {
                children.map(|member| (&member.key, self.value(member, convert))).collect()
            }
            _ => self.literal(node).parse().unwrap_or_default(),
        }
    }

    /// Takes splices that do not overlap. If the result would not parse, nothing changes.
    pub fn apply(&mut self, mut splices: Vec<Splice>) -> Result<(), ConfigError> {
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
        let root = parse(self.format, &text).map_err(|_| ConfigError::Uneditable)?;
        let old_root = std::mem::replace(&mut self.root, root);
        self.before_edits.get_or_insert(old_root);
        self.text = text;
        Ok(())
    }

    /// Replaces all of a text file. One that is left empty is removed.
    pub fn set_text(&mut self, text: String) -> Result<(), ConfigError> {
        self.apply(vec![Splice { range: 0..self.text.len(), text }])
    }

    /// Gives a JSON file that holds nothing yet its outer object.
    fn begin(&mut self) -> Result<(), ConfigError> {
        if self.root.kind != Kind::Other {
            return Ok(());
        }
        let newline = if self.on_disk.is_none() { "\n" } else { "" };
        self.apply(vec![Splice::insert(self.text.len(), [SEED, newline].concat())])
    }

    /// Adds a key to the outer object, marked by a second blank after its colon.
    pub fn add_marked(&mut self, key: &str, value: Value) -> Result<(), ConfigError> {
        self.add(&[], Some(key), value)?;
        let mark = self.root.get(key).map(|node| Splice::insert(node.span.start, " ".into()));
        self.apply(mark.into_iter().collect())
    }

    /// Undoes [`Self::add_marked`], unless the file had no keys then and has others now, which may
    /// rely on this one.
    pub fn remove_marked(&mut self, key: &str) -> Result<(), ConfigError> {
        let is_marked = |node: &&Node| self.text[..node.span.start].ends_with(":  ");
        let is_relied_on = matches!(&self.root.children[..], [first, _, ..] if first.key == key);
        let removal = self
            .root
            .get(key)
            .filter(|node| is_marked(node) && !is_relied_on)
            .map(|node| self.removal(node));
        self.apply(removal.unwrap_or_default())
    }

    /// Adds `value` to the JSON list under `keys`, or with a `name` to the object there.
    pub fn add(
        &mut self,
        keys: &[&str],
        name: Option<&str>,
        value: Value,
    ) -> Result<(), ConfigError> {
        self.begin()?;
        let Some(container) = self.root.at(keys) else {
            let value = name.map_or_else(|| json!([value]), |name| json!({name: value}));
            let (last, outer) =
                keys.split_last().map(|(last, outer)| (*last, outer)).unwrap_or_default();
            return self.add(outer, Some(last), value);
        };
        let (kind, expected) = name.map_or((Kind::List, "a list"), |_| (Kind::Table, "an object"));
        if container.kind != kind {
            return Err(ConfigError::WrongType { key: keys.join("."), expected });
        }
        let (style, unit) = (self.style(), self.indent_unit());
        let indent = match container.children.last() {
            Some(last) => style.begins_line(last.start).then(|| style.indent(last.start).into()),
            None => unit.map(|unit| [style.indent(container.span.start), unit].concat()),
        };
        let text = match &indent {
            Some(indent) => pretty(&value, unit.unwrap_or("  "))
                .replace('\n', &[style.newline(), indent].concat()),
            None => value.to_string(),
        };
        let item = name.map(|name| quote(name) + ": ").unwrap_or_default() + &text;
        self.apply(style.append(container, &item, indent.as_deref()))
    }

    /// Removes each node that `find` gives, and returns how many.
    pub fn remove_all(
        &mut self,
        find: impl Fn(&Node) -> Option<&Node>,
    ) -> Result<usize, ConfigError> {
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
        let child =
            container.children.iter().find(|child| child.span.contains(&node.span.start))?;
        let within = (!std::ptr::eq(child, node)).then(|| self.removal_from(child, node)).flatten();
        within.or_else(|| self.style().remove(container, child))
    }

    /// `None` for a file that is all on one line.
    fn indent_unit(&self) -> Option<&str> {
        let Some(first) = self.root.children.first() else { return Some("  ") };
        self.style().begins_line(first.start).then(|| self.style().indent(first.start))
    }

    /// Writes the edits. `once_empty` names the user's own lists and objects that were empty until
    /// an edit filled them, and is brought up to date. They stay even if a formatter has dropped
    /// their marks.
    pub fn save(&mut self, once_empty: &mut Vec<KeyPath>) -> Result<(), ConfigError> {
        let Some(before) = self.before_edits.take() else { return Ok(()) };
        for keys in once_empty.iter() {
            let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
            if let (Some(lost), None, [outer @ .., key]) =
                (before.at(&keys), self.root.at(&keys), &keys[..])
            {
                let empty = if lost.kind == Kind::List { json!([]) } else { json!({}) };
                self.add(outer, Some(key), empty)?;
            }
        }
        let had_outer_object = once_empty.iter().any(Vec::is_empty);
        let text = if had_outer_object { Some(self.text.as_str()) } else { self.without_seed() };
        let bytes = text.map(|text| [self.bom, text].concat().into_bytes());
        match &bytes {
            Some(bytes) => disk::replace(&self.path, self.on_disk.as_deref(), bytes),
            None => disk::remove(&self.path),
        }
        .map_err(ConfigError::Write)?;
        once_empty.extend(before.empty_containers());
        once_empty.retain(|keys| !self.root.under(keys).is_empty());
        (self.on_disk, self.before_edits) = (bytes, None);
        Ok(())
    }

    /// Undoes [`Self::begin`] where nothing but its seed is left. `None` if it made the file.
    fn without_seed(&self) -> Option<&str> {
        if self.format == Format::Text {
            return Some(self.text()).filter(|text| !text.is_empty());
        }
        let outer = self.literal(&self.root);
        if ![SEED, VERSIONED_SEED].contains(&outer) || self.path.is_symlink() {
            return Some(&self.text);
        }
        let was_made_here = self.text.strip_suffix('\n') == Some(outer);
        (!was_made_here).then(|| self.text.strip_suffix(outer).unwrap_or(&self.text))
    }
}

fn parse(format: Format, text: &str) -> Result<Node, ConfigError> {
    let parsed = match format {
        Format::Json => tree::json(text),
        Format::Toml => tree::toml(text),
        Format::Text => Ok(Node::default()),
    };
    parsed.map_err(|error| {
        let before = text.get(..error.at).unwrap_or(text);
        let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
        let line = before.matches('\n').count() + 1;
        ConfigError::Syntax { line, column, problem: error.problem }
    })
}

fn pretty(value: &Value, unit: &str) -> String {
    let mut out = Vec::new();
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    // Writing a `Value` to memory cannot fail.
    let _ = value.serialize(&mut Serializer::with_formatter(&mut out, formatter));
    String::from_utf8(out).unwrap_or_default()
}
