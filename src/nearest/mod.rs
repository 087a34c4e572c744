//! Which real name a wrong one was meant to be.
//!
//! Keys, settings and commands are compared by their spelling, here. Tools are compared by their
//! words, because `git_revert` is spelled much like `git_reset` and means something else. [`slip`]
//! finds the one name that was certainly meant, and [`rank`] orders the tools that may have been.

mod rank;
mod slip;
mod words;

pub use rank::{Candidate, Guess, MAX_TERMS, rank};
pub use slip::slip;

/// No real name is longer, and edit distance is quadratic.
const MAX_NAME_BYTES: usize = 128;

/// `name` without letter case and separators: `dry_run`, `dry-run` and `dryRun` are one.
pub fn skeleton(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' ' | '.'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// The candidates that are close to `wrong`, best first: case and separators, then a few edits,
/// then one name inside the other.
pub fn ranked<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    if wrong.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    let wrong = skeleton(wrong);
    let distance = |candidate: &str| {
        let real = skeleton(candidate);
        let (short, long) =
            if real.len() < wrong.len() { (&real, &wrong) } else { (&wrong, &real) };
        let (gap, allowed) = (long.len() - short.len(), long.len().div_ceil(4).min(3));
        let edits = (gap <= allowed).then(|| strsim::osa_distance(short, long));
        let close = edits.filter(|edits| *edits <= allowed && *edits < long.len());
        close.or((short.len() >= 3 && long.contains(short.as_str())).then_some(4 + gap))
    };
    let candidates = candidates.into_iter().filter(|name| name.len() <= MAX_NAME_BYTES);
    let mut close: Vec<_> = candidates.filter_map(|name| Some((distance(name)?, name))).collect();
    // Of equally close names, one with the same letters is the likelier slip.
    let has_other_letters = |name: &str| {
        let real = skeleton(name);
        !wrong.chars().all(|c| real.contains(c))
    };
    close.sort_by_cached_key(|(distance, name)| (*distance, has_other_letters(name), *name));
    close.into_iter().map(|(_, name)| name).collect()
}

pub fn best<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    ranked(wrong, candidates).first().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_beats_edits_and_edits_beat_containment() {
        let real = ["dry_runs", "dryRun", "dry", "force"];
        assert_eq!(ranked("dry_run", real), ["dryRun", "dry_runs", "dry"]);
        assert_eq!(best("paht", ["path", "part"]), Some("path"));
        assert_eq!(best("a", ["b", "limit"]), None);
    }
}
