use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::testing::seeded;

fn findings(schema: &Value, parameters: &str) -> Findings {
    Schema::new(&schema.to_string()).check(Json::parse(parameters).unwrap(), Reading::Values)
}

/// The faults of `{"v": value}`, where `v` has this schema.
fn faults(schema: Value, value: Value) -> String {
    let point = json!({"properties": {"x": {"type": "number"}}});
    let root = json!({"properties": {"v": schema}, "$defs": {"a point": point}});
    let found = findings(&root, &json!({"v": value}).to_string()).faults;
    found.iter().map(|it| format!("{} {}", it.kind, it.key)).collect::<Vec<_>>().join(", ")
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
fn cycles_explosions_and_depth_block_nothing() {
    let twice = json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}], "allOf": [{"$ref": "#"}]});
    let nested = json!({"properties": {"a": {"$ref": "#"}}});
    let deep = format!("{}1{}", r#"{"a":"#.repeat(5000), "}".repeat(5000));
    for found in [findings(&twice, r#"{"a":1}"#), findings(&nested, &deep)] {
        assert!(found.incomplete && found.faults.is_empty());
    }
    let unreadable = Schema::new(r#"{"properties":{"a":{"title":"\ud800","maximum":1e999}}}"#);
    let check = |text| unreadable.check(Json::parse(text).unwrap(), Reading::Values).faults.len();
    assert_eq!([check(r#"{"a":"\ud800"}"#), check(r#"{"\ud800":1}"#)], [0, 1]);
}

#[test]
fn the_explanation_stays_short_and_shows_no_value() {
    let keys: Value =
        (0..100).map(|n| (format!("option_{n}"), json!({"type": "string"}))).collect();
    let guesses: Value = (0..10_000).map(|n| (format!("guess{n}"), json!("secret"))).collect();
    let text = findings(&json!({"properties": keys}), &guesses.to_string()).explain();
    assert!(
        text.len() < 1200 && text.contains("and 9992 more") && !text.contains("secret"),
        "{text}"
    );
}

fn key() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["a", "b"][..])
}

fn scalar() -> impl Strategy<Value = Value> {
    prop::sample::select(
        json!([null, true, 0, 1, 1.0, 2.5, "", "a", "1"]).as_array().unwrap().clone(),
    )
}

fn value() -> impl Strategy<Value = Value> {
    scalar().prop_recursive(3, 12, 2, |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            2 => prop::collection::vec((key(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// Wherever it declares keys it declares all of them, so every value holds only declared keys.
fn schema() -> impl Strategy<Value = Value> {
    let name = prop::sample::select(
        &["null", "boolean", "integer", "number", "string", "array", "object"][..],
    );
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        prop::collection::btree_set(name, 1..4).prop_map(|names| json!({"type": names})),
        prop::collection::vec(value(), 1..4).prop_map(|values| json!({"enum": values})),
        value().prop_map(|value| json!({"const": value})),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        let part = prop_oneof![3 => inner.clone(), 1 => Just(json!({"$ref": "#"}))];
        let several = || prop::collection::vec(inner.clone(), 1..3);
        let combinator = prop::sample::select(&["allOf", "anyOf", "oneOf"][..]);
        prop_oneof![
            3 => (part.clone(), part.clone(), prop::collection::btree_set(key(), 0..2))
                .prop_map(|(a, b, required)| json!({"properties": {"a": a, "b": b}, "required": required})),
            1 => part.clone().prop_map(|rest| json!({"additionalProperties": {"allOf": [rest]}})),
            1 => (several(), part).prop_map(|(first, rest)| json!({"prefixItems": first, "items": rest})),
            2 => (combinator, several()).prop_map(|(keyword, parts)| json!({keyword: parts})),
            1 => (inner.clone(), inner.clone(), inner.clone())
                .prop_map(|(a, b, c)| json!({"if": a, "then": b, "else": c})),
            1 => inner.prop_map(|it| json!({"not": it})),
        ]
    })
}

#[test]
fn what_a_standard_validator_accepts_is_never_refused() {
    let (accepted, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let cases = (schema(), prop::collection::vec(value(), 20));
    let outcome =
        proptest::test_runner::TestRunner::new(seeded(1000)).run(&cases, |(schema, values)| {
            let standard = jsonschema::draft202012::new(&schema).unwrap();
            for value in values {
                let found = findings(&schema, &value.to_string());
                let is_valid = standard.is_valid(&value);
                prop_assert!(!is_valid || found.faults.is_empty(), "{value}: {}", found.explain());
                accepted.set(accepted.get() + usize::from(is_valid));
                refused.set(refused.get() + usize::from(!found.faults.is_empty()));
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(accepted.get() > 5000 && refused.get() > 2000, "{accepted:?} {refused:?}");
}
