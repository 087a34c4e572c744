//! The text of a host's config, and its parse tree.

mod tree;

use std::path::Path;

use serde_json::Value;
pub use tree::{Kind, Node, NodePath};

/// Each message completes a sentence that begins with the file's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot be read: {0}")]
    Read(String),
    #[error("cannot be written: {0}")]
    Write(String),
    #[error("is not UTF-8 at byte {0}")]
    Encoding(usize),
    #[error("does not parse at line {line}, column {column}: {problem}")]
    Syntax { line: usize, column: usize, problem: String },
    #[error("has \"{0}\", which is not {1}")]
    WrongType(String, &'static str),
    #[error("is written in a form that has to be edited by hand")]
    Uneditable,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Json,
    Toml,
    /// Any other file, such as JavaScript or Markdown. It is not parsed, so its tree is empty.
    Text,
}

#[derive(Clone, Default)]
pub struct Config {
    pub format: Format,
    pub text: String,
    pub root: Node,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("json" | "jsonc") => Self::Json,
            Some("toml") => Self::Toml,
            _ => Self::Text,
        }
    }
}

impl Config {
    pub fn parse(format: Format, text: String) -> Result<Self, ConfigError> {
        let mut root = match format {
            Format::Json => tree::json(&text)?,
            Format::Toml => tree::toml(&text)?,
            Format::Text => Node::default(),
        };
        root.set_paths();
        Ok(Self { format, text, root })
    }

    /// The text of a value as it stands in the file, with its quotes and escapes.
    pub fn literal(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    /// Converts a node of a JSON file to a `Value`, with each string passed through `convert`.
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
}
