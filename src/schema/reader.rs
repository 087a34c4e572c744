//! Builds the [`Shape`] of a value, which is the tree of all schemas that can apply to it, by
//! following `$ref`, `allOf` and the like. The work is counted in steps, and stops when the budget
//! of steps is spent.

use super::budget::Budget;
use super::node::{Node, NodeId, Openness, Reference};
use super::shape::Shape;
use crate::wire::json::{Json, Kind};

/// The deepest level that a check reads, both in nested values and along a chain of `$ref`, `allOf`
/// and the like.
const MAX_DEPTH: usize = 200;
/// The most schemas in one shape. This bounds memory, which the budget alone would not do, since
/// the budget grows with the size of the parameters.
const MAX_SHAPE_SIZE: usize = 10_000;
/// Scanning a value's text costs one step per this many bytes.
const BYTES_PER_STEP: usize = 8;
/// Copying a text costs one step per this many bytes, plus `ALLOCATION_STEPS`.
const COPIED_BYTES_PER_STEP: usize = 2;
const ALLOCATION_STEPS: usize = 12;

/// Reads a schema's nodes into shapes, and holds the budget that the whole check spends.
pub struct Reader<'s> {
    nodes: &'s [Node],
    pub budget: Budget,
    /// How many more schemas may be added to the shape that is being built.
    room: usize,
    /// Part of the schema or of the value was left unread. That part counts as valid.
    pub is_incomplete: bool,
}

impl<'s> Reader<'s> {
    pub fn new(nodes: &'s [Node], budget: Budget) -> Self {
        Self { nodes, budget, room: 0, is_incomplete: false }
    }

