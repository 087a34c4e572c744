//! The output of a plain `policy` command: every setting, with its source.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::table;
use crate::settings::{Merged, Row};
use crate::text::escape_controls;

#[derive(Serialize)]
pub struct InForce {
    settings: Vec<Row>,
    files: Vec<String>,
}

impl InForce {
    /// Lists the settings. Those that no file or flag sets come last.
    pub fn of(merged: &Merged) -> Self {
        let mut settings = merged.rows();
        settings.sort_by_key(|row| row.source == "default");
        let files = merged.files.iter().map(|path| path.display().to_string()).collect();
        Self { settings, files }
    }
}

fn cells(Row { key, value, source }: &Row) -> [String; 3] {
    let value = match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    [key.clone(), value, source.clone()]
}

impl fmt::Display for InForce {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&table(self.settings.iter().map(cells)))?;
        if self.files.is_empty() {
            return writeln!(out, "\nNo settings file was found.");
        }
        writeln!(out, "\nRead: {}", escape_controls(&self.files.join(", ")))
    }
}
