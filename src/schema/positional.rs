//! A script's positional arguments, which reach a tool as `arg0`, `arg1` and so on.

use super::result::{CheckResult, FaultKind, ParameterFault};
use super::shape::Shape;
use crate::slop::script::{Arguments, Call};
use crate::text::{self, display_name};
use crate::wire::json::Json;

/// If a call's only argument is positional, slop-mcp sends it under this key as well as under
/// `arg0`.
const LONE_KEY: &str = "input";
const KEYS_SHOWN: usize = 8;

/// Builds the parameters to check for a call that has positional arguments: `f(1, b: 2)` gives
/// `{"arg0":1,"b":2}`.
pub fn parameters(arguments: &Arguments<'_>, root: &Shape<'_>) -> String {
    let values = Json::parse(arguments.positional).into_iter().flat_map(Json::items);
    let is_lone = !arguments.has_named() && values.clone().nth(1).is_none();
    // slop-mcp sends a lone argument as both `input` and `arg0`. If the tool declares only one of
    // the two keys, the other is left out here, so that it is not reported as unknown. If the tool
    // declares neither, only `arg0` is written.
    let takes_lone_key = is_lone && root.declares(LONE_KEY);
    let mut parameters = String::from("{");
    for (position, value) in values.enumerate() {
        let key = format!("arg{position}");
        if takes_lone_key {
            parameters.extend(["\"", LONE_KEY, "\":", value.text(), ","]);
        }
        if !takes_lone_key || root.declares(&key) {
            parameters.extend(["\"", &key, "\":", value.text(), ","]);
        }
    }
    if !arguments.has_named() {
        parameters.pop();
    }
    parameters.push_str(arguments.named.strip_prefix('{').unwrap_or("}"));
    parameters
}

/// If positional arguments caused a fault, adds advice to pass them by name. That advice lists the
/// tool's keys, so `result.expected` is cleared to avoid listing them twice.
pub fn advise(result: &mut CheckResult, call: &Call<'_>, root: &Shape<'_>) {
    let is_due_to_positional = |fault: &ParameterFault| match fault.kind {
        FaultKind::Unknown => is_positional_key(&fault.key),
        FaultKind::Missing => root.declares(&fault.key) && !root.declares("arg0"),
        FaultKind::WrongType | FaultKind::NotAllowed => false,
    };
    if !result.faults.iter().any(is_due_to_positional) {
        return;
    }
    let keys = root.keys().into_iter().map(|key| format!("{}: …", display_name(key)));
    result.expected.clear();
    result.positional_advice = Some(format!(
        "A positional or piped argument reaches the tool as \"arg0\", and a map is not unpacked. \
         Name each one: {}.{}({}).",
        display_name(&call.target.server),
        display_name(&call.target.tool),
        text::list(keys, KEYS_SHOWN),
    ));
}

fn is_positional_key(key: &str) -> bool {
    key.strip_prefix("arg").is_some_and(|position| position.parse::<usize>().is_ok())
}
