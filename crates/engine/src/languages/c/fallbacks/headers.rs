//! Fallbacks that supply a header or a declaration which the student's own system had.

use std::collections::BTreeSet;

use memchr::memmem;
use model::names::{base_name, joined};
use model::text::{listed, pattern, printable};
use source::syntax::line_of;

use crate::languages::c::errors::{
    includes, is_cpp, is_only_called, is_standard_header, lines_with, messages, missing_header,
    template_function, unknown_name,
};
use crate::languages::code::{Code, Edit};
use crate::languages::evidence::Evidence;
use crate::languages::fallback::{After, Fallback, Remedy};
use crate::languages::fix::{FIX_FOLDER, Fix, FixKind};

pub const COMPATIBILITY_HEADERS: Fallback = Fallback {
    name: "compatibility headers",
    after: After::FailedBuild,
    when: "a header of another system is missing",
    applies: |evidence| {
        missing_header(evidence).is_some_and(|header| compatibility_text(header).is_some())
    },
    remedy: Remedy::Custom(compatibility_headers),
    kind: FixKind::Imitation,
};

/// One for each header of another system that the code includes, as the compiler stops at the first.
fn compatibility_headers(evidence: &Evidence<'_>) -> Option<Fix> {
    let mut headers = BTreeSet::from([missing_header(evidence)?]);
    for include in evidence.code.iter().flat_map(Code::includes) {
        headers.insert(include.trim_matches(['<', '>', '"']));
    }
    let mut fix = Fix::of_flags(&format!("-idirafter{FIX_FOLDER}"));
    let mut names = Vec::new();
    for header in headers {
        if let Some(text) = compatibility_text(header) {
            names.push(format!("`{}`", header.to_ascii_lowercase()));
            fix = fix.with_file(format!("{FIX_FOLDER}/{header}"), text);
        }
    }
    fix.name = format!("a compatibility header for {}", listed(names));
    Some(fix)
}

/// Includes the standard headers that `header` brings along. [`MISSING_NAMES`] adds its own names
/// once they are missed. None for a header that is not known.
fn compatibility_text(header: &str) -> Option<String> {
    let include_lines = |names: &str| {
        String::from_iter(
            names
                .split_whitespace()
                .map(|name| format!("#include <{name}>\n")),
        )
    };
    let lowercase = header.to_ascii_lowercase();
    if lowercase != header && is_standard_header(&lowercase) {
        return Some(include_lines(&lowercase));
    }
    if matches!(lowercase.as_str(), "iostream.h" | "fstream.h" | "iomanip.h") {
        return Some(include_lines("iostream fstream iomanip") + "using namespace std;");
    }
    let standard_headers = match lowercase.strip_suffix(".h").unwrap_or(&lowercase) {
        "windows" | "winbase" | "tchar" => "stdlib.h string.h ctype.h",
        "stdafx" | "pch" => "stdio.h",
        "process" | "alloc" | "malloc/malloc" | "malloc/_malloc" => "stdlib.h",
        "io" | "direct" => "unistd.h",
        "sys/syslimits" => "limits.h",
        "libc" => "stdio.h stdlib.h string.h unistd.h fcntl.h",
        "mem" => "string.h",
        "corecrt_math_defines" | "corecrt_math" => "math.h",
        "conio" | "dos" | "crtdbg" | "targetver" | "sdkddkver" | "profileapi" | "synchapi"
        | "sysinfoapi" | "_mingw" | "corecrt" => "",
        _ => return None,
    };
    Some(include_lines(standard_headers))
}

pub const OUTSIDE_HEADER: Fallback = Fallback {
    name: "its own header for one outside the submission",
    after: After::FailedBuild,
    when: "an include leads outside the submission, which has one header of that name",
    applies: |evidence| missing_header(evidence).is_some(),
    remedy: Remedy::Custom(redirect_include),
    kind: FixKind::Exact,
};

