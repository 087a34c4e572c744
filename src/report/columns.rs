//! Cells set in columns, by the width that they take in a terminal.

use unicode_width::UnicodeWidthStr;

use crate::text::escape_controls;

/// One longer cell does not push every row's next column out.
const MAX_COLUMN_WIDTH: usize = 56;

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Cells hold names that servers and projects chose, so their control characters are escaped.
pub fn lay_out<const N: usize>(
    aligns: [Align; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let escaped = |row: [String; N]| row.map(|cell| escape_controls(&cell).into_owned());
    let rows: Vec<_> = rows.into_iter().map(escaped).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .filter(|width| *width <= MAX_COLUMN_WIDTH)
            .max()
            .unwrap_or(0)
    });
    let mut out = String::new();
    for row in rows {
        let cells = row.iter().zip(widths).zip(aligns).map(|((cell, width), align)| {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            match align {
                Align::Left => format!("{cell}{padding}"),
                Align::Right => format!("{padding}{cell}"),
            }
        });
        out += cells.collect::<Vec<_>>().join("  ").trim_end();
        out.push('\n');
    }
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
