//! Rows of text in columns.

use std::fmt;

use crate::text::escape_controls;

/// One longer cell does not push every row's next column out.
const MAX_COLUMN_WIDTH: usize = 56;

/// Cells hold names that servers and projects chose, so their control characters are escaped.
pub fn write(
    out: &mut fmt::Formatter<'_>,
    rows: impl IntoIterator<Item = [String; 3]>,
) -> fmt::Result {
    let escaped = |row: [String; 3]| row.map(|cell| escape_controls(&cell).into_owned());
    let rows: Vec<_> = rows.into_iter().map(escaped).collect();
    let [first_width, second_width] = [0, 1].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|width| *width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
    });
    for [first, second, third] in rows {
        let line = format!("{first:first_width$}  {second:second_width$}  {third}");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
