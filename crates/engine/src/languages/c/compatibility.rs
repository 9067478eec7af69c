//! Headers that give a program what other compilers have at hand.

use std::collections::BTreeSet;

use model::names::{base_name, joined};
use model::text::{listed, pattern, printable};

use super::errors::{
    STANDARD_HEADERS, includes, is_cpp, is_only_called, messages, missing_header, named_in_errors,
    template_function, unknown_name,
};
use crate::languages::code::{Code, ancestors};
use crate::languages::fallback::{Evidence, FOLDER, Fix, FixKind};

/// Its opening comment gives its form.
const NAMES: &str = include_str!("headers/names.h");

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

pub fn foreign_headers(evidence: &Evidence<'_>) -> Option<Fix> {
    let missing = missing_header(evidence.output).filter(|header| text_of(header).is_some())?;
    let included = evidence.code.iter().flat_map(Code::includes);
    let named = included.map(|header| header.trim_matches(['<', '>', '"']));
    let (mut fix, mut names) = (Fix::of_flags(&format!("-idirafter{FOLDER}")), Vec::new());
    for header in BTreeSet::from_iter(named.chain([missing])) {
        if let Some(text) = text_of(header) {
            names.push(format!("`{}`", header.to_ascii_lowercase()));
            fix = fix.with_file(format!("{FOLDER}/{header}"), text);
        }
    }
    fix.name = format!("a compatibility header for {}", listed(names));
    Some(fix)
}

/// An include leads outside the submission, to a header that the build has by that name.
pub fn outside_header(evidence: &Evidence<'_>) -> Option<Fix> {
    let missing = missing_header(evidence.output)?;
    let mut alike = (evidence.files.iter())
        .filter(|file| !file.hidden && base_name(&file.name) == base_name(missing));
    let found = &alike.next().filter(|_| alike.next().is_none())?.name;
    let way_from = |file: &str| format!("\"{}{found}\"", "../".repeat(file.matches('/').count()));
    let mut fix = if missing.starts_with("../") {
        // From a folder as deep as the include climbs, it leads to a header that names the real one.
        let top = format!("{FOLDER}/outside");
        let deep = format!("{top}{}", "/in".repeat(missing.matches("../").count()));
        let place = joined(&deep, missing).filter(|place| place.starts_with(&top))?;
        Fix::of_flags(&format!("-iquote{deep}"))
            .with_file(format!("{deep}/.keep"), "")
            .with_file(&place, format!("#include {}\n", way_from(&place)))
    } else if missing.starts_with('/') {
        evidence.edit(|code| {
            let paths = code.nodes(&["string_literal"]).into_iter();
            let paths = paths.filter(|path| code.text(*path).trim_matches('"') == missing);
            (paths.map(|path| (path.byte_range(), way_from(&code.name)))).collect()
        })?
    } else {
        return None;
    };
    fix.name = format!(
        "{} in place of one outside the submission",
        printable(found)
    );
    Some(fix)
}

/// The sections of `names.h` for the names that the errors miss.
pub fn missing_names(evidence: &Evidence<'_>) -> Option<Fix> {
    let missed: BTreeSet<&str> = messages(evidence.output).filter_map(unknown_name).collect();
    let (mut text, mut found, mut trust) = (String::new(), Vec::new(), FixKind::Exact);
    for section in NAMES.split("\n//: ").skip(1) {
        let (heading, body) = section.split_once('\n')?;
        let (audience, names) = heading.split_once(": ")?;
        let audience = Audience::named(audience);
        // A name like `count` or `time` may as well be a variable that was never declared.
        let is_meant = |name: &&str| {
            name.contains(|letter: char| !letter.is_ascii_lowercase())
                || audience == Audience::Template
                || is_only_called(name, evidence)
        };
        let mut names = names.split(' ').filter(|name| missed.contains(name));
        let mut added = evidence.fixes.iter().flat_map(|fix| &fix.files);
        if let Some(name) = names.find(is_meant)
            && audience.includes(evidence)
            && !added.any(|(_, header)| memchr::memmem::find(header, heading.as_bytes()).is_some())
        {
            text += &format!("/* {heading} */\n{body}\n");
            found.push(format!("`{name}`"));
            if !matches!(audience, Audience::OlderGcc | Audience::Gnu) {
                trust = FixKind::Imitation;
            }
        }
    }
    let names = listed(&found);
    (!found.is_empty()).then(|| Fix {
        name: format!("a declaration of {names}, which other compilers have at hand"),
        trust,
        ..Fix::of_header(&format!("names-{}.h", evidence.fixes.len()), &text)
    })
}

/// Whom a section of `names.h` is for.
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

/// MSVC takes `friend class List<T>;` before anything has declared `List`.
pub fn early_friends(evidence: &Evidence<'_>) -> Option<Fix> {
    let names = named_in_errors(
        evidence,
        pattern!(r"^[‘'](\w+)[’'] is not a class template"),
    );
    let mut text = String::new();
    for code in evidence.code {
        for template in code.nodes(&["template_type"]) {
            let name = code.field(template, "name");
            if names.contains(&name)
                && ancestors(template).any(|node| node.kind() == "friend_declaration")
            {
                let count = template
                    .child_by_field_name("arguments")?
                    .named_child_count();
                text += &format!(
                    "template <{}> class {name};\n",
                    vec!["class"; count].join(", ")
                );
            }
        }
    }
    let file = format!("friends-{}.h", names.first()?);
    (!text.is_empty()).then(|| Fix::of_header(&file, &text))
}
