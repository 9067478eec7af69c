//! Fallbacks for functions that return no value where one is due.

use model::Verdict;
use model::text::pattern;
use tree_sitter::Node;

use crate::languages::c::errors::{has_error, is_cpp, lines_with, nodes_with};
use crate::languages::code::{Code, Edit, ancestors, has_parent};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind};

/// The first gcc that traps, even at `-O0`, where a function ends without its `return`.
const TRAPPING_GCC: u32 = 13;
const WARNINGS_OF_NO_VALUE: &[&str] = &["with no value"];
const WARNINGS_OF_NO_RETURN: &[&str] = &["no return statement", "control reaches end"];

pub const REFUSED_VOID_MAIN: Fallback = Fallback {
    name: "`void main` taken to return 0",
    after: After::FailedBuild,
    when: "the compiler refuses the type of `main`",
    applies: |evidence| has_error(evidence, pattern!(r"main[’'] must return")),
    remedy: Remedy::Header("void_main.h", include_str!("../headers/void_main.h")),
    kind: FixKind::Imitation,
};

/// gcc takes `void main` in C, but the exit status is then whatever a register held.
pub const VOID_MAINS_STATUS: Fallback = Fallback {
    after: After::FailedRun,
    when: "a program with `void main` ends with an error",
    applies: |evidence| evidence.ended_in(Verdict::RuntimeError) && has_void_main(evidence),
    kind: FixKind::Exact,
    ..REFUSED_VOID_MAIN
};

/// Beside an `int main`, one under `#if` may be left out of the build.
fn has_void_main(evidence: &Evidence<'_>) -> bool {
    let has_it_at_top = |code: &Code| {
        code.any_node("function_definition", |function| {
            code.text(function).starts_with("void main") && has_parent(function, "translation_unit")
        })
    };
    evidence.has_any_tokens(&["void main (", "void _tmain ("])
        && (!evidence.has_tokens("int main (") || evidence.code.iter().any(has_it_at_top))
}

/// After a `return` with no value, the exit status is also whatever a register held.
pub const BARE_RETURNS: Fallback = Fallback {
    name: "0 for a `return` with no value",
    after: After::FailedRun,
    when: "a program with such a `return` ends with an error",
    applies: |evidence| {
        evidence.ended_in(Verdict::RuntimeError) && has_warning(evidence, WARNINGS_OF_NO_VALUE)
    },
    remedy: Remedy::Edit(return_zero),
    kind: FixKind::Exact,
};

fn return_zero(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let is_in_void_function = |statement: Node<'_>| {
        let function = ancestors(statement).find(|node| node.kind() == "function_definition");
        function.is_some_and(|function| code.field(function, "type") == "void")
    };
    let mut edits = Vec::new();
    for statement in nodes_with(WARNINGS_OF_NO_VALUE, "return_statement", code, evidence) {
        if statement.named_child_count() == 0 && !is_in_void_function(statement) {
            edits.push(Edit::insert(statement.start_byte() + "return".len(), " 0"));
        }
    }
    edits
}

/// A warning does not show that the run gets to the end of such a function, but a trap there does.
pub const TRAP_AT_END: Fallback = Fallback {
    name: "a trap where a function ends without its `return`",
    after: After::FailedRun,
    when: "the compiler has warned of a missing `return`",
    applies: |evidence| {
        is_cpp(evidence)
            && has_warning(evidence, WARNINGS_OF_NO_RETURN)
            && !evidence.has_added_flag("-O0")
    },
    remedy: Remedy::Flags("-fsanitize=return -fsanitize-undefined-trap-on-error"),
    kind: FixKind::Probe,
};

/// Since gcc 8, optimised C++ runs on into other code where a function ends without its `return`.
/// What still fails once it returns is the student's mistake, like any value that was never set.
pub const UNOPTIMISED: Fallback = Fallback {
    name: "no optimisation, as a function ends without its `return`",
    after: After::FailedRun,
    when: "the run has reached the trap at the end of such a function",
    applies: |evidence| {
        let trap = pattern!("SIGILL|SIGTRAP|Illegal instruction|Trace/");
        evidence.has_added_flag("-fsanitize=return") && evidence.says(trap)
    },
    remedy: Remedy::Custom(|evidence| Some(Fix::of_flags(flags_without_optimisation(evidence)))),
    kind: FixKind::Exact,
};

fn flags_without_optimisation(evidence: &Evidence<'_>) -> &'static str {
    if evidence.is_clang {
        "-O0 -fno-strict-return"
    } else if evidence.release().major >= TRAPPING_GCC {
        "-O0 -fno-unreachable-traps"
    } else {
        "-O0"
    }
}

/// With this sanitizer, gcc optimises and still lets such a function return.
pub const OPTIMISED_WITH_RETURN: Fallback = Fallback {
    name: "optimisation that lets such a function return",
    after: After::FailedRun,
    when: "the program is too slow without optimisation",
    applies: |evidence| {
        evidence.ended_in(Verdict::TimeLimit)
            && evidence.has_added_flag("-O0")
            && !evidence.is_clang
    },
    remedy: Remedy::Flags("-O2 -fsanitize=unreachable -fsanitize-undefined-trap-on-error"),
    kind: FixKind::Exact,
};

fn has_warning(evidence: &Evidence<'_>, phrases: &[&str]) -> bool {
    evidence
        .code
        .iter()
        .any(|code| !lines_with(phrases, code, evidence).is_empty())
}
