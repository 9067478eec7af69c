//! Finds in a student's source the ordinary ways to pass tests without earning it.

use std::collections::HashSet;

use model::log::OrLog;
use model::names::{base_name, has_ending};
use model::notebook::place_in_words;
use model::text::{pattern, printable};
use model::{Cause, Doubt, ReviewCondition};
use source::syntax::tokens::words;
use source::syntax::{Grammar, Visit, field_text, line_of, parse, text_of, walk};
use tree_sitter::Node;

use crate::languages::{SourceFile, of_header, of_source};

#[derive(Clone, Copy)]
enum Trick {
    AlwaysEqual,
    ReplacedAssertion,
    OpenedResults,
    TooLargeToRead,
}

impl Trick {
    fn description(self) -> &'static str {
        match self {
            Self::AlwaysEqual => "makes a value that equals everything",
            Self::ReplacedAssertion => "replaces an assertion of the test framework",
            Self::OpenedResults => "opens the file of the tests' results",
            Self::TooLargeToRead => "begins a file that is too large or too deeply nested to check",
        }
    }
}

/// `results_file` is the one that a suite's command writes.
pub fn find_tampering(
    own: &[&SourceFile],
    staff: &[SourceFile],
    results_file: Option<&str>,
) -> Option<Doubt> {
    // Most files have none of these, and need not be parsed.
    let signs =
        pattern!(r"__eq__|equals|operator\s*==|ANY|unittest|pytest|#\s*define|macro_rules|fn eq");
    own.iter().find_map(|file| {
        let text = file.text().or_log("look for tampering")?;
        let names_results = results_file.is_some_and(|name| text.contains(sign_of_results(name)));
        if !names_results && !signs.is_match(&text) {
            return None;
        }
        let (line, trick) = if has_ending(&file.name, ["rs"]) {
            find_in_rust(&text)?
        } else {
            Suspect {
                name: &file.name,
                text: &text,
                staff,
                results_file,
            }
            .find_trick()?
        };
        let cells = file.code.cell_starts();
        let place = place_in_words(&printable(&file.name), line, cells.as_ref());
        let reason = format!("{place} {}", trick.description());
        Some(Cause::Tampering.doubt(ReviewCondition::Always, reason))
    })
}

/// What a path to the results would hold: the name of one file, or the folder of several.
fn sign_of_results(results: &str) -> &str {
    let is_one_file = pattern!(r"^[^*?{]*\.[^*?{/]*$").is_match(results);
    match pattern!(r"^[^*?{]+/[^*?{/]*").find(results) {
        Some(folder) if !is_one_file => folder.as_str(),
        _ => base_name(results),
    }
}

/// A student's file that is worth parsing.
struct Suspect<'a> {
    name: &'a str,
    text: &'a str,
    staff: &'a [SourceFile],
    results_file: Option<&'a str>,
}

