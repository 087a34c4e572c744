//! Finds the keys that the schema does not declare, which a server would drop silently.
//!
//! A closed object refuses such keys, and an open one accepts them. In JSON Schema, objects are
//! open by default. Here an object that declares keys is closed, unless its schema explicitly
//! permits others, as with `additionalProperties`.

use super::node::{Node, Openness};
use super::problem::{Location, Path, Problem, clip_key};
use super::shape::Shape;
use super::walk::{Mode, Walk};
use super::{compare, conditions};
use crate::nearest;
use crate::wire::json::{Json, Kind};

/// The most keys kept in `Walk::undeclared`, and in the `inner_keys` of a `Problem::Unknown`.
const MAX_KEYS_KEPT: usize = 8;
/// The longest key that is tested for being a twin. No real schema declares a longer key.
const MAX_TWIN_BYTES: usize = 256;
/// How many levels of arrays are searched for items that declare keys.
const MAX_ARRAY_NESTING: usize = 4;

pub fn check<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let says_nothing = matches!(shape, Shape::Absent | Shape::Unknown | Shape::FreeForm);
    let needs_an_undeclared_key = walk.mode == Mode::EveryKeyDeclared && walk.undeclared.is_empty();
    if (says_nothing && !needs_an_undeclared_key) || !walk.reader.try_step_at(location.depth) {
        return;
    }
    walk.reader.spend(shape.size());
    if compare::is_default(&mut walk.reader, value, shape) {
        return;
    }
    match value.kind() {
        Kind::Object => object(walk, shape, value, location),
        Kind::Array => array(walk, shape, value, location),
        Kind::String => string(walk, shape, value, location),
        // Callers pass on only values that can hold keys, so this is one that a script computes,
        // such as `x` in `files.edit(edits: x)`. Its keys cannot be checked.
        _ if wants_keys(walk, shape, MAX_ARRAY_NESTING) => walk.reader.mark_incomplete(),
        _ => {}
    }
}

fn object<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let (openness, cost) = (shape.openness(), shape.size());
    let mut has_nested_keys = false;
    walk.reader.spend_on_scan(value);
    // The object's own keys are checked first, since nested values could use up the budget.
    for (key, member) in value.members() {
        walk.reader.spend(cost);
        if !walk.reader.try_step_at(location.depth) {
            return;
        }
        has_nested_keys |= walk.can_hold_keys(member);
        if shape.declares(&key) {
            continue;
        }
        let path = Path::Key(&location.path, &key);
        if is_unknown(walk, shape, openness, &key, member) {
            walk.problems.report(path, || {
                let inner = member.members().take(MAX_KEYS_KEPT).map(|(key, _)| clip_key(&key));
                Problem::Unknown { within: shape.clone(), inner_keys: inner.collect() }
            });
        } else if walk.mode == Mode::EveryKeyDeclared && walk.undeclared.len() < MAX_KEYS_KEPT {
            walk.undeclared.push(path.segments());
        }
    }
    if !has_nested_keys {
        return;
    }
    walk.reader.spend_on_scan(value);
    let branches = conditions::chosen(walk, shape, value, location.depth);
    for (key, member) in value.members() {
        if walk.can_hold_keys(member) && walk.reader.try_step_at(location.depth) {
            let mut shape = walk.reader.member(shape, &key);
            if !branches.is_empty() {
                let chosen = branches.iter().map(|branch| walk.reader.member(branch, &key));
                let chosen = chosen.filter(|chosen| chosen.admits(member.kind()));
                shape = Shape::all(chosen.chain([shape]).collect());
            }
            check(walk, &shape, member, location.member(&key));
        }
    }
}

