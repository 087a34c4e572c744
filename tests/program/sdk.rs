//! The guard as an official MCP client sees it.

use rmcp::ServiceExt;
use rmcp::transport::TokioChildProcess;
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
