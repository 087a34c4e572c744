//! Decides whether a wrong name is a slip, that is, only a misspelling of one real name.
//!
//! A refusal answers a slip with "Did you mean", and an agent follows that advice without checking.
//! So a name counts as a slip only if it can hardly mean anything but the one real name.

use itertools::Itertools;

use super::words::{VerbClass, Words};
use super::{MAX_NAME_BYTES, skeleton};

/// A replaced letter counts as a slip only in a word of at least this length. In a shorter word it
/// often makes another word, as with `role` and `rule`.
const SHORTEST_WORD_TO_REPLACE_IN: usize = 6;
/// An added, dropped or swapped letter counts as a slip only if the real word has at least this
/// length. For example, `ad` need not mean `add`.
const SHORTEST_WORD_TO_MISSPELL: usize = 4;

/// The one name among `names` that `wrong` is a slip of.
///
/// A slip differs from the real name in case, separators, a plural or one letter, or by adding or
/// dropping the words of `affix`. For a tool, `affix` is the name of its server.
pub fn slip<'a>(wrong: &str, affix: &str, names: &[&'a str]) -> Option<&'a str> {
    if wrong.len() > MAX_NAME_BYTES {
        return None;
    }
    // If just one name differs only in case or separators, it wins: `readFile` means `read_file`.
    let letters = skeleton(wrong);
    let twins = names.iter().copied().filter(|name| skeleton(name) == letters);
    if let Some(twin) = twins.at_most_one().ok()? {
        return Some(twin);
    }
    let (wrong_words, affix) = (Words::of(wrong), Words::of(affix));
    let wrong_without_affix = wrong_words.without(&affix);
    let real: Vec<Words> = names.iter().map(|name| Words::of(name)).collect();
    let is_close = |(_, words): &(_, &Words)| {
        words.without(&affix).0 == wrong_without_affix.0 || is_misspelt(&wrong_words, words, &real)
    };
    let (name, words) = names.iter().copied().zip(&real).filter(is_close).exactly_one().ok()?;

    // The match is rejected if another real name has a similar verb and the same nouns, ignoring
    // plurals. For example, `get_tables` could mean `get_table` or `list_tables`.
    //
    // If the wrong name is only a verb, any other name with a similar verb rejects the match. On a
    // server named `projects`, `delete` matches `delete_project`, but could mean `delete_task`.
    let is_bare_verb = wrong_words.nouns().next().is_none();
    let is_alike = |other: &&Words| {
        other.verb_class() == words.verb_class()
            && (is_bare_verb || other.nouns().eq(words.nouns()))
    };
    // `get_issues` asks for a list, which `get_issue` does not return, so it is not a slip.
    let wants_a_list = words.verb_class() == Some(VerbClass::Get)
        && words.verb() != Some("list")
        && letters.ends_with('s')
        && !skeleton(name).ends_with('s');
    (real.iter().filter(is_alike).count() == 1 && !wants_a_list).then_some(name)
}

/// Whether `wrong_words` is `name` with one letter added, dropped or replaced, or two swapped. The
/// misspelt word must not itself be a known verb or a word in any real name, since the agent may
/// then have written that word on purpose.
fn is_misspelt(wrong_words: &Words, name: &Words, all_names: &[Words]) -> bool {
    let differing = wrong_words.0.iter().zip(&name.0).filter(|(written, real)| written != real);
    let Ok((written, real)) = differing.exactly_one() else { return false };
    let is_replaced = strsim::hamming(written, real) == Ok(1);
    let shortest =
        if is_replaced { SHORTEST_WORD_TO_REPLACE_IN } else { SHORTEST_WORD_TO_MISSPELL };
    wrong_words.0.len() == name.0.len()
        && real.chars().count() >= shortest
        // Words with digits are excluded, since `db1` and `db2` name different things.
        && written.chars().chain(real.chars()).all(char::is_alphabetic)
        && strsim::osa_distance(written, real) == 1
        && VerbClass::of(written).is_none()
        && !all_names.iter().any(|other| other.0.contains(written))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 11] = [
        "create_entities",
        "delete_role",
        "export_v1",
        "get_issue",
        "get_table",
        "git_reset",
        "list_tables",
        "lock",
        "read_file",
        "set_heading",
        "set_plan",
    ];

    #[test]
    fn a_slip_names_its_tool() {
        for (wrong, meant) in [
            ("readFile", "read_file"),
            ("READ-FILE", "read_file"),
            ("GetTable", "get_table"),
            ("git_read_file", "read_file"),
            ("reset", "git_reset"),
            ("create_entity", "create_entities"),
            ("raed_file", "read_file"),
            ("read_fle", "read_file"),
            ("set_heeding", "set_heading"),
        ] {
            assert_eq!(slip(wrong, "git", &NAMES), Some(meant), "{wrong}");
        }
        assert_eq!(slip("read_fiel", "files", &NAMES), Some("read_file"));
        assert_eq!(slip("list_list", "", &["list_lists", "get_card"]), Some("list_lists"));
    }

    #[test]
    fn a_name_that_may_mean_something_else_is_no_slip() {
        for wrong in [
            "git_revert",
            "get_heading",
            "delete_rule",
            "unlock",
            "export_v2",
            "get_tables",
            "get_issues",
            "get_file",
            "read",
            "",
        ] {
            assert_eq!(slip(wrong, "git", &NAMES), None, "{wrong}");
        }
        // These mean "disable" and "enable". Each has six bytes, but only two letters.
        assert_eq!(slip("禁用", "", &["启用"]), None);
        assert_eq!(slip("delete", "projects", &["delete_project", "delete_task"]), None);
        assert_eq!(slip("readfile", "", &["read_file", "readFile"]), None);
        assert_eq!(slip("set_plane", "", &["set_plan", "get_plane"]), None);
    }
}
