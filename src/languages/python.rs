//! Python.

use super::definition::{Definition, LastWords, Probe};
use crate::syntax::Grammar;
use crate::text::pattern;

pub const PYTHON: Definition = Definition {
    name: "python",
    aliases: "py python3",
    endings: "py",
    build: "python3 -I -m py_compile {main}",
    run: "python3 {flags} {main}",
    env: "PYTHONHASHSEED=0 PYTHONUTF8=1",
    probe: Probe {
        arguments: r"-I -c print(*map(vars(__import__('sys')).get,['executable','prefix','base_prefix']),sep='\n')",
        home_follows: Some(""),
        etc: Some("python3"),
        install: "sudo apt install python3",
        ..Probe::NONE
    },
    managed: true,
    self_test: Some(include_str!("self_test/main.py")),
    grammar: Some(Grammar::Python),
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
        cannot_start: &[(
            "\nImportError: attempted relative",
            "it is a package that imports with `from .`",
            "import its modules by their plain names",
        )],
    },
    ..Definition::PLAIN
};
