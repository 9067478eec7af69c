//! Makes any compiler and processor build what gcc builds on x86-64, where most courses grade.

use std::env::consts::ARCH;

use sandbox::Job;

use crate::languages::commands::Commands;

/// On ARM, `char` is unsigned, `a * b + c` is rounded only once, and `1 / 0` is 0.
const ARITHMETIC: &str = "-fsigned-char -ffp-contract=off";
const DIVISION: &str = "-fsanitize=integer-divide-by-zero -fsanitize-undefined-trap-on-error";

const OF_CPP: &str = "-D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE -D_LIBCPP_ENABLE_CXX17_REMOVED_AUTO_PTR \
    -D_LIBCPP_ENABLE_CXX17_REMOVED_BINDERS -D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION";
/// Errors of clang's that are warnings of gcc's.
const MILD_IN_C: &str = "implicit-function-declaration implicit-int int-conversion \
    incompatible-function-pointer-types incompatible-pointer-types return-type return-mismatch";
const MILD_IN_CPP: &str = "register non-pod-varargs reserved-user-defined-literal";
/// Warnings that gcc does not give, which `-Werror` and the rule against warnings would count.
const CLANGS_OWN: &str = "unknown-warning-option unused-command-line-argument deprecated \
    deprecated-non-prototype nonportable-include-path vla-cxx-extension unused-private-field \
    unused-lambda-capture unused-const-variable self-assign literal-conversion string-plus-int \
    parentheses-equality mismatched-tags inconsistent-missing-override gnu-folding-constant newline-eof \
    invalid-source-encoding for-loop-analysis unqualified-std-cast-call";

/// It links nothing statically, and knows none of GNU's long flags.
const FOR_APPLES_LINKER: &str =
    " x-static x-Wl,--no-as-needed s/^-Wl,--wrap=main$/-Wl,-e,___wrap_main/";

/// Headers of GNU's that a Mac lacks. The system's own come first. They lie deep, so that
/// `"../a.h"` finds nothing of the student's from there.
pub const HEADERS: &[(&str, &str)] = &[
    (
        ".gnu/for/clang/bits/stdc++.h",
        include_str!("headers/all_of_cpp.h"),
    ),
    (".gnu/for/clang/malloc.h", "#include <stdlib.h>\n"),
    (
        ".gnu/for/clang/values.h",
        "#include <float.h>\n#include <limits.h>\n",
    ),
    (
        ".gnu/for/clang/stdio_ext.h",
        "#include <stdio.h>\n#define __fpurge fpurge\n",
    ),
];

pub fn conform(language: &Commands, is_clang: bool, job: &mut Job) {
    let has = |start: &str| (job.argv.iter()).any(|it| it.to_string_lossy().starts_with(start));
    // A sanitizer is to tell of the division, and not stop at it.
    let division = if has("-fsanitize") { "" } else { DIVISION };
    let mut first = Vec::from_iter([ARITHMETIC, division].map(str::to_owned));
    if !is_clang {
        if ARCH != "x86_64" && language.takes_flags() && job.argv[0] != "make" {
            let flags = first.iter().flat_map(|it| it.split_whitespace());
            job.argv.splice(1..1, flags.map(Into::into));
        }
        return;
    }
    let is_cpp = language.name != "c" || has("-xc++");
    let each = |start: &str, names: &str| {
        String::from_iter(names.split_whitespace().map(|it| format!(" {start}{it}")))
    };
    if !has("-pedantic-errors") && !job.argv.iter().any(|it| it == "-Werror") {
        first.push(each(
            "-Wno-error=",
            if is_cpp { MILD_IN_CPP } else { MILD_IN_C },
        ));
    }
    // For a note, where no warning counts against the student.
    if !has("-W") && job.argv[0] != "make" {
        first.push("-Wuninitialized -Wconditional-uninitialized".to_owned());
    }
    if has("-fpermissive") {
        first.push("-fms-extensions -Wno-error=address-of-temporary".to_owned());
    }
    let mut edits = "x-fpermissive".to_owned();
    if cfg!(target_os = "macos") {
        edits += FOR_APPLES_LINKER;
    }
    if job.argv.iter().any(|it| it == "-xc") && is_cpp {
        // clang refuses a standard of C++ for a C file, which gcc passes over.
        edits += r" s/^-std=.*[+][+].*/-pipe/";
    } else if is_cpp {
        first.push("-std=gnu++17".to_owned());
    }
    if is_cpp {
        first.push(OF_CPP.to_owned());
        first.extend(has("-Wall").then(|| "-Wsign-compare".to_owned()));
    }
    let last = format!("-idirafter.gnu/for/clang{}", each("-Wno-", CLANGS_OWN));
    // By this variable clang edits its own command, also where a Makefile gives that. `#` silences it.
    let edits = format!(
        "#{edits}{}{}",
        each("^", &first.join(" ")),
        each("+", &last)
    );
    job.env
        .push(("CCC_OVERRIDE_OPTIONS".to_owned(), edits.into()));
}
