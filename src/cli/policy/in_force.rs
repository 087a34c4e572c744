//! `policy` alone: every setting, with its source.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::table;
use super::verdict::{lists, source_name};
use crate::gate::policy::Source;
use crate::settings::{Chosen, Merged};
use crate::text::escape_controls;

#[derive(Serialize)]
pub struct InForce {
    settings: Vec<Setting>,
    files: Vec<String>,
}

/// A single value, or one glob of a list.
#[derive(Serialize)]
struct Setting {
    key: &'static str,
    value: Value,
    source: String,
}

impl InForce {
    pub fn of(merged: &Merged) -> Self {
        let Merged { discovery, announce, observe, rpc_errors, audit_file, log_format, .. } =
            merged;
        let audit_path = audit_file.value.as_ref().map(|path| path.display().to_string());
        let format_name = log_format.value.map(|format| format.to_string());
        let frame_bytes = &merged.max_frame_bytes;
        let mut settings = vec![
            Setting::new("discovery", discovery.value.name(), discovery.source.as_ref()),
            Setting::new("announce", announce.value, announce.source.as_ref()),
            Setting::new("observe", observe.value, observe.source.as_ref()),
            Setting::new("rpc-errors", rpc_errors.value, rpc_errors.source.as_ref()),
            Setting::new("audit-file", audit_path, audit_file.source.as_ref()),
            Setting::new("log-format", format_name, log_format.source.as_ref()),
            Setting::new("max-frame-bytes", frame_bytes.value, frame_bytes.source.as_ref()),
        ];
        for (list, globs) in lists(&merged.policy) {
            for glob in globs {
                settings.push(Setting::new(list.key(), glob.pattern.as_str(), Some(&glob.source)));
            }
        }
        for Chosen { value, source } in &merged.shell_exempt {
            settings.push(Setting::new("shell.exempt", value.glob(), source.as_ref()));
        }
        let files = merged.files.iter().map(|path| path.display().to_string()).collect();
        Self { settings, files }
    }
}

impl Setting {
    fn new(key: &'static str, value: impl Into<Value>, source: Option<&Source>) -> Self {
        Self { key, value: value.into(), source: source.map_or("default".into(), source_name) }
    }

    fn row(&self) -> [String; 3] {
        let value = match &self.value {
            Value::Null => "-".into(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        [self.key.into(), value, self.source.clone()]
    }
}

impl fmt::Display for InForce {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write(out, self.settings.iter().map(Setting::row))?;
        if self.files.is_empty() {
            return writeln!(out, "\nNo settings file was found.");
        }
        writeln!(out, "\nRead: {}", escape_controls(&self.files.join(", ")))
    }
}
