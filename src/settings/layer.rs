//! What one source sets: the user's file, the project's, or the flags.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

use super::flags::Flags;
use super::log_format::LogFormat;
use crate::gate::policy::{PatternError, ToolPattern, check_glob_size};
use crate::gate::settings::Discovery;

/// The keys of [`Layer`], as a file spells them.
pub const KEYS: &[&str] = &[
    "discovery",
    "assist",
    "announce",
    "observe",
    "rpc-errors",
    "deny",
    "allow",
    "ask",
    "exempt",
    "audit-file",
    "log-format",
    "max-frame-bytes",
    "shell",
];
pub const SHELL_KEYS: &[&str] = &["exempt"];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layer {
    pub discovery: Option<Parsed<Discovery>>,
    pub assist: Option<bool>,
    pub announce: Option<bool>,
    pub observe: Option<bool>,
    pub rpc_errors: Option<bool>,
    pub deny: Globs<ToolPattern>,
    /// An empty list is kept apart from none, because it earns a warning.
    pub allow: Option<Globs<ToolPattern>>,
    pub ask: Globs<ToolPattern>,
    pub exempt: Globs<ToolPattern>,
    pub audit_file: Option<PathBuf>,
    pub log_format: Option<Parsed<LogFormat>>,
    #[serde(deserialize_with = "byte_count")]
    pub max_frame_bytes: Option<NonZeroUsize>,
    pub shell: ShellLayer,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [shell] table")]
pub struct ShellLayer {
    pub exempt: Globs<ServerPattern>,
}

/// A glob for the name or path of a server that the shell may start.
#[derive(Debug)]
pub struct ServerPattern(pub globset::Glob);

/// A value that a file gives as the same text as its flag does.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<T>(pub T);

#[derive(Debug)]
pub struct Globs<T>(pub Vec<T>);

impl Layer {
    /// The mode that this source chooses, in either spelling.
    pub fn discovery_mode(&self) -> Option<Discovery> {
        let by_switch = |assist| if assist { Discovery::Assist } else { Discovery::Strict };
        self.discovery.map(|Parsed(mode)| mode).or(self.assist.map(by_switch))
    }
}

impl From<Flags> for Layer {
    fn from(flags: Flags) -> Self {
        // A switch that is not given leaves the choice to the files.
        Self {
            discovery: flags.discovery_mode().map(Parsed),
            assist: None,
            announce: flags.announce.then_some(true),
            observe: flags.observe.then_some(true),
            rpc_errors: flags.rpc_errors.then_some(true),
            deny: Globs(flags.deny),
            allow: Some(Globs(flags.allow)),
            ask: Globs(flags.ask),
            exempt: Globs(flags.exempt),
            audit_file: flags.audit_file,
            log_format: flags.log_format.map(Parsed),
            max_frame_bytes: flags.max_frame_bytes,
            shell: ShellLayer::default(),
        }
    }
}

/// serde's own error asks for "a nonzero usize".
fn byte_count<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<NonZeroUsize>, D::Error> {
    Option::deserialize(deserializer)
        .map_err(|_| de::Error::custom("expected a number of bytes above 0, such as 67108864"))
}

impl FromStr for ServerPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        check_glob_size(text)?;
        Ok(Self(globset::Glob::new(text)?))
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(TextVisitor(PhantomData))
    }
}

/// An error raised in a visitor points at the one value. A later one points at its whole list.
struct TextVisitor<T>(PhantomData<T>);

impl<T: FromStr<Err: Display>> de::Visitor<'_> for TextVisitor<T> {
    type Value = Parsed<T>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        text.parse().map(Parsed).map_err(E::custom)
    }
}

impl<T> Default for Globs<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// `Vec` would do, but for its error, which asks for "a sequence".
impl<'de, T: FromStr<Err: Display>> de::Visitor<'de> for Globs<T> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(r#"a list of globs in brackets: ["…"]"#)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Parsed(glob)) = items.next_element()? {
            self.0.push(glob);
        }
        Ok(self)
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Globs<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}