fn redirect_include(evidence: &Evidence<'_>) -> Option<Fix> {
    let missing = missing_header(evidence)?;
    let alike = evidence
        .files
        .iter()
        .filter(|file| !file.hidden && base_name(&file.name) == base_name(missing));
    let [found] = Vec::from_iter(alike)[..] else {
        return None;
    };
    let mut fix = if missing.starts_with("../") {
        redirect_by_header(missing, &found.name)?
    } else if missing.starts_with('/') {
        evidence.edit(|code| {
            let mut paths = code.nodes(&["string_literal"]);
            paths.retain(|path| code.text(*path).trim_matches('"') == missing);
            let new_path = quoted_path(&code.name, &found.name);
            paths
                .iter()
                .map(|path| Edit::replace(path.byte_range(), &new_path))
                .collect()
        })?
    } else {
        return None;
    };
    fix.name = format!(
        "{} in place of one outside the submission",
        printable(&found.name)
    );
    Some(fix)
}

/// Adds a search folder as deep as the include climbs. From there, `missing` leads to a new header
/// that includes `found`.
fn redirect_by_header(missing: &str, found: &str) -> Option<Fix> {
    let top = format!("{FIX_FOLDER}/outside");
    let deep = format!("{top}{}", "/in".repeat(missing.matches("../").count()));
    let header = joined(&deep, missing).filter(|header| header.starts_with(&top))?;
    let text = format!("#include {}\n", quoted_path(&header, found));
    let fix = Fix::of_flags(&format!("-iquote{deep}"));
    Some(
        fix.with_file(format!("{deep}/.keep"), "")
            .with_file(header, text),
    )
}

/// How the file `from` includes the file `to`.
fn quoted_path(from: &str, to: &str) -> String {
    format!("\"{}{to}\"", "../".repeat(from.matches('/').count()))
}

/// With libstdc++, `<iostream>` brings the `toupper` of `<locale>`, so the bare name is ambiguous
/// as an argument. No flag or header can take that one away.
pub const CHARACTER_FUNCTIONS: Fallback = Fallback {
    name: "C's own character functions as arguments",
    after: After::FailedBuild,
    when: "no function matches a call that is given one like `toupper`",
    applies: is_cpp,
    remedy: Remedy::Edit(name_character_functions_of_c),
    kind: FixKind::Extension,
};

fn name_character_functions_of_c(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let function = pattern!(
        r"^(?:std::)?(to(?:low|upp)er|is(?:al(?:num|pha)|blank|cntrl|x?digit|graph|lower|print|punct|space|upper))$"
    );
    let lines = lines_with(&["no matching function for call"], code, evidence);
    let mut edits = Vec::new();
    for call in code.nodes(&["call_expression"]) {
        let rows = line_of(call)..=call.end_position().row as u32 + 1;
        let Some(arguments) = call.child_by_field_name("arguments") else {
            continue;
        };
        if !lines.iter().any(|line| rows.contains(line)) {
            continue;
        }
        for argument in arguments.named_children(&mut arguments.walk()) {
            if let Some(found) = function.captures(code.text(argument).trim_start_matches('&')) {
                edits.push(Edit::replace(
                    argument.byte_range(),
                    format!("::{}", &found[1]),
                ));
            }
        }
    }
    edits
}

pub const MISSING_NAMES: Fallback = Fallback {
    name: "declarations that other compilers provide",
    after: After::FailedBuild,
    when: "an error misses a name that other compilers declare",
    applies: |evidence| messages(evidence).next().is_some(),
    remedy: Remedy::Custom(declare_missing_names),
    kind: FixKind::Exact,
};

