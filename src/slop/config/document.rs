//! Parses KDL 1, and reads a node's settings as loosely as slop-mcp's Go library does.
//!
//! The shell hook reads slop-mcp's KDL files before every command. The kdl crate would slow it
//! noticeably, and its recursion has no limit. So this parser is our own, and the tests compare it
//! with the crate.

use std::iter::Peekable;
use std::vec;

use super::tokens::{Token, tokens};

/// How deep blocks may nest. slop-mcp has no setting deeper than two.
const MAX_DEPTH: usize = 4;

/// A KDL node, such as `mcp "notes" { command "npx"; }`. Every value is kept as text, since
/// slop-mcp treats `8080` like `"8080"`, and `true` like `"true"`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// The name in lower case, since slop-mcp ignores the case of names.
    pub name: String,
    arguments: Vec<String>,
    /// The child nodes, which slop-mcp reads as this node's settings. A property is stored as a
    /// child too, so `node a="b"` is the same as `node { a "b"; }`.
    pub children: Vec<Node>,
}

type Tokens = Peekable<vec::IntoIter<Token>>;

/// Returns a nameless root whose children are the nodes of `text`, or `None` for a syntax error.
pub fn parse(text: &str) -> Option<Node> {
    let mut tokens = tokens(text)?.into_iter().peekable();
    let children = nodes(&mut tokens, 0)?;
    tokens.peek().is_none().then(|| Node { children, ..Node::default() })
}

fn nodes(tokens: &mut Tokens, depth: usize) -> Option<Vec<Node>> {
    let mut nodes = Vec::new();
    loop {
        // Skip to the next node, and note whether a `/-` comments it out. Unlike strict KDL,
        // slop-mcp accepts a `/-` on a line of its own, and a stray `;` outside of blocks.
        let mut is_commented_out = false;
        while let Some(token) = tokens.next_if(|token| match token {
            Token::LineEnd | Token::Slashdash => true,
            token => *token == Token::Semicolon && depth == 0,
        }) {
            is_commented_out |= token == Token::Slashdash;
        }
        if matches!(tokens.peek(), None | Some(Token::Close)) {
            return Some(nodes);
        }
        let node = node(tokens, depth)?;
        if !is_commented_out {
            nodes.push(node);
        }
    }
}

fn node(tokens: &mut Tokens, depth: usize) -> Option<Node> {
    let mut node = Node::named(tokens.next()?)?;
    let mut commented_out = Node::default();
    loop {
        let is_commented_out = tokens.next_if_eq(&Token::Slashdash).is_some();
        let target = if is_commented_out { &mut commented_out } else { &mut node };
        match tokens.next() {
            None | Some(Token::LineEnd | Token::Semicolon) => return Some(node),
            Some(Token::Open) if depth < MAX_DEPTH => {
                target.children.extend(nodes(tokens, depth + 1)?);
                tokens.next_if_eq(&Token::Close)?;
            }
            Some(key) if tokens.next_if_eq(&Token::Equals).is_some() => {
                let arguments = vec![value(tokens.next()?)?];
                target.children.push(Node { arguments, ..Node::named(key)? });
            }
            Some(argument) => target.arguments.push(value(argument)?),
        }
    }
}

/// The text of a value. In KDL 1, an unquoted value must be a keyword or a number.
fn value(token: Token) -> Option<String> {
    match token {
        Token::Quoted(text) => Some(text),
        Token::Bare(word) if matches!(&*word, "true" | "false" | "null") => Some(word),
        Token::Bare(word) => number(&word),
        _ => None,
    }
}

/// Turns a number into text as slop-mcp does: `1_000` is `1000`, `0x10` is `16`, `1.50` is `1.5`.
fn number(word: &str) -> Option<String> {
    let word = word.replace('_', "");
    let (sign, digits) = word.split_at(usize::from(word.starts_with(['+', '-'])));
    let (radix, rest) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0'..=b'9', ..] => (10, digits),
        _ => return None,
    };
    let integer = i128::from_str_radix(&format!("{sign}{rest}"), radix).map(|n| n.to_string());
    integer.or_else(|_| word.parse().map(|number: f64| number.to_string())).ok()
}

impl Node {
    fn named(token: Token) -> Option<Self> {
        let (Token::Bare(name) | Token::Quoted(name)) = token else { return None };
        Some(Self { name: name.to_ascii_lowercase(), ..Self::default() })
    }

