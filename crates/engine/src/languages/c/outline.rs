//! A file's includes and its `main`.

use model::names::base_name;
use source::syntax::tokens::{Word, words};
use source::syntax::{EntryPoint, Outline};

/// No list of parameters is longer.
const MOST_WORDS_BEFORE_BODY: usize = 100;

pub fn outline(name: &str, text: &str) -> Outline {
    // Windows minds no letter case.
    let key = |name: &str| base_name(name).to_ascii_lowercase();
    let mut outline = Outline {
        offers: vec![key(name)],
        ..Outline::default()
    };
    let (mut words, mut depth) = (words(text), 0usize);
    let mut before = [None::<Word<'_>>; 2];
    while let Some(word) = words.next() {
        let last = before[1].map_or("", |last| last.text);
        let is_directive = last == "#" && before[1].is_some_and(|last| last.starts_line);
        match word.text {
            "if" | "ifdef" | "ifndef" if is_directive => depth += 1,
            "endif" if is_directive => depth = depth.saturating_sub(1),
            "include" if is_directive => {
                let rest = words.next().map_or("", |quote| &text[quote.offset..]);
                let named = rest.strip_prefix(['"', '<']);
                let included = named.and_then(|rest| rest.split(['"', '>', '\n']).next());
                outline.needs.extend(included.map(key));
                outline.includes.extend(included.map(str::to_owned));
                if rest.starts_with('<') {
                    outline.angled.extend(included.map(str::to_owned));
                }
            }
            "(" if matches!(last, "main" | "_tmain")
                && before[0].is_none_or(|it| !matches!(it.text, "." | "::" | "->")) =>
            {
                let mut rest = words.clone().take(MOST_WORDS_BEFORE_BODY).map(|it| it.text);
                if rest.find(|it| matches!(*it, ";" | "{" | "}")) == Some("{") {
                    let conditional = depth > 0 && outline.entry.is_none_or(|it| it.conditional);
                    outline.entry = Some(EntryPoint {
                        conditional,
                        types: Vec::new(),
                    });
                }
            }
            _ => {}
        }
        before = [before[1], Some(word)];
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_main_is_found_however_it_is_written() {
        let entry = |text| outline("a.c", text).entry.map(|entry| entry.conditional);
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
}
