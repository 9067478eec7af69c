//! Ends reviews, as `decisions.toml` and the desk say, and starts those for new work.

use model::{Cause, Points, Status, SubmissionReport};

use super::bindings::Outdated;
use super::journal::{Record, Says, Settlement};
use super::remarks::Remarks;
use super::{Decision, Decisions};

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
pub(super) fn unconfirmed<'a>(
    student: &SubmissionReport,
    records: &[Record],
    outdated: &'a [Outdated],
) -> Vec<&'a Outdated> {
    let all = settlements(student, records);
    let is_open = |value: &&Outdated| !all.iter().any(|it| it.confirms.contains(&value.key));
    outdated.iter().filter(is_open).collect()
}

/// Ends a review that has a score from the desk, or of which every cause has been accepted, in
/// `decisions.toml` or at the desk. Returns what was settled, in words.
pub(super) fn settle_review(
    student: &mut SubmissionReport,
    decision: Option<&Decision>,
    records: &[Record],
    remarks: &mut Remarks,
) -> Vec<String> {
    let causes = student.review_causes();
    let proposal = student.proposal.clone();
    let proposal = proposal.filter(|_| !causes.contains(&Cause::Grader));
    let (mut accepted, mut words) = (Vec::new(), Vec::new());
    for &cause in decision.iter().flat_map(|decision| &decision.accept) {
        if cause == Cause::NewWork {
            words = vec!["confirmed for new work".to_owned()];
        } else if proposal.is_some() && causes.contains(&cause) {
            accepted.push(cause);
        } else {
            let remark = format!(
                "accept = \"{cause}\" has no effect, as no review with that cause proposes a score"
            );
            remarks.add(remark, student);
        }
    }
    let proposed = proposal.as_ref().map(|proposal| proposal.score);
    let main = proposal.and_then(|proposal| proposal.main);
    let is_complete = |accepted: &[Cause]| causes.iter().all(|cause| accepted.contains(cause));
    if main.is_some() && decision.is_some_and(|decision| decision.main == main) {
        // It was decided after the judging, which tried this very file.
        end_review(student, proposed);
    } else if proposed.is_some() && is_complete(&accepted) {
        end_review(student, proposed);
        words.push(accepted_although(&causes));
    }

    let mut from_desk = settlements(student, records);
    if student.status != Status::Review {
        if (from_desk.iter()).any(|it| it.score.is_some() && it.score != student.score) {
            let remark = "A score from the desk has no effect, as its review has ended otherwise";
            remarks.add(remark, student);
        }
        return words;
    }
    from_desk.retain(|settlement| causes.contains(&settlement.cause));
    let score_of = |settlement: &Settlement| settlement.score.or(proposed);
    if let Some(last) = from_desk.last() {
        if from_desk.iter().any(|it| score_of(it) != score_of(last)) {
            let remark = "Two markers settled a review differently; choose in `autograde mark`";
            remarks.add(remark, student);
        } else {
            for settlement in &from_desk {
                accepted.extend(settlement.settled_of(&causes));
            }
        }
        let range = Points::ZERO..=student.max_score;
        let score = score_of(last).filter(|score| range.contains(score));
        if let Some(score) = score.filter(|_| is_complete(&accepted)) {
            end_review(student, Some(score));
            words.push(match (&last.reason, main) {
                (Some(reason), _) => format!("the automatic score is set to {score}: {reason}"),
                (None, Some(main)) => format!("the main file is {main}"),
                (None, None) => accepted_although(&causes),
            });
            return words;
        }
    }
    keep_open_causes(student, &accepted);
    words
}

/// Leaves a review with those of its causes that nobody has accepted.
fn keep_open_causes(student: &mut SubmissionReport, accepted: &[Cause]) {
    let Some(mut proposal) = student.proposal.clone() else {
        return;
    };
    proposal
        .reasons
        .retain(|cause, _| !accepted.contains(cause));
    if !proposal.reasons.is_empty() {
        student.score = Some(proposal.score);
        student.propose(proposal.reasons, proposal.main);
    }
}

fn accepted_although(causes: &[Cause]) -> String {
    let meanings = Vec::from_iter(causes.iter().map(|cause| cause.meaning())).join(", and ");
    format!("the score is accepted as judged, although {meanings}")
}

pub(super) fn end_review(student: &mut SubmissionReport, score: Option<Points>) {
    (student.status, student.score) = (Status::Graded, score);
    (student.review_cause, student.review_reason) = (None, None);
    student.proposal = None;
}

/// Turns a settled student into a review that proposes that settlement.
pub(super) fn hold_back(
    student: &mut SubmissionReport,
    outdated: &[&Outdated],
    judged: Option<Points>,
    is_mended: bool,
) {
    let mut decided = Vec::from_iter(outdated.iter().map(|value| value.words.as_str()));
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
    let reason = format!("the work has changed since this was decided for it: {decided}");
    student.propose([(Cause::NewWork, reason)].into(), None);
}
