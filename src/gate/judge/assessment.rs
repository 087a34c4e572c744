//! What a judge found.

use std::collections::BTreeMap;
use std::fmt;

use super::Patience;
use crate::gate::input::files::WantedFiles;
use crate::gate::policy::{Denial, Glob};
use crate::gate::record::Via;
use crate::gate::refusal::{Refusal, Rule};
use crate::schema::ParameterFault;
use crate::slop::Target;
use crate::slop::discovery::Subject;

pub struct Assessment {
    /// The meta-tool that was called.
    pub via: Via,
    pub operation: Operation,
    pub refusal: Option<Refusal>,
    pub tools: Vec<ToolFinding>,
    /// The lookups that could change the decision, each with how long the call should wait for it.
    /// The gate makes them, and judges the call again.
    pub wanted_lookups: BTreeMap<Subject, Patience>,
    /// The files that have to be read before the decision is final.
    pub wanted_files: Option<WantedFiles>,
}

/// What a call would do. Its `Display` text names the call, as in "the script was not executed".
pub enum Operation {
    /// A tool, or a meta-tool's action.
    Tool(Target),
    Script,
    /// A call that defines custom tools, which are scripts that slop-mcp offers as tools.
    DefineTools,
    /// An `execute_tool` that lacks the name of the server or the tool.
    Unnamed,
}

/// One tool that a call names, and what the judge found for that tool.
#[derive(Default)]
pub struct ToolFinding {
    pub target: Target,
    pub rule: Option<Rule>,
    /// What was wrong with the server or the name, such as `server down`.
    pub reason: Option<&'static str>,
    /// The user's glob that decided what happens to this tool.
    pub glob: Option<String>,
    /// The tool that policy denies. This is `target`, except in two cases:
    /// - `target` is a custom tool whose script calls the denied tool.
    /// - `target` is `x/cli_say`, and `cli/cli_say` is denied. slop-mcp runs the latter if there is
    ///   no server `x` (see `Target::fallback`).
    pub denied: Option<Target>,
    /// The tools that the user has to approve. They can include `target` itself and, if it is a
    /// custom tool, the tools that its script calls.
    pub needing_approval: Vec<Target>,
    pub faults: Vec<ParameterFault>,
    /// Whether the audit marks the call as not fully checked. For example, the catalog had no
    /// current schema, the budget ran out, or the `unchecked` setting covers the tool.
    pub unchecked: bool,
}

impl Assessment {
    /// The server of each tool that the call would run, in order. An action runs no tools.
    pub fn servers(&self) -> impl Iterator<Item = &str> {
        let runs_tools = matches!(self.via, Via::ExecuteTool | Via::RunSlop);
        self.tools.iter().filter(move |_| runs_tools).map(|tool| tool.target.server.as_str())
    }

    pub fn needing_approval(&self) -> Vec<&Target> {
        self.tools.iter().flat_map(|tool| &tool.needing_approval).collect()
    }
}

impl ToolFinding {
    pub fn new(target: Target) -> Self {
        Self { target, ..Self::default() }
    }

    pub fn require_approval(&mut self, glob: &Glob) {
        self.glob = Some(glob.pattern.to_string());
        self.needing_approval.push(self.target.clone());
    }

    pub fn deny(&mut self, denial: Denial<'_>) -> Refusal {
        self.rule = Some(Rule::Denied);
        self.glob = denial.glob().map(|glob| glob.pattern.to_string());
        let why = format!("The user's policy does not let this tool run ({denial}).");
        let then = "Discovery will not help, nor will a script. Do without it, or ask the user.";
        Refusal::new(Rule::Denied, why, then)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(target) => target.fmt(out),
            Self::Script => out.write_str("the script"),
            Self::DefineTools => out.write_str("the definition"),
            Self::Unnamed => out.write_str("the call"),
        }
    }
}