/// Adds the sections of `names.h` that declare what the errors miss.
fn declare_missing_names(evidence: &Evidence<'_>) -> Option<Fix> {
    let missed: BTreeSet<&str> = messages(evidence).filter_map(unknown_name).collect();
    let mut text = String::new();
    let mut declared = Vec::new();
    let mut kind = FixKind::Exact;
    for section in NamesSection::all() {
        if let Some(name) = section.name_among(&missed, evidence)
            && section.audience.includes(evidence)
            && !section.was_added(evidence)
        {
            text += &format!("/* {} */\n{}\n", section.heading, section.body);
            declared.push(format!("`{name}`"));
            match section.audience {
                Audience::OlderGcc | Audience::Gnu => {}
                // A standard header means the same everywhere, so nothing is imitated.
                Audience::CppLibrary | Audience::CLibrary if kind != FixKind::Imitation => {
                    kind = FixKind::Extension;
                }
                _ => kind = FixKind::Imitation,
            }
        }
    }
    if declared.is_empty() {
        return None;
    }
    Some(Fix {
        name: format!(
            "a declaration of {}, which other compilers provide",
            listed(declared)
        ),
        kind,
        ..Fix::of_header(&format!("names-{}.h", evidence.fixes.len()), &text)
    })
}

/// A part of `names.h`, whose opening comment gives the form.
struct NamesSection {
    heading: &'static str,
    audience: Audience,
    names: &'static str,
    body: &'static str,
}

impl NamesSection {
    fn all() -> impl Iterator<Item = Self> {
        let sections = include_str!("../headers/names.h").split("\n//: ").skip(1);
        sections.filter_map(|section| {
            let (heading, body) = section.split_once('\n')?;
            let (audience, names) = heading.split_once(": ")?;
            Some(Self {
                heading,
                audience: Audience::named(audience),
                names,
                body,
            })
        })
    }

    /// The first of its names that is missed, and that the code means.
    fn name_among(&self, missed: &BTreeSet<&str>, evidence: &Evidence<'_>) -> Option<&'static str> {
        // A name like `count` or `time` may as well be a variable that was never declared.
        let is_meant = |name: &str| {
            name.contains(|letter: char| !letter.is_ascii_lowercase())
                || self.audience == Audience::Template
                || is_only_called(name, evidence)
        };
        self.names
            .split(' ')
            .find(|name| missed.contains(name) && is_meant(name))
    }

    fn was_added(&self, evidence: &Evidence<'_>) -> bool {
        let mut files = evidence.fixes.iter().flat_map(|fix| &fix.files);
        files.any(|(_, bytes)| memmem::find(bytes, self.heading.as_bytes()).is_some())
    }
}

/// The programs that a section of `names.h` is for.
#[derive(Clone, Copy, PartialEq)]
enum Audience {
    OlderGcc,
    Gnu,
    CppLibrary,
    CLibrary,
    Stdlib,
    Template,
    AnyCpp,
    Any,
}

impl Audience {
    fn named(word: &str) -> Self {
        match word {
            "gcc" => Self::OlderGcc,
            "gnu" => Self::Gnu,
            "c++" => Self::CppLibrary,
            "c" => Self::CLibrary,
            "stdlib" => Self::Stdlib,
            "template" => Self::Template,
            "not c" => Self::AnyCpp,
            _ => Self::Any,
        }
    }

    fn includes(self, evidence: &Evidence<'_>) -> bool {
        let included = evidence.code.iter().flat_map(Code::includes);
        let mut of_library = included.filter(|header| header.starts_with('<'));
        match self {
            Self::OlderGcc | Self::CppLibrary => {
                is_cpp(evidence) && of_library.any(|header| !header.contains('.'))
            }
            Self::Gnu => includes(evidence, "<bits/stdc++.h>") || includes(evidence, "<algorithm>"),
            Self::CLibrary => !is_cpp(evidence) && of_library.next().is_some(),
            Self::Stdlib => !is_cpp(evidence) && includes(evidence, "<stdlib.h>"),
            Self::Template => {
                template_function(evidence).is_some()
                    && includes(evidence, "<iostream>")
                    && evidence.has_tokens("using namespace std")
            }
            Self::AnyCpp => is_cpp(evidence),
            Self::Any => true,
        }
    }
}
