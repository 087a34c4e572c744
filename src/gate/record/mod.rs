//! Every audit record and its fields. The gate makes most of them, and `report` reads them back.
//!
//! Other programs read the records, so events and fields may be added, but never renamed or
//! removed. A record holds names, and never a parameter's value, a script, a frame or a command's
//! arguments.

pub mod fields;

pub use fields::*;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::schema::ParameterFault;
use crate::slop::Target;
use crate::wire::id::Id;
use crate::wire::message::FrameError;

/// The version of the records' format, which the `start` record carries.
pub const FORMAT_VERSION: u64 = 1;
/// The made-up server that `doctor` calls, to check that a blind call is refused. `report` leaves
/// those calls out.
pub const PROBE_SERVER: &str = "slop-mcp-guard-doctor";
/// The `reason` in the record of a call whose server had failed. The agent made no mistake there.
pub const SERVER_DOWN: &str = "server down";

/// What `report` parses from a line before it knows the type of the record.
#[derive(Debug, Deserialize)]
pub struct Header<'a> {
    pub timestamp: Name<'a>,
    pub event: Name<'a>,
    /// The random id of the process that wrote the record. Several processes can share one file.
    pub guard: Name<'a>,
    /// The format version, which only a `start` record has. It is read with the header, so that the
    /// version is known even if the rest of the record does not parse.
    pub format: Option<u64>,
}

#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Record<'a> {
    Start(Start<'a>),
    Hello(Hello<'a>),
    Call(Call<'a>),
    Fault(Fault<'a>),
    Review(Review<'a>),
    /// What became of a question to the user.
    Approval {
        decision: Approval,
        /// How the question ended, such as `withdrawn`. A plain yes or no has no reason.
        reason: Option<Name<'a>>,
        server: Name<'a>,
        tool: Name<'a>,
        id: Option<RequestId<'a>>,
    },
    Result(CallResult<'a>),
    /// A change made through a meta-tool, such as `register`.
    Manage {
        action: Name<'a>,
        server: Option<Name<'a>>,
        tool: Option<Name<'a>>,
    },
    /// How many servers, tools and schemas a discovery reply showed to a conversation.
    Learned {
        servers: usize,
        tools: usize,
        schemas: usize,
        conversation: u64,
    },
    /// Schemas that were shown no longer count, as after `/clear` or a reconnect.
    Forgot {
        scope: Scope,
        server: Option<Name<'a>>,
        tool: Option<Name<'a>>,
    },
    /// A lookup or a discovery reply gave a schema that differs from the one in the catalog.
    SchemaChanged {
        server: Name<'a>,
        tool: Name<'a>,
    },
    /// A settings file changed while the guard ran.
    Settings {
        file: Name<'a>,
        outcome: SettingsOutcome,
    },
    /// A frame that was not passed on.
    Dropped {
        from: Side,
        reason: Name<'a>,
        bytes: usize,
    },
    Shell(Shell<'a>),
    /// How many lines of the log were dropped because stderr was not read fast enough.
    LinesDropped {
        count: u64,
    },
    /// How many records could not be written to the audit file.
    RecordsLost {
        count: u64,
    },
    Exit {
        status: i32,
        cause: Cause,
    },
    /// An unknown event, as in a log from a later release. The guard never writes it.
    #[serde(other, skip_serializing)]
    Unknown,
}

impl Record<'static> {
    /// Reads the record in a line whose header names `event`.
    pub fn parse(event: &str, line: &str) -> serde_json::Result<Self> {
        // To find the `event` tag, serde first buffers the whole record, which is slow. So the two
        // most frequent kinds are parsed straight into their own types.
        match event {
            "call" => serde_json::from_str(line).map(Self::Call),
            "result" => serde_json::from_str(line).map(Self::Result),
            _ => serde_json::from_str(line),
        }
    }

    pub fn fault(id: Option<&Id>, target: &Target, fault: ParameterFault) -> Self {
        let (server, tool) = server_and_tool(target.clone());
        Self::Fault(Fault {
            problem: fault.kind.to_string().into(),
            server,
            tool,
            key: fault.key.into(),
            nearest: fault.nearest.map(Into::into),
            id: id.map(Into::into),
        })
    }

    pub fn dropped(from: Side, error: FrameError, bytes: usize) -> Self {
        Self::Dropped { from, reason: error.to_string().into(), bytes }
    }
}

#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Start<'a> {
    pub format: u64,
    pub version: Name<'a>,
    /// Whether the guard refuses calls (`enforce`), or only records them (`observe`).
    pub mode: Mode,
    /// This is true if `discovery` is `assist`. It is kept for programs that were written before
    /// the `discovery` field existed.
    pub assist: bool,
    pub discovery: Option<Name<'a>>,
    /// The child's program, without its arguments, which can hold secrets.
    pub program: Name<'a>,
    pub pid: u32,
    pub child_pid: u32,
}

/// The host and slop-mcp, as they name themselves in the handshake or in a stateless call.
#[skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello<'a> {
    pub host: Option<Name<'a>>,
    pub host_version: Option<Name<'a>>,
    /// slop-mcp's version.
    pub slop_mcp: Option<Name<'a>>,
    /// The guard's working directory.
    pub directory: Option<Name<'a>>,
    /// The Git repository that holds `directory`. `report` counts each repository as one project.
    pub repository: Option<Name<'a>>,
}

/// The decision on one tool. A script gets one record for each tool that it calls. If the guard
/// could not tell which tool a request would run, the record has no `server` or `tool`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call<'a> {
    pub decision: Decision,
    pub server: Option<Name<'a>>,
    pub tool: Option<Name<'a>>,
    /// The rule that this tool broke. It is `None` if the tool broke none, even if another tool in
    /// the same script got the script refused.
    pub rule: Option<Name<'a>>,
    /// Why the tool could not be found or reached, such as [`SERVER_DOWN`].
    pub reason: Option<Name<'a>>,
    /// What would have happened without `--observe`: `allowed`, `ask` or the name of a rule. This
    /// follows the user's `discovery` setting. The `rule` field can differ, because under
    /// `--observe` it always assumes `strict`.
    pub enforced: Option<Name<'a>>,
    /// The glob that decided the call, if one did.
    pub glob: Option<Name<'a>>,
    pub id: Option<RequestId<'a>>,
    #[serde(default)]
    pub via: Via,
    #[serde(default)]
    pub conversation: u64,
    /// The id that the host gives its session. The user can find the session's transcript by it.
    pub session: Option<Name<'a>>,
    /// Some or all of the parameters were left for the server to check, either because the guard
    /// could not check them or because the `unchecked` setting covers the tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
}

impl Call<'_> {
    /// The tool's name, or the meta-tool's name if the record names no tool.
    pub fn tool_or_meta_tool(&self) -> &str {
        self.tool.as_deref().unwrap_or(self.via.name())
    }

    /// Whether the tool broke a rule about discovery, such as `server-unverified`.
    pub fn is_blind(&self) -> bool {
        self.rule.as_deref().and_then(Rule::named).is_some_and(Rule::is_about_discovery)
    }
}

/// One parameter that does not fit the tool's schema.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault<'a> {
    pub problem: Name<'a>,
    pub server: Name<'a>,
    pub tool: Name<'a>,
    pub key: Name<'a>,
    /// The declared key that was probably meant.
    pub nearest: Option<Name<'a>>,
    pub id: Option<RequestId<'a>>,
}

