//! The servers that are registered with slop-mcp.

use kdl::KdlNode;

use super::document::{self, list, named, setting, subject};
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

/// The servers in `files`, where a later one replaces an earlier one of its name. A file that
/// does not parse adds none.
pub fn servers(files: &[ConfigFile]) -> Vec<Server> {
    let mut servers: Vec<Server> = Vec::new();
    for file in files {
        let ConfigFile::Text(text) = file else { continue };
        let Some(document) = document::parse(text) else { continue };
        for server in named(document.nodes(), "mcp").filter_map(server) {
            servers.retain(|earlier| earlier.name != server.name);
            servers.push(server);
        }
    }
    servers
}

fn server(node: &KdlNode) -> Option<Server> {
    let transport = match setting(node, "command").filter(|program| !program.is_empty()) {
        Some(program) => Transport::Command([vec![program], list(node, "args")].concat()),
        None => Transport::Url(setting(node, "url")?),
    };
    Some(Server { name: subject(node)?, transport })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_files_win_and_broken_ones_are_passed_over() {
        let files = [
            r#"mcp "notes" { command "old"; }; mcp "far" url="https://far.example/mcp""#,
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
