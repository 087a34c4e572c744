//! One tree type for both JSON and TOML configs. Each node records its byte range in the text.

use std::ops::Range;

use jsonc_parser::ast::Value as Jsonc;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml_edit::{Item, TableLike, Value as Toml};

use super::ConfigError;
use crate::wire::json::Json;

/// The child indices that lead from the root to a node.
pub type NodePath = Vec<usize>;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub path: NodePath,
    /// The items of a list have an empty key.
    pub key: String,
    /// The byte offset of the node's key, or of its value if it has no key.
    pub start: usize,
    /// The byte range of the value alone. For a `Section`, it is an empty range after the last
    /// value, or `0..0` if the section has none.
    pub span: Range<usize>,
    pub kind: Kind,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Text(String),
    Boolean(bool),
    List,
    /// A JSON object, or a TOML inline table.
    Table,
    /// A TOML `[table]`, a table of dotted keys, or an `[[array of tables]]`.
    Section,
    /// Any other value, such as a number. The root of a blank JSON file has this kind too, as does
    /// the root of a file that is neither JSON nor TOML.
    #[default]
    Other,
}

impl Node {
    /// The member with this key. If the key is repeated, the last one wins, as it does in hosts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children.iter().rfind(|child| child.key == key)
    }

    pub fn at(&self, keys: &[impl AsRef<str>]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key.as_ref()))
    }

    /// The children of the node under `keys`; none if it is missing.
    pub fn under(&self, keys: &[impl AsRef<str>]) -> &[Self] {
        self.at(keys).map_or(&[], |node| &node.children)
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub fn boolean_at(&self, keys: &[&str]) -> Option<bool> {
        if let Kind::Boolean(value) = self.at(keys)?.kind { Some(value) } else { None }
    }

    pub fn list_contains(&self, keys: &[&str], text: &str) -> bool {
        self.under(keys).iter().any(|item| item.text() == Some(text))
    }

    /// Every string in the node, at any depth.
    pub fn texts(&self) -> Vec<&str> {
        self.text().into_iter().chain(self.children.iter().flat_map(Self::texts)).collect()
    }

    /// The node at a path that was taken from this tree.
    pub fn follow(&self, path: &[usize]) -> &Self {
        path.iter().fold(self, |node, at| &node.children[*at])
    }

    fn new(span: Range<usize>, kind: Kind, children: Vec<Self>) -> Self {
        Self { start: span.start, span, kind, children, ..Self::default() }
    }

    pub(super) fn set_paths(&mut self) {
        for (at, child) in self.children.iter_mut().enumerate() {
            child.path = [&self.path[..], &[at]].concat();
            child.set_paths();
        }
    }
}

/// Parses JSON. Comments and trailing commas are accepted, since some hosts accept them.
pub fn json(source: &str) -> Result<Node, ConfigError> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let masked = mask_surrogates(source);
    let parsed = jsonc_parser::parse_to_ast(&masked, &CollectOptions::default(), &options)
        .map_err(|error| syntax_error(source, error.range().start, error.kind()))?;
    let no_object = |at| Err(syntax_error(source, at, "expected an object"));
    match parsed.value.map(|value| from_json(&value, source)) {
        Some(root) if root.kind != Kind::Table => no_object(root.start),
        None if !source.trim().is_empty() => no_object(source.len()),
        root => Ok(root.unwrap_or_default()),
    }
}

/// Hides surrogate escapes from the parser by turning `\ud83d` into `\u083d`. The parser rejects
/// half a surrogate pair, which Claude Code leaves in its config when it truncates past prompts.
/// The length stays the same, so `from_json` can still decode each string from the original text.
fn mask_surrogates(source: &str) -> String {
    source.replace("\\ud", "\\u0").replace("\\uD", "\\u0")
}

fn from_json(value: &Jsonc<'_>, source: &str) -> Node {
    let decoded = |at: Range<usize>, masked: &str| {
        Json::parse(&source[at]).and_then(Json::string).map_or_else(|| masked.into(), Into::into)
    };
    let span = value.start()..value.end();
    let (kind, children) = match value {
        Jsonc::StringLit(text) => (Kind::Text(decoded(span.clone(), &text.value)), vec![]),
        Jsonc::BooleanLit(boolean) => (Kind::Boolean(boolean.value), vec![]),
        Jsonc::Array(list) => {
            (Kind::List, list.elements.iter().map(|item| from_json(item, source)).collect())
        }
        Jsonc::Object(object) => {
            let members = object.properties.iter().map(|member| Node {
                key: decoded(member.name.start()..member.name.end(), member.name.as_str()),
                start: member.start(),
                ..from_json(&member.value, source)
            });
            (Kind::Table, members.collect())
        }
        _ => (Kind::Other, vec![]),
    };
    Node::new(span, kind, children)
}

pub fn toml(source: &str) -> Result<Node, ConfigError> {
    let document = toml_edit::Document::parse(source).map_err(|error| {
        syntax_error(source, error.span().unwrap_or_default().start, error.message().trim())
    })?;
    Ok(from_toml(document.as_item()))
}

fn from_toml(item: &Item) -> Node {
    let (kind, children) = match (item, item.as_value()) {
        (_, Some(Toml::String(text))) => (Kind::Text(text.value().clone()), vec![]),
        (_, Some(Toml::Boolean(boolean))) => (Kind::Boolean(*boolean.value()), vec![]),
        (_, Some(Toml::Array(list))) => (Kind::List, toml_items(list.clone())),
        (_, Some(Toml::InlineTable(it))) if !it.is_dotted() => (Kind::Table, toml_members(it)),
        (Item::ArrayOfTables(list), _) => (Kind::Section, toml_items(list.clone())),
        _ => item.as_table_like().map(|it| (Kind::Section, toml_members(it))).unwrap_or_default(),
    };
    // A section has no braces to delimit it, so its span is empty and sits after its last value.
    let end = children.last().map_or(0, |last| last.span.end);
    let span = item.span().filter(|_| kind != Kind::Section).unwrap_or(end..end);
    Node::new(span, kind, children)
}

fn toml_items(list: impl IntoIterator<Item: Into<Item>>) -> Vec<Node> {
    list.into_iter().map(|item| from_toml(&item.into())).collect()
}

fn toml_members(table: &dyn TableLike) -> Vec<Node> {
    let member = |(key, item): (&str, &Item)| Node {
        key: key.into(),
        start: table.key(key).and_then(|key| key.span()).map_or(0, |span| span.start),
        ..from_toml(item)
    };
    let mut members: Vec<Node> = table.iter().map(member).collect();
    members.sort_by_key(|member| member.span.end);
    members
}

fn syntax_error(source: &str, byte: usize, problem: impl ToString) -> ConfigError {
    let before = source.get(..byte).unwrap_or(source);
    let line = before.matches('\n').count() + 1;
    let column = before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1;
    ConfigError::Syntax { line, column, problem: problem.to_string() }
}