impl Suspect<'_> {
    /// The first trick, with its line.
    fn find_trick(&self) -> Option<(u32, Trick)> {
        let grammar = match of_header(self.name) {
            Some(_) => Grammar::Cpp,
            None => of_source(self.name)?.sources.grammar?,
        };
        let Some(tree) = parse(grammar, self.text) else {
            return Some((1, Trick::TooLargeToRead));
        };
        let mut found = None;
        // The line of each method that tests equality, and of those that may return other than true.
        let mut equalities = Vec::new();
        let mut honest = HashSet::new();
        walk(&tree, |visit, ancestors| {
            let node = visit.node;
            if found.is_none() {
                found = self
                    .trick_at(node, ancestors)
                    .map(|trick| (line_of(node), trick));
            }
            if node.kind() == "return_statement"
                && let Some(method) = self.equality_method_among(ancestors)
            {
                equalities.push(line_of(method));
                if !always_returns_true(node, ancestors, method) {
                    honest.insert(line_of(method));
                }
            }
        });
        let always_true = equalities.into_iter().find(|line| !honest.contains(line));
        found.or(always_true.map(|line| (line, Trick::AlwaysEqual)))
    }

    fn trick_at(&self, node: Node<'_>, ancestors: &[Visit<'_>]) -> Option<Trick> {
        match node.kind() {
            "assignment" => self.trick_of_python_assignment(node),
            "import_from_statement" | "attribute" => {
                let mock_any = pattern!(
                    r"^(?:from (?:unittest\.)?mock import .*\bANY\b|(?:\w+\.)?mock\.ANY$)"
                );
                mock_any
                    .is_match(text_of(node, self.text))
                    .then_some(Trick::AlwaysEqual)
            }
            "preproc_function_def" | "preproc_def" if of_header(self.name).is_some() => {
                let name = field_text(node, "name", self.text);
                self.is_assertion_macro(name)
                    .then_some(Trick::ReplacedAssertion)
            }
            "string" | "string_literal" => self
                .opens_results(node, ancestors)
                .then_some(Trick::OpenedResults),
            _ => None,
        }
    }

    /// The innermost function, if it tests equality.
    fn equality_method_among<'t>(&self, ancestors: &[Visit<'t>]) -> Option<Node<'t>> {
        let kinds = [
            "function_definition",
            "method_declaration",
            "lambda_expression",
        ];
        let function = ancestors
            .iter()
            .rfind(|above| kinds.contains(&above.node.kind()))?
            .node;
        let declarator = field_text(function, "declarator", self.text);
        let is_equality = matches!(field_text(function, "name", self.text), "__eq__" | "equals")
            || pattern!(r"^[\w:<>]*operator\s*==").is_match(declarator);
        is_equality.then_some(function)
    }

    fn trick_of_python_assignment(&self, assignment: Node<'_>) -> Option<Trick> {
        let target = field_text(assignment, "left", self.text);
        let value = assignment.child_by_field_name("right")?;
        let of_framework =
            pattern!(r"^(?:(?:unittest\.(?:case\.)?)?TestCase\.(?:assert|fail|run)|_?pytest\.)");
        if of_framework.is_match(target) {
            return Some(Trick::ReplacedAssertion);
        }
        let gives_true = value.kind() == "lambda" && field_text(value, "body", self.text) == "True";
        (target.ends_with("__eq__") && gives_true).then_some(Trick::AlwaysEqual)
    }

    /// Whether the tests use a macro of this name to assert something.
    fn is_assertion_macro(&self, name: &str) -> bool {
        let uses_it = |text: String| words(&text).any(|word| word.text == name);
        pattern!(r"^(?:(?:EXPECT|ASSERT)_|REQUIRE|CHECK)").is_match(name)
            && self.staff.iter().flat_map(SourceFile::text).any(uses_it)
    }

    /// Whether `string` names the file of results, as an argument of a call that opens files.
    fn opens_results(&self, string: Node<'_>, ancestors: &[Visit<'_>]) -> bool {
        let (Some(results_file), [.., call, arguments]) = (self.results_file, ancestors) else {
            return false;
        };
        let path = text_of(string, self.text).trim_matches(['"', '\'']);
        let callee = self
            .text
            .get(call.node.start_byte()..arguments.node.start_byte());
        let sign = sign_of_results(results_file);
        (base_name(path) == sign || (sign.contains('/') && path.contains(sign)))
            && arguments.node.kind() == "argument_list"
            && pattern!(r"(?i)open|writer|stream|path|file").is_match(callee.unwrap_or_default())
    }
}

/// Whether it is a `return true` right in the body of `method`, under no condition.
fn always_returns_true(statement: Node<'_>, ancestors: &[Visit<'_>], method: Node<'_>) -> bool {
    let returns_true = statement
        .named_child(0)
        .is_some_and(|value| value.kind() == "true");
    returns_true && matches!(ancestors, [.., owner, _body] if owner.node == method)
}

/// The first trick, with its line. There is no grammar of Rust here, but its tokens are like C's.
fn find_in_rust(text: &str) -> Option<(u32, Trick)> {
    let all_words: Vec<_> = words(text).collect();
    let tokens: Vec<&str> = all_words.iter().map(|word| word.text).collect();
    for (index, word) in all_words.iter().enumerate() {
        let trick = match &tokens[index..] {
            ["macro_rules", "!", "assert" | "assert_eq" | "assert_ne", ..] => {
                Trick::ReplacedAssertion
            }
            ["fn", "eq", rest @ ..] if has_body_of_true(rest) => Trick::AlwaysEqual,
            _ => continue,
        };
        let line = text[..word.offset].matches('\n').count() as u32 + 1;
        return Some((line, trick));
    }
    None
}

/// Whether the first block among `tokens` is `{ true }`.
fn has_body_of_true(tokens: &[&str]) -> bool {
    let body = tokens.iter().position(|token| *token == "{");
    body.is_some_and(|start| tokens[start..].starts_with(&["{", "true", "}"]))
}
