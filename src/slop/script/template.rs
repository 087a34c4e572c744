//! Whether a template can run SLOP. Its `slop` function executes any string.

use std::collections::HashMap;

use super::lexer::{Token, Tokens};
use super::scan::Scan;

pub const RENDER: &str = "template_render";
pub const RENDER_FILE: &str = "template_render_file";

pub struct Templates<'s, 'a> {
    tokens: &'s Tokens<'a>,
    scan: &'s Scan<'a>,
    /// The verdict on each variable, which many calls may share.
    variables: HashMap<&'a str, bool>,
}

impl<'s, 'a> Templates<'s, 'a> {
    pub fn new(tokens: &'s Tokens<'a>, scan: &'s Scan<'a>) -> Self {
        Self { tokens, scan, variables: HashMap::new() }
    }

    /// Whether the `template_render` at `at` is called on a text that is known, and has no `slop`.
    pub fn is_harmless(&mut self, at: usize) -> bool {
        let tokens = self.tokens;
        if tokens.get(at + 1) != Token::Open('(') {
            return false;
        }
        if tokens.before(at) == Token::Pipe {
            let Some(source) = at.checked_sub(2) else { return false };
            let before = tokens.before(source);
            let alone = before.is_layout()
                || matches!(before, Token::Edge | Token::Assign | Token::Open(_) | Token::Colon);
            return alone && self.is_harmless_text(source, |next| next == Token::Pipe);
        }
        let first = (at + 2..).find(|at| !tokens.get(*at).is_layout()).unwrap_or(at);
        self.is_harmless_text(first, |next| next == Token::Comma)
    }

    fn is_harmless_text(&mut self, at: usize, ends: fn(Token<'_>) -> bool) -> bool {
        let (tokens, scan) = (self.tokens, self.scan);
        let Token::Name(name) = tokens.get(at) else {
            return is_harmless_literal(tokens, at, ends);
        };
        let judge = || {
            let constant = scan
                .assignments
                .get(name)
                .filter(|it| it.count == 1 && !scan.parameters.contains(name));
            constant.is_some_and(|it| {
                !scan.updated.contains(name)
                    && is_harmless_literal(tokens, it.value, |next| {
                        next.is_layout() || next == Token::Edge
                    })
            })
        };
        ends(tokens.get(at + 1)) && *self.variables.entry(name).or_insert_with(judge)
    }
}

/// Judges string literals joined by `+`.
fn is_harmless_literal(tokens: &Tokens<'_>, mut at: usize, ends: fn(Token<'_>) -> bool) -> bool {
    let mut template = String::new();
    while let Token::Text(text) = tokens.get(at) {
        unescape(text, &mut template);
        if tokens.get(at + 1) != Token::Operator('+') {
            return ends(tokens.get(at + 1)) && !calls_slop(&template);
        }
        at += 2;
    }
    false
}

fn unescape(text: &str, out: &mut String) {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some('n' | 't' | 'r') => out.push(' '),
            Some(c @ ('\\' | '"' | '\'' | '{' | '}')) => out.push(c),
            Some(other) => out.extend([c, other]),
            None => out.push(c),
        }
    }
}

/// Looks for the word `slop` in each `{{ action }}`, outside its strings and comments.
fn calls_slop(template: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    let (mut rest, mut in_action) = (template, false);
    while let Some(first) = rest.chars().next() {
        let past = |end: &str, from: usize| {
            rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len())
        };
        let length = match first {
            _ if !in_action => {
                in_action = true;
                past("{{", 0)
            }
            '}' if rest.starts_with("}}") => {
                in_action = false;
                2
            }
            '/' if rest.starts_with("/*") => past("*/", 2),
            '`' => past("`", 1),
            '"' | '\'' => {
                let mut escaped = false;
                let end = rest[1..].find(|c| {
                    let ends = !escaped && c == first;
                    escaped = !escaped && c == '\\';
                    ends
                });
                end.map_or(rest.len(), |at| at + 2)
            }
            _ if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if in_action && rest[..length].split('.').next() == Some("slop") {
            return true;
        }
        rest = &rest[length..];
    }
    false
}
