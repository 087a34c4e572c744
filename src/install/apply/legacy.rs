//! Versions 0.1.0 and 0.2.0 kept no receipt, but marked what they added. This reads their marks.
//!
//! Each mark is an extra space. Later versions write none, since `git diff --check` rejects a space
//! at the end of a line, and editors trim it.

use crate::install::config::{Config, Node};

/// What those versions first wrote into an empty or missing file. Its odd spaces identify it.
const INITIAL_TEXTS: [&str; 2] = ["{  }", "{ \n  \"version\": 1\n}"];

/// If those versions marked a list or an object as once empty, returns the white space that was
/// between its brackets then. The mark is a blank before the first item, as in `[ "first"`, or at
/// the end of the line above it.
pub fn closing_space<'c>(config: &'c Config, container: &Node) -> Option<&'c str> {
    let before = &config.text[container.span.start..container.children.first()?.start];
    let marked = before.rsplit_once('\n').map_or(before, |(line, _)| line.trim_end_matches('\r'));
    let original = marked.strip_suffix(' ')?;
    Some(&original[original.trim_end().len()..])
}

/// Whether one of those versions added the member, which it marked as in `"version":  1`.
pub fn is_added(config: &Config, member: &Node) -> bool {
    config.text[..member.span.start].ends_with(":  ")
}

/// If the file holds nothing but a starter, returns whether it was missing (true) or empty (false)
/// before `install`. A missing file got a line break after the starter, and an empty one did not.
pub fn was_missing(config: &Config) -> Option<bool> {
    let initial =
        Some(config.literal(&config.root)).filter(|outer| INITIAL_TEXTS.contains(outer))?;
    Some(config.text.strip_suffix('\n') == Some(initial))
}
