//! The text of a question, which shows what will run:
//!
//! ```text
//! Run _custom/purge, which calls db/query?
//!   table: "orders"
//!   password: (hidden)
//! The body of _custom/purge:
//!     | db.query(sql: "delete from " + table, password: password)
//! ```
//!
//! The values come from the agent. Each line of a multi-line value therefore begins with `|`, so
//! that the user cannot mistake it for the guard's own words.

use std::collections::HashSet;

use super::proposal::Proposal;
use super::secrets::{self, MASK};
use crate::gate::judge::Operation;
use crate::slop::Target;
use crate::text::{self, display_name};
use crate::wire::json::{Json, Kind};

const MAX_TOOLS: usize = 20;
/// The most keys that are shown of one object.
const MAX_KEYS: usize = 200;
/// A value that is nested more deeply than this is not shown, which bounds the recursion.
pub const MAX_DEPTH: usize = 64;
/// The values of one question share this many characters, which is about one screen.
const SHARED_CHARACTERS: usize = 2400;
/// Each value may show at least this many characters, however many other values there are.
const MIN_VALUE_CHARACTERS: usize = 100;
/// A question longer than this has its middle left out. That can happen with many short values,
/// since each of them is shown whole.
const MAX_CHARACTERS: usize = 20_000;
/// A text with more lines than this is shown as one line, with `\n` for each break, so that its end
/// stays on the screen.
const MAX_LINES: usize = 24;
/// The most lines that are listed from the omitted middle of a script. A line is listed if it names
/// a tool that the user is asked about.
const MAX_CALL_LINES: usize = 10;
const MAX_CALL_LINE_CHARACTERS: usize = 200;

pub fn write(Proposal { operation, tools, arguments, scripts }: &Proposal<'_>) -> String {
    let names = text::list(tools.iter().map(ToString::to_string), MAX_TOOLS);
    let mut lines = vec![match operation {
        Operation::Tool(target) if *tools == [target] => format!("Run {target}?"),
        _ => format!("Run {operation}, which calls {names}?"),
    }];
    let values = arguments.members().map(|(_, value)| value.text());
    let limit =
        fair_share(scripts.iter().map(|(_, script)| *script).chain(values), SHARED_CHARACTERS);
    let show = |value: Json<'_>| match value.string() {
        Some(text) if text.contains('\n') => block(&text, limit, tools),
        // Quotes inside the string need no escaping here, since no other value follows on the line.
        Some(text) => format!(" \"{}\"", cut_middle(&mask_and_escape(&text), limit)),
        None => format!(" {}", inline(value, limit, 0)),
    };
    lines.extend(members(*arguments, show).iter().map(|member| format!("  {member}")));
    for (title, script) in scripts {
        lines.push(format!("{title}:{}", block(script, limit, tools)));
    }
    // The values are escaped already, but the names of tools, keys and files are not.
    cut_middle(&escape_invisible(&lines.join("\n")), MAX_CHARACTERS)
}

/// Returns the length to cut each of `texts` to. Short texts stay whole, and the long ones share
/// the rest of `room` equally. The length is never below [`MIN_VALUE_CHARACTERS`].
fn fair_share<'t>(texts: impl Iterator<Item = &'t str>, mut room: usize) -> usize {
    let mut lengths: Vec<usize> = texts.take(MAX_KEYS).map(|text| text.chars().count()).collect();
    lengths.sort_unstable_by(|one, other| other.cmp(one));
    while lengths.len() > 1 && lengths[lengths.len() - 1] <= room / lengths.len() {
        room -= lengths.pop().unwrap_or_default();
    }
    (room / lengths.len().max(1)).max(MIN_VALUE_CHARACTERS)
}

/// Formats a script or other text on lines of its own, cut to `limit` characters by leaving out its
/// middle. Omitted lines that name one of `tools` are listed afterwards, since those calls are what
/// the user is asked about.
fn block(text: &str, limit: usize, tools: &[&Target]) -> String {
    let whole = mask_and_escape(&text.replace("\r\n", "\n"));
    let cut = cut_middle(&whole, limit);
    let line_break = if cut.lines().count() > MAX_LINES { "\\n" } else { "\n    | " };
    let mut shown = format!("\n    | {}", cut.lines().collect::<Vec<_>>().join(line_break));
    let kept: HashSet<&str> = cut.lines().collect();
    let mut omitted_calls = (1..).zip(whole.lines()).filter(|(_, line)| {
        tools.iter().any(|target| line.contains(&target.tool)) && !kept.contains(line)
    });
    for (number, line) in omitted_calls.by_ref().take(MAX_CALL_LINES) {
        let line = cut_middle(line.trim(), MAX_CALL_LINE_CHARACTERS);
        shown += &format!("\n    line {number} | {line}");
    }
    match omitted_calls.count() {
        0 => shown,
        more => format!("{shown}\n    and {more} more such lines"),
    }
}

/// Formats a value on one line, in a JSON-like form. Long strings and arrays are cut in the middle.
/// An object is shortened by cutting its values.
fn inline(value: Json<'_>, limit: usize, depth: usize) -> String {
    let children = value.members().map(|(_, child)| child).chain(value.items());
    let share = fair_share(children.map(Json::text), limit);
    match value.kind() {
        _ if depth == MAX_DEPTH => "(nested too deeply to show)".into(),
        Kind::Object => {
            let show = |child: Json<'_>| format!(" {}", inline(child, share, depth + 1));
            format!("{{{}}}", members(value, show).join(", "))
        }
        Kind::Array => {
            let items = value.items().map(|item| inline(item, share, depth + 1) + ", ");
            // The values alone may fill `limit`, so allow as much again for punctuation and the
            // keys of nested objects.
            format!("[{}]", cut_middle(items.collect::<String>().trim_end_matches(", "), 2 * limit))
        }
        Kind::String => {
            let text = mask_and_escape(&value.string().unwrap_or_default());
            format!("\"{}\"", cut_middle(&text, limit).replace('"', "\\\"").replace('\n', "\\n"))
        }
        Kind::Null | Kind::Boolean | Kind::Number => cut_middle(value.text(), limit),
    }
}

/// Formats each member of `object` as its key, a colon and its value. `show` formats the value,
/// except that a secret is masked.
fn members(object: Json<'_>, show: impl Fn(Json<'_>) -> String) -> Vec<String> {
    let shown = object.members().take(MAX_KEYS).map(|(key, value)| {
        let is_secret = secrets::is_secret(object, &key, value);
        format!(
            "{}:{}",
            display_name(&key),
            if is_secret { format!(" {MASK}") } else { show(value) }
        )
    });
    let more = object.members().skip(MAX_KEYS).count();
    shown.chain((more > 0).then(|| format!("and {more} more keys"))).collect()
}

fn mask_and_escape(text: &str) -> String {
    escape_invisible(&secrets::mask_literals(text))
}

/// Shortens `text` to its first and last `limit / 2` characters, with a note of how many are left
/// out between them. A text that fits in `limit` stays whole.
fn cut_middle(text: &str, limit: usize) -> String {
    let (length, half) = (text.chars().count(), limit / 2);
    if length <= limit {
        return text.into();
    }
    let start: String = text.chars().take(half).collect();
    let end: String = text.chars().skip(length - half).collect();
    format!("{start} [… {} characters left out …] {end}", length - 2 * half)
}

/// Writes each character that the user could not see as an escape, such as `\u{200b}`. Spaces and
/// line breaks stay.
fn escape_invisible(text: &str) -> String {
    text::escape(text, |c| c != '\n' && text::is_invisible(c)).into_owned()
}
