//! Turns faults into text that says what to write instead. It names keys, and never a value sent.

use std::collections::VecDeque;
use std::fmt::Write;

use serde_json::Value;

use super::shape::Shape;
use super::walk::{self, Problem, Segment, Walk};
use crate::nearest;
use crate::text::{self, display_name};

const FAULTS_SHOWN: usize = 8;
const OBJECTS_SHOWN: usize = 3;
/// The expected keys of all objects together.
const KEYS_SHOWN: usize = 24;
const VALUES_SHOWN: usize = 8;
/// How many objects of a schema are searched for the home of a misplaced key.
const MAX_PLACES: usize = 200;

#[derive(Debug)]
pub struct ParameterFault {
    /// The path without its indices, such as `edits[].old_text`.
    pub key: String,
    pub kind: &'static str,
    pub nearest: Option<String>,
    line: String,
}

#[derive(Default)]
pub struct Findings {
    pub faults: Vec<ParameterFault>,
    /// Part of the value was left unchecked.
    pub incomplete: bool,
    left_out: usize,
    /// The keys of each object that has a fault, by its path.
    expected: Vec<(String, String)>,
}

const UNKNOWN: &str = "unknown";

impl Findings {
    pub(super) fn new<'s>(mut walk: Walk<'s>, root: &Shape<'s>) -> Self {
        let mut findings =
            Self { incomplete: walk.incomplete, left_out: walk.fault_count, ..Self::default() };
        let faults = std::mem::take(&mut walk.faults);
        let walk = &mut walk.afresh();
        let mut objects: Vec<(String, &Shape<'s>, Vec<String>)> = Vec::new();
        for (path, problem) in &faults {
            if findings.faults.len() == FAULTS_SHOWN {
                break;
            }
            findings.left_out -= 1;
            let fault = ParameterFault::new(path, problem, root, walk);
            if findings.faults.iter().any(|it| it.line == fault.line) {
                continue;
            }
            if let Problem::Unknown { within, .. } | Problem::Missing { within } = problem {
                let parent = show(&path[..path.len().saturating_sub(1)], false);
                if objects.iter().all(|(known, ..)| *known != parent) {
                    objects.push((parent.clone(), within, Vec::new()));
                }
                let meant = objects.iter_mut().filter(|(known, ..)| *known == parent);
                meant.for_each(|(_, _, first)| first.extend(fault.nearest.clone()));
            }
            findings.faults.push(fault);
        }
        objects.truncate(OBJECTS_SHOWN);
        for (path, shape, first) in &objects {
            findings.expected.push((
                path.clone(),
                expected_keys(shape, first, KEYS_SHOWN / objects.len(), walk),
            ));
        }
        findings
    }

    pub fn has_unknown_key(&self) -> bool {
        self.faults.iter().any(|fault| fault.kind == UNKNOWN)
    }

    pub fn explain(&self) -> String {
        let mut text = "The parameters do not match its schema:".to_owned();
        for fault in &self.faults {
            let _ = write!(text, "\n  {}", fault.line);
        }
        if self.left_out > 0 {
            let _ = write!(text, "\n  and {} more", self.left_out);
        }
        for (path, keys) in &self.expected {
            let place = if path.is_empty() { String::new() } else { format!(" in {path}") };
            let _ = write!(text, "\nExpected keys{place}: {keys}");
        }
        text
    }
}

