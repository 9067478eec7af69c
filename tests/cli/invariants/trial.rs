//! One round of the properties, for one course and one seed.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::changes::{self, Change, hand_in};
use super::corpus::{Half, Work};
use super::courses::{CASES, Cost, Course};
use crate::support::*;

/// The students whose work is not changed, and the scores that the plain tools give them.
const ORIGINALS: [(&str, Work, f64); 4] = [
    ("ada", Work::RIGHT, 5.0),
    ("bob", Work::PARTLY_RIGHT, 2.0),
    ("cyd", Work::WRONG, 0.0),
    ("dee", Work::UNFINISHED, 0.0),
];

/// Finding the change that is to blame takes a dozen builds.
const MAX_FAULTS_EXPLAINED: usize = 3;

/// By the students' ids.
type Grades = BTreeMap<String, Grade>;

/// Other ways to grade the original students.
#[derive(Clone, Copy, Debug)]
enum Way {
    Again,
    /// Each is built anew, with no classmates.
    Alone,
    Run,
    OneJob,
    Shards,
    EmptyCache,
    ColdStart,
    /// On a machine that lacks this, in the words of `deny.c`.
    Without(&'static str),
    SandboxOff,
    AfterOtherCommands,
}

#[derive(Clone, PartialEq)]
struct Grade {
    /// For a review, the one that it proposes.
    score: Option<f64>,
    max_score: Option<f64>,
    review: Option<String>,
    verdicts: String,
}

impl Grade {
    fn of(student: &Value) -> Self {
        let proposed = student["proposal"]["score"].as_f64();
        Self {
            score: student["score"].as_f64().or(proposed),
            max_score: student["max_score"].as_f64(),
            review: student["review_reason"].as_str().map(str::to_owned),
            verdicts: verdicts_of(student),
        }
    }

    fn is_final(&self, score: f64) -> bool {
        self.review.is_none() && self.proposes(score)
    }

    fn proposes(&self, score: f64) -> bool {
        self.score == Some(score) && self.max_score == Some(CASES.len() as f64)
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(score), Some(most)) = (self.score, self.max_score) {
            write!(out, "{score} of {most} ({})", self.verdicts)?;
        }
        if let Some(reason) = &self.review {
            write!(out, " for review: {reason}")?;
        }
        Ok(())
    }
}

/// A student who hands in an original's work, changed.
struct Variant {
    original: (&'static str, Work, f64),
    changes: Vec<Change>,
}

impl Variant {
    fn may_get(&self, grade: &Grade) -> bool {
        let (_, _, score) = self.original;
        let is_old_copy = |change: &Change| matches!(change, Change::OldCopy { .. });
        if self.changes.iter().any(is_old_copy) {
            grade.proposes(score)
        } else {
            grade.is_final(score)
        }
    }
}

pub struct Trial<'a> {
    course: &'a Course,
    random: fastrand::Rng,
    /// The cases lie beside the settings, and not in `testcases/`.
    has_loose_cases: bool,
    faults: Vec<String>,
}

impl<'a> Trial<'a> {
    /// Describes each broken property.
    pub fn faults(course: &'a Course, mut random: fastrand::Rng) -> Vec<String> {
        let mut trial = Self {
            course,
            has_loose_cases: random.bool(),
            random,
            faults: Vec::new(),
        };
        let lab = trial.assignment();
        let variants = trial.variants();
        let breakages = trial.breakages();
        trial.hand_in_variants(&lab, &variants);
        for &half in &breakages {
            let work = Work {
                half,
                ..Work::PARTLY_RIGHT
            };
            hand_in(course, work, &[], &lab.path(&format!("class/{half:?}")));
        }

        let grades = match grades_of(&lab, lab.run("grade class")) {
            Ok(grades) => grades,
            Err(message) => return vec![message],
        };
        trial.check_originals("in the whole class", &grades);
        for (number, variant) in variants.iter().enumerate() {
            let grade = &grades[&format!("variant{number}")];
            if variant.may_get(grade) {
                continue;
            }
            if trial.faults.len() >= MAX_FAULTS_EXPLAINED {
                trial.faults.push("further variants fail too".to_owned());
                break;
            }
            trial.find_culprits(variant, grade);
        }
        for half in breakages {
            let grade = &grades[&format!("{half:?}")];
            if grade.score > grades["bob"].score {
                let fault = format!("bob's score rises to {grade} if `half` {half:?}");
                trial.faults.push(fault);
            }
        }
        for way in trial.ways() {
            let how = format!("graded as {way:?}");
            match trial.grade(way, &lab) {
                Ok(grades) => trial.check_originals(&how, &grades),
                Err(message) => trial.faults.push(format!("{how}, {message}")),
            }
        }
        trial.faults
    }

