//! Chooses which of a student's attempts counts, be they commits or uploads to an LMS.
//!
//! Whether an attempt is better, or changes anything, is found out by judging it. [`Chooser`] is
//! pure: it either chooses, or names the attempts that must be judged first.

use std::collections::HashMap;

use engine::assignment::AttemptChoice;
use engine::assignment::deadline::AttemptRule;
use engine::intake::{Attempt, Moment, Upload};
use grades::marks::{Delay, OwnDeadline};
use jiff::civil::DateTime;
use model::{AttemptKind, Points, TimeDoubt};

/// What judging one attempt has shown.
#[derive(Clone, Debug, Default)]
pub(super) struct Trial {
    /// Its score, or the one that its review proposes.
    pub score: Option<Points>,
    pub is_review: bool,
    /// Whether the grader has failed on it.
    pub is_fault: bool,
    /// Whether it has no code but the starter's, as in the commit that a repository starts with.
    pub is_untouched: bool,
    /// Of the code that its programs were made from.
    pub source_digest: Option<String>,
    /// Of the files that a marker would read.
    pub files_digest: Option<blake3::Hash>,
}

/// The indices of the attempts that must be judged first.
pub(super) struct Needed(pub Vec<usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Choice {
    /// The attempt that the rule picks.
    picked: usize,
    /// The least late one that differs from it in nothing that is graded.
    counted: usize,
    /// A still earlier one with the same sources, whose other files only a person can compare.
    same_sources: Option<usize>,
}

pub(super) struct Chooser<'a> {
    /// The newest first. There are at least two.
    pub attempts: &'a [Attempt],
    pub own: &'a OwnDeadline,
    pub trials: &'a HashMap<usize, Trial>,
    pub max_score: Points,
    pub has_manual_parts: bool,
}

