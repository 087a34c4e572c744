//! Finds the branches of `if`, `then` and `else` that a call's own keys have chosen.
//!
//! With `if kind == "link" then option: {url}`, a call that sends `"kind": "link"` has chosen the
//! `then`. Its `option` is therefore held to the key `url`, even if the schema outside the branch
//! lets `option` be any object.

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
        // In "this object, or null", the only alternative that can be an object applies.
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

/// The branch of the node's `if` that applies. There is none if `object` leaves that open.
fn branch(walk: &mut Walk<'_>, node: &Node, object: Json<'_>, depth: usize) -> Option<NodeId> {
    let condition = node.condition.filter(|_| walk.reader.step(depth))?;
    for key in &walk.reader.node(condition.test).keys {
        walk.reader.spend_on(object);
        // The server may fill in a default for a key that is absent or null.
        let value = object.get(&key.name).filter(|value| {
            value.kind() != Kind::Null && !walk.is_computed(*value) && walk.reader.step(depth)
        })?;
        let Some(wanted) = key.schema.map(|schema| walk.reader.node(schema)) else { continue };
        // A server may convert a value of another type, such as "1" to 1, before it tests it.
        if !wanted.only_constants || !wanted.admits(value.kind()) {
            return None;
        }
        if !compare::is_listed(value, &wanted.constants) {
            return condition.otherwise;
        }
    }
    condition.then
}
