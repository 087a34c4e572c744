//! Parses shell code, and finds how much of the tree can be trusted.

use tree_sitter::{Node, Parser, Tree};

pub fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // tree-sitter-bash passes whole code points to C's `isdigit`, which can crash on those outside
    // ASCII. So the parser gets a copy in which each such byte is an `x`. All offsets stay the
    // same.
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

/// The offset of the first syntax error, or of the first heredoc that the parser ended too early.
/// After that point the parser may take a heredoc's text for commands, so the hook ignores the rest
/// of the code.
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

/// Where the parser ended this heredoc too early, if it did. The parser stops at any line that
/// begins with the delimiter, even after blanks, while a shell needs it alone on its line.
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
