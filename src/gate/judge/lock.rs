//! The rule `tool-changed`, which refuses a tool that does not match the team's lock file.

use super::{Judge, ToolFinding};
use crate::gate::memory::definition::Definition;
use crate::gate::refusal::{Refusal, Rule};
use crate::lock::{Difference, Fingerprint};
use crate::slop::Target;
use crate::slop::discovery::State;

/// An agent with a shell could approve a changed tool by running `slop-mcp-guard lock`, so this
/// advice tells the agent to leave that to the user.
const ASK_FOR_A_REVIEW: &str = "Tell the user, and do not change the lock yourself. They can run \
    `slop-mcp-guard lock` and review the diff of .slop-mcp-guard.lock. Retry once they have.";

impl Judge<'_> {
    /// Refuses a tool that the lock lacks or describes differently, if the tool's server is in the
    /// lock. `skips_discovery` is true for a tool that needs no discovery, because it is exempt or
    /// is called by a custom tool's script.
    pub(super) fn apply_lock(
        &mut self,
        tool: &mut ToolFinding,
        skips_discovery: bool,
    ) -> Result<(), Refusal> {
        let (catalog, target) = (self.catalog, &tool.target);
        if !self
            .settings
            .lock
            .as_ref()
            .is_some_and(|lock| lock.servers().contains_key(&target.server))
        {
            return Ok(());
        }
        let current = catalog.current_definition(target);
        if current.is_none() {
            self.look_up_tool(target);
            // The audit has to say that this call was not fully checked. For a tool that needs
            // discovery, `admit_with_definition` sees to that.
            tool.unchecked |= skips_discovery;
        }
        let server = catalog.server(&target.server);
        if catalog.tool(target).is_none() {
            // The name is probably misspelt, which the discovery rules explain better.
            if !skips_discovery {
                return Ok(());
            }
            // The tool does not exist, so there is nothing to compare.
            if server.is_some_and(|server| server.has_all_tools) {
                return Ok(());
            }
        }
        // A failed lookup leaves no current definition. If the server is running, the tool's last
        // known definition is compared instead. That is not done under `observe`, where calls do
        // not wait for lookups, so an outdated definition could put a false `tool-changed` in the
        // audit.
        let is_running = server.is_some_and(|server| server.state == State::Ready);
        let old = catalog.definition(target).filter(|_| is_running && self.waits_for_lookups);
        let why = match self.difference(target, current.or(old)) {
            None => return Ok(()),
            Some(Difference::Changed(parts)) => {
                if current.is_some_and(|definition| definition.is_from_cache_file) {
                    self.request_refresh(&target.server);
                }
                format!(
                    "Since the user locked this tool, its server has changed its {}.",
                    parts.join(" and ")
                )
            }
            Some(_) => "This tool is not among those that the user locked for its server.".into(),
        };
        Err(Refusal::new(Rule::ToolChanged, why, ASK_FOR_A_REVIEW))
    }

    /// How the tool differs from the lock. Without a `definition`, this can only tell whether the
    /// lock lacks the tool.
    pub(super) fn difference(
        &self,
        target: &Target,
        definition: Option<&Definition>,
    ) -> Option<Difference> {
        self.settings
            .lock
            .as_ref()?
            .difference(target, definition.map_or(&Fingerprint::default(), Definition::fingerprint))
    }
}
