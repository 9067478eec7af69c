//! Whether a failure of Java that no fallback has helped is the student's mistake.

use model::names::{base_name, has_ending};
use model::text::pattern;
use model::{Cause, Verdict};

use super::fallbacks::{has_release, has_several_readers};
use crate::languages::code::{Code, has_parent};
use crate::languages::evidence::{Diagnosis, Evidence, Release};

pub fn diagnose(evidence: &Evidence<'_>) -> Diagnosis {
    // A test sets `System.in` itself, so nothing can make that a keyboard.
    if evidence.is_suite
        && evidence.ended_in(Verdict::RuntimeError)
        && evidence.says(pattern!(
            r#"NoSuchElementException|readLine\(\)" is null|parse null string"#
        ))
        && has_several_readers(evidence.code_named_in_errors())
    {
        let reason = "it makes several readers of `System.in`, which works only with a keyboard";
        return Diagnosis::Doubtful(Cause::OtherSystem, reason.to_owned());
    }
    if let Some(package) = missing_library(evidence) {
        let reason =
            format!("it imports {package}, which is neither among its files nor installed here");
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    if let Some(file) = compiled_file_needed(evidence) {
        let reason = format!("it may need {file}, and only sources are built");
        return Diagnosis::Doubtful(Cause::NotInstalled, reason);
    }
    Diagnosis::Mistake
}

fn missing_library<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let import = pattern!(r"error: package ([\w.]{1,80}) does not exist\n\s*import ");
    let package = import.captures(evidence.output)?.get(1)?.as_str();
    // Every JDK has all of `java.`, so such a name is misspelt.
    let top = package.split('.').next()?;
    (strsim::osa_distance(top, "java") > 1 || package.starts_with("javax")).then_some(package)
}

/// A jar or class file that may hold the class which the compiler misses.
fn compiled_file_needed<'a>(evidence: &Evidence<'a>) -> Option<&'a str> {
    let missed = pattern!(r"symbol: +(?:class|variable) ([A-Z]\w*)").captures(evidence.output)?;
    let class_file = format!("{}.class", &missed[1]);
    let mut names = evidence.files.iter().map(|file| file.name.as_str());
    names.find(|name| has_ending(name, ["jar"]) || base_name(name) == class_file)
}

pub fn release_needed(evidence: &Evidence<'_>) -> Option<Release> {
    if has_release(evidence) {
        return None;
    }
    if evidence.run.is_some() {
        // Any other `main` than the classic one builds, but only starts on the newer one.
        let is_refused = evidence.says(pattern!("Error: Main method (?:not found|is not static)"));
        return (is_refused && evidence.has_tokens("void main (")).then_some(Release::new(25, 0));
    }
    let in_output = [
        (
            Release::new(17, 0),
            pattern!(
                r"(?:text blocks|records|switch expressions|sealed classes) are (?:a preview|not supported)"
            ),
        ),
        (
            Release::new(21, 0),
            pattern!(
                r"patterns.* are (?:a preview|not supported)|null in switch|symbol: +method (?:(?:get|add|remove)(?:First|Last)|reversed|repeat)\(.*\n.*location: .*\b(?:\w*List|\w*Set|StringBuilder)\b|method clamp\(.*\n.*class Math"
            ),
        ),
        (
            Release::new(22, 0),
            pattern!(r"'_' is a keyword|unnamed variables"),
        ),
        (
            Release::new(25, 0),
            pattern!(
                r"symbol: +variable IO\n|import module |call to (?:super|this) must be first|(?:unnamed|implicitly declared) classes"
            ),
        ),
    ];
    let needed = if evidence.code.iter().any(has_method_outside_classes) {
        Some(Release::new(25, 0))
    } else if evidence
        .code
        .iter()
        .any(|code| code.has_node("record_pattern"))
    {
        Some(Release::new(21, 0))
    } else {
        None
    };
    let needed = needed.max(Release::latest_matching(evidence.output, &in_output));
    needed.filter(|_| evidence.has_tokens("import module") || evidence.parses())
}

fn has_method_outside_classes(code: &Code) -> bool {
    code.any_node("method_declaration", |method| has_parent(method, "program"))
}
