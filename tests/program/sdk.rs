//! The guard as an official MCP client sees it.

use rmcp::model::{ClientConfig, ElicitRequestParams, ElicitResult, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RequestContext};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ErrorData, RoleClient, ServiceExt};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn rmcp_is_refused_follows_the_advice_and_succeeds() {
    let home = Home::new();
    home.serve_files();
    let command = home.command(GUARD, &["--", &slop_mcp(), "serve"]);
    let transport = TokioChildProcess::builder(tokio::process::Command::from(command));
    let (transport, _) = transport.stderr(std::process::Stdio::null()).spawn().unwrap();
    let client = ().serve(transport).await.unwrap();
    assert!(client.list_all_tools().await.unwrap().iter().any(|tool| tool.name == "execute_tool"));

    let call = async |params: Value| {
        json!(client.call_tool(serde_json::from_value(params).unwrap()).await.unwrap())
    };
    let arguments = json!({"mcp_name": "files", "tool_name": "list_allowed_directories"});
    let blind = json!({"name": "execute_tool", "arguments": arguments});
    let refused = call(blind.clone()).await;
    assert_eq!(rule(&refused), Some("server-unverified"));
    // The server may still be connecting.
    let step = &refused["_meta"]["slop-mcp-guard/refusal"]["next"][0];
    for _ in 0..1000 {
        if text(&call(step.clone()).await).contains("list_allowed_directories") {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    assert!(text(&call(blind).await).contains("project"));
    client.cancel().await.unwrap();
}

/// A host whose user agrees to a question that shows the word "wanted", and declines any other.
struct Host {
    name: &'static str,
    version: ProtocolVersion,
    /// What a yes puts into this host's form.
    content: Value,
}

impl ClientHandler for Host {
    fn get_info(&self) -> ClientConfig {
        let info = json!({"name": self.name, "version": "1"});
        let capabilities = json!({"elicitation": {"form": {}}});
        let config = json!({"protocolVersion": self.version, "capabilities": capabilities, "clientInfo": info});
        serde_json::from_value(config).unwrap()
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let is_wanted = json!(request)["message"].as_str().unwrap().contains("wanted");
        let action = if is_wanted { "accept" } else { "decline" };
        Ok(serde_json::from_value(json!({"action": action, "content": self.content})).unwrap())
    }
}

/// rmcp reads each message into its types for the protocol, and fails on one that does not fit.
async fn hears_the_announcement_and_answers_questions(host: Host) {
    let (home, name) = (Home::new(), host.name);
    home.serve_files();
    let options = "--discovery auto --announce --ask files/write_file --audit-file audit.jsonl --";
    let mut command = home.command(GUARD, &Vec::from_iter(options.split(' ')));
    let mut lifecycle = ClientLifecycleMode::Initialize;
    if host.version == ProtocolVersion::V_2026_07_28 {
        command.args(["node", &node_file("stateless.js")]);
        lifecycle =
            ClientLifecycleMode::Discover { preferred_versions: vec![host.version.clone()] };
    }
    command.args([&slop_mcp(), "serve"]);
    let transport = TokioChildProcess::builder(tokio::process::Command::from(command));
    let (transport, _) = transport.stderr(std::process::Stdio::null()).spawn().unwrap();
    let client = host.serve_with_lifecycle(transport, lifecycle).await.unwrap();
    assert!(client.peer_info().unwrap().instructions.as_ref().unwrap().contains("slop-mcp-guard"));

    for (file, refusal) in [("project/other", Some("not-approved")), ("project/wanted", None)] {
        let parameters = json!({"path": home.path(file), "content": "a\nb\nc"});
        let arguments =
            json!({"mcp_name": "files", "tool_name": "write_file", "parameters": parameters});
        let params = json!({"name": "execute_tool", "arguments": arguments});
        let result =
            json!(client.call_tool(serde_json::from_value(params).unwrap()).await.unwrap());
        assert_eq!((rule(&result), home.path(file).exists()), (refusal, refusal.is_none()));
    }
    assert_eq!(home.records("hello")[0]["host"], name);
    client.cancel().await.unwrap();
}

#[tokio::test]
async fn rmcp_takes_every_form_in_every_protocol_that_has_forms() {
    use ProtocolVersion as Version;
    for version in [Version::V_2025_06_18, Version::V_2025_11_25, Version::V_2026_07_28] {
        for (name, content) in [
            ("claude-code", json!({})),
            ("codex-mcp-client", json!({"approve": "Yes"})),
            ("another", json!({"approve": true})),
        ] {
            let host = Host { name, version: version.clone(), content };
            hears_the_announcement_and_answers_questions(host).await;
        }
    }
}
