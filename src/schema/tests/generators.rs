//! Schemas that misstate their server, as real generators write them.

use super::*;

fn assert_all_pass(schema: Value, values: Value) {
    for value in values.as_array().unwrap() {
        assert_eq!(faults(schema.clone(), value.clone()), "", "{value} for {schema}");
    }
}

fn closed(key: &str) -> Value {
    json!({"type": "object", "properties": {key: {}}})
}

#[test]
fn an_unannotated_python_parameter_takes_any_value() {
    assert_all_pass(json!({"title": "v", "type": "string"}), json!([false, 5, [1], {"a": 1}, "x"]));
    assert_eq!(faults(json!({"title": "V", "type": "string"}), json!(false)), "wrong-type v");
    assert_eq!(faults(json!({"title": "v", "type": "integer"}), json!([])), "wrong-type v");
    let required =
        json!({"properties": {"a": {"title": "a", "type": "string"}}, "required": ["a"]});
    assert_eq!(faults(required.clone(), json!({"a": null})), "");
    assert_eq!(faults(required, json!({})), "missing v.a");
}

#[test]
fn a_keys_own_default_passes() {
    for (mut schema, default, other) in [
        (json!({"enum": ["s", "ms"]}), json!("N/A"), json!("h")),
        (json!({"type": "string"}), json!(5), json!(6)),
        (json!({"type": "integer"}), json!(""), json!("x")),
        (json!({"items": {"enum": ["a"]}}), json!(["all"]), json!(["all", "all"])),
        (json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), json!([]), json!([1])),
        (json!({"$ref": "#/$defs/a%20point"}), json!({"y": 1}), json!({"y": 2})),
        (json!({"required": ["a"]}), json!({}), json!({"b": 1})),
    ] {
        schema["default"] = default.clone();
        assert_eq!(faults(schema.clone(), default), "", "{schema}");
        assert_ne!(faults(schema.clone(), other), "", "{schema}");
    }
}

#[test]
fn an_enum_that_its_own_type_rules_out_disables_only_itself() {
    let list = json!({"type": "array", "items": {"type": "string"}, "enum": ["co2", "noise"]});
    assert_all_pass(list.clone(), json!([["co2"], []]));
    assert_eq!(faults(list.clone(), json!("co2")), "wrong-type v");
    assert_eq!(faults(list, json!([{}])), "wrong-type v[]");
    assert_all_pass(json!({"type": "integer", "enum": ["1", "2"]}), json!([1, "2"]));
    assert_all_pass(json!({"type": "string", "enum": [1, 2]}), json!([1, "2"]));
    assert_all_pass(json!({"type": "boolean", "enum": ["True", "False"]}), json!([true]));
    assert_all_pass(json!({"items": {"type": ["string", "null"], "enum": ["a"]}}), json!([[null]]));
    assert_eq!(faults(json!({"type": "string", "enum": ["a", 1]}), json!("b")), "not-allowed v");
}

#[test]
fn a_read_only_key_is_the_servers_to_fill_in() {
    let id = json!({"allOf": [{"type": "string", "readOnly": true}]});
    let schema = json!({"properties": {"id": id, "name": {}}, "required": ["id", "name"]});
    assert_all_pass(schema.clone(), json!([{"name": 1}, {"name": 1, "id": "a"}]));
    assert_eq!(faults(schema, json!({"id": "a"})), "missing v.name");
}

#[test]
fn a_discriminator_without_alternatives_has_keys_that_were_not_published() {
    let mut base =
        json!({"properties": {"petType": {}}, "discriminator": {"propertyName": "petType"}});
    assert_all_pass(base.clone(), json!([{"petType": "dog", "bark": true}]));
    assert_eq!(faults(base.clone(), json!({"pet_type": "dog"})), "unknown v.pet_type");
    base["oneOf"] = json!([closed("bark")]);
    assert_eq!(faults(base, json!({"purr": true})), "unknown v.purr");
}

#[test]
fn a_branch_that_may_not_apply_does_not_close_a_child() {
    let branch = json!({"properties": {"child": closed("a")}});
    for mut schema in [
        json!({"if": {"required": ["kind"]}, "then": branch}),
        json!({"if": branch}),
        json!({"allOf": [{"if": {}, "else": branch}]}),
        json!({"dependentSchemas": {"kind": branch}}),
        json!({"anyOf": [branch, {"required": ["kind"]}]}),
    ] {
        schema["properties"] = json!({"kind": {}, "child": {"type": "object"}});
        assert_all_pass(schema.clone(), json!([{"kind": 1, "child": {"b": 1}}]));
        // If only the branch declares `child`, sending `child` implies that the branch applies.
        schema["properties"] = json!({"kind": {}});
        assert_eq!(faults(schema, json!({"kind": 1, "child": {"b": 1}})), "unknown v.child.b");
    }
    let rows = json!({"type": "array", "if": {"minItems": 9}, "then": {"items": closed("a")}});
    assert_all_pass(rows, json!([[{"b": 1}]]));
}

