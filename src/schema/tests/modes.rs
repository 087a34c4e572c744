use super::*;

fn check(schema: &Schema, parameters: Value, mode: Mode) -> CheckResult {
    schema.check_call(Json::parse(&parameters.to_string()).unwrap(), mode, &mut Budget::default())
}

fn schema() -> Schema {
    let properties = json!({
        "path": {"type": "string"},
        "any": {},
        "labels": {"additionalProperties": {"type": "string"}},
        "rows": {"items": {"properties": {"a": {}}}},
    });
    let root =
        json!({"properties": properties, "required": ["path"], "additionalProperties": true});
    Schema::new(&root.to_string())
}

#[test]
fn where_every_key_has_to_be_declared_an_open_schema_excuses_none() {
    for (mut parameters, path) in [
        (json!({"preview": true}), "preview"),
        (json!({"labels": {"team": "a"}}), "labels.team"),
        (json!({"any": [[{"deep": 1}]]}), "any[0][0].deep"),
        (json!({"rows": [{"a": {"b": 1}}]}), "rows[0].a.b"),
    ] {
        parameters["path"] = json!("a");
        assert_eq!(check(&schema(), parameters.clone(), Mode::Ordinary).fit(), Fit::Fits);
        let found = check(&schema(), parameters, Mode::EveryKeyDeclared);
        assert_eq!(found.fit(), Fit::UndeclaredKeys);
        assert!(found.faults.is_empty() && found.explain().ends_with(&format!(": {path}.")));
    }
}

#[test]
fn a_misfit_is_told_from_an_undeclared_key() {
    let fit = |parameters| check(&schema(), parameters, Mode::EveryKeyDeclared).fit();
    assert_eq!(fit(json!({"path": "{\"a\":1}", "any": [1, {}], "rows": [{"a": 1}]})), Fit::Fits);
    assert_eq!(fit(json!({"preview": true})), Fit::InvalidValue);
    assert_eq!(fit(json!({"preview": true, "rows": [{"b": 1}]})), Fit::UnknownKey);
}

#[test]
fn a_tool_without_a_schema_declares_no_key() {
    let fit = |parameters| check(Schema::absent(), parameters, Mode::EveryKeyDeclared).fit();
    assert_eq!([fit(json!({})), fit(json!({"a": 1}))], [Fit::Fits, Fit::UndeclaredKeys]);
}

#[test]
fn a_spent_budget_vouches_for_nothing() {
    let cyclic = Schema::new(r##"{"required":["a"],"anyOf":[{"$ref":"#"},{"$ref":"#"}]}"##);
    assert_eq!(check(&cyclic, json!({"a": 1}), Mode::EveryKeyDeclared).fit(), Fit::Unchecked);
}

#[test]
fn where_only_keys_are_checked_values_are_not() {
    let fit = |parameters| check(&schema(), parameters, Mode::KeysOnly).fit();
    assert_eq!([fit(json!({})), fit(json!({"path": []}))], [Fit::Fits, Fit::Fits]);
    assert_eq!(fit(json!({"Path": "a"})), Fit::UnknownKey);
}
