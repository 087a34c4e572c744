//! What `install`, `uninstall` and `doctor` print.

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use serde::Serialize;

use crate::audit::indented_json;
use crate::install::hosts::{self, Host};
use crate::install::plan::Place;
use crate::install::quoting::ShellKind;
use crate::install::read::{Entry, Paths};
use crate::settings::Flags;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Planned,
    Changed,
    /// What the user has to do for a change to take effect.
    Next,
    Note,
    /// Something that was not checked.
    Untried,
    /// A flaw that the user has to mend, since `install` cannot. `doctor` reports it as `Problem`.
    Warning,
    Problem,
}

/// One item of the output. It never holds a server's arguments or variables, which may be secret.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Finding {
    /// The host that the finding is about, named as `--host` would name it.
    pub host: Option<&'static str>,
    pub status: Status,
    pub file: Option<PathBuf>,
    pub server: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    /// The guard's own options, if the finding is about a wrapped entry.
    pub options: Option<Vec<String>>,
    /// The length in bytes of the details that `with_details` appended to `message`. `--json`
    /// prints them as part of the message, and the text output puts them on lines of their own.
    #[serde(skip)]
    pub details_length: usize,
}

impl Finding {
    pub fn new(status: Status, message: impl Display) -> Self {
        Self::at(&Place::default(), status, message)
    }

    /// If the place is a server, `text` completes a sentence that begins with the server's name.
    pub fn at(place: &Place, status: Status, text: impl Display) -> Self {
        let Place { file, server, project } = place.clone();
        let message = match (&server, &file, project) {
            (None, ..) => text.to_string(),
            (Some(name), None, _) => format!("the plugin's server \"{name}\" {text}"),
            (Some(name), _, None) => format!("\"{name}\" {text}"),
            (Some(name), _, Some(project)) => format!("\"{name}\" for {project} {text}"),
        };
        Self { status, file, server, message, ..Self::default() }
    }

    /// Like [`Self::at`], for an entry. The guard's options in that entry are shown too.
    pub fn at_entry(entry: &Entry, status: Status, text: impl Display) -> Self {
        Self { options: entry.flags().map(Flags::to_args), ..Self::at(&entry.into(), status, text) }
    }

    /// Ends the message with a text of several lines, such as an error that quotes a file.
    pub fn with_details(self, details: &str) -> Self {
        let message = format!("{}: {details}", self.message);
        Self { message, details_length: details.len(), ..self }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

pub struct Output {
    paths: Paths,
    pub(super) findings: Vec<Finding>,
    /// The last paragraph, which may be empty.
    pub(super) summary: &'static str,
}

impl Output {
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone(), findings: Vec::new(), summary: "" }
    }

    /// Adds findings about `host`, or general ones if it is `None`. Duplicates are dropped.
    pub fn add(&mut self, host: Option<&Host>, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            let file = finding.file.as_ref().map(|file| self.paths.show(file).into());
            let finding = Finding { host: host.map(|host| host.name), file, ..finding };
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }

    pub(super) fn has(&self, status: Status) -> bool {
        self.findings.iter().any(|finding| finding.status == status)
    }

    pub fn has_problem(&self) -> bool {
        self.has(Status::Problem)
    }

    pub fn to_json(&self) -> serde_json::Result<String> {
        indented_json(&serde_json::json!({"ok": !self.has_problem(), "findings": self.findings}))
    }
}

impl Display for Output {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let headings = hosts::ALL.map(|host| (Some(host.name), format!("{}\n", host.title)));
        let mut paragraphs = Vec::new();
        for (host, heading) in headings.into_iter().chain([(None, String::new())]) {
            let findings = self.findings.iter().filter(|finding| finding.host == host);
            let lines: String = findings.map(Finding::to_string).collect();
            paragraphs.extend((!lines.is_empty()).then(|| heading + &lines));
        }
        paragraphs.extend(self.summary.lines().map(|line| format!("{line}\n")));
        out.write_str(&paragraphs.join("\n"))
    }
}

impl Display for Finding {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let label = format!("{:?}", self.status).to_lowercase();
        let file =
            self.file.as_ref().map(|file| format!("{}: ", file.display())).unwrap_or_default();
        let (message, details) = self.message.split_at(self.message.len() - self.details_length);
        writeln!(out, "  {label:<8}{}", text::escape_controls(&(file + message.trim_end())))?;
        let options = self.options.iter().filter(|options| !options.is_empty());
        let options = options.map(|options| format!("Options: {}", ShellKind::Posix.join(options)));
        let fix = self.fix.iter().map(|fix| format!("Fix: {fix}"));
        let mut lines = details.lines().map(String::from).chain(options).chain(fix);
        lines.try_for_each(|line| writeln!(out, "{:10}{}", "", text::escape_controls(&line)))
    }
}
