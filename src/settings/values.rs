//! The kinds of value that a setting can have: a switch, a single value, or a list of globs.

use std::num::{NonZeroUsize, ParseIntError};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::DeserializeFromStr;

use crate::gate::policy::{Glob, PatternError, Source, ToolPattern, check_glob_size};

/// Implemented by the types that a flag can have: `bool`, `Option<T>` and `Vec<T>`.
pub trait FlagValue {
    /// The setting's type in a `Layer`, which holds the settings from one file or from the flags.
    /// This is `T` for a flag of type `Option<T>`, and otherwise the flag's own type.
    type InLayer;

    /// Returns `None` if the flag was not given, so that a value from a settings file applies.
    fn into_layer(self) -> Option<Self::InLayer>;
}

/// Accumulates one setting across its sources. `Given` is the type of the value in one source.
pub trait MergedValue<Given> {
    fn add(&mut self, value: Given, source: &Source);
}

/// A value and its source. Each `add` replaces the value, so the source that is merged last wins.
#[derive(Debug, Default)]
pub struct Chosen<T> {
    pub value: T,
    /// Where the value came from, or `None` if it is the default.
    pub source: Option<Source>,
}

/// A single value or one glob of a list, as the `policy` command shows it.
#[derive(Serialize)]
pub struct Row {
    pub key: String,
    pub value: Value,
    /// A file's path, `flag` or `default`.
    pub source: String,
}

/// The `[shell]` table of a file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "a [shell] table")]
pub struct ShellLayer {
    pub exempt: Vec<ServerPattern>,
}

/// A glob for a server's name or path. The shell hook lets commands start a matching server.
#[derive(Clone, Debug, PartialEq, DeserializeFromStr)]
pub struct ServerPattern(pub globset::Glob);

/// How records are written to stderr.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, argh::FromArgValue)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Json,
    Text,
}

/// The size in bytes of the largest message that is held in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct FrameLimit(pub NonZeroUsize);

impl FlagValue for bool {
    type InLayer = Self;

    fn into_layer(self) -> Option<Self> {
        self.then_some(true)
    }
}

impl<T> FlagValue for Option<T> {
    type InLayer = T;

    fn into_layer(self) -> Self {
        self
    }
}

impl<T> FlagValue for Vec<T> {
    type InLayer = Self;

    fn into_layer(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }
}

/// The command-line arguments that set `key` to `value`, such as `--deny a/b --deny c/d`.
pub fn flag_words(key: &str, value: &impl Serialize) -> Vec<String> {
    let flag = format!("--{key}");
    match to_json(value) {
        Value::Null | Value::Bool(false) => Vec::new(),
        Value::Bool(true) => vec![flag],
        Value::Array(items) => items.iter().flat_map(|item| flag_words(key, item)).collect(),
        Value::String(text) => vec![flag, text],
        number => vec![flag, number.to_string()],
    }
}

/// Converts `value` to JSON. If that fails, as for a non-UTF-8 path, the result is a JSON string
/// that holds the error message.
fn to_json(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|error| error.to_string().into())
}

impl<T, Given: Into<T>> MergedValue<Given> for Chosen<T> {
    fn add(&mut self, value: Given, source: &Source) {
        *self = Self { value: value.into(), source: Some(source.clone()) };
    }
}

/// Each source's globs are appended to those of the earlier sources.
impl MergedValue<Vec<ToolPattern>> for Vec<Glob> {
    fn add(&mut self, patterns: Vec<ToolPattern>, source: &Source) {
        // If several sources set `allow`, a tool must match a glob from each of them. So the globs
        // of one source share an id, `list`, which is the index of that source's first glob.
        let list = self.len();
        let glob = |pattern| Glob { pattern, source: source.clone(), list };
        self.extend(patterns.into_iter().map(glob));
    }
}

/// Turns a merged value into rows for the `policy` command.
pub trait Rows {
    fn rows(&self, key: &str) -> Vec<Row>;
}

impl<T: Serialize> Rows for Chosen<T> {
    fn rows(&self, key: &str) -> Vec<Row> {
        vec![Row::new(key, &self.value, self.source.as_ref())]
    }
}

impl Rows for Vec<Glob> {
    fn rows(&self, key: &str) -> Vec<Row> {
        self.iter().map(|glob| Row::new(key, &glob.pattern, Some(&glob.source))).collect()
    }
}

impl Row {
    pub fn new(key: &str, value: impl Serialize, source: Option<&Source>) -> Self {
        let source = source.map_or("default".into(), Source::to_string);
        Self { key: key.into(), value: to_json(value), source }
    }
}

impl Default for FrameLimit {
    fn default() -> Self {
        Self(const { NonZeroUsize::new(64 << 20).unwrap() })
    }
}

impl FromStr for FrameLimit {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

impl FromStr for ServerPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        check_glob_size(text)?;
        Ok(Self(globset::Glob::new(text.trim())?))
    }
}
