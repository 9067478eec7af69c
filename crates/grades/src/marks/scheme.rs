//! What a grade is made up of.

use engine::assignment::Assignment;
use engine::assignment::marks::{Deadline, ManualItem};
use model::Points;

/// The settings of an assignment that marking depends on.
#[derive(Clone, Debug)]
pub struct MarkingScheme {
    /// The most that the automatic part gives.
    pub max_score: Points,
    /// The parts that a person marks.
    pub manual: Vec<ManualItem>,
    pub deadline: Option<Deadline>,
}

impl MarkingScheme {
    pub fn of(assignment: &Assignment) -> Self {
        Self {
            max_score: assignment.max_score(),
            manual: assignment.manual.clone(),
            deadline: assignment.deadline.clone(),
        }
    }

    pub fn max_grade(&self) -> Points {
        self.max_score + self.manual.iter().map(|part| part.points).sum()
    }
}
