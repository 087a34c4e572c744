//! The rule `tool-changed`: a tool runs only as the team's lock file describes it.

use super::{Judge, ToolFinding};
use crate::gate::memory::definition::Definition;
use crate::gate::refusal::{Refusal, Rule};
use crate::lock::{Difference, Fingerprint};
use crate::slop::Target;
use crate::slop::discovery::State;

/// An agent that has a shell could accept the change itself, so the advice tells it not to.
const ASK_FOR_A_REVIEW: &str = "Tell the user, and do not change the lock yourself. They can run \
    `slop-mcp-guard lock` and review the diff of .slop-mcp-guard.lock. Retry once they have.";

impl Judge<'_> {
    /// Refuses a tool that the lock lacks, or that differs from its entry there. `skips_discovery`
    /// is true for a tool that may run unseen, as an exempt one may.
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
            tool.unchecked |= skips_discovery;
        }
        let server = catalog.server(&target.server);
        // A tool that the catalog lacks probably has a wrong name, which a later rule refuses. No
        // later rule stops an exempt tool, so the lock judges one unless it is known not to exist.
        let has_all_tools = server.is_some_and(|server| server.has_all_tools);
        let could_run_unlisted = skips_discovery && !has_all_tools;
        if catalog.tool(target).is_none() && !could_run_unlisted {
            return Ok(());
        }
        // A definition that is in doubt could make an unchanged tool look changed. So it is
        // compared only when the verdict is provisional, and the call will be judged again after
        // the lookup above. That takes a running server, and `observe` turned off.
        let is_running = server.is_some_and(|server| server.state == State::Ready);
        let old = catalog.definition(target).filter(|_| is_running && !self.is_observing);
        let why = match self.difference(target, current.or(old)) {
            None => return Ok(()),
            Some(Difference::Changed(parts)) => {
                if current.is_some_and(|definition| definition.is_from_cache_file) {
                    self.refresh(&target.server);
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

    /// How the tool differs from the lock. Without a `definition`, only an added tool is noticed.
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
