//! A mock of Moodle's web services, which behaves as Moodle 4.5 was seen to.

use serde_json::{Value, json};

use super::DUE;
use super::school::{Comment, File, School, Student, TEACHER, TOKEN};
use super::server::{Answer, Call};

pub const PASSWORD: &str = "a mock password";

pub fn error(code: &str, message: &str) -> Answer {
    Answer::json(json!({ "exception": "moodle_exception", "errorcode": code, "message": message }))
}

pub fn bad_token() -> Answer {
    error("invalidtoken", "Invalid token - token not found")
}

pub fn answer(call: &Call, school: &mut School) -> Answer {
    let field = |name: &str| call.fields.get(name).map_or("", String::as_str);
    if call.path == "/login/token.php" {
        return Answer::json(match field("password") {
            PASSWORD => json!({ "token": TOKEN }),
            _ => json!({ "error": "Invalid login", "errorcode": "invalidlogin" }),
        });
    }
    if !call.is_for_store && ![field("wstoken"), field("token")].contains(&TOKEN) {
        return bad_token();
    }
    match &*call.path {
        "/webservice/rest/server.php" => function(field("wsfunction"), call, school),
        "/webservice/upload.php" => {
            let area = match field("itemid") {
                "0" => school.tick(),
                area => area.parse().unwrap(),
            };
            let files = school.uploads.entry(area).or_default();
            files.extend(call.file.clone());
            Answer::json(json!([{ "itemid": area }]))
        }
        path => match school.file_at(path) {
            Some(file) => Answer::new(200, file.content).with("Content-Disposition", "attachment"),
            None => Answer::new(
                404,
                json!({ "error": "Not found", "errorcode": "filenotfound" }),
            ),
        },
    }
}

fn function(name: &str, call: &Call, school: &mut School) -> Answer {
    let students = school.students.iter();
    let listing =
        |key: &str, rows: Vec<Value>| json!({ "assignments": [{ key: rows }], "warnings": [] });
    Answer::json(match name {
        "core_course_get_course_module" => json!({ "cm": {
            "course": 1, "modname": "assign", "instance": 5,
            "advancedgrading": [{ "method": school.has_rubric.then_some("rubric") }],
        }}),
        "mod_assign_get_assignments" => {
            json!({ "courses": [{ "assignments": [settings(school)] }] })
        }
        "mod_assign_list_participants" => students.map(|it| participant(school, it)).collect(),
        "mod_assign_get_submissions" => {
            let latest = students.filter_map(|it| submissions(call, school, it).pop());
            listing("submissions", latest.collect())
        }
        "mod_assign_get_user_flags" => {
            let flags = |it: &Student| json!({ "userid": it.id, "extensionduedate": 0, "workflowstate": it.state });
            listing("userflags", students.map(flags).collect())
        }
        "mod_assign_get_grades" => listing("grades", students.filter_map(grade).collect()),
        "tool_mobile_call_external_functions" => batch(call, school),
        "mod_assign_save_grade" => save(call, school),
        _ => return error("invalidrecord", "No such function"),
    })
}

fn settings(school: &School) -> Value {
    let config = |plugin, is_on| {
        let value = u8::from(is_on).to_string();
        json!({ "plugin": plugin, "subtype": "assignfeedback", "name": "enabled", "value": value })
    };
    json!({
        "id": 5, "cmid": 7, "course": 1, "name": "Sums", "duedate": DUE, "grade": school.maximum,
        "teamsubmission": u8::from(school.has_groups),
        "blindmarking": u8::from(school.is_blind),
        "revealidentities": u8::from(school.is_revealed),
        "markingworkflow": u8::from(school.has_workflow),
        "configs": [config("comments", true), config("file", school.takes_files)],
    })
}

/// With the names even under blind marking, as somebody who may see through it gets them.
fn participant(school: &School, student: &Student) -> Value {
    let group = student.group.filter(|_| school.has_groups);
    json!({
        "id": student.id, "fullname": student.name, "email": student.email(),
        "recordid": student.id + 50, "groupid": group, "groupname": "Team Red",
    })
}

