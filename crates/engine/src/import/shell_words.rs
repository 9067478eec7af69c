//! Splits a shell line into its commands, and tells what their words are.

use std::path::Path;

use model::names::base_name;
use model::text::pattern;

/// They do the same wherever they run, and need no file of the repository's but those they name.
const PLAIN_TOOLS: [&str; 27] = [
    "!", "[", "awk", "cat", "cmp", "cut", "diff", "echo", "egrep", "exit", "false", "find", "grep",
    "head", "ls", "printf", "rm", "sed", "seq", "sort", "tail", "test", "touch", "tr", "true",
    "uniq", "wc",
];

/// One command of a line, as typed. It has at least one word.
pub struct ShellCommand {
    pub words: Vec<String>,
    /// The operator after it, such as `&&`.
    pub operator: String,
}

/// How a command starts the student's program.
pub struct ProgramStart {
    /// The words after these are the program's arguments.
    pub word_count: usize,
    /// The main file, if the words tell it.
    pub main: Option<String>,
}

pub fn split_commands(line: &str) -> Vec<ShellCommand> {
    // An operator, a redirection, or a word with its quotes.
    let tokens = pattern!(
        r#"(?s)(&&|\|\||[|;\n])|\d?>&\d|\d?>>?|<|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s|;&<>])+|&"#
    );
    let (mut commands, mut words) = (Vec::new(), Vec::new());
    let line = format!("{}&&", line.replace("\\\n", " "));
    for token in tokens.captures_iter(&line) {
        let is_operator = token.get(1).is_some();
        if !is_operator {
            words.push(token[0].to_owned());
        } else if !words.is_empty() {
            commands.push(ShellCommand {
                words: std::mem::take(&mut words),
                operator: token[0].replace('\n', ";"),
            });
        }
    }
    commands
}

pub fn join_commands(commands: &[ShellCommand]) -> String {
    let mut line = String::new();
    for command in commands {
        line += &format!("{} {} ", command.text(), command.operator);
    }
    line.trim_end_matches(['&', ';', ' ']).to_owned()
}

impl ShellCommand {
    pub fn text(&self) -> String {
        self.words.join(" ")
    }

    pub fn tool(&self) -> &str {
        &self.words[0]
    }

    pub fn is_plain_tool(&self) -> bool {
        PLAIN_TOOLS.contains(&self.tool())
    }

    pub fn is_build(&self) -> bool {
        pattern!(r"^(?:gcc|cc|clang|[gc]\+\+|clang\+\+|javac|rustc|make|go build|cargo build)(?:-\d+)?(?: |$)").is_match(&self.text())
    }

    pub fn is_installation(&self) -> bool {
        pattern!(r"^(?:sudo|apt|apt-get|pip3?|python3? -m pip|npm (?:install|ci|i))\b")
            .is_match(&self.text())
    }

    pub fn note_on_installation(&self) -> String {
        let line = self.text();
        format!("`{line}` is not run; install what it does on the grading machine")
    }

    /// The language of a C or C++ compiler, and its flags that bear on a verdict.
    pub fn compiler_flags(&self) -> Option<(&'static str, Vec<String>)> {
        let language = match self.tool() {
            tool if tool.contains("++") => "cpp",
            tool if pattern!("^(?:gcc|cc|clang)").is_match(tool) => "c",
            _ => return None,
        };
        let counts = pattern!(r"^-(?:[DWf].|-?std=|pedantic|ansi|pthread)");
        let flags = self.words.iter().filter(|word| counts.is_match(word));
        Some((language, flags.map(|flag| bare(flag)).collect()))
    }

    /// `is_built` says whether a compiler has run before this command.
    pub fn program_start(&self, is_built: bool) -> Option<ProgramStart> {
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        let is_interpreter = |tool| pattern!(r"^(?:python[\d.]*|node|java)$").is_match(tool);
        let start = |word_count, main| ProgramStart { word_count, main };
        let script_at = |index: usize| {
            let file = bare(words[index]);
            is_source(&file).then(|| start(index + 1, Some(file)))
        };
        match words[..] {
            ["java", "-cp" | "-classpath", _, class, ..] | ["java", class, ..]
                if pattern!(r"^[\w.]+$").is_match(class) && !is_source(class) =>
            {
                let word_count = if words[1] == class { 2 } else { 4 };
                let file = format!("{}.java", class.rsplit('.').next()?);
                Some(start(word_count, Some(file)))
            }
            [tool, "-u", _, ..] if is_interpreter(tool) => script_at(2),
            [tool, _, ..] if is_interpreter(tool) => script_at(1),
            ["go", "run", ".", ..] => Some(start(3, None)),
            ["go", "run", _, ..] => script_at(2),
            ["cargo" | "dotnet", "run", ..] => {
                let harmless = ["-q", "--quiet", "--release", "--"];
                let options = words[2..].iter().take_while(|word| harmless.contains(word));
                let count = 2 + options.count();
                let has_other_option = words[count - 1] != "--"
                    && words.get(count).is_some_and(|word| word.starts_with('-'));
                (!has_other_option).then(|| start(count, None))
            }
            [path, ..] if path.contains('/') && !path.starts_with('/') => {
                let is_binary =
                    pattern!(r"^[\w+-]+(?:\.(?:out|exe|o|bin))?$").is_match(base_name(path));
                script_at(0).or((is_built && is_binary).then(|| start(1, None)))
            }
            _ => None,
        }
    }
}

/// Without quotes and `./`.
pub fn bare(word: &str) -> String {
    let word = shlex::split(word).map_or(word.to_owned(), |parts| parts.concat());
    word.trim_start_matches("./").to_owned()
}

pub fn is_source(word: &str) -> bool {
    pattern!(r"^[^-].*\.(?:c|cc|cpp|cxx|go|java|js|py|rs)$").is_match(word)
}

pub fn is_named_like_a_test(word: &str) -> bool {
    pattern!(r"(?:^|[^a-zA-Z])(?i:test|check)|Test").is_match(word)
}

/// Whether the path is that of a file within the repository.
pub fn is_in(root: &Path, path: &str) -> bool {
    !path.starts_with('/') && !path.contains("..") && root.join(path).is_file()
}
