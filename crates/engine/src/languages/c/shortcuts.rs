//! Makes builds quicker: those of C++ with a precompiled header and a faster linker.
//!
//! The header holds only standard headers that each source includes before any code or macro that could
//! affect them, so a program sees the same names with it as without.

use std::fs;
use std::path::Path;

use model::text::pattern;
use sandbox::{HUGE_PAGE_SETTINGS, Job};

use crate::languages::commands::{Commands, words};
use crate::languages::definition::FastPath;
use crate::languages::prebuilt::{Part, Parts, Prebuilt, PrebuiltUsage};
use crate::languages::project::Recipe;

const EVERYTHING: &str = "bits/stdc++.h";
/// The savings are those under gcc 12, beyond the first header's. Only their proportions matter.
const WORTH_PRECOMPILING: &[Part] = &[
    Part::new("iostream", 180),
    Part::new(EVERYTHING, 950),
    Part::new("algorithm", 35),
    Part::new("cmath", 70),
    Part::new("fstream", 15),
    Part::new("functional", 100),
    Part::new("iomanip", 35),
    Part::new("list", 10),
    Part::new("map", 40),
    Part::new("math.h", 70),
    Part::new("memory", 50),
    Part::new("queue", 50),
    Part::new("random", 150),
    Part::new("regex", 250),
    Part::new("set", 25),
    Part::new("stack", 25),
    Part::new("unordered_map", 55),
    Part::new("vector", 25),
];

/// Changes no byte of the program. A faster linker would, and so also what a C program does that
/// reads memory it never set.
pub fn hasten(language: &Commands, job: &mut Job) {
    const FEWER_PAGE_FAULTS: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304";
    if language.has_default_build && !Path::new(&job.argv[0]).ends_with("make") {
        job.is_plain_compiler = true;
        job.read.push(HUGE_PAGE_SETTINGS.into());
        (job.env).push(("GLIBC_TUNABLES".to_owned(), FEWER_PAGE_FAULTS.into()));
    }
}

pub fn shortcut(language: &Commands, recipe: &Recipe, folder: &Path, compiler: &Path) -> FastPath {
    let has_argument = |start| recipe.arguments.iter().any(|it| it.starts_with(start));
    if has_argument("-fsanitize") {
        return FastPath::default();
    }
    let takes_gold = compiler.with_file_name("ld.gold").exists() && !language.has_flag("-fuse-ld");
    // With such a flag, a standard name could mean another file, or something comes first.
    let is_plain = ["-I", "-id", "-im", "-in", "-is", "-x"]
        .into_iter()
        .all(|it| !has_argument(it))
        && !["-I", "-i", "-x"].iter().any(|it| language.has_flag(it));
    let of_each = recipe.files.iter().map(|name| {
        let bytes = fs::read(folder.join(name)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let mut headers = leading_headers(&text);
        if headers.contains(&EVERYTHING) {
            headers = vec![EVERYTHING];
        }
        Parts::among(WORTH_PRECOMPILING, |it| headers.contains(&it))
    });
    let wanted = of_each.reduce(Parts::shared_with).filter(|_| is_plain);
    FastPath {
        flags: words(if takes_gold { "-fuse-ld=gold" } else { "" }),
        prebuilt: wanted.map(|wanted| Prebuilt {
            file: "precompiled.h",
            text: String::new(),
            command: words("g++ {flags} -pthread -xc++-header {sources} -o {sources}.gch"),
            usage: PrebuiltUsage::Included(WORTH_PRECOMPILING, wanted),
        }),
        ..FastPath::default()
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
        .filter(|it| !joins_lines.is_match(&it[0]))
    {
        headers.extend(found.name("header").map(|it| it.as_str()));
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
