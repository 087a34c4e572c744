//! Limits the work of checking parameters against a schema. Work is counted in steps, and stops
//! when they run out. Without a limit, a chain of `$ref`s that each refer twice to the next would
//! take exponential time.

/// The steps that a request starts with. An ordinary call takes a few dozen.
const BASE_STEPS: usize = 500_000;
/// Each walk is granted this many steps, plus `STEPS_PER_BYTE` for each byte of its input.
const STEPS_PER_WALK: usize = 128;
const STEPS_PER_BYTE: usize = 16;
const EXPLANATION_STEPS: usize = 1000;
/// The guard relays nothing while a check runs, so a walk is limited to about a second. A step
/// takes some 10 ns.
const MAX_STEPS_PER_WALK: usize = 100_000_000;
/// The limit for one `tools/call` request, including every call in its script. It is enough for two
/// full walks, because parameters are walked once for values and once for keys.
const MAX_STEPS_PER_REQUEST: usize = 2 * MAX_STEPS_PER_WALK;

/// The steps that are left to one request.
///
/// Before each walk, more steps are granted, in proportion to its input and up to a ceiling for the
/// request. So one costly call in a script does not leave the later calls unchecked.
#[derive(Clone)]
pub struct Budget {
    steps: usize,
    /// How many more steps may be granted before the request reaches `MAX_STEPS_PER_REQUEST`.
    reserve: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps: BASE_STEPS, reserve: MAX_STEPS_PER_REQUEST - BASE_STEPS }
    }
}

impl Budget {
    pub(super) fn grant_steps_for(&mut self, input: &str) {
        let allowance = input.len().saturating_mul(STEPS_PER_BYTE).saturating_add(STEPS_PER_WALK);
        let granted = allowance.min(MAX_STEPS_PER_WALK - self.steps).min(self.reserve);
        self.steps += granted;
        self.reserve -= granted;
    }

    /// Tops up the budget, so that a refusal can list the expected keys even if no step was left.
    pub(super) fn grant_steps_for_explanation(&mut self) {
        self.steps = self.steps.max(EXPLANATION_STEPS);
    }

    pub(super) fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_sub(steps);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.steps == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spend_all(budget: &mut Budget) -> usize {
        std::mem::take(&mut budget.steps)
    }

    #[test]
    fn a_request_has_a_ceiling_however_its_input_is_divided() {
        let (mut budget, input) = (Budget::default(), " ".repeat(60_000));
        let mut spent = 0;
        for _ in 0..1000 {
            budget.grant_steps_for(&input);
            spent += spend_all(&mut budget);
        }
        assert_eq!(spent, MAX_STEPS_PER_REQUEST);
    }

    #[test]
    fn the_first_walk_over_a_huge_call_leaves_the_second_its_share() {
        let (mut budget, input) = (Budget::default(), " ".repeat(20_000_000));
        for _ in 0..2 {
            budget.grant_steps_for(&input);
            assert_eq!(spend_all(&mut budget), MAX_STEPS_PER_WALK);
        }
    }

    #[test]
    fn what_is_not_spent_does_not_count_toward_the_ceiling() {
        let (mut budget, input) = (Budget::default(), " ".repeat(60_000));
        for _ in 0..1000 {
            budget.grant_steps_for(&input);
            budget.spend(10_000);
            assert!(!budget.is_spent());
        }
    }
}
