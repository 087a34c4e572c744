//! The servers that are registered with slop-mcp.

use std::collections::BTreeMap;

use super::document::{self, Node};
use super::files::ConfigFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server {
    pub name: String,
    pub transport: Transport,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Transport {
    /// The program and its arguments. slop-mcp expands nothing in them.
    Command(Vec<String>),
    Url(String),
}

/// The servers in `files`. If two have the same name, the later one wins. A file that was not read
/// or does not parse is skipped.
pub fn servers(files: &[ConfigFile]) -> Vec<Server> {
    let mut servers: BTreeMap<String, Server> = BTreeMap::new();
    for file in files {
        let ConfigFile::Text(text) = file else { continue };
        let Some(document) = document::parse(text) else { continue };
        for server in document.children_named("mcp").filter_map(server) {
            servers.insert(server.name.clone(), server);
        }
    }
    servers.into_values().collect()
}

fn server(node: &Node) -> Option<Server> {
    let is_stdio = node.value("type").is_none_or(|kind| matches!(&*kind, "" | "stdio" | "command"));
    let transport = match node.value("command").filter(|program| is_stdio && !program.is_empty()) {
        Some(program) => Transport::Command([vec![program], node.values("args")].concat()),
        None => Transport::Url(node.value("url")?),
    };
    Some(Server { name: node.defined_name()?, transport })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_files_win_and_broken_ones_are_passed_over() {
        let files = [
            r#"mcp "notes" { command "old"; }; mcp "far" type="http" command="unused" url="https://far.example/mcp""#,
            r#"mcp "broken" { command "x" }"#,
            "MCP \"notes\" {\n Command \"new\"\n args \"--port\" 80\n env { A \"b\"; }\n}",
        ];
        let far = Transport::Url("https://far.example/mcp".into());
        let notes = Transport::Command(["new", "--port", "80"].map(String::from).into());
        assert_eq!(
            servers(&files.map(|text| ConfigFile::Text(text.into()))),
            [
                Server { name: "far".into(), transport: far },
                Server { name: "notes".into(), transport: notes }
            ]
        );
    }
}
