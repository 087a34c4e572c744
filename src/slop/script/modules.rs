//! Reads the headers that divide a script into modules, such as `===SOURCE: helpers===`.

use std::collections::{HashMap, HashSet};

use super::lexer;
use super::tokens::{Token, Tokens};

/// The `id:`, `uses:` and `provides:` lines after a `===SOURCE: name===` header. Such a header
/// begins a library module, which other parts of the script can import.
pub struct Preamble<'a> {
    id: Option<String>,
    /// The names under which this module refers to the modules that it imports.
    pub uses: HashSet<&'a str>,
    /// The index of the first token after the preamble, where the module's own code starts.
    pub end: usize,
}

impl<'a> Preamble<'a> {
    /// Reads the lines after the token at index `header`. If a field is repeated, the last wins.
    pub fn read(tokens: &Tokens<'a>, header: usize) -> Self {
        let mut preamble = Self { id: None, uses: HashSet::new(), end: header + 1 };
        loop {
            let (at, value) = (preamble.end, preamble.end + 2);
            match (tokens.get(at), tokens.get(at + 1)) {
                (Token::Newline, _) => preamble.end += 1,
                (Token::Name(field), Token::Colon) => {
                    preamble.end = tokens.index_after(value);
                    match (field, tokens.get(value)) {
                        ("id", Token::String(id)) => {
                            preamble.id = Some(lexer::unescape(id).collect())
                        }
                        ("uses", Token::Open('{')) => preamble.uses = keys(tokens, value),
                        _ => {}
                    }
                }
                _ => return preamble,
            }
        }
    }
}

fn keys<'a>(tokens: &Tokens<'a>, open: usize) -> HashSet<&'a str> {
    let key = |at: usize| match (tokens.get(at), tokens.get(at + 1)) {
        (Token::Name(name), Token::Colon) => Some(name),
        _ => None,
    };
    (open..tokens.index_after(open)).filter_map(key).collect()
}

/// Each header's position and text.
pub fn headers<'a>(tokens: &Tokens<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    (0..tokens.len()).filter_map(|at| match tokens.get(at) {
        Token::Header(header) => Some((at, header)),
        _ => None,
    })
}

pub fn library_name(header: &str) -> Option<&str> {
    header.strip_prefix("SOURCE:").map(str::trim)
}

/// Returns the variables that `===USE: …===` headers define for the code under `===MAIN===`. Each
/// is a module's name without its path and version: `===USE: co/helpers@2===` defines `helpers`. A
/// `USE` header may give the module's `id` instead, with the same result.
pub fn imported_names<'a>(tokens: &Tokens<'a>) -> Vec<&'a str> {
    let names_by_id: HashMap<String, &str> = headers(tokens)
        .filter_map(|(at, header)| {
            let name = library_name(header)?;
            Some((Preamble::read(tokens, at).id?, name))
        })
        .collect();
    let bound_by = |(_, header): (usize, &'a str)| {
        let used = header.strip_prefix("USE:")?.split(" with ").next()?.trim();
        let name = names_by_id.get(used).copied().unwrap_or(used);
        name.rsplit_once('@').map_or(name, |(name, _)| name).rsplit('/').next()
    };
    headers(tokens).filter_map(bound_by).collect()
}
