//! Splits KDL 1 into tokens.

use winnow::ascii::hex_uint;
use winnow::combinator::{alt, cut_err, delimited, dispatch, empty, preceded, repeat, terminated};
use winnow::token::{any, none_of, one_of, take_till, take_until, take_while};
use winnow::{ModalResult, Parser};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Quoted(String),
    /// A name, a number or a keyword.
    Bare(String),
    Equals,
    Open,
    Close,
    Semicolon,
    LineEnd,
    /// `/-`, which comments out the node, value or block after it.
    Slashdash,
}

const LINE_ENDS: [char; 6] = ['\n', '\r', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// Returns `None` if a string or comment is not closed, or a character is not allowed in KDL.
pub fn tokens(text: &str) -> Option<Vec<Token>> {
    preceded(space, repeat(0.., terminated(token, space))).parse(text).ok()
}

fn token(input: &mut &str) -> ModalResult<Token> {
    let ends_word = |c: char| c.is_whitespace() || "\u{feff}\\/(){}<>;[]=,\"".contains(c);
    alt((
        '='.value(Token::Equals),
        '{'.value(Token::Open),
        '}'.value(Token::Close),
        ';'.value(Token::Semicolon),
        "/-".value(Token::Slashdash),
        one_of(LINE_ENDS).value(Token::LineEnd),
        alt((escaped_string, raw_string)).map(Token::Quoted),
        take_till(1.., ends_word).map(|word: &str| Token::Bare(word.into())),
    ))
    .parse_next(input)
}

/// Skips everything between two tokens. A line end is normally a token, but not after a `\`, which
/// continues the node. slop-mcp allows any number of empty lines and comments after the `\`.
fn space(input: &mut &str) -> ModalResult<()> {
    let after_backslash = alt((filler, one_of((LINE_ENDS, '\\')).void()));
    let continuation = preceded('\\', repeat(0.., after_backslash));
    repeat(0.., alt((filler, continuation))).parse_next(input)
}

/// Skips blanks, a comment, or a type annotation such as `(u8)`, which slop-mcp ignores.
fn filler(input: &mut &str) -> ModalResult<()> {
    let is_blank = |c: char| (c.is_whitespace() || c == '\u{feff}') && !LINE_ENDS.contains(&c);
    let line_comment = ("//", take_till(0.., LINE_ENDS)).void();
    let annotation = ('(', take_until(0.., ')'), ')').void();
    alt((take_while(1.., is_blank).void(), line_comment, block_comment, annotation))
        .parse_next(input)
}

/// Skips a `/* … */` comment. Such comments can nest.
fn block_comment(input: &mut &str) -> ModalResult<()> {
    let mut depth = "/*".value(1).parse_next(input)?;
    while depth > 0 {
        depth += alt(("/*".value(1), "*/".value(-1), any.value(0))).parse_next(input)?;
    }
    Ok(())
}

/// Reads a raw string such as `r#"…"#`.
fn raw_string(input: &mut &str) -> ModalResult<String> {
    let hashes = delimited('r', take_while(0.., '#'), '"').parse_next(input)?;
    let end = format!("\"{hashes}");
    cut_err(terminated(take_until(0.., &*end), &*end)).map(String::from).parse_next(input)
}

fn escaped_string(input: &mut &str) -> ModalResult<String> {
    let escape = dispatch! { preceded('\\', any);
        'n' => empty.value('\n'),
        'r' => empty.value('\r'),
        't' => empty.value('\t'),
        'b' => empty.value('\u{8}'),
        'f' => empty.value('\u{c}'),
        'u' => delimited('{', hex_uint.verify_map(char::from_u32), '}'),
        // KDL allows only `"`, `\` and `/` here, but slop-mcp accepts any character after a
        // backslash, and drops the backslash.
        other => empty.value(other),
    };
    delimited('"', repeat(0.., alt((none_of(['"', '\\']), escape))), '"').parse_next(input)
}
