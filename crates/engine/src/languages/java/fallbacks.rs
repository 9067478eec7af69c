//! What is tried when Java has failed as it was written.

use model::names::has_ending;
use model::text::pattern;
use tree_sitter::Node;

use super::package_prefix;
use crate::languages::code::{Code, Edit, ancestors};
use crate::languages::encoding_fallbacks::{is_misread, shared_encoding};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind, StartWith};

pub const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "its sources read in their own encoding",
        after: After::FailedBuild,
        when: "javac cannot read a source as UTF-8",
        applies: is_misread,
        remedy: Remedy::Custom(|evidence| {
            let encoding = shared_encoding(evidence)?.name();
            Some(Fix::of_flags(&format!("-encoding {encoding}")))
        }),
        kind: FixKind::Exact,
    },
    // Later releases have made keywords of `_`, `var`, `record` and `yield`.
    Fallback {
        name: "Java 8",
        after: After::FailedBuild,
        when: "an error is about a word that a later release has reserved",
        applies: |evidence| {
            let signs = pattern!(
                r"as of release|restricted identifier|underscore not allowed|'_' is only allowed"
            );
            !has_release(evidence) && evidence.says(signs)
        },
        remedy: Remedy::Flags("--release 8"),
        kind: FixKind::Dialect,
    },
    // An editor may have put all of a student's code in a package that the tests do not know.
    Fallback {
        name: "its code moved to the package of the tests",
        after: After::FailedBuild,
        when: "the tests miss a class or a package",
        applies: |evidence| {
            evidence.is_suite && evidence.says(pattern!("cannot find symbol|does not exist"))
        },
        remedy: Remedy::Custom(into_package_of_tests),
        kind: FixKind::Exact,
    },
    // The first reader of a file takes all that is there, and the next finds nothing.
    Fallback {
        name: "input that comes a line at a time, as from a keyboard",
        after: After::FailedRun,
        when: "the code may make several readers of `System.in`",
        applies: |evidence| !evidence.is_suite && has_several_readers(evidence.code),
        remedy: Remedy::Custom(|evidence| {
            let text = include_str!("KeyboardInput.java").replace("MAIN_CLASS", evidence.class);
            let fix = Fix::starting(StartWith::Class("autograde.KeyboardInput".to_owned()));
            Some(fix.with_source("KeyboardInput.java", text))
        }),
        kind: FixKind::Exact,
    },
];

/// Whether the course has chosen the release.
pub fn has_release(evidence: &Evidence<'_>) -> bool {
    let flags = ["--release", "-source", "--source"];
    flags.iter().any(|flag| evidence.language.has_flag(flag))
}

/// Whether it may make more than one reader of standard input.
pub fn has_several_readers<'a>(files: impl IntoIterator<Item = &'a Code>) -> bool {
    let mut count = 0;
    for code in files {
        for reader in code.nodes(&["object_creation_expression"]) {
            let arguments = reader.child_by_field_name("arguments");
            let first = arguments.and_then(|list| list.named_child(0));
            if first.is_some_and(|argument| code.text(argument) == "System.in") {
                count += if is_made_once(reader, code) { 1 } else { 2 };
            }
        }
    }
    count > 1
}

/// Whether it is a static field's value, or lies in no loop of a `main` that nothing calls.
fn is_made_once(reader: Node<'_>, code: &Code) -> bool {
    for node in ancestors(reader) {
        match node.kind() {
            "for_statement"
            | "enhanced_for_statement"
            | "while_statement"
            | "do_statement"
            | "lambda_expression"
            | "constructor_declaration" => return false,
            "field_declaration" => {
                return node
                    .child(0)
                    .is_some_and(|first| code.text(first).contains("static"));
            }
            "method_declaration" => {
                let mut calls = code.nodes(&["method_invocation"]).into_iter();
                return code.field(node, "name") == "main"
                    && !calls.any(|call| code.field(call, "name") == "main");
            }
            _ => {}
        }
    }
    false
}

fn into_package_of_tests(evidence: &Evidence<'_>) -> Option<Fix> {
    let tests = evidence
        .files
        .iter()
        .filter(|file| file.is_staffs() && has_ending(&file.name, ["java"]));
    let tests: Vec<String> = tests.flat_map(|file| file.text()).collect();
    let own_package = |code: &Code| package_prefix(&String::from_utf8_lossy(&code.bytes));
    let wanted = package_prefix(tests.first()?);
    let found = own_package(evidence.code.first()?);
    let is_known_to_tests = !found.is_empty() && tests.iter().any(|text| text.contains(&found));
    if is_known_to_tests
        || wanted == found
        || tests.iter().any(|text| package_prefix(text) != wanted)
        || evidence.code.iter().any(|code| own_package(code) != found)
    {
        return None;
    }
    let line = wanted
        .strip_suffix('.')
        .map_or(String::new(), |name| format!("package {name};"));
    evidence.edit(|code| {
        let declaration = code.nodes(&["package_declaration"]).pop();
        vec![Edit::replace(
            declaration.map_or(0..0, |node| node.byte_range()),
            &line,
        )]
    })
}
