//! The messages that the guard writes itself. None ends in a newline yet.

use jsonrpsee_types::{ErrorCode, ErrorObject};
use serde_json::Value;

use super::id::Id;
use super::message::FrameError;

pub fn result(id: &Id, result: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, id.text())
}

pub fn error(id: &Id, code: ErrorCode, message: &str, data: Option<Value>) -> String {
    let error = serde_json::json!(ErrorObject::owned(code.code(), message, data));
    format!(r#"{{"jsonrpc":"2.0","id":{},"error":{error}}}"#, id.text())
}

/// The answer to a request that was dropped.
pub fn dropped(id: &Id, cause: FrameError) -> String {
    let code = match cause {
        FrameError::Encoding | FrameError::Syntax(_) => ErrorCode::ParseError,
        _ => ErrorCode::InvalidRequest,
    };
    error(id, code, &format!("slop-mcp-guard did not forward this request: {cause}"), None)
}
