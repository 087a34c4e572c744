//! The tools that a script can reach, as far as its text shows.

use super::arguments::Arguments;
use crate::slop::Target;

/// A direct call, such as `files.read(path: "a")`.
pub struct Call<'s> {
    pub target: Target,
    pub line: usize,
    pub arguments: Arguments<'s>,
    pub condition: CountsAsServer,
}

/// A server or tool that a script uses as a value, as in `f = files`, and could go on to call
/// through that value. The text does not show which call that would be.
#[derive(Debug)]
pub struct IndirectUse {
    pub server: String,
    pub tool: Option<String>,
    pub line: usize,
    pub condition: CountsAsServer,
}

/// A template file that the script renders. A template can run SLOP code and so call any tool. The
/// guard therefore reads the file before it judges the script.
#[derive(Debug, PartialEq, Eq)]
pub struct TemplateFile {
    pub path: String,
    pub line: usize,
}

/// The condition under which the name in a [`Call`] or an [`IndirectUse`] counts as a server. The
/// script's text alone cannot always tell a server from a variable or a built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CountsAsServer {
    Always,
    /// The name counts as a server unless the guard knows that no server of that name is
    /// registered.
    UnlessAbsent,
    /// The name is also that of a SLOP built-in, so it counts as a server only if a server of that
    /// name is known to be registered.
    IfServerKnown,
    /// The name counts as a server only if that server is known to have a tool named like the
    /// method that is called. For example, `files.get()` may be a method call on a variable
    /// `files`, so it counts only if the tool `files/get` exists. The same holds for `x.get()`
    /// after `x = files`.
    IfToolKnown,
}
