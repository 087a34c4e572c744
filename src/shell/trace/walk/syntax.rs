//! Parses shell code, and finds how much of it was parsed correctly.

use tree_sitter::{Node, Parser, Tree};

pub fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // Each non-ASCII byte is replaced by `x`, which keeps all offsets the same. This avoids a crash
    // in tree-sitter-bash, which passes non-ASCII code points to C's `isdigit`.
    let ascii: Vec<u8> =
        source.bytes().map(|byte| if byte.is_ascii() { byte } else { b'x' }).collect();
    parser.parse(ascii, None)
}

pub fn text<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

pub fn fields<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The offset up to which the tree can be trusted: the first syntax error, the first heredoc that
/// the parser ended too early, or else the end of `source`. After an error, the parser may mistake
/// a heredoc's text for commands.
pub fn well_parsed_end(tree: &Tree, source: &str) -> usize {
    // The tree is walked with a loop, since recursion could overflow the stack on deep nesting.
    let (mut pending, mut cursor, mut end) = (vec![tree.root_node()], tree.walk(), source.len());
    while let Some(node) = pending.pop() {
        if node.is_error() || node.is_missing() {
            end = end.min(node.start_byte());
        } else if node.kind() == "heredoc_redirect" {
            end = end.min(early_heredoc_end(node, source).unwrap_or(end));
        }
        pending.extend(node.children(&mut cursor));
    }
    end
}

/// Where the parser ended this heredoc too early, if it did. The parser ends a heredoc at any line
/// that begins with the delimiter, even after blanks. A shell ends it only at a line that holds
/// nothing but the delimiter.
fn early_heredoc_end(heredoc: Node<'_>, source: &str) -> Option<usize> {
    let part = |kind: &str| child(heredoc, kind);
    let end = part("heredoc_end")?.start_byte();
    let delimiter = text(part("heredoc_start")?, source).replace(['\'', '"', '\\'], "");
    let line_start =
        source.as_bytes()[..end].iter().rposition(|byte| *byte == b'\n').map(|at| at + 1);
    let line = source[line_start.unwrap_or(0)..].lines().next().unwrap_or_default();
    let line = if part("<<-").is_some() { line.trim_start_matches('\t') } else { line };
    (line != delimiter).then_some(end)
}
