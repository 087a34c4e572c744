//! Formats a record as one line: JSON for programs, or text made from that JSON for people.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;

use super::json::write_json;
use super::record::Record;
use crate::wire::json::Json;

/// Every record begins with these bytes, so `report` searches for them in a damaged line. They
/// cannot occur inside a JSON string, where quotes are escaped.
pub const RECORD_START: &[u8] = br#"{"timestamp":""#;

/// A random id for this process, which tells apart the guards that share one audit file.
static GUARD_ID: LazyLock<String> =
    LazyLock::new(|| format!("{:012x}", RandomState::new().hash_one(std::process::id()) >> 16));

/// Turns records into JSON lines. Every tool call is recorded, so for speed the encoder reuses its
/// buffer, and formats the date and time only when the second changes.
#[derive(Default)]
pub struct Encoder {
    second: Option<u64>,
    /// `second` as text, such as `2026-01-02T03:04:05.`. The microseconds go after the dot.
    second_text: String,
    line: Vec<u8>,
}

impl Encoder {
    /// The line for a record that this process made at `time`.
    pub fn encode(&mut self, record: &Record<'_>, time: SystemTime) -> io::Result<&str> {
        self.line.clear();
        self.line.extend_from_slice(RECORD_START);
        self.push_timestamp(time.duration_since(UNIX_EPOCH).unwrap_or_default())?;
        self.line.push(b'"');
        // The record's fields join the object that the timestamp opened. For that, the record's own
        // `{` is replaced by a comma, and its `}` is removed.
        let opening_brace = self.line.len();
        write_json(&mut self.line, record)?;
        self.line[opening_brace] = b',';
        self.line.pop();
        self.line.extend_from_slice(br#","guard":""#);
        self.line.extend_from_slice(GUARD_ID.as_bytes());
        self.line.extend_from_slice(b"\"}\n");
        str::from_utf8(&self.line).map_err(io::Error::other)
    }

    fn push_timestamp(&mut self, since_epoch: Duration) -> io::Result<()> {
        let second = since_epoch.as_secs();
        if self.second != Some(second) {
            let time = Timestamp::from_second(second.cast_signed()).map_err(io::Error::other)?;
            (self.second, self.second_text) =
                (Some(second), format!("{time:.0}").replace('Z', "."));
        }
        let digit = |unit: u32| b'0' + (since_epoch.subsec_micros() / unit % 10) as u8;
        self.line.extend_from_slice(self.second_text.as_bytes());
        self.line.extend([100_000, 10_000, 1_000, 100, 10, 1].map(digit));
        self.line.push(b'Z');
        Ok(())
    }
}

/// Turns a record's JSON line into text, such as `12:00:00.000 call    refused s/t rule=denied`.
pub fn as_text(line: &str) -> String {
    let (mut text, mut follows_server) = (String::new(), false);
    for (key, value) in Json::parse(line.trim_end()).into_iter().flat_map(Json::members) {
        let word = without_needless_quotes(value.text());
        text += &match &*key {
            "timestamp" => word.get(12..24).unwrap_or(word).into(),
            "event" => format!(" {word:<7}"),
            "tool" if follows_server => format!("/{word}"),
            "decision" | "outcome" | "problem" | "scope" | "server" => format!(" {word}"),
            "guard" => continue,
            _ => format!(" {key}={word}"),
        };
        follows_server = key == "server";
    }
    text + "\n"
}

fn without_needless_quotes(json: &str) -> &str {
    let is_plain = |character: char| character.is_alphanumeric() || "_-.[]".contains(character);
    json.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|word| !word.is_empty() && word.chars().all(is_plain))
        .unwrap_or(json)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::record::Header;

    /// Reads a line as `report` does, and writes it again.
    fn rewritten(line: &str) -> String {
        let header: Header = serde_json::from_str(line).unwrap();
        let record = Record::parse(&header.event, line).unwrap();
        let time = header.timestamp.parse::<Timestamp>().unwrap().as_duration().unsigned_abs();
        Encoder::default()
            .encode(&record, UNIX_EPOCH + time)
            .unwrap()
            .replace(&*GUARD_ID, &header.guard)
    }

