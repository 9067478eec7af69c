//! The calls that the page makes.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use grades::marks::Record;
use lms::api::Token;
use model::text::shown;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::files::ClassFiles;
use super::live_marks::LiveMarks;
use super::push::{PushCall, Pusher};
use crate::app::{ClassOutcome, GradedClass, Session};

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "lowercase")]
pub enum Call {
    /// Does nothing. The page checks the proof in the answer before it sends anything private.
    Hello,
    /// Saves the records, and gives what has changed since a version.
    Sync {
        /// Which assignment and marker the page shows, once it shows any.
        course: Option<String>,
        since: u64,
        records: Vec<Record>,
    },
    /// A student's list of files, and their results.
    Student { student: String },
    /// One of their files, as HTML.
    Source { student: String, file: String },
    /// One of their files, as it is.
    File { student: String, file: String },
    /// Grades the class again, and writes its reports.
    Grade,
    /// One of the files for the LMS that `Grade` has listed.
    Upload { index: usize },
    /// Grades the class again, and shows or sends what would change in the LMS.
    Push(PushCall),
}

pub enum Reply {
    Json(String),
    File(Vec<u8>),
}

impl Reply {
    fn json(value: impl Serialize) -> Result<Self> {
        Ok(Self::Json(serde_json::to_string(&value)?))
    }
}

pub struct Api {
    /// Stands for the assignment and the marker.
    course: String,
    marks: Mutex<LiveMarks>,
    /// It has a lock of its own, so that showing a student never waits for a save.
    files: Mutex<Arc<ClassFiles>>,
    /// Held while the class is graded again.
    regrading: Mutex<()>,
    pusher: Pusher,
}

impl Api {
    pub fn new(
        session: Session,
        graded: GradedClass,
        course: String,
        lms_token: Option<Token>,
    ) -> Result<Self> {
        Ok(Self {
            course,
            pusher: Pusher::new(session.options().clone(), lms_token),
            marks: Mutex::new(LiveMarks::new(session)?),
            files: Mutex::new(Arc::new(ClassFiles::new(graded))),
            regrading: Mutex::default(),
        })
    }

    pub fn call(&self, call: Call) -> Result<Reply> {
        let files = Arc::clone(&self.files.lock());
        match call {
            Call::Hello => Reply::json(()),
            Call::Sync {
                course,
                since,
                records,
            } => self.sync(course, since, records),
            Call::Student { student } => Reply::json(files.view(&student)?),
            Call::Source { student, file } => Reply::json(files.listing(&student, &file)?),
            Call::File { student, file } => Ok(Reply::File(files.bytes(&student, &file)?)),
            Call::Grade => self.regrade(),
            Call::Push(call) => self.push(call),
            Call::Upload { index } => {
                let path = files.graded.uploads.get(index).context("no such upload")?;
                let bytes = fs::read(path).with_context(|| format!("cannot read {}", shown(path)));
                Ok(Reply::File(bytes?))
            }
        }
    }

    /// The reply is a pair: whether the records were saved, and the changes.
    fn sync(&self, course: Option<String>, since: u64, records: Vec<Record>) -> Result<Reply> {
        ensure!(
            course.is_none_or(|course| course == self.course),
            "this address now serves another assignment or marker; start the desk as it was"
        );
        let mut marks = self.marks.lock();
        let unsaved = marks.save(records).err().map(|error| format!("{error:#}"));
        let status = json!({ "course": self.course, "unsaved": unsaved });
        let changes = marks.changes_since(since);
        Ok(Reply::Json(format!("[{status},{changes}]")))
    }

    /// The marks are not locked while the class is graded, so marking goes on meanwhile.
    fn regrade(&self) -> Result<Reply> {
        let _alone = self.regrading.lock();
        let job = self.marks.lock().session.regrade_job();
        let files = self.adopt(job()?);

        let graded = &files.graded;
        let students = graded.report.submissions.iter();
        let grades = students.filter_map(|student| student.mark.as_ref()?.grade);
        let uploads: Vec<_> = graded.uploads.iter().map(|path| shown(path)).collect();
        Reply::json(json!({
            "folder": shown(&graded.folder),
            "uploads": uploads,
            "advice": graded.advice,
            "graded": grades.count(),
            "notes": graded.report.notes,
            "lms": self.pusher.lms_name(),
        }))
    }

    fn push(&self, call: PushCall) -> Result<Reply> {
        let connection = match self.pusher.connect(&call)? {
            Ok(connection) => connection,
            Err(question) => return Reply::json(question),
        };
        let _alone = self.regrading.lock();
        let (reply, outcome) = self.pusher.push(call, &connection)?;
        self.adopt(outcome);
        Reply::json(reply)
    }

    fn adopt(&self, outcome: ClassOutcome) -> Arc<ClassFiles> {
        let mut marks = self.marks.lock();
        let files = Arc::new(ClassFiles::new(marks.adopt(outcome)));
        *self.files.lock() = Arc::clone(&files);
        files
    }
}
