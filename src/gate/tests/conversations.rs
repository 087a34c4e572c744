use super::*;

impl Session {
    fn hook(&mut self, arguments: Value) {
        let reply = answer(self.send(CONVERSATION_TOOL, &arguments));
        assert!(reply.contains(r#""content":[]"#));
    }

    /// Announces the next calls as Claude Code's hook does.
    fn as_agent(&mut self, session: &str, agent: &str) -> &mut Self {
        let id = format!("use-{}", self.last_id);
        self.hook(
            json!({"event": "PreToolUse", "session_id": session, "agent_id": agent, "tool_use_id": id}),
        );
        self.meta = json!({"claudecode/toolUseId": id});
        self
    }
}

#[test]
fn each_window_discovers_for_itself_and_is_told_why() {
    let mut session = Session { meta: json!({"windowId": "w:0"}), ..Session::new() };
    session.show("files/read_file");
    assert_eq!(session.read_file(), "allowed");
    session.meta = json!({"windowId": "w:1"});
    insta::assert_snapshot!(session.execute("files/read_file", json!({})).unwrap().text);
}

#[test]
fn compaction_forgets_the_main_agent_and_not_its_subagent() {
    let mut session = Session::new();
    session.as_agent("s", "").show("files/read_file");
    assert_eq!(session.as_agent("s", "helper").read_file(), "server-unverified");
    session.show("files/read_file");
    assert_eq!(session.as_agent("s", "").read_file(), "allowed");

    session.hook(json!({"event": "SessionStart", "source": "compact", "session_id": "s"}));
    assert_eq!(session.as_agent("s", "").read_file(), "server-unverified");
    assert_eq!(session.as_agent("s", "helper").read_file(), "allowed");
}

#[test]
fn a_reply_to_an_ended_conversation_teaches_the_next_nothing() {
    let mut session = Session::new();
    session.send("get_metadata", &showing("files/read_file"));
    session.hook(json!({"event": "SessionStart", "source": "clear"}));
    let body = session.schema_reply("files/read_file");
    session.reply(1, &body);
    assert_eq!(session.read_file(), "server-unverified");
}

#[test]
fn idle_strangers_do_not_crowd_out_a_conversation() {
    let mut session = Session::new();
    session.show("files/read_file");
    for window in 0..1000 {
        session.meta = json!({"windowId": window.to_string()});
        session.read_file();
    }
    session.meta = json!({});
    assert_eq!(session.read_file(), "allowed");
    assert_eq!(session.gate.conversations.ledgers().count(), 256);
}

#[test]
fn a_chat_in_vs_code_discovers_for_itself_and_forgets_at_a_reset() {
    let chat = |id: &str| json!({"vscode.conversationId": id});
    let mut session = Session { meta: chat("a"), ..Session::new() };
    session.show("files/read_file");
    session.meta = chat("b");
    assert_eq!(session.read_file(), "server-unverified");
    session.meta = chat("a");
    assert_eq!(session.read_file(), "allowed");
    session.handle(Input::ConversationReset);
    assert_eq!(session.read_file(), "server-unverified");
}
