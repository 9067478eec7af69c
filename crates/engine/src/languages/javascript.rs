//! JavaScript, on Node.

use std::collections::BTreeSet;

use model::Obstacle;
use model::names::{base_name, folder_of, joined, stem};
use model::text::pattern;
use rustix::process::Signal;
use source::syntax::Outline;
use source::syntax::tokens::is_name;

use super::arrangement::{Alias, Arrangement};
use super::code::Code;
use super::definition::{
    CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime, SourceRules,
};
use super::fallback::{After, Fallback, Remedy};
use super::fix::{Fix, FixKind};
use super::project::Project;
use super::script;

pub const JAVASCRIPT: Definition = Definition {
    name: "javascript",
    aliases: "js node",
    endings: "js mjs cjs",
    commands: DefaultCommands {
        build: "node --check {main}",
        run: "node --max-old-space-size={memory_mb} --max-semi-space-size={semi_mb} --stack-size={stack_kb} {flags} {main}",
        env: "OPENSSL_CONF=/dev/null NODE_OPTIONS=--trace-sigint",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "-p process.execPath",
        home_marker: Some(""),
        apt_package: Some("nodejs"),
        ..Probe::NONE
    },
    self_test: Some(include_str!("self_test/main.js")),
    sources: SourceRules {
        outline,
        arrange,
        ..SourceRules::DEFAULT
    },
    runtime: Runtime {
        is_managed: true,
        stack_signals: &[Signal::INT],
        crash_messages: CrashMessages {
            out_of_memory: &[
                "JavaScript heap out of memory",
                "Array buffer allocation failed",
            ],
            out_of_stack: &["Maximum call stack size exceeded"],
            uncaught: &["Node.js v", "    at Module._compile"],
            missing_module: &["Error: Cannot find module '"],
            ..CrashMessages::NONE
        },
        ..Runtime::DEFAULT
    },
    failures: FailureRules {
        diagnostic: Some(|| {
            pattern!(r"(?m)^(?<file>[^:\n]+):(?<line>\d+)\n(?:.*\n){0,4}?(?<message>\w+Error: .+)")
        }),
        fallbacks: &[AS_MODULES],
        ..FailureRules::DEFAULT
    },
    ..Definition::PLAIN
};

fn outline(name: &str, text: &str) -> Outline {
    let mut outline = script::outline(name, text);
    let code = Code::new(name, text.into(), None);
    outline.runs_alone = code.has_tokens("require . main")
        && (code.has_tokens("stdin") || code.has_tokens("readFileSync"));
    if only_exports(&code.tokens()) {
        outline.entry = None;
    }
    outline
}

/// Whether it exports something, and calls nothing outside its functions but `require`.
fn only_exports(tokens: &[&str]) -> bool {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        match (*token, &tokens[..at]) {
            ("{", _) => depth += 1,
            ("}", _) => depth = depth.saturating_sub(1),
            ("(", [.., "require" | "function" | "async"] | [.., "function", _]) => {}
            ("(", [.., callee]) if depth == 0 && (is_name(callee) || *callee == ")") => {
                return false;
            }
            _ => {}
        }
    }
    // Braces that do not match may stand in a regular expression, and hide a call.
    depth == 0
        && tokens
            .iter()
            .any(|token| matches!(*token, "exports" | "export"))
}

/// Windows and macOS find `util.js` for `require("./Util")`.
fn arrange(project: &Project<'_>) -> Result<Arrangement, Obstacle> {
    let mut arrangement = script::arrange(project)?;
    let needs = BTreeSet::from_iter(project.units.iter().flat_map(|unit| &unit.outline.needs));
    for name in project.units.iter().map(|unit| unit.name()) {
        let (own, ending) = base_name(name).split_at(stem(name).len());
        for spelling in &needs {
            if *spelling != own
                && spelling.eq_ignore_ascii_case(own)
                && let Some(alias) = joined(folder_of(name), &format!("{spelling}{ending}"))
            {
                arrangement.aliases.push(Alias::new(alias, name));
            }
        }
    }
    Ok(arrangement)
}

/// Node 22 sees by itself that a file is a module.
const AS_MODULES: Fallback = Fallback {
    name: "its files taken as modules",
    after: After::FailedBuild,
    when: "Node refuses the syntax of modules",
    applies: |evidence| {
        evidence.says(pattern!(
            r"import statement outside a module|Unexpected token 'export'|await is only valid"
        ))
    },
    remedy: Remedy::Custom(|_| {
        Some(Fix::default().with_file("package.json", r#"{"type": "module"}"#))
    }),
    kind: FixKind::Exact,
};
