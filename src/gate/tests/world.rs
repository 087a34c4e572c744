//! A slop-mcp in memory, with the habits of version 0.15.0 that the gate has to cope with.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub type Tools = BTreeMap<String, Value>;

pub struct World {
    pub servers: BTreeMap<String, Server>,
    /// Each has a `name`, an `inputSchema` and a `body`.
    pub custom_tools: Vec<Value>,
    pub cli_tools: Vec<&'static str>,
    pub disk: BTreeMap<&'static str, &'static str>,
    /// The `execute_tool` calls that reached a server.
    pub ran: Vec<Value>,
}

pub struct Server {
    /// What it lists when it runs.
    pub tools: Tools,
    /// What slop-mcp noted when it last started the server, which is also what it caches.
    pub index: Tools,
    /// One of slop-mcp's states, or `crashed` for one that it still calls connected.
    pub state: &'static str,
    pub can_start: bool,
}

impl Server {
    pub fn new(tools: Value) -> Self {
        let tools: Tools = serde_json::from_value(tools).unwrap();
        Self { index: tools.clone(), tools, state: "connected", can_start: true }
    }

    fn start(&mut self) {
        self.state = if self.can_start { "connected" } else { "error" };
        self.index = self.tools.clone();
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
        }
    }

    pub fn files(&mut self) -> &mut Server {
        self.servers.get_mut("files").unwrap()
    }

    /// The reply to a `tools/call`.
    pub fn serve(&mut self, request: &Value) -> Value {
        let (name, arguments) = (&request["params"]["name"], &request["params"]["arguments"]);
        let result = match self.answer(name.as_str().unwrap(), arguments) {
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
                self.servers.get_mut(subject).ok_or("not found")?.start();
                json!("done")
            }
            ("manage_mcps", "unregister") => json!(self.servers.remove(subject).is_some()),
            ("customize_tools", "export") => json!({"pack": {"custom_tools": self.custom_tools}}),
            ("customize_tools", "define_custom") => {
                self.custom_tools.retain(|tool| tool["name"] != subject);
                self.custom_tools.push(arguments.clone());
                json!({"custom_entries": [{"name": subject}]})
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
                server.start();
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
                server.state = "error";
                return Err(format!("MCP {name} connection lost calling tool '{tool}': EOF"));
            }
            if server.state != "connected" {
                server.start();
            }
            if server.state != "connected" {
                return Err(format!("lazy-connect failed for MCP {name}: no such program"));
            }
        }
        self.ran.push(arguments.clone());
        Ok(json!("done"))
    }
}
