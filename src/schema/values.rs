//! Finds what every server rejects: a missing key, a wrong type, a value outside `enum`.

use serde_json::Value;

use super::compare;
use super::node::{Node, NodeId, Reference};
use super::problem::{Location, Path, Problem, Problems};
use super::walk::Walk;
use crate::wire::json::{Json, Kind};

/// Once an object has more problems than this, [`object`] reports a wrong value without checking
/// whether a repeat of its key replaces it, as in `{"a": "wrong", "a": 1}`. Each such check costs a
/// pass over the object.
const MAX_PROBLEMS_FOR_REPEAT_SEARCH: usize = 8;

enum Mismatch {
    Type,
    Constant,
}

pub fn check(walk: &mut Walk<'_>, schema: NodeId, value: Json<'_>, location: Location<'_>) {
    if walk.is_computed(value) {
        return;
    }
    let location = Location { value_schema: schema, ..location };
    let found = walk.problems_of(|walk| check_against(walk, schema, value, location));
    // The problems are dropped if the value is the schema's `default`, which a server accepts even
    // if it contradicts `type` or `enum`.
    if found.count > 0 {
        let shape = walk.reader.shape(schema);
        if !compare::is_default(&mut walk.reader, value, &shape) {
            walk.problems.append(found);
        }
    }
}

fn check_against(walk: &mut Walk<'_>, schema: NodeId, value: Json<'_>, location: Location<'_>) {
    let node = walk.reader.node(schema);
    if !walk.reader.try_step_at(location.depth) || (node.is_nullable && value.kind() == Kind::Null)
    {
        return;
    }
    if let Some(Reference::Local(target)) = node.reference {
        check_against(walk, target, value, location.deeper());
        if node.ignores_siblings_of_ref {
            return;
        }
    }
    match mismatch(walk, node, value) {
        None => check_contents(walk, node, value, location),
        Some(_) if fits_once_coerced(walk, node, value, location) => {}
        Some(Mismatch::Type) => walk.problems.report(location.path, || Problem::WrongType {
            wanted: node.types.clone(),
            given: value.kind(),
        }),
        Some(Mismatch::Constant) => walk.problems.report(location.path, || Problem::NotAllowed {
            allowed: node.constants.iter().collect(),
        }),
    }
}

/// Tests `value` against `type`, `enum` and `const`, without looking inside it.
fn mismatch(walk: &mut Walk<'_>, node: &Node, value: Json<'_>) -> Option<Mismatch> {
    if value.kind() == Kind::Number || !node.constants.is_empty() {
        walk.reader.spend_on_scan(value);
    }
    let has_type =
        node.types.is_empty() || node.types.iter().any(|wanted| compare::has_type(value, *wanted));
    if node.constants.is_empty() {
        return (!has_type).then_some(Mismatch::Type);
    }
    walk.reader.spend(node.constants.len() / 3);
    let is_listed = compare::is_listed(value, &node.constants);
    if !has_type {
        // If `type` and `enum` contradict each other, as in `{"type": "string", "enum": [1]}`, a
        // listed value passes. The exception is `{"type": "array", "enum": ["a"]}`. That `enum` was
        // probably meant for the items, so a plain `"a"` fails.
        let is_enum_for_items = node.has_type(Kind::Array);
        return (!is_listed || is_enum_for_items).then_some(Mismatch::Type);
    }
    let is_null_allowed_by_type = value.kind() == Kind::Null && node.has_type(Kind::Null);
    (node.requires_constant && !is_listed && !is_null_allowed_by_type).then_some(Mismatch::Constant)
}

/// Whether `value` fits `type` and `enum` once it is converted as many servers do: `"7"` to 7, or 1
/// to true. If it fits, this also checks the contents of the converted value.
fn fits_once_coerced<'s>(
    walk: &mut Walk<'s>,
    node: &'s Node,
    value: Json<'_>,
    location: Location<'_>,
) -> bool {
    let fits = |walk: &mut Walk<'s>, coerced: Json<'_>| {
        let fits = coerced.kind() != Kind::String && mismatch(walk, node, coerced).is_none();
        if fits {
            check_contents(walk, node, coerced, location);
        }
        fits
    };
    let boolean = node.admits(Kind::Boolean).then(|| compare::as_boolean(value)).flatten();
    let number = node.admits(Kind::Number).then(|| compare::as_number(value)).flatten();
    let mut scalars = boolean.map(Value::from).into_iter().chain(number.map(Value::from));
    let scalar_fits = |scalar: Value| {
        let text = scalar.to_string();
        walk.reader.spend_on_copy(&text);
        Json::parse(&text).is_some_and(|json| fits(walk, json))
    };
    if scalars.any(scalar_fits) {
        return true;
    }
    value.kind() == Kind::String && walk.with_decoded_json(value, fits)
}

fn check_contents<'s>(
    walk: &mut Walk<'s>,
    node: &'s Node,
    value: Json<'_>,
    location: Location<'_>,
) {
    match value.kind() {
        Kind::Object if !node.keys.is_empty() || node.other_keys.is_some() => {
            object(walk, node, value, location);
        }
        Kind::Array if node.item(0).is_some() => array(walk, node, value, location),
        _ => {}
    }
    for part in &node.all_of {
        if walk.reader.try_step_at(location.depth) {
            check_against(walk, *part, value, location.deeper());
        }
    }
    for schemas in &node.choices {
        check_alternatives(walk, schemas, value, location.deeper());
    }
}

fn array(walk: &mut Walk<'_>, node: &Node, value: Json<'_>, location: Location<'_>) {
    walk.reader.spend_on_scan(value);
    for (index, item) in value.items().enumerate() {
        let Some(schema) = node.item(index) else { return };
        if !walk.reader.try_step_at(location.depth) || walk.problems.has_failed_trial() {
            return;
        }
        check(walk, schema, item, location.item(index));
    }
}

