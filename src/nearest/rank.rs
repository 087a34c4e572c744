//! Orders real tools by how likely it is that a guessed name means each of them.

use super::skeleton;
use super::words::{VerbClass, Words};
use crate::text::clip;

/// The call's keys are compared with the schemas of only this many of the best-scoring tools, since
/// reading a schema takes time.
const FINALISTS: usize = 100;
/// Only this many words and keys of a guess are looked at, which bounds the time for a huge one.
pub const MAX_TERMS: usize = 12;
/// Only this much of a description is searched, since its start usually says what the tool does.
const DESCRIPTION_CHARACTERS: usize = 200;

/// A call to a tool that does not exist.
pub struct Guess<'a> {
    pub server: &'a str,
    pub name: &'a str,
    /// The keys of the call's parameters. The caller passes only the first `MAX_TERMS` of them.
    pub keys: &'a [String],
}

/// A tool that exists.
pub struct Candidate<'a> {
    pub name: &'a str,
    /// The first sentence of its description.
    pub summary: &'a str,
}

/// Returns the indices of all `candidates`, the likeliest first. `keys_of` takes an index, and
/// returns the keys that this tool declares and how many of them it requires.
pub fn rank<'k>(
    guess: &Guess<'_>,
    candidates: &[Candidate<'_>],
    keys_of: impl Fn(usize) -> (Vec<&'k str>, usize),
) -> Vec<usize> {
    let (mut wanted, server) = (Words::of(guess.name), Words::of(guess.server));
    // If a guess starts with its server's name, the agent is probably just naming the server, so
    // that name is dropped wherever it occurs. On a server `file`, `file_list` is ranked as `list`.
    // `read_file` does not start with the name, and stays whole.
    if wanted.0.starts_with(&server.0) {
        wanted = wanted.without(&server);
    }
    wanted.0.truncate(MAX_TERMS);
    let tools: Vec<Tool> = candidates.iter().map(Tool::new).collect();
    let mut scores: Vec<f64> =
        tools.iter().map(|tool| tool.verb_score(&wanted) + tool.excess_score(&wanted)).collect();
    for word in &wanted.0 {
        let matches: Vec<f64> = tools.iter().map(|tool| tool.match_strength(word)).collect();
        // A word that few tools have counts for more. The verb counts for less, because
        // `verb_score` has scored it already.
        let rarity = 1.0 + ((tools.len() + 1) as f64 / (matches.iter().sum::<f64>() + 1.0)).ln();
        let weight = if wanted.verb() == Some(word) { 0.3 * rarity } else { rarity };
        for (score, strength) in scores.iter_mut().zip(matches) {
            *score += weight * strength;
        }
    }
    let mut order: Vec<usize> = (0..tools.len()).collect();
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    for position in order.iter().take(FINALISTS) {
        let (declared, required) = keys_of(*position);
        scores[*position] += key_score(guess.keys, &declared, required);
    }
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    order
}

struct Tool {
    name: Words,
    /// The start of the description, in lower case.
    summary: String,
}

impl Tool {
    fn new(candidate: &Candidate<'_>) -> Self {
        let summary = clip(candidate.summary, DESCRIPTION_CHARACTERS).to_lowercase();
        Self { name: Words::of(candidate.name), summary }
    }

    /// How well `word` matches the tool's name or description, from 0 to 1.
    fn match_strength(&self, word: &str) -> f64 {
        // The description is searched for just the word's first five letters, so that "translation"
        // matches "translates".
        let start = word.char_indices().nth(5).map_or(word, |(end, _)| &word[..end]);
        let starts_a_word = |(at, _)| !self.summary[..at].ends_with(char::is_alphanumeric);
        if self.name.0.iter().any(|own| own == word) {
            1.0
        } else if self.name.0.iter().any(|own| are_related(own, word)) {
            0.7
        } else if self.summary.match_indices(start).any(starts_a_word) {
            0.5
        } else {
            0.0
        }
    }

    /// Scores the tool's verb against the guess's. A verb of the same or an overlapping class
    /// raises the score. Any other verb, such as `create` when the guess says `read`, lowers it.
    fn verb_score(&self, wanted: &Words) -> f64 {
        let in_summary = || Words::of(self.summary.split_whitespace().next()?).verb_class();
        match (wanted.verb_class(), self.name.verb_class().or_else(in_summary)) {
            (Some(wanted), Some(own)) if wanted == own => 1.5,
            (Some(wanted), Some(own)) if wanted.overlaps(own) => 0.5,
            (Some(_), Some(_)) => -1.0,
            // If the guess has no known verb, a destructive tool ranks lower.
            (None, Some(VerbClass::Delete | VerbClass::Stop)) => -0.5,
            _ => 0.0,
        }
    }

    /// Lowers the score a little for each noun in the tool's name that the guessed name lacks.
    fn excess_score(&self, wanted: &Words) -> f64 {
        -0.25 * self.name.nouns().filter(|noun| !wanted.0.contains(noun)).count() as f64
    }
}

/// Gives up to 2 points for the fraction of the `sent` keys that the tool declares. If the tool
/// requires more keys than were sent, as when `write_file` gets only `path`, this subtracts 0.5 for
/// one key too few, and 1 for more.
fn key_score(sent: &[String], declared: &[&str], required: usize) -> f64 {
    let declared: Vec<String> = declared.iter().map(|key| skeleton(key)).collect();
    let is_declared = |key: &String| declared.iter().any(|own| own == key || are_related(own, key));
    let found = sent.iter().map(|key| skeleton(key)).filter(is_declared).count();
    let lacking = required.saturating_sub(sent.len()).min(2);
    2.0 * found as f64 / sent.len().max(1) as f64 - 0.5 * lacking as f64
}

/// Whether one word begins or ends the other, as with `config` and `configuration`. The shorter
/// word must have at least three bytes.
fn are_related(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.len() >= 3 && (long.starts_with(short) || long.ends_with(short))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOOLS: [(&str, &str, &[&str]); 7] = [
        ("addTrack", "Puts a song on a playlist.", &["playlistId", "trackId"]),
        ("createPlaylist", "Makes an empty playlist.", &["title"]),
        ("deletePlaylist", "Deletes a playlist.", &["playlistId"]),
        ("getPlaylistContents", "Shows what is on a playlist.", &["playlistId"]),
        ("getTrack", "Shows one song.", &["trackId"]),
        ("lyrics", "Fetches the words of a song.", &["trackId"]),
        ("setConfig", "Changes a preference.", &["name", "value"]),
    ];

    fn likeliest(name: &str, keys: &[&str]) -> &'static str {
        let keys: Vec<String> = keys.iter().map(|key| key.to_string()).collect();
        let candidates = TOOLS.map(|(name, summary, _)| Candidate { name, summary });
        let guess = Guess { server: "music", name, keys: &keys };
        let keys_of = |position: usize| (TOOLS[position].2.to_vec(), TOOLS[position].2.len());
        TOOLS[rank(&guess, &candidates, keys_of)[0]].0
    }

    #[test]
    fn the_kind_of_verb_counts_for_more_than_spelling() {
        assert_eq!(likeliest("read_playlist", &[]), "getPlaylistContents");
        assert_eq!(likeliest("music_new_playlist", &[]), "createPlaylist");
        assert_eq!(likeliest("remove_playlists", &[]), "deletePlaylist");
    }

    #[test]
    fn a_shell_command_counts_as_a_verb() {
        assert_eq!(likeliest("stat_playlist", &["title"]), "getPlaylistContents");
        assert_eq!(likeliest("rm_playlist", &[]), "deletePlaylist");
        assert_eq!(likeliest("ls_playlist", &["title"]), "getPlaylistContents");
    }

    #[test]
    fn without_a_known_verb_a_tool_that_deletes_or_needs_more_keys_comes_later() {
        assert_eq!(likeliest("peek_playlist", &["playlistId"]), "getPlaylistContents");
        assert_eq!(likeliest("peek_track", &["trackId"]), "getTrack");
    }

    #[test]
    fn a_longer_word_the_description_and_the_keys_help() {
        assert_eq!(likeliest("configuration", &[]), "setConfig");
        assert_eq!(likeliest("get_words", &[]), "lyrics");
        assert_eq!(likeliest("enqueue", &["playlist_id", "track"]), "addTrack");
        assert_eq!(likeliest("技能", &["value"]), "setConfig");
    }
}
