//! Work that `--add` puts into a class. It is graded from a copy in `added-work/`.

mod copy;
mod find;
mod record;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use engine::assignment::Assignment;
use engine::intake::{Class, Upload};
use jiff::civil::DateTime;
use lms::Worksheet;
use model::Added;
use model::log::OrLog;
use model::text::{natural_order, shown};
use tempfile::TempDir;

use self::copy::copy_into;
pub use self::find::find_student;
use self::find::{Student, identity};
use self::record::EarlierWork;
pub use self::record::{ADDED_FOLDER, Addition, StoredAddition, added_paths, withdrawn_ids};
use super::last_report::LastReport;

/// Lays added work over a download.
pub struct WorkAdder<'a> {
    /// The download, with the additions so far.
    class: Class,
    assignment: &'a Assignment,
    worksheet: Option<&'a Worksheet>,
    last_report: Option<&'a LastReport>,
    /// Reads a copy as if it were a whole download.
    read_class: &'a dyn Fn(&Path) -> Result<Class>,
    /// By id, the students who have added work.
    students: BTreeMap<String, StudentAdditions>,
}

struct StudentAdditions {
    /// What the download itself has for the student.
    downloaded: Option<Upload>,
    /// The digests of their added work, the oldest first.
    digests: Vec<String>,
    /// For the staff, on the latest addition.
    note: String,
}

/// How added work relates to the student's other work.
#[derive(Debug, PartialEq, Eq)]
enum Precedence {
    Counts,
    /// The download now has the very same work.
    InDownload,
    /// Somebody else has added other work, and neither knew of the other.
    ConflictsWithAddition,
    /// The download has had new work since this was added.
    ConflictsWithDownload,
}

impl Precedence {
    /// All arguments are digests: of the added work, of the student's work in the download now,
    /// and of the work that older additions brought.
    fn of(added: &str, downloaded: Option<&str>, older: &[String], earlier: &EarlierWork) -> Self {
        let was_unknown = |digest: &String| digest != added && !earlier.added.contains(digest);
        if older.iter().any(was_unknown) {
            Self::ConflictsWithAddition
        } else if downloaded == Some(added) {
            Self::InDownload
        } else if downloaded.is_some() && downloaded != earlier.downloaded.as_deref() {
            Self::ConflictsWithDownload
        } else {
            Self::Counts
        }
    }

    fn note(&self, who: &str, folder: &str) -> String {
        match self {
            Self::Counts => {
                format!("The work of {who} was added with --add; to undo that, delete {folder}")
            }
            Self::InDownload => format!(
                "The download now has the work of {who} that was added; {folder} can be deleted"
            ),
            Self::ConflictsWithAddition => format!(
                "{who} has work in {folder}, and other work that was added apart from it; delete one of the folders, or repeat the --add that counts"
            ),
            Self::ConflictsWithDownload => format!(
                "{who} has new work in the download and added work in {folder}; delete that folder to grade the download's, or repeat the --add"
            ),
        }
    }
}

impl<'a> WorkAdder<'a> {
    pub fn new(
        class: Class,
        assignment: &'a Assignment,
        worksheet: Option<&'a Worksheet>,
        last_report: Option<&'a LastReport>,
        read_class: &'a dyn Fn(&Path) -> Result<Class>,
    ) -> Self {
        Self {
            class,
            assignment,
            worksheet,
            last_report,
            read_class,
            students: BTreeMap::new(),
        }
    }

    /// Puts the addition's work into the class, unless its copy has been deleted.
    pub fn apply(&mut self, addition: &Addition) -> Result<()> {
        if addition.is_withdrawn() {
            tracing::debug!(copy = %addition.copy.display(), "an addition has been undone");
            return Ok(());
        }
        let uploads = match (&addition.owner, addition.students.keys().next()) {
            (Some(name), Some(id)) => vec![self.read_as_work_of(&addition.copy, id, name)?],
            _ => self.read_as_download(&addition.copy).with_context(|| {
                let folder = shown(addition.folder());
                format!("{folder} is from another LMS than the class, or damaged; delete it")
            })?,
        };
        for upload in uploads {
            if let Some(earlier) = addition.students.get(&upload.id) {
                self.replace_work(upload, earlier, addition);
            }
        }
        Ok(())
    }

