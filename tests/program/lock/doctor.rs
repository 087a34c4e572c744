//! `doctor`, in a project that has a lock.

use super::*;
use crate::support::{GUARD, with_drive};

#[test]
fn a_lock_that_stops_the_guard_from_starting_is_a_problem() {
    let home = locked(&["db"]);
    let entry = json!({"command": with_drive(GUARD), "args": ["--", slop_mcp(), "serve"]});
    home.write(".cursor/mcp.json", json!({"mcpServers": {"slop-mcp": entry}}));
    let out = home.run(&["doctor"], "").out;
    assert!(out.contains("is guarded"), "{out}");

    home.write(LOCK, "<<<<<<< HEAD\n");
    let out = home.run(&["doctor"], "").out;
    assert!(out.contains("does not start here") && out.contains("merge conflict"), "{out}");
}
