//! Whose fault a failure is, once no fallback is left. Only the student's leaves no doubt.
//!
//! A fault of the machine never gets here: it has ended the build with an error.

use model::names::has_ending;
use model::text::printable;
use model::{Cause, Doubt, ReviewCondition};

use super::task::{BuildAttempt, BuildTask};
use crate::languages::diagnostics::{defines_twice, is_link_failure};
use crate::languages::{Arrangement, Code, Diagnosis, Evidence, Release, SourceFile};
use crate::toolchain::file_type::{describe_non_text, is_binary, is_compiled};
use crate::toolchain::host::Toolchain;
use crate::toolchain::plan::Compilation;

/// The endings of the project files of Visual Studio, Dev-C++, Code::Blocks, Xcode and Qt Creator.
const PROJECT_ENDINGS: [&str; 7] = ["vcxproj", "vcproj", "sln", "dev", "cbp", "pbxproj", "pro"];

/// None if the failed build is the student's fault.
pub fn doubt_about_build(task: BuildTask<'_>, attempt: &BuildAttempt) -> Option<Doubt> {
    let code = attempt.record.code(task.plan);
    let evidence = attempt
        .record
        .evidence(task.plan, task.compilation, &code, None);
    if let Some(reason) = non_text_source(&evidence) {
        return Some(Cause::Upload.doubt(ReviewCondition::Always, reason));
    }
    if let Some(reason) = newer_release_needed(task.toolchain(), &evidence) {
        return Some(Cause::TooNew.doubt(ReviewCondition::Always, reason));
    }
    let definition = task.language().definition;
    let diagnosis = (definition.failures.diagnose)(&evidence);
    if let Some(limit) = &attempt.run.broken_limit {
        let errors = definition.diagnostics(evidence.output, &task.plan.file_names());
        if !errors.is_empty() && matches!(diagnosis, Diagnosis::Mistake) {
            return None;
        }
        let reason = format!("{limit}; `build_time_limit` and `build_memory_limit` set its limits");
        return Some(Cause::Build.doubt(ReviewCondition::Always, reason));
    }
    if let Some(reason) = wrong_choice_of_files(&task.compilation.arrangement, &evidence) {
        return Some(Cause::Build.doubt(ReviewCondition::Always, reason));
    }
    match diagnosis {
        Diagnosis::Mistake => None,
        Diagnosis::Doubtful(cause, reason) => Some(cause.doubt(ReviewCondition::Always, reason)),
        Diagnosis::Unclear => built_elsewhere(&evidence)
            .map(|reason| Cause::OtherSystem.doubt(ReviewCondition::Always, reason)),
    }
}

/// None if the failed run is the student's fault.
pub(in crate::toolchain) fn doubt_about_run(
    compilation: &Compilation,
    evidence: &Evidence<'_>,
) -> Option<Doubt> {
    let diagnose = compilation.language().definition.failures.diagnose;
    if let Diagnosis::Doubtful(cause, reason) = diagnose(evidence) {
        return Some(cause.doubt(ReviewCondition::UnlessAllPass, reason));
    }
    let reason = newer_release_needed(&compilation.toolchain, evidence)?;
    Some(Cause::TooNew.doubt(ReviewCondition::UnlessAllPass, reason))
}

/// Names a source of the student's that is really a document or a binary.
fn non_text_source(evidence: &Evidence<'_>) -> Option<String> {
    for file in evidence.files.iter().filter(|file| !file.is_staffs()) {
        let is_built =
            file.name == evidence.main || evidence.code.iter().any(|code| code.name == file.name);
        if is_built && let Some(kind) = describe_non_text(&file.path) {
            let name = printable(&file.name);
            return Some(format!(
                "{name} is {kind}, and not source code; hand in the code as plain text"
            ));
        }
    }
    None
}

/// Says so where the code uses what came after the installed release.
fn newer_release_needed(toolchain: &Toolchain, evidence: &Evidence<'_>) -> Option<String> {
    let language = &toolchain.language;
    let needed = (language.definition.failures.release_needed)(evidence)?;
    if toolchain.release() >= needed {
        return None;
    }
    // Where only the major version matters, as for gcc and Java, the minor one is not shown.
    let show = |release: Release| {
        if needed.minor == 0 {
            release.major.to_string()
        } else {
            release.to_string()
        }
    };
    let installed = if toolchain.is_clang() {
        "clang".to_owned()
    } else {
        show(toolchain.release())
    };
    let tool = language.tools().next().unwrap_or(&language.name);
    Some(format!(
        "it needs version {} of `{tool}` or later, \
         and the {installed} that is installed here is too old",
        show(needed)
    ))
}

/// Says so where the planner may have built too few of the files, or too many.
fn wrong_choice_of_files(arrangement: &Arrangement, evidence: &Evidence<'_>) -> Option<String> {
    if arrangement.link_doubt.is_some() && is_link_failure(evidence.output) {
        return arrangement.link_doubt.clone();
    }
    let is_needed = |code: &Code| arrangement.included.contains(&code.name);
    let has_spare_file = evidence.code.len() > 1 && !evidence.code.iter().all(is_needed);
    let reason =
        "two files define the same thing, and it is not clear which belongs to the program";
    (has_spare_file && defines_twice(evidence.output)).then(|| reason.to_owned())
}

/// Says so where the code parses, and something shows that another compiler may have built it.
fn built_elsewhere(evidence: &Evidence<'_>) -> Option<String> {
    let has_foreign_style = evidence.fixes.iter().any(|fix| fix.kind.is_foreign());
    let sign = match evidence
        .files
        .iter()
        .find(|file| shows_another_compiler(file))
    {
        Some(file) => printable(&file.name),
        None if has_foreign_style => "its style".to_owned(),
        None => return None,
    };
    evidence.parses().then(|| {
        format!("it does not build here, but {sign} shows that another compiler may have built it")
    })
}

fn shows_another_compiler(file: &SourceFile) -> bool {
    // A CMakeLists.txt names no compiler, and a program that runs here was built by one like ours.
    let is_foreign_program =
        is_compiled(&file.path) && !is_binary(&file.path) && !has_ending(&file.name, ["o"]);
    !file.is_staffs() && (is_foreign_program || has_ending(&file.name, PROJECT_ENDINGS))
}
