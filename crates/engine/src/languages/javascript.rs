//! JavaScript, on Node.

use std::collections::BTreeSet;

use model::Obstacle;
use model::names::{base_name, folder_of, joined, stem};
use model::text::pattern;
use source::syntax::Outline;
use source::syntax::tokens::is_name;

use super::code::Code;
use super::definition::{
    CrashMessages, DefaultCommands, Definition, FailureRules, Probe, Runtime, SourceRules,
};
use super::fallback::{After, Fallback, Fix, FixKind, Remedy};
use super::project::{Arrangement, Project};
use super::script;

pub const JAVASCRIPT: Definition = Definition {
    name: "javascript",
    aliases: "js node",
    endings: "js mjs cjs",
    commands: DefaultCommands {
        build: "node --check {main}",
        run: "node --max-old-space-size={memory_mb} --max-semi-space-size={semi_mb} --stack-size={stack_kb} {flags} {main}",
        env: "OPENSSL_CONF=/dev/null",
        ..DefaultCommands::DEFAULT
    },
    probe: Probe {
        arguments: "-p process.execPath",
        home_follows: Some(""),
        install: "sudo apt install nodejs",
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
    let (mut outline, code) = (
        script::outline(name, text),
        Code::new(name, text.into(), None),
    );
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
    let mut arranged = script::arrange(project)?;
    let needs = BTreeSet::from_iter(project.units.iter().flat_map(|it| &it.outline.needs));
    for name in project.units.iter().map(|it| it.name()) {
        let (own, ending) = base_name(name).split_at(stem(name).len());
        let others = needs
            .iter()
            .filter(|it| **it != own && it.eq_ignore_ascii_case(own));
        let aliases = others.filter_map(|it| joined(folder_of(name), &format!("{it}{ending}")));
        arranged
            .aliases
            .extend(aliases.map(|it| (it, name.to_owned())));
    }
    Ok(arranged)
}

/// Node 22 sees by itself that a file is a module.
const AS_MODULES: Fallback = Fallback {
    name: "its files taken as modules",
    after: After::FailedBuild,
    evidence: |evidence| {
        evidence.says(pattern!(
            r"import statement outside a module|Unexpected token 'export'|await is only valid"
        ))
    },
    remedy: Remedy::Made(|_| {
        Some(Fix::default().with_file("package.json", r#"{"type": "module"}"#))
    }),
    trust: FixKind::Exact,
};
