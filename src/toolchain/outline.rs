//! What a source file offers and needs, as far as choosing the files of a program depends on it.
//!
//! This reads words, not syntax, so that it works on code that will not compile.

use std::collections::BTreeSet;

use regex_lite::{Captures, Regex};

use super::language::Layout;

macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($text).expect("a fixed pattern"));
        &*PATTERN
    }};
}
pub(super) use pattern;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub entry: Option<Entry>,
    /// Included files, imported modules or mentioned types.
    pub needs: BTreeSet<String>,
    /// Java's top-level types.
    pub types: Vec<String>,
    pub public_type: Option<String>,
    /// A script that reads input under a `__main__` guard is a program, even if it is imported.
    pub runs_alone: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// A `main` under `#if`, such as a library's own test.
    pub conditional: bool,
    /// Java's name for the class that holds it.
    pub class: Option<String>,
}

pub fn outline(text: &str, layout: Layout) -> Outline {
    let has = |pattern: &Regex| pattern.is_match(&code_only(text)).then(Entry::default);
    match layout {
        Layout::C => c_outline(text),
        Layout::Java => java_outline(&code_only(text)),
        Layout::Go => Outline {
            entry: has(pattern!(r"(?m)^\s*func\s+main\s*\(")),
            ..Outline::default()
        },
        Layout::Rust => Outline {
            entry: has(pattern!(r"\bfn\s+main\s*\(")),
            ..Outline::default()
        },
        Layout::Script => Outline {
            entry: (!text.trim().is_empty()).then(Entry::default),
            needs: imports(text),
            runs_alone: pattern!(r"__main__|require\.main").is_match(text)
                && pattern!(r"\binput\(|stdin|\bopen\(|readFileSync").is_match(text),
            ..Outline::default()
        },
    }
}

/// Without comments and literals, in the languages that write them as C does.
fn code_only(text: &str) -> String {
    let noise = pattern!(r#"//.*|/\*(?s:.*?)(?:\*/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])'"#);
    noise.replace_all(text, " ").into_owned()
}

fn c_outline(text: &str) -> Outline {
    let uncommented = pattern!(r#"//.*|/\*(?s:.*?)(?:\*/|$)|("(?:\\.|[^"\\\n])*"?)"#).replace_all(
        text,
        |found: &Captures<'_>| {
            found
                .get(1)
                .map_or(" ", |string| string.as_str())
                .to_owned()
        },
    );
    let includes = pattern!(r#"(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]"#)
        .captures_iter(&uncommented);
    let needs = includes.map(|found| found[1].to_owned()).collect();
    let marks = pattern!(
        r"(?m)^[ \t]*#[ \t]*(if|endif)|(?:^|[^\w.:>])main\s*\([^;{}]{0,200}\)[^;{}()]{0,200}\{"
    );
    let mut depth = 0usize;
    let mut entry: Option<Entry> = None;
    for found in marks.captures_iter(&code_only(text)) {
        match found.get(1).map(|word| word.as_str()) {
            Some("if") => depth += 1,
            Some(_) => depth = depth.saturating_sub(1),
            None => {
                let conditional = depth > 0 && entry.is_none_or(|earlier| earlier.conditional);
                entry = Some(Entry {
                    conditional,
                    class: None,
                });
            }
        }
    }
    Outline {
        entry,
        needs,
        ..Outline::default()
    }
}

fn java_outline(code: &str) -> Outline {
    let package = pattern!(r"\bpackage\s+([^;]+);").captures(code);
    let package = package.map(|found| found[1].split_whitespace().collect::<String>() + ".");
    let marks = pattern!(
        r"(\bpublic\s+(?:(?:final|abstract|sealed|strictfp)\s+)*)?(?:^|\b)(?:class|enum|interface|record)\s+([^\s<({;,)=]+)|\bvoid\s+main\s*\(|[{}]"
    );
    let mut outline = Outline::default();
    // A name for each open brace that is a type's.
    let mut open: Vec<Option<String>> = Vec::new();
    let mut declared = None;
    for found in marks.captures_iter(code) {
        match (&found[0], found.get(2).map(|name| name.as_str().to_owned())) {
            ("{", _) => open.push(declared.take()),
            ("}", _) => open.truncate(open.len().saturating_sub(1)),
            (_, Some(name)) => {
                if open.is_empty() {
                    outline.types.push(name.clone());
                    outline.public_type =
                        outline.public_type.or(found.get(1).map(|_| name.clone()));
                }
                declared = Some(name);
            }
            (_, None) => {
                let names: Vec<&str> = open.iter().flatten().map(String::as_str).collect();
                let is_preferred =
                    names.len() == 1 && outline.public_type.as_deref() == Some(names[0]);
                if outline.entry.is_none() || is_preferred {
                    let class = Some(package.clone().unwrap_or_default() + &names.join("$"));
                    outline.entry = Some(Entry {
                        conditional: false,
                        class: class.filter(|_| !names.is_empty()),
                    });
                }
            }
        }
    }
    let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    outline.needs = words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect();
    outline
}

/// Every word of the lines that import something.
fn imports(text: &str) -> BTreeSet<String> {
    let lines = pattern!(
        r#"(?m)^[ \t]*(?:from|import|export .* from|\} from)\b.*|\b(?:require\w*|import|load)[ (]*["'][^"'\n]*"#
    );
    let statements = lines.find_iter(text).map(|found| found.as_str());
    // What follows `from a import` are names in `a`, which only a package makes files of.
    let modules = statements.map(|line| match line.split_once(" import ") {
        Some((module, names)) if !module.ends_with('.') => {
            [module, if names.contains("main") { "" } else { names }].join(" ")
        }
        _ => line.to_owned(),
    });
    let is_separator = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
    modules
        .flat_map(|line| {
            line.split(is_separator)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_main_is_found_however_it_is_written() {
        let entry = |text| {
            outline(text, Layout::C)
                .entry
                .map(|entry| entry.conditional)
        };
        for text in [
            "main(){}",
            "signed main (int c, char **v)\n{",
            "auto main() -> int {",
            "#if A\n#endif\nint main() try {",
        ] {
            assert_eq!(entry(text), Some(false), "{text}");
        }
        for text in [
            "// int main() {",
            "/* int main() { */",
            "char *s = \"main() {\";",
            "int main();",
            "void A::main() {",
            "int domain() {",
        ] {
            assert_eq!(entry(text), None, "{text}");
        }
        assert_eq!(entry("#ifdef TEST\nint main() {}\n#endif"), Some(true));
    }

    #[test]
    fn java_names_the_class_that_holds_main() {
        let text = "package a.b; class H {} public final class Out { static class In { public static void main(String[] a) {} } }";
        let outline = outline(text, Layout::Java);
        assert_eq!(outline.entry.unwrap().class.as_deref(), Some("a.b.Out$In"));
        assert_eq!(
            (outline.types, outline.public_type.unwrap()),
            (vec!["H".into(), "Out".into()], "Out".into())
        );
    }
}
