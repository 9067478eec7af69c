//! Reads gcc's errors, and the code that they are about.

use model::names::base_name;
use model::text::pattern;
use regex_lite::Regex;
use source::syntax::line_of;
use tree_sitter::Node;

use crate::languages::code::{Code, is_inside};
use crate::languages::evidence::Evidence;

pub const STANDARD_HEADERS: &str = "assert.h ctype.h errno.h float.h inttypes.h limits.h locale.h \
    malloc.h math.h memory.h signal.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h \
    time.h unistd.h algorithm array bits/stdc++.h bitset cassert cctype cfloat chrono climits cmath \
    cstdint cstdio cstdlib cstring ctime deque fstream functional iomanip iostream iterator limits list \
    map memory numeric queue random set sstream stack stdexcept string unordered_map unordered_set \
    utility vector";

pub fn is_standard_header(name: &str) -> bool {
    STANDARD_HEADERS.split(' ').any(|header| header == name)
}

pub fn is_cpp(evidence: &Evidence<'_>) -> bool {
    !evidence.language.is_c()
}

/// Whether the course has chosen the standard.
pub fn has_standard(evidence: &Evidence<'_>) -> bool {
    ["-std", "--std", "-ansi"]
        .iter()
        .any(|flag| evidence.language.has_flag(flag))
}

/// `header` has its quotes or angle brackets, and may be in any letter case.
pub fn includes(evidence: &Evidence<'_>, header: &str) -> bool {
    evidence
        .code
        .iter()
        .flat_map(Code::includes)
        .any(|name| name.eq_ignore_ascii_case(header))
}

/// The message of each error, the compiler's or the linker's.
pub fn messages<'a>(evidence: &Evidence<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let error = pattern!(r"^\S.*?(?:error: |: ((?:undefined reference|multiple definition) ))");
    evidence.output.lines().filter_map(move |line| {
        let found = error.captures(line)?;
        let start = found
            .get(1)
            .map_or(found[0].len(), |of_linker| of_linker.start());
        let message = &line[start..];
        (!message.starts_with("ld returned")).then_some(message)
    })
}

pub fn has_error(evidence: &Evidence<'_>, pattern: &Regex) -> bool {
    messages(evidence).any(|message| pattern.is_match(message))
}

/// What the first group of `pattern` captures in each error.
pub fn names_in_errors<'a>(evidence: &Evidence<'a>, pattern: &Regex) -> Vec<&'a str> {
    let groups = messages(evidence).filter_map(|message| pattern.captures(message)?.get(1));
    groups.map(|group| group.as_str()).collect()
}

/// The lines of `code` of which the compiler has said one of `phrases`.
pub fn lines_with(phrases: &[&str], code: &Code, evidence: &Evidence<'_>) -> Vec<u32> {
    let line_number = |message: &str| {
        // An include may reach the file by another path, or in another letter case.
        let (path, rest) = message.split_once(':')?;
        let path = path.trim_start_matches("./");
        let is_another_file =
            path != code.name && evidence.files.iter().any(|file| file.name == path);
        if is_another_file || !base_name(path).eq_ignore_ascii_case(base_name(&code.name)) {
            return None;
        }
        rest.split(':').next()?.parse().ok()
    };
    let has_phrase = |message: &&str| phrases.iter().any(|phrase| message.contains(phrase));
    evidence
        .output
        .lines()
        .filter(has_phrase)
        .filter_map(line_number)
        .collect()
}

/// The nodes of `kind` on those lines.
pub fn nodes_with<'a>(
    phrases: &[&str],
    kind: &str,
    code: &'a Code,
    evidence: &Evidence<'_>,
) -> Vec<Node<'a>> {
    let lines = lines_with(phrases, code, evidence);
    let mut nodes = code.nodes(&[kind]);
    nodes.retain(|node| lines.contains(&line_of(*node)));
    nodes
}

/// The name that a message misses.
pub fn unknown_name(message: &str) -> Option<&str> {
    let shapes = pattern!(
        r"^[‘'](?:\w+::)*(\w+)[’'] (?:was not declared|undeclared|has not been declared|does not name a|is not a member of|in namespace .* does not name)|(?:unknown type name|has no member named|implicit declaration of function|undefined reference to|there are no arguments to) [‘'`]([\w:~]+)|[‘']std::(\w+)<.*(?:incomplete type|initializer but)"
    );
    let name = shapes.captures(message)?.iter().skip(1).flatten().next()?;
    Some(name.as_str())
}

/// Whether an error misses one of `names`, which have spaces between them.
pub fn misses_one_of(names: &str, evidence: &Evidence<'_>) -> bool {
    let mut missed = messages(evidence).filter_map(unknown_name);
    missed.any(|name| names.split(' ').any(|known| known == name))
}

pub fn missing_header<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    messages(evidence).find_map(|message| message.strip_suffix(": No such file or directory"))
}

/// Whether the code only ever calls it or gives it arguments, so that it is no forgotten variable.
pub fn is_only_called(name: &str, evidence: &Evidence<'_>) -> bool {
    evidence.code.iter().all(|code| {
        let tokens = code.tokens();
        tokens
            .array_windows()
            .all(|[token, next]| *token != name || matches!(*next, "(" | "<" | ">"))
    })
}

/// Whether the first error is one in any dialect. Later ones often only follow from it.
pub fn is_mistake(evidence: &Evidence<'_>) -> bool {
    let Some(first) = messages(evidence).next() else {
        return false;
    };
    let slip = pattern!(
        r"^(?:expected [‘'][;,)\]}][’']|missing terminating|unterminated|stray )|without a previous|at end of input|\[-Werror"
    );
    unknown_name(first).is_some()
        || slip.is_match(first)
        || (first.starts_with("expected ") && !evidence.parses())
}

/// The function of a class template in which the first error lies, before any type is put in.
pub fn template_function<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let before_error = evidence.output.split("error: ").next()?;
    let Some(context) = before_error.lines().rfind(|line| line.contains(": In ")) else {
        return template_function_at(before_error.lines().last()?, evidence);
    };
    let found = pattern!(r"<[A-Z]\w*(?:, \w+)*>::~?(\w+)").captures(context)?;
    Some(found.get(1)?.as_str())
}

/// clang names no function, but only a `place`, like `a.cpp:3:1: `.
fn template_function_at<'a>(place: &str, evidence: &Evidence<'a>) -> Option<&'a str> {
    let found = pattern!(r"^(?:\./)?([^:]+):(\d+):").captures(place)?;
    let code = evidence.code.iter().find(|code| code.name == found[1])?;
    let row = found[2].parse::<usize>().ok()?.checked_sub(1)?;
    let holds_row =
        |node: &Node<'_>| (node.start_position().row..=node.end_position().row).contains(&row);
    let function = code
        .nodes(&["function_definition"])
        .into_iter()
        .rfind(holds_row)?;

    let (head, _) = code.field(function, "declarator").split_once('(')?;
    let name = head.rsplit([':', '~', '*', '&']).next()?.trim();
    let is_member = head.contains("::") || is_inside(function, "field_declaration_list");
    (is_member && is_inside(function, "template_declaration")).then_some(name)
}
