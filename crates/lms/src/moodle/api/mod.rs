//! Moodle's web services, as its mobile app uses them.

mod calls;
mod class;
mod grades;
mod replies;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use url::Url;

use self::calls::Calls;
use self::replies::{Courses, Module, ModuleReply, Settings, time};
use crate::api::class::{Assignment, CommentFormat, Delivery, RemoteFile, Standing, Work};
use crate::api::http::Http;
use crate::api::{Api, Client, Location};
use crate::is_number;

const PAGE: &str = "mod/assign/view.php";

pub(super) const API: Api = Api {
    example_path: "mod/assign/view.php?id=123",
    locate,
    token_help: "Moodle gives one for your user name and password, or else under Preferences, Security keys, for its mobile web service.",
    log_in: Some(calls::log_in),
    connect,
};

struct Moodle {
    calls: Calls,
    settings: Settings,
}

fn locate(url: &Url) -> Option<Location> {
    let site_path = url.path().strip_suffix(PAGE)?;
    let (_, id) = url.query_pairs().find(|(name, _)| name == "id")?;
    (site_path.ends_with('/') && is_number(&id)).then(|| Location {
        site_path: site_path.to_owned(),
        page: format!("{PAGE}?id={id}"),
        ids: vec![id.into_owned()],
    })
}

fn connect(http: Http, ids: &[String]) -> Result<(Box<dyn Client>, Assignment)> {
    let calls = Calls::new(http);
    let arguments = json!({ "cmid": ids.concat() });
    let ModuleReply { cm: module } = calls.read("core_course_get_course_module", &arguments)?;
    ensure!(
        module.modname == "assign",
        "that address is not an assignment's; copy it from the browser"
    );
    let arguments = json!({ "courseids": [module.course], "includenotenrolledcourses": 1 });
    let Courses { courses } = calls.read("mod_assign_get_assignments", &arguments)?;
    let mut all = courses.into_iter().flat_map(|course| course.assignments);
    let Some(settings) = all.find(|settings| settings.id == module.instance) else {
        bail!("Moodle does not show you this assignment; use a teacher's token");
    };
    let assignment = describe(&module, &settings);
    Ok((Box::new(Moodle { calls, settings }), assignment))
}

fn describe(module: &Module, settings: &Settings) -> Assignment {
    let mut methods = module.advancedgrading.iter().flatten();
    let has_rubric = methods.any(|area| area.method.as_ref().is_some_and(|it| !it.is_empty()));
    let mut refusal = None;
    if settings.grade <= 0.0 {
        refusal = Some(
            "this assignment has a scale or no grade in Moodle; set its grade type to \"Point\"",
        );
    } else if has_rubric {
        refusal = Some(
            "this assignment takes its grades from a rubric or marking guide in Moodle; set its grading method to \"Simple direct grading\"",
        );
    }

    let (takes_comments, takes_pages) = (settings.takes("comments"), settings.takes("file"));
    let notes = [
        (
            !takes_pages,
            "No feedback page is sent, as \"Feedback files\" is off in the assignment's settings.",
        ),
        (
            !takes_comments,
            "No comment is sent, as \"Feedback comments\" is off in the assignment's settings.",
        ),
        (
            settings.markingworkflow != 0,
            "Students see a grade once you release it in Moodle's marking workflow. Until then, only the grade can be read back.",
        ),
        (
            settings.is_blind(),
            "The grades reach Moodle's gradebook when you reveal identities, but students can read their feedback before that.",
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies);
    Assignment {
        title: settings.name.clone(),
        due: time(settings.duedate),
        maximum: settings.grade,
        refusal: refusal.map(str::to_owned),
        takes_extra_credit: false,
        comments: takes_comments.then_some(CommentFormat::Html),
        takes_pages,
        grades_groups_whole: false,
        may_hide_rubric: module.advancedgrading.is_none(),
        notes: notes.map(|(_, note)| note.to_owned()).collect(),
    }
}

impl Client for Moodle {
    fn class(&self) -> Result<Vec<Work>> {
        class::read(self)
    }

    fn download(&self, file: &RemoteFile) -> Result<Vec<u8>> {
        self.calls.download(file)
    }

    fn read(&self, users: &[u64]) -> Result<Vec<Standing>> {
        grades::read(self, users)
    }

    fn send(&self, user: u64, before: &Standing, delivery: &Delivery) -> Result<()> {
        grades::send(self, user, before, delivery)
    }
}
