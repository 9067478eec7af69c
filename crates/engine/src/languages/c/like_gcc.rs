//! Makes any compiler and processor build what gcc builds on x86-64, where most courses grade.

use std::env::consts::ARCH;
use std::{fs, io};

use sandbox::Job;

use crate::languages::commands::{Commands, split_words};

/// On ARM, `char` is unsigned and `a * b + c` is rounded only once.
const ARITHMETIC_FLAGS: &str = "-fsigned-char -ffp-contract=off";
/// On ARM, `1 / 0` is 0.
const DIVISION_FLAGS: &str = "-fsanitize=integer-divide-by-zero -fsanitize-undefined-trap-on-error";

/// libstdc++ still has what C++17 has removed.
const LIBCPP_FLAGS: &str = "-D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE -D_LIBCPP_ENABLE_CXX17_REMOVED_AUTO_PTR \
    -D_LIBCPP_ENABLE_CXX17_REMOVED_BINDERS -D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION";
/// Errors of clang's that are warnings of gcc's.
const MILD_ERRORS_OF_C: &str = "implicit-function-declaration implicit-int int-conversion \
    incompatible-function-pointer-types incompatible-pointer-types return-type return-mismatch";
const MILD_ERRORS_OF_CPP: &str = "register non-pod-varargs reserved-user-defined-literal";
/// Warnings that gcc does not give, which `-Werror` and the rule against warnings would count.
const CLANGS_OWN_WARNINGS: &str = "unknown-warning-option unused-command-line-argument deprecated \
    deprecated-non-prototype nonportable-include-path vla-cxx-extension unused-private-field \
    unused-lambda-capture unused-const-variable self-assign literal-conversion string-plus-int \
    parentheses-equality mismatched-tags inconsistent-missing-override gnu-folding-constant newline-eof \
    invalid-source-encoding for-loop-analysis unqualified-std-cast-call";

/// Apple's linker links nothing statically, and knows none of GNU's long flags.
const EDITS_FOR_APPLES_LINKER: &str =
    "x-static x-Wl,--no-as-needed s/^-Wl,--wrap=main$/-Wl,-e,___wrap_main/";

/// It lies deep, so that `"../a.h"` finds nothing of the student's from there.
const GNU_HEADER_FOLDER: &str = ".gnu/for/clang";
/// Headers of GNU's that a Mac lacks. The system's own are found first.
const GNU_HEADERS: [(&str, &str); 4] = [
    ("bits/stdc++.h", include_str!("headers/all_of_cpp.h")),
    ("malloc.h", "#include <stdlib.h>\n"),
    ("values.h", "#include <float.h>\n#include <limits.h>\n"),
    (
        "stdio_ext.h",
        "#include <stdio.h>\n#define __fpurge fpurge\n",
    ),
];

pub fn conform(language: &Commands, is_clang: bool, job: &mut Job) -> io::Result<()> {
    if is_clang {
        let folder = job.folder.join(GNU_HEADER_FOLDER);
        fs::create_dir_all(folder.join("bits"))?;
        for (name, text) in GNU_HEADERS {
            fs::write(folder.join(name), text)?;
        }
        let edits = clang_edits(language, job);
        job.env
            .push(("CCC_OVERRIDE_OPTIONS".to_owned(), edits.into()));
    } else if ARCH != "x86_64" && language.takes_flags() && !is_make(job) {
        let flags = processor_flags(job);
        job.argv.splice(1..1, flags.into_iter().map(Into::into));
    }
    Ok(())
}

fn processor_flags(job: &Job) -> Vec<String> {
    let mut flags = split_words(ARITHMETIC_FLAGS);
    // A sanitizer is to tell of the division, and not stop at it.
    if !has_prefix(job, "-fsanitize") {
        flags.extend(split_words(DIVISION_FLAGS));
    }
    flags
}

/// The value of `CCC_OVERRIDE_OPTIONS`, by which clang edits its own command, even one that a
/// Makefile gives. `#` keeps it quiet, `x` deletes a word and `s` replaces one. `^` adds a word at
/// the front, and `+` at the end.
fn clang_edits(language: &Commands, job: &Job) -> String {
    let is_cpp = !language.is_c() || has_prefix(job, "-xc++");
    let mut edits = vec!["#x-fpermissive".to_owned()];
    if cfg!(target_os = "macos") {
        edits.push(EDITS_FOR_APPLES_LINKER.to_owned());
    }
    if is_cpp && has_word(job, "-xc") {
        // clang refuses a standard of C++ for a C file, which gcc passes over.
        edits.push("s/^-std=.*[+][+].*/-pipe/".to_owned());
    }
    edits.extend(
        first_clang_flags(is_cpp, job)
            .iter()
            .map(|flag| format!("^{flag}")),
    );
    edits.push(format!("+-idirafter{GNU_HEADER_FOLDER}"));
    edits.extend(prefixed("+-Wno-", CLANGS_OWN_WARNINGS));
    edits.join(" ")
}

/// The flags that come before the command's own, which can therefore override them.
fn first_clang_flags(is_cpp: bool, job: &Job) -> Vec<String> {
    let mut flags = processor_flags(job);
    if !has_prefix(job, "-pedantic-errors") && !has_word(job, "-Werror") {
        let mild_errors = if is_cpp {
            MILD_ERRORS_OF_CPP
        } else {
            MILD_ERRORS_OF_C
        };
        flags.extend(prefixed("-Wno-error=", mild_errors));
    }
    // These are for a note, and only where no warning counts against the student.
    if !has_prefix(job, "-W") && !is_make(job) {
        flags.extend(split_words("-Wuninitialized -Wconditional-uninitialized"));
    }
    if has_prefix(job, "-fpermissive") {
        flags.extend(split_words(
            "-fms-extensions -Wno-error=address-of-temporary",
        ));
    }
    if is_cpp {
        if !has_word(job, "-xc") {
            flags.push("-std=gnu++17".to_owned());
        }
        flags.extend(split_words(LIBCPP_FLAGS));
        if has_prefix(job, "-Wall") {
            flags.push("-Wsign-compare".to_owned());
        }
    }
    flags
}

fn prefixed(prefix: &str, names: &str) -> Vec<String> {
    names
        .split_whitespace()
        .map(|name| format!("{prefix}{name}"))
        .collect()
}

fn is_make(job: &Job) -> bool {
    job.argv[0] == "make"
}

fn has_word(job: &Job, wanted: &str) -> bool {
    job.argv.iter().any(|word| word == wanted)
}

fn has_prefix(job: &Job, prefix: &str) -> bool {
    job.argv
        .iter()
        .any(|word| word.to_string_lossy().starts_with(prefix))
}
