//! Formats the key, type, values and description that a signature shows for one parameter.

use itertools::Itertools;
use serde_json::Value;

use crate::schema::node::{Node, Type};
use crate::schema::reader::Reader;
use crate::schema::shape::Shape;
use crate::text::{clip, escape_controls};
use crate::wire::json::{Kind, quote};

const MAX_KEY_LENGTH: usize = 200;
const MAX_VALUE_LENGTH: usize = 120;
const MAX_FORMAT_LENGTH: usize = 30;
/// How many levels of arrays have their item type shown, as in `array of array of string`.
pub const MAX_ARRAY_NESTING: usize = 3;
pub const MAX_TUPLE_LENGTH: usize = 8;

/// `text` cut to `limit` characters, with whitespace collapsed and control characters escaped.
pub fn one_line(text: &str, limit: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(limit + 1).collect();
    clip(&escape_controls(&clip(&words.join(" "), limit)), limit).into_owned()
}

/// A key as a signature shows it. An empty key, or one with unusual characters, is quoted so that
/// it cannot be misread.
pub fn key(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '$' | '@');
    let name = clip(name, MAX_KEY_LENGTH);
    if !name.is_empty() && name.chars().all(is_plain) {
        return name.into_owned();
    }
    escape_controls(&quote(&name)).into_owned()
}

pub fn value(value: &Value) -> String {
    escape_controls(&clip(&value.to_string(), MAX_VALUE_LENGTH)).into_owned()
}

/// The outermost description in `shape`. The descriptions of alternatives are joined with ` / `.
pub fn description(shape: &Shape<'_>) -> Option<String> {
    match shape {
        Shape::Own(node) => node.description.clone().filter(|text| !text.trim().is_empty()),
        Shape::All(parts) => parts.iter().find_map(description),
        Shape::Sometimes(part) => description(part),
        Shape::Either(parts) => {
            let texts = parts.iter().filter_map(description).unique().join(" / ");
            (!texts.is_empty()).then_some(texts)
        }
        Shape::Absent | Shape::Unknown | Shape::FreeForm => None,
    }
}

/// How many positions of a tuple have schemas of their own. This is 0 for an ordinary array.
pub fn tuple_length(shape: &Shape<'_>) -> usize {
    shape.nodes().iter().map(|node| node.first_items.len()).max().unwrap_or(0)
}

/// Writes the type of a value as a phrase, such as `"auto" | integer | array of string`.
pub struct TypeWriter<'r, 's> {
    pub reader: &'r mut Reader<'s>,
    /// How many alternatives are spelled out.
    pub limit: usize,
}

/// One alternative of a type.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Term {
    Constant(String),
    Named(String),
    Array,
}

impl<'s> TypeWriter<'_, 's> {
    pub fn phrase(&mut self, shape: &Shape<'s>) -> String {
        let mut phrase = self.alternatives(shape, 0).join(" | ");
        // A node has `constants` without `requires_constant` if its `enum` contradicts its `type`.
        // Those values are not enforced, but are still shown, as a hint at what the server expects.
        let nodes = shape.nodes();
        let hints =
            nodes.iter().filter(|node| !node.requires_constant).flat_map(|node| &node.constants);
        let hints = self.bounded(hints.map(value).collect());
        if !hints.is_empty() {
            phrase = format!("{phrase}, listing {}", hints.join(" | "));
        }
        phrase
    }

    fn alternatives(&mut self, shape: &Shape<'s>, nesting: usize) -> Vec<String> {
        let mut terms = terms(shape).into_iter().unique().collect_vec();
        if terms.is_empty() {
            return vec![if shape.declares_keys() { "object" } else { "any" }.into()];
        }
        // Null comes last, as in `string | null`.
        terms.sort_by_key(|term| *term == Term::Named("null".into()));
        let phrases = terms.into_iter().map(|term| match term {
            Term::Constant(phrase) | Term::Named(phrase) => phrase,
            Term::Array => self.array(shape, nesting),
        });
        let phrases = phrases.unique().collect();
        self.bounded(phrases)
    }

    fn bounded(&self, mut phrases: Vec<String>) -> Vec<String> {
        if phrases.len() > self.limit {
            let left_out = phrases.len() - self.limit;
            phrases.truncate(self.limit);
            phrases.push(format!("… {left_out} more"));
        }
        phrases
    }

    fn array(&mut self, shape: &Shape<'s>, nesting: usize) -> String {
        if nesting == MAX_ARRAY_NESTING {
            return "array".into();
        }
        let mut item = |index: usize| {
            let item = self.reader.item(shape, index);
            self.alternatives(&item, nesting + 1)
        };
        let length = tuple_length(shape);
        if length > 0 {
            let shown = (0..length.min(MAX_TUPLE_LENGTH)).map(|index| item(index).join(" | "));
            let goes_on = length > MAX_TUPLE_LENGTH;
            return format!("[{}]", shown.chain(goes_on.then(|| "…".into())).join(", "));
        }
        match &item(0)[..] {
            [any] if any == "any" => "array".into(),
            [only] => format!("array of {only}"),
            several => format!("array of ({})", several.join(" | ")),
        }
    }
}

/// The alternatives that `shape` allows. An empty list means that it allows anything.
fn terms(shape: &Shape<'_>) -> Vec<Term> {
    match shape {
        Shape::Own(node) => own_terms(node),
        Shape::Either(parts) => {
            let each: Vec<_> = parts.iter().map(terms).collect();
            if each.iter().any(Vec::is_empty) { Vec::new() } else { each.concat() }
        }
        // Every part applies, so the most specific one is shown: listed values, or else a type.
        Shape::All(parts) => {
            let specificity = |terms: &Vec<Term>| {
                (terms.iter().any(|term| matches!(term, Term::Constant(_))), !terms.is_empty())
            };
            let mut terms = parts.iter().map(terms).max_by_key(specificity).unwrap_or_default();
            if !terms.is_empty() && matches!(parts[0], Shape::Own(node) if node.is_nullable) {
                terms.push(Term::Named("null".into()));
            }
            terms
        }
        Shape::Sometimes(_) | Shape::Absent | Shape::Unknown | Shape::FreeForm => Vec::new(),
    }
}

fn own_terms(node: &Node) -> Vec<Term> {
    let named = |wanted: &Type| match (wanted, &node.format) {
        (Type::Array, _) => Term::Array,
        (Type::String, Some(format)) => {
            Term::Named(format!("string ({})", one_line(format, MAX_FORMAT_LENGTH)))
        }
        _ => Term::Named(wanted.to_string()),
    };
    let has_properties = node.keys.iter().any(|key| key.schema.is_some());
    let mut terms: Vec<Term> = match node.types[..] {
        _ if node.requires_constant => {
            node.constants.iter().map(|constant| Term::Constant(value(constant))).collect()
        }
        [] if has_properties => vec![named(&Type::Object)],
        [] if node.item(0).is_some() => vec![Term::Array],
        _ => node.types.iter().map(named).collect(),
    };
    if !terms.is_empty() && (node.is_nullable || node.has_type(Kind::Null)) {
        terms.push(named(&Type::Null));
    }
    terms
}
