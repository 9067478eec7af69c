//! Python.

mod python2;

use super::commands::words;
use super::definition::{Definition, LastWords, Probe, Shortcut, WarmCompiler};
use super::dialect::{Release, Trial, latest};
use super::names::{base_name, folder_of};
use super::project::{Arrangement, Project, Unit};
use super::script;
use crate::model::Obstacle;
use crate::syntax::Grammar;
use crate::text::pattern;

const STARTER: &str = ".start.py";

pub const PYTHON: Definition = Definition {
    name: "python",
    aliases: "py python3",
    endings: "py",
    build: "python3 -I -m py_compile {main}",
    run: "python3 {flags} {main}",
    env: "PYTHONHASHSEED=0 PYTHONUTF8=1 OPENSSL_CONF=/dev/null PYTHONIOENCODING={encoding}:surrogateescape",
    probe: Probe {
        arguments: r"-I -c print(*map(vars(__import__('sys')).get,['executable','prefix','base_prefix']),*map('packages='.__add__,__import__('sys').path),sep='\n')",
        home_follows: Some(""),
        packages_follow: Some("packages="),
        etc: Some("python3"),
        install: "sudo apt install python3",
        ..Probe::NONE
    },
    managed: true,
    self_test: Some(include_str!("../self_test/main.py")),
    grammar: Some(Grammar::Python),
    arrange,
    // `py_compile` spends most of its time on imports, which only its messages need.
    shortcut: |_, _, _, _| Shortcut {
        command: words(
            "python3 -I -S -c name=__import__('sys').argv[1];compile(open(name,'rb').read(),name,'exec') {main}",
        ),
        ..Shortcut::default()
    },
    warm: Some(WarmCompiler {
        file: "check_syntax.py",
        text: include_str!("check_syntax.py"),
        command: "python3 -I -S {source}/check_syntax.py",
        request: |words, _| {
            Some(format!(
                "{}\n",
                words.last().filter(|it| !it.contains('\n'))?
            ))
        },
    }),
    steps: &[python2::step],
    read_failure: python2::read_failure,
    release_needed,
    diagnostic: Some(|| {
        pattern!(
            r#"File "(?<file>[^"\n]+)", line (?<line>\d+)\n(?:.*\n){0,3}?(?<message>\w+Error: .+)"#
        )
    }),
    last_words: LastWords {
        out_of_memory: &["\nMemoryError", "ArrayMemoryError"],
        out_of_stack: &["\nRecursionError"],
        uncaught: &["Traceback (most recent call last)"],
        missing_module: &["ModuleNotFoundError: No module named '"],
        needs: &[
            (
                "ImportError: attempted relative",
                "to be started as part of a package",
            ),
            (
                "ImportError: cannot import name",
                "a name that this Python's modules lack",
            ),
            (
                "AttributeError: module '",
                "a name that this Python's modules lack",
            ),
            (
                "RuntimeError: There is no current event loop",
                "an older Python",
            ),
            (
                "locale.Error: unsupported",
                "a locale that is not installed",
            ),
            ("OSError: [Errno 25]", "a terminal"),
        ],
        imitations: &["traceback.", "exc_info", ".exception("],
    },
    ..Definition::PLAIN
};

