//! What is tried when C or C++ has failed as it was written.

use encoding_rs::UTF_8;
use model::Verdict;
use model::text::pattern;

use super::errors::{
    STANDARD_HEADERS, has_error, has_standard, is_cpp, is_mistake, messages, misses_one_of,
    missing_header, wants_const_comparison,
};
use super::{compatibility as headers, edits};
use crate::languages::code::Code;
use crate::languages::diagnostics::{defines_twice, is_link_failure};
use crate::languages::encoding::{is_misread, shared_encoding, trusted};
use crate::languages::fallback::After::{Anything, FailedBuild, FailedRun};
use crate::languages::fallback::FixKind::{Dialect, Exact, Imitation, OtherLanguage};
use crate::languages::fallback::Remedy::{Edit, Flags, Header, Made};
use crate::languages::fallback::{Evidence, Fallback, Fix, Remedy};

/// The first gcc that traps, even at `-O0`, where a function ends without its `return`.
const TRAPPING_GCC: u32 = 13;
/// The first gcc that refuses calls with no declaration, and their kin.
const STRICT_GCC: u32 = 14;
/// The first gcc whose default is C23.
const C23_GCC: u32 = 15;

const NAMES_OF_C23: &str = "bool true false nullptr static_assert constexpr alignof";
const NAMES_OF_CPP20: &str = "contains starts_with ends_with ranges views span numbers ssize erase_if \
    midpoint lerp popcount bit_width bit_ceil countl_zero countr_zero has_single_bit bit_cast to_array \
    jthread concept requires consteval constinit char8_t strong_ordering integral format print println";
const NAMES_OF_CPP23: &str = "contains print println expected unreachable to_underlying to zip \
    enumerate fold_left byteswap append_range flat_map flat_set";

