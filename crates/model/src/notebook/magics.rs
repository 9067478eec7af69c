//! IPython's additions to Python, turned into comments so that a parser of Python reads the rest.

use crate::text::pattern;

/// One line for each line of the cell.
pub(super) fn as_plain_python(cell: &str) -> Vec<String> {
    let all_as_comments = || cell.lines().map(as_comment).collect();
    let first = cell.lines().find(|line| !line.trim().is_empty());
    let first = first.unwrap_or_default();
    // IPython takes the first line's indentation off all lines.
    let (margin, first) = split_indentation(first);
    let runs_its_body = pattern!(r"^%%(?:time|timeit|capture|prun)\b").is_match(first);
    if first.starts_with("%%") && !runs_its_body {
        return all_as_comments();
    }

    let mut lines = Vec::new();
    let mut open = OpenConstructs::default();
    let mut magic_goes_on = false;
    for line in cell.lines() {
        let line = line.strip_prefix(margin).unwrap_or(line);
        let replaced = if magic_goes_on {
            Some(as_comment(line))
        } else if open.is_empty() {
            without_magic(line)
        } else {
            None
        };
        magic_goes_on = replaced.is_some() && line.ends_with('\\');
        let line = replaced.unwrap_or_else(|| line.to_owned());
        open.read(&line);
        lines.push(line);
    }
    // Such a cell cannot run, and would swallow the cells after it.
    if open.is_empty() {
        lines
    } else {
        all_as_comments()
    }
}

pub(super) fn as_comment(line: &str) -> String {
    format!("# {line}")
}

fn split_indentation(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start().len())
}

/// None if the line, which starts a statement, is plain Python.
fn without_magic(line: &str) -> Option<String> {
    let (indentation, statement) = split_indentation(line);
    let timed =
        pattern!(r"^([\w.,\s]+=\s*)?(%(?:time|timeit|prun)(?:\s+-[nr]\s*\d+|\s+-\w)*)\s+(.+)");
    if let Some(parts) = timed.captures(statement) {
        let target = parts.get(1).map_or("", |target| target.as_str());
        return Some(format!(
            "{indentation}{target}{}  # {}",
            &parts[3], &parts[2]
        ));
    }
    if let Some(parts) = pattern!(r"^([\w.,\s]+=)\s*([!%].*)").captures(statement) {
        return Some(format!("{indentation}{} None  # {}", &parts[1], &parts[2]));
    }
    let is_magic =
        pattern!(r"^[!%?]|^[\w.]+\?\??\s*$|^(?:pip|conda) +install\b").is_match(statement);
    if !is_magic {
        None
    } else if indentation.is_empty() {
        Some(as_comment(statement))
    } else {
        Some(format!("{indentation}pass  # {statement}"))
    }
}

/// What the lines so far have left open. Within it, a `%` or `!` at a line's start is no magic.
#[derive(Default)]
struct OpenConstructs {
    brackets: usize,
    quote: Option<&'static str>,
    ends_in_backslash: bool,
}

impl OpenConstructs {
    fn is_empty(&self) -> bool {
        self.brackets == 0 && self.quote.is_none() && !self.ends_in_backslash
    }

    fn read(&mut self, line: &str) {
        self.ends_in_backslash = false;
        let mut rest = line.as_bytes();
        while let Some(&byte) = rest.first() {
            let mut length = 1;
            match (self.quote, byte) {
                (_, b'\\') => {
                    self.ends_in_backslash = rest.len() == 1;
                    length = 2;
                }
                (Some(quote), _) if rest.starts_with(quote.as_bytes()) => {
                    self.quote = None;
                    length = quote.len();
                }
                (None, b'#') => break,
                (None, b'(' | b'[' | b'{') => self.brackets += 1,
                (None, b')' | b']' | b'}') => self.brackets = self.brackets.saturating_sub(1),
                (None, b'"' | b'\'') => {
                    let mut quotes = ["\"\"\"", "'''", "\"", "'"].into_iter();
                    self.quote = quotes.find(|quote| rest.starts_with(quote.as_bytes()));
                    length = self.quote.map_or(1, str::len);
                }
                _ => {}
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        if self.quote.is_some_and(|quote| quote.len() == 1) && !self.ends_in_backslash {
            self.quote = None;
        }
    }
}
