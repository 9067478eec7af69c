//! The dialects that released versions of gcc take by default, and the newest standards.

use tree_sitter::Node;

use super::errors::{has_standard, is_cpp, is_mistake, messages, missing_header, unknown_name};
use crate::languages::diagnostics::{defines_twice, is_link_failure};
use crate::languages::dialect::{Step, Trial};
use crate::syntax::{Grammar, parse, text_of, walk};
use crate::text::pattern;

/// The first gcc that refuses calls with no declaration, and their kin.
const STRICT_GCC: u32 = 14;
/// The first gcc whose default is C23.
const C23_GCC: u32 = 15;

const NAMES_OF_CPP20: &str = "contains starts_with ends_with ranges views span numbers ssize erase_if \
    midpoint lerp popcount bit_width bit_ceil countl_zero countr_zero has_single_bit bit_cast to_array \
    jthread concept requires consteval constinit char8_t strong_ordering integral format print println";
const NAMES_OF_CPP23: &str = "contains print println expected unreachable to_underlying to zip \
    enumerate fold_left byteswap append_range flat_map flat_set";

fn has_error(trial: &Trial<'_>, pattern: &regex_lite::Regex) -> bool {
    messages(trial.output).any(|it| pattern.is_match(it))
}

/// For C, `-fpermissive` only turns into warnings what was one before, so `-Werror` still holds.
pub fn older_c(trial: &Trial<'_>) -> Option<Step> {
    if is_cpp(trial) || trial.is_built {
        return None;
    }
    let was_warning = has_error(
        trial,
        pattern!(
            r"\[-W(?:implicit-|int-conversion|incompatible-pointer-types|return-mismatch|declaration-missing)"
        ),
    ) && !trial.language.has_flag("-pedantic-errors");
    let is_of_c23 = !has_standard(trial)
        && (has_error(
            trial,
            pattern!(
                r"too many arguments|conflicting types|match prototype|[‘'](?:bool|true|false|nullptr|constexpr|alignas|alignof|static_assert|thread_local)[’']|two or more data types"
            ),
        ) || trial.output.contains("C23") || trial.has(pattern!(r"\b(?:constexpr|alignas|alignof|static_assert|thread_local|typeof_unqual)\s*[=;,\[]")));
    let since = match (was_warning, is_of_c23) {
        (true, _) => STRICT_GCC,
        (_, true) => C23_GCC,
        _ => return None,
    };
    let flags = if has_standard(trial) {
        "-fpermissive"
    } else {
        "-std=gnu17 -fpermissive"
    };
    let flags = flags.trim_end_matches(if trial.language.has_flag("-pedantic-errors") {
        "-fpermissive"
    } else {
        ""
    });
    ((trial.release)().0 >= since)
        .then(|| Step::of_flags("the rules of C before gcc 14", flags).trade())
}

/// An older gcc is held to all that gcc 15 refuses, so that both take the same programs.
pub fn newer_c(trial: &Trial<'_>) -> Option<Step> {
    let is_new = |name: &str| {
        [
            "bool",
            "true",
            "false",
            "nullptr",
            "static_assert",
            "constexpr",
            "alignof",
        ]
        .contains(&name)
    };
    let helps = !is_cpp(trial)
        && !has_standard(trial)
        && messages(trial.output).filter_map(unknown_name).any(is_new);
    let release = helps.then(trial.release).filter(|it| it.0 < C23_GCC)?;
    let mut flags = "-std=gnu2x -Werror=implicit-function-declaration -Werror=implicit-int \
        -Werror=int-conversion -Werror=incompatible-pointer-types"
        .to_owned();
    if release.0 < 13 {
        flags += " -include stdbool.h -Dnullptr=((void*)0) -Dstatic_assert=_Static_assert -Dalignof=_Alignof";
    }
    Some(Step::of_flags("C23", &flags))
}

/// Before gcc 10, a header could define a variable. Before gcc 5, `inline` also made a function.
pub fn older_linking(trial: &Trial<'_>) -> Option<Step> {
    if is_cpp(trial) {
        None
    } else if defines_twice(trial.output) && !trial.language.has_flag("-fno-common") {
        Some(Step::of_flags("-fcommon, as a header defines a variable", "-fcommon").trade())
    } else {
        (is_link_failure(trial.output) && trial.holds("inline") && !has_standard(trial))
            .then(|| Step::of_flags("the `inline` of C89", "-fgnu89-inline").trade())
    }
}

fn may_change_cpp(trial: &Trial<'_>) -> bool {
    is_cpp(trial)
        && !trial.is_built
        && !has_standard(trial)
        && missing_header(trial.output).is_none()
}

