//! Finds out whether a template that a script renders can run SLOP code. In a template,
//! `{{slop .code}}` runs any string as a script, so such a template could call any tool.

use std::collections::HashSet;

use winnow::Parser;
use winnow::combinator::{alt, not, opt, preceded};
use winnow::token::{any, rest, take_till, take_until, take_while};

use super::lexer::{self, Input};
use super::scan::Scan;
use super::tokens::{Token, Tokens};

pub const RENDER: &str = "template_render";
pub const RENDER_FILE: &str = "template_render_file";

/// This is Linux's limit on a path, so a longer string names no file.
const MAX_PATH_BYTES: usize = 4096;

/// Why a call of [`RENDER`] or [`RENDER_FILE`] might run tools.
pub enum RenderRisk {
    /// The template is the file at this path, which must be read to tell whether it runs SLOP.
    File(String),
    /// The template runs SLOP, or the script computes its text or path, so the guard cannot tell
    /// which tools it calls.
    Unverifiable,
}

/// Checks whether a call of `RENDER` or `RENDER_FILE` might run tools. `function` is its name, and
/// `at` is the index of that name's token. Returns `None` if the template is harmless, or is in a
/// variable that was already checked.
///
/// `judged` holds the `(function, variable)` pairs that have been checked, so that a template in a
/// variable is reported only once.
pub fn render_risk<'a>(
    tokens: &Tokens<'a>,
    scan: &Scan<'a>,
    function: &'a str,
    at: usize,
    judged: &mut HashSet<(&'a str, &'a str)>,
) -> Option<RenderRisk> {
    let Some((start, follower)) = first_argument(tokens, at) else {
        return Some(RenderRisk::Unverifiable);
    };
    let text = match tokens.get(start) {
        Token::Name(name) if tokens.get(start + 1) == follower => {
            judged.insert((function, name)).then(|| constant(tokens, scan, name))?
        }
        _ => literal(tokens, start, |next| next == follower),
    };
    match text {
        Some(path) if function == RENDER_FILE && path.len() <= MAX_PATH_BYTES => {
            Some(RenderRisk::File(path))
        }
        Some(text) if function == RENDER && !runs_slop(&text) => None,
        _ => Some(RenderRisk::Unverifiable),
    }
}

/// Finds the first argument of the call whose name is at `at`. Returns the argument's index, and
/// the token that must follow it: `,` in `render(text, data)`, or `|` in `text | render(data)`.
/// `render(text)` is not considered, since slop-mcp rejects it.
///
/// Returns `None` if the function is not called here, or if the piped value may be more than one
/// token.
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
        || matches!(
            before,
            Token::Edge
                | Token::Assign
                | Token::Open(_)
                | Token::Colon
                | Token::Comma
                | Token::Keyword("return")
        );
    stands_alone.then_some((piped, Token::Pipe))
}

/// The value of the variable `name`, if its only assignment gives it a string literal.
fn constant(tokens: &Tokens<'_>, scan: &Scan<'_>, name: &str) -> Option<String> {
    let assignments = scan.assignments.get(name)?;
    if assignments.count != 1
        || scan.may_hold_anything.contains(name)
        || scan.updated.contains(name)
    {
        return None;
    }
    literal(tokens, assignments.start_of_last_value as usize, |next| {
        next.is_layout() || next == Token::Edge
    })
}

/// The value of the string literal at `at`, or of several that are joined as in `"a" + "b"`.
/// Returns `None` unless `ends` accepts the token after the last literal.
fn literal(tokens: &Tokens<'_>, mut at: usize, ends: impl Fn(Token<'_>) -> bool) -> Option<String> {
    let mut value = String::new();
    while let Token::String(text) = tokens.get(at) {
        value.extend(lexer::unescape(text));
        if tokens.get(at + 1) != Token::Operator('+') {
            return ends(tokens.get(at + 1)).then_some(value);
        }
        at += 2;
    }
    None
}

/// Whether the template uses the function `slop` inside any `{{ … }}`. The same word in a string, a
/// comment or a field such as `.slop` does not count.
pub fn runs_slop(mut template: &str) -> bool {
    while let Some((_, inside)) = template.split_once("{{") {
        let mut input = Input::new(inside);
        while let Ok(token) = token_in_braces(&mut input) {
            if token.split('.').next() == Some("slop") {
                return true;
            }
        }
        template = *input;
    }
    false
}

/// Reads the next comment, string, word or other character inside `{{ … }}`. This fails at the
/// closing `}}`.
fn token_in_braces<'a>(input: &mut Input<'a>) -> winnow::Result<&'a str> {
    let comment = ("/*", alt((take_until(0.., "*/"), rest)), opt("*/")).take();
    let raw_string = ('`', take_till(0.., '`'), opt('`')).take();
    let word = take_while(1.., (char::is_alphanumeric, '_', '.', '$'));
    let token = alt((comment, raw_string, lexer::string.take(), word, any.take()));
    preceded(not("}}"), token).parse_next(input)
}
