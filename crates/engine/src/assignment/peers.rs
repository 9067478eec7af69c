//! What the other cases of the same program expect, whatever the filter.
//!
//! A loose checker needs them to tell an answer from a longer one, and from a prompt.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use model::text::TextFile;

use super::inventory::Draft;
use super::{Assignment, Case, Checker, Judging};
use crate::compare::{Comparison, Loose, Rivals, read_short_answer};

#[derive(Debug, Default)]
pub(super) struct Peers {
    drafts: Vec<Draft>,
    /// By the `sources` and the `main` that choose the program.
    rivals: HashMap<(Vec<String>, Option<String>), OnceLock<Rivals>>,
}

impl Judging {
    /// Its checker, if that looks for the answer among the program's own words.
    pub fn loose(&self) -> Option<Loose> {
        match self.checker {
            Checker::Compare(Comparison::Loose(
                loose @ (Loose::Contains | Loose::Numbers | Loose::Pattern),
            )) => Some(loose),
            _ => None,
        }
    }

    fn exercise(&self) -> (Vec<String>, Option<String>) {
        (self.program.sources.clone(), self.program.main.clone())
    }
}

impl Peers {
    pub fn among(drafts: &[Draft]) -> Self {
        let mut peers = Self::default();
        for draft in drafts {
            let judging = &draft.template.judging;
            if judging.loose().is_some() {
                peers.drafts.push(draft.clone());
                peers.rivals.entry(judging.exercise()).or_default();
            }
        }
        peers
    }
}

impl Assignment {
    /// The answers of a case's program that hold another of its answers.
    pub fn rivals(&self, case: &Case) -> &Rivals {
        static NONE: LazyLock<Rivals> = LazyLock::new(Rivals::default);
        let exercise = case.judging.exercise();
        let Some(rivals) = self.peers.rivals.get(&exercise) else {
            return &NONE;
        };
        rivals.get_or_init(|| {
            let mut answers = Vec::new();
            for draft in &self.peers.drafts {
                let judging = &draft.template.judging;
                if judging.exercise() == exercise && judging.loose() != Some(Loose::Pattern) {
                    // A file that cannot be read stops the judging of its own case.
                    let answer = draft
                        .expected
                        .iter()
                        .flat_map(|file| read_short_answer(file));
                    answers.extend(answer.flatten());
                }
            }
            Rivals::among(&answers)
        })
    }

    /// The input and the expected file of each case that is run and checked as `case` is. Those of
    /// hidden cases serve only a hidden one.
    pub fn peers_of(&self, case: &Case) -> impl Iterator<Item = (&TextFile, &TextFile)> {
        self.peers.drafts.iter().filter_map(|draft| {
            let template = &draft.template;
            let is_alike = template.judging == case.judging
                && template.task == case.task
                && template.args == case.args
                && template.files == case.files;
            if !is_alike || template.hidden && !case.hidden {
                return None;
            }
            Some((&draft.input, draft.expected.as_ref()?))
        })
    }
}
