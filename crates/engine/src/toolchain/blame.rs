//! Whose fault a failure is, once no fallback is left. Only the student's leaves no doubt.

use model::names::has_ending;
use model::text::{head_of, pattern, printable};
use model::{Cause, Doubt, Stands};

use super::doubts::LFS_POINTER;
use super::executable::{is_binary, is_program};
use super::plan::{Compilation, Plan};
use super::workshop::Compiled;
use crate::languages::diagnostics::{defines_twice, is_link_failure};
use crate::languages::{Code, Diagnosis, Evidence, Release, SourceFile};

const PROJECT_ENDINGS: [&str; 7] = ["vcxproj", "vcproj", "sln", "dev", "cbp", "pbxproj", "pro"];
const HEAD_BYTES: u64 = 1024;

/// None if it is the student's. What is the machine's has ended the build with an error before.
pub fn blame(
    plan: &Plan,
    compilation: &Compilation,
    compiled: &Compiled,
    evidence: &Evidence<'_>,
) -> Option<Doubt> {
    let doubt = |cause: Cause, reason: String| Some(cause.doubt(Stands::Always, reason));
    let (definition, output) = (compilation.toolchain.language.definition, evidence.output);
    let is_used = |it: &&SourceFile| {
        !it.is_staffs()
            && (it.name == evidence.main || evidence.code.iter().any(|code| code.name == it.name))
    };
    if let Some((file, kind)) = plan
        .files
        .iter()
        .filter(is_used)
        .find_map(|it| Some((it, real_kind(it)?)))
    {
        let name = printable(&file.name);
        return doubt(
            Cause::Upload,
            format!("{name} is {kind}, and not source code; hand in the code as plain text"),
        );
    }
    if let Some(too_new) = too_new(compilation, evidence, Stands::Always) {
        return Some(too_new);
    }
    let reading = (definition.failures.diagnose)(evidence);
    if let Some(limit) = &compiled.stopped {
        let has_errors = !definition
            .diagnostics(output, &plan.file_names())
            .is_empty();
        let is_plain = has_errors && matches!(reading, Diagnosis::Mistake);
        let reason = format!("{limit}; `build_time_limit` and `build_memory_limit` set its limits");
        return doubt(Cause::Build, reason).filter(|_| !is_plain);
    }
    if let Some(reason) = compilation
        .arranged
        .doubt
        .clone()
        .filter(|_| is_link_failure(output))
    {
        return doubt(Cause::Build, reason);
    }
    let is_needed = |code: &Code| compilation.arranged.included.contains(&code.name);
    if defines_twice(output) && evidence.code.len() > 1 && !evidence.code.iter().all(is_needed) {
        let reason =
            "two files define the same thing, and it is not clear which belongs to the program";
        return doubt(Cause::Build, reason.to_owned());
    }
    match reading {
        Diagnosis::Mistake => None,
        Diagnosis::Doubtful(cause, reason) => doubt(cause, reason),
        Diagnosis::Unclear => {
            let file = plan.files.iter().find(|it| shows_a_build(it));
            let is_foreign = evidence.fixes.iter().any(|fix| fix.trust.doubt().is_some());
            let sign = file.map(|it| printable(&it.name));
            let sign = sign.or_else(|| is_foreign.then(|| "its style".to_owned()))?;
            if !evidence.parses() {
                return None;
            }
            doubt(
                Cause::OtherSystem,
                format!(
                    "it does not build here, but {sign} shows that another compiler may have built it"
                ),
            )
        }
    }
}

pub fn blame_run(compilation: &Compilation, evidence: &Evidence<'_>) -> Option<Doubt> {
    let definition = compilation.toolchain.language.definition;
    match (definition.failures.diagnose)(evidence) {
        Diagnosis::Doubtful(cause, reason) => Some(cause.doubt(Stands::UnlessAllPass, reason)),
        Diagnosis::Mistake | Diagnosis::Unclear => {
            too_new(compilation, evidence, Stands::UnlessAllPass)
        }
    }
}

/// Where the code uses what came after the installed release.
fn too_new(compilation: &Compilation, evidence: &Evidence<'_>, stands: Stands) -> Option<Doubt> {
    let language = &compilation.toolchain.language;
    let needed = (language.definition.failures.release_needed)(evidence)?;
    let installed = Some((evidence.release)()).filter(|&it| it < needed)?;
    let shown = |(major, minor): Release| match needed.1 {
        0 => major.to_string(),
        _ => format!("{major}.{minor}"),
    };
    let tool = language.tools().next().unwrap_or(&language.name);
    let installed = match compilation.toolchain.is_clang {
        true => "clang".to_owned(),
        false => shown(installed),
    };
    let needed = shown(needed);
    Some(Cause::TooNew.doubt(stands, format!("it needs version {needed} of `{tool}` or later, and the {installed} that is installed here is too old")))
}

fn shows_a_build(file: &SourceFile) -> bool {
    // A CMakeLists.txt names no compiler, and a program that runs here was built by one like ours.
    let is_foreign = is_program(&file.path) && !is_binary(&file.path);
    let is_project = has_ending(&file.name, PROJECT_ENDINGS);
    !file.is_staffs() && (is_project || is_foreign && !has_ending(&file.name, ["o"]))
}

/// What a file is, if it is no plain text.
fn real_kind(file: &SourceFile) -> Option<&'static str> {
    let head = head_of(&file.path, HEAD_BYTES).unwrap_or_default();
    let text = String::from_utf8_lossy(&head);
    let starts = [
        ("{\\rtf", "a rich text (RTF) document"),
        (LFS_POINTER, "a Git LFS pointer"),
        ("%PDF", "a PDF document"),
        ("PK\x03\x04", "a Word document or a zip archive"),
    ];
    let by_start = starts.into_iter().find(|it| text.starts_with(it.0));
    by_start.map(|it| it.1).or_else(|| match () {
        _ if is_program(&file.path) => Some("a compiled program"),
        _ if head.contains(&0) => Some("a binary file"),
        _ if pattern!(r"(?i)^\s*<(?:!doctype html|html)").is_match(&text) => Some("a web page"),
        _ => pattern!(r#"^\s*\{\s*"(?:cells|nbformat)""#)
            .is_match(&text)
            .then_some("a Jupyter notebook"),
    })
}
