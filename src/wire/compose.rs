//! Builds the messages that the guard sends itself. The caller adds the newline.

use jsonrpsee_types::{ErrorCode, ErrorObject};
use serde_json::Value;

use super::id::Id;
use super::json::quote;
use super::message::FrameError;
use super::protocol::Protocol;

pub fn result(id: &Id, protocol: &Protocol, mut result: Value) -> String {
    if let Protocol::Stateless { .. } = protocol {
        result["resultType"] = "complete".into();
    }
    format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, id.text())
}

pub fn error(id: &Id, code: ErrorCode, message: &str, data: Option<Value>) -> String {
    let error = serde_json::json!(ErrorObject::owned(code.code(), message, data));
    format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, id.text())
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
    request(
        id,
        "tools/call",
        &format!(r#"{{"name":{},"arguments":{arguments}{meta}}}"#, quote(name)),
    )
}

/// `params` is the text of a JSON object.
pub fn request(id: &Id, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"method":"{method}","params":{params}}}"#, id.text())
}

/// The notification that cancels one of the guard's own requests.
pub fn cancellation(id: &Id) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{}}}}}"#,
        id.text()
    )
}
