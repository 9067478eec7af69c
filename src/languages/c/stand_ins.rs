//! Headers and names that other compilers' libraries have.

use std::collections::BTreeSet;

use super::errors::{
    STANDARD_HEADERS, is_cpp, is_only_called, messages, missing_header, template_function,
    unknown_name, wants_const_comparison,
};
use crate::languages::dialect::{Step, Trial};
use crate::model::{Cause, Stands};
use crate::text::{listed, pattern};

const FOLDER: &str = ".stand-ins";
/// Its opening comment gives its form.
const NAMES: &str = include_str!("stand_ins.h");

/// Which standard headers a foreign one brings along. Its own names are added once they are missed.
fn text_of(header: &str) -> Option<String> {
    let lower = header.to_ascii_lowercase();
    let is_standard = |name: &str| STANDARD_HEADERS.split(' ').any(|it| it == name);
    let (includes, rest) = match lower.strip_suffix(".h").unwrap_or(&lower) {
        _ if lower != header && is_standard(&lower) => (lower.as_str(), ""),
        "iostream" | "fstream" | "iomanip" if lower.ends_with(".h") => {
            ("iostream fstream iomanip", "using namespace std;")
        }
        "windows" | "winbase" | "tchar" => ("stdlib.h string.h ctype.h", ""),
        "stdafx" | "pch" => ("stdio.h", ""),
        "process" | "alloc" | "malloc/malloc" | "malloc/_malloc" => ("stdlib.h", ""),
        "io" | "direct" => ("unistd.h", ""),
        "sys/syslimits" => ("limits.h", ""),
        "libc" => ("stdio.h stdlib.h string.h unistd.h fcntl.h", ""),
        "mem" => ("string.h", ""),
        "conio" | "dos" | "crtdbg" | "targetver" | "sdkddkver" | "profileapi" | "synchapi"
        | "sysinfoapi" | "_mingw" | "corecrt" => ("", ""),
        "corecrt_math_defines" | "corecrt_math" => ("math.h", ""),
        _ => return None,
    };
    let includes = includes
        .split_whitespace()
        .map(|it| format!("#include <{it}>\n"));
    Some(includes.collect::<String>() + rest)
}

pub fn headers(trial: &Trial<'_>) -> Option<Step> {
    let missing = missing_header(trial.output).filter(|it| text_of(it).is_some())?;
    let includes = pattern!(r#"(?m)^\s*#\s*include\s*[<"]([\w./]+)"#);
    let named = trial
        .code
        .values()
        .flat_map(|it| includes.captures_iter(&it.ascii));
    let named: BTreeSet<&str> = named
        .filter_map(|it| Some(it.get(1)?.as_str()))
        .chain([missing])
        .collect();
    let (mut step, mut names) = (
        Step::of_flags("", &format!("-idirafter{FOLDER}")).foreign(),
        Vec::new(),
    );
    for (header, text) in named.into_iter().filter_map(|it| Some((it, text_of(it)?))) {
        names.push(format!("`{}`", header.to_ascii_lowercase()));
        step = step.with_file(format!("{FOLDER}/{header}"), text);
    }
    step.name = format!("a stand-in for {}", listed(names));
    Some(step)
}

pub fn names(trial: &Trial<'_>) -> Option<Step> {
    let missed: BTreeSet<&str> = messages(trial.output).filter_map(unknown_name).collect();
    let has_library = !missed.is_empty() && trial.has(pattern!(r"#\s*include\s*<"));
    let has_cpp_library =
        has_library && is_cpp(trial) && trial.has(pattern!(r"#\s*include\s*<[a-z_]+>"));
    let (mut text, mut found, mut is_foreign) = (String::new(), Vec::new(), false);
    for section in NAMES.split("\n//: ").skip(1) {
        let (heading, body) = section.split_once('\n')?;
        let (kind, names) = heading.split_once(": ")?;
        let applies = match kind {
            "gcc" | "c++" => has_cpp_library,
            "gnu" => trial.holds("bits/stdc++.h") || trial.holds("<algorithm>"),
            "c" => has_library && !is_cpp(trial),
            "stdlib" => !is_cpp(trial) && trial.holds("<stdlib.h>"),
            "template" => {
                template_function(trial).is_some()
                    && trial.holds("<iostream>")
                    && trial.holds("using namespace std")
            }
            "not c" => is_cpp(trial),
            _ => true,
        };
        let is_meant = |name: &&str| {
            name.contains(|it: char| !it.is_ascii_lowercase())
                || kind == "template"
                || is_only_called(name, trial)
        };
        let mut names = names
            .split(' ')
            .filter(|it| applies && missed.contains(it) && is_meant(it));
        let is_there = |step: &Step| {
            step.files
                .iter()
                .any(|it| memchr::memmem::find(&it.1, heading.as_bytes()).is_some())
        };
        if let Some(name) = names.next().filter(|_| !trial.steps.iter().any(is_there)) {
            text += &format!("/* {heading} */\n{body}\n");
            found.push(format!("`{name}`"));
            is_foreign |= !matches!(kind, "gcc" | "gnu");
        }
    }
    let file = format!("{FOLDER}/names-{}.h", trial.steps.len());
    let name = format!(
        "a declaration of {}, which other compilers have at hand",
        listed(&found)
    );
    let step = Step::of_flags(&name, &format!("-include {file}"));
    let step = step.with_file(file, format!("#pragma GCC system_header\n{text}"));
    (!found.is_empty()).then(|| if is_foreign { step.foreign() } else { step })
}

/// gcc's `sort` takes an `operator<` that is not `const`, though its `set` does not.
pub fn plain_comparison(trial: &Trial<'_>) -> Option<Step> {
    let file = format!("{FOLDER}/less.h");
    let text = "#pragma GCC system_header\n\
        template <class T> auto operator<(const T &a, const T &b) -> decltype(((T &)a).operator<((T &)b))\n\
        { return ((T &)a).operator<((T &)b); }\n";
    let name = "an `operator<` that need not be `const`, as with gcc";
    wants_const_comparison(trial)
        .then(|| Step::of_flags(name, &format!("-include {file}")).with_file(file, text))
}

/// Some editors build any file as C++. Whether the course allows that is for a person to say.
pub fn cpp_in_a_c_file(trial: &Trial<'_>) -> Option<Step> {
    let header = missing_header(trial.output).filter(|_| !is_cpp(trial))?;
    let is_of_cpp = header == "bits/stdc++.h"
        || !header.ends_with(".h") && STANDARD_HEADERS.split(' ').any(|it| it == header);
    let name = "the C++ compiler, though its files end in .c";
    is_of_cpp.then(|| Step {
        doubt: Some((Cause::OtherSystem, Stands::Always)),
        ..Step::of_flags(name, "-Wl,--no-as-needed -lstdc++ -xc++")
    })
}
