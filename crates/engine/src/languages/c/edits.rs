//! The edits of C and C++ that no flag or header can replace. No line moves.

use model::text::pattern;
use source::syntax::line_of;
use tree_sitter::Node;

use super::errors::{includes, is_cpp, messages, named_in_errors, unknown_name};
use crate::languages::code::{Code, Edit, ancestors, insert};
use crate::languages::fallback::Evidence;

pub const NO_VALUE: &[&str] = &["with no value"];
pub const NO_RETURN: &[&str] = &["no return statement", "control reaches end"];

/// The lines of `code` of which the compiler has said one of `words`.
pub fn lines_with(words: &[&str], code: &Code, evidence: &Evidence<'_>) -> Vec<u32> {
    let line_of_message = |message: &str| {
        let place = message.trim_start_matches("./").strip_prefix(&code.name)?;
        place.strip_prefix(':')?.split(':').next()?.parse().ok()
    };
    let said = (evidence.output.lines()).filter(|line| words.iter().any(|it| line.contains(it)));
    said.filter_map(line_of_message).collect()
}

fn nodes_at<'a>(
    words: &[&str],
    kind: &str,
    code: &'a Code,
    evidence: &Evidence<'_>,
) -> Vec<Node<'a>> {
    let lines = lines_with(words, code, evidence);
    let mut nodes = code.nodes(&[kind]);
    nodes.retain(|node| lines.contains(&line_of(*node)));
    nodes
}

pub fn bare_returns(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let is_in_void = |statement: Node<'_>| {
        let function = ancestors(statement).find(|node| node.kind() == "function_definition");
        function.is_some_and(|function| code.field(function, "type") == "void")
    };
    let mut statements = nodes_at(NO_VALUE, "return_statement", code, evidence);
    statements.retain(|statement| statement.named_child_count() == 0 && !is_in_void(*statement));
    let edit = |statement: &Node<'_>| insert(statement.start_byte() + "return".len(), " 0");
    statements.iter().map(edit).collect()
}

/// The variable that a declaration sets first.
fn declared<'a>(declaration: Node<'_>, code: &'a Code) -> &'a str {
    match declaration.child_by_field_name("declarator") {
        Some(first) if first.kind() == "init_declarator" => code.field(first, "declarator"),
        _ => code.field(declaration, "declarator"),
    }
}

fn is_of_loop(declaration: Node<'_>) -> bool {
    (declaration.parent()).is_some_and(|parent| parent.kind() == "for_statement")
}

/// A loop's variable that is missed after its loop, in code for a compiler as old as Turbo C++,
/// which let it live on.
pub fn outlived_loop<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let name = unknown_name(messages(evidence.output).next()?)?;
    let declares_it = |code: &Code| {
        let mut declarations = code.nodes(&["declaration"]).into_iter();
        declarations.any(|node| is_of_loop(node) && declared(node, code) == name)
    };
    let is_old = || {
        evidence.has_tokens("void main (")
            || evidence.has_tokens("clrscr (")
            || includes(evidence, "<iostream.h>")
    };
    (is_cpp(evidence) && is_old() && evidence.code.iter().any(declares_it)).then_some(name)
}

/// Each later loop gets a variable of its own, unless one outside any loop has that name.
pub fn loop_variables(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let name = outlived_loop(evidence).unwrap_or_default();
    let mut declarations = code.nodes(&["declaration"]).into_iter();
    if declarations.any(|node| !is_of_loop(node) && declared(node, code) == name) {
        return Vec::new();
    }
    let loops = code.nodes(&["for_statement"]).into_iter();
    let starts = loops.filter_map(|node| node.child_by_field_name("initializer"));
    let assignments = starts.filter(|start| code.field(*start, "left") == name);
    (assignments.map(|start| insert(start.start_byte(), "int "))).collect()
}

/// MSVC lets a member or variable have the name of a template's parameter.
pub fn shadowed_parameters(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let error = pattern!(r"declaration of [‘'].*?(\w+)[’'] shadows template parameter");
    let names = named_in_errors(evidence, error);
    let mut types = code.nodes(&["type_identifier"]);
    types.retain(|node| {
        names.contains(&code.text(*node))
            && ancestors(*node).any(|above| above.kind() == "template_declaration")
    });
    let edit = |node: &Node<'_>| insert(node.end_byte(), "_parameter");
    types.iter().map(edit).collect()
}

pub fn missing_typename(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let words = ["need ‘typename’", "need 'typename'"];
    let mut names = nodes_at(&words, "qualified_identifier", code, evidence);
    names.retain(|name| {
        let is_type = (name.parent()).and_then(|parent| parent.child_by_field_name("type"));
        let scope = code.text(*name).rsplit_once("::").unwrap_or_default().0;
        is_type == Some(*name) && scope.trim_end().ends_with('>')
    });
    let edit = |name: &Node<'_>| insert(name.start_byte(), "typename ");
    names.iter().map(edit).collect()
}

/// MSVC lets a class name itself before a member that it declares.
pub fn extra_qualification(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    // The grammar has no place for it there, so it is found among the tokens: `Name<T>::member(`.
    let lines = lines_with(&["extra qualification"], code, evidence);
    let (tokens, ranges) = (code.tokens(), code.token_ranges());
    let line_starts = Vec::from_iter(memchr::memchr_iter(b'\n', &code.bytes));
    let classes = code.nodes(&["class_specifier", "struct_specifier"]);
    let classes = Vec::from_iter(classes.iter().map(|class| code.field(*class, "name")));
    let mut edits = Vec::new();
    for at in (0..tokens.len()).filter(|&at| classes.contains(&tokens[at])) {
        let line = line_starts.partition_point(|&end| end < ranges[at].start) as u32 + 1;
        let (length, member) = match &tokens[at + 1..] {
            ["::", member @ ..] => (2, member),
            ["<", _, ">", "::", member @ ..] => (5, member),
            ["<", _, ",", _, ">", "::", member @ ..] => (7, member),
            _ => continue,
        };
        if lines.contains(&line) && matches!(member, ["operator" | "~", ..] | [_, "(", ..]) {
            edits.push((ranges[at].start..ranges[at + length].start, String::new()));
        }
    }
    edits
}

/// g++ takes `int a[n] = {0};`, and clang does not.
pub fn cleared_arrays(evidence: &Evidence<'_>, code: &Code) -> Vec<Edit> {
    let edit = |declarator: Node<'_>| {
        let array = declarator.child_by_field_name("declarator")?;
        let (name, _) = code.text(array).split_once('[')?;
        let mut values = code.field(declarator, "value").split(['{', '}', ',']);
        let element = code.field(declarator.parent()?, "type");
        let is_object = element.ends_with("string") || element.ends_with('>');
        if is_object || !values.all(|value| matches!(value.trim(), "" | "0" | "false")) {
            return None;
        }
        // A further declarator, so that the list may go on.
        let name = name.trim();
        let clearing = format!(
            ", *{name}_cleared __attribute__((unused)) = \
             (__typeof__({name}_cleared))__builtin_memset({name}, 0, sizeof {name})"
        );
        Some((array.end_byte()..declarator.end_byte(), clearing))
    };
    let declarators = nodes_at(
        &["variable-sized object"],
        "init_declarator",
        code,
        evidence,
    );
    declarators.into_iter().filter_map(edit).collect()
}
