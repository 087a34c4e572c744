use super::limits::{MAX_NAME_BYTES, MAX_NAMES, MAX_NESTING};
use super::*;
use crate::wire::json::Json;

fn read(source: &str) -> Script {
    Script::read(source).unwrap()
}

/// The calls that count whatever the servers are.
fn calls(source: &str) -> Vec<String> {
    let script = read(source);
    let certain = script.calls().filter(|call| call.condition == CountsAsServer::Always);
    certain.map(|call| format!("{}:{}", call.target, call.line)).collect()
}

#[test]
fn a_call_is_found_wherever_an_expression_fits() {
    for source in [
        "my-files?.read-file()",
        "x = [1, {k: (my-files) . read-file ()}]",
        "(my-files.read-file)(path: 'a')",
        "def f(x = my-files.read-file()):\n    return x",
        "map([1], x -> my-files.read-file(path: x))",
        "my-files = my-files.read-file()",
        "s = \"\"\" \" my-files.read-file()",
        "x = 1my-files.read-file()",
    ] {
        assert_eq!(calls(source), ["my-files/read-file:1"], "{source}");
    }
    assert_eq!(calls("s = 'unclosed\nfiles.read()"), ["files/read:2"]);
    assert_eq!(calls("for files in [1]:\n    emit(files)\nfiles.read()"), ["files/read:3"]);
}

#[test]
fn text_and_local_names_are_not_calls() {
    for source in [
        "# files.read()",
        "emit('files.read() \\' files.read()')",
        "s = 'a\\\nfiles.read()'",
        "emit(1)\0files.read()",
        "files = ['a']\nfiles.append('b')",
        "def f(files):\n    return files.keys()",
        "for files in rows:\n    files.get('a')",
        "map(rows, files -> files.upper())",
        "r = {files: 1}\nr.files.get('a')",
    ] {
        assert!(read(source).calls().next().is_none(), "{source}");
    }
}

#[test]
fn an_assignment_that_may_not_have_run_hides_no_call() {
    let script = read("if false:\n    files = 1\nfiles.read(path: 'a')");
    assert_eq!(script.calls().next().unwrap().condition, CountsAsServer::UnlessAbsent);
}

