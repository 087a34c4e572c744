//! Splits a byte stream into lines without copying or changing a byte.

use std::io;

use bytes::{Bytes, BytesMut};
use tokio_util::codec::Decoder;

/// A whole `Line`, or the `Start`, a `Middle` or the `End` of a line that is over the limit.
/// Newlines are kept, so joining the chunks gives back the input. Only the input's last line can
/// lack a newline.
#[derive(Debug, PartialEq, Eq)]
pub enum Chunk {
    Line(Bytes),
    Start(Bytes),
    Middle(Bytes),
    End(Bytes),
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        let (Self::Line(bytes) | Self::Start(bytes) | Self::Middle(bytes) | Self::End(bytes)) =
            self;
        bytes
    }
}

pub struct LineCodec {
    /// The longest line that is yielded whole, not counting its newline.
    limit: usize,
    /// How much of the buffer is known to hold no newline.
    scanned: usize,
    in_long_line: bool,
}

impl LineCodec {
    pub fn new(limit: usize) -> Self {
        Self { limit, scanned: 0, in_long_line: false }
    }
}

impl Decoder for LineCodec {
    type Item = Chunk;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Chunk>> {
        let newline = memchr::memchr(b'\n', &buffer[self.scanned..]).map(|at| self.scanned + at);
        let length = newline.unwrap_or(buffer.len());
        let mut take = |count: usize| buffer.split_to(count).freeze();
        self.scanned = 0;
        Ok(match newline {
            Some(_) if self.in_long_line => {
                self.in_long_line = false;
                Some(Chunk::End(take(length + 1)))
            }
            None if self.in_long_line => (length > 0).then(|| Chunk::Middle(take(length))),
            _ if length > self.limit => {
                self.in_long_line = true;
                Some(Chunk::Start(take(length)))
            }
            Some(_) => Some(Chunk::Line(take(length + 1))),
            None => {
                self.scanned = length;
                None
            }
        })
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Chunk>> {
        if let Some(chunk) = self.decode(buffer)? {
            return Ok(Some(chunk));
        }
        self.scanned = 0;
        if std::mem::take(&mut self.in_long_line) {
            return Ok(Some(Chunk::End(Bytes::new())));
        }
        Ok((!buffer.is_empty()).then(|| Chunk::Line(buffer.split().freeze())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Each line, and whether it was yielded whole.
    fn lines(input: &[u8], cuts: &[usize], limit: usize) -> Vec<(Vec<u8>, bool)> {
        let (mut codec, mut buffer, mut chunks) = (LineCodec::new(limit), BytesMut::new(), vec![]);
        let mut rest = input;
        for cut in cuts.iter().chain([&usize::MAX]) {
            let (read, later) = rest.split_at(rest.len().min(*cut));
            rest = later;
            buffer.extend_from_slice(read);
            chunks.extend(std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()));
        }
        chunks.extend(std::iter::from_fn(|| codec.decode_eof(&mut buffer).unwrap()));
        let mut lines: Vec<(Vec<u8>, bool)> = vec![];
        for chunk in chunks {
            match chunk {
                Chunk::Line(bytes) => lines.push((bytes.to_vec(), true)),
                Chunk::Start(bytes) => lines.push((bytes.to_vec(), false)),
                Chunk::Middle(bytes) | Chunk::End(bytes) => {
                    lines.last_mut().unwrap().0.extend(bytes)
                }
            }
        }
        lines
    }

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn any_chunking_gives_the_same_frames(
            input in prop::collection::vec(prop::sample::select(&b"ab{\r\xff\n"[..]), 0..200),
            cuts in prop::collection::vec(0..20usize, 0..40),
            limit in 0..12usize,
        ) {
            let expected: Vec<_> = input
                .split_inclusive(|byte| *byte == b'\n')
                .map(|line| (line.to_vec(), line.strip_suffix(b"\n").unwrap_or(line).len() <= limit))
                .collect();
            prop_assert_eq!(lines(&input, &cuts, limit), expected);
        }
    }
}
