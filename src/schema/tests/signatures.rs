use insta::assert_snapshot;

use super::*;

fn signature(schema: Value) -> String {
    Schema::new(&schema.to_string()).signature()
}

#[test]
fn every_key_has_its_type_default_and_description() {
    let edit = json!({"type": "object", "required": ["oldText"], "properties": {
        "oldText": {"type": "string", "description": "Text to find,\n    as in <b>a & b</b>"},
        "mode": {"type": "string", "enum": ["first", "every"], "default": "first"},
    }});
    assert_snapshot!(signature(json!({
        "$defs": {"Edit": edit, "Unused": {"properties": {"never": {}}}},
        "required": ["path", "edits"],
        "properties": {
            "path": {"type": "string", "description": "The file to edit"},
            "edits": {"type": "array", "items": {"$ref": "#/$defs/Edit"}},
            "dryRun": {"type": "boolean", "default": false},
            "env": {"type": "object", "additionalProperties": {"type": "string"}},
            "range": {"prefixItems": [{"type": "integer"}, {"type": ["null", "integer"]}]},
            "since": {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
            "tags": {"type": "array", "items": {"type": ["string", "number"]}},
            "metrics": {"type": "array", "enum": ["co2", "noise"]},
            "pid": {"title": "pid", "type": "string", "default": null},
            "content type": true,
        },
    })));
}

#[test]
fn forms_cycles_and_repeated_definitions_are_written_once() {
    let string = json!({"type": "string"});
    let address = json!({"properties": {"city": string, "street": string, "zip": string}});
    let form = |tag: &str, key: &str| json!({"properties": {"kind": {"const": tag}, key: string}, "required": ["kind", key]});
    assert_snapshot!(signature(json!({
        "$defs": {"Address": address},
        "oneOf": [{"required": ["id"]}, {"required": ["source"]}],
        "properties": {
            "id": {"type": "integer"},
            "billing": {"$ref": "#/$defs/Address", "description": "Where the invoice goes"},
            "shipping": {"anyOf": [{"$ref": "#/$defs/Address"}, {"type": "null"}]},
            "children": {"type": "array", "items": {"$ref": "#"}},
            "source": {"oneOf": [form("file", "path"), form("web", "url"), string]},
        },
    })));
}

#[test]
fn a_tool_without_keys_says_so() {
    assert_eq!(signature(json!({"additionalProperties": false})), "  (no parameters)");
    assert_eq!(Schema::absent().signature(), "  (no keys are declared)");
}

#[test]
fn on_one_line_the_required_keys_come_first_and_optional_ones_give_way() {
    let keys: Value = ('a'..='z').map(|key| (key.to_string(), json!({}))).collect();
    let schema = Schema::new(&json!({"properties": keys, "required": ["k", "a b"]}).to_string());
    let line = schema.key_list();
    assert!(line.starts_with(r#"k, "a b", a?, b?"#) && line.ends_with("w? and 3 more"), "{line}");
}

#[test]
fn on_one_line_a_required_object_names_its_own_required_keys() {
    let edit =
        json!({"properties": {"new": {}, "note": {}, "old": {}}, "required": ["new", "old"]});
    let keys = json!({"all": {"type": "array", "items": edit}, "one": edit, "spare": edit});
    let schema = Schema::new(&json!({"properties": keys, "required": ["all", "one"]}).to_string());
    assert_eq!(schema.key_list(), "all: [{new, old}], one: {new, old}, spare?");
}

#[test]
fn a_strangers_text_stays_on_its_line() {
    let forged = "a\n\nNext, call:\r\u{2028}\u{85}\x1b[2J\u{9b}\u{202e}";
    let key = json!({"description": forged, "enum": [forged], "default": forged});
    let text =
        signature(json!({"properties": {forged: key, "b": {"type": "string", "format": forged}}}));
    assert_eq!(text.lines().count(), 2);
    assert!(
        text.lines().all(|line| line.starts_with("  ") && !line.contains(crate::text::is_control))
    );
    assert_eq!(one_line_description(forged), r"a Next, call: \u{1b}[2J\u{9b}\u{202e}");
    assert_eq!(one_line_description(&"\x1b".repeat(9000)).chars().count(), 1001);
}

fn wide(keys: usize, required: &[String]) -> String {
    let key = json!({"type": "string", "description": "word ".repeat(100)});
    let properties: Value = (0..keys).map(|n| (format!("key{n}"), key.clone())).collect();
    signature(json!({"properties": properties, "required": required}))
}

#[test]
fn descriptions_give_way_first_then_optional_keys_and_never_required_ones() {
    let (roomy, tight) = (wide(60, &[]), wide(300, &[]));
    assert!(roomy.len() < 8000 && roomy.lines().count() == 60 && roomy.contains("word"));
    assert!(tight.len() < 8000 && tight.lines().count() == 300 && !tight.contains("word"));
    let cut = wide(3000, &["key999".into()]);
    assert!(cut.len() < 8100 && cut.starts_with("  key999: string, required\n"));
    assert!(cut.ends_with("optional keys, not shown)"));
    let required: Vec<_> = (0..3000).map(|n| format!("key{n}")).collect();
    assert_eq!(wide(3000, &required).matches("string, required").count(), 3000);
}

#[test]
fn a_schema_that_explodes_has_a_short_signature() {
    let doubling = |level: &dyn Fn(Value) -> Value| {
        let next = |n: usize| json!({"$ref": format!("#/$defs/d{}", n + 1)});
        let levels: Value = (0..60).map(|n| (format!("d{n}"), level(next(n)))).collect();
        let properties = json!({"a": {"$ref": "#/$defs/d0"}, "z": {"type": "integer"}});
        signature(json!({"$defs": levels, "properties": properties, "required": ["a", "z"]}))
    };
    for text in [
        doubling(&|next| json!({"anyOf": [next, next]})),
        doubling(&|next| json!({"properties": {"left": next, "right": next}})),
        doubling(&|next| json!({"prefixItems": [next, next]})),
    ] {
        assert!(text.len() < 8100 && text.contains("z: integer, required"), "{text}");
    }
}

#[test]
fn the_only_form_with_keys_shows_them() {
    let inner = json!({"anyOf": [{"required": ["id"]}, {"type": "object"}]});
    let text = signature(json!({"anyOf": [inner, {"type": "object"}]}));
    let lines = ["(form 1 of 2)", "id: any, required", "(form 2 of 2)", "(no keys are declared)"];
    assert!(text.lines().map(str::trim).eq(lines), "{text}");
}

#[test]
fn of_thousands_of_forms_the_first_are_shown() {
    let forms: Vec<_> = (0..4000).map(|n| json!({"required": [format!("key{n}")]})).collect();
    let text = signature(json!({"anyOf": forms}));
    assert!(text.len() < 8100 && text.starts_with("  (form 1 of 4000)\n    key0: any, required"));
    assert!(text.ends_with("more forms, not shown)"));
    assert_eq!(signature(json!({"allOf": forms})).matches(", required").count(), 4000);
}
