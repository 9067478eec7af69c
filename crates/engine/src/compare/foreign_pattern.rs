//! Other tools' regular expressions, spelt anew for a matcher whose time is linear.

use model::text::pattern;

use super::matcher::{Matcher, compiled};

const NOT_LINEAR: &str = "look-around and back-references are not supported";
const OPEN_BRACKET: &str = "a `[` is not closed";
const JAVASCRIPT_SPACE: &str = r"[\s\x{feff}--\x{85}]";

fn take(rest: &mut &str) -> Option<char> {
    let mut chars = rest.chars();
    let first = chars.next();
    *rest = chars.as_str();
    first
}

/// Takes what `shape` matches at the start.
fn take_like<'a>(rest: &mut &'a str, shape: &regex_lite::Regex) -> Option<&'a str> {
    let (taken, after) = rest.split_at(shape.find(rest)?.end());
    *rest = after;
    Some(taken)
}

fn byte(it: char) -> String {
    format!(r"\x{:02x}", u32::from(it))
}

fn letter(it: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(it))
}

/// An extended expression as glibc's `regcomp` reads it in the C locale, where a byte is a letter.
pub fn posix(text: &[u8], ignores_case: bool, by_lines: bool) -> Result<Matcher, String> {
    let text: String = text.iter().copied().map(char::from).collect();
    let (mut rest, mut out) = (text.as_str(), String::new());
    // Where each open group starts in `out`, and where what a repeat would apply to does.
    let (mut groups, mut atom) = (Vec::new(), None);
    loop {
        let repeats = pattern!(r"^(?:[*+?]|\{(?:\d+|\d*,\d*)\})");
        if let Some(repeat) = take_like(&mut rest, repeats) {
            // Within a group, as `a+?` is a repeat of a repeat here.
            out.insert_str(atom.ok_or("a repeat follows nothing")?, "(?:");
            out += &format!("){}", repeat.replace("{,", "{0,"));
            continue;
        }
        let Some(next) = take(&mut rest) else { break };
        atom = Some(out.len()).filter(|_| !"(|^$".contains(next));
        groups.extend((next == '(').then_some(out.len()));
        out += &match next {
            '(' | '|' | '^' | '$' | '.' => next.to_string(),
            ')' if !groups.is_empty() => {
                atom = groups.pop();
                ")".into()
            }
            '{' => return Err("a `{` starts no count".into()),
            '[' => posix_bracket(&mut rest, by_lines)?,
            '\\' => match take(&mut rest).ok_or("it ends in a backslash")? {
                it @ ('w' | 'W' | 's' | 'S' | 'b' | 'B' | '<' | '>') => format!(r"\{it}"),
                // glibc compares it, as it is, with the text in capitals.
                'a'..='z' if ignores_case => "[a&&b]".into(),
                '`' => r"\A".into(),
                '\'' => r"\z".into(),
                '1'..='9' => return Err(NOT_LINEAR.into()),
                it => byte(it),
            },
            it => byte(it),
        };
    }
    let case = if ignores_case { "i" } else { "" };
    let lines = if by_lines { "m" } else { "s" };
    compiled(&format!("(?{case}{lines}-u){out}"))
}

fn posix_bracket(rest: &mut &str, by_lines: bool) -> Result<String, String> {
    let start = match take_like(rest, pattern!(r"^\^")) {
        Some(_) if by_lines => r"[^\n",
        Some(_) => "[^",
        None => "[",
    };
    let mut members = String::new();
    loop {
        if let Some(class) = take_like(rest, pattern!(r"^\[:[a-z]+:\]")) {
            members += class;
            continue;
        }
        match take(rest).ok_or(OPEN_BRACKET)? {
            ']' if !members.is_empty() => return Ok(format!("{start}{members}]")),
            '[' if rest.starts_with(['.', '=']) => {
                return Err("`[.` and `[=` are not supported".into());
            }
            it => members += &byte(it),
        }
        if let Some(range) = take_like(rest, pattern!(r"^-[^\]]")) {
            members.push('-');
            members.extend(range.chars().skip(1).map(byte));
        }
    }
}

/// What JavaScript's `new RegExp(text)` means.
pub fn javascript(text: &str) -> Result<Matcher, String> {
    let (mut rest, mut out) = (text, String::new());
    loop {
        if pattern!(r"^(?:\(\?<?[=!]|\\[1-9]|\\k<)").is_match(rest) {
            return Err(NOT_LINEAR.into());
        }
        if let Some(count) = take_like(&mut rest, pattern!(r"^\{\d+(?:,\d*)?\}")) {
            out += count;
            continue;
        }
        if take_like(&mut rest, pattern!(r"^\((?:\?:|\?<[\w$]+>)?")).is_some() {
            out += "(?:";
            continue;
        }
        out += &match take(&mut rest) {
            None => return compiled(&out),
            Some(it @ (')' | '|' | '^' | '$' | '*' | '+' | '?')) => it.to_string(),
            Some('.') => r"[^\n\r\x{2028}\x{2029}]".into(),
            Some('[') => javascript_bracket(&mut rest)?,
            Some('\\') => match take_like(&mut rest, pattern!("^[bB]")) {
                Some(edge) => format!(r"(?-u:\{edge})"),
                None => javascript_escape(&mut rest)?,
            },
            Some(it) => letter(it),
        };
    }
}

/// A letter, or a class in brackets.
fn javascript_escape(rest: &mut &str) -> Result<String, String> {
    if let Some(code) = take_like(rest, pattern!("^(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4})")) {
        return Ok(format!(r"\x{{{}}}", &code[1..]));
    }
    if let Some(control) = take_like(rest, pattern!("^c[a-zA-Z]")) {
        return Ok(letter(char::from(control.as_bytes()[1] % 32)));
    }
    Ok(match take(rest).ok_or("it ends in a backslash")? {
        'd' => "[0-9]".into(),
        'D' => "[^0-9]".into(),
        'w' => "[0-9A-Za-z_]".into(),
        'W' => "[^0-9A-Za-z_]".into(),
        's' => JAVASCRIPT_SPACE.into(),
        'S' => format!("[^{JAVASCRIPT_SPACE}]"),
        it @ ('n' | 'r' | 't' | 'f' | 'v') => format!(r"\{it}"),
        'b' => letter('\u{8}'),
        '0' if !rest.starts_with(|it: char| it.is_ascii_digit()) => letter('\0'),
        '0'..='9' => return Err("octal escapes are not supported".into()),
        it => letter(it),
    })
}

fn javascript_bracket(rest: &mut &str) -> Result<String, String> {
    let member = |rest: &mut &str| match take(rest).ok_or(OPEN_BRACKET)? {
        '\\' => javascript_escape(rest),
        it => Ok(letter(it)),
    };
    let not = take_like(rest, pattern!(r"^\^")).unwrap_or_default();
    // It starts with an empty class, as `[]` and `[^]` are allowed.
    let mut out = format!("[{not}[a&&b]");
    while take_like(rest, pattern!(r"^\]")).is_none() {
        let first = member(rest)?;
        out += &first;
        if !rest.starts_with("-]") && take_like(rest, pattern!("^-")).is_some() {
            let last = member(rest)?;
            let is_range = !first.starts_with('[') && !last.starts_with('[');
            out += &format!("{}{last}", if is_range { "-" } else { r"\-" });
        }
    }
    Ok(out + "]")
}
