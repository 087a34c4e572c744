//! `--since`: the time from which records count.

use std::str::FromStr;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Since(pub Timestamp);

const EXPECTED: &str = "expected a time ago such as 90m, 24h or 7d, a date such as 2026-12-01, or a \
    time such as 2026-12-01T09:00+01:00";

impl Since {
    /// A date or a time without an offset is read as UTC, which the records' timestamps use too.
    fn parse(text: &str, now: Timestamp) -> Result<Self, jiff::Error> {
        if let Ok(time) = text.parse() {
            return Ok(Self(time));
        }
        let time = match text.parse::<DateTime>() {
            Ok(time) => time.to_zoned_datetime(TimeZone::UTC)?,
            Err(_) => {
                now.to_zoned_datetime(TimeZone::UTC).checked_sub(text.parse::<Span>()?.abs())?
            }
        };
        Ok(Self(time.timestamp()))
    }
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.trim(), Timestamp::now()).map_err(|_| EXPECTED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn since(text: &str) -> Option<String> {
        let since = Since::parse(text, "2026-03-10T12:00:00Z".parse().unwrap()).ok()?;
        Some(since.0.to_string())
    }

    #[test]
    fn spans_dates_and_times_are_understood() {
        for (text, time) in [
            ("90m", "2026-03-10T10:30:00Z"),
            ("24h", "2026-03-09T12:00:00Z"),
            ("1.5h", "2026-03-10T10:30:00Z"),
            ("7d", "2026-03-03T12:00:00Z"),
            ("1w", "2026-03-03T12:00:00Z"),
            ("2 days ago", "2026-03-08T12:00:00Z"),
            ("1 month", "2026-02-10T12:00:00Z"),
            ("2026-03-01", "2026-03-01T00:00:00Z"),
            ("2026-03-01 09:30", "2026-03-01T09:30:00Z"),
            ("2026-03-01T09:30+01:00", "2026-03-01T08:30:00Z"),
        ] {
            assert_eq!(since(text).as_deref(), Some(time), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_out_of_range_is_an_error() {
        for text in ["", "24", "01/02/2026", "2026-02-30", "19000 years"] {
            assert_eq!(since(text), None, "{text}");
        }
    }
}
