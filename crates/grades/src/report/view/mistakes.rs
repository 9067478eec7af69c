//! The mistakes that several students make, each once however many cases show it.
//!
//! Each failure has a symptom. A crash, an exception or a slip of form reads the same on any case.
//! A wrong output or a test's message belongs to its case, so those of several cases are taken for
//! one mistake where nearly the same students have them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use model::text::pattern;
use model::{FormatMistake, LossCause, STACK_OVERFLOW, Verdict, digest_of, tally};

use super::{CaseView, SubmissionView};

/// Of the students who have either of two symptoms, the share that must have both.
const MIN_OVERLAP: f64 = 0.6;

pub(crate) struct Mistake<'a> {
    pub title: String,
    /// Positions in `ReportView::submissions`, in order.
    pub students: Vec<usize>,
    /// A failure on each case that shows it. The first is the best example.
    pub failures: Vec<CaseView<'a>>,
    /// One for each of its symptoms, so that a later report can be searched for it.
    pub ids: Vec<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum Symptom<'a> {
    /// In words without names and figures.
    Error(Verdict, String),
    /// It is `RE` in some languages, and `MLE` in others.
    StackOverflow,
    Slip(FormatMistake),
    /// The digest of an output, or a test's message.
    OnCase(&'a str, String),
}

/// Who has one symptom, and where.
#[derive(Default)]
struct Sightings<'a> {
    students: Vec<usize>,
    failures: Vec<CaseView<'a>>,
}

/// The symptom by which a mistake was found.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct FirstSymptom {
    mistake: usize,
    student_count: usize,
}

impl<'a> Mistake<'a> {
    /// The commonest first.
    pub(super) fn all(students: &[SubmissionView<'a>]) -> Vec<Self> {
        let mut mistakes: Vec<Self> = Vec::new();
        // For each student, the mistakes whose first symptom they have.
        let mut mistakes_of_student = vec![Vec::new(); students.len()];
        for (symptom, seen) in shared_symptoms(students) {
            let is_on_case = matches!(symptom, Symptom::OnCase(..));
            if is_on_case && let Some(known) = best_overlap(&seen.students, &mistakes_of_student) {
                mistakes[known].add(&symptom, seen);
                continue;
            }
            if is_on_case {
                for &student in &seen.students {
                    mistakes_of_student[student].push(FirstSymptom {
                        mistake: mistakes.len(),
                        student_count: seen.students.len(),
                    });
                }
            }
            let mut mistake = Self {
                title: title(&symptom, &seen.failures),
                students: Vec::new(),
                failures: Vec::new(),
                ids: Vec::new(),
            };
            mistake.add(&symptom, seen);
            mistakes.push(mistake);
        }
        for mistake in &mut mistakes {
            mistake.students.sort_unstable();
            mistake.students.dedup();
            let mut cases = BTreeSet::new();
            mistake.failures.retain(|case| cases.insert(case.index));
        }
        mistakes.sort_by_key(|mistake| Reverse(mistake.students.len()));
        mistakes
    }

    fn add(&mut self, symptom: &Symptom, seen: Sightings<'a>) {
        self.ids.push(digest_of(symptom).to_hex()[..10].to_owned());
        self.students.extend(seen.students);
        self.failures.extend(seen.failures);
    }

    pub(crate) fn example(&self) -> &CaseView<'a> {
        &self.failures[0]
    }

    /// `on case sum/1 and 3 more`.
    pub(crate) fn cases(&self) -> String {
        let first = self.example().name;
        match self.failures.len() - 1 {
            0 => format!("on case {first}"),
            more => format!("on case {first} and {more} more"),
        }
    }
}

/// Those that two or more students have, the commonest first.
fn shared_symptoms<'a>(students: &[SubmissionView<'a>]) -> Vec<(Symptom<'a>, Sightings<'a>)> {
    let mut by_symptom: HashMap<Symptom, Sightings> = HashMap::new();
    for (index, student) in students.iter().enumerate() {
        for case in &student.cases {
            if let Some(symptom) = Symptom::of(case, student) {
                let seen = by_symptom.entry(symptom).or_default();
                if seen.students.last() != Some(&index) {
                    seen.students.push(index);
                }
                seen.failures.push(*case);
            }
        }
    }
    let mut shared = Vec::from_iter(by_symptom);
    shared.retain(|(_, seen)| seen.students.len() > 1);
    for (_, seen) in &mut shared {
        // An example should have a line to show.
        seen.failures
            .sort_by_key(|case| (case.crash().is_none(), case.index));
    }
    shared.sort_by_key(|(_, seen)| {
        let first = (seen.failures[0].index, seen.students[0]);
        (Reverse(seen.students.len()), first)
    });
    shared
}

