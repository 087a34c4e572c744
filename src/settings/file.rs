//! Parses one settings file, and names the first mistake in it.

use std::path::Path;

use serde::Deserialize;
use toml_edit::{Document, Item, Key, Table, TableLike};

use super::declare::SourceLimit;
use super::error::{Error, Mistake};
use super::keys::{Layer, keys};
use crate::gate::settings::Discovery;
use crate::nearest;
use crate::text::{display_name, strip_bom};

/// Whose settings a file holds. A project's file comes with a checkout, so it is trusted less than
/// the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    User,
    /// The nearest project file at startup, which `paths::project_file` finds.
    Project,
    /// Any other project file: one further up, as in the repository around a submodule, or one
    /// created after startup, perhaps by the agent. Only its `deny`, `ask` and `allow` apply.
    OtherProjectFile,
}

/// This hint follows the error for an unknown key, since a teammate with a newer guard may have
/// written the file.
const NEWER_GUARD: &str = concat!(
    "If the key is right, the file may be for a newer guard. This one is version ",
    env!("CARGO_PKG_VERSION"),
    "."
);
const SHELL_KEYS: &[&str] = &["exempt"];

pub fn parse_file(path: &Path, content: &[u8], owner: Owner) -> Result<Layer, Error> {
    let content = strip_bom(content);
    parse(content, owner).map_err(|mistake| mistake.into_error(path.into(), content))
}

/// Returns the valid globs of `deny`, `ask` and `allow` from a file that has a mistake. The result
/// is empty if the file is not valid TOML.
pub fn salvage_restrictions(content: &[u8]) -> Layer {
    let document = Document::parse(String::from_utf8_lossy(strip_bom(content))).ok();
    let globs = |key| {
        let items = document.as_ref()?.get(key)?.as_array()?.iter();
        Some(items.filter_map(|item| item.as_str()?.parse().ok()).collect())
    };
    Layer { deny: globs("deny"), ask: globs("ask"), allow: globs("allow"), ..Layer::default() }
}

fn parse(content: &[u8], owner: Owner) -> Result<Layer, Mistake> {
    let text = str::from_utf8(content).map_err(|error| Mistake {
        message: "the file is not UTF-8".into(),
        span: error.valid_up_to()..error.valid_up_to() + 1,
        help: Some("save it as UTF-8".into()),
    })?;
    let document = Document::parse(text).map_err(toml_edit::de::Error::from)?;
    check_keys(&document, owner)?;
    let layer = Layer::deserialize(toml_edit::de::Deserializer::from(document.clone()))?;
    check_values(&layer, &document)?;
    Ok(layer)
}

/// Rejects a key that is unknown, or that this file may not set. The check is not left to serde,
/// which could not suggest the key that was meant.
fn check_keys(root: &Table, owner: Owner) -> Result<(), Mistake> {
    let keys = keys();
    for (key, limit) in keys.iter().filter(|(key, _)| root.contains_key(key)) {
        let (file, risk, help) = match limit {
            Some(SourceLimit::FlagOnly(risk)) => ("a file", risk, format!("give --{key}")),
            Some(SourceLimit::NotInProject(risk)) if owner != Owner::User => {
                let help =
                    format!("set it in ~/.config/slop-mcp-guard/config.toml, or give --{key}");
                ("a project's file", risk, help)
            }
            _ => continue,
        };
        let message = format!("{file} cannot set `{key}`, which would let it {risk}");
        return Err(mistake_at_key(root, key, message, &help));
    }
    let settable =
        keys.iter().filter(|(_, limit)| !matches!(limit, Some(SourceLimit::FlagOnly(_))));
    let names: Vec<&str> = settable.map(|(key, _)| key.as_str()).collect();
    if let Some(key) = unknown_key(root, &names) {
        let message = format!("unknown key `{}`", display_name(key));
        return Err(mistake_at_key(root, key, message, &suggest(key, &names)));
    }
    if let Some(shell) = root.get("shell").and_then(Item::as_table_like)
        && let Some(key) = unknown_key(shell, SHELL_KEYS)
    {
        let message = format!("unknown key `{}` in [shell]", display_name(key));
        let help = match names.contains(&key) {
            true => "move it above the [shell] line".into(),
            false => suggest(key, SHELL_KEYS),
        };
        return Err(mistake_at_key(shell, key, message, &help));
    }
    Ok(())
}

