use std::fs;
use std::path::Path;

use engine::assignment::Decisions;
use engine::intake::{Class, Upload};
use engine::runner::Provenance;
use tempfile::TempDir;

use super::judge::submission_of;
use super::prepare::Prepared;
use super::*;

/// An assignment with one case, and a class of two beside it.
struct Course(TempDir);

impl Course {
    fn new() -> Self {
        let course = Self(tempfile::tempdir().unwrap());
        course.write("hw/testcases/1.in", "");
        course.write("hw/testcases/1.out", "");
        course.write("class/ada/main.py", "");
        course.write("class/bo/main.py", "");
        course
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn request(&self) -> GradeOptions {
        GradeOptions {
            options: Options {
                root: Some(self.path("hw")),
                is_unconfined: true,
                ..Options::default()
            },
            class: self.path("class"),
            ..GradeOptions::default()
        }
    }

    fn remembered_class(&self) -> Option<PathBuf> {
        let last = GradeOptions::remembered(&self.request().options).unwrap();
        last.map(|last| last.class.canonicalize().unwrap())
    }
}

fn prepared(request: &GradeOptions) -> Result<(Prepared<'static>, Class)> {
    prepare(request, &|_| {})
}

fn ids(request: &GradeOptions) -> Vec<String> {
    let (_, class) = prepared(request).unwrap();
    class.uploads.into_iter().map(|upload| upload.id).collect()
}

#[test]
fn only_a_call_for_the_whole_class_is_remembered() {
    let course = Course::new();
    let shard = GradeOptions {
        shard: Some(Shard { index: 1, count: 2 }),
        ..course.request()
    };
    assert_eq!(ids(&shard), ["ada", "bo"]);
    assert_eq!(course.remembered_class(), None);

    assert_eq!(ids(&course.request()), ["ada", "bo"]);
    assert_eq!(
        course.remembered_class(),
        course.path("class").canonicalize().ok()
    );
}

#[test]
fn added_work_stays_in_the_class_without_its_original() {
    let course = Course::new();
    course.write("mail/cy/main.py", "");
    let adding = GradeOptions {
        added: vec![course.path("mail/cy")],
        owner: Some("cy".into()),
        ..course.request()
    };
    assert_eq!(ids(&adding), ["ada", "bo", "cy"]);
    fs::remove_dir_all(course.path("mail")).unwrap();
    assert_eq!(ids(&course.request()), ["ada", "bo", "cy"]);
}

#[test]
fn a_call_that_is_refused_is_not_remembered() {
    let course = Course::new();
    let request = GradeOptions {
        only: vec!["ada".into()],
        ..course.request()
    };
    let error = prepared(&request).err().unwrap().to_string();
    assert!(error.contains("holds no class"), "{error}");
    assert_eq!(course.remembered_class(), None);
}

#[test]
fn the_digest_of_a_class_follows_its_work_but_not_git() {
    let course = Course::new();
    let digest = || {
        prepared(&course.request())
            .unwrap()
            .0
            .class_digest()
            .unwrap()
    };
    let first = digest();
    course.write("class/ada/.git/HEAD", "ref: refs/heads/main");
    assert_eq!(digest(), first);
    course.write("class/ada/main.py", "print()");
    assert_ne!(digest(), first);
}

#[test]
fn decisions_choose_the_main_file_and_the_folder() {
    let course = Course::new();
    course.write("hw/fixed/bo/main.py", "");
    course.write(
        "hw/decisions.toml",
        "[ada]\nmain = 'main.py'\n[bo]\nfolder = 'fixed/bo'\n",
    );
    let decisions = Decisions::load(&course.path("hw")).unwrap();
    let submission = |id: &str| {
        let upload = Upload::from_path(&course.path("class").join(Path::new(id))).unwrap();
        submission_of(upload, String::new(), &decisions).unwrap()
    };
    assert_eq!(submission("ada").main.as_deref(), Some("main.py"));
    assert!(matches!(submission("ada").source, Provenance::Class(_)));
    assert!(matches!(
        submission("bo").source,
        Provenance::FixedByStaff(_)
    ));
}
