//! What both walks share: the value, the path to it, the budget and the faults so far.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::Reading;
use super::shape::Shape;
use crate::wire::json::{Json, Kind};

/// Levels of value and of schema, counted together.
const MAX_DEPTH: usize = 200;
const BASE_STEPS: usize = 50_000;
const STEPS_PER_BYTE: usize = 16;
const MAX_STEPS: usize = 5_000_000;
/// Reading a container costs a step for this many of its bytes.
const BYTES_PER_STEP: usize = 128;
/// Faults past this are counted, not kept.
const MAX_KEPT: usize = 32;

/// A value whose children are parsed when first needed, and once.
pub struct Node<'v> {
    pub json: Json<'v>,
    members: OnceCell<BTreeMap<Cow<'v, str>, Node<'v>>>,
    items: OnceCell<Vec<Node<'v>>>,
}

impl<'v> Node<'v> {
    pub fn new(json: Json<'v>) -> Self {
        Self { json, members: OnceCell::new(), items: OnceCell::new() }
    }

    pub fn kind(&self) -> Kind {
        self.json.kind()
    }

    /// Of a repeated key the last counts, as it does in servers.
    pub fn members(&self, walk: &mut Walk<'_>) -> &BTreeMap<Cow<'v, str>, Self> {
        self.members.get_or_init(|| {
            walk.spend(self.json.text().len() / BYTES_PER_STEP);
            let members = self.json.object().unwrap_or_default().0;
            members.into_iter().map(|(key, value)| (key, Self::new(value))).collect()
        })
    }

    pub fn items(&self, walk: &mut Walk<'_>) -> &[Self] {
        self.items.get_or_init(|| {
            walk.spend(self.json.text().len() / BYTES_PER_STEP);
            self.json.array().unwrap_or_default().into_iter().map(Self::new).collect()
        })
    }

    /// The text of a string, which may hold JSON.
    pub fn string(&self, walk: &mut Walk<'_>) -> Option<Cow<'v, str>> {
        walk.spend(self.json.text().len() / BYTES_PER_STEP);
        self.json.string()
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Segment {
    Key(String),
    Index(usize),
}

/// The path to a value, kept on the stack until a fault needs it.
#[derive(Clone, Copy)]
pub enum Path<'p> {
    Root,
    Key(&'p Path<'p>, &'p str),
    Index(&'p Path<'p>, usize),
}

impl Path<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Root => 0,
            Self::Key(parent, _) | Self::Index(parent, _) => parent.len() + 1,
        }
    }

    fn segments(&self) -> Vec<Segment> {
        let (parent, last) = match self {
            Self::Root => return Vec::new(),
            Self::Key(parent, key) => (parent, Segment::Key(crate::text::clip(key, 200).into())),
            Self::Index(parent, index) => (parent, Segment::Index(*index)),
        };
        let mut segments = parent.segments();
        segments.push(last);
        segments
    }
}

pub enum Problem<'s> {
    /// With the shape of the object that holds the key, and the key's own keys if it has any.
    Unknown {
        within: Shape<'s>,
        holds: Vec<String>,
    },
    Missing {
        within: Shape<'s>,
    },
    WrongType {
        wanted: Vec<&'s str>,
        given: Kind,
    },
    NotAllowed {
        allowed: Vec<&'s Value>,
    },
}

impl Problem<'_> {
    /// Adds what another alternative would have accepted in the same place.
    pub fn widen(&mut self, other: Self) {
        match (&mut *self, other) {
            (Self::WrongType { wanted, .. }, Self::WrongType { wanted: more, .. }) => {
                wanted.extend(more)
            }
            (Self::NotAllowed { allowed }, Self::NotAllowed { allowed: more }) => {
                allowed.extend(more)
            }
            _ => {}
        }
    }
}

pub type Faults<'s> = Vec<(Vec<Segment>, Problem<'s>)>;

