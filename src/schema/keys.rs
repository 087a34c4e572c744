//! Finds the keys that no branch of the schema declares. A server drops those silently.

use super::shape::Shape;
use super::walk::{Node, Path, Problem, Walk};
use crate::wire::json::{Json, Kind};

pub fn check<'s>(
    walk: &mut Walk<'s>,
    shape: &Shape<'s>,
    value: &Node<'_>,
    path: Path<'_>,
    depth: usize,
) {
    if matches!(shape, Shape::Silent | Shape::Unknown | Shape::Any) || !walk.step(depth) {
        return;
    }
    let cost = shape.size();
    match value.kind() {
        Kind::Object => {
            let members = value.members(walk);
            // This level first, so that a costly member cannot hide a guess beside it.
            if shape.is_closed() {
                for (key, member) in members {
                    walk.spend(cost);
                    if walk.step(depth) && !shape.declares(key) {
                        walk.report(Path::Key(&path, key), |walk| {
                            let holds = member
                                .members(walk)
                                .keys()
                                .take(8)
                                .map(|it| it.to_string())
                                .collect();
                            Problem::Unknown { within: shape.clone(), holds }
                        });
                    }
                }
            }
            for (key, member) in members.iter().filter(|(_, member)| can_hold_keys(member)) {
                walk.spend(cost);
                if walk.step(depth) {
                    let shape = shape.member(key, walk, depth);
                    check(walk, &shape, member, Path::Key(&path, key), depth + 1);
                }
            }
        }
        Kind::Array => {
            for (index, item) in
                value.items(walk).iter().enumerate().filter(|(_, item)| can_hold_keys(item))
            {
                walk.spend(cost);
                if walk.step(depth) {
                    let shape = shape.item(index, walk, depth);
                    check(walk, &shape, item, Path::Index(&path, index), depth + 1);
                }
            }
        }
        // Many servers decode a string where they wanted an object, and then drop its guesses too.
        Kind::String if !shape.admits("string") => {
            if let Some(decoded) = value.string(walk).as_deref().and_then(Json::parse) {
                check(walk, shape, &Node::new(decoded), path, depth + 1);
            }
        }
        _ => {}
    }
}

fn can_hold_keys(value: &Node<'_>) -> bool {
    let text = value.json.text();
    text.strip_prefix('"').unwrap_or(text).trim_ascii_start().starts_with(['{', '[', '\\'])
}
