//! `initialize` and its reply.

use super::*;

#[test]
fn a_batch_gets_errors_under_a_version_that_has_none() {
    let batch = r#"[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"note"}]"#;
    let after = |asked: &str, agreed: Option<&str>| {
        let mut session = Session::new();
        session.initialize(asked, json!({}));
        if let Some(agreed) = agreed {
            assert!(is_forwarded(
                session.child(json!({"id": 0, "result": {"protocolVersion": agreed}}))
            ));
        }
        session.host(batch)
    };
    assert!(
        is_forwarded(after("2025-03-26", None))
            && is_forwarded(after("2025-06-18", Some("2024-11-05")))
    );
    for effects in
        [after("2025-06-18", None), after("1.0", None), after("2025-03-26", Some("2025-11-25"))]
    {
        let errors = parse(answer(effects));
        assert!(errors[0]["id"] == 1 && errors[0]["error"].is_object() && errors[1].is_null());
    }
}
