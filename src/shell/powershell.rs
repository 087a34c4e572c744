//! Rewrites PowerShell so that the POSIX parser reads its simple commands correctly.
//!
//! Both languages have words, pipes and `;`. They differ in escapes, strings and comments.

use winnow::ascii::multispace0;
use winnow::combinator::{alt, delimited, opt, peek, preceded, repeat, terminated};
use winnow::token::{any, none_of, one_of, rest, take_till, take_until, take_while};
use winnow::{Parser, Result};

use super::word_list::WordList;

/// Flags of `Start-Process` and cmd.exe's `start` that `started_command` drops with their value.
const START_FLAGS_DROPPED_WITH_VALUE: WordList =
    WordList("-credential -environment -error* -redirect* -verb -windowstyle -workingdirectory /d");
/// Flags that `started_command` drops without dropping the next word. Most take no value. The value
/// of `-ArgumentList` is kept, because it holds the started command's arguments.
const START_FLAGS_DROPPED_ALONE: WordList =
    WordList("-args -argumentlist -nonewwindow -passthru -usenewenvironment -wait /b /min /wait");

/// Whether `code` has syntax that is typical of PowerShell, and none that is typical of a POSIX
/// shell. Plain code such as `npm ci && npm test` gives false, and works in either shell.
pub fn looks_like_powershell(code: &str) -> bool {
    // Only POSIX shells have heredocs, or use a backslash to escape a quote or a line break.
    if ["<<", "\\\"", "\\\n"].iter().any(|sign| code.contains(sign)) {
        return false;
    }
    let has_call_operator = code.split([';', '|', '\n']).any(|part| part.trim().starts_with("& "));
    let has_windows_path = |text: &str| {
        let mut after_backslashes = text.split('\\').skip(1);
        after_backslashes.any(|rest| rest.starts_with(char::is_alphanumeric))
    };
    let mut unquoted = code.split(['\'', '"']).step_by(2);
    has_call_operator
        || unquoted.any(has_windows_path)
        || ["$env:", "\n'@", "\n\"@", " `\n", " `\r"].iter().any(|sign| code.contains(sign))
}

/// Translates PowerShell to POSIX code: `& "C:\a b\x.exe" .\y` becomes
/// `command 'C:\a b\x.exe' ./y`. Syntax with no POSIX equivalent is left as it is. If that makes a
/// syntax error, the hook does not check the commands after it.
pub fn to_posix(mut code: &str) -> String {
    let mut posix = String::with_capacity(code.len());
    let mut is_at_statement = true;
    loop {
        let opening = if is_at_statement { statement_opening(&mut code) } else { None };
        let Some(piece) = opening.or_else(|| piece(&mut code).ok()) else { return posix };
        let ends_statement = matches!(&*piece, "\n" | ";" | "|" | "&&" | "(" | "{");
        is_at_statement = ends_statement || (is_at_statement && piece.trim().is_empty());
        posix += &piece;
    }
}

/// Translates a leading assignment, string or `&`, which are special at the start of a statement.
fn statement_opening(code: &mut &str) -> Option<String> {
    let variable = ('$', take_while(0.., (char::is_alphanumeric, '_', ':')));
    let opening = alt((
        // The `$reply =` of `$reply = npx notes-mcp` is dropped, since the right side runs as a
        // statement of its own.
        (variable, multispace0, '=').value(""),
        // A leading string gets an `echo`: PowerShell prints it, but a POSIX shell would run it.
        peek(string).value("echo "),
        '&'.value("command "),
    ));
    opt(opening).parse_next(code).ok()?.map(String::from)
}

/// Translates the next string, comment, escape or other character.
fn piece(code: &mut &str) -> Result<String> {
    let block_comment = ("<#", alt((terminated(take_until(0.., "#>"), "#>"), rest)));
    let line_comment = ('#', take_till(0.., '\n'));
    alt((
        string.map(|text| format!("'{}'", text.replace('\'', r"'\''"))),
        alt((block_comment.void(), line_comment.void(), '\r'.void())).default_value(),
        preceded(('`', opt('\r')), any).map(|escaped| format!("\\{escaped}")),
        '\\'.map(|_| "/".into()),
        // A `#` inside a word, as in `app#main`, starts no comment.
        (one_of(char::is_alphanumeric), take_while(1.., '#')).take().map(String::from),
        alt(("&&", any.take())).map(String::from),
    ))
    .parse_next(code)
}

/// Reads the text of a string or a here-string. A string that is not closed runs to the end.
fn string(code: &mut &str) -> Result<String> {
    let here_string = |start, end| delimited(start, take_until(0.., end), end).map(String::from);
    let in_single = alt(("''".value('\''), none_of('\'')));
    let in_double = alt(("\"\"".value('"'), preceded('`', any), none_of('"')));
    alt((
        here_string("@'", "\n'@"),
        here_string("@\"", "\n\"@"),
        delimited('\'', repeat(0.., in_single), opt('\'')),
        delimited('"', repeat(0.., in_double), opt('"')),
    ))
    .parse_next(code)
}

pub fn is_start_process(name: &str) -> bool {
    WordList("start-process saps start").contains(&name.to_ascii_lowercase())
}

/// The command that `Start-Process` runs, as POSIX code. `-Wait npx -ArgumentList '-y','notes'`
/// gives `npx -y notes`.
pub fn started_command(arguments: &[String]) -> String {
    let mut operands = Vec::new();
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match &*argument.to_ascii_lowercase() {
            "-filepath" => operands.insert(0, arguments.next().unwrap_or_default()),
            flag if START_FLAGS_DROPPED_WITH_VALUE.contains(flag) => _ = arguments.next(),
            flag if START_FLAGS_DROPPED_ALONE.contains(flag) => {}
            _ => operands.push(argument),
        }
    }
    // The first operand is the program, whose path may have spaces. The others are lists of words.
    let lists = operands.iter().skip(1).flat_map(|list| list.split([',', ' ']));
    let words: Vec<&str> =
        operands.first().copied().into_iter().chain(lists).filter(|it| !it.is_empty()).collect();
    // A name without arguments counts as a command only if it ends in `.exe`. Any other name may be
    // a folder, a document or a URL, which `Start-Process` opens rather than runs.
    if matches!(words[..], [name] if !name.to_ascii_lowercase().ends_with(".exe")) {
        return String::new();
    }
    shlex::try_join(words).unwrap_or_default()
}
