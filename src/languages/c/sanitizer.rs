//! Explains a crash, with AddressSanitizer and UBSan.

use crate::languages::definition::Sanitizer;
use crate::model::STACK_OVERFLOW;
use crate::text::{pattern, printable};

pub const SANITIZER: Sanitizer = Sanitizer {
    // Unoptimised, so that the faulty access is still there. A position-independent executable can
    // land in the sanitizer's own range of addresses.
    flags: "-fsanitize=address,undefined -g -O0 -fno-omit-frame-pointer -no-pie -w",
    env: (
        "ASAN_OPTIONS",
        "detect_leaks=0:handle_abort=1:handle_sigill=1:log_path=.sanitizer",
    ),
    log: ".sanitizer",
    explain,
};

/// A line such as `main.cpp:41: write past the end of a heap array`.
fn explain(said: &str, files: &[&str]) -> Option<String> {
    let own = |path: &str| {
        files.iter().find(|name| {
            path == **name
                || path.ends_with(&format!("/{name}"))
                    && !path.starts_with("/usr/")
                    && !path.starts_with("../")
        })
    };
    let undefined =
        pattern!(r"(?m)^([^:\n]+):(\d+):\d+: runtime error: (.{1,160})").captures_iter(said);
    let undefined = undefined.filter_map(|found| {
        Some((
            format!("{}:{}", own(&found[1])?, &found[2]),
            printable(&found[3]),
        ))
    });
    let undefined: Vec<(String, String)> = undefined.collect();
    let fatal = pattern!(r"ERROR: AddressSanitizer: (?:attempting )?([\w-]+)(?s:.*)")
        .captures(said)
        .and_then(|report| {
            let mut frames = pattern!(r"(?m)^ *#\d+ 0x[0-9a-f]+ in .*? (/[^:\n]+|[^ :\n]+):(\d+)")
                .captures_iter(&report[0]);
            let place =
                frames.find_map(|frame| Some(format!("{}:{}", own(&frame[1])?, &frame[2])))?;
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
