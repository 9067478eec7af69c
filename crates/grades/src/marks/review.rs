//! Settles a student's review as the staff have decided, and reopens it for new work.

use engine::assignment::{Decision, Decisions};
use model::{Cause, Points, Proposal, Status, SubmissionReport};

use super::bindings::Outdated;
use super::ledger::StudentRecords;
use super::record::Settlement;
use super::scheme::MarkingScheme;

/// How the staff's records settle a review. The first of these that applies counts.
enum Resolution {
    /// `decisions.toml` sets the score or the grade, whether or not there is a review.
    Overridden { score: Option<Points> },
    /// `decisions.toml` names the main file that the review proposes. That file has been judged.
    MainConfirmed { score: Points },
    /// Every cause is accepted in `decisions.toml` or at the desk, or a marker has given a score.
    Settled { score: Points, words: String },
    /// The review stays open for the causes that are not `accepted`.
    Open { accepted: Vec<Cause> },
}

/// What a person must look at.
#[derive(Default)]
struct Review<'a> {
    causes: Vec<Cause>,
    /// There is none where the grader is at fault, as that is never a score.
    proposal: Option<&'a Proposal>,
    /// With all extra credit.
    best_score: Points,
}

/// Ends the student's review if the records settle it, or else drops the causes that they accept.
/// Returns what was settled, in words for the student.
pub(super) fn settle_review(
    student: &mut SubmissionReport,
    records: &StudentRecords<'_>,
    scheme: &MarkingScheme,
    remarks: &mut Vec<String>,
) -> Vec<String> {
    let settlements = records.settlements(student.upload_digest.as_deref());
    let mut words = Vec::new();
    if records.accepted_causes().contains(&Cause::NewWork) {
        words.push("confirmed for new work".to_owned());
    }

    let decision = records.decision.as_ref();
    let overridden = decision.and_then(|decision| overridden(student, decision, scheme));
    let review = match overridden {
        Some(_) => Review::default(),
        None => Review::of(student),
    };
    let accepted = review.accepted_among(records.accepted_causes(), remarks);
    let from_file = overridden.or_else(|| review.resolve_by_decision(decision, &accepted));
    let uses_desk = from_file.is_none() && student.status == Status::Review;
    let resolution = match from_file {
        Some(resolution) => Some(resolution),
        None if uses_desk => Some(review.resolve_at_desk(&settlements, accepted, remarks)),
        None => None,
    };
    if let Some(resolution) = resolution {
        words.extend(resolution.apply(student));
    }

    let gives_other_score = |it: &&Settlement| it.score.is_some() && it.score != student.score;
    if !uses_desk && settlements.iter().any(gives_other_score) {
        let remark = "A score from the desk has no effect, as its review has ended otherwise";
        remarks.push(remark.to_owned());
    }
    words
}

fn overridden(
    student: &SubmissionReport,
    decision: &Decision,
    scheme: &MarkingScheme,
) -> Option<Resolution> {
    if !decision.sets_points() {
        return None;
    }
    let mut score = decision.score.or(student.score);
    // Without manual parts, the grade can serve as the score that judging did not give.
    if scheme.manual.is_empty() {
        score = score.or(decision.grade);
    }
    Some(Resolution::Overridden { score })
}

impl<'a> Review<'a> {
    fn of(student: &'a SubmissionReport) -> Self {
        let causes = student.review_causes();
        let proposal = if causes.contains(&Cause::Grader) {
            None
        } else {
            student.proposal.as_ref()
        };
        Self {
            causes,
            proposal,
            best_score: student.best_score(),
        }
    }

    /// Those of `wanted` that can be accepted. There is a remark on each of the others.
    fn accepted_among(&self, wanted: &[Cause], remarks: &mut Vec<String>) -> Vec<Cause> {
        let mut accepted = Vec::new();
        for &cause in wanted.iter().filter(|&&cause| cause != Cause::NewWork) {
            if self.proposal.is_some() && self.causes.contains(&cause) {
                accepted.push(cause);
            } else {
                remarks.push(format!(
                    "accept = \"{cause}\" has no effect, as no review with that cause proposes a score"
                ));
            }
        }
        accepted
    }

    fn resolve_by_decision(
        &self,
        decision: Option<&Decision>,
        accepted: &[Cause],
    ) -> Option<Resolution> {
        let Proposal { score, main, .. } = self.proposal?;
        let score = *score;
        if main.is_some() && decision.is_some_and(|decision| decision.main == *main) {
            Some(Resolution::MainConfirmed { score })
        } else if self.is_covered_by(accepted) {
            let words = self.accepted_in_words();
            Some(Resolution::Settled { score, words })
        } else {
            None
        }
    }

