//! The forms in which hosts expect a hook's answer.
//!
//! A denial is given either by the exit status or in JSON, never both, because Gemini CLI ignores
//! the status whenever it gets JSON. The hook never answers "allow", since that would bypass the
//! user's own permission rules.

use serde_json::json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Exit status 2, with the reason on stderr. This stops the command in every host.
    #[default]
    ExitStatus,
    /// JSON with the key `decision`, for Gemini CLI. Status 2 stops the command there too, but the
    /// user is then told that the hook had an error.
    Decision,
    /// JSON with the key `permissionDecision`, for Copilot CLI.
    PermissionDecision,
    /// JSON with the key `permission`, for Cursor, with messages for the model and for the user.
    Permission,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    pub status: i32,
}

impl Dialect {
    /// The answer when the hook could not do its job. It lets the command run.
    pub fn failure(self, cause: String) -> Answer {
        // Copilot CLI blocks the command on any status but 0.
        let status = if self == Self::PermissionDecision { 0 } else { 1 };
        Answer { stdout: None, stderr: Some(cause), status }
    }

    pub fn denial(self, reason: String) -> Answer {
        let signed = format!("{}: {reason}", env!("CARGO_PKG_NAME"));
        Answer::json(&match self {
            Self::ExitStatus => return Answer { stdout: None, stderr: Some(reason), status: 2 },
            Self::Decision => json!({"decision": "deny", "reason": signed}),
            Self::PermissionDecision => {
                json!({"hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": signed,
                }})
            }
            Self::Permission => {
                let first_line = signed.lines().next();
                json!({"permission": "deny", "agent_message": signed, "user_message": first_line})
            }
        })
    }
}

impl Answer {
    /// The answer `{}`, which leaves the decision to the host. Cursor needs JSON even in this case.
    pub fn no_objection() -> Self {
        Self::json(&json!({}))
    }

    fn json(value: &serde_json::Value) -> Self {
        Self { stdout: Some(format!("{value}\n")), stderr: None, status: 0 }
    }
}
