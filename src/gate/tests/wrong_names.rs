//! Wrong names that are guesses, not slips of spelling.

use super::*;

/// A session with a server whose `create_document` would be a harmful stand-in for a read.
fn with_word(discovery: Discovery, deny: &[&str]) -> Session {
    let policy = policy::Policy { deny: globs(deny), ..Default::default() };
    let mut session = Session::with(Settings { discovery, policy, ..Default::default() });
    let schema = json!({"properties": {"file": {}, "title": {}}, "required": ["file"]});
    let names = ["add_heading", "add_table", "copy_document", "create_document", "export_pdf"];
    let names = names.into_iter().chain(["get_document_info", "get_document_text"]);
    let tools = names.map(|name| (name, schema.clone())).collect();
    session.world.servers.insert("word".into(), Server::new(tools));
    session
}

fn read(session: &mut Session, target: &str) -> Option<Refused> {
    session.execute(target, json!({"file": "a"}))
}

#[test]
fn a_guess_gets_the_likeliest_tools_and_no_order() {
    let auto = || with_word(Discovery::Auto, &[]);
    let strict = || with_word(Discovery::Strict, &[]);
    let script = "files.read_file(path: word.read_document(file: 'a'))";
    insta::assert_snapshot!(page([
        read(&mut auto(), "word/read_document"),
        read(&mut auto(), "office/get_text"),
        auto().script(script),
        read(&mut strict(), "word/read_document"),
        strict().script(script),
    ]));
}

#[test]
fn the_right_call_runs_after_one_refusal_and_its_advice() {
    for (discovery, calls) in [(Discovery::Strict, 1), (Discovery::Assist, 0), (Discovery::Auto, 0)]
    {
        for guess in ["word/read_document", "words/read_document", "office/get_document_text"] {
            let mut session = with_word(discovery, &[]);
            let refused = read(&mut session, guess).unwrap();
            assert!(refused.next.len() == calls && !refused.text.contains("Did you mean"));
            session.follow(&refused);
            assert!(read(&mut session, "word/get_document_text").is_none(), "{}", refused.text);
        }
    }
}

#[test]
fn a_denial_lists_the_allowed_tools_of_the_called_server_first() {
    let policy =
        policy::Policy { allow: globs(&["filesystem/*", "files/edit_*"]), ..Default::default() };
    let mut session = Session::with(Settings { policy, ..Default::default() });
    let text = session.call("execute_tool", reading()).unwrap().text;
    assert!(text.contains("It allows: files/edit_*, filesystem/*."), "{text}");
}

#[test]
fn under_assist_only_a_listed_tool_with_declared_keys_runs_unseen() {
    let mut session = with_word(Discovery::Assist, &[]);
    read(&mut session, "word/read_document");
    let guessed = session.execute("word/get_document_text", json!({"file": "a", "page": 1}));
    assert_eq!(rule(guessed), "unknown-parameter");
    assert!(read(&mut session, "word/add_table").is_some() && session.world.ran.is_empty());
}

#[test]
fn a_denied_tool_is_neither_offered_nor_listed() {
    for guess in ["word/read_document", "word/getDocumentText", "office/get_text", "word/sum"] {
        let mut session = with_word(Discovery::Auto, &["word/get_document_*"]);
        let text = read(&mut session, guess).unwrap().text;
        assert!(!text.contains("get_document_") && !text.contains("Did you mean"), "{text}");
    }
}

#[test]
fn strict_shows_one_tool_of_a_server_whose_whole_reply_hosts_would_cut() {
    let mut session = with_word(Discovery::Strict, &[]);
    let tools = (0..1000).map(|n| (format!("tool_{n}"), json!({})));
    let tools = tools.chain([("get_text".into(), json!({}))]).collect();
    session.world.servers.insert("big".into(), Server::new(tools));
    let refused = session.execute("big/read_text", json!({})).unwrap();
    assert!(refused.next.len() == 1 && refused.text.len() < 2500, "{}", refused.text);
    assert_eq!(refused.next[0]["arguments"], showing("big/get_text"));
}

#[test]
fn a_scripts_tools_on_one_small_server_are_shown_by_one_call() {
    let mut session = with_word(Discovery::Strict, &[]);
    let script = "word.add_table(file: 'a')\nword.export_pdf(file: 'a')\nclock.now()";
    let refused = session.script(script).unwrap();
    let shown: Vec<_> = refused.next.iter().map(|call| call["arguments"].clone()).collect();
    assert_eq!(shown, [showing("clock/now"), json!({"mcp_name": "word", "verbose": true})]);
    session.follow(&refused);
    assert!(session.script(script).is_none());
}

#[test]
fn with_nothing_to_offer_a_small_search_of_the_server_is_advised() {
    let mut session = with_word(Discovery::Auto, &["word/*_*"]);
    let refused = read(&mut session, "word/open").unwrap();
    let search = json!({"mcp_name": "word", "query": "open", "limit": 5});
    assert_eq!(refused.next[0]["arguments"], search);
    session.follow(&refused);
    assert!(read(&mut session, "word/open").unwrap().next.is_empty());
}

#[test]
fn strict_answers_a_blind_call_to_a_cached_server_without_starting_it() {
    for (guess, said) in [
        ("word/read_document", "no tool \"read_document\", as of its last run. One of these"),
        ("word/getDocumentText", "Did you mean word/get_document_text?"),
        ("Word/getDocumentText", "Did you mean word/get_document_text?"),
        ("word/get_document_text", "Then retry, with the keys"),
    ] {
        let mut session = with_word(Discovery::Strict, &[]);
        session.world.servers.get_mut("word").unwrap().state = "cached";
        let refused = read(&mut session, guess).unwrap();
        assert!(refused.text.contains(said) && refused.next.len() == 1, "{}", refused.text);
        assert_eq!(session.world.servers["word"].starts, 0, "{guess}");
        session.follow(&refused);
        assert!(read(&mut session, "word/get_document_text").is_none(), "{guess}");
    }
}

#[test]
fn a_tool_that_is_newer_than_the_cache_runs_after_the_advised_call() {
    let mut session = with_word(Discovery::Strict, &[]);
    let word = session.world.servers.get_mut("word").unwrap();
    word.state = "cached";
    word.index.remove("export_pdf");
    let refused = read(&mut session, "word/export_pdf").unwrap();
    session.follow(&refused);
    assert!(read(&mut session, "word/export_pdf").is_none(), "{}", refused.text);
}
