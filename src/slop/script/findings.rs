//! What a script's text tells about the tools that it can reach.

use super::arguments::Arguments;
use crate::slop::Target;

/// A direct call, such as `files.read(path: "a")`.
pub struct Call<'s> {
    pub target: Target,
    pub line: usize,
    pub arguments: Arguments<'s>,
    pub certainty: Certainty,
}

/// A server or tool used as a value, as in `f = files`, in a script that could go on to call it.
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

/// The condition under which a finding's name is a server, and not one of the script's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Certainty {
    Always,
    /// The name is a server unless the list of servers is known and lacks it.
    UnlessAbsent,
    /// The name is a server only if the list of servers has it. Otherwise it is a SLOP built-in.
    IfServerKnown,
    /// The name is a server only if a server of that name is known to have the tool. For an
    /// indirect use, any built-in method that the script calls may be that tool.
    IfToolKnown,
}
