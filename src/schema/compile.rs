//! Compiles a schema's text into nodes, one for each subschema. All drafts of JSON Schema are read
//! by the same code.
//!
//! A malformed keyword is ignored, and the rest of its schema still counts. Some frameworks are
//! known to publish schemas that misstate what their servers accept. For those, the node describes
//! what the server really accepts.

use std::collections::{BTreeMap, HashMap};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::node::{
    Condition, Key, Node, NodeId, Openness, Reference, Type, finite_number, kind_of,
};
use crate::nearest;
use crate::wire::json::{Json, Kind};

/// A schema is read to this many levels of JSON nesting. A deeper subschema allows any value.
const MAX_DEPTH: usize = 120;

type Keywords = Map<String, Value>;

/// The nodes that the root can reach, with the root first.
pub fn compile(text: &str) -> Vec<Node> {
    let root = Json::parse(text).map_or(Value::Bool(true), |json| to_value(json, 0));
    let mut compiler = Compiler { root: &root, found: Vec::new(), ids: HashMap::new() };
    compiler.id(&root, None);
    let mut nodes = Vec::new();
    while let Some(&(schema, key)) = compiler.found.get(nodes.len()) {
        nodes.push(match schema {
            Value::Object(keywords) => compiler.node(keywords, key),
            other => Node { is_impossible: other == false, ..Node::default() },
        });
    }
    if takes_no_parameters(&root) && nodes[0].openness == Openness::DeclaresNone {
        nodes[0].openness = Openness::Closed;
    }
    nodes
}

/// Converts `json` piece by piece. Parsing the whole text with serde would fail on a single lone
/// surrogate, huge number or deeply nested part.
fn to_value(json: Json<'_>, depth: usize) -> Value {
    let inner = |json: Json<'_>| to_value(json, depth + 1);
    match json.kind() {
        Kind::Object | Kind::Array if depth == MAX_DEPTH => Value::Bool(true),
        Kind::Object => json.members().map(|(key, value)| (key, inner(value))).collect(),
        Kind::Array => json.items().map(inner).collect(),
        Kind::String => json.string().into(),
        _ => serde_json::from_str(json.text()).unwrap_or_else(|_| finite_number(json).into()),
    }
}

struct Compiler<'s> {
    root: &'s Value,
    /// The subschemas found so far, indexed by node id. A subschema that is listed under
    /// `properties` is paired with the name of its property.
    found: Vec<(&'s Value, Option<&'s str>)>,
    ids: HashMap<*const Value, NodeId>,
}

impl<'s> Compiler<'s> {
    fn id(&mut self, schema: &'s Value, key: Option<&'s str>) -> NodeId {
        *self.ids.entry(schema).or_insert_with(|| {
            self.found.push((schema, key));
            NodeId(self.found.len() - 1)
        })
    }

    fn ids(&mut self, schemas: impl IntoIterator<Item = &'s Value>) -> Vec<NodeId> {
        schemas.into_iter().map(|schema| self.id(schema, None)).collect()
    }

    fn node(&mut self, keywords: &'s Keywords, key: Option<&str>) -> Node {
        let text = |keyword: &str| keywords.get(keyword)?.as_str().map(String::from);
        let is_set = |keyword: &str| keywords.get(keyword).is_some_and(|value| value == true);
        let mut node = Node {
            types: if is_unannotated(keywords, key) { Vec::new() } else { types(keywords) },
            constants: keywords
                .get("const")
                .map_or(list(keywords, "enum"), std::slice::from_ref)
                .to_vec(),
            is_nullable: is_set("nullable"),
            is_read_only: is_set("readOnly"),
            default: keywords.get("default").cloned(),
            description: text("description"),
            format: text("format"),
            ..Node::default()
        };
        node.requires_constant = !node.constants.is_empty() && !rules_out_its_constants(&node);
        self.read_keys(keywords, &mut node);
        self.read_items(keywords, &mut node);
        self.read_combinators(keywords, &mut node);
        node.implies_string = node.types.is_empty()
            && node.keys.is_empty()
            && has_any(keywords, &["pattern", "format", "minLength", "maxLength"]);
        node.openness = openness(keywords, &node);
        node
    }

