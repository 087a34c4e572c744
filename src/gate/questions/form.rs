//! The form that the user is shown, and how its result is read.

use serde_json::{Map, Value, json};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::answer::Answer;
use crate::wire::json::Json;

const FIELD: &str = "approve";
/// Claude Code shows a message whole if it has up to four lines, and otherwise the first three.
const CLAUDE_CODE_LINES: usize = 4;
/// Claude Code cuts a line instead of wrapping it. In a terminal of 80 columns, a line of the
/// message gets this many.
const MESSAGE_COLUMNS: usize = 72;
/// The columns that the value of a field gets in the same terminal.
const ROW_COLUMNS: usize = 64;

/// The kind of form, which depends on the host. It is chosen so that the user's natural way to
/// agree counts as a yes, and so that the host never accepts it without the user.
pub enum Form {
    /// The form for Claude Code, where the Accept button means yes. `rows` holds the lines that
    /// Claude Code would cut from the message, which are shown as the values of optional fields. It
    /// is empty for a short question.
    Buttons { rows: Vec<String> },
    /// The form for Codex: a required choice of No and Yes. It is a choice because Codex would
    /// label a boolean True and False. It is required because Codex, with its prompts turned off,
    /// accepts any form that has no required field.
    Choice,
    /// Any other host: a required boolean, which has to be true.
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
            // Hosts preselect the first choice, and tick a boolean that has no default. So "No"
            // comes first and the default is false, and a stray Enter approves nothing.
            Self::Choice => json!({"type": "string", "title": "Run it", "enum": ["No", "Yes"]}),
            Self::Checkbox => {
                let hint = "Yes approves this one call";
                json!({"type": "boolean", "title": "Run it", "description": hint, "default": false})
            }
        };
        json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]})
    }

    /// Reads the host's result for this form, which is `None` if the host sent an error.
    pub fn read(&self, result: Option<Json<'_>>) -> Answer {
        let Some(result) = result else { return Answer::HostError };
        let value = |key: &str| result.get("content")?.get(key);
        let is_unedited = |(key, row): (String, &String)| {
            value(&key).and_then(Json::string).is_none_or(|sent| sent.trim() == row.trim())
        };
        let if_accepted = match (self, value(FIELD).map(Json::text)) {
            // Accepting is a yes only if no row was edited. An edit does not change the call, so
            // that user has agreed to something other than what would run.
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

/// The lines of `message` from the first that Claude Code would not show whole, wrapped.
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
