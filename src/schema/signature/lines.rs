//! Lays out the lines of a signature: how keys are nested, and what is left out to save room.

use std::collections::HashMap;
use std::fmt::Write;

use super::MAX_BYTES;
use super::forms::{key_sources, split, typed_other_keys};
use super::phrases::{self, MAX_ARRAY_NESTING, MAX_TUPLE_LENGTH, TypeWriter};
use crate::schema::node::{Node, NodeId, Openness};
use crate::schema::reader::Reader;
use crate::schema::shape::Shape;
use crate::text::{clip, counted};

/// An object of at most this many lines is written again wherever it recurs, which reads better
/// than "(the same keys as …)".
const MAX_REPEATED_LINES: usize = 2;
const MAX_PATH_LENGTH: usize = 120;

/// How much a signature shows.
#[derive(Clone, Copy)]
pub struct Detail {
    description_length: usize,
    /// How many types or `enum` values one line spells out.
    alternatives: usize,
    /// How many levels show their optional keys. With 1, only the top level does.
    optional_levels: usize,
}

/// The levels of detail, which are tried in order until the signature fits in `MAX_BYTES`.
/// Descriptions are dropped before any key is.
pub const DETAILS: [Detail; 7] = [
    Detail { description_length: 1_000, alternatives: 500, optional_levels: usize::MAX },
    Detail { description_length: 240, alternatives: 100, optional_levels: usize::MAX },
    Detail { description_length: 80, alternatives: 50, optional_levels: usize::MAX },
    Detail { description_length: 0, alternatives: 30, optional_levels: usize::MAX },
    Detail { description_length: 0, alternatives: 20, optional_levels: 3 },
    Detail { description_length: 0, alternatives: 20, optional_levels: 2 },
    Detail { description_length: 0, alternatives: 10, optional_levels: 1 },
];

pub struct Writer<'s> {
    reader: Reader<'s>,
    detail: Detail,
    text: String,
    /// Maps each object that has been written, identified by its `key_sources`, to its path. A
    /// later object with the same keys then only refers to that path.
    written: HashMap<Vec<*const Node>, String>,
}

/// Where an object's keys stand in the signature.
#[derive(Clone)]
struct Section {
    /// How later lines refer to the object, as in `edits[]`. The top level has no path.
    path: Option<String>,
    /// How many objects enclose this one.
    level: usize,
    indent: usize,
}

impl Section {
    fn below(&self, path: String) -> Self {
        let path = Some(clip(&path, MAX_PATH_LENGTH).into_owned());
        Self { path, level: self.level + 1, indent: self.indent + 1 }
    }

    fn name(&self) -> &str {
        self.path.as_deref().unwrap_or("the top level")
    }
}

impl<'s> Writer<'s> {
    pub fn new(reader: Reader<'s>, detail: Detail) -> Self {
        Self { reader, detail, text: String::new(), written: HashMap::new() }
    }

    pub fn write(mut self) -> String {
        let (root, section) =
            (self.reader.shape(NodeId::ROOT), Section { path: None, level: 0, indent: 1 });
        self.object(&root, &Shape::Absent, &section);
        if self.text.is_empty() {
            let is_closed = root.openness() == Openness::Closed;
            self.line(
                &section,
                if is_closed { "(no parameters)" } else { "(no keys are declared)" },
            );
        }
        self.text
    }

    fn line(&mut self, section: &Section, line: &str) {
        let newline = if self.text.is_empty() { "" } else { "\n" };
        let _ = write!(self.text, "{newline}{}{line}", "  ".repeat(section.indent));
    }

    /// Writes an object's keys, or refers to where they were written before.
    ///
    /// If `shape` is one alternative of an `anyOf`, `outer` is what all alternatives share. When
    /// `shape` names a key but not its type, the type is taken from `outer`. For example, `id` is a
    /// string in `{"properties": {"id": {"type": "string"}}, "anyOf": [{"required": ["id"]}, …]}`.
    fn object(&mut self, shape: &Shape<'s>, outer: &Shape<'s>, section: &Section) {
        let sources = key_sources(shape);
        if let Some(earlier) = self.written.get(&sources) {
            return self.line(section, &format!("(the same keys as {earlier})"));
        }
        if sources.is_empty() || !self.reader.try_step_at(section.indent) {
            return;
        }
        self.written.insert(sources.clone(), section.name().into());
        let start = self.text.len();
        self.contents(shape, outer, section);
        if self.text[start..].matches('\n').count() <= MAX_REPEATED_LINES {
            self.written.remove(&sources);
        }
    }

    fn contents(&mut self, shape: &Shape<'s>, outer: &Shape<'s>, section: &Section) {
        let (mut common, mut choices) = (Vec::new(), Vec::new());
        split(shape, &mut common, &mut choices);
        let common = Shape::all(common);
        self.keys(&common, outer, section);
        for forms in choices {
            self.forms(&forms, shape, &common, section);
        }
    }

