//! `grade --show-hidden`: lets a class's feedback show the hidden cases.

use std::sync::Arc;

use model::{CaseResult, Excerpt, Report, Verdict};

use crate::assignment::{Assignment, Case};

/// Only this report is changed, so the next one withholds them again. What a checker tells the
/// staff stays theirs.
pub fn release_hidden_cases(report: &mut Report, assignment: &Assignment) {
    for (index, (info, case)) in report.cases.iter_mut().zip(&assignment.cases).enumerate() {
        info.released = case.hidden;
        if could_quote_hidden_tests(case) {
            let students = report.submissions.iter_mut();
            let results = students.filter_map(|student| student.cases.get_mut(index));
            results.for_each(give_back_words);
        }
    }
}

/// Then the judge has kept the words of this visible test for the staff.
fn could_quote_hidden_tests(case: &Case) -> bool {
    case.is_secret() && !case.hidden && !case.is_scored_by_grader()
}

fn give_back_words(result: &mut CaseResult) {
    if result.verdict != Verdict::JudgeError
        && let Some(detail) = result.detail.as_mut().map(Arc::make_mut)
        && let Some(text) = detail.judge_message.take()
    {
        let (headline, more) = text.split_once('\n').unwrap_or((&text, ""));
        result.message = Some(headline.to_owned());
        detail.failure = (!more.is_empty()).then(|| Excerpt {
            text: more.to_owned(),
            cut: false,
        });
    }
}
