//! Decides who is to blame where a course's own grader gives no score.

use model::names::base_name;
use model::text::pattern;
use model::{Cause, Doubt, ReviewCondition};
use sandbox::{Ending, Facts, without_scratch_paths};

use crate::assignment::AUTOGRADER_FOLDER;
use crate::languages::traces::frames;
use crate::toolchain::Program;

/// A person must look, unless what the grader `said` shows that the student's code is the cause.
pub fn doubt_unless_students_fault(
    said: &str,
    facts: &Facts,
    program: &Program,
    reason: String,
) -> Option<Doubt> {
    let own_names = Vec::from_iter(program.work.iter().map(|name| base_name(name)));
    // After a broken limit, an earlier error in the student's code need not be the cause.
    let is_plain = facts.stop.is_none() && is_students_fault(said, &own_names);
    (!is_plain).then(|| Cause::Results.doubt(ReviewCondition::Always, reason))
}

/// Whether a grader has died, and not just ended with a status that says that the work has failed.
pub fn has_crashed(said: &str, facts: &Facts) -> bool {
    match facts.ending {
        Ending::Exited(0) => false,
        // A shell has the higher ones for a command that it could not start, or that was killed.
        Ending::Exited(1..126) => !frames(&with_relative_paths(said)).is_empty(),
        _ => true,
    }
}

/// A trace's absolute paths are taken for a library's.
fn with_relative_paths(said: &str) -> String {
    without_scratch_paths(said).replace(&format!("{AUTOGRADER_FOLDER}/"), "")
}

/// That is so if the first compile error, or the innermost line of a trace, is in one of the
/// student's files, and is not about something that this machine may lack.
fn is_students_fault(said: &str, own_names: &[&str]) -> bool {
    let may_be_missing_here = pattern!(
        r"(?i)no such file|file not found|does not exist|no module named|cannot find module|not found$"
    );
    if said.lines().any(|line| may_be_missing_here.is_match(line)) {
        return false;
    }
    let said = with_relative_paths(said);
    let compile_error = pattern!(
        r"(?m)^(?:\[(?:ERROR|javac)\] +)?([^\s:]+):(?:\d+(?::\d+)?: (?:fatal )?error|\[\d+,\d+\] )"
    );
    let file = match compile_error.captures(&said) {
        Some(found) => Some(found[1].to_owned()),
        None => frames(&said).into_iter().next().map(|place| place.file),
    };
    file.is_some_and(|file| own_names.contains(&base_name(&file)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_error_within_the_students_own_file_is_plain() {
        let trace = |file: &str, error: &str| {
            format!(
                "Traceback (most recent call last):\n  File \"/autograder/source/run.py\", line 1, in <module>\n  File \"/autograder/source/{file}\", line 3\n{error}\n"
            )
        };
        for (said, is_plain) in [
            ("bits.c:4:1: error: expected ';'".to_owned(), true),
            ("src/Calc.java:4: error: ';' expected".to_owned(), true),
            ("[ERROR] /w/Calc.java:[4,9] ';' expected".to_owned(), true),
            (trace("calc.py", "SyntaxError: invalid syntax"), true),
            (
                "btest.c:4:1: error: expected ';'\nbits.c:9:1: error: x".to_owned(),
                false,
            ),
            (
                "bits.c:1:10: fatal error: gmp.h: No such file or directory".to_owned(),
                false,
            ),
            (
                trace("calc.py", "ModuleNotFoundError: No module named 'numpy'"),
                false,
            ),
            (trace("helper.py", "KeyError: 'users'"), false),
            (String::new(), false),
        ] {
            let own = ["bits.c", "Calc.java", "calc.py"];
            assert_eq!(is_students_fault(&said, &own), is_plain, "{said}");
        }
    }
}
