//! Finds the forms of an object: the alternatives of an `anyOf` or `oneOf` that are objects.

use itertools::Itertools;

use crate::schema::node::{Node, NodeId, Openness};
use crate::schema::shape::Shape;
use crate::wire::json::Kind;

/// Pointers to the schemas in `shape` that declare keys, or give a type for undeclared ones.
/// Objects with equal pointers have the same keys, so a signature needs to list those keys only
/// once.
pub fn key_sources(shape: &Shape<'_>) -> Vec<*const Node> {
    let describes_keys = |node: &&Node| {
        node.openness != Openness::NoObject
            && (!node.keys.is_empty() || typed_other_keys(node).is_some())
    };
    shape.nodes().into_iter().filter(describes_keys).map(std::ptr::from_ref).collect()
}

/// The schema for the values of undeclared keys, as in `"additionalProperties": {"type":
/// "number"}`. Returns `None` for `true` and `{}`, which say nothing about the values. The filter
/// drops those two, since they make a node `OpenExceptTwins` and not `Open`.
pub fn typed_other_keys(node: &Node) -> Option<NodeId> {
    node.other_keys.filter(|_| node.openness == Openness::Open)
}

/// Splits an object's shape in two. `choices` gets a list of forms for each `anyOf` or `oneOf` that
/// has several, and `common` gets the schemas outside those choices.
pub fn split<'p, 's>(
    shape: &'p Shape<'s>,
    common: &mut Vec<Shape<'s>>,
    choices: &mut Vec<Vec<&'p Shape<'s>>>,
) {
    match shape {
        Shape::All(parts) => {
            for part in parts {
                split(part, common, choices);
            }
        }
        Shape::Either(_) => {
            let forms = forms(shape).into_iter().unique_by(|form| key_sources(form)).collect_vec();
            match forms[..] {
                [] => {}
                [only] => split(only, common, choices),
                _ => choices.push(forms),
            }
        }
        _ => common.push(shape.clone()),
    }
}

/// The alternatives that can be objects. Nested choices are flattened into one list.
fn forms<'p, 's>(shape: &'p Shape<'s>) -> Vec<&'p Shape<'s>> {
    // A bare schema declares no keys, and only wraps a `$ref` or a nested choice. The match looks
    // through such a wrapper to the forms inside it.
    let is_keyless =
        |part: &Shape<'s>| matches!(part, Shape::Own(_)) && key_sources(part).is_empty();
    match shape {
        _ if !shape.admits(Kind::Object) => Vec::new(),
        Shape::Either(parts) => parts.iter().flat_map(forms).collect(),
        Shape::All(parts) => match &parts[..] {
            [wrapper, inner @ (Shape::All(_) | Shape::Either(_))] if is_keyless(wrapper) => {
                forms(inner)
            }
            _ => vec![shape],
        },
        _ => vec![shape],
    }
}
