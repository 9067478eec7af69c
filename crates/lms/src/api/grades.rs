//! Ties the final grades of a report to the students of the LMS.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use model::{Member, Origin, Points, Report, Status, SubmissionReport};

use super::class::{Assignment, CommentFormat, Student, Work};
use super::plan::{Held, HoldKind};
use super::short_digest;
use crate::worksheet::{SAME_MAXIMUM_WITHIN, comment};

const SEE_THE_PAGE: &str = "The details are in the feedback file.";

/// A class that has just been graded. The lists are in the order of its submissions.
pub struct FinalGrades<'a> {
    pub report: &'a Report,
    /// Each student's own feedback page.
    pub pages: Vec<PathBuf>,
    /// Whether lateness is in their grade, so that the LMS must deduct nothing.
    pub counts_lateness: Vec<bool>,
    pub max_grade: Points,
    /// Whether the class is `pulled/`.
    pub is_pulled: bool,
}

pub(super) fn final_grade(student: &SubmissionReport) -> Option<Points> {
    let grade = student.mark.as_ref()?.grade;
    grade.filter(|_| student.status == Status::Graded)
}

/// What a grade is multiplied by to fit the LMS's maximum.
pub(super) fn scale_factor(assignment: &Assignment, ours: Points, may_scale: bool) -> Result<f64> {
    let theirs = assignment.maximum;
    if (theirs - ours.0).abs() <= SAME_MAXIMUM_WITHIN {
        return Ok(1.0);
    }
    ensure!(
        theirs > 0.0 && ours.0 > 0.0,
        "grades out of {ours} cannot be scaled to the LMS's maximum of {theirs}; give both some points"
    );
    ensure!(
        may_scale,
        "the LMS's maximum is {theirs}, but this assignment's is {ours}; change one of them, or scale the grades with --scale"
    );
    Ok(theirs / ours.0)
}

/// Stands for what a student's page says. Each run measures other times, and a page that differs
/// only in those is not worth a notification.
pub(super) fn digest_of_page(redacted: &Report, own: &SubmissionReport) -> String {
    let mut submissions = redacted.submissions.clone();
    for submission in &mut submissions {
        submission.origin = Origin::default();
        for case in &mut submission.cases {
            (case.cpu_ms, case.wall_ms, case.memory_kib) = (None, None, None);
        }
    }
    let content = (
        &redacted.title,
        &redacted.cases,
        submissions,
        &own.upload_digest,
    );
    short_digest(serde_json::json!(content).to_string())
}

/// The comment for a student. What somebody typed around the `old` one's generated part is kept.
pub(super) fn comment_for(assignment: &Assignment, own: &SubmissionReport, old: &str) -> String {
    let Some(format) = assignment.comments else {
        return String::new();
    };
    let mut lines = Vec::new();
    if !assignment.takes_pages {
        lines.extend(comment::result_lines(own));
    }
    lines.extend(comment::marker_lines(own));
    if assignment.takes_pages {
        lines.push(SEE_THE_PAGE.to_owned());
    }
    let typed = comment::typed_part(old);
    match format {
        CommentFormat::Html => typed + &comment::generated_part(&lines),
        CommentFormat::Text => {
            let text = format!("{typed}\n{}", comment::generated_text(&lines));
            text.trim().to_owned()
        }
    }
}

/// The students who get one submission's grade.
pub(super) type Recipients<'a> = Result<Vec<&'a Student>, Held>;

/// The class as the LMS has it now.
pub(super) struct Roll<'a> {
    works: HashMap<&'a str, &'a Work>,
    /// By each of their ids, in lower case.
    students: HashMap<String, Vec<(&'a Student, &'a Work)>>,
}

impl<'a> Roll<'a> {
    pub fn new(works: &'a [Work]) -> Self {
        let mut students = HashMap::<_, Vec<_>>::new();
        for work in works {
            for student in &work.students {
                for id in student.member.iter().flat_map(|member| &member.ids) {
                    let known = students.entry(id.to_lowercase()).or_default();
                    known.push((student, work));
                }
            }
        }
        let works = works.iter().map(|work| (work.id.as_str(), work)).collect();
        Self { works, students }
    }

    /// For a submission that was pulled. `pulled` has the stamp of each work at that time.
    pub fn by_id(
        &self,
        own: &SubmissionReport,
        pulled: &BTreeMap<String, String>,
        due: Option<Timestamp>,
    ) -> Recipients<'a> {
        let Some(work) = self.works.get(own.id.as_str()) else {
            return Err(Held::of(own, HoldKind::Frozen, "is not in the LMS's class"));
        };
        if pulled.get(&work.id) != Some(&work.stamp(due)) {
            let why = "has other work, members or another due date in the LMS now; pull again";
            return Err(Held::of(own, HoldKind::Unsure, why));
        }
        Ok(work.students.iter().collect())
    }

    /// For a submission from elsewhere, such as a repository. A name is never enough.
    pub fn by_members(&self, own: &SubmissionReport, groups_are_whole: bool) -> Recipients<'a> {
        let unsure = |why: &str| Held::of(own, HoldKind::Unsure, why);
        let mut found = Vec::new();
        for member in &own.origin.members {
            found.push(self.find(member).map_err(|why| unsure(&why))?);
        }
        let Some(&(_, group)) = found.first() else {
            return Err(unsure(
                "has no e-mail address or student number; list them in the roster of course.toml",
            ));
        };
        let is_that_group = found.len() == group.students.len()
            && found.iter().all(|(_, work)| work.id == group.id);
        if groups_are_whole && !is_that_group {
            return Err(unsure("has other members than its group in the LMS"));
        }
        Ok(found.into_iter().map(|(student, _)| student).collect())
    }

    fn find(&self, member: &Member) -> Result<(&'a Student, &'a Work), String> {
        let ids = member.ids.iter();
        let fits = ids.filter_map(|id| self.students.get(&id.to_lowercase()));
        let fits: Vec<_> = fits.flatten().copied().collect();
        match fits.first() {
            Some(&first) if fits.iter().all(|fit| fit.0.user == first.0.user) => Ok(first),
            Some(_) => Err(format!("has {}, who fits several students", member.name)),
            None => Err(format!(
                "has {}, whose e-mail address and number the LMS does not show",
                member.name
            )),
        }
    }
}
