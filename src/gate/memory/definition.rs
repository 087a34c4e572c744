//! One tool's schema and descriptions, as the catalog keeps them.

use std::sync::OnceLock;

use crate::lock::Fingerprint;
use crate::schema::Schema;
use crate::slop::config::CliTool;
use crate::slop::discovery::{KeyComplaint, ListedDefinition};
use crate::wire::json::Json;

pub struct Definition {
    pub schema: Option<Schema>,
    pub description: Option<Box<str>>,
    /// Whether the user has reworded the tool in slop-mcp. A rewording replaces the tool's
    /// description, and perhaps those of its parameters.
    is_reworded: bool,
    /// The server's own descriptions, as `{"description": "…", "params": {"path": "…"}}`. slop-mcp
    /// gives them only if the server has changed them since the user reworded the tool.
    pub server_wording: Option<Box<str>>,
    /// The script that a custom tool runs.
    pub body: Option<Box<str>>,
    /// slop-mcp's last error about the keys of a call to this tool. slop-mcp checks keys against
    /// the schema that the server had when it started, so this can show that a key in `schema` has
    /// been renamed since then.
    pub key_complaint: Option<Box<KeyComplaint>>,
    /// Whether the definition came from slop-mcp's cache file. That file has the tool as it was
    /// when the server started, without the user's rewording.
    pub is_from_cache_file: bool,
    fingerprint: OnceLock<Fingerprint>,
}

impl Definition {
    pub fn new(listed: &ListedDefinition<'_>, is_from_cache_file: bool) -> Self {
        Self {
            schema: listed.schema.map(|schema| Schema::new(schema.text())),
            description: listed.description.as_deref().map(Into::into),
            is_reworded: listed.is_reworded,
            server_wording: listed
                .server_wording
                .map(|server_wording| server_wording.text().into()),
            body: listed.body.as_deref().map(Into::into),
            key_complaint: None,
            is_from_cache_file,
            fingerprint: OnceLock::new(),
        }
    }

    pub fn of_cli_tool(tool: &CliTool) -> Self {
        let listed = ListedDefinition {
            schema: Json::parse(&tool.schema),
            description: tool.description.as_deref().map(Into::into),
            is_reworded: false,
            server_wording: None,
            body: None,
        };
        Self::new(&listed, false)
    }

    pub fn schema_text(&self) -> Option<&str> {
        self.schema.as_ref().map(Schema::text)
    }

    pub fn has_same_schema(&self, other: &Self) -> bool {
        if self.is_from_cache_file == other.is_from_cache_file {
            return self.schema_text() == other.schema_text();
        }
        // The cache file and `get_metadata` indent a schema differently, and only `get_metadata`
        // shows the user's rewording of its parameters. A fingerprint ignores both.
        self.fingerprint().has_same_schema(other.fingerprint())
    }

    /// The form of this definition that is compared with the lock file. It is computed once and
    /// kept, so that checking the lock adds little time to a call.
    pub fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| {
            let schema = self.schema_text().and_then(Json::parse);
            if self.is_reworded {
                Fingerprint::reworded(schema, self.server_wording.as_deref().and_then(Json::parse))
            } else {
                Fingerprint::new(self.description.as_deref().unwrap_or_default(), schema)
            }
        })
    }

    pub fn text_bytes(&self) -> usize {
        let texts = [
            self.schema_text(),
            self.description.as_deref(),
            self.server_wording.as_deref(),
            self.body.as_deref(),
        ];
        texts.into_iter().flatten().map(str::len).sum()
    }
}
