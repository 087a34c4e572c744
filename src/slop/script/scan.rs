//! How a script binds and uses its names.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::tokens::{Token, Tokens};
use crate::wire::json::Json;

/// The globals that a custom tool's body is given: one for each key that it is called with, and
/// `args` for all of them.
#[derive(Default)]
pub struct Inputs<'a> {
    /// A script that is no such body has none.
    schema: Option<Json<'a>>,
}

/// A use of a name that is not certain to be local.
pub struct Reference {
    /// The position of its token.
    pub position: u32,
    /// In a function, lambda or loop, where a later assignment can have run first.
    pub repeatable: bool,
    /// On the right side of an assignment to the same name.
    pub in_own_assignment: bool,
    /// Bound, but perhaps not where this is evaluated.
    pub is_maybe_bound: bool,
}

/// The statements that give one name a value.
#[derive(Default)]
pub struct Assignments {
    pub count: u32,
    /// Where the first of them is complete.
    pub first_end: Option<u32>,
    /// Where the last one's value starts.
    pub last_value: u32,
    /// One of them is neither a `def` nor a lambda.
    pub holds_data: bool,
}

#[derive(Default)]
pub struct Scan<'a> {
    pub references: Vec<Reference>,
    pub assignments: HashMap<&'a str, Assignments>,
    pub parameters: HashSet<&'a str>,
    /// Names that change in another way than by a plain assignment, such as `+=`.
    pub updated: HashSet<&'a str>,
    /// The keys of map literals and the names of arguments.
    pub keys: HashSet<&'a str>,
    /// Where a name that is certain to be local is used.
    pub local_uses: Vec<u32>,
}

impl<'a> Inputs<'a> {
    pub fn of_custom_tool(schema: Json<'a>) -> Self {
        Self { schema: Some(schema) }
    }

    pub(super) fn certain_names(&self) -> impl Iterator<Item = Cow<'a, str>> {
        let required = self.keyword("required").flat_map(Json::items).filter_map(Json::string);
        required.chain(self.schema.map(|_| "args".into()))
    }

    pub(super) fn possible_names(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.keyword("properties").flat_map(Json::members).map(|(key, _)| key)
    }

    fn keyword(&self, name: &str) -> impl Iterator<Item = Json<'a>> {
        self.schema.and_then(|schema| schema.get(name)).into_iter()
    }
}

impl Reference {
    pub fn at(&self) -> usize {
        self.position as usize
    }

    pub fn name<'a>(&self, tokens: &Tokens<'a>) -> &'a str {
        if let Token::Name(name) = tokens.get(self.at()) { name } else { "" }
    }
}

impl<'a> Scan<'a> {
    /// Notes a binding that is not certain to hold anywhere in particular.
    pub fn may_bind(&mut self, name: &'a str, from: usize) {
        let assignments = self.assignments.entry(name).or_default();
        let from = from as u32;
        assignments.count += 1;
        assignments.first_end = Some(assignments.first_end.map_or(from, |end| end.min(from)));
        self.parameters.insert(name);
    }
}
