//! What the scripted agent is asked to do, and what it gets wrong. No two tasks share a tool.

use serde_json::{Value, json};

pub struct Task {
    pub title: &'static str,
    pub meta_tool: &'static str,
    /// The right arguments, as JSON text.
    pub arguments: String,
    pub obstacle: Option<Obstacle>,
    /// The task is done when its call's result holds this text.
    pub goal: &'static str,
}

#[derive(Clone, Copy)]
pub enum Obstacle {
    /// The agent writes `guess` for a key or value until it has read `right`.
    Parameter { guess: &'static str, right: &'static str },
    /// The agent writes `guess` for a server or tool until a refusal suggests another name.
    Name { guess: &'static str, right: &'static str },
    /// The agent writes `guess` for a server or tool until it has read the keys of the right tool.
    /// The guess is no slip, so no refusal tells it which tool to call.
    Guess { guess: &'static str, right: &'static str },
    /// The server cannot start, so the goal is to read why, in any reply.
    ServerDown,
}

impl Task {
    pub fn first_attempt(&self) -> String {
        match self.obstacle {
            Some(
                Obstacle::Parameter { guess, right }
                | Obstacle::Name { guess, right }
                | Obstacle::Guess { guess, right },
            ) => {
                assert!(self.arguments.contains(right), "{}", self.title);
                self.arguments.replace(right, guess)
            }
            Some(Obstacle::ServerDown) | None => self.arguments.clone(),
        }
    }

    /// The tool that the task runs. A script is taken to have the form `emit(SERVER.TOOL(…))`.
    pub fn tool(&self) -> String {
        let arguments: Value = serde_json::from_str(&self.arguments).unwrap();
        let in_script = || arguments["script"].as_str()?.split(['.', '(']).nth(2);
        arguments["tool_name"].as_str().or_else(in_script).unwrap().into()
    }

    /// A wrong call needs one turn to be corrected and one to run. Any other needs one.
    pub fn ideal_turns(&self) -> usize {
        match self.obstacle {
            Some(Obstacle::Parameter { .. } | Obstacle::Name { .. } | Obstacle::Guess { .. }) => 2,
            Some(Obstacle::ServerDown) | None => 1,
        }
    }

    fn call(title: &'static str, target: &str, parameters: Value, goal: &'static str) -> Self {
        let (server, tool) = target.split_once('/').unwrap();
        let arguments = json!({"mcp_name": server, "tool_name": tool, "parameters": parameters});
        Self {
            title,
            meta_tool: "execute_tool",
            arguments: arguments.to_string(),
            obstacle: None,
            goal,
        }
    }

    fn script(title: &'static str, script: &str, goal: &'static str) -> Self {
        let arguments = json!({"script": script}).to_string();
        Self { title, meta_tool: "run_slop", arguments, obstacle: None, goal }
    }

    fn with(self, obstacle: Obstacle) -> Self {
        Self { obstacle: Some(obstacle), ..self }
    }
}

pub const NOTES: &str = "ship on Friday\n";
pub const MISSING_PROGRAM: &str = "no-such-tracker";

pub fn all() -> [Task; 16] {
    use Obstacle::{Guess, Name, Parameter, ServerDown};

    let entity = json!({"name": "release", "entityType": "event", "observations": ["planned"]});
    let edit = json!({"oldText": "Friday", "newText": "Monday"});
    let observation = json!({"entityName": "release", "contents": ["delayed"]});
    [
        Task::call("Read a file", "files/read_text_file", json!({"path": "notes.txt"}), "Friday"),
        Task::call("List a folder", "files/list_directory", json!({"path": "."}), "notes.txt"),
        Task::call(
            "Store a record",
            "memory/create_entities",
            json!({"entities": [entity]}),
            "planned",
        ),
        Task::call("Add two numbers", "everything/get-sum", json!({"a": 19, "b": 23}), "42"),
        Task::script(
            "A script with two tools",
            "found = memory.search_nodes(query: 'release')\n\
             emit(everything.echo(message: str(found)))",
            "planned",
        ),
        Task::call(
            "A guessed key, `dry_run`",
            "files/edit_file",
            json!({"path": "notes.txt", "edits": [edit], "dryRun": true}),
            "+ship on Monday",
        )
        .with(Parameter { guess: "dry_run", right: "dryRun" }),
        Task::call(
            "A guessed nested key",
            "memory/add_observations",
            json!({"observations": [observation]}),
            "delayed",
        )
        .with(Parameter { guess: "entity", right: "entityName" }),
        Task::call(
            "A value outside an `enum`",
            "everything/get-structured-content",
            json!({"location": "New York"}),
            "temperature",
        )
        .with(Parameter { guess: "NYC", right: "New York" }),
        Task::script(
            "A script with a guessed key",
            "emit(files.search_files(path: '.', pattern: '*.txt'))",
            "notes.txt",
        )
        .with(Parameter { guess: "glob", right: "pattern" }),
        Task::call(
            "A guessed tool, `getTinyImage`",
            "everything/get-tiny-image",
            json!({}),
            "image",
        )
        .with(Name { guess: "getTinyImage", right: "get-tiny-image" }),
        Task::call("A misspelt server", "memory/read_graph", json!({}), "delayed")
            .with(Name { guess: "memroy", right: "memory" }),
        Task::call(
            "Another verb, `describe_file`",
            "files/get_file_info",
            json!({"path": "notes.txt"}),
            "size",
        )
        .with(Guess { guess: "describe_file", right: "get_file_info" }),
        Task::call(
            "Other words, `get_entity`",
            "memory/open_nodes",
            json!({"names": ["release"]}),
            "delayed",
        )
        .with(Guess { guess: "get_entity", right: "open_nodes" }),
        Task::script(
            "A script with a guessed tool",
            "emit(files.create_directory(path: 'out'))",
            "out",
        )
        .with(Guess { guess: "make_folder", right: "create_directory" }),
        Task::call(
            "A guessed server, `filesystem`",
            "files/directory_tree",
            json!({"path": "."}),
            "notes.txt",
        )
        .with(Guess { guess: "filesystem", right: "files" }),
        Task::call("A server that is down", "tracker/list_issues", json!({}), MISSING_PROGRAM)
            .with(ServerDown),
    ]
}
