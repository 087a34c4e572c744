//! Rewrites PowerShell so that the POSIX parser reads its simple commands correctly.
//!
//! Both languages have words, pipes and `;`. They differ in escapes, strings and comments.

use super::word_list::WordList;

/// The parameters of `Start-Process`, and of cmd.exe's `start`, whose value is no part of the
/// command that is started.
const START_SETTINGS: WordList =
    WordList("-credential -environment -error* -redirect* -verb -windowstyle -workingdirectory /d");
/// The other parameters of `Start-Process` and `start`, which are dropped without the next word.
const START_SWITCHES: WordList =
    WordList("-args -argumentlist -nonewwindow -passthru -usenewenvironment -wait /b /min /wait");

/// Whether `code` shows a sign of PowerShell, and none of a POSIX shell. Code with neither, such
/// as `npm ci && npm test`, means the same in both.
pub fn looks_like_powershell(code: &str) -> bool {
    // A heredoc, an escaped quote and an escaped line break exist only in POSIX shells.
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

/// Turns `& "C:\a b\x.exe" .\y` into `command 'C:\a b\x.exe' ./y`, for example. Syntax that POSIX
/// lacks is left as it is, and may be a syntax error in the result. The hook stops reading at the
/// first such error, so it allows any command that comes later.
pub fn to_posix(code: &str) -> String {
    let mut posix = String::with_capacity(code.len());
    let mut rest = code;
    let mut is_at_statement = true;
    while let Some(first) = rest.chars().next() {
        let after_first = &rest[first.len_utf8()..];
        if let Some((text, after)) = string(rest) {
            // PowerShell prints a string that starts a statement, while a POSIX shell would run it.
            // So `echo` is put before it.
            posix += if is_at_statement { "echo '" } else { "'" };
            posix += &text.replace('\'', r"'\''");
            posix.push('\'');
            rest = after;
            is_at_statement = false;
            continue;
        }
        // In `$reply = npx notes-mcp` the right side runs as a statement of its own.
        if is_at_statement && let Some(value) = assigned_value(rest) {
            rest = value;
            continue;
        }
        rest = match first {
            '<' if after_first.starts_with('#') => rest.split_once("#>").unwrap_or_default().1,
            '#' => &rest[rest.find('\n').unwrap_or(rest.len())..],
            '`' => {
                let mut escaped = after_first.trim_start_matches('\r').chars();
                posix.push('\\');
                posix.extend(escaped.next());
                escaped.as_str()
            }
            '&' if is_at_statement => {
                posix += "command ";
                after_first
            }
            '&' if after_first.starts_with('&') => {
                posix += "&&";
                is_at_statement = true;
                rest = &after_first[1..];
                continue;
            }
            '\r' => after_first,
            _ => {
                posix.push(if first == '\\' { '/' } else { first });
                after_first
            }
        };
        is_at_statement =
            "\n;|({".contains(first) || (is_at_statement && " \t\r<#".contains(first));
    }
    posix
}

pub fn is_start_process(name: &str) -> bool {
    WordList("start-process saps start").contains(&name.to_ascii_lowercase())
}

/// The command that `Start-Process` runs, as POSIX code. `-Wait npx -ArgumentList '-y','notes'`
/// gives `npx -y notes`.
pub fn started_command(arguments: &[String]) -> String {
    let mut words = Vec::new();
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        match &*argument.to_ascii_lowercase() {
            "-filepath" => words.insert(0, arguments.next().unwrap_or_default()),
            flag if START_SETTINGS.contains(flag) => _ = arguments.next(),
            flag if START_SWITCHES.contains(flag) => {}
            _ if words.is_empty() => words.push(argument),
            _ => words.extend(argument.split([',', ' '])),
        }
    }
    words.retain(|word| !word.is_empty());
    // A name without arguments may be a folder, a document or a URL, which is only opened.
    if matches!(words[..], [name] if !name.to_ascii_lowercase().ends_with(".exe")) {
        return String::new();
    }
    shlex::try_join(words).unwrap_or_default()
}

/// If `code` starts with an assignment such as `$name =`, returns the code after that.
fn assigned_value(code: &str) -> Option<&str> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':');
    code.strip_prefix('$')?.trim_start_matches(is_in_name).trim_start().strip_prefix('=')
}

/// If `code` starts with a string or a here-string, returns its text and the code after it.
fn string(code: &str) -> Option<(String, &str)> {
    for (start, end) in [("@'", "\n'@"), ("@\"", "\n\"@")] {
        if let Some((text, after)) = code.strip_prefix(start).and_then(|rest| rest.split_once(end))
        {
            return Some((text.into(), after));
        }
    }
    let quote = code.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
    let mut letters = code[1..].chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        let is_doubled = letter == quote && letters.as_str().starts_with(quote);
        match letter {
            '`' if quote == '"' => text.extend(letters.next()),
            _ if is_doubled => text.extend(letters.next()),
            _ if letter == quote => break,
            _ => text.push(letter),
        }
    }
    Some((text, letters.as_str()))
}
