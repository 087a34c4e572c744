//! All that the guard has on one tool.

use serde_json::{Value, json};

use crate::schema::Schema;
use crate::slop::config::{CliKey, CliTool, KeyType};
use crate::slop::discovery::{ListedDefinition, Objection};
use crate::wire::json::quote;

pub struct Definition {
    pub schema: Option<Schema>,
    pub description: Option<Box<str>>,
    /// The server's own texts as JSON, where the user's override of them is stale.
    pub upstream: Option<Box<str>>,
    /// The script that a custom tool runs.
    pub body: Option<Box<str>>,
    /// What slop-mcp last said against a call's keys. It stands until the server is changed.
    pub objection: Option<Box<Objection>>,
}

impl Definition {
    pub fn new(listed: &ListedDefinition<'_>) -> Self {
        Self {
            schema: listed.schema.map(|schema| Schema::new(schema.text())),
            description: listed.description.as_deref().map(Into::into),
            upstream: listed.upstream.map(|upstream| upstream.text().into()),
            body: listed.body.as_deref().map(Into::into),
            objection: None,
        }
    }

    pub fn of_cli_tool(tool: &CliTool) -> Self {
        // The text is put together by hand, because a `Value` would sort the keys.
        let member = |key: &CliKey| format!("{}:{}", quote(&key.name), key_schema(key));
        let properties = tool.keys.iter().map(member).collect::<Vec<_>>().join(",");
        let required: Value =
            tool.keys.iter().filter(|key| key.is_required).map(|key| key.name.as_str()).collect();
        let schema = format!(
            r#"{{"properties":{{{properties}}},"required":{required},"additionalProperties":false}}"#
        );
        let description = tool.description.as_deref().map(Into::into);
        Self {
            schema: Some(Schema::new(&schema)),
            description,
            upstream: None,
            body: None,
            objection: None,
        }
    }

    pub fn schema_text(&self) -> Option<&str> {
        self.schema.as_ref().map(Schema::text)
    }

    pub fn weight(&self) -> usize {
        let texts = [
            self.schema_text(),
            self.description.as_deref(),
            self.upstream.as_deref(),
            self.body.as_deref(),
        ];
        texts.into_iter().flatten().map(str::len).sum()
    }
}

fn key_schema(key: &CliKey) -> Value {
    let mut schema = match key.key_type {
        KeyType::String => json!({"type": "string"}),
        KeyType::Number => json!({"type": "number"}),
        KeyType::Boolean => json!({"type": "boolean"}),
        KeyType::Array => json!({"type": "array", "items": {"type": "string"}}),
    };
    if !key.choices.is_empty() {
        schema["enum"] = json!(key.choices);
    }
    if let Some(default) = &key.default {
        schema["default"] = json!(default);
    }
    if let Some(description) = &key.description {
        schema["description"] = json!(description);
    }
    schema
}