    /// The course's folder, with the original students in `class/`.
    fn assignment(&self) -> Lab {
        let lab = Lab::empty();
        let mut settings = "time_limit = '1s'\nreference = 'right'\n".to_owned();
        hand_in(self.course, Work::RIGHT, &[], &lab.path("right"));
        if let Some(suite) = &self.course.suite {
            let mut entries = Vec::new();
            for file in &suite.files {
                lab.write(file.path, &file.text);
                entries.push(file.path.split('/').next().unwrap());
            }
            entries.dedup();
            let keys = suite.keys;
            settings += &format!("[[suite]]\nname = 'unit'\n{keys}\nfiles = {entries:?}\n");
        } else {
            let folder = if self.has_loose_cases {
                ""
            } else {
                "testcases/"
            };
            for (number, (_, argument, answer)) in (1..).zip(CASES) {
                let input = format!("{number} {argument:0>1}\n");
                let output = format!("{}\n", answer.trim_matches('"'));
                lab.write(&format!("{folder}{number}.in"), input);
                lab.write(&format!("{folder}{number}.out"), output);
            }
        }
        lab.write("autograde.toml", settings);
        for (name, work, _) in ORIGINALS {
            hand_in(self.course, work, &[], &lab.path(&format!("class/{name}")));
        }
        lab
    }

    /// Each variant has many changes, so that a few builds try them all.
    fn variants(&mut self) -> Vec<Variant> {
        let [ada, bob, cyd, dee] = ORIGINALS;
        let failing = self.random.choice([cyd, dee]).unwrap();
        let shares = match self.course.cost {
            Cost::Light => vec![(ada, 2), (bob, 2), (cyd, 1), (dee, 1)],
            Cost::Heavy => vec![(ada, 1), (bob, 1), (failing, 1)],
        };
        let mut variants = Vec::new();
        for (original, count) in shares {
            let mut all = changes::all(self.course, &mut self.random);
            self.random.shuffle(&mut all);
            // Apart from the rest, since they excuse a review.
            let (old_copies, rest): (Vec<Change>, Vec<Change>) = all
                .into_iter()
                .partition(|change| matches!(change, Change::OldCopy { .. }));
            for changes in rest.chunks(rest.len().div_ceil(count)) {
                let changes = changes.to_vec();
                variants.push(Variant { original, changes });
            }
            if original == ada || count > 1 {
                let changes = old_copies;
                variants.push(Variant { original, changes });
            }
        }
        variants
    }

    fn breakages(&mut self) -> Vec<Half> {
        let keys = self.course.suite.as_ref().map(|suite| suite.keys);
        // A command's limit is not a test's, so its hang would be a long wait.
        let is_command = keys.is_some_and(|keys| keys.starts_with("command"));
        if is_command || self.random.bool() {
            vec![Half::Exits, Half::Crashes]
        } else {
            vec![Half::Exits, Half::Hangs]
        }
    }

    fn ways(&mut self) -> Vec<Way> {
        let mut ways = vec![Way::Alone, Way::Run, Way::OneJob, Way::Shards];
        ways.extend([Way::SandboxOff, Way::AfterOtherCommands]);
        if cfg!(target_os = "linux") {
            ways.extend(["landlock", "ptrace", "landlock ptrace"].map(Way::Without));
        }
        match self.course.cost {
            Cost::Light => ways.push(Way::EmptyCache),
            Cost::Heavy => {
                self.random.shuffle(&mut ways);
                ways.truncate(2);
            }
        }
        if self.course.language.ending == "py" {
            ways.push(Way::ColdStart);
        }
        ways.insert(0, Way::Again);
        ways
    }