/// A second judgement of a call that `--observe` let run, made as `--discovery auto` would make it.
/// There is one record for each tool.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Review<'a> {
    /// This is `Allowed` or `Refused`.
    pub decision: Decision,
    pub server: Name<'a>,
    pub tool: Name<'a>,
    pub rule: Option<Name<'a>>,
    /// What the lookup showed to be wrong with the server or the name, such as [`SERVER_DOWN`].
    pub reason: Option<Name<'a>>,
    /// What would have happened without `--observe`: `allowed`, `ask` or the name of a rule. This
    /// follows the user's `discovery` setting, whereas `decision` and `rule` assume `auto`.
    pub enforced: Option<Name<'a>>,
    pub id: Option<RequestId<'a>>,
}

/// The end of a forwarded call. For a script, the record names no server or tool.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct CallResult<'a> {
    pub outcome: Outcome,
    pub server: Option<Name<'a>>,
    pub tool: Option<Name<'a>>,
    pub duration_ms: f64,
    pub id: RequestId<'a>,
    #[serde(default)]
    pub via: Via,
}

/// A command that the shell hook stopped, or would have stopped.
#[skip_serializing_none]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Shell<'a> {
    pub decision: Decision,
    pub rule: Name<'a>,
    /// The command's program, without its arguments, which can hold secrets.
    pub program: Name<'a>,
    /// Where the command was to run.
    pub directory: Option<Name<'a>>,
    /// The Git repository that holds `directory`, as in [`Hello`].
    pub repository: Option<Name<'a>>,
}