    pub fn node(&self, id: NodeId) -> &'s Node {
        &self.nodes[id.0]
    }

    pub fn spend(&mut self, steps: usize) {
        self.budget.spend(steps);
    }

    pub fn spend_on_scan(&mut self, value: Json<'_>) {
        self.spend(value.text().len() / BYTES_PER_STEP);
    }

    /// Charges the budget for making a copy of `text`, as when a JSON string is decoded.
    pub fn spend_on_copy(&mut self, text: &str) {
        self.spend(ALLOCATION_STEPS + text.len() / COPIED_BYTES_PER_STEP);
    }

    /// Spends one step. If the budget is used up, marks the check as incomplete and returns false.
    pub fn try_step(&mut self) -> bool {
        self.try_step_at(0)
    }

    /// Like [`Self::try_step`], but also fails if `depth` has reached `MAX_DEPTH`.
    pub fn try_step_at(&mut self, depth: usize) -> bool {
        self.spend(1);
        // Do not replace this branch by setting `is_incomplete` with `|=`. Rust 1.95 optimises that
        // form wrongly when the caller branches on the result:
        // https://github.com/rust-lang/rust/issues/158206
        if self.budget.is_spent() || depth >= MAX_DEPTH {
            self.mark_incomplete();
            return false;
        }
        true
    }

    pub fn mark_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    pub fn shape(&mut self, id: NodeId) -> Shape<'s> {
        self.room = MAX_SHAPE_SIZE;
        self.unfold(id, 0)
    }

    /// The shape of the value under `key` in an object of the shape `parent`.
    pub fn member(&mut self, parent: &Shape<'s>, key: &str) -> Shape<'s> {
        self.room = MAX_SHAPE_SIZE;
        let member = self.child(parent, Kind::Object, &|node| node.member(key), 0);
        // If a closed object (one that allows only declared keys) declares `key` only in
        // conditional schemas, the value must fit at least one of them. For example, `size` may be
        // declared only under `then` and `else`, and so is allowed only if one of those applies.
        if is_tentative(&member) && parent.openness() == Openness::Closed {
            return into_alternatives(member);
        }
        member
    }

    pub fn item(&mut self, parent: &Shape<'s>, index: usize) -> Shape<'s> {
        self.room = MAX_SHAPE_SIZE;
        self.child(parent, Kind::Array, &|node| node.item(index), 0)
    }

    fn unfold(&mut self, id: NodeId, depth: usize) -> Shape<'s> {
        self.room = self.room.saturating_sub(1);
        if !self.try_step_at(depth) || self.room == 0 {
            self.mark_incomplete();
            return Shape::Unknown;
        }
        let node = self.node(id);
        if node.has_nothing_to_follow() {
            return if node.is_impossible { Shape::Absent } else { Shape::Own(node) };
        }
        self.spend(ALLOCATION_STEPS);
        let mut parts = vec![Shape::Own(node)];
        match node.reference {
            Some(Reference::Local(target)) => parts.push(self.unfold(target, depth + 1)),
            Some(Reference::Unresolved) => parts.push(Shape::Unknown),
            None => {}
        }
        parts.extend(self.unfold_each(&node.all_of, depth));
        for alternatives in &node.choices {
            parts.push(Shape::either(self.unfold_each(alternatives, depth)));
        }
        parts.extend(
            self.unfold_each(&node.sometimes_applied, depth).into_iter().map(Shape::sometimes),
        );
        Shape::all(parts)
    }

    fn unfold_each(&mut self, ids: &[NodeId], depth: usize) -> Vec<Shape<'s>> {
        if ids.len() > self.room {
            self.mark_incomplete();
            return vec![Shape::Unknown];
        }
        ids.iter().map(|id| self.unfold(*id, depth + 1)).collect()
    }

    /// The shape of a child of `parent`: a member if `container` is `Object`, or an item if it is
    /// `Array`. `pick` finds the child's schema in one node.
    fn child(
        &mut self,
        parent: &Shape<'s>,
        container: Kind,
        pick: &impl Fn(&Node) -> Option<NodeId>,
        depth: usize,
    ) -> Shape<'s> {
        self.spend(2);
        if self.budget.is_spent() {
            self.mark_incomplete();
            return Shape::Unknown;
        }
        match parent {
            Shape::Own(node) if !node.admits(container) => Shape::Absent,
            Shape::Own(node) => match pick(node) {
                Some(child) => self.unfold(child, depth),
                None if is_free_form(node, container) => Shape::FreeForm,
                None => Shape::Absent,
            },
            Shape::All(parts) => {
                let children =
                    parts.iter().map(|part| self.child(part, container, pick, depth + 1));
                Shape::all(children.collect())
            }
            Shape::Either(parts) => {
                let children: Vec<_> = (parts.iter().filter(|part| part.admits(container)))
                    .map(|part| self.child(part, container, pick, depth + 1))
                    .collect();
                let all_have_child_schema =
                    children.iter().all(|child| !matches!(child, Shape::Absent));
                let child = Shape::either(children);
                if all_have_child_schema { child } else { child.sometimes() }
            }
            Shape::Sometimes(part) => self.child(part, container, pick, depth + 1).sometimes(),
            Shape::Unknown => Shape::Unknown,
            Shape::Absent | Shape::FreeForm => Shape::Absent,
        }
    }
}

/// Whether `node` has the type `container` and accepts children that it has no schema for. An array
/// always accepts them, and an object does unless it is closed.
fn is_free_form(node: &Node, container: Kind) -> bool {
    node.has_type(container) && (container == Kind::Array || node.openness != Openness::Closed)
}

/// Whether every schema in `shape` applies only under some condition.
fn is_tentative(shape: &Shape<'_>) -> bool {
    match shape {
        Shape::Own(_) | Shape::Unknown => false,
        Shape::All(parts) | Shape::Either(parts) => parts.iter().all(is_tentative),
        Shape::Sometimes(_) | Shape::Absent | Shape::FreeForm => true,
    }
}

/// Unwraps the `Sometimes` parts of `shape`, and makes them alternatives, of which at least one
/// applies. Any other part is dropped.
fn into_alternatives(shape: Shape<'_>) -> Shape<'_> {
    match shape {
        Shape::Sometimes(part) if is_tentative(&part) => into_alternatives(*part),
        Shape::Sometimes(part) => *part,
        Shape::All(parts) | Shape::Either(parts) => {
            Shape::either(parts.into_iter().map(into_alternatives).collect())
        }
        _ => Shape::Absent,
    }
}
