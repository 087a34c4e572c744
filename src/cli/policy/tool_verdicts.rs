//! `policy --tools`: a verdict for each tool that slop-mcp lists, and the globs that match no tool.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::table;
use super::verdict::{ListEntry, Verdict};
use crate::cli::inventory::Inventory;
use crate::gate::Preview;
use crate::gate::policy::{META_TOOLS, Policy, ToolPattern};
use crate::slop::Target;
use crate::text::escape_controls;

#[derive(Serialize)]
pub struct ToolVerdicts<'p> {
    tools: Vec<Verdict<'p>>,
    /// The actions of meta-tools that policy can stop, such as `manage_mcps/register`.
    actions: Vec<Verdict<'p>>,
    /// The servers that did not list their tools, each with the reason.
    unlisted_servers: BTreeMap<String, String>,
    /// The globs that match no known tool, but might match a tool of one of `unlisted_servers`.
    #[serde(rename = "unchecked_globs")]
    undecided_globs: Vec<ListEntry<'p>>,
    unmatched_globs: Vec<ListEntry<'p>>,
}

impl<'p> ToolVerdicts<'p> {
    pub fn of(policy: &'p Policy, preview: &Preview, inventory: Inventory) -> Self {
        let (tools, actions) = (Vec::from_iter(inventory.targets()), Vec::from_iter(actions()));
        let (mut undecided_globs, mut unmatched_globs) = (Vec::new(), Vec::new());
        for (list, globs) in policy.lists() {
            let is_deny_or_ask = matches!(list, "deny" | "ask");
            for glob in globs {
                let pattern = &glob.pattern;
                let is_matched = if is_deny_or_ask {
                    tools.iter().any(|tool| pattern.matches_in_any_case(tool))
                } else {
                    tools.iter().any(|tool| pattern.matches(tool))
                };
                let covers_actions = is_deny_or_ask || list == "approve";
                if is_matched
                    || covers_actions && actions.iter().any(|action| pattern.matches_action(action))
                {
                    continue;
                }
                if inventory.unlisted.keys().any(|server| may_match_server(pattern, server)) {
                    undecided_globs.push(ListEntry::new(list, glob));
                } else {
                    unmatched_globs.push(ListEntry::new(list, glob));
                }
            }
        }
        let verdict = |target| Verdict::of(policy, preview, target);
        Self {
            tools: tools.iter().map(verdict).collect(),
            actions: actions.iter().map(verdict).collect(),
            unlisted_servers: inventory.unlisted,
            undecided_globs,
            unmatched_globs,
        }
    }

    pub fn has_unmatched_globs(&self) -> bool {
        !self.unmatched_globs.is_empty()
    }
}

fn actions() -> impl Iterator<Item = Target> {
    META_TOOLS.into_iter().flat_map(|(meta_tool, actions)| {
        actions.iter().map(move |action| Target::new(meta_tool, action))
    })
}

/// Whether `pattern` might match some tool of `server`, whose tools are not known. Only the
/// pattern's server part is tested: for `git*/del*` and the server `github`, this matches
/// `git*/tool` against `github/tool`. A server's name can hold a slash, so each slash in the
/// pattern is tried as the separator.
fn may_match_server(pattern: &ToolPattern, server: &str) -> bool {
    let (text, any_tool) = (pattern.as_str(), Target::new(server, "tool"));
    text.match_indices('/').any(|(slash, _)| {
        match format!("{}/tool", &text[..slash]).parse::<ToolPattern>() {
            Ok(for_server) => for_server.matches_in_any_case(&any_tool),
            // The slash is inside braces, as in `{a/b,c/d}`, so a match cannot be ruled out.
            Err(_) => true,
        }
    })
}

impl fmt::Display for ToolVerdicts<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&table(self.tools.iter().chain(&self.actions).map(Verdict::row)))?;
        let servers = self.unlisted_servers.iter();
        let servers = servers.map(|(server, reason)| format!("{server}: {reason}")).collect();
        let described = |globs: &[ListEntry<'_>]| globs.iter().map(ListEntry::to_string).collect();
        let sections: [(&str, Vec<String>); 3] = [
            ("Servers that did not list their tools", servers),
            ("Globs that cannot be checked without them", described(&self.undecided_globs)),
            ("Globs that match nothing", described(&self.unmatched_globs)),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(out, "\n{title}:")?;
            for line in lines {
                writeln!(out, "  {}", escape_controls(line))?;
            }
        }
        Ok(())
    }
}
