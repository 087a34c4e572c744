//! Edits to a config's text, each of which another undoes to the byte.
//!
//! A list or table that was there, but empty, is marked by one blank before its first item. One
//! without that mark is removed with its last item. The mark travels with the file, so a teammate
//! can undo an edit too.
//!
//! The editors of jsonc-parser and toml_edit cannot do this: they change blanks, line ends and the
//! order of dotted keys.

use std::ops::Range;

use super::tree::{Kind, Node};

pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn replace(node: &Node, text: String) -> Self {
        Self { range: node.span.clone(), text }
    }

    pub fn insert(at: usize, text: String) -> Self {
        Self { range: at..at, text }
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self { range, text: String::new() }
    }
}

/// A config's text, as the source of the style that edits follow.
#[derive(Clone, Copy)]
pub struct Style<'s>(pub &'s str);

impl<'s> Style<'s> {
    pub fn newline(self) -> &'static str {
        if self.0.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The blanks that begin the line of `at`.
    pub fn indent(self, at: usize) -> &'s str {
        let line = &self.0[self.line_start(at)..at];
        &line[..line.len() - line.trim_start().len()]
    }

    pub fn begins_line(self, at: usize) -> bool {
        self.line_start(at) > 0 && self.0[self.line_start(at)..at].trim().is_empty()
    }

    /// Puts `items` first in `list`.
    pub fn prepend(self, list: &Node, items: &[String]) -> Splice {
        let Some(first) = list.children.first() else {
            return self.fill(list, &items.join(", "), None);
        };
        let gap = self.gap_before(first);
        Splice::insert(first.start, items.iter().map(|item| format!("{item},{gap}")).collect())
    }

    /// Undoes [`Self::prepend`]. `None` if the list is to go as well.
    pub fn drop_first(self, list: &Node, count: usize) -> Option<Splice> {
        match list.children.get(count) {
            Some(kept) => Some(Splice::delete(list.children.first()?.start..kept.start)),
            None => self.restore_empty(list),
        }
    }

    /// Puts `item` last in `container`. `indent` is for the first item of an empty one.
    pub fn append(self, container: &Node, item: &str, indent: Option<&str>) -> Vec<Splice> {
        let Some(last) = container.children.last() else {
            return vec![self.fill(container, item, indent)];
        };
        let tail = &self.0[last.span.end..container.span.end - 1];
        let end = last.span.end + tail.trim_end().len();
        let may_end_in_comment = tail.contains(['/', '#']) && !self.begins_line(last.start);
        let gap = if may_end_in_comment { self.newline().into() } else { self.gap_before(last) };
        match self.comma_after(last) {
            Some(_) => vec![Splice::insert(end, format!("{gap}{item},"))],
            None => vec![
                Splice::insert(last.span.end, ",".into()),
                Splice::insert(end, format!("{gap}{item}")),
            ],
        }
    }

    /// Adds a line to a TOML section after that of `sibling`, under the same dotted keys.
    pub fn append_line(self, sibling: &Node, line: &str) -> Splice {
        let rest = self.0[sibling.span.end..].lines().next().unwrap_or_default();
        let prefix = &self.0[self.line_start(sibling.start)..sibling.start];
        Splice::insert(sibling.span.end + rest.len(), format!("{}{prefix}{line}", self.newline()))
    }

    /// Undoes an append. `None` if the container is to go as well.
    pub fn remove(self, container: &Node, item: &Node) -> Option<Vec<Splice>> {
        let from = |at: usize| self.0[..at].trim_end().len();
        if container.kind == Kind::Section {
            let before = &self.0[..self.line_start(item.start).saturating_sub(1)];
            return Some(vec![Splice::delete(before.trim_end_matches('\r').len()..item.span.end)]);
        }
        let at = container.children.iter().position(|child| std::ptr::eq(child, item))?;
        let (previous, next) = (container.children[..at].last(), container.children.get(at + 1));
        let itself = Splice::delete(from(item.start)..item.span.end);
        let comma = match (previous, next) {
            (None, None) => return self.restore_empty(container).map(|splice| vec![splice]),
            (_, Some(next)) if self.can_move_up(next, item) => {
                return Some(vec![Splice::delete(item.start..next.start)]);
            }
            _ => self.comma_after(item).or_else(|| self.comma_after(previous?))?,
        };
        Some(vec![itself, Splice::delete(comma..comma + 1)])
    }

    /// Whether `next` can take the place of `item`, which keeps any mark that stands before it.
    fn can_move_up(self, next: &Node, item: &Node) -> bool {
        let between = self.0.get(item.span.end..next.start);
        between.is_some_and(|between| !between.contains('\n') || between.trim() == ",")
    }

    fn fill(self, container: &Node, item: &str, indent: Option<&str>) -> Splice {
        let outer = self.indent(container.span.start);
        let spans_lines = self.0[container.span.clone()].contains('\n');
        let text = match indent.or(spans_lines.then_some(outer)) {
            Some(indent) => format!(" {0}{indent}{item}{0}{outer}", self.newline()),
            None => format!(" {item} "),
        };
        Splice::insert(container.span.end - 1, text)
    }

    fn restore_empty(self, container: &Node) -> Option<Splice> {
        let before = &self.0[container.span.start..container.children.first()?.start];
        let before =
            before.rsplit_once('\n').map_or(before, |(line, _)| line.trim_end_matches('\r'));
        let original = before.strip_suffix(' ')?;
        Some(Splice::delete(container.span.start + original.len()..container.span.end - 1))
    }

    fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind('\n').map_or(0, |at| at + 1)
    }

    pub fn gap_before(self, item: &Node) -> String {
        if self.begins_line(item.start) {
            [self.newline(), self.indent(item.start)].concat()
        } else {
            " ".into()
        }
    }

    fn comma_after(self, item: &Node) -> Option<usize> {
        let mut rest = &self.0[item.span.end..];
        loop {
            rest = rest.trim_start();
            rest = match rest.as_bytes() {
                [b',', ..] => return Some(self.0.len() - rest.len()),
                [b'/', b'*', ..] => rest[2..].split_once("*/")?.1,
                [b'/' | b'#', ..] => rest.split_once('\n')?.1,
                _ => return None,
            };
        }
    }
}
