//! Reads a blocking stream as an iterator of lines, or of chunks where a line is too long.

use std::io::{self, Read};

use bytes::BytesMut;
use tokio_util::codec::Decoder;

use crate::wire::codec::{Chunk, LineCodec};

/// The first and smallest read. The buffer is zeroed before each read, so a large read would waste
/// time when little arrives.
const SMALL_READ: usize = 4 << 10;
/// The largest read, and the size that pipes are enlarged to. In the benchmark, both 64 KiB and
/// 256 KiB gave less throughput on one core.
pub const LARGE_READ: usize = 128 << 10;

pub struct Chunks<R> {
    source: R,
    codec: LineCodec,
    buffer: BytesMut,
    /// The memory that `stream_middle` reads into. It is allocated on first use.
    block: Vec<u8>,
    read_size: usize,
    ended: bool,
}

impl<R: Read> Chunks<R> {
    pub fn new(source: R, line_limit: usize) -> Self {
        Self {
            source,
            codec: LineCodec::new(line_limit),
            buffer: BytesMut::new(),
            block: Vec::new(),
            read_size: SMALL_READ,
            ended: false,
        }
    }

    /// Passes the middle of a long line to `on_bytes`, one read at a time. Call this after a
    /// `Start` or `Middle` chunk. It returns once the line's newline is in the buffer or the input
    /// has ended, so the next chunk is the line's `End`.
    ///
    /// This is faster than taking `Middle` chunks, because all reads share one block of memory.
    pub fn stream_middle(
        &mut self,
        mut on_bytes: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.block.resize(LARGE_READ, 0);
        while self.buffer.is_empty() && !self.ended {
            let count = self.source.read(&mut self.block).unwrap_or(0);
            self.ended = count == 0;
            match &self.block[..count] {
                bytes if memchr::memchr(b'\n', bytes).is_some() => {
                    self.buffer.extend_from_slice(bytes)
                }
                bytes => on_bytes(bytes)?,
            }
        }
        Ok(())
    }

    fn fill(&mut self) {
        let buffered = self.buffer.len();
        self.buffer.resize(buffered + self.read_size, 0);
        // A read error, as from a reset socket or a closed terminal, counts as the end of input.
        let count = self.source.read(&mut self.buffer[buffered..]).unwrap_or(0);
        self.buffer.truncate(buffered + count);
        self.ended = count == 0;
        // A full read suggests that more input is waiting, so the read size grows quickly. After a
        // partial read, the size follows the amount that arrived.
        self.read_size = if count == self.read_size { count * 4 } else { count + count / 2 }
            .clamp(SMALL_READ, LARGE_READ);
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        while !self.ended {
            let buffered = self.buffer.len();
            if let Some(chunk) = self.codec.decode(&mut self.buffer).ok()? {
                // The chunk shares its allocation with the buffer. After a huge chunk, move the
                // remaining bytes to a new buffer, so that dropping the chunk frees the memory.
                if buffered - self.buffer.len() > 4 * LARGE_READ {
                    self.buffer = BytesMut::from(&self.buffer[..]);
                }
                return Some(chunk);
            }
            self.fill();
        }
        self.codec.decode_eof(&mut self.buffer).ok()?
    }
}
