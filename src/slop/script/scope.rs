//! Which names are certain to be the script's own at a point in its text.
//!
//! Servers are globals that any assignment overwrites, but only once it has run. So a name is
//! local from its assignment to the end of that block, and past it if every branch assigns it.

use std::collections::HashSet;

use super::limits::MAX_NESTING;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// `if` or `try`: the first of a chain of branches.
    FirstBranch,
    /// `elif`, or a `catch` that another follows.
    MiddleBranch,
    /// `else`, or the last `catch`: some branch of the chain has run.
    LastBranch,
    /// A function or loop, whose body can run after text that follows it.
    Repeatable,
    Match,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bracket {
    /// `(` after an operand, or `{`: `name:` is a key in there.
    Keyed,
    Signature,
    /// `rate(10/s)`
    Modifier,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Block(Block),
    Bracket(Bracket),
    /// Counts the `if`s in its body that still wait for their `else`.
    Lambda(usize),
}

/// A region that the scan is inside, and the statement under way in it.
#[derive(Default)]
pub struct Frame<'a> {
    pub region: Region,
    /// The block that the next `:` opens, and the names that it binds.
    pub header: Option<(Block, HashSet<&'a str>)>,
    /// The target of an assignment whose right side is being read.
    pub assigning: Option<&'a str>,
    /// In a `match`: the arm's `->` has not come yet.
    pub in_pattern: bool,
    /// The names that became local here.
    bound: Vec<&'a str>,
    /// What every branch so far of a chain has bound.
    bound_by_all: Option<Vec<&'a str>>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    outer: Vec<Frame<'a>>,
    pub top: Frame<'a>,
    locals: HashSet<&'a str>,
    repeatable_depth: usize,
    signature_depth: usize,
}

impl Default for Region {
    fn default() -> Self {
        Self::Block(Block::Plain)
    }
}

impl<'a> Scopes<'a> {
    pub fn bind(&mut self, name: &'a str) {
        if self.locals.insert(name) {
            self.top.bound.push(name);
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

    pub fn is_repeatable(&self) -> bool {
        self.repeatable_depth > 0
    }

    /// A default value is evaluated in the caller's scope, not in this one.
    pub fn is_in_signature(&self) -> bool {
        self.signature_depth > 0
    }

    pub fn parent(&mut self) -> Option<&mut Frame<'a>> {
        self.outer.last_mut()
    }

    pub fn enter(&mut self, region: Region, names: impl IntoIterator<Item = &'a str>) {
        if let Some(depth) = self.depth_of(region) {
            *depth += 1;
        }
        self.outer.push(std::mem::replace(&mut self.top, Frame { region, ..Frame::default() }));
        self.bind_all(names);
    }

    pub fn leave(&mut self) {
        let Some(parent) = self.outer.pop() else { return };
        let left = std::mem::replace(&mut self.top, parent);
        if let Some(depth) = self.depth_of(left.region) {
            *depth -= 1;
        }
        for name in &left.bound {
            self.locals.remove(name);
        }
        if let Region::Block(block) = left.region {
            self.join_branch(block, left.bound);
        }
    }

    fn depth_of(&mut self, region: Region) -> Option<&mut usize> {
        match region {
            Region::Lambda(_) | Region::Block(Block::Repeatable) => {
                Some(&mut self.repeatable_depth)
            }
            Region::Bracket(Bracket::Signature) => Some(&mut self.signature_depth),
            _ => None,
        }
    }

    fn join_branch(&mut self, block: Block, bound: Vec<&'a str>) {
        match (block, self.top.bound_by_all.take()) {
            (Block::FirstBranch, _) => self.top.bound_by_all = Some(bound),
            (Block::MiddleBranch | Block::LastBranch, Some(mut bound_by_all)) => {
                let mut bound: HashSet<&str> = bound.into_iter().collect();
                bound_by_all.retain(|name| bound.remove(name));
                if block == Block::LastBranch {
                    self.bind_all(bound_by_all);
                } else {
                    self.top.bound_by_all = Some(bound_by_all);
                }
            }
            _ => {}
        }
    }

    /// Ends the lambdas that are open, whose bodies reach as far as an expression does.
    pub fn end_lambdas(&mut self) {
        while matches!(self.top.region, Region::Lambda(_)) {
            self.leave();
        }
    }
}
