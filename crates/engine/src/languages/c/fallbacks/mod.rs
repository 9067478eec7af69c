//! What is tried when C or C++ has failed as it was written.

mod charsets;
mod clang;
mod dependent_bases;
mod headers;
mod returns;
mod standards;
mod windows;

pub use clang::wants_const_comparison;
pub use windows::variable_used_after_loop;

use crate::languages::fallback::Fallback;

/// The first row that applies is tried, so the order matters.
pub const FALLBACKS: &[Fallback] = &[
    // These decide what the compiler reads at all.
    standards::ONLINE_JUDGE,
    charsets::INPUT_CHARSET,
    standards::C_AS_CPP,
    headers::COMPATIBILITY_HEADERS,
    headers::OUTSIDE_HEADER,
    // C of other releases, and names that other compilers find.
    standards::C23,
    standards::C_BEFORE_GCC_14,
    dependent_bases::INHERITED_NAMES,
    headers::MISSING_NAMES,
    standards::COMMON_VARIABLES,
    standards::INLINE_OF_C89,
    // Each of these has an error of its own.
    windows::TMAIN,
    returns::REFUSED_VOID_MAIN,
    windows::LOOP_VARIABLES,
    windows::SHADOWED_PARAMETERS,
    windows::EARLY_FRIENDS,
    windows::MISSING_TYPENAME,
    windows::EXCEPTION_WITH_TEXT,
    headers::CHARACTER_FUNCTIONS,
    clang::UNTYPED_MAIN,
    clang::CLEARED_ARRAYS,
    clang::NON_CONST_COMPARISON,
    clang::NARROWING,
    // These fit many errors.
    standards::CPP14,
    standards::CPP98,
    standards::CPP20,
    standards::CPP23,
    windows::PERMISSIVE,
    windows::EXTRA_QUALIFICATION,
    // These follow a run.
    returns::VOID_MAINS_STATUS,
    returns::BARE_RETURNS,
    returns::UNOPTIMISED,
    returns::OPTIMISED_WITH_RETURN,
    windows::FORMATS,
    charsets::EXEC_CHARSET,
    charsets::SOURCES_IN_EXPECTED_ENCODING,
    returns::TRAP_AT_END,
];
