//! The files that a call names. The gate asks for them, and the relay reads them.

use crate::gate::ids::Ticket;
use crate::slop::script::{Inputs, MAX_TOKENS, Script};

#[derive(Debug)]
pub struct FileRequest {
    /// The held call that waits for it.
    pub ticket: Ticket,
    pub path: String,
}

/// What the relay found at a path.
pub enum FileContent {
    Text(String),
    /// slop-mcp will not find it either, and will say so itself.
    Missing,
    /// The reason completes the sentence "The script …".
    Unreadable(String),
}

pub struct FileAnswer {
    pub ticket: Ticket,
    pub script: ScriptText,
}

/// What could be told from the text of a script.
pub enum ScriptText {
    Read(Script),
    /// The reason completes the sentence "The script …".
    Unreadable(String),
}

impl FileRequest {
    /// This does the parsing, so that the gate's lock need not be held for it.
    pub fn answer(self, content: FileContent) -> FileAnswer {
        let script = match content {
            FileContent::Text(text) => Script::read(&text, &Inputs::default()).into(),
            FileContent::Missing => ScriptText::Read(Script::default()),
            FileContent::Unreadable(reason) => ScriptText::Unreadable(reason),
        };
        FileAnswer { ticket: self.ticket, script }
    }
}

impl From<Option<Script>> for ScriptText {
    fn from(script: Option<Script>) -> Self {
        script.map_or_else(
            || Self::Unreadable(format!("has more than {MAX_TOKENS} tokens")),
            Self::Read,
        )
    }
}