impl ParameterFault {
    fn new<'s>(
        path: &[Segment],
        problem: &Problem<'s>,
        root: &Shape<'s>,
        walk: &mut Walk<'s>,
    ) -> Self {
        let key = if let Some(Segment::Key(key)) = path.last() { key.as_str() } else { "" };
        let mut nearest = None;
        let (kind, said) = match problem {
            Problem::Unknown { within, holds } => {
                nearest = nearest::best(key, within.keys());
                let same = nearest.filter(|it| nearest::skeleton(it) == nearest::skeleton(key));
                let home = same.is_none().then(|| home_of(key, root, walk)).flatten();
                let hint = match (home, nearest) {
                    _ if same.is_none()
                        && !holds.is_empty()
                        && holds.iter().all(|it| within.declares(it)) =>
                    {
                        "; move its keys up one level".into()
                    }
                    (Some(home), _) if home.contains('.') => format!("; it belongs at {home}"),
                    (Some(home), _) => format!("; it belongs at the top level, as \"{home}\""),
                    (None, Some(nearest)) => {
                        format!("; did you mean \"{}\"?", display_name(nearest))
                    }
                    (None, None) => String::new(),
                };
                (UNKNOWN, format!("unknown key{hint}"))
            }
            Problem::Missing { .. } => ("missing", "required, but missing".into()),
            Problem::WrongType { wanted, given } => (
                "wrong-type",
                format!(
                    "expected {}, got {}",
                    distinct(wanted.iter().copied()).join(" or "),
                    given.with_article()
                ),
            ),
            Problem::NotAllowed { allowed } => {
                ("not-allowed", format!("expected one of {}", values(allowed.iter().copied())))
            }
        };
        let place = if path.is_empty() { "parameters".into() } else { show(path, true) };
        Self {
            key: show(path, false),
            kind,
            nearest: nearest.map(Into::into),
            line: format!("{place}: {said}"),
        }
    }
}

fn show(path: &[Segment], indices: bool) -> String {
    let mut shown = String::new();
    for segment in path {
        let _ = match segment {
            Segment::Key(key) if shown.is_empty() => write!(shown, "{}", display_name(key)),
            Segment::Key(key) => write!(shown, ".{}", display_name(key)),
            Segment::Index(index) if indices => write!(shown, "[{index}]"),
            Segment::Index(_) => write!(shown, "[]"),
        };
    }
    text::clip(&shown, 200).into_owned()
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.fold(Vec::new(), |mut seen, name| {
        if !seen.contains(&name) {
            seen.push(name);
        }
        seen
    })
}

fn values<'a>(allowed: impl Iterator<Item = &'a Value>) -> String {
    text::list(allowed.map(|value| text::clip(&value.to_string(), 40).into_owned()), VALUES_SHOWN)
}

/// The path of the shallowest key that is `key` but for case and separators.
fn home_of<'s>(key: &str, root: &Shape<'s>, walk: &mut Walk<'s>) -> Option<String> {
    let wanted = nearest::skeleton(key);
    let mut queue = VecDeque::from([(Vec::new(), root.clone())]);
    for _ in 0..MAX_PLACES {
        let (path, shape) = queue.pop_front()?;
        let below = |segment: Segment| [&path[..], &[segment]].concat();
        let cost = shape.size();
        for own in shape.keys() {
            if nearest::skeleton(own) == wanted {
                return Some(show(&below(Segment::Key(own.into())), false));
            }
            walk.spend(cost);
            if queue.len() < MAX_PLACES && walk.step(0) {
                let member = shape.member(own, walk, 0);
                if member.admits("object") || member.admits("array") {
                    queue.push_back((below(Segment::Key(own.into())), member));
                }
            }
        }
        if shape.any(&mut |own| walk::item_schema(own, 0).is_some()) {
            queue.push_back((below(Segment::Index(0)), shape.item(0, walk, 0)));
        }
    }
    None
}

/// `path (string, required), dryRun (boolean)`. The keys in `first` are never among those cut.
fn expected_keys<'s>(
    shape: &Shape<'s>,
    first: &[String],
    limit: usize,
    walk: &mut Walk<'s>,
) -> String {
    let mut keys = shape.keys();
    if keys.len() > limit {
        keys.sort_by_key(|key| first.iter().all(|it| it != key));
    }
    let shown = keys.iter().enumerate().map(|(at, key)| {
        if at >= limit {
            return String::new();
        }
        let parts = shape.member(key, walk, 0).parts();
        let constants = || parts.iter().flat_map(|own| walk::constants(own));
        let types = distinct(parts.iter().filter_map(|own| walk::types(own)).flatten());
        let kind = match &types[..] {
            _ if (1..=4).contains(&constants().count()) && types.len() < 2 => {
                values(constants()).replace(", ", " or ")
            }
            [] => "any".into(),
            _ => types.join(" or "),
        };
        format!(
            "{} ({kind}{})",
            display_name(key),
            if shape.requires(key) { ", required" } else { "" }
        )
    });
    if keys.is_empty() { "none".into() } else { text::list(shown, limit) }
}
