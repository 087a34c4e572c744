//! Finds out whether a template that a script renders can run SLOP code. In a template,
//! `{{slop .code}}` runs any string as a script, so such a template could call any tool.

use std::collections::HashSet;

use super::lexer;
use super::scan::Scan;
use super::tokens::{Token, Tokens};

pub const RENDER: &str = "template_render";
pub const RENDER_FILE: &str = "template_render_file";

/// This is Linux's limit on a path, so a longer string names no file.
const MAX_PATH_BYTES: usize = 4096;

/// Why one use of [`RENDER`] or [`RENDER_FILE`] cannot be passed as harmless.
pub enum Template {
    /// The template is the file at this path, which must be read to tell whether it runs SLOP.
    File(String),
    /// The template runs SLOP, or the script computes its text or path, so the guard cannot tell
    /// which tools it calls.
    Unverifiable,
}

/// Judges the use of `function` at the token `at` by its first argument, which is the template or
/// its path. Returns `None` if the template is harmless. `judged` holds the pairs of function and
/// variable that were judged before, and a repeated pair also gives `None`.
pub fn judge<'a>(
    tokens: &Tokens<'a>,
    scan: &Scan<'a>,
    function: &'a str,
    at: usize,
    judged: &mut HashSet<(&'a str, &'a str)>,
) -> Option<Template> {
    let Some((start, follower)) = first_argument(tokens, at) else {
        return Some(Template::Unverifiable);
    };
    let text = match tokens.get(start) {
        Token::Name(name) if tokens.get(start + 1) == follower => {
            judged.insert((function, name)).then(|| constant(tokens, scan, name))?
        }
        _ => literal(tokens, start, |next| next == follower),
    };
    match text {
        Some(path) if function == RENDER_FILE && path.len() <= MAX_PATH_BYTES => {
            Some(Template::File(path))
        }
        Some(text) if function == RENDER && !runs_slop(&text) => None,
        _ => Some(Template::Unverifiable),
    }
}

/// Where the first argument of the call at `at` starts, and the token that must end it: a comma in
/// `render(text, data)`, and a pipe in `text | render(data)`.
fn first_argument<'a>(tokens: &Tokens<'a>, at: usize) -> Option<(usize, Token<'a>)> {
    if tokens.get(at + 1) != Token::Open('(') {
        return None;
    }
    if tokens.before(at) != Token::Pipe {
        return Some(((at + 2..).find(|at| !tokens.get(*at).is_layout())?, Token::Comma));
    }
    let piped = at.checked_sub(2)?;
    let before = tokens.before(piped);
    let stands_alone = before.is_layout()
        || matches!(before, Token::Edge | Token::Assign | Token::Open(_) | Token::Colon);
    stands_alone.then_some((piped, Token::Pipe))
}

/// The value of a variable that is assigned once, to a literal.
fn constant(tokens: &Tokens<'_>, scan: &Scan<'_>, name: &str) -> Option<String> {
    let assignments = scan.assignments.get(name)?;
    if assignments.count != 1 || scan.parameters.contains(name) || scan.updated.contains(name) {
        return None;
    }
    literal(tokens, assignments.last_value as usize, |next| next.is_layout() || next == Token::Edge)
}

/// The value of an expression such as `"a" + "b"` at `at`, if `ends` accepts the token after it.
fn literal(tokens: &Tokens<'_>, mut at: usize, ends: impl Fn(Token<'_>) -> bool) -> Option<String> {
    let mut value = String::new();
    while let Token::Text(text) = tokens.get(at) {
        value.extend(lexer::unescape(text));
        if tokens.get(at + 1) != Token::Operator('+') {
            return ends(tokens.get(at + 1)).then_some(value);
        }
        at += 2;
    }
    None
}

/// Whether the word `slop` stands in any `{{ action }}`, outside its strings and comments.
pub fn runs_slop(template: &str) -> bool {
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
