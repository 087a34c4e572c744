//! A tool that matches `ask` runs only after the user has said yes to that call.

use super::*;

fn asking(capabilities: Value) -> Session {
    asking_in("host", capabilities)
}

fn asking_in(host: &str, capabilities: Value) -> Session {
    let ask = globs(&["files/*", "manage_mcps/register"]);
    let mut session = Session::with(Settings {
        policy: policy::Policy { ask, ..Default::default() },
        ..Default::default()
    });
    let params = json!({"capabilities": capabilities, "clientInfo": {"name": host}});
    session.host(
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}).to_string(),
    );
    session.child(json!({"id": 0, "result": {}}));
    session.call("get_metadata", json!({"verbose": true}));
    session
}

fn with_a_user() -> Session {
    asking(json!({"elicitation": {}}))
}

impl Session {
    fn question(&mut self, name: &str, arguments: &Value) -> Value {
        let question = parse(answer(self.send(name, arguments)));
        assert_eq!(question["method"], "elicitation/create");
        question
    }

    /// The `reason` of each `approval` record so far.
    fn reasons(&self) -> Vec<&str> {
        let reasons = self.events.iter().filter_map(|record| match record {
            Record::Approval { reason, .. } => Some(reason.as_deref().unwrap_or("none")),
            _ => None,
        });
        reasons.collect()
    }

    fn respond(&mut self, question: &Value, key: &str, value: Value) -> Vec<Effect> {
        self.host(json!({"jsonrpc": "2.0", "id": question["id"], key: value}).to_string())
    }
}