pub const FALLBACKS: &[Fallback] = &[
    Fallback {
        name: "-DONLINE_JUDGE, as the code asks whether it is being judged",
        after: Anything,
        evidence: asks_for_a_judge,
        remedy: Flags("-DONLINE_JUDGE"),
        trust: Dialect,
    },
    Fallback {
        name: "its sources read in their own encoding",
        after: Anything,
        evidence: |evidence| !evidence.is_clang && is_misread(evidence),
        remedy: Made(input_charset),
        trust: Dialect,
    },
    // Some editors build any file as C++.
    Fallback {
        name: "the C++ compiler, though its files end in .c",
        after: FailedBuild,
        evidence: |evidence| {
            !is_cpp(evidence) && missing_header(evidence.output).is_some_and(is_of_cpp)
        },
        remedy: Flags("-Wl,--no-as-needed -lstdc++ -xc++"),
        trust: OtherLanguage,
    },
    Fallback {
        name: "compatibility headers",
        after: FailedBuild,
        evidence: |evidence| missing_header(evidence.output).is_some(),
        remedy: Made(headers::foreign_headers),
        trust: Imitation,
    },
    Fallback {
        name: "its own header for one outside the submission",
        after: FailedBuild,
        evidence: |evidence| missing_header(evidence.output).is_some(),
        remedy: Made(headers::outside_header),
        trust: Exact,
    },
    Fallback {
        name: "C23",
        after: FailedBuild,
        evidence: |evidence| {
            !is_cpp(evidence) && !has_standard(evidence) && misses_one_of(NAMES_OF_C23, evidence)
        },
        remedy: Made(newer_c),
        trust: Exact,
    },
    Fallback {
        name: "the rules of C before gcc 14",
        after: FailedBuild,
        evidence: |evidence| !is_cpp(evidence) && was_taken_before(evidence),
        remedy: Made(older_c),
        trust: Dialect,
    },
    Fallback {
        name: "declarations that other compilers have at hand",
        after: FailedBuild,
        evidence: |evidence| messages(evidence.output).next().is_some(),
        remedy: Made(headers::missing_names),
        trust: Exact,
    },
    // Before gcc 10, a header could define a variable.
    Fallback {
        name: "-fcommon, as a header defines a variable",
        after: FailedBuild,
        evidence: |evidence| {
            !is_cpp(evidence)
                && defines_twice(evidence.output)
                && !evidence.language.has_flag("-fno-common")
        },
        remedy: Flags("-fcommon"),
        trust: Dialect,
    },
    // Before gcc 5, `inline` also made a function.
    Fallback {
        name: "the `inline` of C89",
        after: FailedBuild,
        evidence: |evidence| {
            let may_change = !is_cpp(evidence) && !has_standard(evidence);
            may_change && is_link_failure(evidence.output) && evidence.has_tokens("inline")
        },
        remedy: Flags("-fgnu89-inline"),
        trust: Dialect,
    },
    Fallback {
        name: "`main` for `_tmain`",
        after: FailedBuild,
        evidence: |evidence| misses_one_of("main", evidence) && evidence.has_tokens("_tmain ("),
        remedy: Flags("-D_tmain=main"),
        trust: Imitation,
    },
    Fallback {
        name: "`void main` taken to return 0",
        after: FailedBuild,
        evidence: |evidence| has_error(evidence, pattern!(r"main[’'] must return")),
        remedy: VOID_MAIN,
        trust: Imitation,
    },
    Fallback {
        name: "a variable of its own for each loop",
        after: FailedBuild,
        evidence: |evidence| edits::outlived_loop(evidence).is_some(),
        remedy: Edit(edits::loop_variables),
        trust: Imitation,
    },
    Fallback {
        name: "other names for templates' parameters",
        after: FailedBuild,
        evidence: |evidence| has_error(evidence, pattern!("shadows template parameter")),
        remedy: Edit(edits::shadowed_parameters),
        trust: Imitation,
    },
    Fallback {
        name: "templates declared before they are named as friends",
        after: FailedBuild,
        evidence: |evidence| has_error(evidence, pattern!("is not a class template")),
        remedy: Made(headers::early_friends),
        trust: Imitation,
    },
    Fallback {
        name: "`typename` where MSVC needs none",
        after: FailedBuild,
        evidence: |evidence| has_error(evidence, pattern!("^need [‘']typename")),
        remedy: Edit(edits::missing_typename),
        trust: Imitation,
    },
    Fallback {
        name: "an `exception` that takes a text",
        after: FailedBuild,
        evidence: |evidence| {
            has_error(evidence, pattern!(r"std::exception::exception\(const char"))
        },
        remedy: Header("exception.h", include_str!("headers/exception.h")),
        trust: Imitation,
    },
    // Contest code may have made `int` a macro.
    Fallback {
        name: "a type for `main`, as gcc assumes one",
        after: FailedBuild,
        evidence: |evidence| {
            is_cpp(evidence)
                && has_error(
                    evidence,
                    pattern!(r"^(?:a|C\+\+ requires a) type specifier"),
                )
        },
        remedy: Header("main.h", "#define main signed main\n"),
        trust: Dialect,
    },
    Fallback {
        name: "gcc's way to clear an array of variable size",
        after: FailedBuild,
        evidence: |evidence| {
            is_cpp(evidence) && has_error(evidence, pattern!("^variable-sized object"))
        },
        remedy: Edit(edits::cleared_arrays),
        trust: Exact,
    },
    Fallback {
        name: "an `operator<` that need not be `const`, as with gcc",
        after: FailedBuild,
        evidence: wants_const_comparison,
        remedy: Header("less.h", include_str!("headers/less.h")),
        trust: Exact,
    },
    // Of a value that is no constant, gcc only warns.
    Fallback {
        name: "gcc's rules for values in braces",
        after: FailedBuild,
        evidence: |evidence| {
            has_error(
                evidence,
                pattern!("^(?:non-constant-expression|type) .*narrowed"),
            ) && !has_error(evidence, pattern!("^narrowing"))
                && !evidence.language.is_strict()
        },
        remedy: Flags("-Wno-error=c++11-narrowing"),
        trust: Exact,
    },
    // Each standard brings names that clash with a program's own, such as `data` and `size`.
    Fallback {
        name: "C++14",
        after: FailedBuild,
        evidence: |evidence| {
            let signs = pattern!(
                r"is ambiguous|C\+\+17|invocable as const|redeclared as different|conflicts with"
            );
            may_change_cpp(evidence) && has_error(evidence, signs)
        },
        remedy: Flags("-std=gnu++14"),
        trust: Dialect,
    },
    Fallback {
        name: "C++98",
        after: FailedBuild,
        evidence: |evidence| {
            let signs = pattern!(
                r"is ambiguous|redeclared as different|^narrowing|constexpr[’'] needed|literal operator|make_pair<|bind rvalue reference|convert.*stream.* to [‘'](?:bool|void\*)|operator[=!]=.*stream"
            );
            may_change_cpp(evidence) && has_error(evidence, signs)
        },
        remedy: Flags("-std=gnu++98"),
        trust: Dialect,
    },
    Fallback {
        name: "C++20",
        after: FailedBuild,
        evidence: |evidence| may_change_cpp(evidence) && may_be_cpp20(evidence),
        remedy: Flags("-std=gnu++2a"),
        trust: Dialect,
    },
    Fallback {
        name: "C++23",
        after: FailedBuild,
        evidence: |evidence| {
            may_change_cpp(evidence)
                && (evidence.says(pattern!(r"(?i)c\+\+2[3b]"))
                    || misses_one_of(NAMES_OF_CPP23, evidence))
        },
        remedy: Flags("-std=gnu++2b"),
        trust: Dialect,
    },
    Fallback {
        name: "the lenience of MSVC",
        after: FailedBuild,
        evidence: |evidence| is_cpp(evidence) && passes_with_msvc(evidence),
        remedy: Flags("-fpermissive"),
        trust: Imitation,
    },
    // In a template, not even `-fpermissive` takes it.
    Fallback {
        name: "members named without their class",
        after: FailedBuild,
        evidence: |evidence| has_error(evidence, pattern!("^extra qualification")),
        remedy: Edit(edits::extra_qualification),
        trust: Imitation,
    },
    // gcc takes `void main` in C, but the exit status is then whatever a register held.
    Fallback {
        name: "`void main` taken to return 0",
        after: FailedRun,
        evidence: |evidence| evidence.ended_in(Verdict::RuntimeError) && has_void_main(evidence),
        remedy: VOID_MAIN,
        trust: Exact,
    },
    // So is it after a `return` with no value.
    Fallback {
        name: "0 for a `return` with no value",
        after: FailedRun,
        evidence: |evidence| {
            evidence.ended_in(Verdict::RuntimeError) && has_warning(evidence, edits::NO_VALUE)
        },
        remedy: Edit(edits::bare_returns),
        trust: Exact,
    },
    // Since gcc 8, optimised C++ runs on into other code where a function ends without its `return`.
    Fallback {
        name: "no optimisation, as a function ends without its `return`",
        after: FailedRun,
        evidence: |evidence| is_cpp(evidence) && has_warning(evidence, edits::NO_RETURN),
        remedy: Made(unoptimised),
        trust: Imitation,
    },
    // With this sanitizer, gcc optimises and still lets such a function return.
    Fallback {
        name: "optimisation that lets such a function return",
        after: FailedRun,
        evidence: |evidence| {
            evidence.ended_in(Verdict::TimeLimit) && evidence.has_fix("-O0") && !evidence.is_clang
        },
        remedy: Flags("-O2 -fsanitize=unreachable -fsanitize-undefined-trap-on-error"),
        trust: Imitation,
    },
    // This passes no case. If it changes the failure, the run does reach such an end, and what the
    // function then returns is a matter of luck.
    Fallback {
        name: "a trap there, which shows that the run gets there",
        after: FailedRun,
        evidence: |evidence| is_cpp(evidence) && evidence.has_fix("-O0"),
        remedy: Flags("-fsanitize=return -fsanitize-undefined-trap-on-error"),
        trust: Imitation,
    },
    // `%I64d` builds here too, but means something else.
    Fallback {
        name: "`%I64d` read as `%lld`",
        after: FailedRun,
        evidence: |evidence| evidence.code.iter().any(has_windows_format),
        remedy: Header("formats.h", include_str!("headers/formats.h")),
        trust: Imitation,
    },
    Fallback {
        name: "its letters in the encoding of the expected files",
        after: Anything,
        evidence: |evidence| evidence.run.is_some() && evidence.alphabet.encoding() != UTF_8,
        remedy: Made(output_charset),
        trust: Exact,
    },
    Fallback {
        name: "its sources converted to the encoding of the expected files",
        after: Anything,
        evidence: |evidence| {
            evidence.run.is_some() && evidence.alphabet.encoding().is_single_byte()
        },
        remedy: Made(in_expected_encoding),
        trust: Exact,
    },
];

