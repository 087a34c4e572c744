//! Adds and removes items in a config's text, matching its style. Adding an item and then removing
//! it restores the original bytes.
//!
//! No edit drops a comment, or adds a space to the end of a line. The editing APIs of
//! jsonc-parser and toml_edit are not used, because they change spaces, line ends and the order of
//! dotted keys.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::install::config::Node;

/// Matches the comments and commas of JSON and TOML. It matches whole strings too, so that a comma
/// or a `//` inside a string is skipped.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|'[^']*'|(?://|#)[^\r\n]*|/\*.*?\*/|,"#)
        .expect("a valid pattern")
});

/// The range of a config's text that is to be replaced, and its replacement.
pub struct Splice(pub Range<usize>, pub String);

/// A config's text. Its methods make splices that match its indentation and line endings.
#[derive(Clone, Copy)]
pub struct Source<'s>(pub &'s str);

impl<'s> Source<'s> {
    pub fn newline(self) -> &'static str {
        if self.0.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The indentation of the line that contains the offset `at`.
    pub fn indent(self, at: usize) -> &'s str {
        let line = &self.0[self.line_start(at)..at];
        &line[..line.len() - line.trim_start().len()]
    }

    pub fn begins_line(self, at: usize) -> bool {
        self.line_start(at) > 0 && self.0[self.line_start(at)..at].trim().is_empty()
    }

    /// The white space before the closing bracket.
    pub fn closing_space(self, container: &Node) -> &'s str {
        let before = &self.0[..container.span.end - 1];
        &before[before.trim_end().len()..]
    }

    pub fn comments(self, range: Range<usize>) -> impl Iterator<Item = &'s str> {
        self.tokens(range).map(|(_, token)| token).filter(|token| token.starts_with(['/', '#']))
    }

    /// Puts `items` first in `list`.
    pub fn prepend(self, list: &Node, items: &[String]) -> Splice {
        let Some(first) = list.children.first() else {
            return self.fill(list, &items.join(", "), None);
        };
        let gap = self.gap_before(first);
        Splice(first.start..first.start, items.iter().map(|item| format!("{item},{gap}")).collect())
    }

    /// Puts `item` last in `container`. If the container is empty and `indent` is given, the item
    /// gets its own line.
    pub fn append(self, container: &Node, item: &str, indent: Option<&str>) -> Vec<Splice> {
        let Some(last) = container.children.last() else {
            return vec![self.fill(container, item, indent)];
        };
        let space = self.closing_space(container);
        let mut at = container.span.end - 1 - space.len();
        let needs_line =
            self.begins_line(last.start) || self.ends_in_line_comment(last.span.end..at);
        let gap = if needs_line { self.new_line_like(last.start) } else { " ".into() };
        if needs_line {
            // The item goes after any trailing spaces, so that they stay on the old line.
            at += space.find(['\r', '\n']).unwrap_or(0);
        }
        let comma = Splice(last.span.end..last.span.end, ",".into());
        match self.comma_after(last, container) {
            Some(_) => vec![Splice(at..at, format!("{gap}{item},"))],
            None => vec![comma, Splice(at..at, format!("{gap}{item}"))],
        }
    }

    /// Adds a TOML line below `sibling`, and repeats any dotted prefix of its key. Below
    /// `a.command = "x"`, the line `args = []` is written as `a.args = []`.
    pub fn append_line(self, sibling: &Node, line: &str) -> Splice {
        let at =
            sibling.span.end + self.0[sibling.span.end..].lines().next().unwrap_or_default().len();
        let prefix = &self.0[self.line_start(sibling.start)..sibling.start];
        Splice(at..at, format!("{}{prefix}{line}", self.newline()))
    }

    /// Undoes [`Self::append_line`].
    pub fn remove_line(self, item: &Node) -> Splice {
        self.cut(self.previous_line_end(item.start)..item.span.end)
    }

    /// Removes the items at `positions`, with their commas. At least one item has to remain.
    pub fn remove(self, container: &Node, positions: Range<usize>) -> Vec<Splice> {
        let (items, first) = (&container.children, &container.children[positions.start]);
        if let Some(next) = items.get(positions.end) {
            return vec![self.cut(first.start..next.start)];
        }
        let (previous, last) = (&items[positions.start - 1], &items[positions.end - 1]);
        let own_comma = self.comma_after(last, container);
        let start = if self.begins_line(first.start) {
            self.previous_line_end(first.start)
        } else {
            self.0[..first.start].trim_end().len()
        };
        // In `[a, // note⏎ b]`, removing the line break along with `b` would put `]` inside the
        // comment. In such a case the line break is kept.
        let rest = self.0[last.span.end..].trim_start_matches([',', ' ']);
        let keeps_line_break =
            self.ends_in_line_comment(previous.span.end..start) && !rest.starts_with(['\r', '\n']);
        let comma = own_comma
            .or(self.comma_after(previous, container))
            .map(|at| Splice(at..at + 1, String::new()));
        comma
            .into_iter()
            .chain([self.cut(if keeps_line_break { first.start } else { start }..last.span.end)])
            .collect()
    }

    /// Removes all items and keeps the comments. `space` is the white space that the empty
    /// container had before `install` filled it. If it is given, it is put back.
    pub fn clear(self, container: &Node, space: Option<&str>) -> Splice {
        let (open, close) = (container.span.start, container.span.end - 1);
        let first = container.children.first().map_or(close, |first| first.start);
        let line = self.new_line_like(first);
        let comments: String =
            self.comments(first..close).flat_map(|comment| [&line, comment]).collect();
        // `space` is not used if it would put the closing bracket inside a line comment.
        let last = self.comments(open..close).last();
        let space =
            space.filter(|space| space.contains('\n') || !last.is_some_and(is_line_comment));
        let fallback_space = last.map(|_| self.new_line_like(open)).unwrap_or_default();
        Splice(self.0[..first].trim_end().len()..close, comments + space.unwrap_or(&fallback_space))
    }

    /// Puts `item` into an empty container, in place of the white space before its closing bracket.
    fn fill(self, container: &Node, item: &str, indent: Option<&str>) -> Splice {
        let (outer, close) = (self.indent(container.span.start), container.span.end - 1);
        let spans_lines = self.0[container.span.clone()].contains('\n');
        let text = match indent.or(spans_lines.then_some(outer)) {
            Some(indent) => format!("{0}{indent}{item}{0}{outer}", self.newline()),
            None => item.into(),
        };
        Splice(close - self.closing_space(container).len()..close, text)
    }

    /// Deletes the range, except for its comments, each of which then ends a line.
    fn cut(self, range: Range<usize>) -> Splice {
        let line = self.new_line_like(range.end);
        let mut text = self.comments(range.clone()).collect::<Vec<_>>().join(&line);
        if !text.is_empty() && !self.0[..range.start].ends_with(char::is_whitespace) {
            text.insert_str(0, &line);
        }
        if !text.is_empty() && !self.0[range.end..].starts_with(['\r', '\n']) {
            text += &line;
        }
        Splice(range, text)
    }

    fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind('\n').map_or(0, |at| at + 1)
    }

    fn previous_line_end(self, at: usize) -> usize {
        self.0[..self.line_start(at).saturating_sub(1)].trim_end_matches('\r').len()
    }

    /// A line break, followed by the indentation of the line that contains `at`.
    fn new_line_like(self, at: usize) -> String {
        [self.newline(), self.indent(at)].concat()
    }

    fn gap_before(self, item: &Node) -> String {
        if self.begins_line(item.start) { self.new_line_like(item.start) } else { " ".into() }
    }

    fn comma_after(self, item: &Node, container: &Node) -> Option<usize> {
        self.tokens(item.span.end..container.span.end)
            .find(|(_, token)| *token == ",")
            .map(|(at, _)| at)
    }

    /// Whether the last comment or comma in `range` is a `//` or `#` comment. `range` has to be the
    /// gap after an item, which holds nothing but comments, commas and white space.
    fn ends_in_line_comment(self, range: Range<usize>) -> bool {
        self.tokens(range).last().is_some_and(|(_, token)| is_line_comment(token))
    }

    fn tokens(self, range: Range<usize>) -> impl Iterator<Item = (usize, &'s str)> {
        let start = range.start;
        TOKEN.find_iter(&self.0[range]).map(move |token| (start + token.start(), token.as_str()))
    }
}

fn is_line_comment(token: &str) -> bool {
    token.starts_with("//") || token.starts_with('#')
}
