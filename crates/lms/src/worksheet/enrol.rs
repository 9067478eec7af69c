//! Joins the sheet's roster with the students who handed in work.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use model::{Origin, Points, Report, Status, SubmissionReport};

use super::roster::ROW_PREFIX;
use super::{Enrolment, Roster, RowMatch, Worksheet};
use crate::Lms;

/// What a sheet adds to a class.
pub struct Enrolled<'s> {
    /// For each submission, the rows of all whose work it is. `None` if that is not clear.
    pub rows: Vec<Option<Vec<&'s Enrolment>>>,
    pub remarks: Vec<StudentRemark>,
}

/// Something that the TA should know about one student.
pub struct StudentRemark {
    /// The index in `Report::submissions`.
    pub student: usize,
    pub text: String,
}

impl Worksheet {
    /// Finds each student's rows, and adds a `missing` student for each row that is left over.
    pub fn enrol(&self, report: &mut Report, max_score: Points) -> Result<Enrolled<'_>> {
        let source = Lms::of(report);
        let matches = self.match_rows(source, &report.submissions);
        let absentees = self.unclaimed_rows(&matches);
        ensure!(
            absentees.len() < self.rows().len() || report.submissions.is_empty(),
            "{} lists none of the students who handed in work; download the sheet of this very assignment, with the students' names",
            self.file_name
        );
        let mut remarks = self.remark_on(&mut report.submissions, &matches, source);

        let mut ids = ids_of(&report.submissions);
        for absentee in &absentees {
            if absentee.states_time {
                remarks.push(StudentRemark {
                    student: report.submissions.len(),
                    text: format!(
                        "Not in the download, although {} gives a time of submission",
                        self.file_name
                    ),
                });
            }
            let student = missing_student(absentee, max_score, &mut ids);
            report.submissions.push(student);
        }
        if source == self.lms && source.download.groups_share_ids {
            self.flag_ambiguous_ids(&mut report.submissions, &matches);
        }
        report.notes.extend(self.notes());

