//! Finds the keys that no branch of the schema declares. A server drops those silently. Here a
//! shape is all that the schema says about one value, and an object is open if its schema permits
//! keys that it does not declare.

use super::node::{Node, Openness};
use super::problem::{Location, Path, Problem, clip_key};
use super::shape::Shape;
use super::walk::{Mode, Walk};
use super::{compare, conditions};
use crate::nearest;
use crate::wire::json::{Json, Kind};

/// How many keys a message names in one list, such as the list of keys that could not be checked.
const MAX_KEYS_KEPT: usize = 8;
/// [`is_twin`] returns false at once for a longer key, since no real schema declares one so long.
const MAX_TWIN_BYTES: usize = 256;
/// How many levels of arrays are searched for items that declare keys.
const MAX_ARRAY_NESTING: usize = 4;

pub fn check<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let says_nothing = matches!(shape, Shape::Absent | Shape::Unknown | Shape::FreeForm);
    let seeks_undeclared = walk.mode == Mode::EveryKeyDeclared && walk.undeclared.is_empty();
    if (says_nothing && !seeks_undeclared) || !walk.reader.may_go_on_at(location.depth) {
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
        // Callers skip ordinary scalars, so this one is the placeholder for a value that a script
        // computes, as `x` in `files.edit(edits: x)`. Its keys cannot be known, so the check is
        // incomplete.
        _ if wants_keys(walk, shape, MAX_ARRAY_NESTING) => walk.reader.give_up(),
        _ => {}
    }
}

fn object<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let (openness, cost) = (shape.openness(), shape.size());
    let mut has_nested_keys = false;
    walk.reader.spend_on(value);
    // The object's own keys are checked before its members, which could use up the budget.
    for (key, member) in value.members() {
        walk.reader.spend(cost);
        if !walk.reader.may_go_on_at(location.depth) {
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
    walk.reader.spend_on(value);
    let branches = conditions::chosen(walk, shape, value, location.depth);
    for (key, member) in value.members() {
        if walk.can_hold_keys(member) && walk.reader.may_go_on_at(location.depth) {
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

/// Whether a key that `shape` does not declare would be dropped.
fn is_unknown<'s>(
    walk: &mut Walk<'s>,
    shape: &Shape<'s>,
    openness: Openness,
    key: &str,
    member: Json<'_>,
) -> bool {
    match openness {
        Openness::Closed => true,
        Openness::OpenExceptTwins => is_twin(walk, shape, key),
        // The object may be open only because one alternative takes any key, such as a map of
        // strings. If this key holds an array, that alternative does not fit, and the closed ones
        // decide. A value that a server might convert, such as `"7"`, rules no alternative out.
        Openness::Open => {
            let could_be_coerced = matches!(member.kind(), Kind::String | Kind::Null)
                || walk.is_computed(member)
                || compare::as_boolean(member).is_some();
            let mut own_openness = |node: &Node| match node.other_keys {
                Some(other) if !walk.reader.shape(other).admits(member.kind()) => {
                    Openness::NoObject
                }
                _ => node.openness,
            };
            !could_be_coerced && shape.openness_by(&mut own_openness) == Openness::Closed
        }
        Openness::DeclaresNone | Openness::NoObject => false,
    }
}

/// Whether `key` equals a declared key when letter case and separators are ignored. A leading
/// underscore is not ignored, so `_id` does not match `id`.
fn is_twin(walk: &mut Walk<'_>, shape: &Shape<'_>, key: &str) -> bool {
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
    walk.reader.spend_on(value);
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
        if !walk.reader.may_go_on_at(location.depth) {
            return;
        }
    }
}

/// Checks the keys of JSON inside a string. Many servers decode such a string where they want an
/// object, and then drop its unknown keys too.
fn string<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>, location: Location<'_>) {
    let may_be_text = shape.admits(Kind::String);
    if may_be_text && !wants_keys(walk, shape, MAX_ARRAY_NESTING) {
        return;
    }
    walk.accepts_as_json(value, |walk, decoded| {
        if walk.can_hold_keys(decoded) && (!may_be_text || uses_declared_key(walk, shape, decoded))
        {
            check(walk, shape, decoded, location.deeper());
        }
        true
    });
}

/// Whether `value`, or its first item, has a key of `shape` or a twin of one. That shows that the
/// JSON was meant as parameters, and is not just text such as a file's content.
fn uses_declared_key<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, value: Json<'_>) -> bool {
    let (shape, value) = match value.items().next() {
        Some(first) => (&walk.reader.item(shape, 0), first),
        None => (shape, value),
    };
    let cost = shape.size();
    value.members().any(|(key, _)| {
        walk.reader.spend(cost);
        walk.reader.may_go_on() && is_twin(walk, shape, &key)
    })
}

/// Whether `shape` declares keys, itself or for its items, up to `nesting` arrays deep.
fn wants_keys<'s>(walk: &mut Walk<'s>, shape: &Shape<'s>, nesting: usize) -> bool {
    if shape.declares_keys() {
        return true;
    }
    nesting > 0 && shape.any(&mut |node| node.item(0).is_some()) && {
        let item = walk.reader.item(shape, 0);
        wants_keys(walk, &item, nesting - 1)
    }
}