pub struct Walk<'s> {
    root: &'s Value,
    pub reading: Reading,
    steps: usize,
    /// Some of the value was left unchecked for want of budget.
    pub incomplete: bool,
    pub faults: Faults<'s>,
    pub fault_count: usize,
}

impl<'s> Walk<'s> {
    pub fn new(root: &'s Value, input_bytes: usize, reading: Reading) -> Self {
        let steps =
            input_bytes.saturating_mul(STEPS_PER_BYTE).saturating_add(BASE_STEPS).min(MAX_STEPS);
        Self { root, reading, steps, incomplete: false, faults: Vec::new(), fault_count: 0 }
    }

    /// A walk over the same schema with a budget of its own.
    pub fn afresh(&self) -> Self {
        Self::new(self.root, 0, self.reading)
    }

    pub fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_sub(steps);
    }

    /// Takes a step if the budget allows. What it does not is taken to be valid.
    pub fn step(&mut self, depth: usize) -> bool {
        self.spend(1);
        let allowed = self.steps > 0 && depth < MAX_DEPTH;
        self.incomplete |= !allowed;
        allowed
    }

    pub fn report(&mut self, path: Path<'_>, problem: impl FnOnce(&mut Self) -> Problem<'s>) {
        self.fault_count += 1;
        if self.faults.len() < MAX_KEPT {
            let (segments, problem) = (path.segments(), problem(self));
            self.spend(segments.len());
            self.faults.push((segments, problem));
        }
    }

    /// The target of a local `$ref`. Nothing is ever fetched.
    pub fn resolve(&self, reference: &Value) -> Option<&'s Value> {
        let pointer =
            percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
        self.root.pointer(&pointer).filter(|target| target.is_object() || target.is_boolean())
    }

    /// Up to draft 7, a `$ref` stands for its whole schema, whatever is beside it.
    pub fn ignores_ref_siblings(&self) -> bool {
        self.root["$schema"].as_str().is_some_and(|draft| draft.contains("draft-0"))
    }
}

pub type Keywords = Map<String, Value>;

/// The names under `type`. `None` where that is absent or malformed, and so admits anything.
pub fn types(schema: &Keywords) -> Option<impl Iterator<Item = &str> + Clone> {
    let names = match schema.get("type")? {
        Value::Array(names) => &names[..],
        name => std::slice::from_ref(name),
    };
    let known = |name: &Value| {
        matches!(
            name.as_str(),
            Some("null" | "boolean" | "integer" | "number" | "string" | "array" | "object")
        )
    };
    ((1..=8).contains(&names.len()) && names.iter().all(known))
        .then(|| names.iter().filter_map(Value::as_str))
}

pub fn required(schema: &Keywords) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

/// The values that `const` or `enum` allows; none where neither constrains.
pub fn constants(schema: &Keywords) -> &[Value] {
    schema.get("const").map_or(list(schema, "enum"), std::slice::from_ref)
}

pub fn properties(schema: &Keywords) -> Option<&Keywords> {
    schema.get("properties")?.as_object()
}

/// The array under `keyword`; empty where it is absent or malformed.
pub fn list<'s>(schema: &'s Keywords, keyword: &str) -> &'s [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The schema of the value under `key`. Patterns are not run, so beside them it is not known.
pub fn member_schema<'s>(schema: &'s Keywords, key: &str) -> Option<&'s Value> {
    let additional =
        || schema.get("additionalProperties").filter(|it| it.is_object() && !has_patterns(schema));
    properties(schema).and_then(|it| it.get(key)).or_else(additional)
}

pub fn has_patterns(schema: &Keywords) -> bool {
    schema.get("patternProperties").is_some_and(Value::is_object)
}

/// The schema of an array's item at `index`, in the tuple forms of every draft.
pub fn item_schema(schema: &Keywords, index: usize) -> Option<&Value> {
    match schema.get("items") {
        Some(Value::Array(tuple)) => tuple.get(index).or(schema.get("additionalItems")),
        rest => list(schema, "prefixItems").get(index).or(rest),
    }
}
