//! What `install`, `uninstall` and `doctor` print.

use crate::text;

#[derive(Default)]
pub struct Page {
    pub text: String,
    pub failed: bool,
    /// A host's title, which is printed once there is something to say under it.
    pending: Option<&'static str>,
}

impl Page {
    pub(super) fn host(&mut self, title: &'static str) {
        self.pending = Some(title);
    }

    pub(super) fn line(&mut self, label: &str, message: &str) {
        if let Some(title) = self.pending.take() {
            self.paragraph(title);
        }
        self.text += &format!("  {label:<8}{}\n", text::escape_controls(message));
    }

    pub(super) fn problem(&mut self, message: &str, fix: &str) {
        self.failed = true;
        self.line("problem", message);
        self.line("", &format!("Fix: {fix}"));
    }

    pub(super) fn paragraph(&mut self, message: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.text += &format!("{gap}{message}\n");
    }

    pub(super) fn nothing_found(&mut self) {
        self.failed = true;
        self.paragraph(
            "No entry that starts slop-mcp was found, for this user or in this project.\n\
             Add slop-mcp to a host first, then run slop-mcp-guard install.",
        );
    }
}
