//! Splits SLOP into tokens. This never fails, since syntax errors are left for slop-mcp to report.

use std::ops::Range;

use winnow::combinator::{alt, dispatch, not, opt, peek, repeat, separated, terminated};
use winnow::stream::Location;
use winnow::token::{any, one_of, take_till, take_while};
use winnow::{LocatingSlice, Parser, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword,
    String,
    Number,
    /// A module header, such as `===MAIN===`.
    Header,
    Open,
    Close,
    /// An operator or a punctuation mark, such as `+=` or `,`.
    Symbol,
    Newline,
    Indent,
    Dedent,
}

/// A token's kind, and the byte range of its text in the source.
type Lexeme = (Kind, Range<usize>);
pub type Input<'a> = LocatingSlice<&'a str>;

/// Passes each token of `source` to `emit`, and stops if `emit` returns an error.
pub fn lex<E>(source: &str, mut emit: impl FnMut(Lexeme) -> Result<(), E>) -> Result<(), E> {
    let input = &mut Input::new(source);
    // `blocks` holds the indentation of each block that is open.
    let mut blocks = Vec::new();
    loop {
        let width = indentation(input).unwrap_or_default();
        let here = input.current_token_start();
        if width > blocks.last().copied().unwrap_or(0) {
            blocks.push(width);
            emit((Kind::Indent, here..here))?;
        }
        // As in SLOP, a line that dedents to between two levels closes the inner block and opens no
        // new one.
        while blocks.pop_if(|inner| *inner > width).is_some() {
            emit((Kind::Dedent, here..here))?;
        }
        loop {
            let Ok((kind, span)) = token(input) else { return Ok(()) };
            emit((kind, span))?;
            if kind == Kind::Newline {
                break;
            }
        }
    }
}

/// Skips blank lines and measures the next line's indentation. As in SLOP's own lexer, indentation
/// counts inside brackets too, and a line with only `\r` is not blank.
fn indentation(input: &mut Input<'_>) -> Result<usize> {
    loop {
        let mut start_of_line = (take_while(0.., ' '), take_while(0.., '\t'), opt(comment));
        let (spaces, tabs, _) = start_of_line.parse_next(input)?;
        if opt('\n').parse_next(input)?.is_none() {
            return Ok(spaces.len() + 4 * tabs.len());
        }
    }
}

fn comment(input: &mut Input<'_>) -> Result<()> {
    ('#', take_till(0.., '\n')).void().parse_next(input)
}

/// Reads the next token. This fails only at the end of the script.
fn token(input: &mut Input<'_>) -> Result<Lexeme> {
    (take_while(0.., [' ', '\t', '\r']), opt(comment)).parse_next(input)?;
    dispatch! { peek(any);
        first if is_letter(first) => keyword_or_name.with_span(),
        first if char::is_numeric(first) => number.value(Kind::Number).with_span(),
        '"' | '\'' => string,
        '=' => alt((header, symbol.with_span())),
        _ => symbol.with_span(),
    }
    .parse_next(input)
}

/// Reads a keyword or a name. A name may contain hyphens, as in `read-file`. But if the first word
/// is a keyword, as in `for-each`, only that keyword is read.
fn keyword_or_name(input: &mut Input<'_>) -> Result<Kind> {
    let word = || (one_of(is_letter), take_while(0.., |c: char| is_letter(c) || c.is_numeric()));
    let keyword = word().take().verify(is_keyword).value(Kind::Keyword);
    let name = separated(1.., word(), '-').map(|()| Kind::Name);
    alt((keyword, name)).parse_next(input)
}

fn number(input: &mut Input<'_>) -> Result<()> {
    let digits = || (one_of(char::is_numeric), take_while(0.., (char::is_numeric, '_')));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), take_while(0.., char::is_numeric));
    (digits(), opt(('.', digits())), opt(exponent)).void().parse_next(input)
}

/// Reads a string, and returns its span without the quotes. As in SLOP, an unclosed string ends at
/// the newline.
pub fn string(input: &mut Input<'_>) -> Result<Lexeme> {
    let quote = one_of(['"', '\'']).parse_next(input)?;
    let piece = alt((take_till(1.., [quote, '\\', '\n']), ('\\', opt(any)).take()));
    let text = repeat(0.., piece).map(|()| Kind::String);
    terminated(text.with_span(), opt(quote)).parse_next(input)
}

/// Reads a module header such as `===MAIN===`, and returns its span without the `===`.
fn header(input: &mut Input<'_>) -> Result<Lexeme> {
    "===".parse_next(input)?;
    let text = repeat(0.., (not(alt(("===", "\n"))), any)).map(|()| Kind::Header);
    terminated(text.with_span(), opt("===")).parse_next(input)
}

fn symbol(input: &mut Input<'_>) -> Result<Kind> {
    let with_equals = (one_of(['+', '-', '*', '/', '=', '!', '<', '>']), '=').take();
    Ok(match alt((with_equals, "->", "?.", "?[", any.take())).parse_next(input)? {
        "\n" => Kind::Newline,
        "(" | "[" | "?[" | "{" => Kind::Open,
        ")" | "]" | "}" => Kind::Close,
        _ => Kind::Symbol,
    })
}

/// The value of a string literal. An escape that SLOP does not know stays as it is written.
pub fn unescape(text: &str) -> impl Iterator<Item = char> {
    let mut chars = text.chars().peekable();
    std::iter::from_fn(move || {
        let first = chars.next()?;
        let is_escape = |next: &char| first == '\\' && "ntr\\\"'{}".contains(*next);
        Some(match chars.next_if(is_escape) {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(escaped) => escaped,
            None => first,
        })
    })
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn is_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 27] = [
        "if", "elif", "else", "for", "in", "with", "match", "def", "return", "emit", "stop", "and",
        "or", "not", "true", "false", "none", "range", "limit", "rate", "parallel", "timeout",
        "try", "catch", "break", "continue", "pause",
    ];
    KEYWORDS.contains(&word)
}
