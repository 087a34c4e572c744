//! Finds what every server rejects: a missing key, a wrong type, a value outside `enum`.

use serde_json::Value;

use super::Reading;
use super::shape::Shape;
use super::walk::{self, Keywords, Node, Path, Problem, Walk};
use crate::wire::json::{Json, Kind};

/// A value, and the outermost schema that applies to it.
#[derive(Clone, Copy)]
struct Place<'s, 'p> {
    whole: &'s Value,
    path: Path<'p>,
}

pub fn check<'s>(
    walk: &mut Walk<'s>,
    schema: &'s Value,
    value: &Node<'_>,
    path: Path<'_>,
    depth: usize,
) {
    let unknown = walk.reading == Reading::KeysOnly && value.kind() == Kind::Null;
    if !unknown {
        against(walk, schema, value, Place { whole: schema, path }, depth);
    }
}

fn against<'s>(
    walk: &mut Walk<'s>,
    schema: &'s Value,
    value: &Node<'_>,
    place: Place<'s, '_>,
    depth: usize,
) {
    let Some(own) = schema.as_object().filter(|_| walk.step(depth)) else { return };
    if value.kind() == Kind::Null && own.get("nullable") == Some(&Value::Bool(true)) {
        return;
    }
    if let Some(reference) = own.get("$ref") {
        let target = walk.resolve(reference);
        target.inspect(|target| against(walk, target, value, place, depth + 1));
        if target.is_some() && walk.ignores_ref_siblings() {
            return;
        }
    }
    let Some(problem) = mismatch(walk, own, value.json) else {
        return contents(walk, own, value, place, depth);
    };
    // `"7"` for 7: many servers decode a string to the type that they want.
    let text = value.string(walk);
    match text.as_deref().and_then(Json::parse).filter(|it| it.kind() != Kind::String) {
        Some(decoded) if mismatch(walk, own, decoded).is_none() => {
            contents(walk, own, &Node::new(decoded), place, depth)
        }
        _ if walk.reading == Reading::KeysOnly => {}
        _ => walk.report(place.path, |_| problem),
    }
}

/// A fault in the value's own type or identity.
fn mismatch<'s>(walk: &mut Walk<'s>, own: &'s Keywords, value: Json<'_>) -> Option<Problem<'s>> {
    if let Some(types) = walk::types(own)
        && !types.clone().any(|name| has_type(value, name))
    {
        return Some(Problem::WrongType { wanted: types.collect(), given: value.kind() });
    }
    let allowed = walk::constants(own);
    if allowed.is_empty() {
        return None;
    }
    walk.spend((allowed.len() + value.text().len()) / 16);
    let (text, number) = (value.string(), value.number());
    let could_be = |constant: &Value| match constant {
        Value::String(constant) => text.as_deref() == Some(constant),
        Value::Number(constant) => constant.as_f64() == number.map(|it| it.min(f64::MAX)),
        Value::Bool(constant) => value.kind() == Kind::Boolean && value.is_true() == *constant,
        Value::Null => value.kind() == Kind::Null,
        // Comparing these is left to the server.
        Value::Array(_) => value.kind() == Kind::Array,
        Value::Object(_) => value.kind() == Kind::Object,
    };
    (!allowed.iter().any(could_be))
        .then(|| Problem::NotAllowed { allowed: allowed.iter().collect() })
}

fn has_type(value: Json<'_>, name: &str) -> bool {
    match value.kind() {
        Kind::Null => name == "null",
        Kind::Boolean => name == "boolean",
        Kind::String => name == "string",
        Kind::Array => name == "array",
        Kind::Object => name == "object",
        Kind::Number => {
            name == "number"
                || (name == "integer" && value.number().is_some_and(|it| it.trunc() == it))
        }
    }
}

