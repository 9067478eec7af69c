//! What gcc's errors say about the code.

use model::Cause;
use model::text::pattern;
use regex_lite::Regex;

use super::edits::outlived_loop;
use crate::languages::code::{Code, ancestors};
use crate::languages::fallback::{Diagnosis, Evidence, Release, latest};

pub const STANDARD_HEADERS: &str = "assert.h ctype.h errno.h float.h inttypes.h limits.h locale.h \
    malloc.h math.h memory.h signal.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h \
    time.h unistd.h algorithm array bits/stdc++.h bitset cassert cctype cfloat chrono climits cmath \
    cstdint cstdio cstdlib cstring ctime deque fstream functional iomanip iostream iterator limits list \
    map memory numeric queue random set sstream stack stdexcept string unordered_map unordered_set \
    utility vector";

/// The message of each error, the compiler's or the linker's.
pub fn messages(output: &str) -> impl Iterator<Item = &str> {
    let error = pattern!(r"^\S.*?(?:error: |: ((?:undefined reference|multiple definition) ))");
    output.lines().filter_map(move |line| {
        let found = error.captures(line)?;
        let start = found.get(1).map_or(found[0].len(), |it| it.start());
        Some(&line[start..]).filter(|it| !it.starts_with("ld returned"))
    })
}

pub fn has_error(evidence: &Evidence<'_>, pattern: &Regex) -> bool {
    messages(evidence.output).any(|message| pattern.is_match(message))
}

/// The first group of each error that matches.
pub fn named_in_errors<'a>(evidence: &Evidence<'a>, pattern: &Regex) -> Vec<&'a str> {
    let found = messages(evidence.output).filter_map(|message| pattern.captures(message)?.get(1));
    found.map(|group| group.as_str()).collect()
}

pub fn misses_one_of(names: &str, evidence: &Evidence<'_>) -> bool {
    let mut missed = messages(evidence.output).filter_map(unknown_name);
    missed.any(|name| names.split(' ').any(|known| known == name))
}

/// `header` has its quotes or angle brackets, and may be in any letter case.
pub fn includes(evidence: &Evidence<'_>, header: &str) -> bool {
    let mut included = evidence.code.iter().flat_map(Code::includes);
    included.any(|name| name.eq_ignore_ascii_case(header))
}

/// The name that a message misses.
pub fn unknown_name(message: &str) -> Option<&str> {
    let shapes = pattern!(
        r"^[‘'](?:\w+::)*(\w+)[’'] (?:was not declared|undeclared|has not been declared|does not name a|is not a member of|in namespace .* does not name)|(?:unknown type name|has no member named|implicit declaration of function|undefined reference to|there are no arguments to) [‘'`]([\w:~]+)|[‘']std::(\w+)<.*(?:incomplete type|initializer but)"
    );
    let found = shapes.captures(message)?;
    found.iter().skip(1).flatten().next().map(|it| it.as_str())
}

/// Whether the code only ever calls it or gives it arguments, so that it is no forgotten variable.
pub fn is_only_called(name: &str, evidence: &Evidence<'_>) -> bool {
    evidence.code.iter().all(|code| {
        (code.tokens().array_windows())
            .all(|[token, next]| *token != name || matches!(*next, "(" | "<" | ">"))
    })
}

pub fn missing_header(output: &str) -> Option<&str> {
    messages(output).find_map(|it| it.strip_suffix(": No such file or directory"))
}

/// The function of a class template in which the first error lies, before any type is put in.
pub fn template_function<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let before = evidence.output.split("error: ").next()?;
    let Some(place) = before.lines().rfind(|it| it.contains(": In ")) else {
        return template_function_at(before.lines().last()?, evidence);
    };
    Some(
        pattern!(r"<[A-Z]\w*(?:, \w+)*>::~?(\w+)")
            .captures(place)?
            .get(1)?
            .as_str(),
    )
}

/// clang names no function, but only a `place`.
fn template_function_at<'a>(place: &str, evidence: &Evidence<'a>) -> Option<&'a str> {
    let found = pattern!(r"^(?:\./)?([^:]+):(\d+):").captures(place)?;
    let code = evidence.code.iter().find(|code| code.name == found[1])?;
    let row = found[2].parse::<usize>().ok()?.checked_sub(1)?;
    let mut functions = code.nodes(&["function_definition"]).into_iter();
    let function = functions
        .rfind(|node| (node.start_position().row..=node.end_position().row).contains(&row))?;
    let is_below = |kind| ancestors(function).any(|node| node.kind() == kind);
    let (head, _) = code.field(function, "declarator").split_once('(')?;
    let is_member = head.contains("::") || is_below("field_declaration_list");
    let name = head.rsplit([':', '~', '*', '&']).next()?.trim();
    (is_member && is_below("template_declaration")).then_some(name)
}

pub fn is_cpp(evidence: &Evidence<'_>) -> bool {
    evidence.language.name != "c"
}

/// Whether the course has chosen the dialect.
pub fn has_standard(evidence: &Evidence<'_>) -> bool {
    ["-std", "--std", "-ansi"]
        .iter()
        .any(|it| evidence.language.has_flag(it))
}

/// Whether the first error is one in any dialect. Later ones often only follow from it.
pub fn is_mistake(evidence: &Evidence<'_>) -> bool {
    let Some(first) = messages(evidence.output).next() else {
        return false;
    };
    let slip = pattern!(
        r"^(?:expected [‘'][;,)\]}][’']|missing terminating|unterminated|stray )|without a previous|at end of input|\[-Werror"
    );
    unknown_name(first).is_some()
        || slip.is_match(first)
        || first.starts_with("expected ") && !evidence.parses()
}

