//! What a script's text tells about the tools that it can reach.

use super::arguments::Arguments;
use crate::slop::Target;

/// `server.tool(…)`
pub struct Call<'s> {
    pub target: Target,
    pub line: usize,
    pub arguments: Arguments<'s>,
    pub certainty: Certainty,
}

/// A server or tool used as a value, in a script that could go on to call it.
#[derive(Debug)]
pub struct IndirectUse {
    pub server: String,
    pub tool: Option<String>,
    pub line: usize,
    pub certainty: Certainty,
}

/// A file that the script renders. It is harmless unless its text runs SLOP.
#[derive(Debug, PartialEq, Eq)]
pub struct TemplateFile {
    pub path: String,
    pub line: usize,
}

/// When a finding is about a server, and not about a value of the script's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Certainty {
    Always,
    /// Unless the server list is known, and lacks the name.
    UnlessAbsent,
    IfServerKnown,
    /// If the tool is a known one of that server. For an indirect use, any method that the script
    /// calls could be the tool.
    IfToolKnown,
}
