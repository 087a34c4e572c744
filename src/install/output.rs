//! What `install`, `uninstall` and `doctor` print.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::host::Host;
use super::quoting::ShellKind;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Planned,
    Changed,
    Next,
    Note,
    Untried,
    /// Something that `install` cannot mend. For `doctor` it is a problem.
    Warning,
    Problem,
}

/// One line of the output. It never holds a server's arguments or variables, which may be secret.
#[derive(Clone, PartialEq, Serialize)]
pub struct Finding {
    /// The host's name after `--host`.
    pub host: Option<&'static str>,
    pub status: Status,
    pub file: Option<String>,
    pub server: Option<String>,
    pub message: String,
    pub fix: Option<String>,
    /// The options in a guarded entry.
    pub options: Option<Vec<String>>,
}

impl Finding {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { host: None, status, file: None, server: None, message, fix: None, options: None }
    }

    pub fn in_file(self, file: String) -> Self {
        Self { file: Some(file), ..self }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

#[derive(Default)]
pub struct Output {
    findings: Vec<Finding>,
    /// The hosts that have findings.
    hosts: Vec<&'static Host>,
    /// The last paragraph.
    pub summary: Option<&'static str>,
}

impl Output {
    /// A finding that is there already is not repeated.
    pub(super) fn add(&mut self, host: &'static Host, finding: Finding) {
        let finding = Finding { host: Some(host.name), ..finding };
        if !self.hosts.iter().any(|known| known.name == host.name) {
            self.hosts.push(host);
        }
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// Adds a finding that concerns no single host.
    pub(super) fn add_general(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub(super) fn has(&self, host: &Host, statuses: &[Status]) -> bool {
        let mut findings = self.findings.iter();
        findings
            .any(|finding| finding.host == Some(host.name) && statuses.contains(&finding.status))
    }

    /// Whether a finding is about the same server in the same file as `other`.
    pub(super) fn speaks_of(&self, host: &Host, other: &Finding) -> bool {
        let mut findings = self.findings.iter().filter(|finding| finding.host == Some(host.name));
        findings.any(|finding| (&finding.file, &finding.server) == (&other.file, &other.server))
    }

    pub(super) fn has_any(&self, status: Status) -> bool {
        self.findings.iter().any(|finding| finding.status == status)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn has_problem(&self) -> bool {
        self.has_any(Status::Problem)
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!({"ok": !self.has_problem(), "findings": self.findings}))
    }
}

impl Display for Output {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let lines = |host: Option<&str>| -> String {
            let findings = self.findings.iter().filter(|finding| finding.host == host);
            findings.map(Finding::to_string).collect()
        };
        let hosts =
            self.hosts.iter().map(|host| format!("{}\n{}", host.title, lines(Some(host.name))));
        let mut paragraphs: Vec<String> = hosts.collect();
        paragraphs.extend(Some(lines(None)).filter(|general| !general.is_empty()));
        paragraphs.extend(self.summary.map(|summary| format!("{summary}\n")));
        out.write_str(&paragraphs.join("\n"))
    }
}

impl Display for Finding {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let label = format!("{:?}", self.status).to_lowercase();
        let file = self.file.as_ref().map(|file| format!("{file}: ")).unwrap_or_default();
        writeln!(out, "  {label:<8}{}", text::escape_controls(&(file + &self.message)))?;
        if let Some(options) = self.options.as_ref().filter(|options| !options.is_empty()) {
            let options = ShellKind::Posix.join(options);
            writeln!(out, "{:10}Options: {}", "", text::escape_controls(&options))?;
        }
        match &self.fix {
            Some(fix) => writeln!(out, "{:10}Fix: {}", "", text::escape_controls(fix)),
            None => Ok(()),
        }
    }
}
