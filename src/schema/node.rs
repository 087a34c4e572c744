//! One schema's keywords as typed fields, so that a check does not have to look up keywords.

use serde_json::Value;

use crate::wire::json::{Json, Kind};

/// A node's position among all the nodes of one input schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId(pub usize);

impl NodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

/// How an object's schema treats a key that it does not declare.
///
/// If the parts of an `allOf` disagree, the variant that is listed last here wins. So one `Open`
/// part lets any key pass, even if another part is `Closed`. JSON Schema would refuse the key, but
/// `Closed` is often only the guard's guess, while `Open` comes from the schema itself.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Openness {
    /// The schema says nothing about keys, as in `{"type": "object"}`. On its own, it accepts any.
    #[default]
    DeclaresNone,
    /// An undeclared key is refused. This is the usual case for a schema with `properties`.
    Closed,
    /// Any key passes except a twin of a declared key, as with `"additionalProperties": true`.
    OpenExceptTwins,
    /// Any key passes, as with `"additionalProperties": {"type": "string"}`.
    Open,
    /// The schema accepts no object, as in `{"type": "string"}`. An object then has the wrong type,
    /// and its keys are not reported.
    NoObject,
}

/// A key that `properties` or `required` declares.
pub struct Key {
    pub name: String,
    /// The name in lower case and without separators, so that `dry_run` and `dryRun` compare equal.
    pub skeleton: String,
    pub schema: Option<NodeId>,
    pub is_required: bool,
}

#[derive(Clone, Copy)]
pub enum Reference {
    Local(NodeId),
    /// The `$ref` points outside the schema, or to nothing. The guard fetches nothing, and assumes
    /// that the target allows any value.
    Unresolved,
}

#[derive(Clone, Copy)]
pub struct Condition {
    /// The schema under `if`. A `Condition` is built only if this schema tests nothing but the
    /// values and types of keys, as in `kind == "file"`.
    pub test: NodeId,
    pub then: Option<NodeId>,
    pub otherwise: Option<NodeId>,
}

/// One schema or subschema. `Node::default()` is the schema `true`, which allows anything.
#[derive(Default)]
pub struct Node {
    /// Whether this is the schema `false`, which no value fits. The guard does not enforce that,
    /// and acts as if the schema were absent.
    pub is_impossible: bool,
    /// The types that `type` lists. If this is empty, any type is accepted.
    pub types: Vec<Type>,
    /// The values that `const` or `enum` lists.
    pub constants: Vec<Value>,
    /// Whether a value has to be one of `constants`. This is false if the list is empty, or if
    /// `type` contradicts it so that no value could satisfy both.
    pub requires_constant: bool,
    pub is_nullable: bool,
    pub is_read_only: bool,
    /// The schema has no `type`, but has keywords for strings, such as `pattern` or `format`.
    pub implies_string: bool,
    pub default: Option<Value>,
    pub description: Option<String>,
    pub format: Option<String>,

    /// The declared keys, sorted by name.
    pub keys: Vec<Key>,
    /// The positions in `keys` of the required keys, in the order in which the schema lists them.
    pub required: Vec<usize>,
    /// The schema under `additionalProperties`, for the values of undeclared keys.
    pub other_keys: Option<NodeId>,
    pub openness: Openness,

    /// The schemas of a tuple's items, by position. `other_items` covers the items after these.
    pub first_items: Vec<NodeId>,
    pub other_items: Option<NodeId>,

    pub reference: Option<Reference>,
    /// Set for a resolved `$ref` in a schema of draft 7 or older, where the keywords beside a
    /// `$ref` have no effect. Values are then not checked against those keywords, but a key that
    /// they declare is still accepted.
    pub ignores_siblings_of_ref: bool,
    pub all_of: Vec<NodeId>,
    /// The lists under `anyOf` and `oneOf`. Both are read as "at least one fits".
    pub choices: Vec<Vec<NodeId>>,
    /// Every subschema under `if`, `then`, `else`, `dependentSchemas` and `dependencies`.
    pub sometimes_applied: Vec<NodeId>,
    /// The `if` with its branches, when the guard can tell from a call which branch applies.
    pub decidable_if: Option<Condition>,
}

impl Type {
    pub fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Boolean => Kind::Boolean,
            Self::Integer | Self::Number => Kind::Number,
            Self::String => Kind::String,
            Self::Array => Kind::Array,
            Self::Object => Kind::Object,
        }
    }
}

impl Node {
    /// Whether this node has no `$ref`, `allOf`, `anyOf`, `oneOf` or conditional to follow.
    pub fn has_nothing_to_follow(&self) -> bool {
        self.reference.is_none()
            && self.all_of.is_empty()
            && self.choices.is_empty()
            && self.sometimes_applied.is_empty()
    }

    pub fn has_type(&self, kind: Kind) -> bool {
        self.types.iter().any(|wanted| wanted.kind() == kind)
    }

    /// Whether the node allows some value of this kind without conversion, going by its `enum` or
    /// `const` if it has one, and otherwise by its `type`. `{"type": "number"}` admits no string,
    /// even though a server might convert `"7"` to a number.
    pub fn admits(&self, kind: Kind) -> bool {
        if self.requires_constant {
            return self.constants.iter().any(|constant| kind_of(constant) == kind);
        }
        self.types.is_empty() || self.has_type(kind)
    }

    /// The position of a declared key in `keys`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.keys.binary_search_by(|key| key.name.as_str().cmp(name)).ok()
    }

    pub fn required_keys(&self) -> impl Iterator<Item = &Key> {
        self.required.iter().map(|position| &self.keys[*position])
    }

    pub fn member(&self, name: &str) -> Option<NodeId> {
        self.find(name).and_then(|position| self.keys[position].schema).or(self.other_keys)
    }

    pub fn item(&self, index: usize) -> Option<NodeId> {
        self.first_items.get(index).copied().or(self.other_items)
    }
}

pub fn kind_of(value: &Value) -> Kind {
    match value {
        Value::Null => Kind::Null,
        Value::Bool(_) => Kind::Boolean,
        Value::Number(_) => Kind::Number,
        Value::String(_) => Kind::String,
        Value::Array(_) => Kind::Array,
        Value::Object(_) => Kind::Object,
    }
}

/// The number in `value`, in the form in which `Node::constants` stores numbers. A `Value` cannot
/// hold infinity, so `1e999` becomes `f64::MAX`, and `-1e999` becomes `f64::MIN`.
pub fn finite_number(value: Json<'_>) -> Option<f64> {
    value.number().map(|number| number.clamp(f64::MIN, f64::MAX))
}
