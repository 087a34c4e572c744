//! The rule `wrong-field`, which refuses a call whose parameters slop-mcp would drop or misread.

use crate::gate::refusal::{Refusal, Rule};
use crate::schema::Schema;
use crate::slop::call::{Arguments, EXECUTE_KEYS};
use crate::text::display_name;
use crate::wire::json::{Json, Kind};

/// Keys that agents mistakenly use in place of `parameters`, because other protocols use them.
const PAYLOAD_KEYS: [&str; 4] = ["arguments", "args", "input", "params"];

const EXECUTE_FORM: &str = r#"Retry in this form: execute_tool {"mcp_name":"SERVER","tool_name":"TOOL","parameters":{"KEY":VALUE}}"#;

/// Refuses a call in which one of `keys` is repeated, or is written in another letter case.
pub fn check_spelling(arguments: &Arguments<'_>, keys: &[&'static str]) -> Option<Refusal> {
    let (key, written) = arguments.ambiguous(keys)?;
    let why = if key == written {
        format!("\"{key}\" is given more than once.")
    } else {
        format!("\"{}\" differs from \"{key}\" only by case.", display_name(written))
    };
    Some(Refusal::new(
        Rule::WrongField,
        why,
        format!("Retry with one \"{key}\", written like that."),
    ))
}

/// Refuses an `execute_tool` call that would be malformed for any tool, such as a call that has
/// `arguments` in place of `parameters`.
pub fn check_form(arguments: &Arguments<'_>) -> Option<Refusal> {
    let why = || missing_name(arguments).or_else(|| misplaced_payload(arguments));
    check_spelling(arguments, &EXECUTE_KEYS)
        .or_else(|| Some(Refusal::new(Rule::WrongField, why()?, EXECUTE_FORM)))
}

/// Refuses a call that has one of the tool's own keys beside `parameters` instead of inside it.
pub fn check_stray_keys(strays: &[String], schema: &Schema) -> Option<Refusal> {
    // A stray key that starts with an underscore is ignored unless the tool declares it, because
    // hosts add such keys themselves.
    let strays = strays.iter().filter(|key| !key.starts_with('_') || schema.declares(key));
    let (stray, own) = schema.first_matching_key(strays.map(String::as_str))?;
    let why = format!(
        "\"{}\" stands beside \"parameters\", where slop-mcp would drop it. It belongs inside, as \"{}\".",
        display_name(stray),
        display_name(own)
    );
    Some(Refusal::new(Rule::WrongField, why, EXECUTE_FORM))
}

/// The fields that slop-mcp does not know, and so drops from an `execute_tool` call.
pub fn strays<'s, 'a>(arguments: &'s Arguments<'a>) -> impl Iterator<Item = (&'s str, Json<'a>)> {
    let members = arguments.members.iter().map(|(key, value)| (key.as_ref(), *value));
    // One of `PAYLOAD_KEYS` with an empty value, such as `"arguments": {}`, is not reported, since
    // dropping it loses nothing.
    members.filter(|(key, value)| {
        !(EXECUTE_KEYS.contains(key) || is_payload_key(key) && value.is_empty())
    })
}

fn is_payload_key(key: &str) -> bool {
    PAYLOAD_KEYS.iter().any(|known| key.eq_ignore_ascii_case(known))
}

fn missing_name(arguments: &Arguments<'_>) -> Option<String> {
    let key = ["mcp_name", "tool_name"].into_iter().find(|key| arguments.string(key).is_none())?;
    Some(match arguments.get(key).map(Json::kind) {
        None | Some(Kind::String) => format!("\"{key}\" is missing."),
        Some(kind) => format!("\"{key}\" must be a string, not {}.", kind.with_article()),
    })
}

fn misplaced_payload(arguments: &Arguments<'_>) -> Option<String> {
    let parameters = arguments.get("parameters");
    if let Some(kind) = parameters.map(Json::kind).filter(|kind| *kind != Kind::Object) {
        return Some(format!("\"parameters\" must be a JSON object, not {}.", kind.with_article()));
    }
    let empty = parameters.is_none_or(Json::is_empty);
    let (key, _) = strays(arguments).find(|(key, value)| {
        let holds_payload = || {
            let decoded = value.string();
            let value = decoded.as_deref().and_then(Json::parse).unwrap_or(*value);
            matches!(value.kind(), Kind::Object | Kind::Array) && !value.is_empty()
        };
        is_payload_key(key) || (empty && !key.starts_with('_') && holds_payload())
    })?;
    // The wording is that of slop-mcp's own error for this mistake, so an agent that has
    // instructions for that error recognises it.
    Some(format!(
        "unexpected field \"{}\" -- execute_tool expects 'parameters'.",
        display_name(key)
    ))
}
