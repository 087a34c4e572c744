//! Decides whether a command bypasses slop-mcp by starting or calling an MCP server directly.
//! `clients` recognizes MCP clients, `registry` recognizes the servers in slop-mcp's config, and
//! `guess` recognizes other servers by their names and arguments.

mod arguments;
mod clients;
mod guess;
mod identity;
mod names;
mod registry;

use std::path::Path;

use globset::Glob;

use super::denial::{Denial, Rule};
use super::launch::Kind;
use super::trace::Invocation;
use clients::Callee;
pub use guess::is_slop_mcp;
pub use registry::Registry;

#[derive(Default)]
pub struct Rules {
    pub registry: Registry,
    /// Globs for the names or paths of servers that the agent may start or call directly, such as a
    /// server that the user is developing.
    pub exempt: Vec<Glob>,
}

impl Rules {
    pub(super) fn judge(&self, invocation: &Invocation<'_>) -> Option<Denial> {
        match clients::callee(invocation, &self.registry) {
            Some(Callee::Registered(server)) => {
                self.deny_unless_exempt(Rule::ClientCall, invocation, Some(server))
            }
            Some(Callee::Command(words)) => {
                let started = invocation.with_command(&words)?;
                self.deny_unless_exempt(Rule::ClientCall, &started, self.registry.name_of(&started))
            }
            None if self.registry.has_server_started_by(invocation)
                || guess::serves(invocation) =>
            {
                let has_input = invocation.input.is_some();
                let rule = if has_input { Rule::PipeInjection } else { Rule::DirectLaunch };
                self.deny_unless_exempt(rule, invocation, self.registry.name_of(invocation))
            }
            None => None,
        }
    }

    fn deny_unless_exempt(
        &self,
        rule: Rule,
        invocation: &Invocation<'_>,
        server: Option<&str>,
    ) -> Option<Denial> {
        (!self.exempts(invocation, server)).then(|| Denial {
            rule,
            command: invocation.text.into(),
            program: invocation.launch.program().into(),
            server: server.map(String::from),
        })
    }

    fn exempts(&self, invocation: &Invocation<'_>, server: Option<&str>) -> bool {
        let launch = invocation.launch;
        let is_path = identity::depends_on_folder(&launch)
            || (launch.kind == Kind::Command && launch.name.contains('/'));
        let path = is_path.then(|| invocation.resolve(launch.name));
        let names = [launch.name, launch.program()].into_iter().chain(server);
        let spellings: Vec<&Path> = names.map(Path::new).chain(path.as_deref()).collect();
        // Compiling a glob is slow, so it is done only here, for a command that would be denied.
        let mut matchers = self.exempt.iter().map(Glob::compile_matcher);
        matchers.any(|matcher| spellings.iter().any(|spelling| matcher.is_match(spelling)))
    }
}