/// Whether the undeclared `key`, whose value is `member`, is reported as unknown.
fn is_unknown<'s>(
    walk: &mut Walk<'s>,
    shape: &Shape<'s>,
    openness: Openness,
    key: &str,
    member: Json<'_>,
) -> bool {
    match openness {
        Openness::Closed => true,
        Openness::OpenExceptTwins => resembles_declared_key(walk, shape, key),
        // One alternative of an `anyOf` can make the whole shape open. That alternative does not
        // count if it rejects the key's value. For example,
        //     anyOf: [{additionalProperties: {type: string}}, {properties: {path: …}}]
        // accepts `{"x": "a"}`. For `{"x": []}` only the second alternative counts, so `x` is
        // unknown.
        Openness::Open => {
            // A server may convert a string to another type, or 0 and 1 to a boolean, and may
            // ignore null. Such a value rules out no alternative, and neither does a computed one.
            let is_type_uncertain = matches!(member.kind(), Kind::String | Kind::Null)
                || walk.is_computed(member)
                || compare::as_boolean(member).is_some();
            let mut own_openness = |node: &Node| match node.other_keys {
                Some(other) if !walk.reader.shape(other).admits(member.kind()) => {
                    Openness::NoObject
                }
                _ => node.openness,
            };
            !is_type_uncertain && shape.openness_by(&mut own_openness) == Openness::Closed
        }
        Openness::DeclaresNone | Openness::NoObject => false,
    }
}

/// Whether `key` is a declared key or a twin of one. A leading underscore counts as part of the
/// name, so `_id` is not a twin of `id`.
fn resembles_declared_key(walk: &mut Walk<'_>, shape: &Shape<'_>, key: &str) -> bool {
    if key.len() > MAX_TWIN_BYTES {
        return false;
    }
    walk.reader.spend_on_copy(key);
    let skeleton = nearest::skeleton(key);
    shape.any(&mut |node| {
        walk.reader.spend(node.keys.len() / 8);
        node.keys.iter().any(|declared| {
            declared.skeleton == skeleton && declared.name.starts_with('_') == key.starts_with('_')
        })
    })
}

fn array<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    walk.reader.spend_on_scan(value);
    // All items past a tuple's fixed positions have the same shape, so it is built once.
    let mut shared = None;
    for (index, item) in value.items().enumerate() {
        if !walk.can_hold_keys(item) {
            continue;
        }
        if shared.is_none() && shape.any(&mut |node| index < node.first_items.len()) {
            let own = walk.reader.item(shape, index);
            check(walk, &own, item, location.item(index));
        } else {
            let shared = shared.get_or_insert_with(|| walk.reader.item(shape, index));
            check(walk, shared, item, location.item(index));
        }
        if !walk.reader.try_step_at(location.depth) {
            return;
        }
    }
}

/// Checks the keys of JSON inside a string. Many servers decode such a string where they expect an
/// object, and then drop that object's unknown keys.
fn string<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let may_be_text = shape.admits(Kind::String);
    if may_be_text && !wants_keys(walk, shape, MAX_ARRAY_NESTING) {
        return;
    }
    walk.with_decoded_json(value, |walk, decoded| {
        if walk.can_hold_keys(decoded) && (!may_be_text || uses_declared_key(walk, shape, decoded))
        {
            check(walk, shape, decoded, location.deeper());
        }
        true
    });
}

/// Whether `value`, or its first item if it is an array, has a declared key or a twin of one. If
/// so, the JSON was meant as parameters, and not as text such as a file's content.
fn uses_declared_key<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>) -> bool {
    let (shape, value) = match value.items().next() {
        Some(first) => (&walk.reader.item(shape, 0), first),
        None => (shape, value),
    };
    let cost = shape.size();
    value.members().any(|(key, _)| {
        walk.reader.spend(cost);
        walk.reader.try_step() && resembles_declared_key(walk, shape, &key)
    })
}

/// Whether `shape` describes an object with declared keys, or an array of such objects. Arrays of
/// arrays are followed `nesting` levels deep.
fn wants_keys<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, nesting: usize) -> bool {
    if shape.declares_keys() {
        return true;
    }
    nesting > 0 && shape.any(&mut |node| node.item(0).is_some()) && {
        let item = walk.reader.item(shape, 0);
        wants_keys(walk, &item, nesting - 1)
    }
}