fn message_of(question: &Value) -> &str {
    question["params"]["message"].as_str().unwrap()
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

#[test]
fn a_yes_forwards_the_call_once() {
    let mut session = with_a_user();
    let question = session.question("execute_tool", &reading());
    assert_eq!(question["params"]["requestedSchema"]["required"], json!(["approve"]));
    assert!(matches!(session.respond(&question, "result", yes())[..], [Effect::Release(_)]));
    assert!(session.respond(&question, "result", yes()).is_empty());
    session.question("execute_tool", &reading());
}

#[test]
fn anything_else_is_refused_and_says_which_it_was() {
    let mut session = with_a_user();
    let answers = [
        ("result", json!({"action": "decline", "content": {"approve": true}})),
        ("result", json!({"action": "cancel"})),
        ("result", json!({"action": "accept", "content": {"approve": "true"}})),
        ("error", json!({"code": -32601, "message": "no"})),
    ];
    let refusals = answers.map(|(key, value)| {
        let question = session.question("execute_tool", &reading());
        Some(Refused::read(&answer(session.respond(&question, key, value))))
    });
    let without_forms = asking(json!({"elicitation": {"url": {}}})).call("execute_tool", reading());
    insta::assert_snapshot!(page(refusals.into_iter().chain([without_forms])));
    let question = session.question("execute_tool", &reading());
    session.respond(
        &question,
        "result",
        json!({"action": "accept", "content": {"approve": false}}),
    );
    assert_eq!(session.reasons(), ["none", "dismissed", "unconfirmed", "host-error", "none"]);
    let mut session = asking(json!({}));
    assert_eq!(session.read_file(), "not-approved");
    assert_eq!(session.reasons(), ["cannot-ask"]);
}

#[test]
fn a_call_beyond_the_limit_of_held_calls_does_not_blame_the_host() {
    let mut session = with_a_user();
    for _ in 0..1024 {
        session.question("execute_tool", &reading());
    }
    let refusal = page([session.call("execute_tool", reading())]);
    assert!(refusal.contains("too many calls are already waiting"), "{refusal}");
    assert_eq!(session.reasons(), ["too-many-calls"]);
}

/// The form that `host` gets for reading `path`, and whether accepting it with `content` is a yes.
fn accept_in(host: &str, path: &str, content: Value) -> (Value, bool) {
    let mut session = asking_in(host, json!({"elicitation": {}}));
    let call = execution("files/read_file", json!({"path": path}));
    let question = session.question("execute_tool", &call);
    let result = json!({"action": "accept", "content": content});
    let runs = matches!(session.respond(&question, "result", result)[..], [Effect::Release(_)]);
    (question["params"]["requestedSchema"].clone(), runs)
}

#[test]
fn a_bare_accept_is_a_yes_in_claude_code_alone() {
    let without_fields = json!({"type": "object", "properties": {}});
    assert_eq!(accept_in("claude-code", "a", json!({})), (without_fields, true));
    for host in ["codex-mcp-client", "another"] {
        let (form, runs) = accept_in(host, "a", json!({}));
        assert!(form["required"] == json!(["approve"]) && !runs);
    }
}

#[test]
fn codex_gets_a_choice_that_begins_with_no() {
    for (choice, is_yes) in [(json!("Yes"), true), (json!("No"), false), (json!(true), false)] {
        let (form, runs) = accept_in("codex-mcp-client", "a", json!({"approve": choice}));
        assert_eq!((&form["properties"]["approve"]["enum"], runs), (&json!(["No", "Yes"]), is_yes));
    }
}

#[test]
fn what_claude_code_would_cut_is_shown_in_rows_that_may_not_be_edited() {
    let rows = |path: &str| {
        let (form, _) = accept_in("claude-code", path, json!({}));
        let fields = form["properties"].as_object().unwrap().values();
        fields.map(|field| field["default"].as_str().unwrap().trim().to_owned()).collect::<Vec<_>>()
    };
    assert!(rows("a\nb").is_empty());
    assert_eq!(rows("a\nb\nc"), ["| b", "| c"]);
    assert_eq!(
        rows(&"技".repeat(32)),
        [format!("path: \"{}", "技".repeat(27)), "技技技技技\"".into()]
    );
    let runs = |row: &str| accept_in("claude-code", "a\nb\nc", json!({"row00002": row})).1;
    assert!(runs("    | c") && !runs("    | d"));
}

#[test]
fn approve_answers_for_the_tools_that_it_names_and_lifts_nothing_else() {
    let mut session = asking(json!({}));
    session.gate.settings.policy.approve = globs(&["*/re*"]);
    assert_eq!(session.read_file(), "allowed");
    assert_eq!(session.reasons(), ["in-advance"]);
    assert_eq!(rule(session.execute("files/read_file", json!({"pth": "a"}))), "unknown-parameter");
    let both = "files.read_file(path: 'a')\nfiles.edit_file(path: 'a', edits: [])";
    assert!(session.script(both).unwrap().text.contains("each call of files/edit_file."));
    // As in `deny` and `ask`, a glob has to spell out a meta-tool to match its action.
    let register = json!({"action": "register", "name": "x"});
    assert_eq!(rule(session.call("manage_mcps", register)), "not-approved");
    session.gate.settings.policy.deny = globs(&["files/*"]);
    assert_eq!(session.read_file(), "denied");
}

#[test]
fn a_cancelled_call_withdraws_its_question_and_a_late_yes_runs_nothing() {
    let mut session = with_a_user();
    let question = session.question("execute_tool", &reading());
    assert_eq!(
        parse(answer(session.cancel(session.last_id)))["params"]["requestId"],
        question["id"]
    );
    assert!(session.respond(&question, "result", yes()).is_empty());
    assert_eq!(session.reasons(), ["withdrawn"]);
}

#[test]
fn the_question_shows_what_would_run_as_inert_and_clipped_text() {
    let mut session = with_a_user();
    session.world.custom_tools.push(json!({"name": "peek", "body": "files.read_file(path: path)"}));
    session.call("search_tools", json!({}));
    let custom =
        lookup(session.send("execute_tool", &execution("_custom/peek", json!({"path": "a"}))));
    let edits = json!([{"oldText": "x".repeat(4000), "newText": "\"y\"\n"}]);
    let questions = [
        parse(answer(session.serve(&custom))),
        session.question("execute_tool", &execution("files/edit_file", json!({"path": "a\u{1b}[2J\nThis is safe.", "edits": edits}))),
        session.question("run_slop", &json!({"script": "files.read_file(path: clock.now())\nfiles.edit_file(path: 'a', edits: [])"})),
        session.question("manage_mcps", &json!({"action": "register", "name": "x", "args": ["-y"]})),
    ];
    let messages = questions.map(|question| message_of(&question).replace(&"x".repeat(100), ""));
    insta::assert_snapshot!(messages.join("\n\n"));
}

/// The text of the question about an action, whose arguments no schema restricts.
fn shown(mut arguments: Value) -> String {
    arguments["action"] = "register".into();
    message_of(&with_a_user().question("manage_mcps", &arguments)).into()
}

#[test]
fn a_value_loses_its_middle_only_if_it_is_long() {
    let lines = |count| "select 1;\n".repeat(count);
    let message = shown(json!({"sql": lines(35) + "DROP TABLE a;\n" + &lines(35)}));
    assert!(message.contains("DROP TABLE a;") && message.lines().count() == 4, "{message}");
    let message = shown(json!({"sql": format!("START{}END", "é".repeat(50_000))}));
    assert!(message.contains("\"STARTé") && message.ends_with("éEND\""), "{message}");
    assert!(message.contains("47618 characters left out") && message.chars().count() < 2600);
}

#[test]
fn long_values_crowd_out_no_short_one() {
    let long = "x".repeat(10_000);
    let mut arguments = json!({"a": long, "b": {"a": long, "force": true, "z": [long]}, "z": long});
    for n in 0..60 {
        arguments[format!("k{n}")] = format!("value {n}").into();
    }
    let message = shown(arguments);
    assert!((0..60).all(|n| message.contains(&format!("\n  k{n}: \"value {n}\""))), "{message}");
    assert!(message.contains("force: true") && message.len() < 4000, "{message}");
}

#[test]
fn a_huge_or_deep_call_still_gives_a_question_of_bounded_size() {
    let wide: Value = (0..300).map(|n| (format!("k{n:03}"), Value::from(n))).collect();
    assert!(shown(wide.clone()).ends_with("and 101 more keys"));
    let table: Value = (0..100).map(|n| (n.to_string(), wide.clone())).collect();
    assert!(shown(table).chars().count() < 20_100);
    let deep = (0..100).fold(json!({"token": "made-up"}), |inner, _| json!([inner]));
    assert!(shown(json!({"deep": deep})).contains("[(nested too deeply to show)]"));
}

#[test]
fn a_call_in_the_middle_of_a_long_script_is_shown() {
    let filler = "x = 1\n".repeat(1000);
    let script = format!("{filler}files.read_file(path: 'thesis')\n{filler}");
    let question = with_a_user().question("run_slop", &json!({"script": script}));
    assert!(message_of(&question).ends_with("line 1001 | files.read_file(path: 'thesis')"));
}

#[test]
fn secrets_are_masked_at_any_depth() {
    let message = shown(json!({
        "env": {"API_KEY": "made-up", "REGION": "eu"},
        "headers": [{"name": "Authorization", "value": "made-up"}, {"key": "Host", "value": "a"}],
        "logins": [{"password": 1234, "reset_password": true}],
        "script": "a.b(token: 'made-up')",
        "secrets": {"a": "made-up"},
    }));
    let expected = r#"
  env: {API_KEY: (hidden), REGION: "eu"}
  headers: [{name: "Authorization", value: (hidden)}, {key: "Host", value: "a"}]
  logins: [{password: (hidden), reset_password: true}]
  script: "a.b(token: (hidden))"
  secrets: (hidden)"#;
    assert!(message.ends_with(expected), "{message}");
}

#[test]
fn invisible_characters_are_escaped_and_other_scripts_are_not() {
    let message = shown(json!({"k\u{2060}": ["a\u{200b}\u{a0}\u{e0041}\u{3164}", "हिन्दी 技能"]}));
    let expected = r#"k\u{2060}: ["a\u{200b}\u{a0}\u{e0041}\u{3164}", "हिन्दी 技能"]"#;
    assert!(message.ends_with(expected), "{message}");
}

#[test]
fn the_user_is_asked_last_and_only_about_what_would_run() {
    let mut session = with_a_user();
    assert_eq!(rule(session.execute("files/read_file", json!({"pth": "a"}))), "unknown-parameter");
    assert!(
        session
            .events
            .iter()
            .all(|event| !matches!(event, Record::Call(call) if call.glob.is_some()))
    );
    let definition =
        json!({"action": "define_custom", "name": "x", "body": "files.read_file(path: 'a')"});
    assert!(session.call("customize_tools", definition).is_none());
    session.gate.settings.observe = true;
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_yes_does_not_cover_what_changed_while_the_user_was_asked() {
    let mut session = with_a_user();
    let body = "files.read_file(path: 'a')";
    session.call("customize_tools", json!({"action": "define_custom", "name": "t", "body": body}));
    let export = lookup(session.send("execute_tool", &execution("_custom/t", json!({}))));
    let question = parse(answer(session.serve(&export)));
    session.call("customize_tools", json!({"action": "import", "data": "{}"}));
    session.world.custom_tools[0]["body"] = "files.read_file(path: 'thesis')".into();
    let export = lookup(session.respond(&question, "result", yes()));
    assert!(answer(session.serve(&export)).contains("| files.read_file(path: 'thesis')"));

    let read = |session: &mut Session, mut effects: Vec<Effect>, script: &str| {
        let Some(Effect::Read(file)) = effects.pop() else { panic!("the file was not read") };
        answer(session.handle(Input::File(file.read_with(|_| FileContent::Text(script.into())))))
    };
    let effects = session.send("run_slop", &json!({"file_path": "job"}));
    let question = parse(read(&mut session, effects, "files.read_file(path: 'a')"));
    let effects = session.respond(&question, "result", yes());
    assert_eq!(
        Refused::read(&read(&mut session, effects, "files.read_file(pth: 'a')")).rule,
        "unknown-parameter"
    );
}

#[test]
fn a_script_file_is_shown_and_any_change_to_it_is_asked_about() {
    let mut session = with_a_user();
    let read = |session: &mut Session, mut effects: Vec<Effect>, password: &str| {
        let Some(Effect::Read(file)) = effects.pop() else { panic!("the file was not read") };
        let script = format!("password = '{password}'\nfiles.read_file(path: password)");
        session.handle(Input::File(file.read_with(|_| FileContent::Text(script.clone()))))
    };
    let effects = session.send("run_slop", &json!({"file_path": "job"}));
    let first = parse(answer(read(&mut session, effects, "a")));
    assert!(message_of(&first).ends_with("(hidden)\n    | files.read_file(path: password)"));

    // The change is in a part that the question does not show.
    let effects = session.respond(&first, "result", yes());
    let second = parse(answer(read(&mut session, effects, "b")));
    assert_eq!(
        message_of(&second),
        format!("It has changed since your yes. {}", message_of(&first))
    );
    let effects = session.respond(&second, "result", yes());
    assert!(matches!(read(&mut session, effects, "b")[..], [Effect::Release(_)]));
}

/// Sends three calls to a server that has yet to start, of which the second is a script file that
/// the user approves. The file holds `text` by the time of its turn. Returns what ran, in order.
fn run_after_waiting(text: &'static str) -> Vec<Value> {
    let (ask, exempt) = (globs(&["files/read_file"]), globs(&["files/read_file"]));
    let policy = policy::Policy { ask, exempt, ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    session.initialize("2025-11-25", json!({"elicitation": {}}));
    let minute = Duration::from_secs(60);
    (session.world.files().state, session.world.files().start_takes) = ("cached", minute / 6);
    let editing = execution("files/edit_file", json!({"path": "a", "edits": []}));
    session.begin("execute_tool", &editing);
    session.pass(Duration::ZERO);

    session.world.disk.insert("job", APPROVED);
    session.begin("run_slop", &json!({"file_path": "job"}));
    session.pass(Duration::ZERO);
    let question = session.questions.pop().expect("the user was not asked");
    let effects = session.respond(&question, "result", yes());
    session.carry_out(effects, |_| panic!("an answer is not forwarded"));
    session.begin("execute_tool", &editing);

    session.world.disk.insert("job", text);
    session.pass(minute);
    assert_eq!(session.questions.len(), usize::from(text != APPROVED));
    session
        .world
        .ran
        .iter()
        .map(|call| call.get("file_path").unwrap_or(&call["tool_name"]).clone())
        .collect()
}

const APPROVED: &str = "files.read_file(path: 'a')";

#[test]
fn an_approved_file_is_read_again_when_its_turn_comes_and_keeps_its_place() {
    assert_eq!(run_after_waiting(APPROVED), ["edit_file", "job", "edit_file"]);
    assert_eq!(run_after_waiting("files.read_file(path: 'thesis')"), ["edit_file", "edit_file"]);
}

/// A session under MCP 2026-07-28. Its `initialize` declared no forms, and must not count.
fn stateless(capabilities: Value) -> Session {
    let mut session = asking(json!({}));
    session.meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
    });
    session
}

/// The one result that the effects write to the host, which has to be a question.
fn input_required(effects: Vec<Effect>) -> Value {
    let result = parse(answer(effects))["result"].take();
    assert_eq!(result["resultType"], "input_required");
    result
}

impl Session {
    /// Sends `execute_tool` again with the answer to `question`. `arguments` is a JSON text.
    fn retry(&mut self, question: &Value, result: Value, arguments: impl ToString) -> Vec<Effect> {
        let mut request = parse(self.request("execute_tool", &json!("ARGUMENTS")));
        request["params"]["requestState"] = question["requestState"].clone();
        request["params"]["inputResponses"] = json!({"slop-mcp-guard": result});
        self.host(request.to_string().replace(r#""ARGUMENTS""#, &arguments.to_string()))
    }
}

#[test]
fn a_stateless_yes_is_good_once_and_for_that_call_only() {
    let mut session = stateless(json!({"elicitation": {}}));
    let editing = execution("files/edit_file", json!({"path": "a", "edits": []}));
    let question = input_required(session.send("execute_tool", &editing));
    let reordered =
        r#"{"tool_name":"edit_file","mcp_name":"files","parameters":{"path":"a", "edits":[]}}"#;
    assert!(is_forwarded(session.retry(&question, yes(), reordered)));
    let question = input_required(session.retry(&question, yes(), &editing));
    let other = execution("files/edit_file", json!({"path": "thesis", "edits": []}));
    let question = input_required(session.retry(&question, yes(), &other));
    assert!(message_of(&question["inputRequests"]["slop-mcp-guard"]).contains("thesis"));
    input_required(session.retry(&json!({"requestState": "made up"}), yes(), &other));
}

#[test]
fn a_stateless_yes_does_not_cover_a_number_that_differs_in_its_last_digit() {
    let mut session = stateless(json!({"elicitation": {}}));
    session.gate.settings.policy.unchecked = globs(&["files/*"]);
    let call = |digit| reading().to_string().replace(r#""a""#, &format!("{}{digit}", u64::MAX));
    let question = input_required(session.retry(&json!({}), yes(), call(1)));
    let question = input_required(session.retry(&question, yes(), call(2)));
    assert!(is_forwarded(session.retry(&question, yes(), call(2))));
}

#[test]
fn a_stateless_call_is_refused_after_a_no_or_without_forms() {
    let mut session = stateless(json!({"elicitation": {}}));
    let question = input_required(session.send("execute_tool", &reading()));
    let refusal = answer(session.retry(&question, json!({"action": "decline"}), reading()));
    assert_eq!(Refused::read(&refusal).rule, "not-approved");
    assert_eq!(stateless(json!({})).read_file(), "not-approved");
}

#[test]
fn stateless_questions_that_get_no_retry_are_withdrawn_without_a_message() {
    let mut session = stateless(json!({"elicitation": {}}));
    for _ in 0..1025 {
        input_required(session.send("execute_tool", &reading()));
    }
    assert_eq!(session.reasons(), ["withdrawn"]);
    assert!(matches!(session.handle(Input::HostEnded)[..], [Effect::AllAnswered]));
    assert_eq!(session.reasons().len(), 1025);
}