    fn replace_work(&mut self, mut upload: Upload, earlier: &EarlierWork, addition: &Addition) {
        let id = upload.id.clone();
        let digest = upload.digest();
        let downloaded = self.downloaded(&id).cloned();
        let is_stored = |digest: &str| earlier.downloaded.as_deref() == Some(digest);
        let in_download = downloaded.as_ref().map(|it| it.digest_as_stored(is_stored));
        let mut digests = self.added_digests(&id);

        let precedence = Precedence::of(&digest, in_download.as_deref(), &digests, earlier);
        tracing::debug!(student = id, ?precedence, "added work");
        let note = precedence.note(&identity(&upload).who(), &shown(addition.folder()));
        match precedence {
            Precedence::Counts if addition.owner.is_some() => upload.set_added(Added::ByHand),
            Precedence::Counts => upload.set_added(Added::Download {
                outdated_time: earlier.time,
            }),
            Precedence::InDownload => upload = downloaded.clone().unwrap_or(upload),
            Precedence::ConflictsWithAddition => upload.set_aside(
                "two people have added different work, so it is not clear which counts",
            ),
            Precedence::ConflictsWithDownload => upload.set_aside(
                "the download has new work, and other work was added before, so it is not clear which counts",
            ),
        }

        self.class.uploads.retain(|other| other.id != id);
        self.class.uploads.push(upload);
        digests.push(digest);
        let additions = StudentAdditions {
            downloaded,
            digests,
            note,
        };
        self.students.insert(id, additions);
    }

    /// Copies `path` below `home`, and works out whose work it is: that of `owner`, of the students
    /// in a part of a download (just those of `only`), or of whom it is named after.
    ///
    /// It gives `None` if the class already has that very work. Dropping the folder deletes the
    /// copy.
    pub fn copy(
        &self,
        path: &Path,
        owner: Option<&str>,
        only: &[String],
        home: &Path,
    ) -> Result<Option<(Addition, TempDir)>> {
        let file_name = Upload::from_path(path)?.id;
        let (copy, folder) = copy_into(path, &home.join(ADDED_FOLDER), self.assignment)?;
        let mut addition = Addition {
            copy,
            owner: None,
            students: BTreeMap::new(),
        };
        let uploads = if owner.is_none()
            && let Some(part) = self.read_as_download(&addition.copy)
            && self.is_part_of_class(&part, &file_name)
        {
            self.chosen_among(part, only)?
        } else {
            let Student { id, name } = self.find_owner(owner, &file_name)?;
            let upload = self.read_as_work_of(&addition.copy, &id, &name)?;
            addition.owner = Some(name);
            vec![upload]
        };
        for upload in uploads {
            if self.current(&upload.id).map(Upload::digest) != Some(upload.digest()) {
                let earlier = self.earlier_work(&upload);
                addition.students.insert(upload.id, earlier);
            }
        }
        Ok((!addition.students.is_empty()).then_some((addition, folder)))
    }

    pub fn into_class(self) -> Class {
        let mut class = self.class;
        if !self.students.is_empty() {
            class
                .uploads
                .sort_by(|a, b| natural_order(&a.name, &b.name).then(natural_order(&a.id, &b.id)));
        }
        let notes = self.students.into_values().map(|student| student.note);
        class.notes.extend(notes);
        class
    }

    /// The student's work, with the additions so far.
    fn current(&self, id: &str) -> Option<&Upload> {
        self.class.uploads.iter().find(|upload| upload.id == id)
    }

    /// The student's work without any addition.
    fn downloaded(&self, id: &str) -> Option<&Upload> {
        match self.students.get(id) {
            Some(student) => student.downloaded.as_ref(),
            None => self.current(id),
        }
    }

    fn added_digests(&self, id: &str) -> Vec<String> {
        match self.students.get(id) {
            Some(student) => student.digests.clone(),
            None => Vec::new(),
        }
    }

    /// What `new` will replace.
    fn earlier_work(&self, new: &Upload) -> EarlierWork {
        let already_outdated = match self.current(&new.id).and_then(|it| it.origin.added) {
            Some(Added::Download { outdated_time }) => outdated_time,
            _ => None,
        };
        EarlierWork {
            downloaded: self.downloaded(&new.id).map(Upload::digest),
            time: self.reported_time_of_other_work(new).or(already_outdated),
            added: self.added_digests(&new.id),
        }
    }

    /// The student's time of submission in the last report, unless that had this very work.
    fn reported_time_of_other_work(&self, new: &Upload) -> Option<DateTime> {
        let last = self.last_report?.student(&new.id)?;
        if *last.upload_digest.as_ref()? == new.digest() {
            return None;
        }
        let time = last.mark.as_ref()?.submitted_at?;
        let deadline = self.assignment.deadline.as_ref()?;
        Some(deadline.time_zone.to_datetime(time))
    }

