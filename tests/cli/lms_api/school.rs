//! What a mock LMS holds. Tests read and change it directly, as a teacher or a student would.

use std::collections::HashMap;

pub const TOKEN: &str = "mock7token7of7the7teacher";
pub const TEACHER: u64 = 99;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Moodle,
    Canvas,
}

#[derive(Clone)]
pub struct School {
    pub kind: Kind,
    pub students: Vec<Student>,
    pub maximum: f64,
    pub has_groups: bool,
    pub is_blind: bool,
    /// Whether blind marking has ended.
    pub is_revealed: bool,
    pub has_rubric: bool,
    pub has_workflow: bool,
    pub takes_files: bool,
    /// Grades are accepted with no error, and not saved.
    pub drops_grades: bool,
    /// By the number of a draft area or of an upload.
    pub uploads: HashMap<u64, Vec<File>>,
    /// Counts up, for ids and times.
    pub clock: u64,
}

#[derive(Clone, Default)]
pub struct Student {
    pub id: u64,
    pub name: String,
    pub group: Option<u64>,
    pub attempts: Vec<Attempt>,
    pub own_due: Option<i64>,
    pub grade: Option<f64>,
    pub graded_at: u64,
    /// Moodle has at most one.
    pub comments: Vec<Comment>,
    /// Excused in Canvas, and locked in Moodle's gradebook.
    pub is_frozen: bool,
    /// Moodle's state of the marking workflow, or Canvas's status for the late policy.
    pub state: String,
    pub seconds_late: i64,
}

#[derive(Clone)]
pub struct Attempt {
    pub at: i64,
    pub files: Vec<File>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub name: String,
    pub content: String,
}

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: u64,
    pub author: u64,
    pub text: String,
    pub files: Vec<File>,
}

pub fn file(name: &str, content: &str) -> File {
    File {
        name: name.to_owned(),
        content: content.to_owned(),
    }
}

impl Student {
    pub fn new(id: u64, name: &str) -> Self {
        Self {
            id,
            name: name.to_owned(),
            ..Self::default()
        }
    }

    pub fn hand_in(&mut self, at: i64, script: &str) {
        let files = vec![file("main.sh", script)];
        self.attempts.push(Attempt { at, files });
    }

    pub fn email(&self) -> String {
        let first_name = self.name.split(' ').next().unwrap();
        format!("{}@example.org", first_name.to_lowercase())
    }

    /// The only comment, which has one file.
    #[track_caller]
    pub fn feedback(&self) -> (&str, &str) {
        assert_eq!(self.comments.len(), 1, "{:?}", self.comments);
        let comment = &self.comments[0];
        assert_eq!(comment.files.len(), 1);
        (&comment.text, &comment.files[0].content)
    }
}

impl School {
    pub fn new(kind: Kind, students: Vec<Student>) -> Self {
        Self {
            kind,
            students,
            maximum: 10.0,
            has_groups: false,
            is_blind: false,
            is_revealed: false,
            has_rubric: false,
            has_workflow: false,
            takes_files: true,
            drops_grades: false,
            uploads: HashMap::new(),
            clock: 1000,
        }
    }

    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub fn student(&mut self, id: u64) -> &mut Student {
        self.students.iter_mut().find(|it| it.id == id).unwrap()
    }

    pub fn grades(&self) -> Vec<Option<f64>> {
        self.students.iter().map(|student| student.grade).collect()
    }

    /// By a path like `/work/STUDENT/ATTEMPT/INDEX` or `/feedback/STUDENT/0/INDEX`.
    pub fn file_at(&mut self, path: &str) -> Option<File> {
        let parts = Vec::from_iter(path.split('/'));
        let number = |index: usize| parts[index].parse::<usize>().unwrap();
        let student = self.student(number(2) as u64);
        let files = match parts[1] {
            "work" => &student.attempts.get(number(3))?.files,
            _ => &student.comments[0].files,
        };
        let found = files.get(number(4)).cloned();
        found.filter(|file| file.name != "lost.sh")
    }
}
