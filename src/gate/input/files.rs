//! The files that a call names. The gate asks for them, and the relay reads them.

use crate::gate::ids::Ticket;
use crate::slop::script::{self, Script, SizeError};

#[derive(Debug)]
pub struct FileRequest {
    /// The held call that waits for these files.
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
    /// There is no such file. A call whose script file is missing is let through, so that slop-mcp
    /// reports the error itself.
    Missing,
    /// The file could not be read. The string says why, in words that follow "The script", such as
    /// "file is larger than 8 MiB".
    Unreadable(String),
}

pub struct FileAnswer {
    pub ticket: Ticket,
    pub facts: FileFacts,
}

pub enum FileFacts {
    Script(ParsedScript),
    /// Each template comes with its path as the script wrote it.
    Templates(Vec<(String, TemplateVerdict)>),
}

/// A script as the guard has parsed it, or the reason why it could not.
pub enum ParsedScript {
    Read {
        script: Box<Script>,
        /// The text of a script file, kept so that a question can show it to the user. It is `None`
        /// for an inline script, which is already among the call's arguments.
        file_text: Option<String>,
    },
    /// The script could not be read or parsed. The string is as in [`FileContent::Unreadable`].
    Unreadable(String),
}

/// Whether a template file that a script renders could call tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TemplateVerdict {
    Harmless,
    Missing,
    /// The template could not be read, or it uses the `slop` function, which runs code.
    Unverifiable,
}

impl FileRequest {
    /// Reads the files with `read` and parses them. The relay calls this without holding the gate's
    /// mutex, so a slow file does not block the gate.
    pub fn read_with(self, read: impl Fn(&str) -> FileContent) -> FileAnswer {
        let template = |path: String| match read(&path) {
            FileContent::Text(text) if !script::template_runs_slop(&text) => {
                (path, TemplateVerdict::Harmless)
            }
            FileContent::Missing => (path, TemplateVerdict::Missing),
            FileContent::Text(_) | FileContent::Unreadable(_) => {
                (path, TemplateVerdict::Unverifiable)
            }
        };
        let facts = match self.wanted {
            WantedFiles::Script(path) => FileFacts::Script(match read(&path) {
                FileContent::Text(text) => ParsedScript::new(Script::read(&text), Some(text)),
                FileContent::Missing => ParsedScript::empty(),
                FileContent::Unreadable(reason) => ParsedScript::Unreadable(reason),
            }),
            WantedFiles::Templates(paths) => {
                FileFacts::Templates(paths.into_iter().map(template).collect())
            }
        };
        FileAnswer { ticket: self.ticket, facts }
    }
}

impl ParsedScript {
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
