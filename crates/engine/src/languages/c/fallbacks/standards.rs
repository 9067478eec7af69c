//! Fallbacks that choose another standard or dialect, by a flag.

use model::text::pattern;

use crate::languages::c::errors::{
    has_error, has_standard, is_cpp, is_mistake, is_standard_header, misses_one_of, missing_header,
};
use crate::languages::diagnostics::{defines_twice, is_link_failure};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{Fix, FixKind};

/// The first gcc that has the keywords of C23.
const GCC_WITH_C23_KEYWORDS: u32 = 13;
/// The first gcc that refuses calls with no declaration, and similar old C.
const STRICT_GCC: u32 = 14;
/// The first gcc whose default is C23.
const GCC_WITH_C23_DEFAULT: u32 = 15;

const NAMES_OF_C23: &str = "bool true false nullptr static_assert constexpr alignof";
const NEW_KEYWORDS_OF_C23: [&str; 6] = [
    "constexpr",
    "alignas",
    "alignof",
    "static_assert",
    "thread_local",
    "typeof_unqual",
];
const NAMES_OF_CPP20: &str = "contains starts_with ends_with ranges views span numbers ssize erase_if \
    midpoint lerp popcount bit_width bit_ceil countl_zero countr_zero has_single_bit bit_cast to_array \
    jthread concept requires consteval constinit char8_t strong_ordering integral format print println";
const NAMES_OF_CPP23: &str = "contains print println expected unreachable to_underlying to zip \
    enumerate fold_left byteswap append_range flat_map flat_set";

/// Contest programs open their own test files, unless a judge defines this name.
pub const ONLINE_JUDGE: Fallback = Fallback {
    name: "-DONLINE_JUDGE, as the code asks whether it is being judged",
    after: After::Anything,
    when: "the code tests ONLINE_JUDGE",
    applies: |evidence| {
        evidence.has_tokens("ONLINE_JUDGE")
            && !evidence.language.has_flag("-UONLINE_JUDGE")
            && !evidence.language.has_flag("-DONLINE_JUDGE")
            && (evidence.run.is_some()
                || missing_header(evidence).is_some()
                || is_mistake(evidence))
    },
    remedy: Remedy::Flags("-DONLINE_JUDGE"),
    kind: FixKind::Dialect,
};

/// Some editors build any file as C++.
pub const C_AS_CPP: Fallback = Fallback {
    name: "the C++ compiler, though its files end in .c",
    after: After::FailedBuild,
    when: "C code includes a header of C++",
    applies: |evidence| !is_cpp(evidence) && missing_header(evidence).is_some_and(is_cpp_header),
    remedy: Remedy::Flags("-Wl,--no-as-needed -lstdc++ -xc++"),
    kind: FixKind::OtherLanguage,
};

fn is_cpp_header(header: &str) -> bool {
    header == "bits/stdc++.h" || (is_standard_header(header) && !header.ends_with(".h"))
}

pub const C23: Fallback = Fallback {
    name: "C23",
    after: After::FailedBuild,
    when: "an error misses a keyword of C23",
    applies: |evidence| {
        !is_cpp(evidence) && !has_standard(evidence) && misses_one_of(NAMES_OF_C23, evidence)
    },
    remedy: Remedy::Custom(flags_for_c23),
    kind: FixKind::Exact,
};

/// An older gcc is held to all that gcc 15 refuses, so that both take the same programs.
fn flags_for_c23(evidence: &Evidence<'_>) -> Option<Fix> {
    let major = evidence.release().major;
    if major >= GCC_WITH_C23_DEFAULT {
        return None;
    }
    let mut flags = "-std=gnu2x -Werror=implicit-function-declaration -Werror=implicit-int \
        -Werror=int-conversion -Werror=incompatible-pointer-types"
        .to_owned();
    if major < GCC_WITH_C23_KEYWORDS {
        flags += " -include stdbool.h -Dnullptr=((void*)0) -Dstatic_assert=_Static_assert \
            -Dalignof=_Alignof";
    }
    Some(Fix::of_flags(&flags))
}

pub const C_BEFORE_GCC_14: Fallback = Fallback {
    name: "the rules of C before gcc 14",
    after: After::FailedBuild,
    when: "an error came with gcc 14, or with the default of C23",
    applies: |evidence| !is_cpp(evidence) && has_errors_of_newer_gcc(evidence),
    remedy: Remedy::Custom(flags_for_older_c),
    kind: FixKind::Dialect,
};

