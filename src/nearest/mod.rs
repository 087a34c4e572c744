//! Finds the real name that a wrong one was meant to be.
//!
//! [`best`] finds the closest spelling, which suits keys, settings and commands. It does not suit
//! tools: `git_revert` is spelled much like `git_reset`, but means something else. So [`slip`] and
//! [`rank`] compare tool names word by word. [`slip`] finds the one name that was certainly meant,
//! and [`rank`] orders the tools by how likely each was meant.

mod rank;
mod slip;
mod words;

pub use rank::{Candidate, Guess, MAX_TERMS, rank};
pub use slip::slip;

/// A name with more bytes than this is never matched by spelling, and a name is cut to this many
/// characters before it is split into words. No real name is so long, and edit distance takes
/// quadratic time.
const MAX_NAME_BYTES: usize = 128;

/// `name` in lower case without separators, so `dry_run`, `dry-run` and `dryRun` all give `dryrun`.
pub fn skeleton(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '_' | '-' | ' ' | '.'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// The candidate that is closest to `wrong`, if any is close. In order of preference, that is a
/// name that differs only in case or separators, a name a few edits away, or a name that contains
/// `wrong` or is contained in it.
pub fn best<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wrong.len() > MAX_NAME_BYTES {
        return None;
    }
    let wrong = skeleton(wrong);
    let distance = |name: &'a str| {
        let real = skeleton(name);
        let (short, long) =
            if real.len() < wrong.len() { (&real, &wrong) } else { (&wrong, &real) };
        let (gap, allowed) = (long.len() - short.len(), long.len().div_ceil(4).min(3));
        let edits = (gap <= allowed).then(|| strsim::osa_distance(short, long));
        let close = edits.filter(|edits| *edits <= allowed && *edits < long.len());
        let substring_distance =
            (short.len() >= 3 && long.contains(short.as_str())).then_some(4 + gap);
        // Among equally close names, one that contains every letter of `wrong` is preferred.
        Some((close.or(substring_distance)?, !wrong.chars().all(|c| real.contains(c)), name))
    };
    let candidates = candidates.into_iter().filter(|name| name.len() <= MAX_NAME_BYTES);
    candidates.filter_map(distance).min().map(|(.., name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_beats_edits_and_edits_beat_containment() {
        let real = ["dry_runs", "dryRun", "dry", "force"];
        assert_eq!(best("dry_run", real), Some("dryRun"));
        assert_eq!(best("dry_run", ["dry", "dry_runs"]), Some("dry_runs"));
        assert_eq!(best("dry_run", ["dry", "force"]), Some("dry"));
        assert_eq!(best("paht", ["path", "part"]), Some("path"));
        assert_eq!(best("a", ["b", "limit"]), None);
    }
}
