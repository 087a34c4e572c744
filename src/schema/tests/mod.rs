mod generators;
mod modes;
mod scripts;
mod signatures;
mod standard;

use serde_json::{Value, json};

use super::*;

fn check_result(schema: &Value, parameters: &str) -> CheckResult {
    Schema::new(&schema.to_string()).check_call(
        Json::parse(parameters).unwrap(),
        Mode::Ordinary,
        &mut Budget::default(),
    )
}

/// The faults of `{"v": value}`, where `v` has this schema.
fn faults(schema: Value, value: Value) -> String {
    let point = json!({"properties": {"x": {"type": "number"}}});
    let root = json!({"properties": {"v": schema}, "$defs": {"a point": point}});
    let found = check_result(&root, &json!({"v": value}).to_string());
    assert!(!found.incomplete);
    let show = |fault: &ParameterFault| format!("{} {}", fault.kind, fault.key);
    found.faults.iter().map(show).collect::<Vec<_>>().join(", ")
}

#[test]
fn an_object_that_declares_keys_is_closed() {
    let with = |more: Value| {
        let mut schema = json!({"properties": {"a": {}}});
        schema.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        faults(schema, json!({"a": 1, "b": 2}))
    };
    assert_eq!(with(json!({})), "unknown v.b");
    assert_eq!(with(json!({"additionalProperties": {"type": "string"}})), "wrong-type v.b");
    for opening in [
        json!({"additionalProperties": true}),
        json!({"patternProperties": {"^x": {}}}),
        json!({"required": ["b"]}),
        json!({"allOf": [{"properties": {"b": {}}}]}),
        json!({"oneOf": [{"properties": {"b": {}}}, {"properties": {"c": {}}}]}),
        json!({"if": {}, "else": {"properties": {"b": {}}}}),
        json!({"$ref": "https://example.com/elsewhere"}),
    ] {
        assert_eq!(with(opening.clone()), "", "{opening}");
    }
    assert_eq!(faults(json!({"type": "object"}), json!({"b": 2})), "");
    assert_eq!(faults(json!({"additionalProperties": false}), json!({"b": 2})), "unknown v.b");
}

#[test]
fn a_branch_that_the_call_has_chosen_closes_the_objects_in_it() {
    let option = |key: &str| json!({"properties": {key: {}}});
    let branch = |key| json!({"properties": {"one": option(key), "many": {"items": option(key)}}});
    let is_b = json!({"properties": {"kind": {"const": "b"}}});
    let schema = json!({
        "properties": {"kind": {}, "one": {}, "many": {"type": "array"}},
        "allOf": [{"if": is_b, "then": branch("label"), "else": branch("size")}],
    });
    let or_null = json!({"anyOf": [schema, {"type": "null"}]});
    for (value, expected) in [
        (json!({"kind": "b", "one": {"label": 1}, "many": [{"label": 1}]}), ""),
        (json!({"kind": "b", "one": {"labels": 1}}), "unknown v.one.labels"),
        (json!({"kind": "b", "many": [{"labels": 1}]}), "unknown v.many[].labels"),
        (json!({"kind": "a", "one": {"sizes": 1}}), "unknown v.one.sizes"),
        // These calls do not decide the `if`, so neither branch restricts the keys.
        (json!({"one": {"labels": 1}}), ""),
        (json!({"kind": 7, "one": {"labels": 1}}), ""),
    ] {
        assert_eq!(faults(schema.clone(), value.clone()), expected, "{value}");
        assert_eq!(faults(or_null.clone(), value.clone()), expected, "{value}");
    }
    let by_pattern = json!({"properties": {"kind": {"pattern": "^b"}}});
    let unsettled = json!({"properties": {"one": {}}, "if": by_pattern, "then": branch("label")});
    assert_eq!(faults(unsettled, json!({"kind": "a", "one": {"labels": 1}})), "");
}

#[test]
fn a_constant_list_or_object_chooses_a_branch_only_if_it_is_equal() {
    for (constant, other) in [(json!(["a"]), json!(["b"])), (json!({"a": 1}), json!({"a": 2}))] {
        let schema = json!({
            "properties": {"kind": {}, "one": {}},
            "if": {"properties": {"kind": {"const": constant}}},
            "then": {"properties": {"one": {"properties": {"label": {}}}}},
        });
        let faults_with = |kind| faults(schema.clone(), json!({"kind": kind, "one": {"size": 1}}));
        assert_eq!(faults_with(&other), "", "{other}");
        assert!(faults_with(&constant).contains("size"), "{constant}");
    }
}

