//! A slop-mcp in memory, with the habits of version 0.15.0 that the gate has to cope with.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::timing::Open;

pub type Tools = BTreeMap<String, Value>;

pub struct World {
    pub servers: BTreeMap<String, Server>,
    /// Each custom tool has a `name`, an `inputSchema` and a `body`.
    pub custom_tools: Vec<Value>,
    pub cli_tools: Vec<&'static str>,
    pub disk: BTreeMap<&'static str, &'static str>,
    /// The `execute_tool` calls that reached a server.
    pub ran: Vec<Value>,
    /// The guard can read slop-mcp's cache file.
    pub has_cache_file: bool,
    pub now: Duration,
    pub open: Vec<Open>,
    /// The server that slop-mcp is starting in its turn.
    pub in_turn: Option<String>,
}

pub struct Server {
    /// The tools that the server lists when it runs.
    pub tools: Tools,
    /// What slop-mcp noted when it last started the server, which is also what it caches.
    pub index: Tools,
    /// One of slop-mcp's states, or `crashed` for a dead server that it still calls connected.
    pub state: &'static str,
    pub can_start: bool,
    pub start_takes: Duration,
    pub starts: usize,
    /// When the start that is under way will end.
    pub ready_at: Option<Duration>,
    /// No call starts the server again before this time.
    no_restart_before: Duration,
    /// What another project's slop-mcp has written over the server's entry in the cache file.
    pub cached: Option<Tools>,
}

impl Server {
    pub fn new(tools: Value) -> Self {
        let tools: Tools = serde_json::from_value(tools).unwrap();
        Self {
            index: tools.clone(),
            tools,
            state: "connected",
            can_start: true,
            start_takes: Duration::ZERO,
            starts: 0,
            ready_at: None,
            no_restart_before: Duration::ZERO,
            cached: None,
        }
    }

    pub fn is_started_by_a_call(&self, now: Duration) -> bool {
        matches!(self.state, "cached" | "configured")
            || (self.state == "error" && now >= self.no_restart_before)
    }

    pub fn begin_start(&mut self, now: Duration) {
        (self.state, self.ready_at) = ("connecting", Some(now + self.start_takes));
    }

    pub fn start(&mut self, now: Duration) {
        self.starts += 1;
        if !self.can_start {
            return self.fail(now);
        }
        (self.state, self.index) = ("connected", self.tools.clone());
    }

    pub fn fail(&mut self, now: Duration) {
        (self.state, self.no_restart_before) = ("error", now + Duration::from_secs(30));
    }

    fn entry(&self, name: &str) -> Value {
        let mut entry = json!({"name": name, "state": self.state.replace("crashed", "connected")});
        if self.state == "error" {
            entry["error"] = "exec: no such program".into();
        }
        entry
    }

    fn listed(&self) -> impl Iterator<Item = (&String, &Value)> {
        let tools =
            [(self.state == "connected", &self.tools), (self.state == "cached", &self.index)];
        tools.into_iter().filter(|(is_shown, _)| *is_shown).flat_map(|(_, tools)| tools)
    }
}

impl World {
    pub fn new() -> Self {
        let path = json!({"type": "string"});
        let edit = json!({"type": "object", "required": ["oldText", "newText"],
            "properties": {"oldText": path, "newText": path}});
        let files = Server::new(json!({
            "read_file": {"type": "object", "properties": {"path": path}, "required": ["path"]},
            "edit_file": {"type": "object", "required": ["path", "edits"], "properties": {
                "path": path, "edits": {"type": "array", "items": edit}, "dryRun": {"type": "boolean"},
            }},
        }));
        let zone = json!({"enum": ["utc", "local"]});
        let clock = Server::new(json!({"now": {"type": "object", "properties": {"zone": zone}}}));
        let servers = [("files".into(), files), ("clock".into(), clock)].into();
        Self {
            servers,
            custom_tools: vec![],
            cli_tools: vec!["purge", "say"],
            disk: BTreeMap::new(),
            ran: vec![],
            has_cache_file: true,
            now: Duration::ZERO,
            open: vec![],
            in_turn: None,
        }
    }

    pub fn files(&mut self) -> &mut Server {
        self.servers.get_mut("files").unwrap()
    }

    /// The server's entry in the cache file, if it was written in this run.
    pub fn cache_entry(&self, name: &str) -> Option<String> {
        let server = self
            .servers
            .get(name)
            .filter(|server| self.has_cache_file && server.state != "cached")?;
        let tools = server.cached.as_ref().unwrap_or(&server.index).iter();
        let tools: Value = tools
            .map(|(tool, schema)| json!({"name": tool, "description": "Does it.", "input_schema": schema}))
            .collect();
        Some(format!("{:#}", json!({"tools": tools})))
    }

    /// The reply to a `tools/call`, for which no time passes.
    pub fn serve(&mut self, request: &Value) -> Value {
        self.reply_to(request, false)
    }

