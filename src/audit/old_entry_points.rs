//! What the relay and the hook call until they build their own records.

#![allow(dead_code)]

use super::fields::{Cause, Decision, Mode};
use super::record::{FORMAT_VERSION, Record, Shell, Start};
use super::{record_event, write};
use crate::gate::event::Event;
use crate::gate::settings::{Discovery, Settings};

pub fn start(program: &str, child_pid: u32, settings: &Settings) {
    write(&Record::Start(Start {
        format: FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        mode: if settings.observe { Mode::Observe } else { Mode::Enforce },
        assist: settings.discovery == Discovery::Assist,
        discovery: Some(format!("{:?}", settings.discovery).to_lowercase().into()),
        program: program.into(),
        pid: std::process::id(),
        child_pid,
    }));
}

pub fn exit(status: i32, cause: &str) {
    let cause = match cause {
        "signal" => Cause::Signal,
        "end-of-input" => Cause::EndOfInput,
        _ => Cause::Child,
    };
    write(&Record::Exit { status, cause });
}

pub fn shell(observed: bool, rule: &str, program: &str) {
    let decision = if observed { Decision::Observed } else { Decision::Refused };
    write(&Record::Shell(Shell {
        decision,
        rule: rule.into(),
        program: program.into(),
        directory: None,
    }));
}

pub fn flush(events: &mut Vec<Event>) {
    for event in events.drain(..) {
        record_event(&event);
    }
}
