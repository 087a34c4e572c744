//! Results are printed as the Markdown tables of docs/performance.md.

pub fn header(titles: &[&str]) {
    println!("\n| {} |\n{}|", titles.join(" | "), "|---".repeat(titles.len()));
}

pub fn row(title: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {title} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

/// The least and the greatest of `values`, as in `1.20–1.35`, or one number if they read the same.
pub fn range(values: impl Iterator<Item = f64> + Clone, decimals: usize) -> String {
    let least = format!("{:.decimals$}", values.clone().fold(f64::INFINITY, f64::min));
    let greatest = format!("{:.decimals$}", values.fold(f64::NEG_INFINITY, f64::max));
    if least == greatest { least } else { format!("{least}–{greatest}") }
}

/// A whole number with commas, as in `100,000`.
pub fn count(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}
