//! A meta-tool's arguments, read the way slop-mcp's Go code reads them.

use std::borrow::Cow;

use crate::wire::json::{Json, Kind, Object};

/// The arguments of one call. As in Go's JSON decoder, a key matches in any letter case. If a key
/// is repeated, its last value that is not null wins.
pub struct Arguments<'a> {
    pub members: Vec<(Cow<'a, str>, Json<'a>)>,
}

pub enum ScriptSource<'a> {
    Inline(Cow<'a, str>),
    BeforeRecipe(Cow<'a, str>),
    File(Cow<'a, str>),
}

impl<'a> Arguments<'a> {
    pub fn new(object: Object<'a>) -> Self {
        Self { members: object.0 }
    }

    /// Every member that slop-mcp reads as `key`, such as both `tool_name` and `TOOL_NAME`.
    pub fn spellings(
        &self,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = &(Cow<'a, str>, Json<'a>)> {
        self.members.iter().filter(move |(written, _)| folds_to(written, key))
    }

    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.spellings(key).map(|(_, value)| *value).rfind(|value| value.kind() != Kind::Null)
    }

    /// The string under `key`. An empty one is `None`, since slop-mcp treats it as absent.
    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string().filter(|text| !text.is_empty())
    }

    /// Finds the first of `keys` that the call repeats or writes in another letter case. Returns
    /// that key and the offending spelling, such as `("tool_name", "Tool_Name")`.
    pub fn ambiguous(&self, keys: &[&'static str]) -> Option<(&'static str, &str)> {
        keys.iter().find_map(|key| {
            let mut spellings = self.spellings(key).map(|(written, _)| written.as_ref());
            let first = spellings.next()?;
            let odd = if first == *key { spellings.next()? } else { first };
            Some((*key, odd))
        })
    }

    /// Where the agent's own script for `run_slop` comes from, or `None` if no such script runs.
    /// Recipes name no tools themselves, so their code needs no check.
    pub fn script_source(&self) -> Option<ScriptSource<'a>> {
        match (self.string("recipe").as_deref(), self.string("file_path")) {
            // slop-mcp runs no script for the recipe `list`, or for a recipe together with a file.
            (Some("list"), _) | (Some(_), Some(_)) => None,
            (None, Some(path)) => Some(ScriptSource::File(path)),
            (None, None) => self.string("script").map(ScriptSource::Inline),
            (Some(_), None) => self.string("script").map(ScriptSource::BeforeRecipe),
        }
    }
}

/// Whether Go reads `written` as the ASCII `key`. Go ignores case by Unicode's rules, under which
/// the long s (`ſ`) also matches s, and the Kelvin sign matches k.
fn folds_to(written: &str, key: &str) -> bool {
    // `ſ` and the Kelvin sign take several bytes each. So if `written` is no longer than `key`, an
    // ASCII comparison is enough.
    if written.len() <= key.len() {
        return written == key || written.eq_ignore_ascii_case(key);
    }
    let fold = |c: char| match c {
        'ſ' => 's',
        '\u{212a}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    written.chars().map(fold).eq(key.chars().map(fold))
}
