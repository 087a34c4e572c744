//! Tracks which names are certainly local variables at each point of a script.
//!
//! In SLOP a server is a global variable, and an assignment to the same name hides the server once
//! it has run. So a name is certainly local from its assignment to the end of that block. It stays
//! local after an `if` or a `try` only if every branch assigns to it.

use std::collections::HashSet;

use super::limits::MAX_NESTING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// The body of an `if` or a `try`.
    FirstBranch,
    /// The body of an `elif`, or of a `catch` that is not the last.
    MiddleBranch,
    /// The body of an `else` or of the last `catch`. After it, one of the branches has surely run.
    LastBranch,
    /// The body of a function or loop. A statement in it may see a variable that is assigned
    /// further down in the text.
    FunctionOrLoop,
    Match,
    /// The top level, or any other block.
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    /// A call's arguments or a map. In these, `name:` is a key and not a use of a variable.
    Keyed,
    /// The parameter list of a `def`.
    Parameters,
    /// The parentheses of `rate(10/s)`, in which `s` is a unit and not a variable.
    Rate,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Block(Block),
    Bracket(Bracket),
    /// A lambda's body, with the number of `if`s in it that still wait for their `else`.
    Lambda {
        open_ifs: usize,
    },
}

/// One region that encloses the scanner's position, and the state of its current statement.
#[derive(Default)]
pub struct OpenRegion<'a> {
    pub region: Region,
    /// The block that the next `:` opens, and the names that are bound inside that block.
    pub next_block: Option<(Block, HashSet<&'a str>)>,
    /// The name on the left of the assignment that is being read. It becomes local only once the
    /// right side has ended.
    pub assigning: Option<&'a str>,
    /// The scanner is in a match arm's pattern, so the next `->` does not begin a lambda.
    pub in_pattern: bool,
    /// This region or one around it is a function, lambda or loop.
    pub is_in_function_or_loop: bool,
    /// Whether this region is within a `def`'s parameter list. No name is certainly local there,
    /// because SLOP evaluates a default value where the function is called. In `def f(a = files)`,
    /// `files` may be a variable at the `def` and yet be the server at the call.
    pub is_in_parameter_list: bool,
    /// The names that became local here.
    bound: Vec<&'a str>,
    /// The names that were bound in every finished branch of the current `if` or `try`.
    bound_by_all: Option<Vec<&'a str>>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    outer: Vec<OpenRegion<'a>>,
    pub innermost: OpenRegion<'a>,
    locals: HashSet<&'a str>,
}

impl Default for Region {
    fn default() -> Self {
        Self::Block(Block::Plain)
    }
}

impl<'a> Scopes<'a> {
    pub fn bind(&mut self, name: &'a str) {
        if self.locals.insert(name) {
            self.innermost.bound.push(name);
        }
    }

    pub fn bind_all(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            self.bind(name);
        }
    }

    pub fn is_bound(&self, name: &str) -> bool {
        self.locals.contains(name)
    }

    pub fn is_too_deep(&self) -> bool {
        self.outer.len() > MAX_NESTING
    }

    pub fn parent(&mut self) -> Option<&mut OpenRegion<'a>> {
        self.outer.last_mut()
    }

    pub fn enter(&mut self, region: Region, names: impl IntoIterator<Item = &'a str>) {
        let repeats =
            matches!(region, Region::Lambda { .. } | Region::Block(Block::FunctionOrLoop));
        let is_in_function_or_loop = self.innermost.is_in_function_or_loop || repeats;
        let is_in_parameter_list =
            self.innermost.is_in_parameter_list || region == Region::Bracket(Bracket::Parameters);
        let inner = OpenRegion {
            region,
            is_in_function_or_loop,
            is_in_parameter_list,
            ..OpenRegion::default()
        };
        self.outer.push(std::mem::replace(&mut self.innermost, inner));
        self.bind_all(names);
    }

    pub fn leave(&mut self) {
        let Some(parent) = self.outer.pop() else { return };
        let left = std::mem::replace(&mut self.innermost, parent);
        for name in &left.bound {
            self.locals.remove(name);
        }
        if let Region::Block(block) = left.region {
            self.join_branch(block, left.bound);
        }
    }

    /// If `block` is a branch of an `if` or a `try`, notes the names that it bound. After the last
    /// branch, the names that every branch bound become local.
    fn join_branch(&mut self, block: Block, bound: Vec<&'a str>) {
        match (block, self.innermost.bound_by_all.take()) {
            (Block::FirstBranch, _) => self.innermost.bound_by_all = Some(bound),
            (Block::MiddleBranch | Block::LastBranch, Some(mut bound_by_all)) => {
                let mut bound: HashSet<&str> = bound.into_iter().collect();
                bound_by_all.retain(|name| bound.remove(name));
                if block == Block::LastBranch {
                    self.bind_all(bound_by_all);
                } else {
                    self.innermost.bound_by_all = Some(bound_by_all);
                }
            }
            _ => {}
        }
    }

    /// Leaves every open lambda. A lambda has no closing token, and ends with its expression.
    pub fn end_lambdas(&mut self) {
        while matches!(self.innermost.region, Region::Lambda { .. }) {
            self.leave();
        }
    }
}
