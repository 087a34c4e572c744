//! Finds the forms of an object: the alternatives of an `anyOf` or `oneOf` that are objects.

use itertools::Itertools;

use crate::schema::node::{Node, NodeId, Openness};
use crate::schema::shape::Shape;
use crate::wire::json::Kind;

/// Pointers to the schemas that declare keys in `shape`. Two objects with the same pointers have
/// the same keys, so the signature can refer from the second to the first.
pub fn key_sources(shape: &Shape<'_>) -> Vec<*const Node> {
    let describes_keys = |node: &&Node| {
        node.openness != Openness::NoObject
            && (!node.keys.is_empty() || typed_other_keys(node).is_some())
    };
    shape.nodes().into_iter().filter(describes_keys).map(std::ptr::from_ref).collect()
}

/// The schema for the values of undeclared keys, as in `"additionalProperties": {"type":
/// "number"}`. An `additionalProperties` of `true` or `{}` says nothing of the values. It makes the
/// node `OpenExceptTwins`, and so gives `None`.
pub fn typed_other_keys(node: &Node) -> Option<NodeId> {
    node.other_keys.filter(|_| node.openness == Openness::Open)
}

/// Splits an object's shape into the schemas that always apply, and each choice between forms.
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
    // A schema that only holds a `$ref` or a nested choice declares no keys. It is skipped, and the
    // forms are collected from what it holds.
    let is_bare = |part: &Shape<'s>| matches!(part, Shape::Own(_)) && key_sources(part).is_empty();
    match shape {
        _ if !shape.admits(Kind::Object) => Vec::new(),
        Shape::Either(parts) => parts.iter().flat_map(forms).collect(),
        Shape::All(parts) => match &parts[..] {
            [wrapper, inner @ (Shape::All(_) | Shape::Either(_))] if is_bare(wrapper) => {
                forms(inner)
            }
            _ => vec![shape],
        },
        _ => vec![shape],
    }
}