#[test]
fn arguments_are_told_by_kind() {
    let script =
        read("x | files.edit(1, -2_500.5, 1e15, 1e999, dry-run: f(a: 1, 2),\n edits: [{old: x}])");
    let arguments = script.calls().next().unwrap().arguments;
    assert_eq!(arguments.positional, "[0E0,1,-2500.5,1e15,0E0]");
    assert_eq!(arguments.named, r#"{"dry-run":0E0,"edits":[{"old":0E0}]}"#);
}

#[test]
fn a_server_or_tool_that_could_be_called_as_a_value_is_an_indirect_use() {
    for source in [
        "f = files\nf.read()",
        "read = files.read\nread(path: 'a')",
        "[files][0].read()",
        "def use(s):\n    s.read()\nuse(files)",
    ] {
        let servers: Vec<_> =
            read(source).indirect_uses.into_iter().map(|used| used.server).collect();
        assert_eq!(servers, ["files"], "{source}");
    }
    assert!(read("emit(files)").indirect_uses.is_empty());
}

#[test]
fn only_a_literal_template_without_slop_is_harmless() {
    assert_eq!(
        read("template_render('{{.name}} likes slop', data)").unverifiable_templates,
        [0; 0]
    );
    for source in [
        "template_render('{{slop .code}}', data)",
        "template_render('{{sl' + 'op .code}}', data)",
        "render = template_render",
        "template_render_file(name + '.tmpl', data)",
    ] {
        assert_eq!(read(source).unverifiable_templates, [1], "{source}");
    }
}

#[test]
fn a_template_that_the_caller_passes_is_not_judged_by_a_later_assignment() {
    for schema in [r#"{"required":["t"]}"#, r#"{"properties":{"t":{}}}"#] {
        let schema = Json::parse(schema).unwrap();
        let body = Script::read_body("template_render(t, {})\nt = 'plain'", schema).unwrap();
        assert_eq!(body.unverifiable_templates, [1]);
    }
}

#[test]
fn each_limit_is_named_once_it_is_passed() {
    let check = |limit, error, source: fn(usize) -> String| {
        let error_at = |size| Script::read(&source(size)).err();
        assert_eq!([error_at(limit), error_at(limit + 1)], [None, Some(error)]);
        assert!(error.to_string().contains(&limit.to_string()), "{error}");
    };
    check(MAX_TOKENS, SizeError::Tokens, |size| "+".repeat(size));
    check(MAX_NESTING, SizeError::Nesting, |size| "[".repeat(size));
    check(MAX_NESTING, SizeError::Nesting, |size| "x -> ".repeat(size));
    check(MAX_NAME_BYTES, SizeError::LongName, |size| "x".repeat(size));
    check(MAX_NAMES, SizeError::Names, |size| "===USE: a===".repeat(size));
    check(MAX_NAMES, SizeError::Names, |size| (0..size).map(|n| format!("v{n}=v{n}\n")).collect());
    check(MAX_TOOLS, SizeError::Tools, |size| {
        (0..size).map(|n| format!("s.t{n}() s.t{n}()\n")).collect()
    });
}

#[test]
fn a_name_that_is_bound_again_in_a_block_stays_bound_after_it() {
    assert!(read("files = 1\nif x:\n    files = 2\nfiles.read()").calls().next().is_none());
}

#[test]
fn a_custom_tools_keys_are_its_own_names_however_many_there_are() {
    let filler: String = (0..2 * MAX_NAMES).map(|n| format!(r#""k{n}":{{}},"#)).collect();
    let schema = format!(r#"{{"properties":{{{filler}"db":{{}}}},"required":["files"]}}"#);
    let schema = Json::parse(&schema).unwrap();
    let body = Script::read_body("args.one() files.two() db.three() web.four()", schema).unwrap();
    let found: Vec<_> = body.calls().map(|call| (call.target.server, call.condition)).collect();
    assert_eq!(
        found,
        [("db".into(), CountsAsServer::UnlessAbsent), ("web".into(), CountsAsServer::Always)]
    );
}

#[test]
fn a_path_in_a_variable_is_kept_once() {
    let script = read(&format!("page = 'a'\n{}", "template_render_file(page, data)\n".repeat(3)));
    assert_eq!(script.template_files, [TemplateFile { path: "a".into(), line: 2 }]);
}

#[test]
fn a_template_file_is_reported_where_its_path_is_known() {
    for source in [
        "template_render_file('pages/a.tmpl', data)",
        "template_render_file('pages/' + 'a.tmpl', data)",
        "'pages/a.tmpl' | template_render_file(data)",
        "print(title, 'pages/a.tmpl' | template_render_file(data))",
        "return 'pages/a.tmpl' | template_render_file(data)",
        "emit(template_render_file(page, data))\npage = 'pages/a.tmpl'",
    ] {
        let script = read(source);
        assert_eq!(script.template_files, [TemplateFile { path: "pages/a.tmpl".into(), line: 1 }]);
        assert!(script.unverifiable_templates.is_empty(), "{source}");
    }
    assert!(template_runs_slop("a {{- if .b}}{{ .code |\n slop }}{{end}}"));
    assert!(!template_runs_slop("slop {{ .slop }} {{/* slop */}} {{ print \"slop\" }}"));
    assert!(!template_runs_slop("slop.md has {{ .count }} lines"));
}

#[test]
fn a_used_module_hides_a_server_only_in_main() {
    let source = "===SOURCE: files===\ndef save():\n    files.write()\n";
    assert_eq!(
        calls(&format!("{source}===USE: files===\n===MAIN===\nfiles.save()")),
        ["files/write:3"]
    );
}

#[test]
fn a_module_goes_by_its_sources_name_also_where_it_is_used_by_id() {
    let modules = "===SOURCE: co/helpers@2===\nid: 'co/files@v1'\n---\n===USE: co/files@v1===";
    assert_eq!(
        calls(&format!("{modules}\n===MAIN===\nhelpers.one() files.two()")),
        ["files/two:6"]
    );
}

#[test]
fn only_a_sources_last_uses_line_binds_names() {
    let source = "===SOURCE: a===\nuses: {files: 'x'}\nuses: {db: 'x'}\n---\ndb.one() files.two()";
    assert_eq!(calls(source), ["files/two:5"]);
}

#[test]
fn llm_is_a_server_unless_the_list_lacks_it() {
    let script = read("llm.train(model: 'a')");
    assert_eq!(script.calls().next().unwrap().condition, CountsAsServer::UnlessAbsent);
    assert_eq!(read("m = llm\nm.train()").indirect_uses[0].condition, CountsAsServer::UnlessAbsent);
}

#[test]
fn a_recipe_can_call_what_the_script_only_named() {
    let source = "call_tool = files.write";
    assert!(read(source).indirect_uses.is_empty());
    assert_eq!(Script::read_before_recipe(source).unwrap().indirect_uses[0].server, "files");
    let settings = "interval = 5\nstore_set('interval', interval)";
    assert!(Script::read_before_recipe(settings).unwrap().indirect_uses.is_empty());
}

#[test]
fn indirect_uses_past_their_limit_are_refused_unseen() {
    let names: String = (0..2 * MAX_INDIRECT_USES).map(|n| format!("v{n} v{n} ")).collect();
    let uses = read(&format!("{names}\n[files][0].read()")).indirect_uses;
    assert_eq!(uses.len(), MAX_INDIRECT_USES + 1);
    assert_eq!(uses[MAX_INDIRECT_USES].condition, CountsAsServer::Always);
}
