//! What a script's names mean depends on which servers there are, and on its files.

use super::*;

#[test]
fn a_template_file_can_be_rendered_unless_it_could_run_slop() {
    let mut session = Session::new();
    session.show("clock/now");
    let job = "template_render_file('plain', {})\ntemplate_render_file('active', {})";
    session.world.disk =
        [("plain", "Hello {{.name}}"), ("active", "{{slop .code}}"), ("job", job)].into();
    let mut render = |before: &str, path: &str| {
        rule(session.script(&format!("{before}\ntemplate_render_file('{path}', {{}})")))
    };
    assert_eq!([render("clock.now()", "plain"), render("", "absent")], ["allowed"; 2]);
    assert_eq!([render("", "active"), render("clock.now()", "absent")], ["script-unverifiable"; 2]);
    let refused = session.call("run_slop", json!({"file_path": "job"})).unwrap();
    assert!(refused.text.contains("line 2") && !refused.text.contains("line 1"));
}

#[test]
fn a_recipe_can_call_a_tool_that_the_script_only_named() {
    let run = |arguments: Value| rule(Session::new().call("run_slop", arguments));
    let script = "call_tool = files.edit_file";
    assert_eq!(run(json!({"script": script})), "allowed");
    assert_eq!(run(json!({"script": script, "recipe": "batch"})), "script-unverifiable");
}

#[test]
fn llm_is_the_built_in_service_unless_a_server_has_that_name() {
    let policy = || policy::Policy { allow: globs(&["files/*"]), ..Default::default() };
    let mut session = Session::with(Settings { policy: policy(), ..Default::default() });
    assert_eq!(rule(session.script("llm.call(prompt: 'a')")), "allowed");
    let mut session = Session::with(Settings { policy: policy(), ..Default::default() });
    session.world.servers.insert("llm".into(), Server::new(json!({"call": {}})));
    assert_eq!(rule(session.script("llm.call(prompt: 'a')")), "denied");
}

#[test]
fn a_member_that_may_be_a_method_is_a_call_if_the_server_has_such_a_tool() {
    let script = "if 1 > 2:\n    files = {}\nfiles.keys()";
    assert_eq!(rule(Session::new().script(script)), "allowed");
    let mut session = Session::new();
    *session.world.files() = Server::new(json!({"keys": {}}));
    assert_eq!(rule(session.script(script)), "server-unverified");
}

#[test]
fn too_many_template_files_are_given_as_the_reason() {
    let script = |count| {
        (0..count).map(|at| format!("template_render_file('t{at}', {{}})\n")).collect::<String>()
    };
    assert!(Session::new().script(&script(256)).is_none());
    assert!(
        Session::new().script(&script(300)).unwrap().text.contains("more than 256 template files")
    );
}

#[test]
fn a_denied_script_counts_only_its_other_denials() {
    let policy = policy::Policy { deny: globs(&["files/drop*"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Settings::default() });
    let guesses = "files.read_file(pth: 1)\n".repeat(12);
    let denied = |count| (0..count).map(|at| format!("files.drop{at}()\n")).collect::<String>();
    session.execute("files/read_file", json!({"path": "a"}));
    let text = session.script(&(denied(1) + &guesses)).unwrap().text;
    assert!(text.contains("drop0") && !text.contains(" more"), "{text}");
    let text = session.script(&(denied(13) + &guesses)).unwrap().text;
    assert!(text.contains("- and 3 more"), "{text}");
}

#[test]
fn a_script_is_not_advised_to_call_a_custom_tool() {
    let mut session = Session::in_mode(Discovery::Auto);
    session.world.custom_tools.push(json!({"name": "hi", "body": "1"}));
    session.call("search_tools", json!({}));
    assert!(session.script("custom.hi()").unwrap().text.contains("It runs through execute_tool."));
}
