//! Errors in the settings. A mistake in a file is shown with its line quoted and underlined.

use std::io;
use std::ops::Range;
use std::path::PathBuf;

use crate::os::ReadError;
use crate::text::{clip, escape_controls};

/// The most characters of a long line that are shown on either side of the start of a mistake.
const CONTEXT_CHARACTERS: usize = 80;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the settings file {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: ReadError },
    /// The excerpt is `LINE:COLUMN`, then that line with the mistake underlined.
    #[error("{}\n --> {}:{excerpt}", escape_controls(&clip(message, 300)), path.display())]
    Invalid { path: PathBuf, message: String, excerpt: String },
    #[error("cannot use the lock file {}: {reason}", path.display())]
    Lock { path: PathBuf, reason: String },
    #[error("cannot expand {}: there is no home folder. Set HOME.", .0.display())]
    NoHome(PathBuf),
    #[error(
        "the audit file {} is the guard's own stdin or stdout, which carry the protocol. \
         Name a file, or remove `audit-file`: the records go to stderr anyway.",
        .0.display()
    )]
    AuditIsProtocol(PathBuf),
    #[error("cannot make the folder of the audit file {}: {cause}", path.display())]
    AuditFolder { path: PathBuf, cause: io::Error },
}

/// What is wrong in the text of a file, and at which bytes.
pub struct Mistake {
    pub message: String,
    pub span: Range<usize>,
    pub help: Option<String>,
}

impl Mistake {
    pub fn into_error(self, path: PathBuf, content: &[u8]) -> Error {
        let start = self.span.start.min(content.len());
        let (before, after) = content.split_at(start);
        let marked = &after[..self.span.len().min(after.len())];
        let [before, marked, after] = [before, marked, after].map(String::from_utf8_lossy);
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let column = before.chars().count() + 1;
        let before: String =
            before.chars().skip(column.saturating_sub(CONTEXT_CHARACTERS)).collect();

        let [before, marked, after] = [&before, &*marked, &*after].map(printable_first_line);
        let gutter = " ".repeat(line.to_string().len());
        let indent = " ".repeat(before.chars().count());
        let underline = "^".repeat(marked.chars().count().max(1));
        let help = self.help.map(|help| format!(" {help}")).unwrap_or_default();
        let excerpt = format!(
            "{line}:{column}\n{gutter} |\n{line} | {before}{after}\n{gutter} | {indent}{underline}{help}"
        );
        Error::Invalid { path, message: self.message, excerpt }
    }
}

fn printable_first_line(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    escape_controls(&clip(line, CONTEXT_CHARACTERS).replace('\t', " ")).into_owned()
}
