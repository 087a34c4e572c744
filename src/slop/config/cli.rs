//! The command-line tools that slop-mcp offers under the server `cli`, and their keys.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::document::{self, Node};
use super::files::ConfigFile;
use crate::wire::json::quote;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CliTool {
    /// The name in the KDL file, without the `cli_` that `search_tools` puts before it.
    pub name: String,
    pub description: Option<String>,
    /// The tool's keys as a JSON Schema: arguments, then flags, then `stdin`. Every tool gets a
    /// `stdin` key, because slop-mcp accepts it even if the KDL file does not declare it.
    pub schema: String,
}

/// The tools in `files`, in the order of their names. A later definition replaces an earlier one. A
/// tool is left out if the guard cannot be sure which definition slop-mcp uses.
pub fn cli_tools(files: &[ConfigFile]) -> Vec<CliTool> {
    let mut definitions: BTreeMap<String, Vec<CliTool>> = BTreeMap::new();
    let mut unparsed: Vec<&str> = Vec::new();
    let mut may_have_rejected_file = false;
    for file in files {
        let text = match file {
            ConfigFile::Text(text) => text,
            // The guard has not read this file, but slop-mcp loads it. The file could redefine any
            // tool, so all tools are left out.
            ConfigFile::OverLimit(_) => return Vec::new(),
            ConfigFile::Unreadable(_) => {
                may_have_rejected_file = true;
                continue;
            }
        };
        let Some(document) = document::parse(text) else {
            unparsed.push(text);
            may_have_rejected_file = true;
            continue;
        };
        may_have_rejected_file |= !document.children.iter().all(is_accepted_tool);
        for tool in document.children_named("cli").filter_map(tool) {
            definitions.entry(tool.name.clone()).or_default().push(tool);
        }
    }
    let winners = definitions.into_iter().filter_map(|(name, mut rivals)| {
        // A file that did not parse might define any tool whose name occurs in its text.
        let is_contested = rivals.len() > 1 || unparsed.iter().any(|text| text.contains(&name));
        // When slop-mcp rejects a file, it may skip the other files in that folder too. If a tool
        // may have several definitions, the guard then cannot tell which is in use, and leaves the
        // tool out.
        rivals.pop().filter(|_| !(may_have_rejected_file && is_contested))
    });
    winners.collect()
}

/// Whether `node` is a `cli` tool whose settings are all known to slop-mcp. A top-level node that
/// fails this check may make slop-mcp reject the whole file.
fn is_accepted_tool(node: &Node) -> bool {
    const SETTINGS: [(&str, &str); 6] = [
        (
            "cli",
            "command arg flag stdin stdout stderr timeout workdir env expand_env shell allow_failure",
        ),
        ("arg", "required position type default enum"),
        ("flag", "short long type default enum separator repeat"),
        ("stdin", "type format required"),
        ("stdout", "type format trim"),
        ("stderr", "capture fail_on_output"),
    ];
    let has_known_settings = |node: &Node| {
        let Some((_, known)) = SETTINGS.iter().find(|(kind, _)| node.name == *kind) else {
            return true;
        };
        let is_known =
            |name: &str| name == "description" || known.split(' ').any(|known| known == name);
        node.children.iter().all(|setting| is_known(&setting.name))
    };
    node.name == "cli" && has_known_settings(node) && node.children.iter().all(has_known_settings)
}

fn tool(node: &Node) -> Option<CliTool> {
    let mut keys: Vec<Key> =
        node.children_named("arg").chain(node.children_named("flag")).map(key).collect();
    if keys.iter().all(|key| key.name != "stdin") {
        let stdin = key(node.children_named("stdin").last().unwrap_or(&Node::default()));
        keys.push(Key { name: "stdin".into(), ..stdin });
    }
    // The JSON is built as text to keep the keys in order. A `Value` would sort them.
    let member = |key: &Key| format!("{}:{}", quote(&key.name), key.schema);
    let properties = keys.iter().map(member).join(",");
    let required: Value = keys.iter().filter(|key| key.is_required).map(|key| &*key.name).collect();
    let schema = format!(
        r#"{{"properties":{{{properties}}},"required":{required},"additionalProperties":false}}"#
    );
    Some(CliTool { name: node.defined_name()?, description: node.value("description"), schema })
}

struct Key {
    /// The key as a call must spell it: `dry_run` for `flag "dry-run"`.
    name: String,
    is_required: bool,
    schema: Value,
}

