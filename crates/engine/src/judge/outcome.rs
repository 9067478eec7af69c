//! How one case went, before it is scored.

use std::sync::Arc;

use model::{Detail, Doubt, Place, Usage, Verdict};
use sandbox::Denial;
use serde::{Deserialize, Serialize};

use super::CellError;
use super::fallback::{FallbackProgram, FallbacksUsed};
use crate::assignment::{Case, Partial, Protocol};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judged {
    pub verdict: Verdict,
    pub partial: Option<Partial>,
    pub message: Option<String>,
    /// Without a runtime's baseline.
    pub usage: Option<Usage>,
    pub detail: Option<Arc<Detail>>,
    /// Of a finished program's output, where students also hand one in.
    pub lines_digest: Option<[u8; 16]>,
    /// Why the failure may not be the student's, or the pass not earned.
    pub doubt: Option<Doubt>,
    /// Those that trying fallbacks has raised, the latest first. They stand beside the run's own.
    pub fallback_doubts: Vec<Doubt>,
    /// What its run was denied, apart from trespasses and what the runtime always is.
    #[serde(skip)]
    pub denials: Vec<Denial>,
    /// Whether the reference's denials were set against those. Another reference may excuse less.
    #[serde(skip)]
    pub rests_on_reference: bool,
    /// Each follows "the program" in a sentence.
    pub staff_notes: Vec<String>,
    /// The trace of a crash, the innermost first.
    pub frames: Vec<Place>,
    /// The first errors of a notebook's cells, whatever the verdict.
    pub cell_errors: Vec<CellError>,
    /// Whether a wrong output is right but for what is not ASCII.
    #[serde(skip)]
    pub differs_only_in_letters: bool,
    /// Where a fallback has made a difference.
    pub fallbacks_used: Option<FallbacksUsed>,
    /// Where it is a fallback that has earned something.
    #[serde(skip)]
    pub earned_by: Option<FallbackProgram>,
}

impl Judged {
    pub fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            partial: None,
            message: None,
            usage: None,
            detail: None,
            lines_digest: None,
            doubt: None,
            fallback_doubts: Vec::new(),
            denials: Vec::new(),
            rests_on_reference: false,
            staff_notes: Vec::new(),
            frames: Vec::new(),
            cell_errors: Vec::new(),
            differs_only_in_letters: false,
            fallbacks_used: None,
            earned_by: None,
        }
    }

    pub(crate) fn saying(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            message: Some(message.into()),
            ..Self::new(verdict)
        }
    }

    /// Students read the message, so the checker's own words go to the staff alone.
    pub(super) fn judge_error(message: impl Into<String>, for_staff: Option<String>) -> Self {
        let mut judged = Self::saying(Verdict::JudgeError, message);
        if for_staff.is_some() {
            judged.detail_mut().judge_message = for_staff;
        }
        judged
    }

    /// testlib's partial scores are not its `ok`, so one that falls short is a wrong answer. That
    /// depends on the case's points, which is why a stored result does not hold it.
    pub fn weighed_for(mut self, case: &Case) -> Self {
        let is_testlib = case
            .judging
            .validators()
            .any(|validator| validator.protocol == Protocol::Testlib);
        if is_testlib && self.verdict.passed() && self.share_of(case) < 1.0 - 1e-6 {
            self.verdict = Verdict::WrongAnswer;
        }
        self
    }

    /// Whether it is a pass or the student's own failure, and so holds on any other day. What a
    /// fallback has earned does not, as it depends on how that program does on the other cases.
    pub fn is_final(&self) -> bool {
        self.verdict != Verdict::JudgeError
            && self.doubts().next().is_none()
            && self.earned_by.is_none()
            && !self.rests_on_reference
    }

    pub(crate) fn doubts(&self) -> impl Iterator<Item = &Doubt> {
        self.fallback_doubts.iter().chain(&self.doubt)
    }

    pub(crate) fn earns_something(&self, case: &Case) -> bool {
        self.verdict.passed() || self.share_of(case) > 0.0
    }

    /// How much of the case's worth the output earns, from 0 to 1.
    pub fn share_of(&self, case: &Case) -> f64 {
        match self.partial {
            Some(Partial::Share(share)) => share.min(1.0),
            Some(Partial::Points(points)) => (points / case.max_score.0).min(1.0),
            Some(Partial::Score { score, out_of }) if out_of > 0.0 => {
                (score / out_of).clamp(0.0, 1.0)
            }
            Some(Partial::Score { .. }) | None => f64::from(u8::from(self.verdict.passed())),
        }
    }

    pub fn detail_mut(&mut self) -> &mut Detail {
        Arc::make_mut(self.detail.get_or_insert_default())
    }

    /// The message, with any words that are for the staff.
    pub fn told_to_staff(&self) -> String {
        let for_staff = self
            .detail
            .as_ref()
            .and_then(|detail| detail.judge_message.as_deref());
        let parts: Vec<&str> = self
            .message
            .as_deref()
            .into_iter()
            .chain(for_staff)
            .collect();
        parts.join(": ")
    }
}
