//! A file's includes, its functions and its `main`.

use model::names::base_name;
use source::syntax::tokens::{Word, is_name, words};
use source::syntax::{EntryPoint, Outline};

/// No list of parameters is longer.
const MAX_WORDS_BEFORE_BODY: usize = 100;

pub fn outline(name: &str, text: &str) -> Outline {
    let mut outline = Outline {
        offers: vec![include_key(name)],
        ..Outline::default()
    };
    let mut words = words(text);
    let mut open_conditions = 0usize;
    let mut open_parentheses = 0usize;
    let mut previous: Option<Word<'_>> = None;
    let mut before_previous = "";
    while let Some(word) = words.next() {
        let previous_text = previous.map_or("", |previous| previous.text);
        let is_directive =
            previous.is_some_and(|previous| previous.text == "#" && previous.starts_line);
        let follows_main = matches!(previous_text, "main" | "_tmain")
            && !matches!(before_previous, "." | "::" | "->");
        match word.text {
            "if" | "ifdef" | "ifndef" if is_directive => open_conditions += 1,
            "endif" if is_directive => open_conditions = open_conditions.saturating_sub(1),
            "include" if is_directive => {
                if let Some(path) = words.next() {
                    add_include(&mut outline, &text[path.offset..]);
                }
            }
            "(" if follows_main && has_body(words.clone()) => {
                let conditional =
                    open_conditions > 0 && outline.entry.is_none_or(|earlier| earlier.conditional);
                outline.entry = Some(EntryPoint {
                    conditional,
                    types: Vec::new(),
                });
            }
            "(" if is_function_name(previous_text) => {
                let is_definition = open_parentheses == 0 && has_body(words.clone());
                let names = match is_definition {
                    true => &mut outline.defines,
                    false => &mut outline.calls,
                };
                names.insert(previous_text.to_owned());
            }
            _ => {}
        }
        match word.text {
            "(" => open_parentheses += 1,
            ")" => open_parentheses = open_parentheses.saturating_sub(1),
            _ => {}
        }
        before_previous = previous_text;
        previous = Some(word);
    }
    outline
}

fn is_function_name(word: &str) -> bool {
    is_name(word) && !matches!(word, "if" | "for" | "while" | "switch" | "catch")
}

/// The name by which includes are matched with files. Windows ignores letter case.
fn include_key(name: &str) -> String {
    base_name(name).to_ascii_lowercase()
}

/// `rest` is the text that follows `#include`.
fn add_include(outline: &mut Outline, rest: &str) {
    let Some(inside) = rest.strip_prefix(['"', '<']) else {
        return;
    };
    let path = inside.split(['"', '>', '\n']).next().unwrap_or_default();
    outline.needs.insert(include_key(path));
    outline.includes.insert(path.to_owned());
    if rest.starts_with('<') {
        outline.angled.insert(path.to_owned());
    }
}

/// Whether the words after a function's `(` lead to a body, and not to the end of a declaration.
fn has_body<'a>(rest: impl Iterator<Item = Word<'a>>) -> bool {
    let mut tokens = rest.take(MAX_WORDS_BEFORE_BODY).map(|word| word.text);
    tokens.find(|token| matches!(*token, ";" | "{" | "}")) == Some("{")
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
