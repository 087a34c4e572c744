//! The ways in which a question can end, and how each is reported to the audit and to the agent.

use crate::gate::record::Approval;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    /// The `--approve` flag answered yes in advance, so the user was not asked.
    InAdvance,
    No,
    /// The user accepted the form, but made no choice, or edited the text that shows the call. An
    /// edit does not change the call, so they did not agree to what would run.
    Unconfirmed,
    Dismissed,
    /// The host did not declare MCP's elicitation capability, so it cannot show a form.
    CannotAsk,
    HostError,
    /// The guard stopped waiting for an answer, as when the call is cancelled or either side ends.
    Withdrawn,
    /// The limit on held calls was reached, so the user was not asked.
    TooManyCalls,
}

impl Answer {
    /// The `decision` and the `reason` of the `approval` record.
    pub fn for_audit(self) -> (Approval, Option<&'static str>) {
        match self {
            Self::Yes => (Approval::Approved, None),
            Self::InAdvance => (Approval::Approved, Some("in-advance")),
            Self::No => (Approval::Declined, None),
            Self::Unconfirmed => (Approval::Declined, Some("unconfirmed")),
            Self::Dismissed => (Approval::Declined, Some("dismissed")),
            Self::CannotAsk => (Approval::Unavailable, Some("cannot-ask")),
            Self::HostError => (Approval::Unavailable, Some("host-error")),
            Self::Withdrawn => (Approval::Unavailable, Some("withdrawn")),
            Self::TooManyCalls => (Approval::Unavailable, Some("too-many-calls")),
        }
    }

    /// The sentence that tells the agent why its call was refused after this answer.
    pub fn why_not(self) -> &'static str {
        match self {
            Self::No => "It was declined, by the user or by a host that is set never to ask.",
            Self::Unconfirmed => "The user answered without approving it.",
            Self::Dismissed => {
                "The question was cancelled: the user dismissed it, or this host runs without one."
            }
            Self::CannotAsk => {
                "This host cannot ask them, because it did not declare MCP elicitation."
            }
            Self::Withdrawn => "The question was withdrawn before they answered.",
            Self::TooManyCalls => "They were not asked, since too many calls are already waiting.",
            _ => "The host could not ask them.",
        }
    }
}