fn key(node: &Node) -> Key {
    // The `type` of a `stdin` node is ignored, because a call always sends `stdin` as a string.
    let mut schema = match node.value("type").filter(|_| node.name != "stdin").as_deref() {
        Some(scalar @ ("number" | "boolean")) => json!({"type": scalar}),
        Some("array") => json!({"type": "array", "items": {"type": "string"}}),
        _ => json!({"type": "string"}),
    };
    if let choices @ [_, ..] = &node.values("enum")[..] {
        schema["enum"] = choices.into();
    }
    for keyword in ["default", "description"] {
        if let Some(text) = node.value(keyword) {
            schema[keyword] = text.into();
        }
    }
    let is_required = node.value("required").is_some_and(|value| value == "true");
    Key { name: snake_case(&node.defined_name().unwrap_or_default()), is_required, schema }
}

/// Turns a name into the key that a call must use. `targetDir` and `target-dir` both give
/// `target_dir`, but `HTTPPort` gives `httpport`.
fn snake_case(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower_case {
            key.push('_');
        }
        match letter {
            '-' | ' ' => key.push('_'),
            _ => key.extend(letter.to_lowercase().next()),
        }
        follows_lower_case = letter.is_lowercase();
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::json::Json;

    fn tools(texts: &[&str]) -> Vec<CliTool> {
        cli_tools(&texts.iter().map(|&text| ConfigFile::Text(text.into())).collect::<Vec<_>>())
    }

    /// Each tool as `name:first key`.
    fn outline(texts: &[&str]) -> Vec<String> {
        tools(texts).iter().map(|tool| format!("{}:{}", tool.name, keys(tool)[0])).collect()
    }

    fn keys(tool: &CliTool) -> Vec<String> {
        let properties = Json::parse(&tool.schema).unwrap().get("properties").unwrap();
        properties.members().map(|(key, _)| key.into()).collect()
    }

    #[test]
    fn keys_are_read_in_every_spelling_that_slop_mcp_takes() {
        let [tool] = &tools(&[r#"CLI "copy" description="Copies" {
            flag "dry-run" { type "boolean"; default false; }
            arg "fromDir" { Required "true"; description "Where"; }
            arg "to dir" position=1 { enum "a" 2; }
            /- flag "gone"
            stdin { required true; type "array"; }
        }"#])[..] else {
            panic!()
        };
        assert_eq!(tool.description.as_deref(), Some("Copies"));
        assert_eq!(keys(tool), ["from_dir", "to_dir", "dry_run", "stdin"]);
        let expected = json!({
            "properties": {
                "from_dir": {"type": "string", "description": "Where"},
                "to_dir": {"type": "string", "enum": ["a", "2"]},
                "dry_run": {"type": "boolean", "default": "false"},
                "stdin": {"type": "string"},
            },
            "required": ["from_dir", "stdin"],
            "additionalProperties": false,
        });
        assert_eq!(tool.schema.parse::<Value>().unwrap(), expected);
    }

    #[test]
    fn only_a_change_from_lower_case_starts_a_word() {
        let names = ["HTTPPort", "maxHTTP", "v2Name", "a-B", "größeÄ"];
        assert_eq!(names.map(snake_case), ["httpport", "max_http", "v2name", "a_b", "größe_ä"]);
    }

    #[test]
    fn the_last_definition_wins_unless_a_file_may_be_rejected() {
        let older = r#"cli "say" { arg "old"; }; cli "wipe" { arg "path"; }"#;
        let newer = r#"cli "say" { arg "new"; }"#;
        assert_eq!(outline(&[older, newer]), ["say:new", "wipe:path"]);
        // `unparsed` has `#true`, which is KDL 2 and does not parse. slop-mcp rejects `rejected`,
        // because a flag cannot have `required`.
        let unparsed = r#"cli "say" { shell #true; arg "new"; }"#;
        let rejected = r#"cli "say" { flag "new" { required true; }; }"#;
        for texts in [&[older, unparsed][..], &[older, rejected], &[older, "}", newer]] {
            assert_eq!(outline(texts), ["wipe:path"], "{texts:?}");
        }
    }

    #[test]
    fn a_file_that_slop_mcp_cannot_read_either_costs_no_other_files_tools() {
        let good = || ConfigFile::Text(r#"cli "say" { arg "text"; }"#.into());
        let reason = String::new;
        assert_eq!(cli_tools(&[good(), ConfigFile::Unreadable(reason())]).len(), 1);
        assert_eq!(cli_tools(&[good(), ConfigFile::OverLimit(reason())]), []);
    }
}
