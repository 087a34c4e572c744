//! Sets of words, written so that a table of them stays short.

/// Words separated by blanks. A word that ends in `*` is a prefix: `"-y --no-*"` contains
/// `--no-cache`.
#[derive(Clone, Copy)]
pub struct WordList(pub &'static str);

impl WordList {
    pub fn contains(self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|item| match item.strip_suffix('*') {
            Some(start) => word.starts_with(start),
            None => word == item,
        })
    }
}
