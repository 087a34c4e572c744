use super::*;

fn read(source: &str) -> Script {
    Script::read(source, &Inputs::default()).unwrap()
}

/// The calls that count whatever the servers are.
fn calls(source: &str) -> Vec<String> {
    let certain = read(source).calls.into_iter().filter(|call| call.counts == Counts::Always);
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
        assert!(read(source).calls.is_empty(), "{source}");
    }
}

#[test]
fn an_assignment_that_may_not_have_run_hides_no_call() {
    let script = read("if false:\n    files = 1\nfiles.read(path: 'a')");
    assert_eq!(script.calls[0].counts, Counts::UnlessAbsent);
}

#[test]
fn arguments_are_told_by_kind() {
    let script = read("x | files.edit(1, dry-run: f(a: 1, 2),\n edits: [{old: x}])");
    let arguments = &script.calls[0].arguments;
    assert_eq!((arguments.positional, arguments.named), (2, 2));
    assert_eq!(arguments.outline, r#"{"dry-run":null,"edits":[{"old":null}]}"#);
}

#[test]
fn a_server_or_tool_that_could_be_called_as_a_value_escapes() {
    for source in [
        "f = files\nf.read()",
        "read = files.read\nread(path: 'a')",
        "[files][0].read()",
        "def use(s):\n    s.read()\nuse(files)",
    ] {
        let servers: Vec<_> = read(source).escapes.into_iter().map(|it| it.server).collect();
        assert_eq!(servers, ["files"], "{source}");
    }
    assert!(read("emit(files)").escapes.is_empty());
}

#[test]
fn only_a_literal_template_without_slop_is_harmless() {
    assert_eq!(read("template_render('{{.name}} likes slop', data)").templates, [0; 0]);
    for source in [
        "template_render('{{slop .code}}', data)",
        "template_render('{{sl' + 'op .code}}', data)",
        "render = template_render",
        "template_render_file('page.tmpl', data)",
    ] {
        assert_eq!(read(source).templates, [1], "{source}");
    }
}

#[test]
fn depth_is_no_limit_and_length_is() {
    let nested = format!("{}files.read(){}", "[(".repeat(50_000), ")]".repeat(50_000));
    assert_eq!(calls(&nested), ["files/read:1"]);
    assert!(Script::read(&"1+".repeat(MAX_TOKENS), &Inputs::default()).is_none());
}
