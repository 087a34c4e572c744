//! All the schemas that can apply to one value, with references and combinators unfolded.

use std::collections::HashSet;

use serde_json::Value;

use super::walk::{self, Keywords, Walk};

/// The children of an alternative that is just "an object" or "an array".
static ANY: Value = Value::Bool(true);

#[derive(Clone)]
pub enum Shape<'s> {
    /// Says nothing, and is no alternative to what does.
    Silent,
    /// Could not be read, so it may declare or allow anything.
    Unknown,
    /// `true`: a value of any kind.
    Any,
    /// One schema's own keywords.
    Own(&'s Keywords),
    All(Vec<Shape<'s>>),
    Either(Vec<Shape<'s>>),
}

/// What a shape makes of an object's undeclared keys. Under `All`, the greatest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stance {
    DeclaresNone,
    Closed,
    Open,
    NoObject,
}

impl<'s> Shape<'s> {
    pub fn of(schema: &'s Value, walk: &mut Walk<'s>, depth: usize) -> Self {
        let own = match schema {
            _ if !walk.step(depth) => return Self::Unknown,
            Value::Object(own) => own,
            Value::Bool(false) => return Self::Silent,
            _ => return Self::Any,
        };
        walk.spend(own.len() / 8);
        let mut parts = Vec::new();
        for (keyword, value) in own {
            let mut unfold = |schema: &'s Value| Self::of(schema, walk, depth + 1);
            let listed = value.as_array().into_iter().flatten();
            match keyword.as_str() {
                "allOf" => parts.extend(listed.map(unfold)),
                "anyOf" | "oneOf" => parts.push(Self::either(listed.map(unfold).collect())),
                // These apply only sometimes: they declare keys, but close nothing.
                "if" | "then" | "else" => parts.push(Self::Either(vec![unfold(value), Self::Any])),
                "dependentSchemas" | "dependencies" => {
                    let schemas = value.as_object().into_iter().flat_map(Keywords::values);
                    parts.push(Self::Either(schemas.map(unfold).chain([Self::Any]).collect()));
                }
                "$ref" => parts.push(
                    walk.resolve(value).map_or(Self::Unknown, |it| Self::of(it, walk, depth + 1)),
                ),
                "$dynamicRef" | "$recursiveRef" => parts.push(Self::Unknown),
                _ => {}
            }
        }
        if parts.is_empty() {
            return Self::Own(own);
        }
        parts.push(Self::Own(own));
        Self::all(parts)
    }

    fn all(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::All)
    }

    fn either(parts: Vec<Self>) -> Self {
        Self::join(parts, Self::Either)
    }

    fn join(mut parts: Vec<Self>, combine: fn(Vec<Self>) -> Self) -> Self {
        parts.retain(|part| !matches!(part, Self::Silent));
        if parts.len() > 1 { combine(parts) } else { parts.pop().unwrap_or(Self::Silent) }
    }

    /// The shape of a child value, whose schema `pick` finds in each part.
    fn child(
        &self,
        walk: &mut Walk<'s>,
        depth: usize,
        pick: &impl Fn(&'s Keywords) -> Option<&'s Value>,
    ) -> Self {
        let mut children =
            |parts: &[Self]| parts.iter().map(|it| it.child(walk, depth + 1, pick)).collect();
        match self {
            Self::All(parts) => Self::all(children(parts)),
            Self::Either(parts) => Self::either(children(parts)),
            Self::Own(own) => {
                pick(own).map_or(Self::Silent, |schema| Self::of(schema, walk, depth + 1))
            }
            Self::Unknown => Self::Unknown,
            Self::Silent | Self::Any => Self::Silent,
        }
    }

    pub fn member(&self, key: &str, walk: &mut Walk<'s>, depth: usize) -> Self {
        let is_free = |own: &Keywords| {
            matches!(own_stance(own), Stance::Open | Stance::DeclaresNone)
                && has_type(own, "object")
        };
        self.child(walk, depth, &|own| {
            walk::member_schema(own, key).or_else(|| is_free(own).then_some(&ANY))
        })
    }

    pub fn item(&self, index: usize, walk: &mut Walk<'s>, depth: usize) -> Self {
        self.child(walk, depth, &|own| {
            walk::item_schema(own, index).or(has_type(own, "array").then_some(&ANY))
        })
    }

    /// Whether `test` holds for the keywords of any part.
    pub fn any(&self, test: &mut impl FnMut(&'s Keywords) -> bool) -> bool {
        match self {
            Self::Own(own) => test(own),
            Self::All(parts) | Self::Either(parts) => parts.iter().any(|part| part.any(test)),
            Self::Silent | Self::Unknown | Self::Any => false,
        }
    }

    pub fn parts(&self) -> Vec<&'s Keywords> {
        let mut parts = Vec::new();
        self.any(&mut |own| {
            parts.push(own);
            false
        });
        parts
    }

    /// What one question to this shape costs, in steps.
    pub fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Either(parts) => {
                1 + parts.iter().map(Self::size).sum::<usize>()
            }
            Self::Own(own) => 1 + walk::list(own, "required").len() / 16,
            _ => 1,
        }
    }

    pub fn declares(&self, key: &str) -> bool {
        self.any(&mut |own| {
            walk::properties(own).is_some_and(|it| it.contains_key(key))
                || walk::required(own).any(|it| it == key)
        })
    }

    /// The declared keys, the required ones first.
    pub fn keys(&self) -> Vec<&'s str> {
        let mut parts = self.parts();
        let mut distinct = HashSet::new();
        parts.retain(|own| distinct.insert(std::ptr::from_ref(*own)));
        let optional =
            parts.iter().filter_map(|own| walk::properties(own)).flat_map(Keywords::keys);
        let keys =
            parts.iter().flat_map(|own| walk::required(own)).chain(optional.map(String::as_str));
        let mut seen = HashSet::new();
        keys.filter(|key| seen.insert(*key)).collect()
    }

    /// The keys that every alternative requires.
    pub fn requires(&self, key: &str) -> bool {
        match self {
            Self::Own(own) => walk::required(own).any(|it| it == key),
            Self::All(parts) => parts.iter().any(|part| part.requires(key)),
            Self::Either(parts) => parts.iter().all(|part| part.requires(key)),
            Self::Silent | Self::Unknown | Self::Any => false,
        }
    }

    /// Whether a value of the type `name` can pass as it is.
    pub fn admits(&self, name: &str) -> bool {
        match self {
            Self::Own(own) => walk::types(own).is_none() || has_type(own, name),
            Self::All(parts) => parts.iter().all(|part| part.admits(name)),
            Self::Either(parts) => parts.iter().any(|part| part.admits(name)),
            Self::Silent | Self::Unknown | Self::Any => true,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.stance() == Stance::Closed
    }

    fn stance(&self) -> Stance {
        match self {
            Self::Silent | Self::Any => Stance::DeclaresNone,
            Self::Unknown => Stance::Open,
            Self::Own(_) if !self.admits("object") => Stance::NoObject,
            Self::Own(own) => own_stance(own),
            Self::All(parts) => {
                parts.iter().map(Self::stance).max().unwrap_or(Stance::DeclaresNone)
            }
            // The most permissive alternative decides.
            Self::Either(parts) => {
                let leniency = |stance: &Stance| match stance {
                    Stance::NoObject => 0,
                    Stance::Closed => 1,
                    Stance::DeclaresNone => 2,
                    Stance::Open => 3,
                };
                parts.iter().map(Self::stance).max_by_key(leniency).unwrap_or(Stance::DeclaresNone)
            }
        }
    }
}

fn has_type(own: &Keywords, name: &str) -> bool {
    walk::types(own).is_some_and(|mut types| types.any(|it| it == name))
}

fn own_stance(own: &Keywords) -> Stance {
    let unreadable = own.get("properties").is_some_and(|it| !it.is_object() && !it.is_null());
    let declares = walk::properties(own).is_some_and(|it| !it.is_empty())
        || walk::required(own).next().is_some();
    let constants = walk::constants(own);
    match own.get("additionalProperties").or_else(|| own.get("unevaluatedProperties")) {
        _ if unreadable || walk::has_patterns(own) => Stance::Open,
        Some(Value::Bool(true) | Value::Object(_)) => Stance::Open,
        Some(Value::Bool(false)) => Stance::Closed,
        _ if declares => Stance::Closed,
        _ if !constants.is_empty() && !constants.iter().any(Value::is_object) => Stance::NoObject,
        _ => Stance::DeclaresNone,
    }
}
