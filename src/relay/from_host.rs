//! The pump from the host to the child.

use std::io;
use std::mem::take;
use std::time::Instant;

use super::reader::Chunks;
use super::reload::Reloader;
use super::shared::{Route, Shared};
use crate::gate::{HostFrame, HostPosition, Input};
use crate::reset::Watcher;
use crate::text::strip_bom;
use crate::wire::codec::Chunk;
use crate::wire::message;
use crate::wire::peek::HeadAndTail;

/// Runs until the guard's stdin ends, or a write to the child fails.
pub fn pump(shared: &Shared, mut resets: Watcher, mut reloader: Reloader) -> io::Result<()> {
    let (mut position, mut head_and_tail) = (HostPosition::default(), HeadAndTail::default());
    for chunk in Chunks::new(&shared.host_input, shared.max_frame_bytes) {
        position.0 += chunk.bytes().len() as u64;
        let now = Instant::now();
        reloader.reload_if_due(shared, now);
        if resets.was_reset(now) {
            shared.submit(Input::ConversationReset);
        }
        match chunk {
            Chunk::Line(line) => {
                let Some(line) = message::cleaned_for_slop_mcp(line) else { continue };
                if shared.submit(Input::Host(HostFrame::read(&line), position)) == Route::Forward {
                    shared.to_child.begin_frame()?.write(&line)?;
                }
            }
            Chunk::Start(start) => head_and_tail.push(strip_bom(&start)),
            Chunk::Middle(middle) => head_and_tail.push(&middle),
            Chunk::End(end) => {
                head_and_tail.push(&end);
                let frame = HostFrame::oversized(&take(&mut head_and_tail), shared.max_frame_bytes);
                shared.submit(Input::Host(frame, position));
            }
        }
        shared.to_host.wait_for_room_in_queue();
        shared.to_child.wait_for_room_in_queue();
    }
    shared.submit(Input::HostEnded);
    Ok(())
}
