//! Turns problems into text that says what to write instead. The text names keys, but never a value
//! that was sent, since that could be a secret.

use std::collections::VecDeque;
use std::fmt::Write;

use itertools::Itertools;
use serde_json::Value;

use super::node::NodeId;
use super::problem::{LocatedProblem, Problem, Problems, Segment};
use super::reader::Reader;
use super::result::{CheckResult, FaultKind, ParameterFault};
use super::shape::Shape;
use super::signature::TypeWriter;
use crate::nearest;
use crate::text::{self, display_name};
use crate::wire::json::Kind;

const FAULTS_SHOWN: usize = 8;
const OBJECTS_SHOWN: usize = 3;
/// How many expected keys are listed, for all objects together.
const KEYS_SHOWN: usize = 24;
const VALUES_SHOWN: usize = 8;
/// How many alternatives of an expected key's type are listed, as in `"a" | "b" | … 7 more`.
const ALTERNATIVES_SHOWN: usize = 4;
const MAX_TYPE_LENGTH: usize = 160;
/// How many objects of a schema are searched for the place where a misplaced key belongs.
const MAX_PLACES: usize = 200;

/// An object that has an unknown or a missing key.
struct FaultyObject<'p, 's> {
    path: String,
    shape: &'p Shape<'s>,
    /// For each unknown key that has a near match, the declared key that the agent probably meant.
    meant: Vec<String>,
}

pub fn to_check_result<'s>(problems: &Problems<'s>, reader: &mut Reader<'s>) -> CheckResult {
    let mut result = CheckResult { left_out: problems.count, ..CheckResult::default() };
    let mut objects: Vec<FaultyObject<'_, 's>> = Vec::new();
    // `meant_paths` keeps a misnamed key from being reported twice. If `filepath` was sent in place
    // of `path`, the unknown key comes first in `problems`, and the missing `path` is then skipped.
    let mut meant_paths = Vec::new();
    for found in &problems.kept {
        if matches!(found.problem, Problem::Missing { .. }) && meant_paths.contains(&found.path) {
            result.left_out -= 1;
            continue;
        }
        if result.faults.len() == FAULTS_SHOWN {
            continue;
        }
        result.left_out -= 1;
        let fault = fault(found, reader, &mut meant_paths);
        if result.faults.iter().any(|earlier| earlier.message == fault.message) {
            continue;
        }
        if let Problem::Unknown { within, .. } | Problem::Missing { within } = &found.problem {
            let path = general_path(&found.path[..found.path.len().saturating_sub(1)]);
            let meant = Vec::from_iter(fault.nearest.clone());
            match objects.iter_mut().find(|object| object.path == path) {
                Some(object) => object.meant.extend(meant),
                None => objects.push(FaultyObject { path, shape: within, meant }),
            }
        }
        result.faults.push(fault);
    }
    objects.truncate(OBJECTS_SHOWN);
    for object in &objects {
        result.expected.push(expected_keys(object, KEYS_SHOWN / objects.len(), reader));
    }
    result
}

/// Puts one problem into words. For an unknown key, the paths of the declared keys that the agent
/// probably meant are added to `meant_paths`.
fn fault<'s>(
    LocatedProblem { path, problem, is_optional_and_empty }: &LocatedProblem<'s>,
    reader: &mut Reader<'s>,
    meant_paths: &mut Vec<Vec<Segment>>,
) -> ParameterFault {
    let key = if let Some(Segment::Key(key)) = path.last() { key.as_str() } else { "" };
    let beside = |key: &str| [&path[..path.len() - 1], &[Segment::Key(key.into())]].concat();
    let mut nearest = None;
    let (kind, said) = match problem {
        Problem::Unknown { within, inner_keys } => {
            nearest = nearest::best(key, within.keys());
            let is_twin = nearest.map(nearest::skeleton) == Some(nearest::skeleton(key));
            let is_wrapper =
                !inner_keys.is_empty() && inner_keys.iter().all(|inner| within.declares(inner));
            let hint = if !is_twin && is_wrapper {
                meant_paths.extend(inner_keys.iter().map(|inner| beside(inner)));
                "; move its keys up one level".into()
            } else if !is_twin && let Some(home) = find_elsewhere(key, reader) {
                meant_paths.push(home.clone());
                belongs_at(home)
            } else {
                meant_paths.extend(nearest.map(beside));
                nearest.map(did_you_mean).unwrap_or_default()
            };
            (FaultKind::Unknown, format!("unknown key{hint}"))
        }
        Problem::Missing { .. } => (FaultKind::Missing, "required, but missing".into()),
        Problem::WrongType { wanted, given } => {
            let wanted = wanted.iter().unique().join(" or ");
            (FaultKind::WrongType, format!("expected {wanted}, got {}", given.with_article()))
        }
        Problem::NotAllowed { allowed } => {
            let allowed = text::list(allowed.iter().copied().map(value), VALUES_SHOWN);
            (FaultKind::NotAllowed, format!("expected one of {allowed}"))
        }
    };
    let place = if path.is_empty() { "parameters".into() } else { exact_path(path) };
    let way_out = if *is_optional_and_empty { "; to give no value, leave the key out" } else { "" };
    ParameterFault {
        key: general_path(path),
        kind,
        nearest: nearest.map(Into::into),
        message: format!("{place}: {said}{way_out}"),
    }
}

