//! The three columns that every form of `policy` prints.

use std::fmt;

use crate::report::columns::{self, Align};

pub fn write(
    out: &mut fmt::Formatter<'_>,
    rows: impl IntoIterator<Item = [String; 3]>,
) -> fmt::Result {
    out.write_str(&columns::lay_out([Align::Left; 3], rows))
}
