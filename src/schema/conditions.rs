//! Finds which `then` and `else` branches of a schema apply, given the values that a call sends.
//!
//! Suppose a schema lets `option` be any object, but adds that if `kind` is `"link"`, then `option`
//! has the key `url`. A call that sends `"kind": "link"` has chosen that `then`, so the keys of its
//! `option` are checked against the `then` too.

use super::compare;
use super::node::{Node, NodeId};
use super::shape::Shape;
use super::walk::Walk;
use crate::wire::json::{Json, Kind};

/// The branches in `shape` that are certain to apply to `object`, nested ones included.
pub fn chosen<'s>(
    walk: &mut Walk<'s>,
    shape: &Shape<'s>,
    object: Json<'_>,
    depth: usize,
) -> Vec<Shape<'s>> {
    match shape {
        Shape::All(parts) => {
            parts.iter().flat_map(|part| chosen(walk, part, object, depth)).collect()
        }
        // If only one alternative can be an object, as in "object or null", that one applies.
        Shape::Either(parts) => {
            match parts.iter().filter(|part| part.admits(Kind::Object)).collect::<Vec<_>>()[..] {
                [only] => chosen(walk, only, object, depth),
                _ => Vec::new(),
            }
        }
        Shape::Own(node) => {
            let Some(branch) = branch(walk, node, object, depth) else { return Vec::new() };
            let branch = walk.reader.shape(branch);
            let mut branches = chosen(walk, &branch, object, depth + 1);
            branches.push(branch);
            branches
        }
        _ => Vec::new(),
    }
}

/// Returns the `then` or the `else` of the node's `if`, whichever applies to `object`. Returns
/// `None` if that branch is absent, or if the guard cannot tell whether `object` passes the `if`.
fn branch(walk: &mut Walk<'_>, node: &Node, object: Json<'_>, depth: usize) -> Option<NodeId> {
    let condition = node.decidable_if.filter(|_| walk.reader.try_step_at(depth))?;
    for key in &walk.reader.node(condition.test).keys {
        walk.reader.spend_on_scan(object);
        // The `if` cannot be decided on an absent or null value, which the server may replace with
        // a default, or on a value that a script computes.
        let value = object.get(&key.name).filter(|value| {
            value.kind() != Kind::Null
                && !walk.is_computed(*value)
                && walk.reader.try_step_at(depth)
        })?;
        let Some(wanted) = key.schema.map(|schema| walk.reader.node(schema)) else { continue };
        // The `if` can be decided only if this key's schema is a `const` or an `enum`, and the
        // value has the type of one of its constants. The server may convert a value of another
        // type (`"1"` to `1`) before it tests it.
        if !wanted.requires_constant || !wanted.admits(value.kind()) {
            return None;
        }
        if matches!(value.kind(), Kind::Array | Kind::Object) {
            // An array or object passes the test if it equals one of the constants. If it equals
            // none, the result is unknown, because the server may convert its contents before the
            // test.
            wanted.constants.iter().find(|constant| {
                walk.reader.spend_on_scan(value);
                walk.reader.try_step() && compare::equals(value, constant)
            })?;
        } else if !compare::is_listed(value, &wanted.constants) {
            return condition.otherwise;
        }
    }
    condition.then
}