fn object<'s>(walk: &mut Walk<'s>, node: &'s Node, value: Json<'_>, location: Location<'_>) {
    // `is_given[i]` says whether the call sent `node.keys[i]`.
    let mut is_given = vec![false; node.keys.len()];
    walk.reader.spend(node.keys.len() / 64);
    walk.reader.spend_on_scan(value);
    // `can_skip_key_walk` stays true if this is the top-level object, every key is declared, and no
    // value can hold keys. The later walk for unknown keys (`keys.rs`) is then skipped.
    let (mut members, mut can_skip_key_walk) =
        (value.members(), matches!(location.path, Path::Root));
    while let Some((name, member)) = members.next() {
        if !walk.reader.try_step_at(location.depth) || walk.problems.has_failed_trial() {
            return;
        }
        let key = node.find(&name).map(|position| {
            is_given[position] = true;
            &node.keys[position]
        });
        can_skip_key_walk &= key.is_some() && !walk.can_hold_keys(member);
        let Some(schema) = key.and_then(|key| key.schema).or(node.other_keys) else { continue };
        // Servers treat a null value like an absent key, so null is not checked if the key is
        // optional. For a required key, `may_be_null` decides.
        if member.kind() == Kind::Null
            && (key.is_none_or(|key| !key.is_required) || may_be_null(walk, &name, location))
        {
            continue;
        }
        let mut found =
            walk.problems_of(|walk| check(walk, schema, member, location.member(&name)));
        if found.count == 0 {
            continue;
        }
        if member.text() == r#""""# {
            for problem in &mut found.kept {
                let within = walk.reader.shape(location.value_schema);
                problem.is_optional_and_empty = !within.required_keys().contains(&*name);
            }
        }
        // Servers use the last value of a repeated key, so a fault in an earlier one is dropped.
        if walk.problems.count + found.count <= MAX_PROBLEMS_FOR_REPEAT_SEARCH {
            walk.reader.spend_on_scan(value);
            if members.clone().any(|(later, _)| later == name) {
                continue;
            }
        }
        walk.problems.append(found);
    }
    walk.are_all_keys_checked |= can_skip_key_walk;
    for position in node.required.iter().filter(|position| !is_given[**position]) {
        if !walk.reader.try_step_at(location.depth) || walk.problems.has_failed_trial() {
            return;
        }
        missing(walk, &node.keys[*position].name, location);
    }
}

/// Whether a required key may be null, because it is `nullable` or the server fills it in. Also
/// returns true if the budget has run out, since what cannot be checked passes.
fn may_be_null(walk: &mut Walk<'_>, key: &str, location: Location<'_>) -> bool {
    let within = walk.reader.shape(location.value_schema);
    let member = walk.reader.member(&within, key);
    member.any(&mut |node| node.is_nullable || is_filled_in_by_server(node))
        || !walk.reader.try_step()
}

/// Whether the server supplies the value of a required key that is left out.
fn is_filled_in_by_server(node: &Node) -> bool {
    node.default.is_some() || node.is_read_only
}

fn missing(walk: &mut Walk<'_>, key: &str, location: Location<'_>) {
    let within = walk.reader.shape(location.value_schema);
    let member = walk.reader.member(&within, key);
    if !member.any(&mut is_filled_in_by_server) && walk.reader.try_step() {
        walk.problems.report(Path::Key(&location.path, key), || Problem::Missing { within });
    }
}

/// Checks an `anyOf` or a `oneOf`. A first pass looks for an alternative that fits, and keeps no
/// problems. If none fits, a second pass collects the problems of each, and those of the closest
/// alternative are reported.
fn check_alternatives(
    walk: &mut Walk<'_>,
    schemas: &[NodeId],
    value: Json<'_>,
    location: Location<'_>,
) {
    let fits = |schema: &NodeId| {
        let found = walk.problems_of(|walk| {
            walk.problems.is_trial = true;
            check_against(walk, *schema, value, location);
        });
        found.count == 0
    };
    if schemas.iter().any(fits) {
        return;
    }
    if walk.problems.is_trial {
        walk.problems.count += 1;
        return;
    }
    let failure =
        |schema: &NodeId| walk.problems_of(|walk| check_against(walk, *schema, value, location));
    let failures = schemas.iter().map(failure).collect();
    walk.problems.append(closest(failures, location.path.segments().len()));
}

/// Picks the problems of the alternative that the agent most likely meant. `level` is the length of
/// the path to the value that the alternatives were tried on.
fn closest(mut failures: Vec<Problems<'_>>, level: usize) -> Problems<'_> {
    failures.sort_by_key(|failure| {
        let rejects_value_itself =
            failure.kept.first().is_some_and(|first| first.path.len() == level);
        let has_value_outside_enum =
            failure.kept.iter().any(|found| matches!(found.problem, Problem::NotAllowed { .. }));
        // The closest alternative sorts first. Prefer one that rejects only a part of the value.
        // Next prefer one without an `enum` mismatch, which usually means that a tag such as `kind`
        // names another alternative. Then prefer the fewest problems.
        (rejects_value_itself, has_value_outside_enum, failure.count)
    });
    let mut failures = failures.into_iter();
    let mut closest = failures.next().unwrap_or_default();
    // The first problem also lists what the other alternatives accept at the same path, as in
    // "expected string or integer".
    if let Some(first) = closest.kept.first_mut() {
        for other in failures.flat_map(|failure| failure.kept) {
            if other.path == first.path {
                first.problem.widen(other.problem);
            }
        }
    }
    closest
}
