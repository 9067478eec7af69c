//! Canvas's REST API.

mod calls;
mod class;
mod grades;
mod replies;

use std::collections::BTreeMap;

use anyhow::Result;
use model::text::pattern;
use url::Url;

use self::calls::Calls;
use self::replies::{Settings, User};
use crate::api::class::{Assignment, CommentFormat, Delivery, RemoteFile, Standing, Work};
use crate::api::http::Http;
use crate::api::{Api, Client, Location};

pub(super) const API: Api = Api {
    example_path: "courses/12/assignments/345",
    locate,
    token_help: "Canvas makes one under Account, Settings, New Access Token.",
    log_in: None,
    connect,
};

struct Canvas {
    calls: Calls,
    /// Like `courses/12`.
    course_path: String,
    /// Like `courses/12/assignments/345`.
    path: String,
    settings: Settings,
    /// The course's students, by id.
    users: BTreeMap<u64, User>,
}

fn locate(url: &Url) -> Option<Location> {
    let shape = pattern!(r"^/courses/([0-9~]+)/assignments/([0-9~]+)(?:/|$)");
    let found = shape.captures(url.path())?;
    Some(Location {
        site_path: "/".to_owned(),
        page: format!("courses/{}/assignments/{}", &found[1], &found[2]),
        ids: vec![found[1].to_owned(), found[2].to_owned()],
    })
}

fn connect(http: Http, ids: &[String]) -> Result<(Box<dyn Client>, Assignment)> {
    let calls = Calls::new(http);
    let course_path = format!("courses/{}", ids[0]);
    let path = format!("{course_path}/assignments/{}", ids[1]);
    let settings = calls.get(&format!("{path}?override_assignment_dates=false"))?;
    let users: Vec<User> = calls.list(&format!(
        "{course_path}/users?enrollment_type[]=student&enrollment_state[]=active&enrollment_state[]=invited&include[]=email"
    ))?;
    let assignment = describe(&settings);
    let canvas = Canvas {
        calls,
        course_path,
        path,
        settings,
        users: users.into_iter().map(|user| (user.id, user)).collect(),
    };
    Ok((Box::new(canvas), assignment))
}

fn describe(settings: &Settings) -> Assignment {
    let is_on = |setting: Option<bool>| setting == Some(true);
    let mut refusal = None;
    if matches!(&*settings.grading_type, "pass_fail" | "not_graded") {
        refusal = Some(
            "this assignment takes no points in Canvas; set \"Display Grade as\" to \"Points\"",
        );
    } else if is_on(settings.moderated_grading) && !is_on(settings.grades_published) {
        refusal = Some(
            "this assignment is moderated, so Canvas takes only provisional grades; release its grades in Canvas first",
        );
    }
    let mut notes = Vec::new();
    if is_on(settings.post_manually) {
        notes.push("Students see the grades and comments once you post them in Canvas.".to_owned());
    }
    if is_on(settings.use_rubric_for_grading) {
        notes.push(
            "Canvas's rubric stays as it is, and saving it there replaces the grade.".to_owned(),
        );
    }
    Assignment {
        title: settings.name.clone(),
        due: settings.due_at,
        maximum: settings.points_possible.unwrap_or(0.0),
        refusal: refusal.map(str::to_owned),
        takes_extra_credit: true,
        comments: Some(CommentFormat::Text),
        takes_pages: true,
        grades_groups_whole: settings.group_category_id.is_some()
            && !is_on(settings.grade_group_students_individually),
        may_hide_rubric: false,
        notes,
    }
}

impl Client for Canvas {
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