fn check_values(layer: &Layer, root: &Table) -> Result<(), Mistake> {
    if let (Some(mode), Some(assist)) = (layer.discovery, layer.assist)
        && assist != (mode == Discovery::Assist)
    {
        let message = format!("`assist = {assist}` contradicts `discovery = \"{mode}\"`");
        return Err(mistake_at_key(root, "assist", message, "remove it"));
    }
    if layer.audit_file.as_ref().is_some_and(|path| path.as_os_str().is_empty()) {
        let message = "`audit-file` is empty".into();
        return Err(mistake_at_key(root, "audit-file", message, "name a file, or remove it"));
    }
    Ok(())
}

fn unknown_key<'t>(table: &'t dyn TableLike, known: &[&str]) -> Option<&'t str> {
    table.iter().map(|(key, _)| key).find(|key| !known.contains(key))
}

fn suggest(wrong: &str, known: &[&str]) -> String {
    let guess = match nearest::best(wrong, known.iter().copied()) {
        Some(key) => format!("did you mean `{key}`?"),
        None => format!("expected one of: {}", known.join(", ")),
    };
    format!("{guess}\n{NEWER_GUARD}")
}

fn mistake_at_key(table: &dyn TableLike, key: &str, message: String, help: &str) -> Mistake {
    let span = table.key(key).and_then(Key::span).unwrap_or_default();
    Mistake { message, span, help: Some(help.into()) }
}

impl From<toml_edit::de::Error> for Mistake {
    fn from(error: toml_edit::de::Error) -> Self {
        // serde's messages name Rust types, so they are reworded for the author of a settings file.
        let message = error
            .message()
            .replace("expected a sequence", r#"expected a list of globs in brackets: ["…"]"#)
            .replace("a nonzero usize", "a number of bytes above 0, such as 67108864");
        Self { message, span: error.span().unwrap_or_default(), help: None }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn error(content: &[u8]) -> Option<String> {
        let mistake = parse(content, Owner::Project).err()?;
        let error = mistake.into_error("settings.toml".into(), content).to_string();
        Some(error.replace(env!("CARGO_PKG_VERSION"), "VERSION"))
    }

    #[test]
    fn a_mistake_is_shown_in_its_line() {
        let long_line = format!("deny = [{}\"db\"]", "\"a/b\", ".repeat(30));
        let files: [&[u8]; _] = [
            b"# ours\r\n\r\ndeney = [\"files/*\"]\r\n",
            b"rpc_errors = true",
            b"[policy]\ndeny = []",
            b"[shell]\nexempt = []\ndeny = [\"a/b\"]",
            b"shell.exmept = []",
            b"shell = true",
            b"observe = true",
            b"audit-file = \"~/.profile\"",
            b"config = \"other.toml\"",
            b"discovery = \"fast\"",
            b"discovery = auto",
            b"discovery = \"auto\"\nassist = true",
            b"announce = \"yes\"",
            b"max-frame-bytes = 0",
            b"deny = \"files/*\"",
            b"deny = [\n\t\"files/*\",\n\t\"write_file\",\n]",
            b"[shell]\nexempt = [\"a[\"]",
            b"deny = [\"a/b\"]\ndeny = [\"c/d\"]",
            b"deny = [\"a/b\"",
            b"\"\\u001b[2J\" = 1",
            b"# caf\xe9",
            long_line.as_bytes(),
        ];
        insta::assert_snapshot!(files.map(|content| error(content).unwrap()).join("\n\n"));
    }

    #[test]
    fn no_file_can_set_approve_or_is_told_to() {
        for owner in [Owner::User, Owner::Project, Owner::OtherProjectFile] {
            let mistake = parse(b"approve = [\"db/*\"]", owner).unwrap_err();
            assert!(mistake.message.starts_with("a file cannot set `approve`"));
        }
        for content in ["zzz = 1", "aprove = []", "[shell]\napprove = []"] {
            let help = parse(content.as_bytes(), Owner::User).unwrap_err().help.unwrap();
            assert!(!["approve", "config", "move it"].iter().any(|word| help.contains(word)));
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn any_error_is_five_inert_lines(
            text in r#"(deny|shell|exempt|é|技| = |\[|\]|\{|\}|"|"a/b"|,|\.|\n|\r|\x1b|\\|#){0,12}"#,
        ) {
            if let Some(error) = error(text.as_bytes()) {
                let excerpt = error.split("\nIf the key is right").next().unwrap();
                prop_assert_eq!(excerpt.matches(char::is_control).collect::<String>(), "\n\n\n\n");
            }
        }
    }
}