const VOID_MAIN: Remedy = Header("void_main.h", include_str!("headers/void_main.h"));

fn has_warning(evidence: &Evidence<'_>, words: &[&str]) -> bool {
    (evidence.code.iter()).any(|code| !edits::lines_with(words, code, evidence).is_empty())
}

/// Beside an `int main`, one under `#if` may be left out of the build.
fn has_void_main(evidence: &Evidence<'_>) -> bool {
    let is_unconditional = |code: &Code| {
        code.nodes(&["function_definition"])
            .into_iter()
            .any(|function| {
                code.text(function).starts_with("void main")
                    && function
                        .parent()
                        .is_some_and(|top| top.kind() == "translation_unit")
            })
    };
    (evidence.has_tokens("void main (") || evidence.has_tokens("void _tmain ("))
        && (!evidence.has_tokens("int main (") || evidence.code.iter().any(is_unconditional))
}

/// Contest habit: the program opens its own test files, unless a judge defines this name.
fn asks_for_a_judge(evidence: &Evidence<'_>) -> bool {
    evidence.has_tokens("ONLINE_JUDGE")
        && !evidence.language.has_flag("-UONLINE_JUDGE")
        && !evidence.language.has_flag("-DONLINE_JUDGE")
        && (evidence.run.is_some()
            || missing_header(evidence.output).is_some()
            || is_mistake(evidence))
}