    /// `used` is the folder in which the whole class was graded.
    fn grade(&mut self, way: Way, used: &Lab) -> Result<Grades, String> {
        let mut lab = self.assignment();
        let (someone, ..) = self.random.choice(&ORIGINALS[..2]).unwrap();
        let run = |lab: &Lab| {
            let outcome = lab.run(&format!("run class/{someone} --reports mine"));
            let student = &report_in(lab, "mine", &outcome)?["submissions"][0];
            Ok(Grades::from([(someone.to_string(), Grade::of(student))]))
        };
        let outcome = match way {
            Way::Again => return grades_of(used, used.run("grade")),
            Way::Run => return run(used),
            Way::AfterOtherCommands => {
                used.run("grade class --reports out");
                used.run("verify");
                used.run("copies class");
                used.run("handout ../handout");
                let mut grades = grades_of(used, used.run("grade class"))?;
                grades.extend(run(used)?);
                return Ok(grades);
            }
            Way::Alone => {
                for (name, ..) in ORIGINALS.iter().filter(|(name, ..)| name != someone) {
                    std::fs::remove_dir_all(lab.path(&format!("class/{name}"))).unwrap();
                }
                lab.run("grade class --fresh")
            }
            Way::OneJob => lab.run("grade class -j1"),
            Way::Shards => {
                lab.run("grade class --shard 2/2 --reports second");
                lab.run("grade class --shard 1/2 --reports first");
                lab.run("merge first second")
            }
            Way::ColdStart => {
                lab.env.push(("AUTOGRADE_COLD_START", "1".to_owned()));
                lab.run("grade class")
            }
            Way::EmptyCache => {
                let cache = lab.top().join("cache").display().to_string();
                lab.env.push(("XDG_CACHE_HOME", cache));
                lab.run("grade class")
            }
            Way::Without(lacks) => lab.run_without(lacks, "grade class"),
            Way::SandboxOff => lab.run("grade class --sandbox off"),
        };
        grades_of(&lab, outcome)
    }

    fn check_originals(&mut self, how: &str, grades: &Grades) {
        let mut checked = 0;
        for (name, _, score) in ORIGINALS {
            let Some(grade) = grades.get(name) else {
                continue;
            };
            checked += 1;
            if !grade.is_final(score) {
                let fault = format!("{how}, {name} gets {grade}, and not {score}");
                self.faults.push(fault);
            }
        }
        if checked == 0 {
            self.faults.push(format!("{how}, nobody has a row"));
        }
    }

    fn hand_in_variants(&self, lab: &Lab, variants: &[Variant]) {
        for (number, variant) in variants.iter().enumerate() {
            let (_, work, _) = variant.original;
            let path = lab.path(&format!("class/variant{number}"));
            hand_in(self.course, work, &variant.changes, &path);
        }
    }

    /// Leaves out ever smaller parts of the changes, for as long as the grade stays wrong.
    fn find_culprits(&mut self, variant: &Variant, grade: &Grade) {
        let original = variant.original;
        let (mut changes, mut grade) = (variant.changes.clone(), grade.clone());
        let mut part = changes.len().div_ceil(2);
        let mut start = 0;
        let lab = self.assignment();
        for attempt in 0.. {
            if start >= changes.len() {
                if part == 1 {
                    break;
                }
                (start, part) = (0, part.div_ceil(2));
            }
            let mut fewer = changes.clone();
            fewer.drain(start..changes.len().min(start + part));
            let class = format!("../attempt{attempt}");
            let path = lab.path(&format!("{class}/eve"));
            hand_in(self.course, original.1, &fewer, &path);
            lab.write(&format!("{class}/README.md"), "");
            let outcome = lab.run(&format!("grade {class} --replace"));
            let got = grades_of(&lab, outcome).unwrap().remove("eve").unwrap();
            let fewer = Variant {
                original,
                changes: fewer,
            };
            if fewer.changes.is_empty() || fewer.may_get(&got) {
                start += part;
            } else {
                (changes, grade) = (fewer.changes, got);
            }
        }
        let (name, _, score) = original;
        let mut fault = format!("{name}'s {score} becomes {grade}, after");
        for change in changes {
            fault += &format!("\n    {change}");
        }
        self.faults.push(fault);
    }
}

/// Takes the report away, so that a command that fails later cannot pass with it.
fn report_in(lab: &Lab, folder: &str, outcome: &Outcome) -> Result<Value, String> {
    let path = lab.path(&format!("{folder}/report.json"));
    let json = std::fs::read(&path).map_err(|_| format!("there is no report: {}", outcome.text))?;
    std::fs::remove_file(path).unwrap();
    Ok(serde_json::from_slice(&json).unwrap())
}

fn grades_of(lab: &Lab, outcome: Outcome) -> Result<Grades, String> {
    let report = report_in(lab, "reports", &outcome)?;
    let mut grades = Grades::new();
    for student in report["submissions"].as_array().unwrap() {
        grades.insert(student["id"].as_str().unwrap().into(), Grade::of(student));
    }
    Ok(grades)
}
