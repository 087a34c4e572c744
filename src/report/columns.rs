//! Aligns a table's cells in columns, by their display width in a terminal.
//!
//! Control characters are escaped, because cells hold untrusted text such as a server's tool names.

use std::borrow::Cow;
use std::iter::repeat_n;

use unicode_width::UnicodeWidthStr;

use crate::text::escape_controls;

/// A cell wider than this does not widen its column. It only shifts the rest of its own row.
const MAX_COLUMN_WIDTH: usize = 56;

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// The widths of a table's columns. Measuring rows and writing them are separate steps, so a caller
/// can go over a long table twice instead of holding all of its text in memory.
pub struct Columns<const N: usize> {
    aligns: [Align; N],
    widths: [usize; N],
}

impl<const N: usize> Columns<N> {
    pub fn new(aligns: [Align; N]) -> Self {
        Self { aligns, widths: [0; N] }
    }

    pub fn make_room_for(&mut self, row: &[impl AsRef<str>; N]) {
        for (cell, column_width) in row.iter().zip(&mut self.widths) {
            let (_, width) = shown(cell.as_ref());
            if width <= MAX_COLUMN_WIDTH {
                *column_width = width.max(*column_width);
            }
        }
    }

    /// Appends `row` as one line. A column that is empty in every row takes no room.
    pub fn push_line(&self, out: &mut String, row: &[impl AsRef<str>; N]) {
        for ((cell, width), align) in row.iter().zip(self.widths).zip(self.aligns) {
            let (cell, cell_width) = shown(cell.as_ref());
            let padding = width.saturating_sub(cell_width);
            let gap = if width == 0 && cell.is_empty() { 0 } else { 2 };
            let (before, after) = match align {
                Align::Left => (0, padding + gap),
                Align::Right => (padding, gap),
            };
            out.extend(repeat_n(' ', before));
            out.push_str(&cell);
            out.extend(repeat_n(' ', after));
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
}

/// A cell as it is printed, and its width. Printable ASCII, the usual case, takes a fast path.
fn shown(cell: &str) -> (Cow<'_, str>, usize) {
    if cell.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return (cell.into(), cell.len());
    }
    let escaped = escape_controls(cell);
    let width = escaped.width();
    (escaped, width)
}

pub fn lay_out<const N: usize>(
    aligns: [Align; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let (mut columns, mut out) = (Columns::new(aligns), String::new());
    rows.iter().for_each(|row| columns.make_room_for(row));
    rows.iter().for_each(|row| columns.push_line(&mut out, row));
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_very_long_cell_widens_only_its_own_row() {
        let long = "x".repeat(100);
        let rows = [[&long, "1"], ["a", "2"]].map(|row| row.map(String::from));
        assert_eq!(lay_out([Align::Left; 2], rows), format!("{long}  1\na  2\n"));
    }

    #[test]
    fn a_cell_is_as_wide_as_its_escapes() {
        let rows = [["a\n", "1"], ["b", "2"]].map(|row| row.map(String::from));
        assert_eq!(lay_out([Align::Left; 2], rows), "a\\n  1\nb    2\n");
    }

    #[test]
    fn wide_characters_take_two_cells() {
        let rows = [["技能", "1"], ["skill", "10"]].map(|row| row.map(String::from));
        assert_eq!(lay_out([Align::Left, Align::Right], rows), "技能    1\nskill  10\n");
    }
}
