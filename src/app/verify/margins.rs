//! Measures how far the known solutions are from the time limit.

use std::time::Duration;

use engine::assignment::{Assignment, KnownSolution};
use model::{CaseResult, TimeSpan};

/// A run is stopped at twice its limit, so no larger share can be seen.
const MAX_VISIBLE_SHARE: f64 = 2.0;

#[derive(Default)]
pub struct Margins {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
}

/// A solution's case that comes nearest to its limit, or goes furthest past it.
#[derive(Clone, Copy)]
struct TightestCase<'a> {
    solution: &'a KnownSolution,
    limit: Duration,
    share_of_limit: f64,
}

pub fn measure(
    assignment: &Assignment,
    solutions: &[(KnownSolution, Vec<CaseResult>)],
    is_limit_derived: bool,
) -> Margins {
    let mut tightest: Vec<TightestCase<'_>> = solutions
        .iter()
        .filter_map(|(solution, results)| TightestCase::of(solution, results, assignment))
        .collect();
    tightest.sort_by(|a, b| a.share_of_limit.total_cmp(&b.share_of_limit));
    let wanted = assignment.time_margins;
    let mut margins = Margins::default();

    if let Some(slowest) = tightest.iter().rfind(|case| case.solution.is_accepted()) {
        let name = &slowest.solution.name;
        let margin = 1.0 / slowest.share_of_limit.max(1e-3);
        let origin = if is_limit_derived {
            ", derived from the accepted solutions"
        } else {
            ""
        };
        margins.lines.push(format!(
            "Time limit {}{origin}. The slowest accepted is {name} at {}, a margin of {margin:.1}×.",
            TimeSpan(slowest.limit),
            slowest.time()
        ));
        if margin < wanted.accepted && !is_limit_derived {
            margins.warnings.push(format!(
                "the time limit is less than {}× the time of {name}; a slower machine may fail right work",
                wanted.accepted
            ));
        }
    }

    let quickest_too_slow = tightest
        .iter()
        .find(|case| case.solution.is_too_slow() && case.share_of_limit > 1.0);
    if let Some(quickest) = quickest_too_slow {
        let name = &quickest.solution.name;
        margins.lines.push(format!(
            "The quickest of those too slow is {name}, at {} or more.",
            quickest.time()
        ));
        if quickest.share_of_limit < wanted.too_slow.min(MAX_VISIBLE_SHARE) {
            let warning = format!("{name} is only just too slow; a faster machine may pass it");
            margins.warnings.push(warning);
        }
    }
    margins
}

impl<'a> TightestCase<'a> {
    fn of(
        solution: &'a KnownSolution,
        results: &[CaseResult],
        assignment: &Assignment,
    ) -> Option<Self> {
        let timed = results
            .iter()
            .zip(&assignment.cases)
            .filter_map(|(result, case)| {
                let limit = case.limits.time;
                Some(Self {
                    solution,
                    limit,
                    share_of_limit: result.cpu_ms? / 1000.0 / limit.as_secs_f64(),
                })
            });
        timed.max_by(|a, b| a.share_of_limit.total_cmp(&b.share_of_limit))
    }

    fn time(self) -> TimeSpan {
        TimeSpan(self.limit.mul_f64(self.share_of_limit))
    }
}