    fn line(fields: &str) -> String {
        format!(r#"{{"timestamp":"2026-01-02T03:04:05.600000Z",{fields},"guard":"g"}}"#) + "\n"
    }

    fn as_text(fields: &str) -> String {
        super::as_text(&rewritten(&line(fields)))
    }

    #[test]
    fn every_record_is_written_as_it_is_read() {
        for fields in [
            r#""event":"start","format":1,"version":"0.1.0","mode":"observe","assist":false,"program":"p","pid":1,"child_pid":2"#,
            r#""event":"start","format":1,"version":"1","mode":"enforce","assist":true,"discovery":"assist","program":"p","pid":1,"child_pid":2"#,
            r#""event":"hello","host":"h","host_version":"1","slop_mcp":"2","directory":"/d""#,
            r#""event":"call","decision":"refused","server":"s","tool":"t","rule":"denied","glob":"s/*","id":"a","via":"execute_tool","conversation":1"#,
            r#""event":"call","decision":"observed","via":"run_slop","conversation":2,"unchecked":true"#,
            r#""event":"fault","problem":"unknown","server":"s","tool":"t","key":"k","nearest":"n","id":-1"#,
            r#""event":"review","decision":"allowed","server":"s","tool":"t","id":1.5"#,
            r#""event":"approval","decision":"unavailable","server":"s","tool":"t","id":1"#,
            r#""event":"result","outcome":"unanswered","duration_ms":10.081,"id":1,"via":"customize_tools""#,
            r#""event":"manage","action":"register","server":"s""#,
            r#""event":"learned","servers":1,"tools":2,"schemas":3,"conversation":4"#,
            r#""event":"forgot","scope":"conversation""#,
            r#""event":"schema-changed","server":"s","tool":"t""#,
            r#""event":"dropped","from":"host","reason":"r","bytes":5"#,
            r#""event":"shell","decision":"refused","rule":"direct-launch","program":"p""#,
            r#""event":"lines-dropped","count":3"#,
            r#""event":"records-lost","count":3"#,
            r#""event":"exit","status":143,"cause":"end-of-input""#,
        ] {
            assert_eq!(rewritten(&line(fields)), line(fields));
        }
    }

    #[test]
    fn one_encoder_follows_the_clock() {
        let mut encoder = Encoder::default();
        for (micros, time) in [
            (7, "1970-01-01T00:00:00.000007Z"),
            (123_456, "1970-01-01T00:00:00.123456Z"),
            (86_400_999_999, "1970-01-02T00:00:00.999999Z"),
            (1_000_000, "1970-01-01T00:00:01.000000Z"),
        ] {
            let record = Record::LinesDropped { count: 1 };
            let line = encoder.encode(&record, UNIX_EPOCH + Duration::from_micros(micros)).unwrap();
            assert_eq!(&*serde_json::from_str::<Header>(line).unwrap().timestamp, time);
        }
    }

    #[test]
    fn names_are_clipped_and_cannot_reach_the_terminal() {
        let fields =
            |tool: &str| line(&format!(r#""event":"schema-changed","server":"é","tool":"{tool}""#));
        assert_eq!(
            rewritten(&fields("\\n\\u001b\u{7f}\u{9b}\u{202e}")),
            fields(r"\n\u001b\u007f\u009b\u202e")
        );
        assert_eq!(rewritten(&fields(&"技".repeat(300))), fields(&("技".repeat(256) + "…")));
    }

    #[test]
    fn text_quotes_only_what_is_no_plain_word() {
        assert_eq!(
            as_text(
                r#""event":"call","decision":"refused","server":"s","tool":"a b","rule":"denied","id":7"#
            ),
            "03:04:05.600 call    refused s/\"a b\" rule=denied id=7 via=execute_tool conversation=0\n"
        );
        assert_eq!(
            as_text(r#""event":"manage","action":"define_custom","tool":"t""#),
            "03:04:05.600 manage  action=define_custom tool=t\n"
        );
    }
}
