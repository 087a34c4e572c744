//! The files that a call names. The gate asks for them, and the relay reads them.

use crate::gate::ids::Ticket;
use crate::slop::script::{self, Inputs, Script, SizeError};

#[derive(Debug)]
pub struct FileRequest {
    /// The held call that waits for it.
    pub ticket: Ticket,
    pub wanted: WantedFiles,
}

#[derive(Debug)]
pub enum WantedFiles {
    Script(String),
    Templates(Vec<String>),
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
    pub facts: FileFacts,
}

pub enum FileFacts {
    Script(ScriptText),
    /// Each has the path that the script gave.
    Templates(Vec<(String, Template)>),
}

/// What could be told from the text of a script.
pub enum ScriptText {
    Read {
        script: Box<Script>,
        /// A file's text is kept for showing it to the user. Any other is in the call's arguments.
        file_text: Option<String>,
    },
    /// The reason completes the sentence "The script …".
    Unreadable(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Template {
    Harmless,
    Missing,
    /// It uses the `slop` function, or could not be read.
    Unverifiable,
}

impl FileRequest {
    /// This does the parsing too, so that the gate's lock need not be held for it.
    pub fn answer(self, read: impl Fn(&str) -> FileContent) -> FileAnswer {
        let template = |path: String| match read(&path) {
            FileContent::Text(text) if !script::template_runs_slop(&text) => {
                (path, Template::Harmless)
            }
            FileContent::Missing => (path, Template::Missing),
            FileContent::Text(_) | FileContent::Unreadable(_) => (path, Template::Unverifiable),
        };
        let facts = match self.wanted {
            WantedFiles::Script(path) => FileFacts::Script(match read(&path) {
                FileContent::Text(text) => {
                    ScriptText::new(Script::read(&text, &Inputs::default()), Some(text))
                }
                FileContent::Missing => ScriptText::empty(),
                FileContent::Unreadable(reason) => ScriptText::Unreadable(reason),
            }),
            WantedFiles::Templates(paths) => {
                FileFacts::Templates(paths.into_iter().map(template).collect())
            }
        };
        FileAnswer { ticket: self.ticket, facts }
    }
}

impl ScriptText {
    /// Stands for a script that calls no tool.
    pub fn empty() -> Self {
        Self::new(Ok(Script::default()), None)
    }

    pub fn new(script: Result<Script, SizeError>, file_text: Option<String>) -> Self {
        match script {
            Ok(script) => Self::Read { script: script.into(), file_text },
            Err(error) => Self::Unreadable(error.to_string()),
        }
    }
}