/// The mistake whose first symptom has most nearly these students, if any is near enough.
fn best_overlap(students: &[usize], mistakes_of_student: &[Vec<FirstSymptom>]) -> Option<usize> {
    let in_common = tally(
        students
            .iter()
            .flat_map(|&student| &mistakes_of_student[student]),
    );
    let overlaps = in_common.into_iter().map(|(first, both)| {
        let either = first.student_count + students.len() - both;
        (first.mistake, both as f64 / either as f64)
    });
    let (mistake, overlap) = overlaps.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (overlap >= MIN_OVERLAP).then_some(mistake)
}

impl<'a> Symptom<'a> {
    fn of(case: &CaseView<'a>, student: &SubmissionView<'a>) -> Option<Self> {
        let error = |words| Some(Self::Error(case.verdict, generalised(words)));
        match case.verdict {
            Verdict::WrongAnswer => {}
            _ if case.has_overflowed_stack() => return Some(Self::StackOverflow),
            Verdict::RuntimeError => {
                let own_place = case.crash().map(|crash| crash.place);
                let similar = student.similar_crash(case).filter(|(_, crash)| {
                    case.explanation().is_none() && own_place.is_none_or(|own| own == crash.place)
                });
                return error(similar.map_or(case.complaint(), |(_, crash)| crash.reason()));
            }
            _ => return None,
        }
        let detail = case.detail();
        // Right numbers among other words may be any of several mistakes.
        if let Some(slip) = detail.and_then(|detail| detail.slip)
            && slip != FormatMistake::Wording
        {
            return Some(Self::Slip(slip));
        }
        // A built-in problem's checker names the mistake itself.
        if detail.is_some_and(|detail| detail.picture.is_some()) {
            return error(case.complaint());
        }
        let evidence = match detail.and_then(|detail| detail.output_digest.clone()) {
            Some(digest) => digest,
            None => pattern!(r"(0x|@)[0-9a-f]{6,}")
                .replace_all(case.complaint(), "$1")
                .into_owned(),
        };
        Some(Self::OnCase(case.name, evidence))
    }
}

impl<'a> CaseView<'a> {
    /// The line that says most about a failure, for the staff.
    pub(crate) fn complaint(&self) -> &'a str {
        let for_staff = self
            .detail()
            .and_then(|detail| detail.judge_message.as_deref());
        let words = match (self.crash(), for_staff) {
            // A test that could quote a hidden one keeps its time back, and its words for the staff.
            (_, Some(for_staff)) if self.cpu_time().is_none() => for_staff,
            (Some(crash), _) => crash.reason(),
            _ => self.summary(),
        };
        words.lines().next().unwrap_or_default()
    }
}

fn without_place(words: &str) -> &str {
    let place = pattern!(r" \(at [^()]*\)$").find(words);
    place.map_or(words, |place| &words[..place.start()])
}

/// Without what differs between students who make one mistake: places, names and figures.
fn generalised(words: &str) -> String {
    // The rest only describes the expression that was null.
    if let Some(kind) = pattern!(r"^[\w.]*Null(Pointer|Reference)Exception").find(words) {
        return kind.as_str().to_owned();
    }
    let particular = pattern!(r#"\B"[^"]*"|\B'[^']*'|\b0x[0-9a-f]+|-?\b\d+(\.\d+)?"#);
    particular
        .replace_all(without_place(words), "…")
        .into_owned()
}

fn title(symptom: &Symptom, failures: &[CaseView]) -> String {
    let example = failures[0].complaint();
    match symptom {
        Symptom::Slip(slip) => LossCause::FormatMistake(*slip).what_they_did().to_owned(),
        Symptom::StackOverflow => STACK_OVERFLOW.to_owned(),
        Symptom::OnCase(..) => example.to_owned(),
        Symptom::Error(_, general) => {
            let example = without_place(example);
            let is_the_same = |case: &CaseView| without_place(case.complaint()) == example;
            if failures.iter().all(is_the_same) {
                example.to_owned()
            } else {
                general.clone()
            }
        }
    }
}
