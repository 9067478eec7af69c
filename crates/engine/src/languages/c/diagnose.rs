//! Whether a build that no fallback has helped is the student's mistake.

use model::Cause;
use model::text::pattern;

use super::errors::{
    STANDARD_HEADERS, has_standard, includes, is_cpp, is_mistake, is_only_called, messages,
    missing_header, template_function, unknown_name,
};
use super::fallbacks::{variable_used_after_loop, wants_const_comparison};
use crate::languages::code::Code;
use crate::languages::evidence::{Diagnosis, Evidence, Release};

pub fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    if evidence.run.is_some() {
        return Diagnosis::Mistake;
    }
    if let Some(header) = missing_header(evidence) {
        return diagnose_missing_header(header, evidence);
    }
    let first_error = messages(evidence).next().unwrap_or_default();
    if let Some(what) = only_gcc_takes(first_error, evidence) {
        let reason = format!("it has {what}, which gcc takes, but the clang that is here does not");
        return Diagnosis::Doubtful(Cause::OtherSystem, reason);
    }
    let missed_name = unknown_name(first_error);
    if let Some(name) = missed_name
        && looks_like_another_systems(name, evidence)
        && !resembles_own_name(name, evidence)
    {
        let reason = format!("it uses `{name}`, which another system may have, but this one lacks");
        return Diagnosis::Doubtful(Cause::OtherSystem, reason);
    }
    if has_standard(evidence) && evidence.says(pattern!(r"only available|-std=|ISO C|\[-Wpedantic"))
    {
        return Diagnosis::Mistake;
    }
    let may_pass_elsewhere = (missed_name.is_some() && is_unchecked_by_msvc(evidence))
        || variable_used_after_loop(evidence).is_some();
    if is_mistake(evidence) && !may_pass_elsewhere {
        Diagnosis::Mistake
    } else {
        Diagnosis::Unclear
    }
}

fn diagnose_missing_header(header: &str, evidence: &Evidence<'_>) -> Diagnosis {
    // Many real headers end in `io.h`, so the misspellings of `stdio.h` are listed.
    let is_misspelt = if header.ends_with("io.h") {
        ["studio.h", "sdtio.h", "stio.h"].contains(&header)
    } else {
        STANDARD_HEADERS
            .split(' ')
            .any(|standard| is_one_slip_apart(standard, header))
    };
    if is_misspelt {
        Diagnosis::Mistake
    } else if includes(evidence, &format!("<{header}>")) {
        let reason = format!("it includes <{header}>, which is not installed here");
        Diagnosis::Doubtful(Cause::NotInstalled, reason)
    } else {
        Diagnosis::Unclear
    }
}

/// What an error of clang's is about, if gcc would have gone on.
fn only_gcc_takes(error: &str, evidence: &Evidence<'_>) -> Option<&'static str> {
    if error.starts_with("function definition is not allowed") && !is_cpp(evidence) {
        // A missing `}` gives the same error.
        evidence.parses().then_some("a function inside another")
    } else if error.starts_with("variable-sized object may not") && is_cpp(evidence) {
        Some("first values for an array of variable size")
    } else if error.starts_with("invalid operands") && wants_const_comparison(evidence) {
        Some("an `operator<` that is not `const`")
    } else if error.starts_with("fields must have a constant size") && !is_cpp(evidence) {
        Some("a member of variable size")
    } else if pattern!(r"parameters? .*'main'|'main' .*parameter").is_match(error) {
        Some("a `main` with unusual parameters")
    } else {
        None
    }
}

/// Whether the name is shaped like one of MSVC's library, of Windows or of Turbo C.
fn looks_like_another_systems(name: &str, evidence: &Evidence<'_>) -> bool {
    let of_msvc = pattern!(r"^(?:_+[a-z]\w+|\w{3,}_s)$");
    let of_windows = pattern!(r"^(?:[A-Z][a-z]+[A-Z]\w+|[A-Z_]{4,})$");
    let of_turbo_c =
        pattern!(r"^(?:text(?:color|background)|delay|cprintf|cputs|putch|randomize|where[xy])$");
    (of_msvc.is_match(name) && is_only_called(name, evidence))
        || (of_windows.is_match(name) && includes(evidence, "<windows.h>"))
        || (of_turbo_c.is_match(name)
            && (includes(evidence, "<conio.h>") || includes(evidence, "<dos.h>")))
}

/// Whether it looks like a slip for a name that the code has too.
fn resembles_own_name(name: &str, evidence: &Evidence<'_>) -> bool {
    let mut tokens = evidence.code.iter().flat_map(Code::tokens);
    tokens.any(|token| token.len() > 3 && is_one_slip_apart(token, name))
}

fn is_one_slip_apart(one: &str, other: &str) -> bool {
    strsim::osa_distance(one, other) == 1
}

/// Whether MSVC might not see the first error. It checks a template's function only when that is
/// called, and then it also looks for names in the template's base classes.
fn is_unchecked_by_msvc(evidence: &Evidence<'_>) -> bool {
    let Some(function) = template_function(evidence) else {
        return false;
    };
    let follows = |token: &str| evidence.has_tokens(&format!("{token} {function}"));
    let is_called = follows(".") || follows("->");
    let is_constructor_or_destructor =
        evidence.output.contains("structor ") || follows("class") || follows("struct");
    let has_template_base =
        |code: &Code| code.any_node("base_class_clause", |bases| code.text(bases).contains('<'));
    let has_searched_bases = messages(evidence)
        .next()
        .is_some_and(|error| error.contains("has no member named"));
    !(is_called || is_constructor_or_destructor)
        || (evidence.code.iter().any(has_template_base) && !has_searched_bases)
}

/// The gcc that has what the first error misses.
pub fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    if evidence.run.is_some() || (has_standard(evidence) && missing_header(evidence).is_none()) {
        return None;
    }
    let first_error = messages(evidence).next()?;
    let of_13 = pattern!(
        r"^(?:format|stdfloat): No such|^[‘'](?:constexpr|nullptr_t|typeof_unqual)[’'] undeclared|type name [‘']constexpr|^[‘'](?:zip|enumerate|chunk|slide|stride|fold_left)[’'] is not a member of [‘']std::"
    );
    let of_14 = pattern!(
        r"^(?:print|generator|stdckdint\.h|stdbit\.h): No such|^[‘']to[’'] is not a member of [‘']std::ranges|_BitInt"
    );
    let of_15 = pattern!(r"^flat_(?:map|set): No such|directive #embed");
    let features = [
        (Release::new(13, 0), of_13),
        (Release::new(14, 0), of_14),
        (Release::new(15, 0), of_15),
    ];
    Release::latest_matching(first_error, &features)
}
