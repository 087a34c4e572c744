//! Splits validated JSON into its parts: an array's items, or an object's keys and values.
//!
//! Using serde again would recheck every byte at each level, and collect all parts at once. This
//! iterator checks nothing and allocates nothing.

/// Yields an array's items, or an object's keys and values in turn. `inside` is the text after the
/// opening bracket of a valid container: `"a":[1,2]}` yields `"a"` and then `[1,2]`.
pub fn parts(mut inside: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let bytes = inside.as_bytes();
        let start = bytes.iter().position(|byte| !is_separator(*byte))?;
        let end = match bytes[start] {
            b']' | b'}' => return None,
            b'"' => string_end(bytes, start),
            b'[' | b'{' => container_end(bytes, start),
            _ => scalar_end(bytes, start),
        };
        let (part, rest) = inside.split_at_checked(end)?;
        inside = rest;
        part.get(start..)
    })
}

fn is_separator(byte: u8) -> bool {
    byte <= b' ' || byte == b',' || byte == b':'
}

fn scalar_end(bytes: &[u8], start: usize) -> usize {
    let is_end = |byte: &u8| is_separator(*byte) || matches!(byte, b']' | b'}');
    bytes[start..].iter().position(is_end).map_or(bytes.len(), |length| start + length)
}

#[inline]
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(rest) = bytes.get(at..) {
        at += find_quote_or_backslash(rest);
        match bytes.get(at) {
            Some(b'\\') => at += 2,
            Some(_) => return at + 1,
            None => break,
        }
    }
    bytes.len()
}

/// The index of the first `"` or `\`, or the length of `bytes` if there is none.
#[inline]
pub fn find_quote_or_backslash(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // `matches` returns 0 if no byte of `word` equals `byte`. Otherwise the lowest set bit of its
    // result lies in the first equal byte.
    let matches = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference & (ONES << 7)
    };
    // The first 32 bytes are searched eight at a time, each group as one `u64`. Most strings are
    // short names, and for those the setup of `memchr` costs more than the search.
    let mut searched = 0;
    for word in bytes.as_chunks().0.iter().take(4) {
        let word = u64::from_le_bytes(*word);
        let found = matches(word, b'"') | matches(word, b'\\');
        if found != 0 {
            return searched + found.trailing_zeros() as usize / 8;
        }
        searched += 8;
    }
    let rest = &bytes[searched..];
    let found = if rest.len() < 8 {
        rest.iter().position(|byte| matches!(byte, b'"' | b'\\'))
    } else {
        memchr::memchr2(b'"', b'\\', rest)
    };
    searched + found.unwrap_or(rest.len())
}

fn container_end(bytes: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start, 0usize);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' if depth == 1 => return at + 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn a_string_ends_where_serde_ends_it(
            texts in prop::collection::vec("[a#!\\]é]{0,40}[\"\\\\]{0,2}a{0,40}", 0..4),
        ) {
            let array = serde_json::to_string(&texts).unwrap();
            let parts = parts(&array[1..]).map(|part| serde_json::from_str::<String>(part).unwrap());
            prop_assert_eq!(parts.collect::<Vec<_>>(), texts);
        }
    }
}
