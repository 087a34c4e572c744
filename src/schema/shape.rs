//! A shape is the tree of all the schemas that can apply to one value, with references followed.
//!
//! For example, `{"allOf": [A, {"anyOf": [B, C]}]}` has roughly the shape `All[A, Either[B, C]]`.
//! The methods say what such a tree allows as a whole.

use std::collections::HashSet;

use itertools::Itertools;

use super::node::{Node, Openness};
use crate::wire::json::Kind;

#[derive(Clone)]
pub enum Shape<'s> {
    /// There is no schema for the value, as for an undeclared key of a closed object.
    /// [`Shape::all`] and [`Shape::either`] drop such a part, so the other parts decide.
    Absent,
    /// The schema could not be read, so it may declare or allow anything.
    Unknown,
    /// The schema allows any value, as inside an array with no `items`. Unlike `Absent`, this stays
    /// in an `Either`, where it is an alternative that accepts everything.
    FreeForm,
    /// One schema's own keywords, without the schemas that it includes by `$ref`, `allOf` etc.
    Own(&'s Node),
    /// Every part applies.
    All(Vec<Shape<'s>>),
    /// At least one part applies.
    Either(Vec<Shape<'s>>),
    /// A schema that applies only sometimes, such as a `then`. Its keys count as declared, but it
    /// never makes an object closed to other keys.
    Sometimes(Box<Shape<'s>>),
}

impl<'s> Shape<'s> {
    pub fn all(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::All)
    }

    pub fn either(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::Either)
    }

    pub fn sometimes(self) -> Self {
        match self {
            Self::Absent | Self::Sometimes(_) => self,
            _ => Self::Sometimes(Box::new(self)),
        }
    }

    fn join(mut parts: Vec<Self>, combine: fn(Vec<Self>) -> Self) -> Self {
        parts.retain(|part| !matches!(part, Self::Absent));
        if parts.len() > 1 { combine(parts) } else { parts.pop().unwrap_or(Self::Absent) }
    }

    pub fn any(&self, test: &mut impl FnMut(&'s Node) -> bool) -> bool {
        match self {
            Self::Own(node) => test(node),
            Self::All(parts) | Self::Either(parts) => parts.iter().any(|part| part.any(test)),
            Self::Sometimes(part) => part.any(test),
            Self::Absent | Self::Unknown | Self::FreeForm => false,
        }
    }

    /// Each of the schemas once, the outermost first.
    pub fn nodes(&self) -> Vec<&'s Node> {
        let (mut nodes, mut seen) = (Vec::new(), HashSet::new());
        self.any(&mut |node| {
            if seen.insert(std::ptr::from_ref(node)) {
                nodes.push(node);
            }
            false
        });
        nodes
    }

    /// The number of leaves in the tree, which is the cost in budget steps of one pass over it.
    pub fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Either(parts) => parts.iter().map(Self::size).sum(),
            Self::Sometimes(part) => part.size(),
            _ => 1,
        }
    }

    pub fn declares(&self, key: &str) -> bool {
        self.any(&mut |node| node.openness != Openness::NoObject && node.find(key).is_some())
    }

    pub fn declares_keys(&self) -> bool {
        self.any(&mut |node| node.openness != Openness::NoObject && !node.keys.is_empty())
    }

    /// The declared keys. Those that at least one of the schemas requires come first.
    pub fn keys(&self) -> Vec<&'s str> {
        let mut nodes = self.nodes();
        nodes.retain(|node| node.openness != Openness::NoObject);
        let required = nodes.iter().flat_map(|node| node.required_keys());
        let keys = required.chain(nodes.iter().flat_map(|node| &node.keys));
        keys.map(|key| key.name.as_str()).unique().collect()
    }

    /// The keys that an object must have, whichever alternative it matches.
    pub fn required_keys(&self) -> HashSet<&'s str> {
        match self {
            Self::Own(node) => node.required_keys().map(|key| key.name.as_str()).collect(),
            Self::All(parts) => parts.iter().flat_map(Self::required_keys).collect(),
            Self::Either(parts) => (parts.iter().filter(|part| part.admits(Kind::Object)))
                .map(Self::required_keys)
                .reduce(|common, required| &common & &required)
                .unwrap_or_default(),
            Self::Absent | Self::Unknown | Self::FreeForm | Self::Sometimes(_) => HashSet::new(),
        }
    }

    /// Whether the shape accepts some value of this kind. `{"type": "number"}` admits no string,
    /// even though a server might convert `"7"`.
    pub fn admits(&self, kind: Kind) -> bool {
        match self {
            Self::Own(node) => node.admits(kind),
            Self::All(parts) => parts.iter().all(|part| part.admits(kind)),
            Self::Either(parts) => parts.iter().any(|part| part.admits(kind)),
            Self::Absent | Self::Unknown | Self::FreeForm | Self::Sometimes(_) => true,
        }
    }

    pub fn openness(&self) -> Openness {
        self.openness_by(&mut |node| node.openness)
    }

    /// How the whole shape treats undeclared keys. `own` gives the answer for a single schema, and
    /// this method combines those answers.
    pub fn openness_by(&self, own: &mut impl FnMut(&Node) -> Openness) -> Openness {
        match self {
            Self::Absent | Self::FreeForm => Openness::DeclaresNone,
            Self::Unknown => Openness::Open,
            Self::Own(node) => own(node),
            Self::All(parts) => {
                parts.iter().map(|part| part.openness_by(own)).max().unwrap_or_default()
            }
            Self::Sometimes(part) => match part.openness_by(own) {
                Openness::Closed | Openness::NoObject => Openness::DeclaresNone,
                open => open,
            },
            Self::Either(parts) => Self::most_permissive(parts, own),
        }
    }

    fn most_permissive(alternatives: &[Self], own: &mut impl FnMut(&Node) -> Openness) -> Openness {
        let leniency = |openness: &Openness| match openness {
            Openness::NoObject => 0,
            Openness::Closed => 1,
            Openness::DeclaresNone => 2,
            Openness::OpenExceptTwins => 3,
            Openness::Open => 4,
        };
        let (mut most_lenient, mut accepts_any_keys) = (None, false);
        for part in alternatives {
            // Skip an alternative such as `{"format": "date"}`, which was meant for strings. It has
            // no `type`, so it would otherwise accept any object and make every key valid.
            if !matches!(part, Self::Own(node) if node.implies_string) {
                let openness = part.openness_by(own);
                accepts_any_keys |=
                    matches!(openness, Openness::DeclaresNone | Openness::OpenExceptTwins)
                        && !part.declares_keys();
                most_lenient = most_lenient.into_iter().chain([openness]).max_by_key(leniency);
            }
        }
        match most_lenient.unwrap_or_default() {
            // A value has to fit only one alternative. So if one of them accepts any key, as
            // `{"type": "object"}` does, `dry_run` is valid even though another declares `dryRun`.
            Openness::OpenExceptTwins if accepts_any_keys => Openness::Open,
            openness => openness,
        }
    }
}
