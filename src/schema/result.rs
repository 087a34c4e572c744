//! The result of checking a call's parameters against a schema.

use std::fmt::Write;

/// How well parameters fit their schema, from best to worst. A check gives the worst that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Fits,
    /// No fault was found, but part of the parameters was not checked, usually because the budget
    /// ran out or a size limit was reached. A blind call in a script also gets this if it passes a
    /// computed value where the schema declares keys, such as `x` in `files.edit(edits: x)`.
    Unchecked,
    /// An object holds keys that its schema permits but does not declare. Only a check in
    /// `Mode::EveryKeyDeclared`, which is used for blind calls, reports this.
    UndeclaredKeys,
    /// A required key is missing, or a value is wrong.
    InvalidValue,
    UnknownKey,
}

/// Audit records name each kind in kebab case, as in `wrong-type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum FaultKind {
    Unknown,
    Missing,
    WrongType,
    /// The value is not one of those that `enum` or `const` lists.
    NotAllowed,
}

#[derive(Debug)]
pub struct ParameterFault {
    /// The path without its indices, such as `edits[].old_text`.
    pub key: String,
    /// For an unknown key, the declared key that is spelled most like it.
    pub nearest: Option<String>,
    pub kind: FaultKind,
    pub(super) message: String,
}

#[derive(Default)]
pub struct CheckResult {
    pub faults: Vec<ParameterFault>,
    /// Part of the value was left unchecked.
    pub incomplete: bool,
    /// How many more faults there are than `faults` holds.
    pub(super) left_out: usize,
    /// The paths of the first few keys that the schema permits but does not declare.
    pub(super) undeclared: Vec<String>,
    /// Lines such as `Expected keys: path (string, required)`, for the first few objects that have
    /// an unknown or a missing key.
    pub(super) expected: Vec<String>,
    /// Advice to pass the arguments by name, which is shown in place of the faults. It is set only
    /// if a script passed arguments by position, and that caused a fault.
    pub(super) positional_advice: Option<String>,
}

impl CheckResult {
    pub fn fit(&self) -> Fit {
        if self.faults.iter().any(|fault| fault.kind == FaultKind::Unknown) {
            Fit::UnknownKey
        } else if !self.faults.is_empty() {
            Fit::InvalidValue
        } else if !self.undeclared.is_empty() {
            Fit::UndeclaredKeys
        } else if self.incomplete {
            Fit::Unchecked
        } else {
            Fit::Fits
        }
    }

    /// What is wrong, and which keys are expected there.
    pub fn explain(&self) -> String {
        let mut text = self.explain_faults();
        for line in &self.expected {
            let _ = write!(text, "\n{line}");
        }
        text
    }

    /// Says what is wrong without listing the expected keys. This is for a message that goes on to
    /// show the tool's signature, which lists them anyway.
    pub fn explain_faults(&self) -> String {
        match self.fit() {
            Fit::Fits => "The parameters match its schema.".into(),
            Fit::Unchecked => {
                "Part of the parameters could not be checked against its schema.".into()
            }
            Fit::UndeclaredKeys => format!(
                "Its schema takes keys that it does not declare, so these could not be checked: {}.",
                self.undeclared.join(", ")
            ),
            Fit::InvalidValue | Fit::UnknownKey => {
                self.positional_advice.clone().unwrap_or_else(|| self.list_faults())
            }
        }
    }

    fn list_faults(&self) -> String {
        let mut text = "The parameters do not match its schema:".to_owned();
        for fault in &self.faults {
            let _ = write!(text, "\n  {}", fault.message);
        }
        if self.left_out > 0 {
            let _ = write!(text, "\n  and {} more", self.left_out);
        }
        text
    }
}