fn did_you_mean(key: &str) -> String {
    format!("; did you mean \"{}\"?", display_name(key))
}

fn belongs_at(home: Vec<Segment>) -> String {
    match home.len() {
        1 => format!("; it belongs at the top level, as \"{}\"", general_path(&home)),
        _ => format!("; it belongs at {}", general_path(&home)),
    }
}

/// A path with its indices, such as `edits[2].oldText`.
pub fn exact_path(path: &[Segment]) -> String {
    show_path(path, |index| format!("[{index}]"))
}

/// A path without its indices, such as `edits[].oldText`.
fn general_path(path: &[Segment]) -> String {
    show_path(path, |_| "[]".into())
}

fn show_path(path: &[Segment], show_index: fn(usize) -> String) -> String {
    let mut shown = String::new();
    for segment in path {
        let _ = match segment {
            Segment::Key(key) if shown.is_empty() => write!(shown, "{}", display_name(key)),
            Segment::Key(key) => write!(shown, ".{}", display_name(key)),
            Segment::Index(index) => write!(shown, "{}", show_index(*index)),
        };
    }
    text::clip(&shown, 200).into_owned()
}

fn value(constant: &Value) -> String {
    text::escape_controls(&text::clip(&constant.to_string(), 40)).into_owned()
}

/// Searches up to `MAX_PLACES` of the schema's objects and arrays for a declared key that equals
/// `key`, ignoring case and separators. Returns the path of the least deeply nested match.
fn find_elsewhere(key: &str, reader: &mut Reader<'_>) -> Option<Vec<Segment>> {
    let wanted = nearest::skeleton(key);
    let mut queue = VecDeque::from([(Vec::new(), reader.shape(NodeId::ROOT))]);
    for _ in 0..MAX_PLACES {
        let (path, shape) = queue.pop_front()?;
        let below = |segment: Segment| [&path[..], &[segment]].concat();
        for declared in shape.keys() {
            if nearest::skeleton(declared) == wanted {
                return Some(below(Segment::Key(declared.into())));
            }
            if queue.len() < MAX_PLACES && reader.try_step() {
                let member = reader.member(&shape, declared);
                if member.admits(Kind::Object) || member.admits(Kind::Array) {
                    queue.push_back((below(Segment::Key(declared.into())), member));
                }
            }
        }
        if shape.any(&mut |node| node.item(0).is_some()) {
            queue.push_back((below(Segment::Index(0)), reader.item(&shape, 0)));
        }
    }
    None
}

/// A line such as `Expected keys: path (string, required), dryRun (boolean)`. If there are more
/// than `limit` keys, the ones that the agent probably meant come first, so that they are shown.
fn expected_keys<'s>(
    object: &FaultyObject<'_, 's>,
    limit: usize,
    reader: &mut Reader<'s>,
) -> String {
    let (mut keys, required) = (object.shape.keys(), object.shape.required_keys());
    if keys.len() > limit {
        keys.sort_by_key(|key| object.meant.iter().all(|meant| meant != key));
    }
    let shown = keys.iter().take(limit).map(|key| {
        let member = reader.member(object.shape, key);
        let kind = TypeWriter { reader, limit: ALTERNATIVES_SHOWN }.phrase(&member);
        let kind = text::clip(&kind, MAX_TYPE_LENGTH);
        let required = if required.contains(key) { ", required" } else { "" };
        format!("{} ({kind}{required})", display_name(key))
    });
    let mut shown = if keys.is_empty() { "none".into() } else { text::list(shown, limit) };
    if keys.len() > limit {
        let _ = write!(shown, " and {} more", keys.len() - limit);
    }
    match object.path.as_str() {
        "" => format!("Expected keys: {shown}"),
        path => format!("Expected keys in {path}: {shown}"),
    }
}
