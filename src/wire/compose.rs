//! Builds the guard's own messages. The caller adds the newline.

use jsonrpsee_types::{ErrorCode, ErrorObject};
use serde_json::{Value, json};

use super::id::Id;
use super::json::{Json, quote};
use super::message::FrameError;
use super::protocol::{Protocol, QUESTION_KEY};

pub fn result(id: &Id, protocol: &Protocol, mut result: Value) -> String {
    if let Protocol::Stateless { .. } = protocol {
        result["resultType"] = "complete".into();
    }
    reply(id, "result", &result)
}

/// Builds the message that asks the user about a call. `params` are those of `elicitation/create`.
pub fn question(question_id: &Id, call_id: &Id, protocol: &Protocol, params: &Value) -> String {
    let method = "elicitation/create";
    if protocol.keeps_call_open() {
        return request(question_id, method, &params.to_string());
    }
    // A stateless host gets the question as the result of its call. The host then repeats the call
    // with the answer, and with the `requestState` that identifies the question.
    let result = json!({
        "resultType": "input_required",
        "inputRequests": {QUESTION_KEY: {"method": method, "params": params}},
        "requestState": Json::parse(question_id.text()).and_then(Json::string),
    });
    reply(call_id, "result", &result)
}

fn reply(id: &Id, key: &str, value: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"{key}":{value}}}"#, id.text())
}

pub fn error(id: &Id, code: ErrorCode, message: &str, data: Option<Value>) -> String {
    reply(id, "error", &json!(ErrorObject::owned(code.code(), message, data)))
}

/// The error reply to a request that the guard did not forward because of `cause`.
pub fn dropped(id: &Id, cause: FrameError) -> String {
    let code = match cause {
        FrameError::Encoding | FrameError::Syntax(_) => ErrorCode::ParseError,
        _ => ErrorCode::InvalidRequest,
    };
    error(id, code, &format!("slop-mcp-guard did not forward this request: {cause}"), None)
}

pub fn tool_call(id: &Id, protocol: &Protocol, name: &str, arguments: &Value) -> String {
    let meta = match protocol {
        Protocol::Session => String::new(),
        Protocol::Stateless { meta } => format!(r#","_meta":{meta}"#),
    };
    let params = format!(r#"{{"name":{},"arguments":{arguments}{meta}}}"#, quote(name));
    request(id, "tools/call", &params)
}

/// Builds a JSON-RPC request. `params` is inserted as it is, so it must be a JSON object's text.
fn request(id: &Id, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#, id.text())
}

/// The notification that cancels one of the guard's own requests.
pub fn cancellation(id: &Id) -> String {
    let params = format!(r#"{{"requestId":{}}}"#, id.text());
    format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{params}}}"#)
}
