//! The problems that a walk finds, each with its path. A walk is one pass over a call's parameters
//! that compares them with the schema.

use serde_json::Value;

use super::node::{NodeId, Type};
use super::shape::Shape;
use crate::text;
use crate::wire::json::Kind;

/// This many problems are kept for the message, and further ones are only counted.
const MAX_KEPT: usize = 32;
/// The characters of a key that are kept for a message.
const MAX_KEY_LENGTH: usize = 200;

#[derive(Clone, PartialEq, Eq)]
pub enum Segment {
    Key(String),
    Index(usize),
}

/// The path to a value, as a linked list on the stack. It is copied only when a problem is found.
#[derive(Clone, Copy)]
pub enum Path<'p> {
    Root,
    Key(&'p Path<'p>, &'p str),
    Index(&'p Path<'p>, usize),
}

/// Where a value stands in the parameters and in the schema.
#[derive(Clone, Copy)]
pub struct Place<'p> {
    /// The value's whole schema. This stays the same while the walk checks the value against one
    /// part of that schema, such as an alternative of an `anyOf`.
    pub whole: NodeId,
    pub path: Path<'p>,
    pub depth: usize,
}

pub enum Problem<'s> {
    /// The schema does not declare this key. `within` has the schemas of the object that the key is
    /// in. `holds` has the keys inside its value, which show whether the agent wrapped the right
    /// keys in a needless object.
    Unknown {
        within: Shape<'s>,
        holds: Vec<String>,
    },
    Missing {
        within: Shape<'s>,
    },
    WrongType {
        wanted: Vec<Type>,
        given: Kind,
    },
    NotAllowed {
        allowed: Vec<&'s Value>,
    },
}

pub struct Located<'s> {
    pub path: Vec<Segment>,
    pub problem: Problem<'s>,
    /// The value is `""` and its key is optional, so the agent probably meant to give no value.
    pub is_blank_option: bool,
}

#[derive(Default)]
pub struct Problems<'s> {
    pub kept: Vec<Located<'s>>,
    pub count: usize,
    /// This is set while the walk only tests whether one alternative of an `anyOf` or `oneOf` fits.
    /// Problems are then counted but not kept.
    pub is_probing: bool,
}

/// The numbers of problems at one moment, so that those found later can be read or removed.
#[derive(Clone, Copy)]
pub struct Mark {
    kept: usize,
    count: usize,
}

pub fn clip_key(key: &str) -> String {
    text::clip(key, MAX_KEY_LENGTH).into_owned()
}

impl Path<'_> {
    pub fn segments(&self) -> Vec<Segment> {
        let (parent, last) = match self {
            Self::Root => return Vec::new(),
            Self::Key(parent, key) => (parent, Segment::Key(clip_key(key))),
            Self::Index(parent, index) => (parent, Segment::Index(*index)),
        };
        let mut segments = parent.segments();
        segments.push(last);
        segments
    }
}

impl<'p> Place<'p> {
    pub const ROOT: Self = Self { whole: NodeId::ROOT, path: Path::Root, depth: 0 };

    pub fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    pub fn member(&'p self, key: &'p str) -> Self {
        Self { path: Path::Key(&self.path, key), ..self.deeper() }
    }

    pub fn item(&'p self, index: usize) -> Self {
        Self { path: Path::Index(&self.path, index), ..self.deeper() }
    }
}

impl Problem<'_> {
    /// Adds the types or values that `other` would accept to those of this problem, so that one
    /// message covers two alternatives of a schema that both failed at the same path.
    pub fn widen(&mut self, other: Self) {
        match (self, other) {
            (Self::WrongType { wanted, .. }, Self::WrongType { wanted: more, .. }) => {
                wanted.extend(more);
            }
            (Self::NotAllowed { allowed }, Self::NotAllowed { allowed: more }) => {
                allowed.extend(more);
            }
            _ => {}
        }
    }
}

impl<'s> Problems<'s> {
    pub fn report(&mut self, path: Path<'_>, problem: impl FnOnce() -> Problem<'s>) {
        self.count += 1;
        if !self.is_probing && self.kept.len() < MAX_KEPT {
            self.kept.push(Located {
                path: path.segments(),
                problem: problem(),
                is_blank_option: false,
            });
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { kept: self.kept.len(), count: self.count }
    }

    pub fn any_since(&self, mark: Mark) -> bool {
        self.count > mark.count
    }

    pub fn kept_since(&mut self, mark: Mark) -> &mut [Located<'s>] {
        &mut self.kept[mark.kept..]
    }

    /// Whether the walk is only testing an alternative and has found a problem since `mark`. One
    /// problem rules the alternative out, so the walk can then stop.
    pub fn probe_failed_since(&self, mark: Mark) -> bool {
        self.is_probing && self.any_since(mark)
    }

    /// Removes and returns the problems that were found since `mark`.
    pub fn take_since(&mut self, mark: Mark) -> Self {
        let count = std::mem::replace(&mut self.count, mark.count) - mark.count;
        Self { kept: self.kept.split_off(mark.kept), count, is_probing: self.is_probing }
    }

    pub fn append(&mut self, other: Self) {
        self.kept.extend(other.kept);
        self.count += other.count;
    }
}
