//! The parts of Moodle's replies that are used, under its own names.

use jiff::Timestamp;
use serde::Deserialize;

use crate::api::class::{Attempt, RemoteFile};

/// Moodle writes 0 for no time.
pub(super) fn time(seconds: i64) -> Option<Timestamp> {
    Timestamp::from_second(seconds).ok().filter(|_| seconds > 0)
}

#[derive(Deserialize)]
pub(super) struct ModuleReply {
    pub cm: Module,
}

#[derive(Deserialize)]
pub(super) struct Module {
    pub course: u64,
    pub modname: String,
    pub instance: u64,
    /// Only those who may edit the assignment get it.
    pub advancedgrading: Option<Vec<GradingArea>>,
}

#[derive(Deserialize)]
pub(super) struct GradingArea {
    pub method: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Courses {
    pub courses: Vec<Course>,
}

#[derive(Deserialize)]
pub(super) struct Course {
    pub assignments: Vec<Settings>,
}

#[derive(Deserialize)]
pub(super) struct Settings {
    pub id: u64,
    pub cmid: u64,
    pub course: u64,
    pub name: String,
    pub duedate: i64,
    /// The maximum. It is negative for a scale.
    pub grade: f64,
    pub teamsubmission: u8,
    #[serde(default)]
    pub preventsubmissionnotingroup: u8,
    pub blindmarking: u8,
    pub revealidentities: u8,
    pub markingworkflow: u8,
    configs: Vec<Config>,
}

#[derive(Deserialize)]
struct Config {
    plugin: String,
    subtype: String,
    name: String,
    value: Option<String>,
}

impl Settings {
    /// Whether this kind of feedback is switched on.
    pub fn takes(&self, plugin: &str) -> bool {
        self.configs.iter().any(|it| {
            (&*it.subtype, &*it.plugin, &*it.name) == ("assignfeedback", plugin, "enabled")
                && it.value.as_deref() == Some("1")
        })
    }

