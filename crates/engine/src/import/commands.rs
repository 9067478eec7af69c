//! From shell lines that run in a student's repository to the keys of a case or a check.

use std::collections::BTreeSet;
use std::path::Path;

use model::text::{pattern, shell_line};
use toml::Table;
use walkdir::WalkDir;

use super::settings_text::set;

const PROGRAM: &str = "{program}";
const HEADERS: &str = "*.{h,hh,hpp,tpp,ipp}";
/// They do the same wherever they run, and need no file of the repository's but those they name.
const PLAIN_TOOLS: [&str; 27] = [
    "!", "[", "awk", "cat", "cmp", "cut", "diff", "echo", "egrep", "exit", "false", "find", "grep",
    "head", "ls", "printf", "rm", "sed", "seq", "sort", "tail", "test", "touch", "tr", "true",
    "uniq", "wc",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// It starts the student's program.
    Case,
    /// It only looks at the student's files.
    #[default]
    Check,
}

#[derive(Default)]
pub struct Translated {
    pub kind: Kind,
    pub keys: Table,
    /// A language, and its compiler's flags that bear on a verdict.
    pub flags: Option<(&'static str, Vec<String>)>,
    pub notes: Vec<String>,
}

/// One command of a line, as typed, and the operator after it.
struct Step {
    words: Vec<String>,
    then: String,
    is_build: bool,
}

/// An error says why the test cannot carry over. `compares` is whether input or output matter.
/// `builds` are the compilers' lines so far, whose programs a later test still finds.
pub fn translate(
    setup: &str,
    run: &str,
    compares: bool,
    root: &Path,
    builds: &mut Vec<String>,
) -> Result<Translated, String> {
    let unknown = |what: &str| {
        format!(
            "autograde cannot tell what `{what}` does; write a [[suite]], or a [[case]] with a `command`"
        )
    };
    if pattern!(r"`|\$\(|<<").is_match(&format!("{setup} {run}")) {
        return Err(unknown(format!("{setup} {run}").trim()));
    }
    let mut it = Translated::default();
    let (mut sources, mut files) = (Vec::new(), BTreeSet::new());
    let mut steps = steps(setup);
    for step in &mut steps {
        // What the setup prints is not compared.
        if PLAIN_TOOLS.contains(&&*step.words[0])
            && step.then != "|"
            && !step.words.concat().contains('>')
        {
            step.words.push(">&2".into());
        }
    }
    steps.extend(self::steps(run));
    if !steps.iter().any(|it| is_build(&it.words.join(" ")))
        && let Some(start) = steps.iter().find(|it| it.words[0].starts_with("./"))
    {
        let makes_it = |line: &&String| line.split(' ').any(|it| bare(it) == bare(&start.words[0]));
        let earlier = builds.iter().rfind(makes_it).or(builds.last());
        steps.splice(..0, self::steps(earlier.map_or("", String::as_str)));
    }
    let (mut is_built, mut has_make) = (false, false);
    let mut kept = Vec::new();
    for mut step in steps {
        let line = step.words.join(" ");
        let is_test = |it: &String| is_named_like_a_test(it);
        if pattern!(r"^(?:sudo|apt|apt-get|chmod|pip3?|python3? -m pip|npm (?:install|ci))\b")
            .is_match(&line)
        {
            if !line.starts_with("chmod") {
                it.notes.push(format!(
                    "`{line}` is not run; install what it does on the grading machine"
                ));
            }
            continue;
        } else if is_build(&line) {
            let is_make = line.starts_with("make");
            if is_make
                && (step.words.iter().any(is_test) || step.words.iter().any(|it| it == "run"))
            {
                return Err(unknown(&line));
            }
            (is_built, step.is_build) = (true, true);
            has_make |= is_make;
            builds.push(line.clone());
            sources.extend(
                step.words
                    .iter()
                    .map(|it| bare(it))
                    .filter(|it| is_source(it)),
            );
            it.flags = compiler_flags(&step.words).or(it.flags);
        } else if let Some(start) = pattern!(r"^(?:python[\d.]* -m )?pytest\b").find(&line) {
            let rest = step.words.split_off(start.as_str().split(' ').count());
            step.words = pytest(rest, root, &mut files)?;
            // Classroom's machine had only the plugins that the setup installed.
            if !pattern!(r"pytest[-_]|\s-r\s").is_match(setup) {
                step.words
                    .insert(0, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1".into());
            }
            it.notes.push("As in Classroom, a pytest command passes or fails as a whole. A [[suite]] gives each test its own verdict, and is harder to fool".into());
        } else if let Some((count, main)) = start_of_program(&step.words, is_built) {
            if let Some(main) = main {
                // The name of a class may be that of a file that was compiled just now.
                let compiled = sources.iter().find(|it| base(it) == main).cloned();
                let main = compiled.unwrap_or(main);
                if it.kind == Kind::Case && sources != [main.clone()] {
                    return Err("it starts several programs; write a [[case]] for each".into());
                }
                sources = vec![main];
            }
            step.words.splice(..count, [PROGRAM.to_owned()]);
            it.kind = Kind::Case;
        } else if !PLAIN_TOOLS.contains(&&*step.words[0]) {
            return Err(unknown(&line));
        }
        kept.push(step);
    }
    if has_make && !compares && kept.iter().all(|it| it.is_build) {
        // It asks only that the program builds.
        (it.kind, kept) = (Kind::Case, self::steps(&format!(": {PROGRAM}")));
    }
    if it.kind == Kind::Case {
        kept.retain(|step| !step.is_build);
        choose_program(&sources, compares, root, &mut it)?;
        take_data(&mut kept, root, &mut files)?;
    } else if compares || has_make || kept.is_empty() {
        return Err(unknown(run));
    } else {
        it.flags = None;
    }
    let words = kept.iter().flat_map(|it| it.words.iter().chain([&it.then]));
    let line = Vec::from_iter(words.map(String::as_str)).join(" ");
    let line = line.trim_end_matches(['&', ';', ' ']);
    if line != PROGRAM {
        set(&mut it.keys, "command", line);
    }
    if !files.is_empty() {
        set(&mut it.keys, "files", Vec::from_iter(files));
    }
    Ok(it)
}

fn is_build(line: &str) -> bool {
    pattern!(r"^(?:gcc|cc|clang|[gc]\+\+|clang\+\+|javac|rustc|make|go build|cargo build)(?:-\d+)?(?: |$)").is_match(line)
}

fn steps(line: &str) -> Vec<Step> {
    let tokens = pattern!(
        r#"(?s)(&&|\|\||[|;\n])|\d?>&\d|\d?>>?|<|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s|;&<>])+|&"#
    );
    let (mut steps, mut words) = (Vec::new(), Vec::new());
    let line = format!("{}&&", line.replace("\\\n", " "));
    for token in tokens.captures_iter(&line) {
        if token.get(1).is_none() {
            words.push(token[0].to_owned());
        } else if !words.is_empty() {
            steps.push(Step {
                words: std::mem::take(&mut words),
                then: token[0].replace('\n', ";"),
                is_build: false,
            });
        }
    }
    steps
}

/// Without quotes and `./`.
fn bare(word: &str) -> String {
    let word = shlex::split(word).map_or(word.to_owned(), |it| it.concat());
    word.trim_start_matches("./").to_owned()
}

fn base(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_source(word: &str) -> bool {
    pattern!(r"^[^-].*\.(?:c|cc|cpp|cxx|go|java|js|py|rs)$").is_match(word)
}

fn is_named_like_a_test(word: &str) -> bool {
    pattern!(r"(?:^|[^a-zA-Z])(?i:test|check)|Test").is_match(word)
}

/// Whether the path is that of a file within the repository.
fn is_in(root: &Path, path: &str) -> bool {
    !path.starts_with('/') && !path.contains("..") && root.join(path).is_file()
}

fn compiler_flags(words: &[String]) -> Option<(&'static str, Vec<String>)> {
    let language = match &words[0] {
        tool if tool.contains("++") => "cpp",
        tool if pattern!("^(?:gcc|cc|clang)").is_match(tool) => "c",
        _ => return None,
    };
    let counts = pattern!(r"^-(?:[DWf].|-?std=|pedantic|ansi|pthread)");
    let flags = words.iter().filter(|it| counts.is_match(it));
    Some((language, flags.map(|it| bare(it)).collect()))
}

/// How many of the words start the student's program, and its main file if they tell.
fn start_of_program(words: &[String], is_built: bool) -> Option<(usize, Option<String>)> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_interpreter = |it| pattern!(r"^(?:python[\d.]*|node|java)$").is_match(it);
    let script =
        |at: usize| Some((at + 1, Some(bare(words[at])))).filter(|_| is_source(&bare(words[at])));
    match words[..] {
        ["java", "-cp" | "-classpath", _, class, ..] | ["java", class, ..]
            if pattern!(r"^[\w.]+$").is_match(class) && !is_source(class) =>
        {
            let count = if words[1] == class { 2 } else { 4 };
            Some((count, Some(format!("{}.java", class.rsplit('.').next()?))))
        }
        [tool, "-u", _, ..] if is_interpreter(tool) => script(2),
        [tool, _, ..] if is_interpreter(tool) => script(1),
        ["go", "run", ".", ..] => Some((3, None)),
        ["go", "run", _, ..] => script(2),
        ["cargo" | "dotnet", "run", ..] => {
            let own = ["-q", "--quiet", "--release", "--"];
            let count = 2 + words[2..].iter().take_while(|it| own.contains(it)).count();
            let has_more = words.get(count).is_some_and(|it| it.starts_with('-'));
            (!has_more || words[count - 1] == "--").then_some((count, None))
        }
        [path, ..] if path.contains('/') && !path.starts_with('/') => {
            let is_made = pattern!(r"^[\w+-]+(?:\.(?:out|exe|o|bin))?$").is_match(base(path));
            script(0).or((is_built && is_made).then_some((1, None)))
        }
        _ => None,
    }
}

/// A source that is named like a test is the staff's, and replaces the student's copy.
fn choose_program(
    sources: &[String],
    compares: bool,
    root: &Path,
    it: &mut Translated,
) -> Result<(), String> {
    let (tests, own): (Vec<_>, Vec<_>) = (sources.iter().map(String::as_str))
        .partition(|it| is_named_like_a_test(it) && is_in(root, it));
    if let Some(absent) = own.iter().find(|it| !compares && is_named_like_a_test(it)) {
        return Err(not_here(absent));
    }
    if !tests.is_empty() {
        it.notes.push(format!(
            "{} is taken for a test of yours, and replaces the student's copy; if students write it, remove it from `build_files`",
            tests.join(", ")
        ));
        set(&mut it.keys, "build_files", tests);
    } else if own.len() == 1 && !own[0].contains('*') {
        set(&mut it.keys, "main", own[0]);
    } else if !own.is_empty() {
        let headers = it.flags.as_ref().map(|_| HEADERS);
        set(
            &mut it.keys,
            "sources",
            Vec::from_iter(own.into_iter().chain(headers)),
        );
    }
    Ok(())
}

fn not_here(path: &str) -> String {
    format!("it needs {path}, which is not here; import within the assignment's repository")
}

/// Finds the repository's files that the steps name. They will lie in the working folder itself.
fn take_data(steps: &mut [Step], root: &Path, files: &mut BTreeSet<String>) -> Result<(), String> {
    let mut written = BTreeSet::new();
    for step in steps {
        let reads_all = ["cat", "cmp", "diff"].contains(&&*step.words[0]);
        for at in 1..step.words.len() {
            let (before, path) = (&step.words[at - 1], bare(&step.words[at]));
            if before.ends_with('>') {
                written.insert(path);
            } else if written.contains(&path) {
                continue;
            } else if is_in(root, &path) {
                step.words[at] = shell_line(&[base(&path)]);
                files.insert(path);
            } else if !path.starts_with("/dev/")
                && (before == "<" || reads_all && path.contains('/'))
            {
                return Err(not_here(&path));
            }
        }
    }
    Ok(())
}

/// A command that runs the staff's copies of the tests, and no test of the student's.
fn pytest(
    words: Vec<String>,
    root: &Path,
    files: &mut BTreeSet<String>,
) -> Result<Vec<String>, String> {
    let mut line = Vec::from(["python3", "-m", "pytest"].map(String::from));
    let mut places = Vec::new();
    for word in words {
        let is_value =
            line.len() > 3 && line.last().is_some_and(|it| ["-k", "-m"].contains(&&**it));
        match word.starts_with('-') || is_value {
            true => line.push(word),
            false => places.push(bare(&word)),
        }
    }
    if places.is_empty() {
        places.push(String::new());
    }
    for place in places {
        let (path, test) = place.split_at(place.find("::").unwrap_or(place.len()));
        let entries = WalkDir::new(root.join(path))
            .sort_by_file_name()
            .into_iter();
        let entries = entries.filter_entry(|it| {
            it.depth() == 0
                || !pattern!(r"^(?:\.|venv$)").is_match(&it.file_name().to_string_lossy())
        });
        let found = entries
            .flatten()
            .filter_map(|it| Some(it.path().strip_prefix(root).ok()?.to_str()?.to_owned()));
        let is_test =
            |it: &str| it == path || pattern!(r"^test_.*\.py$|_test\.py$").is_match(base(it));
        let found: Vec<_> = found.filter(|it| is_test(it) && is_in(root, it)).collect();
        if found.is_empty() {
            return Err(not_here(if path.is_empty() { "test_*.py" } else { path }));
        }
        for file in found {
            line.push(shell_line(&[format!("{}{test}", base(&file))]));
            let fixtures = format!("{}conftest.py", file.trim_end_matches(base(&file)));
            files.extend(is_in(root, &fixtures).then_some(fixtures));
            files.insert(file);
        }
    }
    Ok(line)
}