fn misses_one_of(names: &str, trial: &Trial<'_>) -> bool {
    let mut missed = messages(trial.output).filter_map(unknown_name);
    missed.any(|name| names.split(' ').any(|it| it == name))
}

pub fn cpp20(trial: &Trial<'_>) -> Option<Step> {
    let helps = || {
        pattern!(r"(?i)c\+\+2[0a]|-fconcepts|-fcoroutines").is_match(trial.output)
            || misses_one_of(NAMES_OF_CPP20, trial)
            || trial.holds("<=>")
            || !is_mistake(trial) && !defines_twice(trial.output)
    };
    (may_change_cpp(trial) && helps()).then(|| Step::of_flags("C++20", "-std=gnu++2a").trade())
}

pub fn cpp23(trial: &Trial<'_>) -> Option<Step> {
    let helps = || {
        pattern!(r"(?i)c\+\+2[3b]").is_match(trial.output) || misses_one_of(NAMES_OF_CPP23, trial)
    };
    (may_change_cpp(trial) && helps()).then(|| Step::of_flags("C++23", "-std=gnu++2b").trade())
}

/// Of a value that is no constant, gcc only warns.
pub fn narrowing(trial: &Trial<'_>) -> Option<Step> {
    let is_refused = has_error(
        trial,
        pattern!(r"^(?:non-constant-expression|type) .*narrowed"),
    );
    (is_refused && !has_error(trial, pattern!("^narrowing")))
        .then(|| {
            Step::of_flags(
                "gcc's rules for values in braces",
                "-Wno-error=c++11-narrowing",
            )
        })
        .filter(|_| {
            !trial.language.has_flag("-Werror") && !trial.language.has_flag("-pedantic-errors")
        })
}

/// Each standard brings names that clash with a program's own, such as `data` and `size`.
pub fn cpp14(trial: &Trial<'_>) -> Option<Step> {
    let signs =
        pattern!(r"is ambiguous|C\+\+17|invocable as const|redeclared as different|conflicts with");
    (may_change_cpp(trial) && has_error(trial, signs))
        .then(|| Step::of_flags("C++14", "-std=gnu++14").trade())
}

pub fn cpp98(trial: &Trial<'_>) -> Option<Step> {
    let signs = pattern!(
        r"is ambiguous|redeclared as different|^narrowing|constexpr[’'] needed|literal operator|make_pair<|bind rvalue reference|convert.*stream.* to [‘'](?:bool|void\*)|operator[=!]=.*stream"
    );
    (may_change_cpp(trial) && has_error(trial, signs))
        .then(|| Step::of_flags("C++98", "-std=gnu++98").trade())
}

/// Since gcc 8, optimised C++ runs on into other code where a function ends without its `return`.
pub fn missing_returns(trial: &Trial<'_>) -> Option<Step> {
    if !is_cpp(trial) || !trial.is_built || !trial.output.contains("[-Wreturn-type]") {
        return None;
    }
    let warnings = pattern!(
        r"(?m)^(?:\./)?([^:\n]+):(\d+):\d+: warning: (?:no return statement|control reaches end)"
    );
    trial.rewrite(
        "a `return` where a function ends without one",
        |file, text| {
            let here = warnings
                .captures_iter(trial.output)
                .filter(|it| it[1] == *file);
            let lines: Vec<usize> = here.filter_map(|it| it[2].parse().ok()).collect();
            let mut edits = Vec::new();
            if let Some(tree) = (!lines.is_empty())
                .then(|| parse(Grammar::Cpp, text))
                .flatten()
            {
                walk(&tree, |step, _| {
                    let (node, end) = (step.node, step.node.end_byte().saturating_sub(1));
                    if node.kind() == "function_definition"
                        && lines.contains(&(node.end_position().row + 1))
                        && let Some(value) = value_to_return(node, text)
                    {
                        edits.push((end..end, format!("return {value};")));
                    }
                });
            }
            edits
        },
    )
}

/// None for a function that returns nothing, or a reference that no custom prescribes.
fn value_to_return<'a>(function: Node<'_>, text: &'a str) -> Option<&'a str> {
    let declarator = function.child_by_field_name("declarator")?;
    match declarator.kind() {
        "reference_declarator" => {
            let chained = pattern!(
                r"operator\s*(?:(?:<<|>>)\s*\([^,&]*&\s*(\w+)\s*,|(?:[-+*/%]?=|\+\+|--)\s*\([^,]*$)"
            );
            let stream = chained.captures(text_of(declarator, text))?.get(1);
            Some(stream.map_or("*this", |it| it.as_str()))
        }
        "pointer_declarator" => Some("0"),
        _ => (text_of(function.child_by_field_name("type")?, text) != "void").then_some("{}"),
    }
}