fn contents<'s>(
    walk: &mut Walk<'s>,
    own: &'s Keywords,
    value: &Node<'_>,
    place: Place<'s, '_>,
    depth: usize,
) {
    match value.kind() {
        Kind::Object
            if ["properties", "required", "additionalProperties"]
                .iter()
                .any(|it| own.contains_key(*it)) =>
        {
            object(walk, own, value, place, depth);
        }
        Kind::Array if own.contains_key("items") || own.contains_key("prefixItems") => {
            for (index, item) in value.items(walk).iter().enumerate() {
                let Some(schema) = walk::item_schema(own, index).filter(|_| walk.step(depth))
                else {
                    break;
                };
                check(walk, schema, item, Path::Index(&place.path, index), depth + 1);
            }
        }
        _ => {}
    }
    for part in walk::list(own, "allOf") {
        against(walk, part, value, place, depth + 1);
    }
    // Whether exactly one fits is the server's business.
    for keyword in ["anyOf", "oneOf"] {
        alternatives(walk, walk::list(own, keyword), value, place, depth);
    }
}

fn object<'s>(
    walk: &mut Walk<'s>,
    own: &'s Keywords,
    value: &Node<'_>,
    place: Place<'s, '_>,
    depth: usize,
) {
    let members = value.members(walk);
    let mut whole = None;
    for key in walk::required(own) {
        let given = members.get(key).map(Node::kind);
        let is_null = given == Some(Kind::Null) && walk.reading == Reading::Values;
        if !walk.step(depth) || (given.is_some() && !is_null) {
            continue;
        }
        let whole: &Shape<'s> = whole.get_or_insert_with(|| Shape::of(place.whole, walk, depth));
        walk.spend(whole.size());
        let shape = whole.member(key, walk, depth);
        let path = Path::Key(&place.path, key);
        let mut excused = |own: &Keywords| {
            own.contains_key("default")
                || (is_null && own.get("nullable") == Some(&Value::Bool(true)))
        };
        if shape.any(&mut excused) || !walk.step(depth) {
            continue;
        }
        match walk::member_schema(own, key) {
            _ if !is_null => walk.report(path, |_| Problem::Missing { within: whole.clone() }),
            Some(schema) => check(walk, schema, &members[key], path, depth + 1),
            None => {}
        }
    }
    // Null under a key that is not required stands for leaving it out.
    for (key, member) in members.iter().filter(|(_, member)| member.kind() != Kind::Null) {
        if !walk.step(depth) {
            break;
        }
        if let Some(schema) = walk::member_schema(own, key) {
            check(walk, schema, member, Path::Key(&place.path, key), depth + 1);
        }
    }
}

/// Where no alternative fits, reports the faults of the one that came closest.
fn alternatives<'s>(
    walk: &mut Walk<'s>,
    schemas: &'s [Value],
    value: &Node<'_>,
    place: Place<'s, '_>,
    depth: usize,
) {
    let (kept, counted) = (walk.faults.len(), walk.fault_count);
    let mut failures = Vec::new();
    for schema in schemas {
        against(walk, schema, value, place, depth + 1);
        let count = std::mem::replace(&mut walk.fault_count, counted) - counted;
        if count == 0 {
            return;
        }
        failures.push((walk.faults.split_off(kept), count));
    }
    let level = place.path.len();
    let at_surface =
        |faults: &walk::Faults<'s>| faults.first().is_some_and(|(path, _)| path.len() == level);
    let discriminated = |faults: &walk::Faults<'s>| {
        faults.iter().any(|(_, it)| matches!(it, Problem::NotAllowed { .. }))
    };
    failures.sort_by_key(|(faults, count)| (at_surface(faults), discriminated(faults), *count));
    let mut failures = failures.into_iter();
    let Some((mut faults, count)) = failures.next() else { return };
    // The same fault in several alternatives is one fault with several ways out.
    if let Some((path, problem)) = faults.first_mut() {
        let others = failures.flat_map(|(faults, _)| faults).filter(|(other, _)| other == path);
        others.for_each(|(_, other)| problem.widen(other));
    }
    walk.faults.extend(faults);
    walk.fault_count += count;
}
