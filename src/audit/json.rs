//! JSON in which nothing is left that a terminal would act on.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::text;

/// Appends `value` to `out`, laid out by `layout`.
pub fn write_json(
    out: &mut Vec<u8>,
    value: &impl Serialize,
    layout: impl Formatter,
) -> serde_json::Result<()> {
    value.serialize(&mut Serializer::with_formatter(out, EscapeControls(layout)))
}

/// serde_json escapes only what JSON forbids, and a terminal acts on more than that.
struct EscapeControls<F>(F);

/// Leaves these methods to the inner formatter.
macro_rules! delegate {
    ($($method:ident($($first:ident)?)),*) => {$(
        #[inline]
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for EscapeControls<F> {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        // Controls below the space never reach this method.
        if fragment.bytes().all(|byte| byte <= b'~') {
            return out.write_all(fragment.as_bytes());
        }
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