impl Chooser<'_> {
    pub fn choose(&self) -> Result<Choice, Needed> {
        let only = |index| Choice {
            picked: index,
            counted: index,
            same_sources: None,
        };
        let rule = match self.own.attempt() {
            AttemptChoice::Named(typed) => {
                let named = self.attempts.iter().position(|it| it.is_called(&typed));
                return Ok(only(named.unwrap_or(0)));
            }
            AttemptChoice::Rule(rule) => rule,
        };
        let Some(last) = self.dated().next() else {
            return Ok(only(0));
        };
        if last > 0 && self.keeps_undated_work(last)? {
            return Ok(only(0));
        }
        let picked = match rule {
            AttemptRule::Last => last,
            AttemptRule::OnTime => match self.best_of(self.last_on_time())? {
                Some(index) if index != last && !self.trial(index)?.is_untouched => index,
                _ => last,
            },
            AttemptRule::Best => self.best_of(self.dated().collect())?.unwrap_or(last),
        };
        if self.own.has_decided_days {
            return Ok(only(picked));
        }
        self.least_late_alike(only(picked))
    }

    /// Uncommitted work that changes anything counts, and so gets no grade until the staff decide.
    fn keeps_undated_work(&self, last: usize) -> Result<bool, Needed> {
        if self.own.decided_attempt.is_some() || self.own.has_decided_days {
            return Ok(self.own.decided_attempt.is_none());
        }
        Ok(self.likeness(self.trial(last)?, self.trial(0)?) != Likeness::Same)
    }

    fn dated(&self) -> impl Iterator<Item = usize> {
        (0..self.attempts.len()).filter(|&index| self.attempts[index].time.is_some())
    }

    fn on_clock(&self, moment: Moment) -> DateTime {
        moment.in_zone(&self.own.deadline().time_zone)
    }

    fn time(&self, index: usize) -> DateTime {
        let time = self.attempts[index].time;
        time.map_or(DateTime::MAX, |time| self.on_clock(time))
    }

    fn delay(&self, index: usize) -> Delay {
        self.own.delay_at(self.time(index))
    }

    fn replaced_at(&self, index: usize) -> Option<DateTime> {
        Some(self.on_clock(self.attempts[index].replaced_at?))
    }

    /// There is one for each slip day that may be spent, and more if branches were merged later.
    fn last_on_time(&self) -> Vec<usize> {
        let is_on_time = |index: &usize| self.own.is_on_time(self.time(*index));
        self.dated()
            .filter(is_on_time)
            .filter(|&index| self.stood(index))
            .collect()
    }

    /// Whether it was still the newest when the deadline, or a day or an hour of lateness, ended.
    fn stood(&self, index: usize) -> bool {
        let next = self.replaced_at(index).map(|time| self.own.delay_at(time));
        next.is_none_or(|next| next > self.delay(index))
    }

    /// Those that stood, the newest first.
    fn less_late_than(&self, index: usize) -> Vec<usize> {
        let less_late = self
            .dated()
            .filter(|&it| self.delay(it) < self.delay(index));
        less_late.filter(|&earlier| self.stood(earlier)).collect()
    }

    fn trial(&self, index: usize) -> Result<&Trial, Needed> {
        self.trials.get(&index).ok_or_else(|| Needed(vec![index]))
    }

    /// Of equal grades the least late counts, and then the newest. An attempt is not judged if
    /// even full marks could not make it the best.
    fn best_of(&self, mut candidates: Vec<usize>) -> Result<Option<usize>, Needed> {
        let Some(&newest) = candidates.first().filter(|_| candidates.len() > 1) else {
            return Ok(candidates.pop());
        };
        let grade = |index, score| self.own.grade_at(self.time(index), score, self.max_score);
        if self.has_manual_parts {
            // A slip day may have gone into what a person marks.
            let most = |index| grade(index, self.max_score).0;
            candidates.sort_by(|&a, &b| most(b).total_cmp(&most(a)));
        } else {
            candidates.sort_by_key(|&index| self.delay(index));
        }
        let mut best: Option<(usize, Points)> = None;
        let could_win = |index, best: Option<(usize, Points)>| {
            best.is_none_or(|(_, best)| grade(index, self.max_score) > best)
        };
        for (position, &index) in candidates.iter().enumerate() {
            if !could_win(index, best) {
                continue;
            }
            let Some(trial) = self.trials.get(&index) else {
                let mut rest = candidates[position..].to_vec();
                rest.retain(|&index| could_win(index, best));
                return Err(self.next_round(&rest, position));
            };
            if trial.is_fault {
                return Ok(Some(index));
            }
            if let Some(grade) = trial.score.map(|score| grade(index, score))
                && best.is_none_or(|(_, best)| grade > best)
            {
                best = Some((index, grade));
            }
        }
        // A person must look at the newest work, if it may turn out to be the best.
        if could_win(newest, best) && self.trial(newest)?.is_review {
            return Ok(Some(newest));
        }
        Ok(best.map(|(index, _)| index))
    }

    /// Later attempts that change nothing that is graded do not make the work late.
    fn least_late_alike(&self, mut choice: Choice) -> Result<Choice, Needed> {
        let mut earlier = self.less_late_than(choice.picked);
        earlier.sort_by_key(|&index| self.delay(index));
        for (position, &index) in earlier.iter().enumerate() {
            let Some(trial) = self.trials.get(&index) else {
                return Err(self.next_round(&earlier[position..], position));
            };
            match self.likeness(trial, self.trial(choice.picked)?) {
                Likeness::Same => {
                    choice.counted = index;
                    break;
                }
                Likeness::Unclear => choice.same_sources = choice.same_sources.or(Some(index)),
                Likeness::Changed => {}
            }
        }
        Ok(choice)
    }

    /// Each round judges as many as all before it, so that few rounds and few trials are needed.
    fn next_round(&self, candidates: &[usize], judged: usize) -> Needed {
        let open = candidates
            .iter()
            .filter(|index| !self.trials.contains_key(index));
        Needed(open.copied().take(judged.max(1)).collect())
    }

    fn likeness(&self, earlier: &Trial, later: &Trial) -> Likeness {
        let has_same_files =
            earlier.files_digest.is_some() && earlier.files_digest == later.files_digest;
        let has_same_sources =
            earlier.source_digest.is_some() && earlier.source_digest == later.source_digest;
        if !has_same_files && !has_same_sources {
            Likeness::Changed
        } else if earlier.is_review || later.is_review {
            if has_same_files {
                Likeness::Same
            } else {
                Likeness::Unclear
            }
        } else if earlier.score < later.score {
            Likeness::Changed
        } else if self.has_manual_parts && !has_same_files {
            Likeness::Unclear
        } else {
            Likeness::Same
        }
    }

    /// The work that counts, with its time and a note on the choice.
    pub fn apply(&self, choice: Choice, upload: &Upload) -> Upload {
        let zone = &self.own.deadline().time_zone;
        let counted = &self.attempts[choice.counted];
        let files_of = |index| self.trials.get(&index).map(|trial| trial.files_digest);
        // An LMS's upload is known by all its attempts, and marks are bound to that.
        let is_repeated_upload = counted.kind == AttemptKind::Upload
            && files_of(choice.picked) == files_of(choice.counted);
        let judged = if is_repeated_upload {
            choice.picked
        } else {
            choice.counted
        };
        let mut chosen = upload.as_of(&self.attempts[judged], zone);
        chosen.date_by(counted, Some(zone));

        let origin = &mut chosen.origin;
        origin.sources_submitted_at = choice.same_sources.map(|index| self.time(index));
        if counted.time.is_some() {
            let earlier = self.less_late_than(choice.counted).into_iter();
            origin.earlier_attempts = earlier.map(|index| self.time(index)).collect();
        }
        if let (Some(attempt), Some(last)) = (&mut origin.attempt, self.dated().next()) {
            attempt.choice = Some(self.own.choice_stamp(self.time(last)));
            if self.attempts[last].doubt == Some(TimeDoubt::ImplausibleDate) {
                attempt.doubt = Some(TimeDoubt::ImplausibleDate);
            }
        }
        chosen
            .notes
            .extend(note_on(&chosen, self.reason_for(choice)));
        chosen
    }

    fn reason_for(&self, choice: Choice) -> Option<&'static str> {
        let last = self.dated().next().unwrap_or(0);
        Some(match self.own.attempt() {
            _ if choice.counted <= last => return None,
            _ if choice.picked == last => "later ones change nothing that is graded",
            AttemptChoice::Rule(AttemptRule::OnTime) if !self.own.is_on_time(self.time(last)) => {
                "later changes were not on time"
            }
            AttemptChoice::Rule(AttemptRule::OnTime) => "a slip day would gain nothing",
            AttemptChoice::Rule(AttemptRule::Best) => "no other gives a better grade",
            _ => "the staff have chosen it",
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    Same,
    /// The sources are the same, and a person must say whether the other files matter.
    Unclear,
    Changed,
}

/// Tells the student what counts. The last upload to an LMS needs no note.
pub(super) fn note_on(upload: &Upload, reason: Option<&str>) -> Option<String> {
    let attempt = upload.origin.attempt.as_ref()?;
    let mut note = match attempt.kind {
        AttemptKind::Uncommitted => {
            return Some(
                "The files are graded as they stand, with changes that are in no commit".into(),
            );
        }
        AttemptKind::Commit => format!("Commit {:.1$}", attempt.label, model::SHORT_COMMIT_ID),
        AttemptKind::Upload => reason.map(|_| format!("Attempt {}", attempt.label))?,
    };
    if let Some(time) = upload.origin.submitted_at {
        note += &format!(" of {}", time.strftime("%Y-%m-%d %H:%M"));
    }
    Some(match reason {
        Some(reason) => format!("{note} counts, as {reason}"),
        None => format!("{note} counts"),
    })
}
