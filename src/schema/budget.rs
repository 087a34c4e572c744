//! A bound on the work of checking, since a few references can make a schema explode.

/// What a request starts with. An ordinary call takes a few dozen steps.
const BASE_STEPS: usize = 200_000;
const STEPS_PER_WALK: usize = 64;
const STEPS_PER_BYTE: usize = 8;
const EXPLANATION_STEPS: usize = 500;

/// The steps that are left to one request.
///
/// Each walk adds an allowance for its own input. So the work is linear in the request's size,
/// and a schema that explodes cannot starve the ordinary calls after it.
#[derive(Clone)]
pub struct Budget {
    steps: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps: BASE_STEPS }
    }
}

impl Budget {
    pub(super) fn allow_for(&mut self, input: &str) {
        let allowance = input.len().saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS_PER_WALK);
        self.steps = self.steps.saturating_add(allowance);
    }

    /// Leaves enough to tell the types of the expected keys, however much the check has taken.
    pub(super) fn allow_for_explanation(&mut self) {
        self.steps = self.steps.max(EXPLANATION_STEPS);
    }

    pub(super) fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_sub(steps);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps == 0
    }
}