    /// The uploads in a download from the class's LMS, or in one entry of such a download.
    fn read_as_download(&self, copy: &Path) -> Option<Vec<Upload>> {
        let lms = self.class.lms;
        let read = |path: &Path| {
            let part = (self.read_class)(path).or_log("read added work as a download")?;
            (part.lms == lms).then_some(part.uploads)
        };
        // The folder around a single entry is a download of one student.
        let around = match copy.parent() {
            Some(folder) if !lms.is_plain_folder() => read(folder),
            _ => None,
        };
        let mut uploads = around.or_else(|| read(copy))?;
        // A part alone may not show which number is the student's.
        if let Some(id_in_class) = lms.download.id_in_class {
            let class = self.class.uploads.iter();
            let class: Vec<_> = class.map(|other| (&*other.id, &other.origin)).collect();
            for upload in &mut uploads {
                if let Some(id) = id_in_class(&upload.origin, &class) {
                    upload.id = id;
                }
            }
        }
        Some(uploads)
    }

    /// In a plain class, only the names tell a folder of students from one student's folder.
    fn is_part_of_class(&self, part: &[Upload], file_name: &str) -> bool {
        if !self.class.lms.is_plain_folder() {
            return true;
        }
        // A name that fits several students is known too.
        let is_known = |name: &str| !matches!(self.find(name), Ok(None));
        !is_known(file_name) && part.iter().any(|upload| is_known(&upload.id))
    }

    /// Those whom `only` names, or all if it names nobody.
    fn chosen_among(&self, mut uploads: Vec<Upload>, only: &[String]) -> Result<Vec<Upload>> {
        if only.is_empty() {
            return Ok(uploads);
        }
        let mut chosen = Vec::new();
        for typed in only {
            chosen.extend(find_student(
                typed,
                &uploads,
                self.class.lms,
                self.worksheet,
            )?);
        }
        uploads.retain(|upload| chosen.iter().any(|student| student.id == upload.id));
        Ok(uploads)
    }

    /// Reads all of `copy` as one student's work, of which nothing says when it came in.
    fn read_as_work_of(&self, copy: &Path, id: &str, name: &str) -> Result<Upload> {
        let mut upload = Upload::from_path(copy)?;
        upload.id = id.to_owned();
        upload.name = name.to_owned();
        if let Some(current) = self.current(id) {
            upload.name.clone_from(&current.name);
            upload.origin.clone_from(&current.origin);
        }
        upload.origin.submitted_at = None;
        upload.origin.flagged_late = false;
        Ok(upload)
    }

    /// The student whom `--as` names, or else the file's name. Without a worksheet, an unknown
    /// name makes a new student; but a file's name does so only in a plain class.
    fn find_owner(&self, stated: Option<&str>, file_name: &str) -> Result<Student> {
        let typed = stated.unwrap_or(file_name);
        let is_plain = self.class.lms.is_plain_folder();
        let may_be_new =
            self.worksheet.is_none() && (stated.is_some() || is_plain) && !typed.is_empty();
        let as_typed = Student {
            id: typed.to_owned(),
            name: typed.to_owned(),
        };
        match self.find(typed)? {
            // A plain class is known by its folders' names, and not by the worksheet's ids.
            Some(student) if is_plain && self.current(&student.id).is_none() => Ok(as_typed),
            Some(student) => Ok(student),
            None if may_be_new => Ok(as_typed),
            None if stated.is_some() => bail!(
                "{typed:?} is neither in the class nor on the worksheet; give --as an id or a name from there"
            ),
            None => bail!("no student is called {typed:?}; say whose work it is with --as STUDENT"),
        }
    }

    fn find(&self, typed: &str) -> Result<Option<Student>> {
        find_student(typed, &self.class.uploads, self.class.lms, self.worksheet)
    }
}

#[cfg(test)]
mod tests {
    use super::Precedence::*;
    use super::*;

    #[test]
    fn added_work_counts_only_over_what_its_adder_saw() {
        let earlier = EarlierWork {
            downloaded: Some("old".to_owned()),
            time: None,
            added: vec!["seen".to_owned()],
        };
        for (downloaded, older, expected) in [
            (Some("old"), "seen", Counts),
            (None, "added", Counts),
            (Some("added"), "seen", InDownload),
            (Some("newer"), "seen", ConflictsWithDownload),
            (Some("old"), "unseen", ConflictsWithAddition),
            (Some("added"), "unseen", ConflictsWithAddition),
        ] {
            let found = Precedence::of("added", downloaded, &[older.to_owned()], &earlier);
            assert_eq!(found, expected, "{downloaded:?} {older}");
        }
    }
}