    /// `is_done` says that the request has had its effect already.
    pub fn reply_to(&mut self, request: &Value, is_done: bool) -> Value {
        let (name, arguments) = (&request["params"]["name"], &request["params"]["arguments"]);
        let answer = if is_done {
            Ok(json!("done"))
        } else {
            self.answer(name.as_str().unwrap(), arguments)
        };
        let result = match answer {
            Ok(body) => json!({"content": [{"type": "text", "text": body.to_string()}]}),
            Err(text) => json!({"content": [{"type": "text", "text": text}], "isError": true}),
        };
        json!({"jsonrpc": "2.0", "id": request["id"], "result": result})
    }

    pub fn answer(&mut self, name: &str, arguments: &Value) -> Result<Value, String> {
        let subject = arguments["name"].as_str().unwrap_or_default();
        Ok(match (name, arguments["action"].as_str().unwrap_or_default()) {
            ("get_metadata", _) => self.metadata(arguments),
            ("search_tools", _) => self.search(arguments),
            ("execute_tool", _) => self.execute(arguments)?,
            ("manage_mcps", "list" | "status") => {
                json!({"status": self.servers.iter().map(|(name, server)| server.entry(name)).collect::<Value>()})
            }
            ("manage_mcps", "reconnect") | ("auth_mcp", "login") => {
                self.servers.get_mut(subject).ok_or("not found")?.start(self.now);
                json!("done")
            }
            ("manage_mcps", "unregister") => json!(self.servers.remove(subject).is_some()),
            ("customize_tools", "export") => json!({"pack": {"custom_tools": self.custom_tools}}),
            ("customize_tools", "define_custom") => {
                self.custom_tools.retain(|tool| tool["name"] != subject);
                self.custom_tools.push(arguments.clone());
                json!({"custom_entries": [{"name": subject}]})
            }
            ("run_slop", _) => {
                self.ran.push(arguments.clone());
                json!("done")
            }
            _ => json!("done"),
        })
    }

    fn metadata(&mut self, arguments: &Value) -> Value {
        let (wanted_server, wanted_tool) =
            (arguments["mcp_name"].as_str(), arguments["tool_name"].as_str());
        let has_schemas = arguments["verbose"] == true || wanted_server.and(wanted_tool).is_some();
        let mut listed = vec![];
        for (name, server) in &mut self.servers {
            if wanted_server == Some(name) && server.state == "cached" {
                server.start(self.now);
            }
            let tools = server
                .listed()
                .filter(|(tool, _)| wanted_tool.is_none_or(|wanted| wanted == *tool));
            let tools: Vec<Value> = tools
                .map(|(tool, schema)| match has_schemas {
                    true => {
                        json!({"name": tool, "description": "Does it.", "input_schema": schema})
                    }
                    false => json!({"name": tool, "description": "Does it."}),
                })
                .collect();
            if wanted_server.is_none_or(|wanted| wanted == name)
                && (wanted_tool.is_none() || !tools.is_empty())
            {
                let mut entry = server.entry(name);
                entry["tools"] = tools.into();
                listed.push(entry);
            }
        }
        if listed.is_empty() {
            json!({"total": 0})
        } else {
            json!({"total": listed.len(), "metadata": listed})
        }
    }

    fn search(&self, arguments: &Value) -> Value {
        let mut all: Vec<(&str, String)> = vec![];
        for (name, server) in &self.servers {
            all.extend(server.index.keys().map(|tool| (name.as_str(), tool.clone())));
        }
        all.extend(self.cli_tools.iter().map(|tool| ("cli", format!("cli_{tool}"))));
        all.extend(
            self.custom_tools.iter().map(|tool| ("_custom", tool["name"].as_str().unwrap().into())),
        );
        all.retain(|(server, tool)| {
            arguments["mcp_name"].as_str().is_none_or(|wanted| wanted == *server)
                && tool.contains(arguments["query"].as_str().unwrap_or_default())
        });
        let tools: Value =
            all.iter().map(|(server, tool)| json!({"name": tool, "mcp_name": server})).collect();
        json!({"tools": tools, "total": all.len()})
    }

    fn execute(&mut self, arguments: &Value) -> Result<Value, String> {
        let (name, tool) =
            (arguments["mcp_name"].as_str().unwrap(), arguments["tool_name"].as_str().unwrap());
        if let Some(server) = self.servers.get_mut(name) {
            let required = server.index.get(tool).and_then(|schema| schema["required"].as_array());
            let mut required = required.into_iter().flatten().map(|key| key.as_str().unwrap());
            if let Some(key) = required.find(|key| arguments["parameters"].get(key).is_none()) {
                return Err(format!(
                    "Invalid parameters for tool '{tool}' on MCP '{name}'\nError: no\n\n\
                     Missing required parameters:\n  - {key} [string]\n\nExpected parameters:\n  - other\n"
                ));
            }
            if server.state == "crashed" {
                server.fail(self.now);
                return Err(format!("MCP {name} connection lost calling tool '{tool}': EOF"));
            }
            if server.is_started_by_a_call(self.now) {
                server.start(self.now);
            }
            if server.state != "connected" {
                return Err(format!("lazy-connect failed for MCP {name}: no such program"));
            }
        }
        self.ran.push(arguments.clone());
        Ok(json!("done"))
    }
}
