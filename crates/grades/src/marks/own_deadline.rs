//! One student's deadline: how late a time is, what slip days make up for, and what the rest costs.

use engine::assignment::AttemptChoice;
use engine::assignment::deadline::{AttemptRule, Deadline, Penalty, PercentOf};
use jiff::civil::DateTime;
use model::{ChoiceStamp, Points};

const MINUTES_PER_HOUR: u64 = 60;
const HOURS_PER_DAY: u32 = 24;

/// How late work is, in the started units that its penalty counts. The default is on time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Delay {
    pub days: u32,
    /// Only where the penalty is by the hour.
    pub hours: Option<u32>,
}

/// The assignment's `[deadline]`, with all that the staff have granted one student.
#[derive(Clone, Debug)]
pub struct OwnDeadline {
    pub(super) deadline: Deadline,
    /// With any extension.
    pub(super) due: DateTime,
    /// The slip days that they may spend here.
    pub(super) slip_days: u16,
    pub(super) max_grade: Points,
    /// Which attempt counts by `decisions.toml`.
    pub decided_attempt: Option<AttemptChoice>,
    /// Whether `decisions.toml` says how late the work is.
    pub has_decided_days: bool,
}

impl Delay {
    pub fn is_late(self) -> bool {
        self.days > 0
    }

    pub(super) fn of_days(days: u32, deadline: &Deadline) -> Self {
        let is_hourly = matches!(deadline.penalty, Some(Penalty::PerHour(_)));
        let hours = (is_hourly && days > 0).then(|| days.saturating_mul(HOURS_PER_DAY));
        Self { days, hours }
    }

    /// Both are wall-clock times. A day on which the clocks change counts as one day, but its
    /// hours count as they pass.
    pub(super) fn between(due: DateTime, time: DateTime, deadline: &Deadline) -> Self {
        let [due, time] = [due, time].map(|it| it.date().at(it.hour(), it.minute(), 0, 0));
        let minutes = u64::try_from(time.duration_since(due).as_mins()).unwrap_or(0);
        if minutes <= deadline.grace_minutes.into() {
            return Self::default();
        }
        let days = minutes.div_ceil(MINUTES_PER_HOUR * u64::from(HOURS_PER_DAY));
        let mut delay = Self::of_days(days as u32, deadline);
        if let Some(hours) = &mut delay.hours {
            let instant = |time| deadline.time_zone.to_timestamp(time).unwrap_or_default();
            let passed = instant(time).duration_since(instant(due)).as_mins().max(1);
            *hours = passed.unsigned_abs().div_ceil(MINUTES_PER_HOUR) as u32;
        }
        delay
    }

    fn less(self, days: u16) -> Self {
        let days = u32::from(days);
        if days >= self.days {
            return Self::default();
        }
        Self {
            days: self.days - days,
            hours: (self.hours).map(|hours| hours.saturating_sub(days * HOURS_PER_DAY)),
        }
    }
}

impl OwnDeadline {
    pub fn deadline(&self) -> &Deadline {
        &self.deadline
    }

    /// Which attempt counts. Days that the staff have stated are about the last.
    pub fn attempt(&self) -> AttemptChoice {
        match &self.decided_attempt {
            Some(choice) => choice.clone(),
            None if self.has_decided_days => AttemptChoice::Rule(AttemptRule::Last),
            None => AttemptChoice::Rule(self.deadline.attempt),
        }
    }

    /// Before any slip days.
    pub fn delay_at(&self, time: DateTime) -> Delay {
        Delay::between(self.due, time, &self.deadline)
    }

    /// Whether it is on time, if need be with slip days.
    pub fn is_on_time(&self, time: DateTime) -> bool {
        !self.uncovered(self.delay_at(time)).is_late()
    }

    /// The grade of work with this automatic score, were its manual parts perfect.
    pub fn grade_at(&self, time: DateTime, score: Points, max_score: Points) -> Points {
        let earned = self.max_grade - max_score + score;
        earned - self.penalty(self.delay_at(time), earned)
    }

    /// The fewest that gain all that slip days can.
    pub(super) fn slip_days_for(&self, delay: Delay) -> u16 {
        let needed = u16::try_from(delay.days).unwrap_or(u16::MAX);
        let most = needed.min(self.slip_days);
        if most == needed && self.counts_only_timely_work() {
            return needed;
        }
        let cost = |days| self.cost(delay.less(days), self.max_grade);
        (0..most)
            .find(|&days| cost(days) <= cost(most))
            .unwrap_or(most)
    }

    pub(super) fn counts_only_timely_work(&self) -> bool {
        self.attempt() == AttemptChoice::Rule(AttemptRule::OnTime)
    }

    fn uncovered(&self, delay: Delay) -> Delay {
        delay.less(self.slip_days_for(delay))
    }

    pub(super) fn is_too_late(&self, delay: Delay) -> bool {
        self.is_past_limit(self.uncovered(delay))
    }

    fn is_past_limit(&self, delay: Delay) -> bool {
        let limit = self.deadline.max_days_late;
        limit.is_some_and(|limit| delay.days > limit.into())
    }

    /// After any slip days. It is never more than what was earned.
    pub(super) fn penalty(&self, delay: Delay, earned: Points) -> Points {
        self.cost(self.uncovered(delay), earned)
    }

    fn cost(&self, delay: Delay, earned: Points) -> Points {
        if self.is_past_limit(delay) {
            return earned;
        }
        let base = match self.deadline.percent_of {
            PercentOf::Maximum => self.max_grade,
            PercentOf::Earned => earned,
        };
        let penalty = match self.deadline.penalty {
            None => Points::ZERO,
            Some(Penalty::PerDay(amount)) => amount.of(base) * f64::from(delay.days),
            Some(Penalty::PerHour(amount)) => amount.of(base) * f64::from(delay.hours.unwrap_or(0)),
        };
        let cap = self.deadline.max_penalty.map_or(earned, |cap| cap.of(base));
        // Adding points rounds them, which removes the error of the multiplications.
        Points(penalty.0.min(cap.0).min(earned.0)) + Points::ZERO
    }

    /// Whether the choice among attempts, of which the last came at this time, weighs lateness.
    pub(super) fn choice_weighs_lateness(&self, last_at: DateTime) -> bool {
        let is_weighing = matches!(
            self.attempt(),
            AttemptChoice::Rule(AttemptRule::OnTime | AttemptRule::Best)
        );
        is_weighing && self.delay_at(last_at).is_late()
    }

    /// It is the same for as long as the same attempt would be chosen.
    pub fn choice_stamp(&self, last_at: DateTime) -> ChoiceStamp {
        let delay = self.delay_at(last_at);
        let mut terms = format!("{:?} {}", self.attempt(), self.decided_attempt.is_some());
        if delay.is_late() && !self.has_decided_days {
            terms += &format!(" {} {}", self.due, self.deadline.grace_minutes);
        }
        if self.choice_weighs_lateness(last_at) {
            let slip_days = delay.days.min(self.slip_days.into());
            let rules = &self.deadline;
            let costs = (rules.penalty, rules.max_penalty, rules.max_days_late);
            terms += &format!(" {slip_days} {costs:?} {:?}", rules.percent_of);
        }
        ChoiceStamp {
            last_at,
            terms: model::digest_of(terms).to_hex()[..16].to_owned(),
        }
    }
}
