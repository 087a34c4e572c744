//! What `report` says of a changed tool that `--observe` let run.

use super::*;
use crate::support::eventually;

#[test]
fn a_blind_call_is_listed_under_the_rule_that_enforcement_gives_in_each_mode() {
    for discovery in ["strict", "assist", "auto"] {
        let home = upgraded();
        let mut client = start(&home, &["--observe", "--discovery", discovery]);
        client.execute("db", "query", &json!({}));
        eventually(|| !home.records("review").is_empty());
        let row = home.run(&["report", "--calls", "--json", "audit.jsonl"], "").out;
        let row: Value = serde_json::from_str(&row).unwrap();
        assert_eq!(row["enforced"], "tool-changed", "{discovery}");
    }
}
