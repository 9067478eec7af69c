//! What the other cases of the same program expect, whatever the filter.
//!
//! A loose checker needs this to tell an answer from a longer one, and from a prompt.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use model::log::OrLog;
use model::text::TextFile;

use super::case::{Case, Judging};
use super::inventory::Draft;
use crate::compare::{LongerAnswers, Loose, read_short_answer};

/// The cases that have a loose checker.
#[derive(Debug, Default)]
pub(super) struct Peers {
    drafts: Vec<Draft>,
    /// Each is worked out on first use.
    rivals: HashMap<Exercise, OnceLock<LongerAnswers>>,
}

/// The keys that tell one of a student's programs from another.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Exercise {
    sources: Vec<String>,
    main: Option<String>,
}

impl Exercise {
    fn of(judging: &Judging) -> Self {
        Self {
            sources: judging.program.sources.clone(),
            main: judging.program.main.clone(),
        }
    }
}

impl Peers {
    pub fn among(drafts: &[Draft]) -> Self {
        let mut peers = Self::default();
        for draft in drafts {
            let judging = &draft.template.judging;
            if judging.loose().is_some() {
                peers.drafts.push(draft.clone());
                peers.rivals.entry(Exercise::of(judging)).or_default();
            }
        }
        peers
    }

    pub fn rivals(&self, case: &Case) -> &LongerAnswers {
        static NONE: LazyLock<LongerAnswers> = LazyLock::new(LongerAnswers::default);
        let exercise = Exercise::of(&case.judging);
        match self.rivals.get(&exercise) {
            Some(rivals) => {
                rivals.get_or_init(|| LongerAnswers::among(&self.answers_of(&exercise)))
            }
            None => &NONE,
        }
    }

    fn answers_of(&self, exercise: &Exercise) -> Vec<String> {
        // This reads the files of hidden cases too.
        let _hidden = model::log::hidden_work();
        let mut answers = Vec::new();
        for draft in &self.drafts {
            let judging = &draft.template.judging;
            if Exercise::of(judging) == *exercise
                && judging.loose() != Some(Loose::Pattern)
                && let Some(file) = &draft.expected
            {
                // A file that cannot be read is reported when its own case is judged.
                let answer = read_short_answer(file).or_log("read another case's answer");
                answers.extend(answer.flatten());
            }
        }
        answers
    }

    pub fn files_like(&self, case: &Case) -> impl Iterator<Item = (&TextFile, &TextFile)> {
        self.drafts.iter().filter_map(|draft| {
            let template = &draft.template;
            let is_alike = template.judging == case.judging
                && template.task == case.task
                && template.args == case.args
                && template.files == case.files;
            let would_leak = template.hidden && !case.hidden;
            if !is_alike || would_leak {
                return None;
            }
            Some((&draft.input, draft.expected.as_ref()?))
        })
    }
}