fn is_of_cpp(header: &str) -> bool {
    let is_standard = STANDARD_HEADERS.split(' ').any(|known| known == header);
    header == "bits/stdc++.h" || is_standard && !header.ends_with(".h")
}

/// An older gcc is held to all that gcc 15 refuses, so that both take the same programs.
fn newer_c(evidence: &Evidence<'_>) -> Option<Fix> {
    let (major, _) = (evidence.release)();
    let mut flags = "-std=gnu2x -Werror=implicit-function-declaration -Werror=implicit-int \
        -Werror=int-conversion -Werror=incompatible-pointer-types"
        .to_owned();
    if major < 13 {
        flags += " -include stdbool.h -Dnullptr=((void*)0) -Dstatic_assert=_Static_assert -Dalignof=_Alignof";
    }
    (major < C23_GCC).then(|| Fix::of_flags(&flags))
}

/// Whether the errors are those that came with gcc 14, or with its default of C23.
fn was_taken_before(evidence: &Evidence<'_>) -> bool {
    let once_warnings = pattern!(
        r"\[-W(?:implicit-|int-conversion|incompatible-pointer-types|return-mismatch|declaration-missing)"
    );
    if has_error(evidence, once_warnings) && !evidence.language.has_flag("-pedantic-errors") {
        return (evidence.release)().0 >= STRICT_GCC;
    }
    let of_c23 = pattern!(
        r"too many arguments|conflicting types|match prototype|[‘'](?:bool|true|false|nullptr)[’']|two or more data types"
    );
    let mut keywords =
        "constexpr alignas alignof static_assert thread_local typeof_unqual".split(' ');
    let is_of_c23 = has_error(evidence, of_c23)
        || evidence.output.contains("C23")
        || keywords.any(|keyword| evidence.has_tokens(keyword));
    is_of_c23 && !has_standard(evidence) && (evidence.release)().0 >= C23_GCC
}

