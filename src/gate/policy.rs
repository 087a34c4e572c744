//! `--deny`, `--allow` and `--exempt`.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

use crate::slop::Target;

#[derive(Debug, Default)]
pub struct Policy {
    pub deny: Vec<ToolPattern>,
    pub allow: Vec<ToolPattern>,
    pub exempt: Vec<ToolPattern>,
}

/// `SERVER/TOOL`, matched as one glob, since either name can hold a slash itself.
#[derive(Clone, Debug)]
pub struct ToolPattern(GlobMatcher);

impl Policy {
    /// The reason why `target` may not run, if there is one.
    pub fn denial(&self, target: &Target) -> Option<String> {
        if let Some(pattern) = self.deny.iter().find(|pattern| pattern.matches(target)) {
            return Some(format!("--deny {pattern}"));
        }
        let allowed =
            self.allow.is_empty() || self.allow.iter().any(|pattern| pattern.matches(target));
        (!allowed).then(|| "no --allow matches it".into())
    }

    pub fn exempts(&self, target: &Target) -> bool {
        self.exempt.iter().any(|pattern| pattern.matches(target))
    }
}

impl ToolPattern {
    fn matches(&self, target: &Target) -> bool {
        target
            .aliases()
            .iter()
            .any(|Target { server, tool }| self.0.is_match(format!("{server}/{tool}")))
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
