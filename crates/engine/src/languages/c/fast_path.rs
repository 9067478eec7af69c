//! Makes builds quicker: those of C++ with a precompiled header and a faster linker.
//!
//! The header holds only standard headers that each source includes before any code or macro that could
//! affect them, so a program sees the same names with it as without.

use std::fs;
use std::path::Path;

use model::log::OrLog;
use model::text::pattern;
use sandbox::{HUGE_PAGE_SETTINGS, Job};

use super::LINE_TABLE_FLAGS;
use crate::languages::arrangement::Recipe;
use crate::languages::commands::{Commands, split_words};
use crate::languages::definition::FastPath;
use crate::languages::prebuilt::{Artifact, HeaderSet, Prebuilt, PrebuiltUsage, Precompilable};

const EVERYTHING: &str = "bits/stdc++.h";
/// The savings are those under gcc 12, beyond the first header's. Only their proportions matter.
const WORTH_PRECOMPILING: &[Precompilable] = &[
    Precompilable::new("iostream", 180),
    Precompilable::new(EVERYTHING, 950),
    Precompilable::new("algorithm", 35),
    Precompilable::new("cmath", 70),
    Precompilable::new("fstream", 15),
    Precompilable::new("functional", 100),
    Precompilable::new("iomanip", 35),
    Precompilable::new("list", 10),
    Precompilable::new("map", 40),
    Precompilable::new("math.h", 70),
    Precompilable::new("memory", 50),
    Precompilable::new("queue", 50),
    Precompilable::new("random", 150),
    Precompilable::new("regex", 250),
    Precompilable::new("set", 25),
    Precompilable::new("stack", 25),
    Precompilable::new("unordered_map", 55),
    Precompilable::new("vector", 25),
];

/// Changes no byte of the program. A faster linker would, and so also what a C program does that
/// reads memory it never set.
pub fn reduce_overhead(language: &Commands, job: &mut Job) {
    const FEWER_PAGE_FAULTS: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304";
    if language.has_default_build && !Path::new(&job.argv[0]).ends_with("make") {
        job.is_plain_compiler = true;
        job.read.push(HUGE_PAGE_SETTINGS.into());
        job.env
            .push(("GLIBC_TUNABLES".to_owned(), FEWER_PAGE_FAULTS.into()));
    }
}

pub fn find(language: &Commands, recipe: &Recipe, folder: &Path, compiler: &Path) -> FastPath {
    let has_argument = |prefix: &str| recipe.arguments.iter().any(|word| word.starts_with(prefix));
    let mut fast_path = FastPath::default();
    if has_argument("-fsanitize") {
        return fast_path;
    }
    if compiler.with_file_name("ld.gold").exists() && !language.has_flag("-fuse-ld") {
        fast_path.flags = split_words("-fuse-ld=gold");
    }
    // With such a flag, a standard name could mean another file, or something comes first.
    let changes_includes = ["-I", "-id", "-im", "-in", "-is", "-x"]
        .into_iter()
        .any(has_argument)
        || ["-I", "-i", "-x"]
            .iter()
            .any(|prefix| language.has_flag(prefix));
    if !changes_includes {
        let of_each_source = recipe
            .files
            .iter()
            .map(|name| usable_headers(&folder.join(name)));
        fast_path.prebuilt = of_each_source
            .reduce(HeaderSet::shared_with)
            .map(|wanted| precompiled_header(wanted, language));
    }
    fast_path
}

fn usable_headers(source: &Path) -> HeaderSet {
    let bytes = fs::read(source)
        .or_log("read a source file")
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut headers = leading_headers(&text);
    if headers.contains(&EVERYTHING) {
        headers = vec![EVERYTHING];
    }
    HeaderSet::among(WORTH_PRECOMPILING, |name| headers.contains(&name))
}

/// A header that has its lines serves builds with and without them, and changes no byte of either.
pub fn precompile_command(language: &Commands) -> Vec<String> {
    let lines = if language.has_flag("-g") {
        ""
    } else {
        LINE_TABLE_FLAGS
    };
    split_words(&format!(
        "g++ {{flags}} {lines} -w -pthread -xc++-header {{sources}} -o {{sources}}.gch"
    ))
}

fn precompiled_header(wanted: HeaderSet, language: &Commands) -> Prebuilt {
    Prebuilt {
        artifact: Artifact {
            file: "precompiled.h",
            text: String::new(),
            command: precompile_command(language),
            kept_folder: "",
        },
        usage: PrebuiltUsage::IncludedHeaders {
            table: WORTH_PRECOMPILING,
            wanted,
        },
    }
}

/// The standard headers that `text` includes before anything that could change their meaning.
fn leading_headers(text: &str) -> Vec<&str> {
    let harmless = pattern!(
        r"(?x)^(?:
            \s+ | //[^\r\n]* | /\*(?s:.*?)\*/
            | (?:
                \#[\ \t]*include[\ \t]*<(?<header>[a-z_]+ | bits/stdc\+\+\.h
                    | (?:std(?:io|lib|int|def|bool|arg)|string|math|ctype|time|limits|float|assert|memory|malloc)\.h)>
                | \#[\ \t]*define[\ \t]+_(?:CRT|SCL)_[A-Z_]+(?:[\ \t]+\d)?
                | \#[\ \t]*pragma[\ \t]+warning[\ \t]*\([\w\ \t:]*\)
            ) [\ \t]*(?://[^\r\n]*)?[\r\n]
        )"
    );
    // A backslash joins the next line to its own, so it can end a comment or carry it on.
    let joins_lines = pattern!(r"(?:\\|\?\?/)[ \t\f\v\x00]*(?:[\r\n]|$)");
    let (mut rest, mut headers) = (text.strip_prefix('\u{feff}').unwrap_or(text), Vec::new());
    while let Some(found) = harmless
        .captures(rest)
        .filter(|found| !joins_lines.is_match(&found[0]))
    {
        headers.extend(found.name("header").map(|header| header.as_str()));
        rest = &rest[found[0].len()..];
    }
    headers
}

#[cfg(test)]
mod tests {
    use super::leading_headers;

    #[test]
    fn comments_and_visual_studios_lines_may_come_first() {
        let text = "\u{feff}// D:\\me\r\n/** a * b \\c **/\n#define _CRT_SECURE_NO_WARNINGS\r\n\
            #pragma warning (disable : 4996)\n#include <cstdio> // <map>\n/* #include <set>\n*/\
            # include<iostream>\nint x;\n#include <vector>\n";
        assert_eq!(leading_headers(text), ["cstdio", "iostream"]);
    }

    #[test]
    fn a_header_after_anything_else_does_not_count() {
        for before in [
            "#define int long\n",
            "#define _GLIBCXX_DEBUG\n",
            "#define _CRT_SECURE_NO_WARNINGS ",
            "#define _CRT_SECURE_NO_WARNINGS /*\n*/",
            "#pragma GCC optimize(3)\n",
            "#pragma pack(1)\n",
            "#include \"a.h\"\n",
            "#include <a.h>\n",
            "int x;\n",
            "// \\\n",
            "// \\ \r\n",
            "// ??/\n",
            "// old Mac\r#define int long\n",
            "/* *\\\n/ int x; /* */\n",
            "/* */ int x; /* */\n",
            "// ",
            "/* ",
            "#if 0\n",
        ] {
            let text = format!("{before}#include <bits/stdc++.h>\n");
            assert!(leading_headers(&text).is_empty(), "{before}");
        }
    }
}
