//! Ends reviews, as `decisions.toml` and the desk say, and starts those for new work.

use super::journal::{Record, Says, Settlement};
use super::remarks::Remarks;
use super::{Decision, Decisions};
use crate::model::{Cause, Points, Proposal, Status, SubmissionReport};

const DECISIONS: &str = Decisions::FILE_NAME;

/// What the desk has settled for the student's present work.
fn settlements<'a>(student: &SubmissionReport, records: &'a [Record]) -> Vec<&'a Settlement> {
    let present = records.iter().filter(|it| it.work == student.upload_digest);
    let settlements = present.filter_map(|it| match &it.says {
        Some(Says::Review(settlement)) => Some(settlement),
        _ => None,
    });
    settlements.collect()
}

/// Those of `outdated` that no marker has kept for the present work.
pub(super) fn unconfirmed(
    student: &SubmissionReport,
    records: &[Record],
    outdated: &[String],
) -> Vec<String> {
    let all = settlements(student, records);
    let is_open = |value: &&String| !all.iter().any(|it| it.confirms.contains(value));
    outdated.iter().filter(is_open).cloned().collect()
}

/// Ends a review that the desk has settled. Returns how, in words.
pub(super) fn settle_from_desk(
    student: &mut SubmissionReport,
    records: &[Record],
    remarks: &mut Remarks,
) -> Option<String> {
    let mut all = settlements(student, records);
    all.retain(|it| it.cause != Cause::NewWork);
    if student.status != Status::Review {
        if (all.iter()).any(|it| it.score.is_some() && it.score != student.score) {
            let remark = "A score from the desk has no effect, as its review has ended otherwise";
            remarks.add(remark, student);
        }
        return None;
    }
    all.retain(|it| Some(it.cause) == student.review_cause);
    let proposal = student.proposal.clone();
    let proposed = proposal.as_ref().map(|it| it.score);
    let score_of = |it: &Settlement| it.score.or(proposed.filter(|_| it.cause != Cause::Grader));
    let last = *all.last()?;
    if all.iter().any(|it| score_of(it) != score_of(last)) {
        let remark = "Two markers settled a review differently; choose in `autograde mark`";
        remarks.add(remark, student);
        return None;
    }
    let score = score_of(last).filter(|it| (Points::ZERO..=student.max_score).contains(it))?;
    end_review(student, Some(score));
    Some(match (&last.reason, proposal.and_then(|it| it.main)) {
        (Some(reason), _) => format!("the automatic score is set to {score}: {reason}"),
        (None, Some(main)) => format!("the main file is {main}"),
        (None, None) => accepted_although(last.cause),
    })
}

fn accepted_although(cause: Cause) -> String {
    let meaning = cause.meaning();
    format!("the score is accepted as judged, although {meaning}")
}

pub(super) fn end_review(student: &mut SubmissionReport, score: Option<Points>) {
    (student.status, student.score) = (Status::Graded, score);
    (student.review_cause, student.review_reason) = (None, None);
    student.proposal = None;
}

/// Settles a review whose proposal the decision agrees to. Returns what was accepted, in words.
pub(super) fn accept_proposal(
    student: &mut SubmissionReport,
    decision: &Decision,
    remarks: &mut Remarks,
) -> Option<String> {
    let open = student.review_cause.zip(student.proposal.clone());
    let open = open.filter(|(cause, _)| *cause != Cause::Grader);
    let is_open = |cause: Cause| open.as_ref().is_some_and(|(own, _)| *own == cause);
    for &cause in &decision.accept {
        if cause != Cause::NewWork && !is_open(cause) {
            let remark = format!(
                "accept = \"{cause}\" has no effect, as no review with that cause proposes a score"
            );
            remarks.add(remark, student);
        }
    }
    let is_confirmed = decision.accept.contains(&Cause::NewWork);
    let mut words = Vec::from_iter(is_confirmed.then(|| "confirmed for new work".to_owned()));
    if let Some((cause, proposal)) = open {
        if decision.accept.contains(&cause) {
            end_review(student, Some(proposal.score));
            words.push(accepted_although(cause));
        } else if proposal.main.is_some() && proposal.main == decision.main {
            // It was decided after the judging, which tried this very file.
            end_review(student, Some(proposal.score));
        }
    }
    (!words.is_empty()).then(|| words.join("; "))
}

/// Turns a settled student into a review that proposes that settlement.
pub(super) fn hold_back(
    student: &mut SubmissionReport,
    outdated: &[String],
    judged: Option<Points>,
    is_mended: bool,
) {
    // Students read the reason, and a folder's path is the staff's.
    let shown = |value: &'_ String| match value.split(' ').next() {
        Some("folder") => "a mended folder".to_owned(),
        Some("desk") => "marks or comments from the desk".to_owned(),
        _ => value.clone(),
    };
    let mut decided = Vec::from_iter(outdated.iter().map(shown));
    decided.dedup();
    let decided = decided.join(", ");
    let notes = &mut student.staff_notes;
    match judged {
        _ if student.upload_digest.is_none() => {
            notes.push("The download has no work of theirs".to_owned())
        }
        _ if is_mended => notes.push(format!(
            "The mended copy was judged; to judge the new work, take `folder` out of {DECISIONS}"
        )),
        Some(score) => notes.push(format!("As judged, the new work scores {score}")),
        None => {}
    }
    notes.extend((student.review_reason.take()).map(|it| format!("Also for review: {it}")));
    student.proposal = student.score.map(|score| Proposal { score, main: None });
    let reason = format!("the work has changed since this was decided for it: {decided}");
    student.set_aside(Cause::NewWork, &reason);
}
