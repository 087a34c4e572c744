//! Finds which `then` and `else` branches of a schema apply, given the values that a call sends.
//!
//! Suppose a schema says that if `kind` is `"link"`, then `option` is an object with the key `url`.
//! A call that sends `"kind": "link"` has chosen that `then`. The keys of its `option` are
//! therefore checked against the branch, even if the rest of the schema lets `option` be any
//! object.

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
        // If only one alternative can be an object, as in "this object, or null", it must apply.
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
        // Give up if the value that the server will test is unknown. The server may replace an
        // absent or null value with a default, and a computed value exists only once its script
        // runs.
        let value = object.get(&key.name).filter(|value| {
            value.kind() != Kind::Null
                && !walk.is_computed(*value)
                && walk.reader.try_step_at(depth)
        })?;
        let Some(wanted) = key.schema.map(|schema| walk.reader.node(schema)) else { continue };
        // Give up if the `if` lists no values for this key. Give up too if the sent value has
        // another type than the listed ones, because the server may first convert it, as from "1"
        // to 1.
        if !wanted.only_constants || !wanted.admits(value.kind()) {
            return None;
        }
        if !compare::is_listed(value, &wanted.constants) {
            return condition.otherwise;
        }
    }
    condition.then
}