#[test]
fn references_lists_and_encoded_objects_are_followed() {
    let point = json!({"$ref": "#/$defs/a%20point"});
    assert_eq!(faults(json!({"items": point}), json!([{"x": 1}, {"y": 1}])), "unknown v[].y");
    assert_eq!(faults(json!({"anyOf": [point, {"type": "null"}]}), json!({"y": 1})), "unknown v.y");
    let typed = json!({"type": "object", "properties": {"x": {}}});
    assert_eq!(faults(typed, json!(r#"{"y":1}"#)), "unknown v.y");
}

#[test]
fn what_a_server_may_accept_is_left_to_it() {
    for (schema, value) in [
        (json!({"type": "integer"}), json!("7")),
        (json!({"type": "integer"}), json!(7.0)),
        (json!({"type": "boolean"}), json!(null)),
        (json!({"type": "string", "pattern": "^a", "format": "uri", "minLength": 9}), json!("b")),
        (json!({"required": ["a"], "properties": {"a": {"default": 1}}}), json!({})),
        (json!({"items": {"type": "string", "nullable": true}}), json!([null])),
        (json!({"oneOf": [{"type": "number"}, {"type": "integer"}]}), json!(1)),
        (json!({"type": "int", "enum": 3, "required": true}), json!("x")),
    ] {
        assert_eq!(faults(schema.clone(), value), "", "{schema}");
    }
}

#[test]
fn what_every_server_rejects_is_refused() {
    assert_eq!(faults(json!({"type": "integer"}), json!("seven")), "wrong-type v");
    assert_eq!(faults(json!({"type": "integer"}), json!(7.5)), "wrong-type v");
    assert_eq!(faults(json!({"const": "a"}), json!("b")), "not-allowed v");
    assert_eq!(faults(json!({"required": ["a"]}), json!({})), "missing v.a");
}

#[test]
fn a_number_too_large_for_a_float_keeps_its_sign_in_an_enum() {
    let schema = Schema::new(r#"{"properties":{"a":{"enum":[-1e999]}}}"#);
    let faults = |text| {
        let parameters = Json::parse(text).unwrap();
        schema.check_call(parameters, Mode::Ordinary, &mut Budget::default()).faults.len()
    };
    assert_eq!([faults(r#"{"a":-1e999}"#), faults(r#"{"a":1e999}"#)], [0, 1]);
}

#[test]
fn an_object_with_a_repeated_key_is_compared_with_a_default_by_its_last_value() {
    let schema = json!({"properties": {"o": {"required": ["b"], "default": {"a": 1, "b": 2}},
        "p": {"type": "string", "default": {"a": 1}}}});
    let schema = Schema::new(&schema.to_string());
    let faults = |text| {
        let parameters = Json::parse(text).unwrap();
        schema.check_call(parameters, Mode::Ordinary, &mut Budget::default()).faults.len()
    };
    assert!(faults(r#"{"o":{"a":1,"a":1}}"#) > 0);
    assert_eq!(faults(r#"{"p":{"a":0,"a":1}}"#), 0);
}

#[test]
fn the_limit_on_a_schemas_depth_alters_no_constant() {
    for depth in 55..65 {
        let nested = |inner, wrap: fn(Value) -> Value| (0..depth).fold(inner, |it, _| wrap(it));
        for schema in [json!({"enum": ["a"]}), json!({"items": {"const": "a"}})] {
            let value = if schema["enum"].is_array() { json!("a") } else { json!(["a"]) };
            let schema = nested(schema, |inner| json!({"properties": {"k": inner}}));
            assert_eq!(faults(schema, nested(value, |inner| json!({"k": inner}))), "", "{depth}");
        }
    }
}

#[test]
fn cycles_explosions_and_depth_block_nothing() {
    let twice = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}], "allOf": [{"$ref": "#"}]});
    let nested = json!({"properties": {"a": {"$ref": "#"}}});
    let deep = format!("{}1{}", r#"{"a":"#.repeat(5000), "}".repeat(5000));
    for found in [check_result(&twice, r#"{"a":1}"#), check_result(&nested, &deep)] {
        assert!(found.incomplete && found.faults.is_empty());
    }
    let unreadable = Schema::new(r#"{"properties":{"a":{"title":"\ud800","maximum":1e999}}}"#);
    let check = |text| {
        unreadable
            .check_call(Json::parse(text).unwrap(), Mode::Ordinary, &mut Budget::default())
            .faults
            .len()
    };
    assert_eq!([check(r#"{"a":"\ud800"}"#), check(r#"{"\ud800":1}"#)], [0, 1]);
}

#[test]
fn the_explanation_stays_short_and_shows_no_value() {
    let keys: Value =
        (0..100).map(|n| (format!("option_{n}"), json!({"type": "string"}))).collect();
    let guesses: Value = (0..10_000).map(|n| (format!("guess{n}"), json!("secret"))).collect();
    let text = check_result(&json!({"properties": keys}), &guesses.to_string()).explain();
    assert!(
        text.len() < 1200 && text.contains("and 9992 more") && !text.contains("secret"),
        "{text}"
    );
}

#[test]
fn one_mistake_takes_one_line() {
    let schema = json!({"required": ["path"], "properties": {"edit": {"required": ["text"]}}});
    for (parameters, lines) in [
        (r#"{"filepath":1}"#, r#"filepath: unknown key; did you mean "path"?"#),
        (r#"{"file":{"path":1}}"#, "file: unknown key; move its keys up one level"),
        (r#"{"path":1,"edit":{},"text":1}"#, "text: unknown key; it belongs at edit.text"),
        (r#"{"url":1}"#, "url: unknown key\n  path: required, but missing"),
    ] {
        let text = check_result(&schema, parameters).explain_faults();
        assert_eq!(text, format!("The parameters do not match its schema:\n  {lines}"));
    }
}

#[test]
fn an_empty_string_for_an_optional_key_is_to_be_left_out() {
    let count = json!({"anyOf": [{"type": "integer"}, {"type": "null"}]});
    let schema =
        json!({"properties": {"a": {"enum": ["x"]}, "b": count, "c": count}, "required": ["c"]});
    let found = check_result(&schema, r#"{"a":"","b":"","c":""}"#);
    let is_advised = found.faults.iter().map(|fault| fault.message.ends_with("leave the key out"));
    assert!(is_advised.eq([true, true, false]), "{}", found.explain());
}

#[test]
fn of_a_repeated_key_the_last_counts() {
    let schema = json!({"properties": {"a": {"type": "integer"}}});
    assert_eq!(check_result(&schema, r#"{"a":"x","a":1}"#).fit(), Fit::Fits);
    assert_eq!(check_result(&schema, r#"{"a":1,"\u0061":"x"}"#).fit(), Fit::InvalidValue);
}

#[test]
fn a_long_array_is_checked_to_its_end() {
    let row = json!({"anyOf": [{"type": "null"}, {"properties": {"a": {"type": "integer"}}}]});
    let schema = json!({"properties": {"rows": {"items": row}}});
    let rows = r#"{"a":1},"#.repeat(200_000);
    for (last, fit) in [(r#"{"b":1}"#, Fit::UnknownKey), (r#"{"a":[]}"#, Fit::InvalidValue)] {
        assert_eq!(check_result(&schema, &format!(r#"{{"rows":[{rows}{last}]}}"#)).fit(), fit);
    }
}

#[test]
fn comparing_a_long_value_again_and_again_uses_up_the_budget() {
    let digits = "1".repeat(100_000);
    for (alternative, value) in [
        (json!({"const": 1}), digits.clone()),
        (json!({"const": "a"}), format!(r#""{digits}""#)),
        (json!({"type": "string", "default": [1]}), format!("[[{digits}]]")),
    ] {
        let schema = json!({"properties": {"v": {"anyOf": vec![&alternative; 1000]}}});
        let found = check_result(&schema, &format!(r#"{{"v":{value}}}"#));
        assert_eq!(found.fit(), Fit::Unchecked, "{alternative}");
    }
}

#[test]
fn a_costly_member_hides_no_guess_beside_it() {
    let cyclic = json!({"anyOf": [{"$ref": "#/properties/a"}, {"$ref": "#/properties/a"}]});
    let schema = json!({"properties": {"a": {"allOf": [cyclic, cyclic]}}});
    assert_eq!(check_result(&schema, r#"{"a":{},"b":1}"#).fit(), Fit::UnknownKey);
}

#[test]
fn a_wide_object_has_each_required_key_checked() {
    let names: Vec<_> = (0..300).map(|n| format!("k{n}")).collect();
    let given: Value = names[1..].iter().map(|name| (name, 1)).collect();
    assert_eq!(faults(json!({"required": names}), given), "missing v.k0");
}

#[test]
fn the_closest_alternative_is_explained() {
    let form = |tag: &str, key: &str| json!({"type": "object", "properties": {"kind": {"const": tag}}, "required": ["kind", key]});
    let forms = json!({"oneOf": [{"type": "null"}, form("file", "path"), form("web", "url")]});
    assert_eq!(faults(forms.clone(), json!({"kind": "web"})), "missing v.url");
    let text = check_result(&forms, "7").explain();
    assert!(text.ends_with("parameters: expected null or object, got a number"), "{text}");
}

#[test]
fn a_schema_can_be_shared_between_threads() {
    let schema = Schema::new(r#"{"required":["a"]}"#);
    assert!(std::thread::scope(|scope| scope.spawn(|| schema.declares("a")).join().unwrap()));
}
