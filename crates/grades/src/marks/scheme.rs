//! What a grade is made up of.

use engine::assignment::Assignment;
use engine::assignment::deadline::Deadline;
use engine::assignment::marks::ManualItem;
use model::Points;

use super::course::CourseContext;

/// The settings of an assignment that marking depends on.
#[derive(Clone, Debug)]
pub struct MarkingScheme {
    /// The most that the automatic part gives.
    pub max_score: Points,
    /// The parts that a person marks.
    pub manual: Vec<ManualItem>,
    pub deadline: Option<Deadline>,
    pub course: Option<CourseContext>,
}

impl MarkingScheme {
    pub fn of(assignment: &Assignment, course: Option<CourseContext>) -> Self {
        Self {
            max_score: assignment.max_score(),
            manual: assignment.manual.clone(),
            deadline: assignment.deadline.clone(),
            course,
        }
    }

    pub fn max_grade(&self) -> Points {
        self.max_score + self.manual.iter().map(|part| part.points).sum()
    }
}
