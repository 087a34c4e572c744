//! The pump from the child to the host.

use std::fs::File;
use std::io;

use super::reader::Chunks;
use super::shared::{Route, Shared};
use crate::gate::{ChildFrame, Input, Need};
use crate::os::Blocking;
use crate::text::strip_bom;
use crate::wire::codec::Chunk;
use crate::wire::message::FrameError;
use crate::wire::peek::{HeadAndTail, Peek};

/// A line up to this long is read whole. A longer line goes to `relay_long_line` in chunks.
const WHOLE_LINE_BYTES: usize = 32 << 10;

/// Runs until the child's output ends, or a write to the host fails.
pub fn pump(shared: &Shared, child_output: File) -> io::Result<()> {
    let child_output = Blocking(child_output);
    let mut chunks = Chunks::new(&child_output, WHOLE_LINE_BYTES);
    while let Some(chunk) = chunks.next() {
        let start = strip_bom(chunk.bytes());
        match chunk {
            Chunk::Line(_) => relay_whole_line(shared, start)?,
            _ => relay_long_line(shared, start, &mut chunks)?,
        }
    }
    Ok(())
}

fn relay_whole_line(shared: &Shared, line: &[u8]) -> io::Result<()> {
    let input = Input::of_child_line(line, |peek| shared.need(peek), || shared.host_input.sent());
    match shared.submit(input) {
        Route::Forward => {
            let mut frame = shared.to_host.begin_frame()?;
            frame.write(line)?;
            if !line.ends_with(b"\n") {
                frame.write(b"\n")?;
            }
        }
        Route::ToStderr => shared.stderr.pass_on(line),
        Route::Nowhere => {}
    }
    Ok(())
}

/// Streams a long line to the host if the gate needs only its head and tail (its first and last
/// bytes). Otherwise collects the line in memory, up to `max_frame_bytes`.
fn relay_long_line(shared: &Shared, start: &[u8], rest: &mut Chunks<&Blocking>) -> io::Result<()> {
    let peek = Peek::read_head(start);
    let need = shared.need(&peek);
    // `role` is set once the head shows that the line is a JSON-RPC message.
    if need == Need::HeadAndTail && peek.role.is_some() {
        return stream_line(shared, start, rest);
    }
    let mut collected = start.to_vec();
    while collected.len() <= shared.max_frame_bytes {
        let chunk = rest.next();
        collected.extend_from_slice(chunk.as_ref().map_or(&[], Chunk::bytes));
        if !matches!(chunk, Some(Chunk::Middle(_))) {
            return relay_whole_line(shared, &collected);
        }
    }
    // The line is over `max_frame_bytes`. If it looks like JSON for the host, stream it anyway.
    let may_be_json = matches!(collected.trim_ascii_start().first(), Some(b'{' | b'['));
    if may_be_json && need != Need::WholeForGuard {
        return stream_line(shared, &collected, rest);
    }
    // Discard the line. If it answers a lookup, the gate gets its head and tail, so that the lookup
    // ends. If it is not JSON, the gate is told that it was lost.
    let (head_and_tail, _) = read_rest_of_line(&collected, rest, |_| Ok(()))?;
    let error = FrameError::Oversized(shared.max_frame_bytes);
    let lost = ChildFrame::Lost { error, bytes: head_and_tail.length };
    shared.submit(Input::Child(
        if may_be_json { ChildFrame::from_head_and_tail(&head_and_tail) } else { lost },
        None,
    ));
    Ok(())
}

/// Passes a line on as it arrives. The gate is given the line's head and tail before the last chunk
/// is written, so the host cannot act on a reply that the gate has not seen yet.
fn stream_line(shared: &Shared, start: &[u8], rest: &mut Chunks<&Blocking>) -> io::Result<()> {
    let mut frame = shared.to_host.begin_frame()?;
    let (head_and_tail, last) = read_rest_of_line(start, rest, |bytes| frame.write(bytes))?;
    // Without a last chunk, the child's output ended mid-line. Add a newline so that the host can
    // read the next frame. The gate is not told, so it later answers the request with an error.
    let Some(last) = last else { return frame.write(b"\n") };
    shared.submit(Input::Child(ChildFrame::from_head_and_tail(&head_and_tail), None));
    frame.write(last.bytes())
}

/// Reads the rest of a line that begins with `start`. Everything but the last chunk is passed to
/// `on_bytes`, including `start`. Returns the line's head and tail, and that last chunk. The chunk
/// is `None` if the output ended before the newline.
fn read_rest_of_line(
    start: &[u8],
    rest: &mut Chunks<&Blocking>,
    mut on_bytes: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<(HeadAndTail, Option<Chunk>)> {
    let mut head_and_tail = HeadAndTail::default();
    let mut pass_on = |bytes: &[u8]| {
        head_and_tail.push(bytes);
        on_bytes(bytes)
    };
    pass_on(start)?;
    rest.stream_middle(pass_on)?;
    let last = rest.next().filter(|end| end.bytes().ends_with(b"\n"));
    head_and_tail.push(last.as_ref().map_or(&[], Chunk::bytes));
    Ok((head_and_tail, last))
}
