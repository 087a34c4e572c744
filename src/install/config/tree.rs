//! A JSON or TOML config as one kind of tree, whose nodes know where they stand in the text.

use std::ops::Range;

use jsonc_parser::ast::Value as Jsonc;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml_edit::{Item, TableLike, Value as Toml};

use crate::wire::json::Json;

#[derive(Debug, Default)]
pub struct Node {
    /// Empty in a list.
    pub key: String,
    /// Where its key begins, or without one its value.
    pub start: usize,
    pub span: Range<usize>,
    pub kind: Kind,
    pub children: Vec<Node>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Text(String),
    List,
    Table,
    /// A TOML table that is written as lines, without braces.
    Section,
    #[default]
    Other,
}

/// What is wrong, and at which byte.
pub type SyntaxError = (String, usize);

impl Node {
    /// The last of repeated keys counts, as it does for the hosts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children.iter().rfind(|child| child.key == key)
    }

    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The children of the node under `keys`; none if it is missing.
    pub fn under(&self, keys: &[&str]) -> &[Self] {
        self.at(keys).map_or(&[], |node| &node.children)
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    fn new(span: Range<usize>, kind: Kind, children: Vec<Self>) -> Self {
        Self { key: String::new(), start: span.start, span, kind, children }
    }
}

/// Comments and trailing commas are accepted, since some hosts accept them.
pub fn json(source: &str) -> Result<Node, SyntaxError> {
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
    // The parser rejects half a surrogate pair, which hosts leave behind when they cut a prompt.
    let masked = source.replace("\\ud", "\\u0").replace("\\uD", "\\u0");
    let parsed = jsonc_parser::parse_to_ast(&masked, &CollectOptions::default(), &options)
        .map_err(|error| (error.kind().to_string(), error.range().start))?;
    match parsed.value.map(|value| from_json(&value, source)) {
        Some(root) if root.kind != Kind::Table => Err(("expected an object".into(), root.start)),
        None if !source.trim().is_empty() => Err(("expected an object".into(), source.len())),
        root => Ok(root.unwrap_or_default()),
    }
}

fn from_json(value: &Jsonc<'_>, source: &str) -> Node {
    let decoded = |at: Range<usize>, masked: &str| {
        Json::parse(&source[at]).and_then(Json::string).map_or_else(|| masked.into(), Into::into)
    };
    let span = value.start()..value.end();
    match value {
        Jsonc::StringLit(it) => {
            Node::new(span.clone(), Kind::Text(decoded(span, &it.value)), vec![])
        }
        Jsonc::Array(it) => Node::new(
            span,
            Kind::List,
            it.elements.iter().map(|it| from_json(it, source)).collect(),
        ),
        Jsonc::Object(it) => {
            let members = it.properties.iter().map(|it| Node {
                key: decoded(it.name.start()..it.name.end(), it.name.as_str()),
                start: it.start(),
                ..from_json(&it.value, source)
            });
            Node::new(span, Kind::Table, members.collect())
        }
        _ => Node::new(span, Kind::Other, vec![]),
    }
}

pub fn toml(source: &str) -> Result<Node, SyntaxError> {
    let document = toml_edit::Document::parse(source).map_err(|error| {
        (error.message().trim().to_owned(), error.span().map_or(0, |span| span.start))
    })?;
    Ok(from_toml(document.as_item()))
}

fn from_toml(item: &Item) -> Node {
    match item {
        Item::Table(table) => Node::new(0..0, Kind::Section, toml_members(table)),
        Item::Value(value) => from_toml_value(value),
        Item::None | Item::ArrayOfTables(_) => Node::default(),
    }
}

fn from_toml_value(value: &Toml) -> Node {
    let (kind, children) = match value {
        Toml::String(text) => (Kind::Text(text.value().clone()), vec![]),
        Toml::Array(items) => (Kind::List, items.iter().map(from_toml_value).collect()),
        Toml::InlineTable(table) if table.is_dotted() => (Kind::Section, toml_members(table)),
        Toml::InlineTable(table) => (Kind::Table, toml_members(table)),
        _ => (Kind::Other, vec![]),
    };
    // Dotted keys have no text of their own, and end with the last of their values.
    let end = children.last().map_or(0, |last| last.span.end);
    let span = value.span().filter(|_| kind != Kind::Section).unwrap_or(end..end);
    Node::new(span, kind, children)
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
