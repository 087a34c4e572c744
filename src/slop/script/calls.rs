//! A script's calls, packed into one string. A struct for each call would take many times the
//! memory of the script itself.

use super::arguments::{self, Arguments};
use super::reach::{Call, CountsAsServer};
use super::tokens::Tokens;
use crate::slop::Target;

/// The character that ends each field. No field can contain a newline: names have none, and JSON
/// escapes them.
const SEPARATOR: char = '\n';

#[derive(Debug, Default)]
pub struct Calls {
    /// The text of every call, as four fields each: the server, the tool, the named arguments and
    /// the positional ones, such as `files`, `read`, `{"path":"a"}` and `[]`.
    fields: String,
    lines: Vec<u32>,
    /// For each call, how certain it is that the name before the dot is a server.
    conditions: Vec<CountsAsServer>,
}

/// One call `server.tool(…)`, with its place among the tokens.
#[derive(Clone, Copy)]
pub struct CallSite<'a> {
    pub tool: &'a str,
    /// The index of the call's opening parenthesis.
    pub open: usize,
    /// A value is piped in, as in `x | files.read()`, and becomes the first positional argument.
    pub is_piped: bool,
}

impl Calls {
    pub fn push(
        &mut self,
        tokens: &Tokens<'_>,
        server: &str,
        site: CallSite<'_>,
        line: usize,
        condition: CountsAsServer,
    ) {
        for name in [server, site.tool] {
            self.fields.push_str(name);
            self.fields.push(SEPARATOR);
        }
        arguments::write_named(tokens, site.open, &mut self.fields);
        self.fields.push(SEPARATOR);
        arguments::write_positional(tokens, site.open, site.is_piped, &mut self.fields);
        self.fields.push(SEPARATOR);
        self.lines.push(line as u32);
        self.conditions.push(condition);
    }

    pub fn iter(&self) -> impl Iterator<Item = Call<'_>> {
        let mut fields = self.fields.split(SEPARATOR);
        self.lines.iter().zip(&self.conditions).map_while(move |(line, condition)| {
            Some(Call {
                target: Target::new(fields.next()?, fields.next()?),
                arguments: Arguments { named: fields.next()?, positional: fields.next()? },
                line: *line as usize,
                condition: *condition,
            })
        })
    }
}