    fn keys(&mut self, shape: &Shape<'s>, outer: &Shape<'s>, section: &Section) {
        let (mut keys, required) = (shape.keys(), shape.required_keys());
        keys.sort_by_cached_key(|key| !required.contains(key));
        let mut left_out = 0;
        for key in keys {
            let is_required = required.contains(key);
            let has_room =
                section.level < self.detail.optional_levels && self.text.len() < MAX_BYTES;
            if !is_required && !has_room {
                left_out += 1;
                continue;
            }
            let mut member = self.reader.member(shape, key);
            if matches!(member, Shape::Absent | Shape::FreeForm) {
                member = self.reader.member(outer, key);
            }
            let required_suffix = if is_required { ", required" } else { "" };
            self.key(&phrases::key(key), required_suffix, &member, section);
        }
        if left_out > 0 {
            self.line(section, &format!("(and {}, not shown)", counted(left_out, "optional key")));
        }
        if let Some(other) = shape.nodes().into_iter().find_map(typed_other_keys) {
            let member = self.reader.shape(other);
            let label = if shape.declares_keys() { "(any other key)" } else { "(any key)" };
            self.key(label, "", &member, section);
        }
    }

    fn key(&mut self, label: &str, required_suffix: &str, shape: &Shape<'s>, section: &Section) {
        let kind =
            TypeWriter { reader: &mut self.reader, limit: self.detail.alternatives }.phrase(shape);
        let mut line = format!("{label}: {kind}{required_suffix}");
        if let Some(default) = shape.nodes().iter().find_map(|node| node.default.as_ref()) {
            let _ = write!(line, ", default {}", phrases::value(default));
        }
        let of_items = || phrases::description(&self.reader.item(shape, 0));
        let description = phrases::description(shape).or_else(of_items);
        line += &self.describe(description);
        self.line(section, &line);

        let path = section.path.as_ref().map_or(label.into(), |parent| format!("{parent}.{label}"));
        let mut objects = Vec::new();
        self.find_objects(shape.clone(), path, 0, &mut objects);
        let needs_headings = objects.len() > 1 || phrases::tuple_length(shape) > 0;
        for (object, path) in objects {
            let mut below = section.below(path);
            if needs_headings {
                self.line(&below, &format!("(in {})", below.name()));
                below.indent += 1;
            }
            self.object(&object, &Shape::Absent, &below);
        }
    }

    /// The suffix ` — description` for a line. It is empty if there is no description, or if this
    /// level of detail shows none.
    fn describe(&self, description: Option<String>) -> String {
        let length = self.detail.description_length;
        let shown = description.filter(|_| length > 0).map(|text| phrases::one_line(&text, length));
        shown.map(|text| format!(" — {text}")).unwrap_or_default()
    }

    /// Collects in `objects` each object with keys that `shape` describes, with its path. That can
    /// be the value itself or, if the value is an array, its items.
    fn find_objects(
        &mut self,
        shape: Shape<'s>,
        path: String,
        nesting: usize,
        objects: &mut Vec<(Shape<'s>, String)>,
    ) {
        if !key_sources(&shape).is_empty() {
            objects.push((shape.clone(), path.clone()));
        }
        if nesting == MAX_ARRAY_NESTING || !shape.any(&mut |node| node.item(0).is_some()) {
            return;
        }
        let length = phrases::tuple_length(&shape);
        for index in 0..length.clamp(1, MAX_TUPLE_LENGTH) {
            let path = if length == 0 { format!("{path}[]") } else { format!("{path}[{index}]") };
            let item = self.reader.item(&shape, index);
            self.find_objects(item, path, nesting + 1, objects);
        }
    }

    /// Writes the forms of one object, which are the alternatives of its `anyOf` or `oneOf`.
    fn forms(
        &mut self,
        forms: &[&Shape<'s>],
        object: &Shape<'s>,
        common: &Shape<'s>,
        section: &Section,
    ) {
        let object_sources = key_sources(object);
        for (index, form) in forms.iter().enumerate() {
            if index > 0 && self.text.len() >= MAX_BYTES {
                let left_out = forms.len() - index;
                return self.line(section, &format!("(and {left_out} more forms, not shown)"));
            }
            let description = self.describe(phrases::description(form));
            self.line(section, &format!("(form {} of {}){description}", index + 1, forms.len()));
            let path =
                format!("{}(form {})", section.path.as_deref().unwrap_or_default(), index + 1);
            let below = Section { level: section.level, ..section.below(path) };
            if key_sources(form).is_empty() {
                self.line(&below, "(no keys are declared)");
            } else if key_sources(form) == object_sources {
                // This form has the same `key_sources` as the object that it belongs to, which is
                // already in `written`. So `Self::object` would write "(the same keys as …)",
                // though no line shows them yet.
                self.contents(form, common, &below);
            } else {
                self.object(form, common, &below);
            }
        }
    }
}
