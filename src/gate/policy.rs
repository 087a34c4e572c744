//! What the user's globs say of a tool, or of a meta-tool's action.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::slop::Target;

#[derive(Debug, Default)]
pub struct Policy {
    pub deny: Vec<Glob>,
    /// A tool has to match one glob of each source that has any here.
    pub allow: Vec<Glob>,
    pub exempt: Vec<Glob>,
}

/// A pattern, and where the user wrote it.
#[derive(Clone, Debug)]
pub struct Glob {
    pub pattern: ToolPattern,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Flag,
    #[allow(dead_code)]
    File(PathBuf),
}

/// `SERVER/TOOL`, matched as one glob, since either name can hold a slash itself.
#[derive(Clone, Debug)]
pub struct ToolPattern(GlobMatcher);

/// Why a tool may not run.
#[derive(Clone, Copy, Debug)]
pub enum Denial<'p> {
    Matches(&'p Glob),
    NotAllowedBy(&'p Source),
}

impl Policy {
    pub fn denial(&self, target: &Target) -> Option<Denial<'_>> {
        if let Some(glob) = first_match(&self.deny, target) {
            return Some(Denial::Matches(glob));
        }
        let mut by_source = self.allow.chunk_by(|a, b| a.source == b.source);
        let unmatched = by_source.find(|globs| first_match(globs, target).is_none())?;
        Some(Denial::NotAllowedBy(&unmatched[0].source))
    }

    /// The glob that lets `target` run without discovery.
    pub fn exemption(&self, target: &Target) -> Option<&Glob> {
        first_match(&self.exempt, target)
    }
}

fn first_match<'p>(globs: &'p [Glob], target: &Target) -> Option<&'p Glob> {
    globs.iter().find(|glob| glob.pattern.matches(target))
}

impl Glob {
    pub fn from_flag(pattern: ToolPattern) -> Self {
        Self { pattern, source: Source::Flag }
    }
}

impl ToolPattern {
    pub fn matches(&self, target: &Target) -> bool {
        let matches =
            |Target { server, tool }: &Target| self.0.is_match(format!("{server}/{tool}"));
        target.aliases().iter().any(matches)
    }
}

impl FromStr for ToolPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains('/') || text.starts_with('/') || text.ends_with('/') {
            return Err("expected SERVER/TOOL, such as files/write_* or '*/delete_*'".into());
        }
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        Ok(Self(
            glob.map_err(|error| format!("not a valid glob: {}", error.kind()))?.compile_matcher(),
        ))
    }
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.glob().fmt(out)
    }
}

impl fmt::Display for Denial<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matches(Glob { pattern, source: Source::Flag }) => {
                write!(out, "--deny {pattern}")
            }
            Self::Matches(Glob { pattern, source: Source::File(path) }) => {
                write!(out, "deny \"{pattern}\" in {}", path.display())
            }
            Self::NotAllowedBy(Source::Flag) => write!(out, "no --allow matches it"),
            Self::NotAllowedBy(Source::File(path)) => {
                write!(out, "no allow in {} matches it", path.display())
            }
        }
    }
}