#[test]
fn booleans_and_numbers_pass_as_pydantic_reads_them() {
    let boolean = json!({"type": "boolean"});
    assert_all_pass(boolean.clone(), json!(["True", "FALSE", "yes", "off", "1", 1, 0, 1.0]));
    assert_all_pass(json!({"anyOf": [boolean, {"type": "null"}]}), json!(["True", 0]));
    for wrong in [json!(2), json!("maybe"), json!(""), json!([true])] {
        assert_eq!(faults(boolean.clone(), wrong), "wrong-type v");
    }
    assert_eq!(faults(json!({"const": true}), json!("False")), "not-allowed v");
    assert_all_pass(json!({"type": "integer"}), json!(["07", "+7", " 7 "]));
    assert_eq!(faults(json!({"type": "integer"}), json!(".5")), "wrong-type v");
}

#[test]
fn a_twin_of_a_declared_key_is_refused_in_an_open_object() {
    let with = |keyword: &str, value: Value| json!({"properties": {"dryRun": {}, "id": {}}, keyword: value});
    for open in [json!(true), json!({})] {
        let schema = with("additionalProperties", open);
        for twin in ["dry_run", "dry-run", "DryRun", "DRY_RUN"] {
            assert_eq!(faults(schema.clone(), json!({twin: 1})), format!("unknown v.{twin}"));
        }
        assert_all_pass(schema.clone(), json!([{"dryRuns": 1, "_id": 1, "other": 1}]));
        let or_null = json!({"anyOf": [schema, {"type": "null"}]});
        assert_eq!(faults(or_null, json!({"dry_run": 1})), "unknown v.dry_run");
        assert_all_pass(json!({"anyOf": [schema, {"type": "object"}]}), json!([{"dry_run": 1}]));
    }
    assert_all_pass(with("patternProperties", json!({"^[A-Z_]+$": {}})), json!([{"DRY_RUN": 1}]));
    assert_all_pass(with("additionalProperties", json!({"type": "integer"})), json!([{"ID": 1}]));
}

#[test]
fn a_python_tool_without_parameters_takes_no_key() {
    let fit = |title: &str, parameters| {
        check_result(&json!({"properties": {}, "title": title, "type": "object"}), parameters).fit()
    };
    assert_eq!(fit("tArguments", r#"{"dry_run":true}"#), Fit::UnknownKey);
    assert_eq!(fit("tArguments", "{}"), Fit::Fits);
    assert_eq!(fit("Anything", r#"{"dry_run":true}"#), Fit::Fits);
}

#[test]
fn a_branch_that_wants_a_string_hides_no_guess() {
    let guess = json!({"a": 1, "b": [1]});
    for string in [
        json!({"type": "string"}),
        json!({"format": "uri"}),
        json!({"type": "string", "properties": {"b": {}}}),
        json!({"type": "object", "additionalProperties": {"type": "string"}}),
    ] {
        assert_eq!(faults(json!({"anyOf": [closed("a"), string]}), guess.clone()), "unknown v.b");
    }
    let branch = json!({"properties": {"child": {"type": "string"}}});
    for mut schema in
        [json!({"if": {}, "then": branch}), json!({"anyOf": [branch, {"required": ["child"]}]})]
    {
        schema["properties"] = json!({"child": closed("a")});
        assert_eq!(faults(schema, json!({"child": guess})), "unknown v.child.b");
    }
}

#[test]
fn json_in_a_string_that_may_be_text_is_judged_only_if_it_uses_the_objects_keys() {
    let either = json!({"anyOf": [closed("dryRun"), {"type": "string"}]});
    assert_eq!(faults(either.clone(), json!(r#"{"dryRun":1,"b":1}"#)), "unknown v.b");
    assert_eq!(faults(either.clone(), json!(r#"{"dry_run":1}"#)), "unknown v.dry_run");
    assert_all_pass(either, json!([r#"{"name":"a file's text"}"#, r#"{"dryRun":1}"#, "{ text"]));
}