    pub fn is_blind(&self) -> bool {
        self.blindmarking != 0 && self.revealidentities == 0
    }
}

#[derive(Deserialize)]
pub(super) struct Participant {
    pub id: u64,
    /// Like "Participant 56" under blind marking, except for those who may see through it.
    pub fullname: String,
    pub recordid: Option<i64>,
    pub email: Option<String>,
    pub idnumber: Option<String>,
    pub username: Option<String>,
    pub groupid: Option<u64>,
    pub groupname: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Groups {
    pub groups: Vec<Group>,
}

#[derive(Deserialize)]
pub(super) struct Group {
    pub id: u64,
}

/// A participant's own dates, with any override but without an extension.
#[derive(Deserialize)]
pub(super) struct Dates {
    pub duedate: i64,
}

/// A reply about several assignments, of which we have asked for one.
#[derive(Deserialize)]
pub(super) struct Listing<T> {
    assignments: Vec<Rows<T>>,
    warnings: Vec<Warning>,
}

#[derive(Deserialize)]
struct Rows<T> {
    #[serde(alias = "submissions", alias = "grades", alias = "userflags")]
    rows: Vec<T>,
}

#[derive(Deserialize)]
struct Warning {
    warningcode: String,
}

impl<T> Listing<T> {
    /// A lack of rights is only a warning to Moodle, and must not pass for an empty class.
    pub fn rows(self) -> anyhow::Result<Vec<T>> {
        const NOTHING_FOUND: &str = "3";
        anyhow::ensure!(
            (self.warnings.iter()).all(|warning| warning.warningcode == NOTHING_FOUND),
            "Moodle does not show you the class; use the token of somebody who may grade this assignment"
        );
        let lists = self.assignments.into_iter();
        Ok(lists.flat_map(|list| list.rows).collect())
    }
}

#[derive(Deserialize)]
pub(super) struct Flags {
    pub userid: u64,
    pub extensionduedate: i64,
    pub workflowstate: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Submission {
    /// It is 0 for a group's.
    pub userid: u64,
    pub groupid: u64,
    /// From 0.
    pub attemptnumber: u32,
    pub timemodified: i64,
    pub status: String,
    #[serde(default)]
    plugins: Vec<Plugin>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Plugin {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    fileareas: Vec<FileArea>,
    #[serde(default)]
    editorfields: Vec<EditorField>,
}

#[derive(Clone, Deserialize)]
struct FileArea {
    #[serde(default)]
    files: Vec<File>,
}

#[derive(Clone, Deserialize)]
struct File {
    filepath: String,
    filename: String,
    filesize: u64,
    fileurl: String,
    timemodified: i64,
}

#[derive(Clone, Deserialize)]
struct EditorField {
    text: Option<String>,
}

pub(super) fn files_in(plugins: &[Plugin]) -> Vec<RemoteFile> {
    let plugins = plugins.iter().filter(|plugin| plugin.kind == "file");
    let areas = plugins.flat_map(|plugin| &plugin.fileareas);
    let files = areas.flat_map(|area| &area.files).map(|file| RemoteFile {
        path: format!("{}{}", file.filepath, file.filename),
        size: file.filesize,
        version: file.timemodified.to_string(),
        url: file.fileurl.clone(),
    });
    files.collect()
}

pub(super) fn text_in(plugins: &[Plugin], kind: &str) -> String {
    let plugins = plugins.iter().filter(|plugin| plugin.kind == kind);
    let fields = plugins.flat_map(|plugin| &plugin.editorfields);
    fields.filter_map(|field| field.text.as_deref()).collect()
}

impl Submission {
    /// It is `None` if nothing was handed in.
    pub fn attempt(&self) -> Option<Attempt> {
        let mut attempt = Attempt {
            number: self.attemptnumber.saturating_add(1),
            at: time(self.timemodified),
            files: files_in(&self.plugins),
            typed: Vec::new(),
        };
        if !text_in(&self.plugins, "onlinetext").trim().is_empty() {
            attempt.typed.push("online text".to_owned());
        }
        Some(attempt).filter(|attempt| !attempt.is_empty())
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Grade {
    pub userid: u64,
    pub timemodified: i64,
    /// It is not positive in the row that Moodle makes when somebody merely opens the form.
    grader: Option<i64>,
    /// It is empty or negative for none.
    grade: Option<String>,
}

impl Grade {
    pub fn points(&self) -> Option<f64> {
        let points: f64 = self.grade.as_ref()?.parse().ok()?;
        Some(points).filter(|&points| points >= 0.0)
    }

    pub fn was_saved(&self) -> bool {
        self.points().is_some() || self.grader.is_some_and(|grader| grader > 0)
    }
}

/// All of one student's attempts, and their feedback.
#[derive(Deserialize)]
pub(super) struct Status {
    lastattempt: Option<LastAttempt>,
    pub feedback: Option<Feedback>,
    #[serde(default)]
    pub previousattempts: Vec<PreviousAttempt>,
}

#[derive(Deserialize)]
struct LastAttempt {
    submission: Option<Submission>,
    teamsubmission: Option<Submission>,
}

#[derive(Deserialize)]
pub(super) struct Feedback {
    pub grade: Option<Grade>,
    #[serde(default)]
    pub plugins: Vec<Plugin>,
}

#[derive(Deserialize)]
pub(super) struct PreviousAttempt {
    pub attemptnumber: u32,
    submission: Option<Submission>,
    pub grade: Option<Grade>,
    #[serde(default)]
    pub feedbackplugins: Vec<Plugin>,
}

impl Status {
    /// Those with work, the oldest first.
    pub fn attempts(&self) -> Vec<Attempt> {
        let previous = self.previousattempts.iter();
        let mut all: Vec<_> = previous.filter_map(|it| it.submission.as_ref()).collect();
        if let Some(last) = &self.lastattempt {
            all.extend(last.teamsubmission.as_ref().or(last.submission.as_ref()));
        }
        all.sort_by_key(|submission| submission.attemptnumber);
        all.into_iter().filter_map(Submission::attempt).collect()
    }
}

/// One student's row of the gradebook.
#[derive(Deserialize)]
pub(super) struct Gradebook {
    pub usergrades: Vec<UserGrades>,
}

#[derive(Deserialize)]
pub(super) struct UserGrades {
    pub gradeitems: Vec<GradeItem>,
}

#[derive(Deserialize)]
pub(super) struct GradeItem {
    pub cmid: Option<u64>,
    /// It is 0 for the grade itself, and higher for an outcome.
    pub itemnumber: Option<u32>,
    pub locked: Option<bool>,
    pub gradeislocked: Option<bool>,
    pub gradeisoverridden: Option<bool>,
}
