//! A mock of Canvas's REST API, which follows its documents and source.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::school::{Comment, School, Student, TEACHER, TOKEN};
use super::server::{Answer, Call};
use super::{DAY, DUE};

/// Canvas may give fewer than were asked for.
const PAGE_SIZE: usize = 2;
/// The course's late policy.
const DEDUCTION_PER_DAY: f64 = 1.0;

pub fn error(status: u16, message: &str) -> Answer {
    Answer::new(status, json!({ "errors": [{ "message": message }] }))
}

pub fn bad_token() -> Answer {
    error(401, "Expired access token.").with("WWW-Authenticate", "Bearer realm=\"canvas-lms\"")
}

pub fn answer(call: &Call, school: &mut School) -> Answer {
    if call.is_for_store {
        return store(call, school);
    }
    if call.bearer.as_deref() != Some(TOKEN) {
        return bad_token();
    }
    let path = call.path.trim_start_matches("/api/v1");
    let path = path.replace("/courses/1/assignments/7", "/assignment");
    let number = |text: &str| text.parse::<u64>().unwrap();
    let students = school.students.iter();
    match (&*call.method, &Vec::from_iter(path.split('/'))[1..]) {
        ("GET", ["work", ..]) => Answer::new(302, "").with("Location", call.store.clone() + &path),
        ("GET", ["assignment"]) => Answer::json(settings(school)),
        ("GET", ["courses", "1", "users"]) => {
            let user = |it: &Student| json!({ "id": it.id, "name": it.name, "email": it.email() });
            page(call, students.map(user).collect())
        }
        ("GET", ["courses", "1", "groups"]) => {
            let group = |id, category| json!({ "id": id, "name": "Team Red", "group_category_id": category });
            page(call, vec![group(8, 2), group(9, 2), group(4, 3)])
        }
        ("GET", ["groups", id, "users"]) => {
            let members = students.filter(|it| it.group == Some(number(id)));
            page(call, members.map(|it| json!({ "id": it.id })).collect())
        }
        ("GET", ["assignment", "submissions"]) => {
            page(call, students.map(|it| submission(call, it)).collect())
        }
        ("GET", ["assignment", "submissions", user]) => {
            Answer::json(submission(call, school.student(number(user))))
        }
        ("PUT", ["assignment", "submissions", user]) => update(call, school, number(user)),
        ("POST", ["assignment", "submissions", _, "comments", "files"]) => Answer::json(json!({
            "upload_url": format!("{}/upload", call.store),
            "upload_params": { "key": school.tick().to_string() },
        })),
        ("GET", ["files", id, "create_success"]) => Answer::json(json!({ "id": number(id) })),
        ("DELETE", ["assignment", "submissions", user, "comments", id]) => {
            let comments = &mut school.student(number(user)).comments;
            comments.retain(|comment| comment.id != number(id));
            Answer::json(json!({}))
        }
        _ => error(404, "The specified resource does not exist."),
    }
}

/// Uploads end in either of the two ways that Canvas documents.
fn store(call: &Call, school: &mut School) -> Answer {
    let Some(file) = &call.file else {
        return match school.file_at(&call.path) {
            Some(file) => Answer::new(200, file.content),
            None => Answer::new(404, "<Error/>"),
        };
    };
    let id: u64 = call.fields["key"].parse().unwrap();
    school.uploads.insert(id, vec![file.clone()]);
    if id.is_multiple_of(2) {
        return Answer::new(201, json!({ "id": id }));
    }
    let location = format!("{}/api/v1/files/{id}/create_success", call.site);
    Answer::new(301, "").with("Location", location)
}

fn page(call: &Call, all: Vec<Value>) -> Answer {
    let start: usize = call.fields.get("page").map_or(0, |it| it.parse().unwrap());
    let end = all.len().min(start + PAGE_SIZE);
    let link = |start, name| format!("<{}{}?page={start}>; rel=\"{name}\"", call.site, call.path);
    let mut links = vec![link(start, "current"), link(0, "first")];
    if end < all.len() {
        links.insert(1, link(end, "next"));
    }
    Answer::json(json!(all[start..end])).with("Link", links.join(","))
}

fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap()
}

fn settings(school: &School) -> Value {
    json!({
        "name": "Sums", "due_at": time(DUE), "points_possible": school.maximum,
        "grading_type": if school.has_rubric { "pass_fail" } else { "points" },
        "group_category_id": school.has_groups.then_some(2),
        "anonymous_grading": school.is_blind,
        "anonymize_students": school.is_blind && !school.is_revealed,
    })
}

fn seconds_late(student: &Student) -> i64 {
    let at = student.attempts.last().map_or(0, |attempt| attempt.at);
    match &*student.state {
        "late" => student.seconds_late,
        "" => (at - student.own_due.unwrap_or(DUE)).max(0),
        _ => 0,
    }
}

/// What the student gets, after the late policy.
pub fn score(student: &Student) -> Option<f64> {
    let days = (seconds_late(student) as f64 / DAY as f64).ceil();
    Some(student.grade? - days * DEDUCTION_PER_DAY)
}

fn submission(call: &Call, student: &Student) -> Value {
    let attempts = student.attempts.iter().enumerate().map(|(index, attempt)| {
        let files = attempt.files.iter().enumerate().map(|(place, file)| {
            let suffix = format!("-{index}.sh").replace("-0", "");
            json!({
                "id": attempt.at + place as i64, "size": file.content.len(),
                "display_name": file.name.replace(".sh", &suffix), "filename": file.name,
                "url": format!("{}/work/{}/{index}/{place}", call.site, student.id),
            })
        });
        json!({
            "attempt": index + 1, "submitted_at": time(attempt.at),
            "submission_type": "online_upload", "attachments": Vec::from_iter(files),
        })
    });
    let history = Vec::from_iter(attempts);
    let comments = student.comments.iter().map(|comment| {
        let files = comment.files.iter();
        let files = Vec::from_iter(files.map(|it| json!({ "id": 1, "display_name": it.name })));
        json!({ "id": comment.id, "author_id": comment.author, "comment": comment.text, "attachments": files })
    });
    let rest = json!({
        "user_id": student.id, "submission_history": history, "group": { "id": student.group },
        "cached_due_date": time(student.own_due.unwrap_or(DUE)), "excused": student.is_frozen,
        "late": seconds_late(student) > 0 || student.state == "late",
        "seconds_late": seconds_late(student),
        "late_policy_status": Some(&student.state).filter(|it| !it.is_empty()),
        "entered_score": student.grade, "score": score(student),
        "points_deducted": student.grade.zip(score(student)).map(|(entered, score)| entered - score),
        "grader_id": student.grade.map(|_| TEACHER),
        "submission_comments": Vec::from_iter(comments),
    });
    let mut all = history.last().cloned().unwrap_or(json!({}));
    (all.as_object_mut().unwrap()).extend(rest.as_object().cloned().unwrap());
    all
}

fn update(call: &Call, school: &mut School, user: u64) -> Answer {
    let field = |name: &str| call.fields.get(name);
    let group = school.student(user).group.filter(|_| school.has_groups);
    for student in &mut school.students {
        if school.drops_grades || !(student.id == user || group.is_some() && student.group == group)
        {
            continue;
        }
        student.grade = field("submission[posted_grade]").map(|it| it.parse().unwrap());
        if let Some(status) = field("submission[late_policy_status]") {
            student.state.clone_from(status);
            student.seconds_late = call.fields["submission[seconds_late_override]"]
                .parse()
                .unwrap();
        }
    }
    if let Some(text) = field("comment[text_comment]") {
        let upload = call.fields["comment[file_ids][]"].parse().unwrap();
        let comment = Comment {
            id: school.tick(),
            author: TEACHER,
            text: text.clone(),
            files: school.uploads[&upload].clone(),
        };
        school.student(user).comments.push(comment);
    }
    Answer::json(submission(call, school.student(user)))
}