/// A main file that lies in a package starts as with `python3 -m`.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let (mut arranged, main) = (script::arrange(project)?, project.main.name());
    let is_relative = |unit: &&Unit<'_>| {
        let text = unit.file.text().unwrap_or_default();
        text.contains("from .") && pattern!(r"(?m)^from \.").is_match(&text)
    };
    let (folder, reached) = (folder_of(main), project.reached());
    let beside = || {
        reached
            .iter()
            .copied()
            .filter(|it| folder_of(it.name()) == folder)
    };
    let names_own_folder = |it: &Unit<'_>| {
        it.outline.needs.contains(base_name(folder))
            && !project
                .units
                .iter()
                .any(|it| it.outline.offers == [base_name(folder)])
    };
    if !beside().any(|it| is_relative(&it) || names_own_folder(it)) {
        if reached.iter().any(|it| starts_processes(it)) {
            arranged
                .written
                .push((STARTER.into(), forking_starter(main)));
            arranged.starter = Some(STARTER);
        }
        return Ok(arranged);
    }
    let mut module = main.trim_start_matches("src/").to_owned();
    if !module.contains('/') || project.units.iter().any(|it| it.name() == "__init__.py") {
        let package = Some(base_name(project.wrapper)).filter(|it| pattern!(r"^\w+$").is_match(it));
        let package = package.unwrap_or("package");
        let within = project
            .files
            .iter()
            .map(|it| (format!("{package}/{}", it.name), it.name.clone()));
        arranged.aliases.extend(within);
        module = format!("{package}/{main}");
    }
    let module = module
        .rsplit_once('.')
        .map_or("", |it| it.0)
        .replace('/', ".");
    let [module, folder] = [module.as_str(), folder].map(serde_json::Value::from);
    let starter = format!(
        "import os, runpy, sys\n\
         sys.path[1:1] = [os.path.join(sys.path[0], it) for it in ('src', {folder})]\n\
         runpy.run_module({module}, run_name='__main__', alter_sys=True)\n"
    );
    arranged.written.push((STARTER.into(), starter));
    arranged.starter = Some(STARTER);
    Ok(arranged)
}

fn starts_processes(unit: &Unit<'_>) -> bool {
    let text = unit.file.text().unwrap_or_default();
    text.contains("multiprocessing") || text.contains("ProcessPoolExecutor")
}

/// Since 3.14, new processes run the main file again by default, and find no input left.
fn forking_starter(main: &str) -> String {
    let main = serde_json::Value::from(main);
    format!(
        "import multiprocessing.context as it, os, runpy, sys\n\
         it._default_context._default_context = it.ForkContext()\n\
         sys.argv[0] = os.path.join(sys.path[0], {main})\n\
         sys.path[0] = os.path.dirname(sys.argv[0])\n\
         runpy.run_path(sys.argv[0], run_name='__main__')\n"
    )
}

fn release_needed(trial: &Trial<'_>) -> Option<Release> {
    let features = [
        (
            (3, 9),
            pattern!(r"\.remove(?:pre|suf)fix\(|math\.lcm\(|functools\.cache\b"),
        ),
        (
            (3, 10),
            pattern!(
                r"(?m)^\s*match .+:\s+case |\.bit_count\(\)|itertools(?:\.| import .*)pairwise"
            ),
        ),
        (
            (3, 11),
            pattern!(
                r"(?m)^\s*except\s*\*|^from (?:typing|enum) import .*\b(?:Self|StrEnum)\b|math\.(?:cbrt|exp2)\("
            ),
        ),
        (
            (3, 12),
            pattern!(
                r"(?m)^\s*(?:type \w+(?:\[.*\])?\s*=|(?:def|class) \w+\[)|itertools(?:\.| import .*)batched|^from typing import .*\boverride\b|math\.sumprod\("
            ),
        ),
        (
            (3, 13),
            pattern!(r"(?m)^from typing import .*\b(?:ReadOnly|TypeIs)\b|math\.fma\("),
        ),
        (
            (3, 14),
            pattern!(r#"(?m)^\s*except [\w.]+, [A-Z][\w., ]*:|[=(] ?t["'].*\{|heapq\.\w+_max\("#),
        ),
    ];
    // Since 3.12, what stands in an f-string's braces may hold quotes, backslashes and line ends.
    let is_in_braces =
        pattern!(r"SyntaxError: f-string(?: expression part|: unmatched|: expecting '\}')")
            .is_match(trial.output);
    let needed = latest(features, |it| trial.has(it)).max(is_in_braces.then_some((3, 12)));
    needed.filter(|_| trial.is_built || trial.parses(Grammar::Python))
}
