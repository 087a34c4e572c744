//! The arguments at a script's call sites.

use super::*;
use crate::slop::script::Script;

fn check_all(schema: &Value, source: &str, mode: Mode) -> Vec<CheckResult> {
    let (schema, mut budget) = (Schema::new(&schema.to_string()), Budget::default());
    let script = Script::read(source).unwrap();
    script.calls().map(|call| schema.check_script_call(&call, mode, &mut budget)).collect()
}

fn assert_fits(schema: &Value, mode: Mode, rows: &[(&str, Fit)]) {
    for (source, fit) in rows {
        let found = &check_all(schema, source, mode)[0];
        assert_eq!(found.fit(), *fit, "{source}: {}", found.explain());
    }
}

fn tool() -> Value {
    let properties = json!({
        "path": {"type": "string"},
        "limit": {"type": "integer"},
        "mode": {"enum": ["fast", "it's", -1]},
        "edits": {"type": "array", "items": {"properties": {"old": {"type": "string"}}}},
    });
    json!({"properties": properties, "required": ["path"]})
}

#[test]
fn literals_are_judged_as_in_a_call_and_other_values_are_not() {
    let rows = [
        (r"s.t(path: 'a', limit: '7', mode: 'it\'s')", Fit::Fits),
        ("s.t(path: p, limit: 1_000, mode: -1, edits: [e, {old: o}])", Fit::Fits),
        ("s.t(path: 1 + p, limit: 1.5 * 2, mode: 'fa' + 'st', edits: [1][0])", Fit::Fits),
        ("s.t(path: 'a', limit: none, mode: 'slow', mode: 'fast')", Fit::Fits),
        ("s.t(path: none)", Fit::InvalidValue),
        ("s.t(path: ['a'])", Fit::InvalidValue),
        ("s.t(path: 0E0)", Fit::InvalidValue),
        ("s.t(path: p, limit: -1.5)", Fit::InvalidValue),
        ("s.t(path: p, mode: 'quick')", Fit::InvalidValue),
        ("s.t(path: p, edits: [{old: true}])", Fit::InvalidValue),
        ("s.t(path: p, edits: [{'new': n}])", Fit::UnknownKey),
        (r#"s.t(path: p, edits: '[{"new": 1}]')"#, Fit::UnknownKey),
    ];
    assert_fits(&tool(), Mode::Ordinary, &rows);
}

#[test]
fn a_computed_value_cannot_show_that_its_keys_are_declared() {
    let rows = [
        ("s.t(path: p, edits: [{old: o}])", Fit::Fits),
        ("s.t(path: p, edits: e)", Fit::Unchecked),
        ("s.t(path: p, edits: [e])", Fit::Unchecked),
    ];
    assert_fits(&tool(), Mode::EveryKeyDeclared, &rows);
}

#[test]
fn positional_arguments_are_keys_like_any_other() {
    let mut open = tool();
    open["additionalProperties"] = json!(true);
    let rows = [("s.t(1, 2, path: p)", Fit::Fits), ("s.t('a')", Fit::InvalidValue)];
    assert_fits(&open, Mode::Ordinary, &rows);
    assert_fits(&open, Mode::EveryKeyDeclared, &[("x | s.t(path: p)", Fit::UndeclaredKeys)]);
    assert_fits(&tool(), Mode::Ordinary, &[("x | s.t(path: p)", Fit::UnknownKey)]);
    assert_fits(&tool(), Mode::KeysOnly, &[("s.t('a', limit: 1)", Fit::Fits)]);

    let numbered = json!({"properties": {"arg0": {"type": "string"}}, "required": ["arg0", "to"]});
    let rows = [
        ("s.t('a', to: 1)", Fit::Fits),
        ("s.t('a')", Fit::InvalidValue),
        ("s.t([], to: 1)", Fit::InvalidValue),
        ("s.t('a', 'b', to: 1)", Fit::UnknownKey),
    ];
    assert_fits(&numbered, Mode::Ordinary, &rows);
}

#[test]
fn a_lone_positional_argument_is_also_the_input() {
    let mut schema = json!({"properties": {"input": {"type": "string"}, "to": {}}});
    let rows = [
        ("s.t('a')", Fit::Fits),
        ("s.t(['a'])", Fit::InvalidValue),
        ("s.t('a', to: 1)", Fit::UnknownKey),
    ];
    assert_fits(&schema, Mode::EveryKeyDeclared, &rows);
    schema["required"] = json!(["input", "to"]);
    let text = check_all(&schema, "s.t('a')", Mode::Ordinary)[0].explain();
    assert!(text.ends_with("Name each one: s.t(input: …, to: …)."), "{text}");
}

#[test]
fn a_huge_script_is_checked_whole() {
    let source = "s.t(path: 'a', edits: [{old: o}])\n".repeat(30_000) + "s.t(path: p, pth: 1)";
    let mut found = check_all(&tool(), &source, Mode::Ordinary);
    assert_eq!(found.pop().unwrap().fit(), Fit::UnknownKey);
    assert!(found.iter().all(|earlier| earlier.fit() == Fit::Fits));
}

#[test]
fn a_cyclic_schema_spends_the_budget_once_and_starves_no_other() {
    let cyclic = Schema::new(r##"{"anyOf":[{"$ref":"#"},{"$ref":"#"}]}"##);
    let script = Script::read("s.t(k: 1)").unwrap();
    let call = script.calls().next().unwrap();
    let mut budget = Budget::default();
    for _ in 0..2000 {
        cyclic.check_script_call(&call, Mode::Ordinary, &mut budget);
    }
    assert!(budget.is_spent());
    let found =
        Schema::new(&tool().to_string()).check_script_call(&call, Mode::Ordinary, &mut budget);
    assert!(!found.incomplete && found.explain().contains("path (string, required)"));
}
