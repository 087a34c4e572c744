//! Expands shell words without running anything. A part whose value is known only at run time, such
//! as `$(date)`, becomes `UNKNOWN`.

use tree_sitter::Node;

use super::syntax::{self, children};
use super::{Outcome, UNKNOWN, Walk};

impl<'t> Walk<'t, '_> {
    /// Expands a command's words. A word that is just one unquoted `$VARIABLE` or `$(…)` is split
    /// at blanks.
    pub(super) fn words(&mut self, nodes: &[Node<'t>]) -> Outcome<Vec<String>> {
        let mut words = Vec::new();
        for node in nodes {
            let text = self.word(*node)?;
            if matches!(node.kind(), "simple_expansion" | "expansion" | "command_substitution") {
                words.extend(text.split_ascii_whitespace().map(String::from));
            } else {
                words.push(text);
            }
        }
        Ok(words)
    }

    pub(super) fn word(&mut self, node: Node<'t>) -> Outcome<String> {
        self.descend(|walk| walk.expand(node))
    }

    fn expand(&mut self, node: Node<'t>) -> Outcome<String> {
        let text = syntax::text(node, self.source);
        let inner = |skip: usize| text.get(skip..text.len().saturating_sub(1)).unwrap_or_default();
        Ok(match node.kind() {
            "word" if text.starts_with("~/") => {
                let home = self.shell.variable("HOME").unwrap_or_else(|| "~".into());
                home + &unescape(&text[1..], |_| true)
            }
            "word" | "number" | "=" | "==" | "$" => unescape(text, |_| true),
            "raw_string" => inner(1).into(),
            "ansi_c_string" => inner(2).replace("\\n", "\n"),
            "concatenation" => {
                children(node).into_iter().map(|part| self.word(part)).collect::<Outcome<_>>()?
            }
            "string" => {
                let quoted = self.interpolate(node)?;
                let quoted = quoted.trim_start();
                quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default().into()
            }
            "heredoc_body" => self.interpolate(node)?,
            "simple_expansion" | "expansion" => {
                let name = text.trim().trim_start_matches('$').trim_matches(['{', '}']);
                let value = match name.split_once(":-") {
                    Some((name, _)) => self.shell.variable(name).filter(|value| !value.is_empty()),
                    None => self.shell.variable(name),
                };
                value.map_or_else(|| self.fallback_value(node), Ok)?
            }
            _ => match self.run_children(node, None)?.trim_end() {
                "" => UNKNOWN.into(),
                output => output.into(),
            },
        })
    }

    /// The text to use if a variable's value is not known: the `DEFAULT` of `${NAME:-DEFAULT}`, and
    /// otherwise `UNKNOWN`. Commands inside the expansion are traced in both cases.
    fn fallback_value(&mut self, node: Node<'t>) -> Outcome<String> {
        let Some(operator) = syntax::child(node, ":-") else {
            return self.run_children(node, None).map(|_| UNKNOWN.into());
        };
        let parts = children(node).into_iter().skip_while(|part| *part != operator);
        parts.filter(Node::is_named).map(|part| self.word(part)).collect()
    }

    /// The text of a double-quoted string or a heredoc, with its variables and substitutions
    /// expanded.
    fn interpolate(&mut self, node: Node<'t>) -> Outcome<String> {
        let source = self.source;
        // The characters that a backslash escapes. `\"` becomes `"` in a string, but stays `\"` in
        // a heredoc.
        let special = if node.kind() == "heredoc_body" { "$`\\\n" } else { "$`\\\n\"" };
        let literal = |from: usize, to: usize| {
            unescape(source.get(from..to).unwrap_or_default(), |letter| special.contains(letter))
        };
        let (mut text, mut at) = (String::new(), node.start_byte());
        for child in children(node) {
            if child.is_named() && !child.kind().ends_with("_content") {
                // The node of a `$VARIABLE` can include leading spaces, which are literal text.
                let start = child.end_byte() - syntax::text(child, source).trim_start().len();
                text += &literal(at, start);
                text += &self.word(child)?;
                at = child.end_byte();
            }
        }
        Ok(text + &literal(at, node.end_byte()))
    }
}

fn unescape(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match letters.next_if(|next| letter == '\\' && is_special(*next)) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(letter)),
        }
    }
    plain
}
