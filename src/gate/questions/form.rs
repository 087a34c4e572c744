//! The form that the user is shown, and how its result is read.

use serde_json::{Map, Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::answer::Answer;
use crate::wire::json::Json;

const FIELD: &str = "approve";
/// Claude Code shows a message whole if it has up to four lines, and otherwise the first three.
const CLAUDE_CODE_LINES: usize = 4;
/// The columns that Claude Code gives a line of the message in an 80-column terminal. It cuts a
/// longer line instead of wrapping it.
const MESSAGE_COLUMNS: usize = 72;
/// The columns that Claude Code gives a field's value in an 80-column terminal.
const ROW_COLUMNS: usize = 64;

/// The form that asks the user to approve a call. It differs by host, to meet two needs: the host's
/// usual button or choice for approving must count as yes, and the host must not be able to answer
/// without showing the form.
pub enum Form {
    /// The form for Claude Code, where the Accept button means yes. Claude Code cuts a long
    /// message, so `rows` repeats the part that is cut, as the values of optional fields.
    Buttons { rows: Vec<String> },
    /// The form for Codex: a required choice between No and Yes. Codex would show a boolean as
    /// "True" and "False". The choice is required because Codex, with its prompts turned off,
    /// accepts a form of optional fields without asking.
    Choice,
    /// The form for any other host: a required boolean, where true means yes.
    Checkbox,
}

impl Form {
    /// `host` is the name that the host gives itself.
    pub fn new(host: Option<&str>, message: &str) -> Self {
        match host {
            Some("claude-code") => Self::Buttons { rows: rows_cut_by_claude_code(message) },
            Some("codex-mcp-client") => Self::Choice,
            _ => Self::Checkbox,
        }
    }

    /// The `requestedSchema` of an `elicitation/create`.
    pub fn schema(&self) -> Value {
        let field = match self {
            Self::Buttons { rows } => {
                let field = |row| json!({"type": "string", "title": "|", "default": row});
                let fields: Map<_, _> = row_keys().zip(rows.iter().map(field)).collect();
                return json!({"type": "object", "properties": fields});
            }
            // "No" comes first because the first choice is preselected, and a stray Enter must not
            // approve the call.
            Self::Choice => json!({"type": "string", "title": "Run it", "enum": ["No", "Yes"]}),
            Self::Checkbox => {
                // The default is false because a host may preselect true if there is no default.
                let hint = "Yes approves this one call";
                json!({"type": "boolean", "title": "Run it", "description": hint, "default": false})
            }
        };
        json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]})
    }

    /// Reads the user's answer from the host's `result`, which is `None` if the host sent an error.
    pub fn read(&self, result: Option<Json<'_>>) -> Answer {
        let Some(result) = result else { return Answer::HostError };
        let value = |key: &str| result.get("content")?.get(key);
        let is_unedited = |(key, row): (String, &String)| {
            value(&key).and_then(Json::string).is_none_or(|sent| sent.trim() == row.trim())
        };
        let if_accepted = match (self, value(FIELD).map(Json::text)) {
            // Accepting is a yes only if no row was edited. An edit does not change the call, so a
            // user who edited a row has agreed to something other than what would run.
            (Self::Buttons { rows }, _) if row_keys().zip(rows).all(is_unedited) => Answer::Yes,
            (Self::Choice, Some(r#""Yes""#)) | (Self::Checkbox, Some("true")) => Answer::Yes,
            (Self::Choice, Some(r#""No""#)) | (Self::Checkbox, Some("false")) => Answer::No,
            _ => Answer::Unconfirmed,
        };
        match result.get("action").and_then(Json::string).as_deref() {
            Some("accept") => if_accepted,
            Some("decline") => Answer::No,
            _ => Answer::Dismissed,
        }
    }
}

/// `row00001`, `row00002` and so on. The zeros keep the rows in order when the keys are sorted.
fn row_keys() -> impl Iterator<Item = String> {
    (1..).map(|number| format!("row{number:05}"))
}

/// Finds the first line of `message` that Claude Code would cut or hide. Returns that line and all
/// later ones, wrapped to `ROW_COLUMNS`.
fn rows_cut_by_claude_code(message: &str) -> Vec<String> {
    let room = CLAUDE_CODE_LINES - usize::from(message.lines().count() > CLAUDE_CODE_LINES);
    let whole = message.lines().take(room).take_while(|line| line.width() <= MESSAGE_COLUMNS);
    let mut rows = Vec::new();
    for line in message.lines().skip(whole.count()) {
        let mut row = String::new();
        for c in line.chars() {
            if row.width() + c.width().unwrap_or(0) > ROW_COLUMNS {
                rows.push(std::mem::replace(&mut row, "      ".into()));
            }
            row.push(c);
        }
        rows.push(row);
    }
    rows
}