    fn read_keys(&mut self, keywords: &'s Keywords, node: &mut Node) {
        let required = || list(keywords, "required").iter().filter_map(Value::as_str);
        let mut schemas: BTreeMap<&str, _> = required().map(|name| (name, None)).collect();
        for (name, schema) in object(keywords, "properties") {
            schemas.insert(name, Some(self.id(schema, Some(name))));
        }
        node.keys = schemas
            .into_iter()
            .map(|(name, schema)| Key {
                name: name.into(),
                skeleton: nearest::skeleton(name),
                schema,
                is_required: false,
            })
            .collect();
        for name in required() {
            if let Some(position) = node.find(name).filter(|found| !node.keys[*found].is_required) {
                node.keys[position].is_required = true;
                node.required.push(position);
            }
        }
        // `additionalProperties` is ignored beside `patternProperties`. The guard does not run the
        // patterns, so it cannot tell which keys are left for `additionalProperties`.
        node.other_keys = keywords
            .get("additionalProperties")
            .filter(|schema| (schema.is_object() || *schema == true) && !has_patterns(keywords))
            .map(|schema| self.id(schema, None));
    }

    fn read_items(&mut self, keywords: &'s Keywords, node: &mut Node) {
        let (first, other) = match keywords.get("items") {
            Some(Value::Array(tuple)) => (&tuple[..], keywords.get("additionalItems")),
            other => (list(keywords, "prefixItems"), other),
        };
        node.first_items = self.ids(first);
        node.other_items = other.map(|schema| self.id(schema, None));
    }

    fn read_combinators(&mut self, keywords: &'s Keywords, node: &mut Node) {
        if let Some(reference) = keywords.get("$ref") {
            let target = self.resolve(reference).map(|target| self.id(target, None));
            node.reference = Some(target.map_or(Reference::Unresolved, Reference::Local));
            node.ignores_siblings_of_ref = target.is_some()
                && self.root["$schema"].as_str().is_some_and(|draft| draft.contains("draft-0"));
        } else if has_any(keywords, &["$dynamicRef", "$recursiveRef"]) {
            node.reference = Some(Reference::Unresolved);
        }
        node.all_of = self.ids(list(keywords, "allOf"));
        node.choices = ["anyOf", "oneOf"].map(|keyword| self.ids(list(keywords, keyword))).into();
        node.choices.retain(|alternatives| !alternatives.is_empty());
        let branches = ["if", "then", "else"].into_iter().filter_map(|name| keywords.get(name));
        let dependent =
            object(keywords, "dependentSchemas").chain(object(keywords, "dependencies"));
        node.sometimes_applied = self.ids(branches.chain(dependent.map(|(_, schema)| schema)));
        node.decidable_if = keywords.get("if").filter(|test| is_decidable(test)).map(|test| {
            let mut branch = |name: &str| keywords.get(name).map(|schema| self.id(schema, None));
            Condition { then: branch("then"), otherwise: branch("else"), test: self.id(test, None) }
        });
    }

    fn resolve(&self, reference: &Value) -> Option<&'s Value> {
        let pointer =
            percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
        self.root.pointer(&pointer).filter(|target| target.is_object() || target.is_boolean())
    }
}

fn types(keywords: &Keywords) -> Vec<Type> {
    let names = match keywords.get("type") {
        Some(Value::Array(names)) if names.len() <= 8 => &names[..],
        Some(name) => std::slice::from_ref(name),
        None => &[],
    };
    let types: Option<_> = names.iter().map(|name| name.as_str()?.parse().ok()).collect();
    types.unwrap_or_default()
}

