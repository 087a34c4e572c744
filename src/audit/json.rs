//! Writes JSON with every character escaped that a terminal would act on.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::text;

/// Appends `value` to `out`, laid out by `layout`.
pub fn write_json(
    out: &mut Vec<u8>,
    value: &impl Serialize,
    layout: impl Formatter + Clone,
) -> serde_json::Result<()> {
    let start = out.len();
    value.serialize(&mut Serializer::with_formatter(&mut *out, layout.clone()))?;
    // Nearly every record is plain ASCII, and one check of that is quicker than escaping.
    if out[start..].iter().fold(0, |highest, byte| highest.max(*byte)) <= b'~' {
        return Ok(());
    }
    out.truncate(start);
    value.serialize(&mut Serializer::with_formatter(out, EscapeControls(layout)))
}

/// Also escapes characters that JSON allows but a terminal acts on, such as U+009B and U+202E.
struct EscapeControls<F>(F);

/// Leaves these methods to the inner formatter.
macro_rules! delegate {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for EscapeControls<F> {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        fragment.chars().try_for_each(|character| {
            if text::is_control(character) {
                write!(out, "\\u{:04x}", u32::from(character))
            } else {
                write!(out, "{character}")
            }
        })
    }

    delegate!(begin_array(), begin_array_value(first), end_array_value(), end_array());
    delegate!(begin_object(), begin_object_key(first), begin_object_value());
    delegate!(end_object_value(), end_object());
}