fn has_errors_of_newer_gcc(evidence: &Evidence<'_>) -> bool {
    let once_warnings = pattern!(
        r"\[-W(?:implicit-|int-conversion|incompatible-pointer-types|return-mismatch|declaration-missing)"
    );
    if has_error(evidence, once_warnings) && !evidence.language.has_flag("-pedantic-errors") {
        return evidence.release().major >= STRICT_GCC;
    }
    let errors_of_c23 = pattern!(
        r"too many arguments|conflicting types|match prototype|[‘'](?:bool|true|false|nullptr)[’']|two or more data types"
    );
    let may_be_of_c23 = has_error(evidence, errors_of_c23)
        || evidence.output.contains("C23")
        || evidence.has_any_tokens(&NEW_KEYWORDS_OF_C23);
    may_be_of_c23 && !has_standard(evidence) && evidence.release().major >= GCC_WITH_C23_DEFAULT
}

/// For C, `-fpermissive` only turns into warnings what was one before, so `-Werror` still holds.
fn flags_for_older_c(evidence: &Evidence<'_>) -> Option<Fix> {
    let mut fix = Fix::default();
    if !has_standard(evidence) {
        fix.arguments.push("-std=gnu17".to_owned());
    }
    if !evidence.language.has_flag("-pedantic-errors") {
        fix.arguments.push("-fpermissive".to_owned());
    }
    Some(fix)
}

/// Before gcc 10, a header could define a variable.
pub const COMMON_VARIABLES: Fallback = Fallback {
    name: "-fcommon, as a header defines a variable",
    after: After::FailedBuild,
    when: "the linker finds a name of C defined twice",
    applies: |evidence| {
        !is_cpp(evidence)
            && defines_twice(evidence.output)
            && !evidence.language.has_flag("-fno-common")
    },
    remedy: Remedy::Flags("-fcommon"),
    kind: FixKind::Dialect,
};

/// Before gcc 5, `inline` also made a function that can be linked.
pub const INLINE_OF_C89: Fallback = Fallback {
    name: "the `inline` of C89",
    after: After::FailedBuild,
    when: "C code with `inline` fails to link",
    applies: |evidence| {
        !is_cpp(evidence)
            && !has_standard(evidence)
            && is_link_failure(evidence.output)
            && evidence.has_tokens("inline")
    },
    remedy: Remedy::Flags("-fgnu89-inline"),
    kind: FixKind::Dialect,
};

/// Each standard brings names that clash with a program's own, such as `data` and `size`.
pub const CPP14: Fallback = Fallback {
    name: "C++14",
    after: After::FailedBuild,
    when: "an error may be about a name or a rule of C++17",
    applies: |evidence| {
        let signs = pattern!(
            r"is ambiguous|C\+\+17|invocable as const|redeclared as different|conflicts with"
        );
        may_change_cpp(evidence) && has_error(evidence, signs)
    },
    remedy: Remedy::Flags("-std=gnu++14"),
    kind: FixKind::Dialect,
};

pub const CPP98: Fallback = Fallback {
    name: "C++98",
    after: After::FailedBuild,
    when: "an error may be about a name or a rule of C++11",
    applies: |evidence| {
        let signs = pattern!(
            r"is ambiguous|redeclared as different|^narrowing|constexpr[’'] needed|literal operator|make_pair<|bind rvalue reference|convert.*stream.* to [‘'](?:bool|void\*)|operator[=!]=.*stream"
        );
        may_change_cpp(evidence) && has_error(evidence, signs)
    },
    remedy: Remedy::Flags("-std=gnu++98"),
    kind: FixKind::Dialect,
};

pub const CPP20: Fallback = Fallback {
    name: "C++20",
    after: After::FailedBuild,
    when: "an error points to C++20, or is no plain mistake",
    applies: |evidence| may_change_cpp(evidence) && may_be_cpp20(evidence),
    remedy: Remedy::Flags("-std=gnu++2a"),
    kind: FixKind::Dialect,
};

fn may_be_cpp20(evidence: &Evidence<'_>) -> bool {
    evidence.says(pattern!(r"(?i)c\+\+2[0a]|-fconcepts|-fcoroutines"))
        || misses_one_of(NAMES_OF_CPP20, evidence)
        || evidence.has_tokens("<=>")
        || (!is_mistake(evidence) && !defines_twice(evidence.output))
}

pub const CPP23: Fallback = Fallback {
    name: "C++23",
    after: After::FailedBuild,
    when: "an error points to C++23",
    applies: |evidence| {
        may_change_cpp(evidence)
            && (evidence.says(pattern!(r"(?i)c\+\+2[3b]"))
                || misses_one_of(NAMES_OF_CPP23, evidence))
    },
    remedy: Remedy::Flags("-std=gnu++2b"),
    kind: FixKind::Dialect,
};

/// Whether another standard of C++ is allowed, and could help.
fn may_change_cpp(evidence: &Evidence<'_>) -> bool {
    is_cpp(evidence) && !has_standard(evidence) && missing_header(evidence).is_none()
}
