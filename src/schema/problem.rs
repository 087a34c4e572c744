//! The problems that a walk finds, each with its path. `explain.rs` turns them into faults.

use serde_json::Value;

use super::node::{NodeId, Type};
use super::shape::Shape;
use crate::text;
use crate::wire::json::Kind;

/// This many problems are kept for the message, and further ones are only counted.
const MAX_KEPT: usize = 32;
/// A key is cut to this many characters for a message.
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
pub struct Location<'p> {
    /// The value's whole schema, even while the walk is in one part of it, such as an `anyOf`
    /// branch. It is needed because a key that one part requires may be left out if another part
    /// gives it a `default`.
    pub value_schema: NodeId,
    pub path: Path<'p>,
    pub depth: usize,
}

pub enum Problem<'s> {
    /// The schema does not declare this key. `within` is the shape of the enclosing object.
    Unknown {
        within: Shape<'s>,
        /// If the unknown key holds an object, these are that object's first few keys. They show
        /// whether the agent wrapped the right keys in a needless object, as in
        /// `{"args": {"path": …}}`.
        inner_keys: Vec<String>,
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

pub struct LocatedProblem<'s> {
    pub path: Vec<Segment>,
    pub problem: Problem<'s>,
    /// The value is `""` and its key is optional, so the agent probably meant to give no value.
    pub is_optional_and_empty: bool,
}

/// A list of problems. `Walk::problems_of` starts a separate list for one part of a walk, such as
/// one value, so that the problems of that part can be discarded.
#[derive(Default)]
pub struct Problems<'s> {
    pub kept: Vec<LocatedProblem<'s>>,
    pub count: usize,
    /// This is set during a trial, in which the walk only tests whether one alternative of an
    /// `anyOf` or `oneOf` fits. Problems are then counted but not kept.
    pub is_trial: bool,
    /// How many problems the enclosing lists have kept so far. They count toward `MAX_KEPT`.
    kept_earlier: usize,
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

impl<'p> Location<'p> {
    pub const ROOT: Self = Self { value_schema: NodeId::ROOT, path: Path::Root, depth: 0 };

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
    /// Adds the types or values that `other` expects to those that this problem expects. One
    /// message can then cover two alternatives of a schema that both failed at the same path.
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
        if !self.is_trial && self.kept_earlier + self.kept.len() < MAX_KEPT {
            self.kept.push(LocatedProblem {
                path: path.segments(),
                problem: problem(),
                is_optional_and_empty: false,
            });
        }
    }

    /// An empty list for the problems of the next part of the walk.
    pub fn next_part(&self) -> Self {
        let kept_earlier = self.kept_earlier + self.kept.len();
        Self { is_trial: self.is_trial, kept_earlier, ..Self::default() }
    }

    /// Whether a trial has found a problem. One problem rules the alternative out, so the walk can
    /// then stop.
    pub fn has_failed_trial(&self) -> bool {
        self.is_trial && self.count > 0
    }

    pub fn append(&mut self, other: Self) {
        self.kept.extend(other.kept);
        self.count += other.count;
    }
}
