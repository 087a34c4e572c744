//! Versions 0.1.0 and 0.2.0 kept no receipt, but marked what they added. This reads their marks.
//!
//! Each mark is an extra space. Later versions write none, since `git diff --check` rejects a space
//! at the end of a line, and editors trim it.

use crate::install::config::{Config, Node};

/// The texts that those versions first wrote into an empty or missing file. The extra spaces tell
/// them from a user's text.
const INITIAL_TEXTS: [&str; 2] = ["{  }", "{ \n  \"version\": 1\n}"];

/// If the container was empty until 0.1.0 or 0.2.0 added to it, returns the white space that it had
/// between its brackets. They marked such a container with a space before the first item, as in `[
/// "first"`. If the item begins a line, the space ends the previous line.
pub fn closing_space<'c>(config: &'c Config, container: &Node) -> Option<&'c str> {
    let before = &config.text[container.span.start..container.children.first()?.start];
    let marked = before.rsplit_once('\n').map_or(before, |(line, _)| line.trim_end_matches('\r'));
    let original = marked.strip_suffix(' ')?;
    Some(&original[original.trim_end().len()..])
}

/// Whether 0.1.0 or 0.2.0 added the member. They put two spaces after its colon: `"version":  1`.
pub fn has_added_mark(config: &Config, member: &Node) -> bool {
    config.text[..member.span.start].ends_with(":  ")
}

/// If the root object is one of [`INITIAL_TEXTS`], returns whether the file was missing (true) or
/// empty (false) before `install`. Only a missing file got a line break after that text.
pub fn was_missing(config: &Config) -> Option<bool> {
    let initial =
        Some(config.literal(&config.root)).filter(|outer| INITIAL_TEXTS.contains(outer))?;
    Some(config.text.strip_suffix('\n') == Some(initial))
}
