//! Fallbacks for code that gcc takes and clang does not. No edit moves a line.

use model::text::pattern;
use tree_sitter::Node;

use crate::languages::c::errors::{has_error, is_cpp, nodes_with};
use crate::languages::code::{Code, Edit};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::FixKind;

pub const UNTYPED_MAIN: Fallback = Fallback {
    name: "a type for `main`, as gcc assumes one",
    after: After::FailedBuild,
    when: "clang misses the type of a declaration",
    applies: |evidence| {
        is_cpp(evidence)
            && has_error(
                evidence,
                pattern!(r"^(?:a|C\+\+ requires a) type specifier"),
            )
    },
    // Contest code may have made `int` a macro.
    remedy: Remedy::Header("main.h", "#define main signed main\n"),
    kind: FixKind::Dialect,
};

/// g++ takes `int a[n] = {0};`.
pub const CLEARED_ARRAYS: Fallback = Fallback {
    name: "gcc's way to clear an array of variable size",
    after: After::FailedBuild,
    when: "clang refuses first values for an array of variable size",
    applies: |evidence| is_cpp(evidence) && has_error(evidence, pattern!("^variable-sized object")),
    remedy: Remedy::Edit(|evidence, code| {
        let arrays = nodes_with(
            &["variable-sized object"],
            "init_declarator",
            code,
            evidence,
        );
        arrays
            .into_iter()
            .filter_map(|array| clear_with_memset(array, code))
            .collect()
    }),
    kind: FixKind::Exact,
};

/// None unless the array holds plain values, and all that are given are zero.
fn clear_with_memset(declarator: Node<'_>, code: &Code) -> Option<Edit> {
    let array = declarator.child_by_field_name("declarator")?;
    let name = code.text(array).split_once('[')?.0.trim();
    let element_type = code.field(declarator.parent()?, "type");
    let holds_objects = element_type.ends_with("string") || element_type.ends_with('>');
    let mut values = code.field(declarator, "value").split(['{', '}', ',']);
    if holds_objects || !values.all(|value| matches!(value.trim(), "" | "0" | "false")) {
        return None;
    }
    // The call is the value of one more declarator, so that the list of declarators may go on.
    let clearing = format!(
        ", *{name}_cleared __attribute__((unused)) = \
         (__typeof__({name}_cleared))__builtin_memset({name}, 0, sizeof {name})"
    );
    Some(Edit::replace(
        array.end_byte()..declarator.end_byte(),
        clearing,
    ))
}

pub const NON_CONST_COMPARISON: Fallback = Fallback {
    name: "an `operator<` that need not be `const`, as with gcc",
    after: After::FailedBuild,
    when: "libc++'s algorithms refuse the code's `operator<`",
    applies: wants_const_comparison,
    remedy: Remedy::Header("less.h", include_str!("../headers/less.h")),
    kind: FixKind::Exact,
};

/// Whether libc++'s algorithms, and nothing else of it, refuse the student's `operator<`.
pub fn wants_const_comparison(evidence: &Evidence<'_>) -> bool {
    let refusal = pattern!(r"(?m)^(.*): error: invalid operands to binary expression \('const ");
    refusal.is_match(evidence.output)
        && refusal
            .captures_iter(evidence.output)
            .all(|found| found[1].contains("algorithm"))
        && evidence.has_tokens("operator < (")
}

/// gcc only warns of a narrowed value that is no constant.
pub const NARROWING: Fallback = Fallback {
    name: "gcc's rules for values in braces",
    after: After::FailedBuild,
    when: "clang refuses to narrow a value in braces",
    applies: |evidence| {
        has_error(
            evidence,
            pattern!("^(?:non-constant-expression|type) .*narrowed"),
        ) && !has_error(evidence, pattern!("^narrowing"))
            && !evidence.language.is_strict()
    },
    remedy: Remedy::Flags("-Wno-error=c++11-narrowing"),
    kind: FixKind::Exact,
};
