//! Splits an array or object that serde has already found valid.
//!
//! serde would check every byte again at each level, and can only hand a container over whole.
//! This takes no memory however many parts there are.

/// The keys and values that stand directly in one container.
#[derive(Clone)]
pub struct Parts<'a> {
    rest: &'a str,
}

impl<'a> Parts<'a> {
    /// `inside` is valid JSON from just after the container's opening bracket.
    pub fn new(inside: &'a str) -> Self {
        Self { rest: inside }
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let bytes = self.rest.as_bytes();
        let start = bytes.iter().position(|byte| !is_separator(*byte))?;
        let end = match bytes[start] {
            b']' | b'}' => return None,
            b'"' => string_end(bytes, start),
            b'[' | b'{' => container_end(bytes, start),
            _ => scalar_end(bytes, start),
        };
        let (part, rest) = self.rest.split_at_checked(end)?;
        self.rest = rest;
        part.get(start..)
    }
}

fn is_separator(byte: u8) -> bool {
    byte <= b' ' || byte == b',' || byte == b':'
}

fn scalar_end(bytes: &[u8], start: usize) -> usize {
    let is_end = |byte: &u8| is_separator(*byte) || matches!(byte, b']' | b'}');
    bytes[start..].iter().position(is_end).map_or(bytes.len(), |length| start + length)
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    // Most strings are names, which end before a vectorised search would have started.
    const SHORT: usize = 16;
    let mut at = start + 1;
    while let Some(byte) = bytes.get(at) {
        at += match byte {
            b'"' => return at + 1,
            b'\\' => 2,
            _ if at - start < SHORT => 1,
            _ => memchr::memchr2(b'"', b'\\', &bytes[at..]).unwrap_or(bytes.len()),
        };
    }
    bytes.len()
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
