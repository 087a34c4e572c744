//! Writes the arguments of a call in a SLOP script as JSON, so that they can be checked against the
//! tool's schema like the parameters of an `execute_tool`.

use super::lexer;
use super::tokens::{Token, Tokens};
use crate::text;
use crate::wire::json::{Json, quote};

/// The placeholder for a computed value, which is not known until the script runs: `f(a: x)`
/// becomes `{"a":0E0}`. The placeholder is valid JSON, and cannot be confused with a literal,
/// because this module writes no other number with a capital `E`.
const COMPUTED: &str = "0E0";
/// A literal that is nested deeper than this is treated as computed.
const MAX_DEPTH: usize = 32;
/// A longer string is treated as computed, which saves copying it.
const MAX_STRING_BYTES: usize = 64 << 10;

pub struct Arguments<'s> {
    /// An object of the named arguments, in which some values may be [computed](is_computed).
    pub named: &'s str,
    /// An array of the positional arguments, beginning with any value that is piped in.
    pub positional: &'s str,
}

/// Whether this value within [`Arguments`] stands for one that the script computes.
pub fn is_computed(value: Json<'_>) -> bool {
    value.text() == COMPUTED
}

impl Arguments<'_> {
    pub fn has_named(&self) -> bool {
        self.named != "{}"
    }

    pub fn has_positional(&self) -> bool {
        self.positional != "[]"
    }
}

/// Writes [`Arguments::named`] for the call whose parenthesis opens at `open`.
pub(super) fn write_named(tokens: &Tokens<'_>, open: usize, out: &mut String) {
    let named = items(tokens, open).filter_map(|item| Some((argument_name(tokens, item)?, item)));
    write_list(['{', '}'], named, out, |(name, item), out| {
        write_member(tokens, name, item, 0, out)
    });
}

/// Writes [`Arguments::positional`] for the call whose parenthesis opens at `open`.
pub(super) fn write_positional(tokens: &Tokens<'_>, open: usize, is_piped: bool, out: &mut String) {
    let written = items(tokens, open).filter(|item| argument_name(tokens, *item).is_none());
    let positional = is_piped.then_some(None).into_iter().chain(written.map(Some));
    write_list(['[', ']'], positional, out, |item, out| match item {
        Some(item) => write_value(tokens, item, 0, out),
        None => out.push_str(COMPUTED),
    });
}

/// Whether the call whose parenthesis opens at `open` names any of its arguments.
pub(super) fn any_is_named(tokens: &Tokens<'_>, open: usize) -> bool {
    items(tokens, open).any(|item| argument_name(tokens, item).is_some())
}

/// The range of tokens of one argument, list element or map entry.
#[derive(Clone, Copy)]
struct Item {
    start: usize,
    end: usize,
}

fn items(tokens: &Tokens<'_>, open: usize) -> impl Iterator<Item = Item> {
    let (close, mut at) = (tokens.index_after(open) - 1, open + 1);
    std::iter::from_fn(move || {
        let mut item: Option<Item> = None;
        while at < close {
            let (token, start) = (tokens.get(at), at);
            at = tokens.index_after(at);
            if token == Token::Comma && item.is_some() {
                break;
            } else if token != Token::Comma && !token.is_layout() {
                item = Some(Item { start: item.map_or(start, |item| item.start), end: at });
            }
        }
        item
    })
}

fn argument_name<'a>(tokens: &Tokens<'a>, item: Item) -> Option<&'a str> {
    match (tokens.get(item.start), tokens.get(item.start + 1)) {
        (Token::Name(name) | Token::Keyword(name), Token::Colon) => Some(name),
        _ => None,
    }
}

/// The key of a map literal's entry, or `None` if the key is computed.
fn map_key(tokens: &Tokens<'_>, item: Item) -> Option<String> {
    match (tokens.get(item.start), tokens.get(item.start + 1)) {
        (Token::Name(key), Token::Colon) => Some(key.into()),
        (Token::String(key), Token::Colon) => Some(lexer::unescape(key).collect()),
        _ => None,
    }
}

fn write_list<T>(
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    out: &mut String,
    write_item: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(','));
        write_item(item, out);
    }
    out.push(close);
}

fn write_member(tokens: &Tokens<'_>, key: &str, item: Item, depth: usize, out: &mut String) {
    out.extend([&quote(text::clip(key, MAX_STRING_BYTES).as_ref()), ":"]);
    write_value(tokens, Item { start: item.start + 2, ..item }, depth, out);
}

fn write_value(tokens: &Tokens<'_>, item: Item, depth: usize, out: &mut String) {
    let is_single_group = tokens.index_after(item.start) == item.end;
    let can_descend = is_single_group && depth < MAX_DEPTH;
    let inner = || items(tokens, item.start);
    match tokens.get(item.start) {
        Token::Open('[') if can_descend => {
            write_list(['[', ']'], inner(), out, |item, out| {
                write_value(tokens, item, depth + 1, out)
            });
        }
        Token::Open('{') if can_descend && inner().all(|item| map_key(tokens, item).is_some()) => {
            write_list(['{', '}'], inner(), out, |item, out| {
                let key = map_key(tokens, item).unwrap_or_default();
                write_member(tokens, &key, item, depth + 1, out);
            });
        }
        _ => out.push_str(scalar(tokens, item).as_deref().unwrap_or(COMPUTED)),
    }
}

fn scalar(tokens: &Tokens<'_>, item: Item) -> Option<String> {
    let number = |digits: &str| digits.replace('_', "").parse::<f64>().ok();
    // A number is written in the shorter of its plain and exponent forms. Otherwise `1e300` would
    // take 301 digits, and the JSON could grow far larger than the script.
    let json = |number: f64| {
        let spellings = [format!("{number}"), format!("{number:e}")];
        spellings.into_iter().min_by_key(String::len).filter(|_| number.is_finite())
    };
    match (item.end.checked_sub(item.start)?, tokens.get(item.start), tokens.get(item.start + 1)) {
        (1, Token::String(text), _) if text.len() <= MAX_STRING_BYTES => {
            Some(quote(&lexer::unescape(text).collect::<String>()))
        }
        (1, Token::Keyword(word @ ("true" | "false")), _) => Some(word.into()),
        (1, Token::Keyword("none"), _) => Some("null".into()),
        (1, Token::Number(digits), _) => json(number(digits)?),
        (2, Token::Operator('-'), Token::Number(digits)) => json(-number(digits)?),
        _ => None,
    }
}
