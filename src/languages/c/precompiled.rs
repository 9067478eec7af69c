//! Makes C++ builds quicker, with a precompiled header and a faster linker.
//!
//! A header is used only where each source begins by including it, so that nothing can differ.

use std::path::Path;

use crate::languages::commands::{Commands, words};
use crate::languages::definition::Shortcut;
use crate::languages::prebuilt::{Prebuilt, PrebuiltUsage};
use crate::languages::project::{Recipe, SourceFile};
use crate::text::pattern;

/// The larger first.
const WORTH_PRECOMPILING: [&str; 2] = ["bits/stdc++.h", "iostream"];

pub fn shortcut(
    language: &Commands,
    recipe: &Recipe,
    files: &[SourceFile],
    compiler: &Path,
) -> Shortcut {
    if recipe
        .arguments
        .iter()
        .any(|it| it.starts_with("-fsanitize"))
    {
        return Shortcut::default();
    }
    let takes_gold = compiler.with_file_name("ld.gold").exists() && !language.has_flag("-fuse-ld");
    // With such a flag, a standard name could mean another file, or something comes first.
    let is_plain = !language.has_flag("-I")
        && !language.has_flag("-i")
        && !recipe.arguments.iter().any(|word| word == "-xc");
    let files = files
        .iter()
        .filter(|file| recipe.files.contains(&file.name));
    let mut headers = files.map(|file| leading_header(&file.text().ok()?));
    let header = headers.next().flatten();
    let header = header.filter(|_| is_plain && headers.all(|other| other == header));
    Shortcut {
        flags: words(if takes_gold { "-fuse-ld=gold" } else { "" }),
        prebuilt: header.map(|header| Prebuilt {
            file: "precompiled.h",
            text: format!("#include <{header}>\n"),
            command: words("g++ {flags} -pthread -xc++-header {sources} -o {sources}.gch"),
            usage: PrebuiltUsage::NamedBy("-include"),
        }),
    }
}

/// The header that `text` includes before anything but comments and other standard headers.
fn leading_header(text: &str) -> Option<&'static str> {
    let lead = pattern!(
        r"^(?:\s|//[^\\\n]*\n|/\*[^*\\]*\*+(?:[^/*\\][^*\\]*\*+)*/|#[ \t]*include[ \t]*<(?:[a-z_]+|bits/stdc\+\+\.h|(?:std(?:io|lib|int|def|bool)|string|math|ctype|time|limits|float|assert)\.h)>)*"
    );
    let lead = lead.find(text)?.as_str();
    let code = pattern!(r"//.*|/\*(?s:.*?)\*/").replace_all(lead, "");
    WORTH_PRECOMPILING
        .into_iter()
        .find(|header| code.contains(&format!("<{header}>")))
}

#[cfg(test)]
mod tests {
    use super::leading_header;

    #[test]
    fn only_a_header_with_nothing_before_it_counts() {
        let header = leading_header(
            "// me\n/* a * b */\n#include <cstdio>\n#include<iostream>\nint x;\n#include <bits/stdc++.h>",
        );
        assert_eq!(header, Some("iostream"));
        for before in [
            "#define int long\n",
            "#pragma GCC optimize(3)\n",
            "#include \"a.h\"\n",
            "int x;\n",
            "// \\\n",
            "// ",
            "#if 0\n",
        ] {
            assert_eq!(
                leading_header(&format!("{before}#include <bits/stdc++.h>\n")),
                None,
                "{before}"
            );
        }
    }
}
