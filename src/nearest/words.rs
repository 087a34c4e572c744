//! Splits a tool's name into words, and classifies its verb.

use heck::ToSnakeCase;

use super::MAX_NAME_BYTES;
use crate::text::clip;

/// A group of verbs that mean about the same in tool names, such as `get`, `read` and `fetch`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VerbClass {
    Get,
    Create,
    Update,
    Delete,
    Search,
    Run,
    Stop,
}

impl VerbClass {
    pub fn of(word: &str) -> Option<Self> {
        Some(match word {
            "get" | "read" | "list" | "show" | "view" | "describe" | "fetch" | "retrieve"
            | "open" | "load" | "inspect" | "check" | "cat" | "ls" | "stat" => Self::Get,
            "create" | "add" | "new" | "insert" | "make" | "append" | "put" | "write" | "save"
            | "store" | "upload" | "post" | "mkdir" => Self::Create,
            "update" | "edit" | "set" | "modify" | "change" | "rename" | "move" | "replace"
            | "patch" | "mv" => Self::Update,
            "delete" | "remove" | "drop" | "clear" | "destroy" | "purge" | "rm" => Self::Delete,
            "search" | "find" | "query" | "lookup" | "grep" => Self::Search,
            "run" | "execute" | "exec" | "start" | "call" | "invoke" | "launch" => Self::Run,
            "stop" | "cancel" | "kill" | "close" | "abort" => Self::Stop,
            _ => return None,
        })
    }

    /// Whether one tool often belongs to both classes: `write_file` both creates and updates.
    pub fn overlaps(self, other: Self) -> bool {
        use VerbClass::{Create, Get, Run, Search, Update};
        let pairs = [(Get, Search), (Create, Update), (Run, Search)];
        pairs.contains(&(self, other)) || pairs.contains(&(other, self))
    }
}

/// A name as words in lower case and in the singular: `listTables` is `list` and `table`.
pub struct Words(pub Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let name = clip(name, MAX_NAME_BYTES).to_snake_case();
        Self(name.split('_').map(singular).filter(|word| !word.is_empty()).collect())
    }

    /// Drops the words of `other`, unless that would leave none.
    pub fn without(&self, other: &Self) -> Self {
        let rest: Vec<_> = self.0.iter().filter(|word| !other.0.contains(word)).cloned().collect();
        Self(if rest.is_empty() { self.0.clone() } else { rest })
    }

    /// The first word that is a known verb. Later verbs count as nouns, like `run` in `get_run`.
    pub fn verb(&self) -> Option<&str> {
        Some(&self.0[self.verb_position()?])
    }

    fn verb_position(&self) -> Option<usize> {
        self.0.iter().position(|word| VerbClass::of(word).is_some())
    }

    pub fn verb_class(&self) -> Option<VerbClass> {
        VerbClass::of(self.verb()?)
    }

    pub fn nouns(&self) -> impl Iterator<Item = &String> {
        let verb_at = self.verb_position();
        self.0.iter().enumerate().filter(move |(at, _)| Some(*at) != verb_at).map(|(_, word)| word)
    }
}

/// Returns a rough singular of `word`. The result is only compared, so it need not be a real word.
/// Some plurals are missed: `cookies` gives `cooky`, and so does not match `cookie`.
fn singular(word: &str) -> String {
    if let Some(stem) = word.strip_suffix("ies") {
        return format!("{stem}y");
    }
    let has_es = ["ches", "shes", "xes", "sses"].iter().any(|ending| word.ends_with(ending));
    let ending = if has_es { "es" } else { "s" };
    let is_plural = word.len() > 2 && !word.ends_with("ss");
    word.strip_suffix(ending).filter(|_| is_plural).unwrap_or(word).into()
}
