//! A meta-tool's arguments, read the way slop-mcp's Go code reads them.

use std::borrow::Cow;

use crate::wire::json::{Json, Kind, Object};

/// Keys match in any letter case; the last that is not null wins.
pub struct Arguments<'a> {
    pub members: Vec<(Cow<'a, str>, Json<'a>)>,
}

pub enum ScriptSource<'a> {
    Inline(Cow<'a, str>),
    /// A recipe is appended to it, and sees its variables.
    BeforeRecipe(Cow<'a, str>),
    File(Cow<'a, str>),
}

impl<'a> Arguments<'a> {
    pub fn new(object: Object<'a>) -> Self {
        Self { members: object.0 }
    }

    /// Each member that slop-mcp takes for `key`.
    pub fn spellings(
        &self,
        key: &str,
    ) -> impl DoubleEndedIterator<Item = &(Cow<'a, str>, Json<'a>)> {
        self.members.iter().filter(move |(written, _)| folds_to(written, key))
    }

    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.spellings(key).map(|(_, value)| *value).rfind(|value| value.kind() != Kind::Null)
    }

    /// A string that is not empty. To slop-mcp an empty one is absent.
    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string().filter(|text| !text.is_empty())
    }

    /// The first of `keys` that is repeated or written in another case, and how it is written.
    pub fn ambiguous(&self, keys: &[&'static str]) -> Option<(&'static str, &str)> {
        keys.iter().find_map(|key| {
            let mut spellings = self.spellings(key).map(|(written, _)| written.as_ref());
            let first = spellings.next()?;
            let odd = if first == *key { spellings.next()? } else { first };
            Some((*key, odd))
        })
    }

    /// The script that `run_slop` would run. No recipe reaches a tool by itself.
    pub fn script_source(&self) -> Option<ScriptSource<'a>> {
        match (self.string("recipe").as_deref(), self.string("file_path")) {
            (Some("list"), _) | (Some(_), Some(_)) => None,
            (None, Some(path)) => Some(ScriptSource::File(path)),
            (None, None) => self.string("script").map(ScriptSource::Inline),
            (Some(_), None) => self.string("script").map(ScriptSource::BeforeRecipe),
        }
    }
}

/// Go's Unicode case folding, for a `key` that is ASCII.
fn folds_to(written: &str, key: &str) -> bool {
    // The letters that fold to ASCII ones take more than one byte each.
    if written.len() <= key.len() || written.is_ascii() {
        return written.eq_ignore_ascii_case(key);
    }
    let fold = |c: char| match c {
        'ſ' => 's',
        '\u{212a}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    written.chars().map(fold).eq(key.chars().map(fold))
}