        let mut rows: Vec<_> = matches.into_iter().map(rows_of_authors).collect();
        rows.extend(absentees.into_iter().map(|absentee| Some(vec![absentee])));
        Ok(Enrolled { rows, remarks })
    }

    /// Whom the TA may mean by `typed`: those of `students` who have such a row, or else the
    /// person or group that has handed in nothing. The download is from `source`.
    pub fn find(
        &self,
        typed: &str,
        source: &Lms,
        students: &[SubmissionReport],
    ) -> Vec<SubmissionReport> {
        let matches = self.match_rows(source, students);
        let owner_of = |enrolment: &Enrolment| {
            let index = matches
                .iter()
                .position(|found| found.sure_rows().iter().any(|own| own.row == enrolment.row))?;
            Some(students[index].clone())
        };
        let mut ids = ids_of(students);
        let mut found = Vec::new();
        for enrolment in Roster::new(self.rows()).meant_by(typed) {
            let owner = owner_of(enrolment);
            found.push(owner.unwrap_or_else(|| missing_student(enrolment, Points::ZERO, &mut ids)));
        }
        let is_member = |row: &&Enrolment| row.groups.iter().any(|group| group == typed);
        if found.is_empty()
            && let Some(member) = self.rows().iter().find(is_member)
        {
            found.push(owner_of(member).unwrap_or_else(|| SubmissionReport {
                id: typed.to_owned(),
                name: typed.to_owned(),
                ..SubmissionReport::default()
            }));
        }
        found
    }

    /// The rows that no submission matches, even unsurely.
    fn unclaimed_rows(&self, matches: &[RowMatch]) -> Vec<&Enrolment> {
        let claimed = matches.iter().flat_map(candidate_rows);
        let claimed: HashSet<_> = claimed.map(|enrolment| enrolment.row).collect();
        self.rows()
            .iter()
            .filter(|enrolment| !claimed.contains(&enrolment.row))
            .collect()
    }

    /// Also notes a draft on the student's own page for the staff.
    fn remark_on(
        &self,
        students: &mut [SubmissionReport],
        matches: &[RowMatch],
        source: &Lms,
    ) -> Vec<StudentRemark> {
        let graded_rows: usize = matches.iter().map(|found| found.sure_rows().len()).sum();
        let may_lack_members = source == self.lms && graded_rows < self.rows().len();
        let mut remarks = Vec::new();
        for (index, (student, found)) in students.iter_mut().zip(matches).enumerate() {
            let mut remark = |text: String| {
                remarks.push(StudentRemark {
                    student: index,
                    text,
                });
            };
            if let Some(cause) = why_no_grade(found) {
                remark(format!("No grade goes into {}, as {cause}", self.file_name));
            }
            let is_draft = candidate_rows(found).iter().any(|row| row.is_draft);
            if is_draft && student.origin.added.is_none() {
                let text = format!(
                    "Still a draft in {}, never submitted, and graded as it stands",
                    self.lms.name
                );
                student.staff_notes.push(text.clone());
                remark(text);
            }
            if let RowMatch::Own { own, .. } = found
                && may_lack_members
                && self.format.is_named_like_group(student, own)
            {
                remark("Named like a group, but only one student gets the grade; give --groups the list of this assignment's groups".to_owned());
            }
        }
        remarks
    }

    /// Marks the ids under which feedback could reach the wrong person. Some releases of an LMS
    /// read a group's number as a student's, and others the reverse. The `missing` students come
    /// last, and have no match.
    fn flag_ambiguous_ids(&self, students: &mut [SubmissionReport], matches: &[RowMatch]) {
        let is_group = |found: &RowMatch| matches!(found, RowMatch::Group(_));
        let has_groups = matches.iter().any(is_group);
        let student_ids: HashSet<_> = self.rows().iter().map(|row| &row.id).collect();
        for (index, student) in students.iter_mut().enumerate() {
            let found = matches.get(index);
            student.origin.is_worksheet_group = found.is_some_and(is_group);
            student.origin.has_ambiguous_id = match found {
                Some(RowMatch::Group(_)) => student_ids.contains(&student.id),
                Some(RowMatch::Unsure(_)) => true,
                Some(RowMatch::Own { .. }) | None => has_groups,
            };
        }
    }

    /// What the TA should know about the sheet as a whole.
    fn notes(&self) -> Vec<String> {
        let file = &self.file_name;
        let mut notes = Vec::new();
        if self.contents.maximum.is_none() {
            notes.push(format!(
                "{file} states no maximum; check that the LMS's is this assignment's"
            ));
        }
        if self.contents.comment_column.is_none()
            && let Some(advice) = self.format.how_to_get_comment_column()
        {
            notes.push(format!(
                "{file} has no column for feedback; to upload that too, {advice}"
            ));
        }
        if let Some(format) = self.table.unusual_format() {
            notes.push(format!(
                "{file} and its filled copy are {format}; choose that on upload, or save the copy as CSV UTF-8"
            ));
        }
        notes
    }
}

/// The rows that are, or may be, the submission's own.
fn candidate_rows<'m, 's>(found: &'m RowMatch<'s>) -> &'m [&'s Enrolment] {
    match found {
        RowMatch::Unsure(candidates) => candidates,
        sure => sure.sure_rows(),
    }
}

fn rows_of_authors(found: RowMatch<'_>) -> Option<Vec<&Enrolment>> {
    match found {
        RowMatch::Own { own, teammates } => Some([vec![own], teammates].concat()),
        RowMatch::Group(members) => Some(members),
        RowMatch::Unsure(_) => None,
    }
}

fn why_no_grade(found: &RowMatch) -> Option<&'static str> {
    match found {
        RowMatch::Unsure(candidates) if candidates.is_empty() => Some("it has no row for them"),
        RowMatch::Unsure(_) => Some("it is not clear which row is theirs"),
        sure => sure.sure_rows().iter().find_map(|row| row.frozen),
    }
}

fn ids_of(students: &[SubmissionReport]) -> HashSet<String> {
    students.iter().map(|student| student.id.clone()).collect()
}

/// A student who handed in nothing. Their id is added to `taken_ids`.
fn missing_student(
    enrolment: &Enrolment,
    max_score: Points,
    taken_ids: &mut HashSet<String>,
) -> SubmissionReport {
    // A group may have the same number.
    let mut id = enrolment.id.clone();
    while !taken_ids.insert(id.clone()) {
        id.insert_str(0, ROW_PREFIX);
    }
    let name = if enrolment.name.is_empty() {
        id.clone()
    } else {
        enrolment.name.clone()
    };
    SubmissionReport {
        id,
        name,
        status: Status::Missing,
        max_score,
        origin: Origin {
            aliases: enrolment.other_ids.clone(),
            ..Origin::default()
        },
        ..SubmissionReport::default()
    }
}
