//! Finds the student whom the TA names on the command line.

use anyhow::{Result, ensure};
use engine::intake::Upload;
use lms::{Lms, Worksheet};
use model::SubmissionReport;
use model::text::{folded, listed};

pub struct Student {
    pub id: String,
    pub name: String,
}

/// Looks among those with an upload and those on the worksheet. Fails if `typed` fits several.
pub fn find_student(
    typed: &str,
    uploads: &[Upload],
    lms: &Lms,
    worksheet: Option<&Worksheet>,
) -> Result<Option<Student>> {
    let students: Vec<SubmissionReport> = uploads.iter().map(identity).collect();
    let key = folded(typed);
    let fitting = students.iter().filter(|student| fits(&key, student));
    let mut found: Vec<SubmissionReport> = fitting.cloned().collect();
    // A namesake who has handed in nothing may be the one who is meant.
    if let Some(worksheet) = worksheet {
        for enrolled in worksheet.find(typed, lms, &students) {
            if found.iter().all(|student| student.id != enrolled.id) {
                found.push(enrolled);
            }
        }
    }
    ensure!(
        found.len() <= 1,
        "{typed:?} fits several students: {}; name one as id:ID",
        listed(found.iter().map(SubmissionReport::who))
    );
    Ok(found.pop().map(|student| Student {
        id: student.id,
        name: student.name,
    }))
}

fn fits(folded_key: &str, student: &SubmissionReport) -> bool {
    if let Some(id) = folded_key.strip_prefix("id:") {
        return folded(&student.id) == id;
    }
    [&student.id, &student.name]
        .into_iter()
        .chain(&student.origin.aliases)
        .any(|name| folded(name) == folded_key)
}

/// A report that says only whose the upload is.
pub(super) fn identity(upload: &Upload) -> SubmissionReport {
    SubmissionReport {
        id: upload.id.clone(),
        name: upload.name.clone(),
        origin: upload.origin.clone(),
        ..SubmissionReport::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_student_is_found_by_any_name_that_fits_nobody_else() {
        let folder = tempfile::tempdir().unwrap();
        let uploads = [("11", "aexample"), ("12", "11")].map(|(id, alias)| {
            let mut upload = Upload::from_path(folder.path()).unwrap();
            upload.id = id.to_owned();
            upload.name = "Ada Example".to_owned();
            upload.origin.aliases.push(alias.to_owned());
            upload
        });
        let id_of = |typed| {
            let found = find_student(typed, &uploads, &lms::PLAIN_FOLDER, None);
            found.map(|found| found.map(|student| student.id))
        };
        assert_eq!(id_of("AExample").unwrap().unwrap(), "11");
        assert_eq!(id_of("id:11").unwrap().unwrap(), "11");
        assert_eq!(id_of("bob").unwrap(), None);
        assert!(id_of("11").is_err() && id_of("ada example").is_err());
    }
}