pub fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    if evidence.run.is_some() {
        return Diagnosis::Mistake;
    }
    if let Some(header) = missing_header(evidence.output) {
        return read_missing(header, evidence);
    }
    let first = messages(evidence.output).next().unwrap_or_default();
    if let Some(what) = only_gcc_takes(first, evidence) {
        let reason = format!("it has {what}, which gcc takes, but the clang that is here does not");
        return Diagnosis::Doubtful(Cause::OtherSystem, reason);
    }
    let name = unknown_name(first).unwrap_or_default();
    let is_of_a_system = pattern!(r"^(?:_+[a-z]\w+|\w{3,}_s)$").is_match(name)
        && is_only_called(name, evidence)
        || pattern!(r"^(?:[A-Z][a-z]+[A-Z]\w+|[A-Z_]{4,})$").is_match(name)
            && includes(evidence, "<windows.h>")
        || pattern!(
            r"^(?:text(?:color|background)|delay|cprintf|cputs|putch|randomize|where[xy])$"
        )
        .is_match(name)
            && (includes(evidence, "<conio.h>") || includes(evidence, "<dos.h>"));
    if is_of_a_system && !resembles_own_name(name, evidence) {
        let reason = format!("it uses `{name}`, which another system may have, but this one lacks");
        return Diagnosis::Doubtful(Cause::OtherSystem, reason);
    }
    // MSVC reads a template's function only when it is called, and then also looks into its bases.
    let has_base = || {
        evidence.code.iter().any(|code| {
            let mut bases = code.nodes(&["base_class_clause"]).into_iter();
            bases.any(|base| code.text(base).contains('<'))
        })
    };
    let is_read_late = template_function(evidence).is_some_and(|function| {
        let is_called = [".", "->"]
            .iter()
            .any(|it| evidence.has_tokens(&format!("{it} {function}")));
        let is_structor = evidence.output.contains("structor ")
            || ["class", "struct"]
                .iter()
                .any(|it| evidence.has_tokens(&format!("{it} {function}")));
        !name.is_empty() && (has_base() || !is_called && !is_structor)
    });
    let breaks_standard = has_standard(evidence)
        && pattern!(r"only available|-std=|ISO C|\[-Wpedantic").is_match(evidence.output);
    match breaks_standard
        || is_mistake(evidence) && !is_read_late && outlived_loop(evidence).is_none()
    {
        true => Diagnosis::Mistake,
        false => Diagnosis::Unclear,
    }
}

/// Whether libc++'s algorithms, and nothing else of it, refuse the student's `operator<`.
pub fn wants_const_comparison(evidence: &Evidence<'_>) -> bool {
    let refusals = pattern!(r"(?m)^(.*): error: invalid operands to binary expression \('const ");
    let mut places = refusals.captures_iter(evidence.output).peekable();
    places.peek().is_some()
        && places.all(|it| it[1].contains("algorithm"))
        && evidence.has_tokens("operator < (")
}

/// What an error of clang's is about, if gcc would have gone on.
fn only_gcc_takes(error: &str, evidence: &Evidence<'_>) -> Option<&'static str> {
    // A missing `}` looks the same.
    if error.starts_with("function definition is not allowed") && !is_cpp(evidence) {
        evidence.parses().then_some("a function inside another")
    } else if error.starts_with("variable-sized object may not") && is_cpp(evidence) {
        Some("first values for an array of variable size")
    } else if error.starts_with("invalid operands") && wants_const_comparison(evidence) {
        Some("an `operator<` that is not `const`")
    } else if error.starts_with("fields must have a constant size") && !is_cpp(evidence) {
        Some("a member of variable size")
    } else {
        let is_main = pattern!(r"parameters? .*'main'|'main' .*parameter").is_match(error);
        is_main.then_some("a `main` with unusual parameters")
    }
}

fn read_missing(header: &str, evidence: &Evidence<'_>) -> Diagnosis {
    let is_near = |known: &str| strsim::osa_distance(known, header) == 1;
    let is_misspelt = STANDARD_HEADERS.split(' ').any(is_near) && !header.ends_with("io.h")
        || ["studio.h", "sdtio.h", "stio.h"].contains(&header);
    if is_misspelt {
        Diagnosis::Mistake
    } else if includes(evidence, &format!("<{header}>")) {
        let reason = format!("it includes <{header}>, which is not installed here");
        Diagnosis::Doubtful(Cause::NotInstalled, reason)
    } else {
        Diagnosis::Unclear
    }
}

/// Whether it looks like a slip for a name that the code has too.
fn resembles_own_name(name: &str, evidence: &Evidence<'_>) -> bool {
    let mut all = evidence.code.iter().flat_map(Code::tokens);
    all.any(|it| it != name && it.len() > 3 && strsim::osa_distance(it, name) == 1)
}

/// The gcc that has what the errors miss.
pub fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    if evidence.run.is_some() || has_standard(evidence) && missing_header(evidence.output).is_none()
    {
        return None;
    }
    let first = messages(evidence.output).next()?;
    let features = [
        (
            (13, 0),
            pattern!(
                r"^(?:format|stdfloat): No such|^[‘'](?:constexpr|nullptr_t|typeof_unqual)[’'] undeclared|type name [‘']constexpr|^[‘'](?:zip|enumerate|chunk|slide|stride|fold_left)[’'] is not a member of [‘']std::"
            ),
        ),
        (
            (14, 0),
            pattern!(
                r"^(?:print|generator|stdckdint\.h|stdbit\.h): No such|^[‘']to[’'] is not a member of [‘']std::ranges|_BitInt"
            ),
        ),
        (
            (15, 0),
            pattern!(r"^flat_(?:map|set): No such|directive #embed"),
        ),
    ];
    latest(features, first)
}