fn file_plugin(files: &[File], url: &str, time: i64) -> Value {
    let files = files.iter().enumerate().map(|(index, file)| {
        json!({
            "filepath": "/", "filename": file.name, "filesize": file.content.len(),
            "fileurl": format!("{url}/{index}"), "timemodified": time,
        })
    });
    json!({ "type": "file", "fileareas": [{ "files": Vec::from_iter(files) }] })
}

/// A group's work is that of its first member.
fn submissions(call: &Call, school: &School, student: &Student) -> Vec<Value> {
    let (mut holder, mut owner) = (student, (student.id, 0));
    if school.has_groups {
        let mut students = school.students.iter();
        holder = students.find(|it| it.group == student.group).unwrap();
        owner = (0, student.group.unwrap_or(0));
    }
    let attempts = holder.attempts.iter().enumerate().map(|(index, attempt)| {
        let url = format!("{}/work/{}/{index}", call.site, holder.id);
        json!({
            "userid": owner.0, "groupid": owner.1, "attemptnumber": index, "status": "submitted",
            "timemodified": attempt.at, "plugins": [file_plugin(&attempt.files, &url, attempt.at)],
        })
    });
    attempts.collect()
}

fn grade(student: &Student) -> Option<Value> {
    let points = format!("{:.5}", student.grade.unwrap_or(-1.0));
    (student.grade.is_some() || !student.comments.is_empty()).then(|| {
        json!({ "userid": student.id, "grade": points, "grader": TEACHER, "timemodified": student.graded_at })
    })
}

fn status(call: &Call, school: &School, student: &Student) -> Value {
    let mut all = submissions(call, school, student);
    let mut status = json!({ "lastattempt": { "submission": all.pop() } });
    let previous = |it: &Value| json!({ "attemptnumber": it["attemptnumber"], "submission": it });
    status["previousattempts"] = all.iter().map(previous).collect();
    if !school.has_workflow || student.state == "released" {
        let comment = student.comments.first().cloned().unwrap_or_default();
        let url = format!("{}/feedback/{}/0", call.site, student.id);
        status["feedback"] = json!({ "grade": grade(student), "plugins": [
            { "type": "comments", "editorfields": [{ "text": comment.text }] },
            file_plugin(&comment.files, &url, 1),
        ]});
    }
    status
}

fn batch(call: &Call, school: &mut School) -> Value {
    let mut responses = Vec::new();
    let part = |index, name| call.fields.get(&format!("requests[{index}][{name}]"));
    while let Some(function) = part(responses.len(), "function") {
        let arguments = part(responses.len(), "arguments").unwrap();
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let student = school
            .student(arguments["userid"].as_u64().unwrap())
            .clone();
        let data = match &**function {
            "mod_assign_get_participant" => json!({ "duedate": student.own_due.unwrap_or(DUE) }),
            "mod_assign_get_submission_status" => status(call, school, &student),
            _ => json!({ "usergrades": [{ "gradeitems": [
                { "cmid": 7, "itemnumber": 0, "gradeislocked": student.is_frozen },
            ]}]}),
        };
        responses.push(json!({ "error": false, "data": data.to_string() }));
    }
    json!({ "responses": responses })
}

fn save(call: &Call, school: &mut School) -> Value {
    let field = |name: &str| &call.fields[name];
    let points: f64 = field("grade").parse().unwrap();
    let is_kept = !school.drops_grades && points <= school.maximum;
    let area = call.fields.get("plugindata[files_filemanager]");
    let files = area.map(|area| school.uploads[&area.parse().unwrap()].clone());
    let now = school.tick();
    let student = school.student(field("userid").parse().unwrap());
    if is_kept && !student.is_frozen {
        student.grade = Some(points);
    }
    let old = student.comments.pop().unwrap_or_default();
    student.comments.push(Comment {
        text: field("plugindata[assignfeedbackcomments_editor][text]").clone(),
        files: files.unwrap_or(old.files),
        ..Comment::default()
    });
    student.state.clone_from(field("workflowstate"));
    student.graded_at = now;
    Value::Null
}
