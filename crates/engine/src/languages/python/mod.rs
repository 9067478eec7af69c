//! Python.

pub(super) mod notebook;
mod python2;
pub(super) mod warm;

use std::collections::BTreeSet;
use std::time::Duration;

use model::Obstacle;
use model::names::{base_name, folder_of, stem};
use model::notebook::is_notebook;
use model::text::pattern;
use rustix::process::Signal;
use source::syntax::{EntryPoint, Grammar, Outline};

use super::arrangement::Arrangement;
use super::code::Code;
use super::commands::split_words;
use super::definition::{
    CompilerFeatures, CrashMessages, DefaultCommands, Definition, FailureRules, FastPath, Probe,
    Runtime, SourceRules, WarmCompiler,
};
use super::evidence::{Evidence, Release};
use super::fallback::{After, Fallback, Remedy};
use super::fix::{Fix, FixKind, StartWith};
use super::project::Project;

const STARTER: &str = ".start.py";

pub const PYTHON: Definition = Definition {
    name: "python",
    aliases: "py python3",
    endings: "py ipynb",
    commands: DefaultCommands {
        build: "python3 -I -m py_compile {main}",
        run: "python3 {flags} {main}",
        env: "PYTHONHASHSEED=0 PYTHONUTF8=1 PYTHONFAULTHANDLER=1 OPENSSL_CONF=/dev/null PYTHONIOENCODING={encoding}:surrogateescape",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: r"-I -c print(*map(vars(__import__('sys')).get,['executable','prefix','base_prefix']),*map('packages='.__add__,__import__('sys').path),sep='\n')",
        home_marker: Some(""),
        packages_marker: Some("packages="),
        etc_prefix: Some("python3"),
        apt_package: Some("python3"),
        ..Probe::NONE
    },
    self_test: Some(include_str!("../self_test/main.py")),
    sources: SourceRules {
        grammar: Some(Grammar::Python),
        outline,
        arrange,
        ..SourceRules::DEFAULT
    },
    compiler: CompilerFeatures {
        // `py_compile` spends most of its time on imports, which only its messages need.
        fast_path: |_, _, _, _| FastPath {
            command: Some(split_words(
                "python3 -I -S -c name=__import__('sys').argv[1];compile(open(name,'rb').read(),name,'exec') {main}",
            )),
            ..FastPath::default()
        },
        warm: Some(WarmCompiler {
            file: "check_syntax.py",
            text: include_str!("check_syntax.py"),
            command: "python3 -I -S {source}/check_syntax.py",
            request: |arguments, _| {
                let file = arguments.last()?;
                (!file.contains('\n')).then(|| format!("{file}\n"))
            },
        }),
        ..CompilerFeatures::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
        // `faulthandler` answers this one, which no `except` can catch.
        stack_signals: &[Signal::ABORT],
        start_time: Duration::from_millis(150),
        warm_start: Some(warm::warm_start),
        crash_messages: CrashMessages {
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
            printed_by: &["traceback .", "exc_info", ". exception ("],
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        diagnostic: Some(|| {
            pattern!(
                r#"File "(?<file>[^"\n]+)", line (?<line>\d+)\n(?:.*\n){0,3}?(?<message>\w+Error: .+)"#
            )
        }),
        fallbacks: FALLBACKS,
        diagnose: python2::diagnose,
        release_needed,
    },
};

const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "a translation from Python 2",
        after: After::Anything,
        when: "Python 3 has stopped at a name or a statement of Python 2",
        applies: python2::is_evident,
        remedy: Remedy::Custom(python2::translate),
        kind: FixKind::OtherLanguage,
    },
    Fallback {
        name: "its main file started as with `python3 -m`",
        after: After::FailedRun,
        when: "an import needs the main file's package",
        applies: |evidence| {
            let own_folder = format!("No module named '{}'", base_name(folder_of(evidence.main)));
            let signs = ["ImportError: attempted relative import", &own_folder];
            !evidence.is_suite && signs.iter().any(|sign| evidence.errors().contains(sign))
        },
        remedy: Remedy::Custom(|evidence| Some(started_by(include_str!("as_module.py"), evidence))),
        kind: FixKind::Exact,
    },
    // A program lies apart from its working folder, which its author's did not.
    Fallback {
        name: "the modules that it writes to its working folder",
        after: After::FailedRun,
        when: "the code may write a module",
        applies: |evidence| !evidence.is_suite && evidence.code.iter().any(may_write_module),
        remedy: Remedy::Custom(|evidence| {
            Some(started_by(include_str!("in_working_folder.py"), evidence))
        }),
        kind: FixKind::Exact,
    },
    // Since 3.14, new processes run the main file again by default, and find no input left.
    Fallback {
        name: "processes that are forked, as before Python 3.14",
        after: After::FailedRun,
        when: "the code starts processes, which this Python does not fork",
        applies: |evidence| {
            !evidence.is_suite
                && evidence.has_any_tokens(&["multiprocessing", "ProcessPoolExecutor"])
                && evidence.release() >= Release::new(3, 14)
        },
        remedy: Remedy::Custom(|evidence| Some(started_by(include_str!("forking.py"), evidence))),
        kind: FixKind::Exact,
    },
];

fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arrangement = notebook::arrange(project)?;
    let libraries = warm::first_libraries(project.main.name(), project)?;
    arrangement.preloads.extend(libraries);
    Ok(arrangement)
}

