//! Explains a crash with AddressSanitizer and UBSan, and finds leaks with LeakSanitizer.

use model::text::{pattern, printable};
use model::{Bytes, Finding, Points, STACK_OVERFLOW};

use crate::languages::definition::Sanitizer;

/// On Linux, the grader finds the lines itself with `addr2line`, which a Mac lacks.
const ASAN_OPTIONS: &str = if cfg!(target_os = "macos") {
    "detect_leaks=0:handle_abort=1:handle_sigill=1:log_path=.sanitizer"
} else {
    "detect_leaks=0:handle_abort=1:handle_sigill=1:log_path=.sanitizer:symbolize=0"
};
const LSAN_OPTIONS: &str = "log_path=.sanitizer:fast_unwind_on_malloc=0";

pub const SANITIZER: Sanitizer = Sanitizer {
    // It is not optimised, so that the faulty access is still there. A position-independent
    // executable can land in the sanitizer's own range of addresses.
    flags: "-fsanitize=address,undefined -gdwarf-4 -g1 -O0 -fno-omit-frame-pointer -no-pie -w",
    env: ("ASAN_OPTIONS", ASAN_OPTIONS),
    log: ".sanitizer",
    explain,
    leak_flags: "-fsanitize=leak -gdwarf-4 -g1 -O0 -fno-omit-frame-pointer -no-pie -w",
    leak_env: ("LSAN_OPTIONS", LSAN_OPTIONS),
    leaks,
};

/// What UBSan says of one line of the student's.
struct UndefinedBehaviour {
    /// Like `main.cpp:41`.
    place: String,
    message: String,
}

/// A line such as `main.cpp:41: write past the end of a heap array`.
fn explain(log: &str, files: &[&str]) -> Option<String> {
    let undefined = undefined_behaviour(log, files);
    let crash = pattern!(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)(?s:.*)");
    if let Some(found) = crash.captures(log) {
        let (report, kind) = (&found[0], &found[1]);
        let description = describe(kind, report);
        // The program that finds the lines may be missing.
        let has_lines = pattern!(r"(?m)^ *#\d+ .*\.\w+:\d").is_match(log);
        if !has_lines && undefined.is_empty() {
            return description;
        }
        if let Some((file, line)) = first_own_frame(report, files) {
            let place = format!("{file}:{line}");
            // UBSan often knows more about a bare signal.
            let of_ubsan = undefined.iter().rfind(|other| other.place == place);
            let what = description
                .as_ref()
                .or(of_ubsan.map(|other| &other.message));
            return Some(format!(
                "{place}: {}",
                what.map_or("the program crashed here", String::as_str)
            ));
        }
    }
    let first = undefined.first()?;
    Some(format!("{}: {}", first.place, first.message))
}

fn undefined_behaviour(log: &str, files: &[&str]) -> Vec<UndefinedBehaviour> {
    let error = pattern!(r"(?m)^([^:\n]+):(\d+):\d+: runtime error: (.{1,160})");
    let mut all = Vec::new();
    for found in error.captures_iter(log) {
        if let Some(file) = own_file(&found[1], files) {
            all.push(UndefinedBehaviour {
                place: format!("{file}:{}", &found[2]),
                message: printable(&found[3]),
            });
        }
    }
    all
}

fn leaks(log: &str, files: &[&str]) -> Vec<Finding> {
    let leak = pattern!(r"(?m)^(?:Direct|Indirect) leak of (\d+) byte.*\n(?: +#.*\n)*");
    let mut findings = Vec::new();
    for report in leak.captures_iter(log) {
        let (file, line) = first_own_frame(&report[0], files).unzip();
        let size = Bytes(report[1].parse().unwrap_or_default());
        findings.push(Finding {
            rule: String::new(),
            file: file.map(str::to_owned),
            line,
            message: format!("allocates {size} that it never frees"),
            penalty: Points::ZERO,
        });
    }
    findings
}

/// The one of `files` that a path in a report means.
fn own_file<'a>(path: &str, files: &[&'a str]) -> Option<&'a str> {
    let is_systems = path.starts_with("/usr/") || path.starts_with("../");
    let is_meant =
        |name: &&str| path == *name || (!is_systems && path.ends_with(&format!("/{name}")));
    files.iter().copied().find(is_meant)
}

/// The file and line of the first frame of a report that is in one of `files`.
fn first_own_frame<'a>(report: &str, files: &[&'a str]) -> Option<(&'a str, u32)> {
    let frame = pattern!(r"(?m)^ *#\d+ 0x[0-9a-f]+ in .*? (/[^:\n]+|[^ :\n]+):(\d+)");
    frame
        .captures_iter(report)
        .find_map(|found| Some((own_file(&found[1], files)?, found[2].parse().ok()?)))
}

/// One of AddressSanitizer's kinds of error, in a student's words.
fn describe(kind: &str, report: &str) -> Option<String> {
    let is_write = pattern!(r"WRITE of size|caused by a WRITE").is_match(report);
    let access = if is_write { "write" } else { "read" };
    let is_before =
        pattern!(r"bytes (?:to the left of|before)|underflows this variable").is_match(report);
    let side = if is_before {
        "before the start"
    } else {
        "past the end"
    };
    Some(match kind {
        "heap-buffer-overflow" => format!("{access} {side} of a heap array"),
        "stack-buffer-overflow" | "stack-buffer-underflow" | "dynamic-stack-buffer-overflow" => {
            format!("{access} {side} of a local array")
        }
        "global-buffer-overflow" => format!("{access} outside a global array"),
        "heap-use-after-free" => format!("{access} of memory that was already freed"),
        "stack-use-after-return" | "stack-use-after-scope" => {
            format!("{access} of a local variable that no longer exists")
        }
        "double-free" => "the same memory is freed twice".to_owned(),
        "free" | "bad-free" => "memory is freed that was not allocated".to_owned(),
        "alloc-dealloc-mismatch" => {
            "memory is freed in another way than it was allocated".to_owned()
        }
        "stack-overflow" => STACK_OVERFLOW.to_owned(),
        "SEGV" if report.contains("points to the zero page") => {
            format!("{access} through a null pointer")
        }
        "FPE" => "division by zero".to_owned(),
        "ABRT" => {
            "the program aborted here, on a failed assertion or an uncaught exception".to_owned()
        }
        _ => return None,
    })
}