    /// `accepted` are the causes that `decisions.toml` accepts.
    fn resolve_at_desk(
        &self,
        settlements: &[&Settlement],
        mut accepted: Vec<Cause>,
        remarks: &mut Vec<String>,
    ) -> Resolution {
        let mut settlements = settlements.to_vec();
        settlements.retain(|settlement| self.causes.contains(&settlement.cause));
        let Some(latest) = settlements.last() else {
            return Resolution::Open { accepted };
        };
        let score = self.score_of(latest);
        if settlements.iter().all(|it| self.score_of(it) == score) {
            for settlement in &settlements {
                accepted.extend(settlement.settled_causes(&self.causes));
            }
        } else {
            let remark = "Two markers settled a review differently; choose in `autograde mark`";
            remarks.push(remark.to_owned());
        }

        let possible = Points::ZERO..=self.best_score;
        match score {
            Some(score) if possible.contains(&score) && self.is_covered_by(&accepted) => {
                let words = self.settled_in_words(latest, score);
                Resolution::Settled { score, words }
            }
            _ => Resolution::Open { accepted },
        }
    }

    fn score_of(&self, settlement: &Settlement) -> Option<Points> {
        let proposed = self.proposal.map(|proposal| proposal.score);
        settlement.score.or(proposed)
    }

    fn is_covered_by(&self, accepted: &[Cause]) -> bool {
        self.causes.iter().all(|cause| accepted.contains(cause))
    }

    fn settled_in_words(&self, settlement: &Settlement, score: Points) -> String {
        if let Some(reason) = &settlement.reason {
            format!("the automatic score is set to {score}: {reason}")
        } else if let Some(main) = self.proposal.and_then(|proposal| proposal.main.as_ref()) {
            format!("the main file is {main}")
        } else {
            self.accepted_in_words()
        }
    }

    fn accepted_in_words(&self) -> String {
        let meanings: Vec<_> = self.causes.iter().map(|cause| cause.meaning()).collect();
        let meanings = meanings.join(", and ");
        format!("the score is accepted as judged, although {meanings}")
    }
}

impl Resolution {
    /// Returns words for the student, unless the decision's own words say it all.
    fn apply(self, student: &mut SubmissionReport) -> Option<String> {
        let (score, words) = match self {
            Self::Overridden { score } => (score, None),
            Self::MainConfirmed { score } => (Some(score), None),
            Self::Settled { score, words } => (Some(score), Some(words)),
            Self::Open { accepted } => {
                drop_causes(student, &accepted);
                return None;
            }
        };
        student.status = Status::Graded;
        student.score = score;
        student.review_cause = None;
        student.review_reason = None;
        student.proposal = None;
        words
    }
}

/// Leaves a review with those of its causes that nobody has accepted.
fn drop_causes(student: &mut SubmissionReport, accepted: &[Cause]) {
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

/// The review that a student gets when something was decided or marked for other work of theirs.
pub(super) struct NewWork {
    reason: String,
    staff_note: Option<String>,
}

impl NewWork {
    /// `judged` is the student before any decision is applied.
    pub fn of(
        judged: &SubmissionReport,
        decision: Option<&Decision>,
        outdated: &[&Outdated],
    ) -> Option<Self> {
        if outdated.is_empty() {
            return None;
        }
        let mut decided: Vec<_> = outdated.iter().map(|entry| entry.words.as_str()).collect();
        decided.dedup();
        let decided = decided.join(", ");
        Some(Self {
            reason: format!("the work has changed since this was decided for it: {decided}"),
            staff_note: note_on_judging(judged, decision),
        })
    }

    /// The review proposes the score that the student has now, with the decisions applied.
    pub(crate) fn reopen_review(self, student: &mut SubmissionReport) {
        student.staff_notes.extend(self.staff_note);
        if let Some(reason) = student.review_reason.take() {
            let note = format!("Also for review: {reason}");
            student.staff_notes.push(note);
        }
        student.propose([(Cause::NewWork, self.reason)].into(), None);
    }
}

/// Tells the staff how the new work did without their decisions.
fn note_on_judging(judged: &SubmissionReport, decision: Option<&Decision>) -> Option<String> {
    if judged.upload_digest.is_none() {
        return Some("The download has no work of theirs".to_owned());
    }
    if decision.is_some_and(|decision| decision.folder.is_some()) {
        return Some(format!(
            "The corrected copy was judged; to judge the new work, take `folder` out of {}",
            Decisions::FILE_NAME
        ));
    }
    let proposed = judged.proposal.as_ref().map(|proposal| proposal.score);
    let score = judged.score.or(proposed)?;
    let mut note = format!("As judged, the new work scores {score}");
    if let Some(grade) = decision.and_then(|decision| decision.grade) {
        note += &format!(", but accepting it keeps your `grade` of {grade}");
    }
    Some(note)
}
