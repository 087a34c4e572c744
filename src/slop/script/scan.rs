//! How a script binds and uses its names.

use std::collections::{HashMap, HashSet};

use super::tokens::{Token, Tokens};

/// The globals that a custom tool's body is given.
#[derive(Default)]
pub struct Inputs {
    pub always: Vec<String>,
    pub sometimes: Vec<String>,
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
    pub hidden: bool,
}

/// The statements that give one name a value.
#[derive(Default)]
pub struct Assignments {
    pub count: u32,
    /// Where the first of them is complete.
    pub first_done: Option<u32>,
    /// Where the last one's value starts.
    pub value: u32,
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
        assignments.first_done = Some(assignments.first_done.map_or(from, |done| done.min(from)));
        self.parameters.insert(name);
    }
}
