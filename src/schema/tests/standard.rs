//! Compares the check with a standard validator, on generated schemas and values.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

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

/// A random schema. Each `properties` in it declares both keys that `value` can generate.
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
            1 => inner.prop_map(|negated| json!({"not": negated})),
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
            let signature = Schema::new(&schema.to_string()).signature();
            let is_shown = |key: &str| signature.contains(&format!(" {key}: "));
            if schema.get("properties").is_some() {
                prop_assert!(is_shown("a") && is_shown("b"), "{signature}");
            }
            for value in values {
                let found = check_result(&schema, &value.to_string());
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
