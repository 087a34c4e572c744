//! The keys at a call site, as JSON, so that the parameter check can read them.

use super::lexer::{Token, Tokens};
use crate::wire::json::quote;

/// Literals nested deeper stand as unknown values.
const MAX_DEPTH: usize = 32;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    /// An object of the named arguments. List and map literals keep their shape, and every other
    /// value is null.
    pub outline: String,
    pub named: usize,
    pub positional: usize,
}

impl Arguments {
    /// Reads the call whose parenthesis opens at `open`.
    pub fn read(tokens: &Tokens<'_>, open: usize) -> Self {
        let (mut members, mut positional) = (Vec::new(), 0);
        for (start, end) in items(tokens, open) {
            match (tokens.get(start), tokens.get(start + 1)) {
                (Token::Name(key) | Token::Keyword(key), Token::Colon) => {
                    members.push(format!("{}:{}", quote(key), outline(tokens, start + 2, end, 0)));
                }
                _ => positional += 1,
            }
        }
        Self { outline: format!("{{{}}}", members.join(",")), named: members.len(), positional }
    }
}

/// Where each item between the commas of a bracket starts and ends.
fn items(tokens: &Tokens<'_>, open: usize) -> Vec<(usize, usize)> {
    let close = tokens.after(open) - 1;
    let (mut items, mut current, mut at) = (Vec::new(), None, open + 1);
    while at < close {
        let (token, next) = (tokens.get(at), tokens.after(at));
        if token == Token::Comma {
            items.extend(current.take());
        } else if !token.is_layout() {
            current = Some((current.map_or(at, |(start, _)| start), next));
        }
        at = next;
    }
    items.extend(current);
    items
}

fn outline(tokens: &Tokens<'_>, start: usize, end: usize, depth: usize) -> String {
    let inner = |start: usize, end: usize| outline(tokens, start, end, depth + 1);
    let member = |(start, end): (usize, usize)| match (tokens.get(start), tokens.get(start + 1)) {
        (Token::Name(key) | Token::Text(key), Token::Colon) if !key.contains('\\') => {
            Some(format!("{}:{}", quote(key), inner(start + 2, end)))
        }
        _ => None,
    };
    let literal = match tokens.get(start) {
        _ if depth == MAX_DEPTH || tokens.after(start) != end => None,
        Token::Open('[') => {
            let items: Vec<_> =
                items(tokens, start).into_iter().map(|(start, end)| inner(start, end)).collect();
            Some(format!("[{}]", items.join(",")))
        }
        Token::Open('{') => {
            let members: Option<Vec<_>> = items(tokens, start).into_iter().map(member).collect();
            members.map(|members| format!("{{{}}}", members.join(",")))
        }
        _ => None,
    };
    literal.unwrap_or_else(|| "null".into())
}