    /// The name of the thing that the node defines: `say` in `cli "say"` or `cli name="say"`.
    pub fn defined_name(&self) -> Option<String> {
        self.value("name").or_else(|| self.arguments.first().cloned())
    }

    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.name == name)
    }

    /// The value of a setting that takes only one. If the setting is repeated, the last value wins.
    pub fn value(&self, name: &str) -> Option<String> {
        self.values(name).pop()
    }

    /// All values of a setting and its repetitions: `args "a" "b"; args "c"` gives three.
    pub fn values(&self, name: &str) -> Vec<String> {
        self.children_named(name).flat_map(|child| child.arguments.iter().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use kdl::{KdlDocument, KdlValue};
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// What the kdl crate read, in our form.
    fn converted(document: &KdlDocument) -> Vec<Node> {
        let text = |value: &KdlValue| value.as_string().map_or(value.to_string(), String::from);
        let convert = |theirs: &kdl::KdlNode| {
            let mut node = Node { name: theirs.name().value().to_lowercase(), ..Node::default() };
            for entry in theirs.entries() {
                let arguments = vec![text(entry.value())];
                match entry.name().map(|key| key.value().to_lowercase()) {
                    Some(name) => node.children.push(Node { name, arguments, children: vec![] }),
                    None => node.arguments.extend(arguments),
                }
            }
            node.children.extend(theirs.children().into_iter().flat_map(converted));
            node
        };
        document.nodes().iter().map(convert).collect()
    }

    fn document() -> impl Strategy<Value = String> {
        let name = prop::sample::select(
            &["a", "\u{feff}B-c", "\"d e\"", "/-f", "/- r", "(t)é", "// x\ng"][..],
        );
        let entry = prop::sample::select(
            &[
                " -12",
                " true",
                " \"\"",
                r#" "\"//{\\\n\u{e9}\/""#,
                r##" r#"/*"}\"#"##,
                " \"two\nlines\"",
                " K=1",
                " \"k\"=r\"v\"",
                " /-3",
                " /-k=\"v\"",
                " (u8)7",
                " /* { /* } */ */ 1",
                " \\ // x\r\n\t2",
            ][..],
        );
        let end = prop::sample::select(&[";", "\n", "\r\n\r\n", " // }\n", " ; "][..]);
        let head = (name, prop::collection::vec(entry, 0..4))
            .prop_map(|(name, entries)| name.to_owned() + &entries.concat());
        Just(String::new()).prop_recursive(3, 24, 3, move |inner| {
            let block = prop::option::of((prop::sample::select(&[" {", "{\n", " /-{"][..]), inner));
            let node = (head.clone(), block, end.clone()).prop_map(|(head, block, end)| {
                head + &block.map_or(String::new(), |(open, inner)| format!("{open}{inner}}}"))
                    + end
            });
            prop::collection::vec(node, 0..4).prop_map(|nodes| nodes.concat())
        })
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn it_reads_what_the_kdl_crate_reads(text in document()) {
            let theirs: KdlDocument = text.parse().unwrap();
            prop_assert_eq!(parse(&text).map(|root| root.children), Some(converted(&theirs)));
        }
    }

    #[test]
    fn it_rejects_what_slop_mcp_rejects() {
        for text in [
            "a { b 1 }",
            "a b",
            "a #true",
            "# note",
            "a\n{\n}",
            "a {} b {}",
            "a { b;; }",
            "a {\n",
            r#"a "\u0061""#,
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn it_reads_what_slop_mcp_takes_beyond_kdl() {
        for (loose, strict) in [
            ("/- // old\n\na 1\nb 2", "b 2"),
            ("a {\n b 1\n /-\n c 2\n /-\n}\n/-", "a { b 1; }"),
            (";a;;\n;", "a"),
            ("a 1 \\\n // note\n\n 2 \\ 3\nb", "a 1 2 3; b"),
            ("a { b; } 1 { c; }", "a 1 { b; c; }"),
            ("a\u{feff} 1", "a 1"),
            (r#"a "C:\dir\srv""#, r#"a "C:dirsrv""#),
            ("a 0x10 -0b11 1_000 1.50 1e3 +1", r#"a "16" "-3" "1000" "1.5" "1000" "1""#),
        ] {
            assert_eq!(parse(loose), Some(parse(strict).unwrap()), "{loose}");
        }
    }

    #[test]
    fn nothing_overflows_the_stack() {
        for piece in ["a {", "a /-{", "/*", "\"", "}"] {
            assert_eq!(parse(&piece.repeat(100_001)), None, "{piece}");
        }
        assert_eq!(parse(&"/-".repeat(100_001)), Some(Node::default()));
    }
}