fn openness(keywords: &Keywords, node: &Node) -> Openness {
    let is_unreadable = keywords
        .get("properties")
        .is_some_and(|properties| !properties.is_object() && !properties.is_null());
    // In OpenAPI, a `discriminator` marks a base type. Unless `oneOf` or `anyOf` lists the
    // subtypes, the schema lacks their keys, though the server accepts those keys.
    let lacks_subtypes = keywords.contains_key("discriminator") && node.choices.is_empty();
    let other_keys =
        keywords.get("additionalProperties").or_else(|| keywords.get("unevaluatedProperties"));
    match other_keys {
        _ if !node.admits(Kind::Object) => Openness::NoObject,
        _ if is_unreadable || has_patterns(keywords) => Openness::Open,
        Some(Value::Bool(true)) => Openness::OpenExceptTwins,
        Some(Value::Object(schema)) if schema.is_empty() => Openness::OpenExceptTwins,
        Some(Value::Object(_)) => Openness::Open,
        Some(Value::Bool(false)) => Openness::Closed,
        _ if lacks_subtypes => Openness::OpenExceptTwins,
        _ if node.keys.is_empty() => Openness::DeclaresNone,
        _ => Openness::Closed,
    }
}

/// Recognises `"path": {"title": "path", "type": "string"}`, where the title equals the key.
/// Python's FastMCP publishes that for a parameter without a type annotation, yet accepts any value
/// for it. With an annotation, the title would be `Path`.
fn is_unannotated(keywords: &Keywords, key: Option<&str>) -> bool {
    key.is_some_and(|key| keywords.get("title").is_some_and(|title| title == key))
        && keywords.get("type").is_some_and(|name| name == "string")
}

/// Recognises `{"title": "pingArguments", "properties": {}}`. FastMCP publishes that for a function
/// without parameters, and drops any key that is sent.
fn takes_no_parameters(root: &Value) -> bool {
    root["title"].as_str().is_some_and(|title| title.ends_with("Arguments"))
        && root["properties"].as_object().is_some_and(Map::is_empty)
}

/// Whether `type` rules out every non-null value in `enum` or `const`. An example is
/// `{"type": "array", "enum": ["a"]}`, where the `enum` was probably meant for the items.
fn rules_out_its_constants(node: &Node) -> bool {
    let mut kinds =
        node.constants.iter().map(kind_of).filter(|kind| *kind != Kind::Null).peekable();
    !node.types.is_empty() && kinds.peek().is_some() && !kinds.any(|kind| node.has_type(kind))
}

/// Whether an `if` is simple enough for the guard to evaluate. It must list `properties`, and test
/// only types, constants and `required`: `{"properties": {"kind": {"const": "file"}}}`.
fn is_decidable(test: &Value) -> bool {
    let has_only = |schema: &Value, allowed: &[&str]| {
        schema.as_object().is_some_and(|all| all.keys().all(|name| allowed.contains(&&**name)))
    };
    let only_lists_values =
        |schema: &Value| has_only(schema, &["const", "enum", "type", "description"]);
    let properties = test["properties"].as_object().filter(|properties| !properties.is_empty());
    has_only(test, &["properties", "required", "type"])
        && properties.is_some_and(|properties| properties.values().all(only_lists_values))
}

fn has_patterns(keywords: &Keywords) -> bool {
    keywords.get("patternProperties").is_some_and(Value::is_object)
}

fn has_any(keywords: &Keywords, names: &[&str]) -> bool {
    names.iter().any(|name| keywords.contains_key(*name))
}

/// The items of the array under `keyword`. A missing or malformed keyword gives no items.
fn list<'s>(keywords: &'s Keywords, keyword: &str) -> &'s [Value] {
    keywords.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The members of the object under `keyword`. A missing or malformed keyword gives no members.
fn object<'s>(
    keywords: &'s Keywords,
    keyword: &str,
) -> impl Iterator<Item = (&'s String, &'s Value)> + use<'s> {
    keywords.get(keyword).and_then(Value::as_object).into_iter().flatten()
}
