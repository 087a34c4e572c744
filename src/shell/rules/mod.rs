//! Judges one start of a program: by its name and its arguments.

mod arguments;
mod guess;
mod names;

use std::path::Path;

use globset::Glob;

use super::denial::{Denial, Rule};
use super::launch::Kind;
use super::trace::Invocation;
pub use guess::is_slop_mcp;

#[derive(Default)]
pub struct Rules {
    /// The servers that their developer may run, by name or path.
    pub exempt: Vec<Glob>,
}

impl Rules {
    pub(super) fn judge(&self, invocation: &Invocation<'_>) -> Option<Denial> {
        if !guess::serves(invocation) {
            return None;
        }
        let is_fed = invocation.input.is_some();
        let rule = if is_fed { Rule::PipeInjection } else { Rule::DirectLaunch };
        self.deny_unless_exempt(rule, invocation, None)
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
        let is_path = names::is_script(launch.name)
            || launch.name.starts_with('.')
            || (launch.kind == Kind::Command && launch.name.contains('/'));
        let path = is_path.then(|| invocation.resolve(launch.name));
        let names = [launch.name, launch.program()].into_iter().chain(server);
        let spellings: Vec<&Path> = names.map(Path::new).chain(path.as_deref()).collect();
        // Compiling a glob is slow, so it waits until there is something to deny.
        let mut matchers = self.exempt.iter().map(Glob::compile_matcher);
        matchers.any(|matcher| spellings.iter().any(|spelling| matcher.is_match(spelling)))
    }
}
