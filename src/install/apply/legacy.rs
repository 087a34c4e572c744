//! Reads the marks that versions 0.1.0 and 0.2.0 left in a config to show what they had added.
//!
//! Each mark is an extra space. Later versions write none, since `git diff --check` rejects a space
//! at the end of a line, and editors trim it.

use crate::install::config::{Config, Node};

/// What those versions wrote into an empty or missing file before they added hooks to it. The extra
/// spaces distinguish these texts from anything that a user wrote.
const INITIAL_TEXTS: [&str; 2] = ["{  }", "{ \n  \"version\": 1\n}"];

/// Recognises a list or object that was empty until an old `install` added to it, and returns the
/// white space that it held then, for `uninstall` to restore.
///
/// Those versions put one extra space before the item that they added. So `[]` became `[ "a"]`, for
/// which this returns `""`, and `[ ]` became `[  "a"]`, for which it returns `" "`.
pub fn original_spacing<'c>(config: &'c Config, container: &Node) -> Option<&'c str> {
    let before = &config.text[container.span.start..container.children.first()?.start];
    // If the first item is on its own line, the mark is at the end of the line before.
    let marked = before.rsplit_once('\n').map_or(before, |(line, _)| line.trim_end_matches('\r'));
    let original = marked.strip_suffix(' ')?;
    Some(&original[original.trim_end().len()..])
}

/// Whether 0.1.0 or 0.2.0 added the member. They put two spaces after its colon: `"version":  1`.
pub fn has_added_mark(config: &Config, member: &Node) -> bool {
    config.text[..member.span.start].ends_with(":  ")
}

/// Whether an old `install` created this file, or found it blank. Call this after `uninstall` has
/// removed the hooks, so that only one of [`INITIAL_TEXTS`] is left. The old `install` put a line
/// break after that text only in a file that it created.
///
/// Returns `None` if the file's JSON is not one of [`INITIAL_TEXTS`].
pub fn was_missing(config: &Config) -> Option<bool> {
    let initial =
        Some(config.literal(&config.root)).filter(|root_text| INITIAL_TEXTS.contains(root_text))?;
    Some(config.text.strip_suffix('\n') == Some(initial))
}
