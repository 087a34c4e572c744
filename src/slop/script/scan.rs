//! What the scanner finds: where a script binds its names, and where it uses them.

use std::collections::{HashMap, HashSet};

use super::tokens::{Token, Tokens};

/// A use of a name that is not certain to be a variable, and so might refer to a server.
pub struct Reference {
    /// The index of the name's token.
    pub position: u32,
    /// The use is in a function, lambda or loop, so an assignment further down may run before it.
    pub is_in_function_or_loop: bool,
    /// The use is part of the name's first assignment, as on the right of `files = files.list()`.
    pub in_own_assignment: bool,
    /// The name is probably a variable, but could be a server. There are two such cases:
    /// - A variable that is a parameter's default, as `x` is in `def f(a = x)`. SLOP evaluates a
    ///   default in the caller's scope, which may have no variable `x`.
    /// - `a-b`, if `a` and `b` are variables. It is a subtraction unless a server is named `a-b`.
    pub is_probably_local: bool,
}

/// The statements that give one name a value.
#[derive(Default)]
pub struct Assignments {
    pub count: u32,
    /// The token index at which the first assignment ends. From there on, the name may be local.
    pub end_of_first: Option<u32>,
    /// The index of the token at which the last assignment's value starts.
    pub start_of_last_value: u32,
    /// Whether some assignment gives the name a value other than a `def` or a lambda. That value
    /// could be a tool, so calling the name could call a tool.
    pub may_hold_tool: bool,
}

#[derive(Default)]
pub struct Scan<'a> {
    pub references: Vec<Reference>,
    pub assignments: HashMap<&'a str, Assignments>,
    /// Variables that could hold any value, such as function parameters and loop variables.
    pub may_hold_anything: HashSet<&'a str>,
    /// Names that are changed other than by a plain assignment, for example by `+=`.
    pub updated: HashSet<&'a str>,
    /// The keys of map literals and the names of arguments.
    pub keys: HashSet<&'a str>,
    /// The token index of each use of a name that is certainly local.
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
    /// Notes that from the token index `from` on, `name` may be a variable with any value.
    pub fn note_possible_variable(&mut self, name: &'a str, from: usize) {
        let assignments = self.assignments.entry(name).or_default();
        let from = from as u32;
        assignments.count += 1;
        assignments.end_of_first = Some(assignments.end_of_first.map_or(from, |end| end.min(from)));
        self.may_hold_anything.insert(name);
    }
}