/// For C, `-fpermissive` only turns into warnings what was one before, so `-Werror` still holds.
fn older_c(evidence: &Evidence<'_>) -> Option<Fix> {
    let mut fix = Fix::default();
    if !has_standard(evidence) {
        fix.arguments.push("-std=gnu17".to_owned());
    }
    if !evidence.language.has_flag("-pedantic-errors") {
        fix.arguments.push("-fpermissive".to_owned());
    }
    Some(fix)
}

fn may_change_cpp(evidence: &Evidence<'_>) -> bool {
    is_cpp(evidence) && !has_standard(evidence) && missing_header(evidence.output).is_none()
}

fn may_be_cpp20(evidence: &Evidence<'_>) -> bool {
    evidence.says(pattern!(r"(?i)c\+\+2[0a]|-fconcepts|-fcoroutines"))
        || misses_one_of(NAMES_OF_CPP20, evidence)
        || evidence.has_tokens("<=>")
        || !is_mistake(evidence) && !defines_twice(evidence.output)
}

/// `-fpermissive` takes far more than any compiler, so every error must be one that MSVC lets pass.
fn passes_with_msvc(evidence: &Evidence<'_>) -> bool {
    let passes = pattern!(
        r"^(?:taking address of (?:rvalue|temporary)|cast from .* loses precision|there are no arguments to|default argument given for).*\[-fpermissive\]|^extra qualification"
    );
    let mut errors = messages(evidence.output).peekable();
    errors.peek().is_some() && errors.all(|error| passes.is_match(error))
}

fn unoptimised(evidence: &Evidence<'_>) -> Option<Fix> {
    Some(Fix::of_flags(if evidence.is_clang {
        "-O0 -fno-strict-return"
    } else if (evidence.release)().0 >= TRAPPING_GCC {
        "-O0 -fno-unreachable-traps"
    } else {
        "-O0"
    }))
}

fn has_windows_format(code: &Code) -> bool {
    let is_format = |token: &&str| pattern!(r#"^".*%[-+0-9.]*I64[diuxXo]"#).is_match(token);
    code.tokens().iter().any(is_format)
}

fn input_charset(evidence: &Evidence<'_>) -> Option<Fix> {
    let flag = format!("-finput-charset={}", shared_encoding(evidence)?.name());
    Some(trusted(Fix::of_flags(&flag), evidence))
}

fn prints_utf8(code: &Code) -> bool {
    str::from_utf8(&code.bytes).is_ok() && code.uses_letters()
}

fn output_charset(evidence: &Evidence<'_>) -> Option<Fix> {
    let flag = format!("-fexec-charset={}", evidence.alphabet.encoding().name());
    let is_utf8 = evidence.has_fix("-finput-charset") || evidence.code.iter().any(prints_utf8);
    (is_utf8 && !evidence.is_clang).then(|| Fix::of_flags(&flag))
}

/// For clang, and for a gcc that was built without iconv.
fn in_expected_encoding(evidence: &Evidence<'_>) -> Option<Fix> {
    if evidence.has_fix("-fexec-charset") {
        return None;
    }
    evidence.replace(|code| match str::from_utf8(&code.bytes) {
        Ok(text) if prints_utf8(code) => evidence.alphabet.encoding().encode(text).0.into_owned(),
        _ => code.bytes.clone(),
    })
}
