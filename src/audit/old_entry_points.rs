//! What the hook calls until it builds its own record.

#![allow(dead_code)]

use super::fields::Decision;
use super::record::{Record, Shell};
use super::write;

pub fn shell(observed: bool, rule: &str, program: &str) {
    let decision = if observed { Decision::Observed } else { Decision::Refused };
    write(&Record::Shell(Shell {
        decision,
        rule: rule.into(),
        program: program.into(),
        directory: None,
    }));
}