fn may_write_module(code: &Code) -> bool {
    let writers = ["open (", "write_text (", "write_bytes (", "shutil"];
    let names_module = |token: &&str| token.ends_with(".py\"") || token.ends_with(".py'");
    writers.iter().any(|tokens| code.has_tokens(tokens)) && code.tokens().iter().any(names_module)
}

fn started_by(script: &str, evidence: &Evidence<'_>) -> Fix {
    let main = serde_json::Value::from(evidence.main);
    Fix::starting(StartWith::Script(STARTER.to_owned()))
        .with_file(STARTER, format!("MAIN = {main}\n{script}"))
}

fn outline(name: &str, text: &str) -> Outline {
    let code = Code::new(name, text.into(), Some(Grammar::Python));
    let mut needs = BTreeSet::new();
    for import in code.nodes(&["import_statement", "import_from_statement"]) {
        let module = code.field(import, "module_name");
        let mut cursor = import.walk();
        let names = import.children_by_field_name("name", &mut cursor);
        let names = names.map(|name| name.child_by_field_name("name").unwrap_or(name));
        // What follows `from a import` are names in `a`, which only a package makes files of.
        let may_be_files = module.is_empty() || module.ends_with('.');
        let names = names
            .map(|name| code.text(name))
            .filter(|name| may_be_files || *name != "main");
        let parts = names.chain([module]).flat_map(|name| name.split('.'));
        needs.extend(parts.map(str::to_owned));
    }
    let reads = ["input (", "stdin", "open ("];
    let is_program = is_notebook(name) || (!code.tokens().is_empty() && !only_defines(&code));
    Outline {
        entry: is_program.then(EntryPoint::default),
        offers: vec![stem(name).to_owned()],
        needs,
        runs_alone: (code.has_tokens("__name__ ==") || code.has_tokens("== __name__"))
            && reads.iter().any(|tokens| code.has_tokens(tokens)),
        ..Outline::default()
    }
}

/// Whether it defines something, and would do nothing else if it were started.
fn only_defines(code: &Code) -> bool {
    let Some(&module) = code.nodes(&["module"]).first().filter(|_| code.parses()) else {
        return false;
    };
    let calls = Vec::from_iter(code.nodes(&["call"]).iter().map(|call| call.start_byte()));
    let mut defines = false;
    for statement in module.named_children(&mut module.walk()) {
        let next_call = calls.get(calls.partition_point(|&at| at < statement.start_byte()));
        match statement.kind() {
            "function_definition" | "class_definition" | "decorated_definition" => defines = true,
            "expression_statement" if next_call.is_none_or(|&at| at >= statement.end_byte()) => {
                defines |= statement
                    .child(0)
                    .is_some_and(|child| child.kind() == "assignment");
            }
            "comment"
            | "import_statement"
            | "import_from_statement"
            | "future_import_statement" => {}
            _ => return false,
        }
    }
    defines
}

fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    let missed_names = [
        (
            Release::new(3, 9),
            pattern!(r"(?:attribute|import name) '(?:removeprefix|removesuffix|lcm|cache)'"),
        ),
        (
            Release::new(3, 10),
            pattern!(r"(?:attribute|import name) '(?:bit_count|pairwise)'"),
        ),
        (
            Release::new(3, 11),
            pattern!(r"(?:attribute|import name) '(?:Self|StrEnum|cbrt|exp2)'"),
        ),
        (
            Release::new(3, 12),
            pattern!(r"(?:attribute|import name) '(?:batched|override|sumprod)'"),
        ),
        (
            Release::new(3, 13),
            pattern!(r"(?:attribute|import name) '(?:ReadOnly|TypeIs|fma)'"),
        ),
        (
            Release::new(3, 14),
            pattern!(r"(?:attribute|import name) 'heap\w+_max'"),
        ),
    ];
    if !evidence.errors().contains("SyntaxError") {
        return Release::latest_matching(evidence.errors(), &missed_names);
    }
    let refused_forms = [
        // Since then, what stands in an f-string's braces may hold quotes, backslashes and line ends.
        (
            Release::new(3, 12),
            pattern!(r"SyntaxError: f-string(?: expression part|: unmatched|: expecting '\}')"),
        ),
        (
            Release::new(3, 14),
            pattern!(r#"(?m)^\s*except [\w.]+, [A-Z][\w., ]*:|[=(] ?t["'].*\{"#),
        ),
    ];
    let refused = evidence.code_named_in_errors();
    let needed = refused
        .iter()
        .filter_map(|code| release_of_syntax(code))
        .max();
    let needed = needed.max(Release::latest_matching(evidence.errors(), &refused_forms));
    needed.filter(|_| refused.iter().all(|code| code.parses()))
}

/// The release that brought the newest syntax in `code`.
fn release_of_syntax(code: &Code) -> Option<Release> {
    let definitions = code.nodes(&["function_definition", "class_definition"]);
    let is_generic = definitions
        .iter()
        .any(|node| !code.field(*node, "type_parameters").is_empty());
    if is_generic || code.has_node("type_alias_statement") {
        Some(Release::new(3, 12))
    } else if code.has_tokens("except *") || code.has_tokens("except*") {
        Some(Release::new(3, 11))
    } else {
        code.has_node("match_statement")
            .then_some(Release::new(3, 10))
    }
}
