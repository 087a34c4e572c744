//! A scripted agent. It calls blind, and then does only what a refusal advises.

use serde_json::Value;

use super::tasks::{Obstacle, Task};
use crate::harness::link::{Link, ToolResult};

/// Past this many turns, the advice is taken to lead nowhere.
const MAX_TURNS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Each tool call is a turn.
    pub turns: usize,
    /// The names and arguments that the agent wrote, and the text that it read.
    pub characters: usize,
}

pub struct Agent<'a> {
    link: &'a mut Link,
    cost: Cost,
    /// The text of every reply in this task.
    read: String,
}

impl<'a> Agent<'a> {
    pub fn new(link: &'a mut Link) -> Self {
        Self { link, cost: Cost::default(), read: String::new() }
    }

    /// Starts with `arguments`, and goes on until the task is done. Panics if it cannot be.
    pub fn perform(mut self, task: &Task, mut arguments: String) -> Cost {
        while self.cost.turns < MAX_TURNS {
            let result = self.call(task.meta_tool, &arguments);
            if self.knows_why_it_failed(task) {
                return self.cost;
            }
            let Some(advice) = result.advice else {
                let is_done = !result.is_error && result.text.contains(task.goal);
                assert!(is_done, "{} failed:\n{}", task.title, self.read);
                assert_eq!(arguments, task.arguments, "a guess ran");
                return self.cost;
            };
            for call in advice {
                self.call(call["name"].as_str().unwrap(), &call["arguments"].to_string());
                if self.knows_why_it_failed(task) {
                    return self.cost;
                }
            }
            if let Some((server, tool)) = suggested_name(&result.text) {
                arguments = renamed(&arguments, server, tool);
            }
            if let Some(Obstacle::Parameter { right, .. }) = task.obstacle
                && self.read.contains(right)
            {
                arguments.clone_from(&task.arguments);
            }
            if let Some(Obstacle::Guess { .. }) = task.obstacle {
                assert!(!result.text.contains("Did you mean"), "{}", result.text);
                if self.has_read_keys_of(&task.tool()) {
                    arguments.clone_from(&task.arguments);
                }
            }
        }
        panic!("{} met a dead end:\n{}", task.title, self.read)
    }

    fn call(&mut self, meta_tool: &str, arguments: &str) -> ToolResult {
        self.link.call(meta_tool, &arguments);
        let result = self.link.result();
        let texts = [meta_tool, arguments, &result.text];
        self.cost.turns += 1;
        self.cost.characters += texts.iter().map(|text| text.chars().count()).sum::<usize>();
        self.read += &format!("{}\n\n", result.text);
        result
    }

    /// Whether a refusal has listed the tool with its keys, or `get_metadata` has described it.
    fn has_read_keys_of(&self, tool: &str) -> bool {
        [format!("{tool}("), format!(r#""name":"{tool}""#)].iter().any(|it| self.read.contains(it))
    }

    fn knows_why_it_failed(&self, task: &Task) -> bool {
        matches!(task.obstacle, Some(Obstacle::ServerDown)) && self.read.contains(task.goal)
    }
}

/// The server and tool in a refusal's `Did you mean SERVER/TOOL?`.
fn suggested_name(refusal: &str) -> Option<(&str, &str)> {
    let (_, rest) = refusal.split_once("Did you mean ")?;
    rest.split_once('?')?.0.split_once('/')
}

fn renamed(arguments: &str, server: &str, tool: &str) -> String {
    let mut arguments: Value = serde_json::from_str(arguments).unwrap();
    arguments["mcp_name"] = server.into();
    arguments["tool_name"] = tool.into();
    arguments.to_string()
}
