//! Explains a crash, with AddressSanitizer and UBSan.

use model::text::{pattern, printable};
use model::{Bytes, Finding, Points, STACK_OVERFLOW};
use regex_lite::Captures;

use crate::languages::definition::Sanitizer;

pub const SANITIZER: Sanitizer = Sanitizer {
    // Unoptimised, so that the faulty access is still there. A position-independent executable can
    // land in the sanitizer's own range of addresses.
    flags: "-fsanitize=address,undefined -g -O0 -fno-omit-frame-pointer -no-pie -w",
    env: (
        "ASAN_OPTIONS",
        // A Mac has no `addr2line` to find the lines.
        match cfg!(target_os = "macos") {
            true => "detect_leaks=0:handle_abort=1:handle_sigill=1:log_path=.sanitizer",
            false => {
                "detect_leaks=0:handle_abort=1:handle_sigill=1:log_path=.sanitizer:symbolize=0"
            }
        },
    ),
    log: ".sanitizer",
    explain,
    leak_flags: "-fsanitize=leak -g -O0 -fno-omit-frame-pointer -no-pie -w",
    leak_env: (
        "LSAN_OPTIONS",
        "log_path=.sanitizer:fast_unwind_on_malloc=0",
    ),
    leaks,
};

/// The name among `files` of a path in a report.
fn own<'a>(path: &str, files: &[&'a str]) -> Option<&'a str> {
    let is_system = path.starts_with("/usr/") || path.starts_with("../");
    let is_it = |name: &&str| path == *name || path.ends_with(&format!("/{name}")) && !is_system;
    files.iter().copied().find(is_it)
}

/// The first frame of a report that is in one of `files`.
fn own_frame<'a>(report: &str, files: &[&'a str]) -> Option<(&'a str, u32)> {
    let frames = pattern!(r"(?m)^ *#\d+ 0x[0-9a-f]+ in .*? (/[^:\n]+|[^ :\n]+):(\d+)");
    (frames.captures_iter(report)).find_map(|it| Some((own(&it[1], files)?, it[2].parse().ok()?)))
}

fn leaks(said: &str, files: &[&str]) -> Vec<Finding> {
    let reports = pattern!(r"(?m)^(?:Direct|Indirect) leak of (\d+) byte.*\n(?: +#.*\n)*")
        .captures_iter(said);
    let finding = |report: Captures<'_>| {
        let (file, line) = own_frame(&report[0], files).unzip();
        let size = Bytes(report[1].parse().unwrap_or_default());
        Finding {
            rule: String::new(),
            file: file.map(str::to_owned),
            line,
            message: format!("allocates {size} that it never frees"),
            penalty: Points::ZERO,
        }
    };
    reports.map(finding).collect()
}

/// A line such as `main.cpp:41: write past the end of a heap array`.
fn explain(said: &str, files: &[&str]) -> Option<String> {
    let undefined =
        pattern!(r"(?m)^([^:\n]+):(\d+):\d+: runtime error: (.{1,160})").captures_iter(said);
    let undefined = undefined.filter_map(|found| {
        Some((
            format!("{}:{}", own(&found[1], files)?, &found[2]),
            printable(&found[3]),
        ))
    });
    let undefined: Vec<(String, String)> = undefined.collect();
    let report =
        pattern!(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)(?s:.*)").captures(said);
    // The program that tells the lines may be missing.
    let has_lines = pattern!(r"(?m)^ *#\d+ .*\.\w+:\d").is_match(said);
    if let Some(report) = report
        .as_ref()
        .filter(|_| !has_lines && undefined.is_empty())
    {
        return in_words(&report[1], &report[0]);
    }
    let fatal = report.and_then(|report| {
        let (file, line) = own_frame(&report[0], files)?;
        let place = format!("{file}:{line}");
        Some((place, in_words(&report[1], &report[0])))
    });
    let (place, what) = match fatal {
        Some((place, Some(what))) => (place, what),
        // UBSan often knows more about a bare signal.
        Some((place, None)) => undefined
            .into_iter()
            .rfind(|(at, _)| *at == place)
            .unwrap_or((place, "the program crashed here".to_owned())),
        None => undefined.into_iter().next()?,
    };
    Some(format!("{place}: {what}"))
}

fn in_words(kind: &str, report: &str) -> Option<String> {
    let access = if pattern!(r"WRITE of size|caused by a WRITE").is_match(report) {
        "write"
    } else {
        "read"
    };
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
