//! Parses KDL 1, and reads a node's settings as loosely as slop-mcp's Go library does.

use kdl::{KdlDocument, KdlEntry, KdlNode, KdlValue};

/// slop-mcp accepts nothing deeper than two.
const MAX_DEPTH: usize = 4;

pub fn parse(text: &str) -> Option<KdlDocument> {
    flatten(text)?.parse().ok()
}

/// `text` without its comments, or `None` if it nests too deeply. The kdl crate recurses for each
/// `{` and `/-`, and for each `*` in a comment, so a file could otherwise overflow the stack.
fn flatten(text: &str) -> Option<String> {
    let mut flat = String::with_capacity(text.len());
    let mut rest = text;
    let mut depth: usize = 0;
    let mut follows_slashdash = false;
    while let Some(first) = rest.chars().next() {
        let (token, after) = rest.split_at(token_length(rest, first)?);
        rest = after;
        match token {
            _ if token.starts_with("//") || token.starts_with("/*") => {
                flat.push(' ');
                continue;
            }
            "/-" if follows_slashdash => return None,
            "{" if depth == MAX_DEPTH => return None,
            "{" => depth += 1,
            "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if !first.is_whitespace() && !matches!(first, '\\' | '\u{feff}') {
            follows_slashdash = token == "/-";
        }
        flat.push_str(token);
    }
    Some(flat)
}

/// The length of the comment, string, `/-` or single character that `text` starts with.
fn token_length(text: &str, first: char) -> Option<usize> {
    const LINE_ENDS: [char; 6] = ['\n', '\r', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
    match text.as_bytes() {
        [b'/', b'/', ..] => Some(text.find(LINE_ENDS).unwrap_or(text.len())),
        [b'/', b'*', ..] => comment_length(text.as_bytes()),
        [b'/', b'-', ..] => Some(2),
        [b'"', ..] => string_length(text.as_bytes()),
        [b'r', ..] if text[1..].trim_start_matches('#').starts_with('"') => {
            let quote = text.find('"')?;
            let end = format!("\"{}", &text[1..quote]);
            Some(quote + 1 + text[quote + 1..].find(&end)? + end.len())
        }
        _ => Some(first.len_utf8()),
    }
}

fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut length, mut open_comments): (usize, usize) = (2, 1);
    while open_comments > 0 {
        (length, open_comments) = match text.get(length..length + 2)? {
            b"/*" => (length + 2, open_comments + 1),
            b"*/" => (length + 2, open_comments - 1),
            _ => (length + 1, open_comments),
        };
    }
    Some(length)
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut length: usize = 1;
    loop {
        match text.get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

/// The nodes called `name`, in any letter case.
pub fn named<'d>(nodes: &'d [KdlNode], name: &str) -> impl Iterator<Item = &'d KdlNode> {
    nodes.iter().filter(move |node| node.name().value().eq_ignore_ascii_case(name))
}

pub fn children(node: &KdlNode) -> &[KdlNode] {
    node.children().map(KdlDocument::nodes).unwrap_or_default()
}

/// What a node defines: `say` in `cli "say" { … }`.
pub fn subject(node: &KdlNode) -> Option<String> {
    setting(node, "name").or_else(|| arguments(node).next().map(text))
}

/// A setting that has one value. The last one wins.
pub fn setting(node: &KdlNode, name: &str) -> Option<String> {
    list(node, name).pop()
}

/// Every value of a setting, which may be written `name="a"` or `{ name "a" "b"; }`.
pub fn list(node: &KdlNode, name: &str) -> Vec<String> {
    let is_named =
        |entry: &&KdlEntry| entry.name().is_some_and(|key| key.value().eq_ignore_ascii_case(name));
    let properties = node.entries().iter().filter(is_named).map(KdlEntry::value);
    properties.chain(named(children(node), name).flat_map(arguments)).map(text).collect()
}

/// The names of all of a node's settings, in lower case.
pub fn setting_names(node: &KdlNode) -> impl Iterator<Item = String> {
    let properties = node.entries().iter().filter_map(|entry| entry.name());
    let names = properties.chain(children(node).iter().map(KdlNode::name));
    names.map(|name| name.value().to_ascii_lowercase())
}

fn arguments(node: &KdlNode) -> impl Iterator<Item = &KdlValue> {
    node.entries().iter().filter(|entry| entry.name().is_none()).map(|entry| entry.value())
}

/// slop-mcp takes `8080` for `"8080"`, and `"true"` for `true`.
fn text(value: &KdlValue) -> String {
    value.as_string().map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay_whole() {
        let source = "\u{feff}/* a /* b */ { */ a \"// \\\" {\" r#\"/*\"}\\\"# // }\r\n/- b {\n}\n";
        let document = parse(source).unwrap();
        let [node] = document.nodes() else { panic!("{document}") };
        assert_eq!(arguments(node).map(text).collect::<Vec<_>>(), ["// \" {", "/*\"}\\"]);
    }

    #[test]
    fn nothing_overflows_the_stack() {
        for piece in ["a {", "/-", "/- \\\n", "/-\u{feff}", "a /-{", "/*", "\"", "}"] {
            assert!(parse(&piece.repeat(100_001)).is_none(), "{piece}");
        }
        assert!(parse(&format!("/*{}*/ a", "*".repeat(500_000))).is_some());
    }
}
