//! Reduces a tool's description and schema to hashes that are quick to compare.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Tool, canonical};
use crate::wire::json::Json;

/// The hashes of a tool's three parts. A part that slop-mcp did not show is `None`, and is not
/// compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fingerprint {
    description: Option<u64>,
    /// The descriptions of the schema's top-level parameters. They are hashed separately, so that
    /// the rest of the schema can still be compared after the user has reworded them.
    parameter_descriptions: Option<u64>,
    /// The input schema without those descriptions.
    schema: Option<u64>,
}

/// How a tool differs from the lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Difference {
    Added,
    Removed,
    /// The names of the parts that differ, such as "description".
    Changed(Vec<&'static str>),
}

impl Fingerprint {
    /// Hashes a tool's description and input schema as its server gave them.
    pub fn new(description: &str, schema: Option<Json<'_>>) -> Self {
        let descriptions = parameters(schema)
            .filter_map(|(name, parameter)| Some((name, parameter.get("description")?)));
        Self {
            description: Some(hash(description)),
            parameter_descriptions: Some(hash_texts(descriptions)),
            schema: Some(hash_without_descriptions(schema)),
        }
    }

    /// Hashes a tool that the user has reworded in slop-mcp. The user's text is left out, so that
    /// rewording a tool does not make it differ from the lock. `server_wording` has the server's
    /// own descriptions, if slop-mcp gave them.
    pub fn reworded(schema: Option<Json<'_>>, server_wording: Option<Json<'_>>) -> Self {
        let part = |key| server_wording.and_then(|server_wording| server_wording.get(key));
        Self {
            description: part("description").and_then(Json::string).map(hash),
            parameter_descriptions: part("params").map(|params| hash_texts(params.members())),
            schema: Some(hash_without_descriptions(schema)),
        }
    }

    /// Hashes `entry`, the JSON object for one tool in a reply from slop-mcp. If the reply leaves
    /// out the input schema, the schema is not compared.
    pub fn of_listed_tool(entry: Json<'_>) -> Self {
        let description = entry.get("description").and_then(Json::string).unwrap_or_default();
        match entry.get("input_schema") {
            // slop-mcp sets `override_scope` on a tool that the user has reworded. If the server
            // has since changed its own descriptions, slop-mcp gives those in `stale_source`.
            schema if entry.get("override_scope").is_some() => {
                let reworded = Self::reworded(schema, entry.get("stale_source"));
                Self { schema: schema.and(reworded.schema), ..reworded }
            }
            None => Self { description: Some(hash(description)), ..Self::default() },
            schema => Self::new(&description, schema),
        }
    }

    /// Whether both tools have the same input schema, apart from the descriptions of parameters.
    pub fn has_same_schema(&self, other: &Self) -> bool {
        self.schema == other.schema
    }

    /// How this tool differs from its entry in the lock. A tool with no entry is `Added`.
    pub(super) fn difference_from(&self, locked: Option<&Tool>) -> Option<Difference> {
        let Some(locked) = locked.map(Tool::fingerprint) else { return Some(Difference::Added) };
        let parts = [
            ("description", self.description, locked.description),
            ("parameter descriptions", self.parameter_descriptions, locked.parameter_descriptions),
            ("input schema", self.schema, locked.schema),
        ];
        let changed = parts.into_iter().filter(|(_, now, locked)| now.is_some() && now != locked);
        let names = Vec::from_iter(changed.map(|(name, ..)| name));
        (!names.is_empty()).then_some(Difference::Changed(names))
    }
}

fn parameters<'a>(schema: Option<Json<'a>>) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
    schema.and_then(|schema| schema.get("properties")).into_iter().flat_map(Json::members)
}

/// Hashes the descriptions of parameters. Like slop-mcp, it skips any that is not a string.
fn hash_texts<'a>(texts: impl Iterator<Item = (Cow<'a, str>, Json<'a>)>) -> u64 {
    hash(BTreeMap::from_iter(texts.filter_map(|(name, text)| Some((name, text.string()?)))))
}

fn hash_without_descriptions(schema: Option<Json<'_>>) -> u64 {
    let parameters =
        parameters(schema).map(|(name, parameter)| (name, hash_without("description", parameter)));
    hash((schema.map(|schema| hash_without("properties", schema)), BTreeMap::from_iter(parameters)))
}

/// Hashes a schema without its key `omitted`. A boolean schema has no keys, and is hashed whole.
fn hash_without(omitted: &str, schema: Json<'_>) -> u64 {
    let Some(object) = schema.object() else { return hash(canonical::text("", schema, 0)) };
    let kept = object.0.iter().filter(|(key, _)| key != omitted);
    hash(BTreeMap::from_iter(kept.map(|(key, value)| (key, canonical::text(key, *value, 0)))))
}

/// `DefaultHasher` may change between builds. That does no harm, since no hash is stored.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added => out.write_str("added"),
            Self::Removed => out.write_str("removed"),
            Self::Changed(parts) => write!(out, "changed ({})", parts.join(", ")),
        }
    }
}
