//! Why a person must look at a submission.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Verdict;

/// Reviews with one cause are shown together, and can be settled together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Grader,
    NobodyPasses,
    NewWork,
    Upload,
    Main,
    OtherSystem,
    TooNew,
    NotInstalled,
    Build,
    Denied,
    Prompt,
    Rule,
    Results,
    Tampering,
}

/// A reason to think that a judged failure, or the choice of what was judged, is not right.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Doubt {
    pub cause: Cause,
    /// Students read it, so it holds nothing of a hidden case or file.
    pub reason: String,
    pub condition: ReviewCondition,
}

/// The results under which a doubt leads to a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ReviewCondition {
    Always,
    UnlessAllPass,
    UnlessOnePasses,
}

impl Cause {
    pub const ALL: [Self; 14] = [
        Self::Grader,
        Self::NobodyPasses,
        Self::NewWork,
        Self::Upload,
        Self::Main,
        Self::OtherSystem,
        Self::TooNew,
        Self::NotInstalled,
        Self::Build,
        Self::Denied,
        Self::Prompt,
        Self::Rule,
        Self::Results,
        Self::Tampering,
    ];

    pub fn doubt(self, condition: ReviewCondition, reason: impl Into<String>) -> Doubt {
        Doubt {
            cause: self,
            reason: reason.into(),
            condition,
        }
    }

    /// As `report.json` and `decisions.toml` spell it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn meaning(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Grader => ("grader", "the grader, a checker or a toolchain failed"),
            Self::NobodyPasses => ("nobody-passes", "nobody in the class passes any case"),
            Self::NewWork => ("new-work", "new work came after a decision or a mark"),
            Self::Upload => ("upload", "the upload is damaged, or lacks a program"),
            Self::Main => ("main", "it is not clear which file is the program"),
            Self::OtherSystem => ("other-system", "the code was written for another system"),
            Self::TooNew => (
                "too-new",
                "the code needs a newer language than is installed",
            ),
            Self::NotInstalled => (
                "not-installed",
                "the code needs something that is not installed",
            ),
            Self::Build => (
                "build",
                "the build failed, perhaps through no fault of the code",
            ),
            Self::Denied => ("denied", "the sandbox denied what another computer allows"),
            Self::Prompt => (
                "prompt",
                "an answer may be glued to a prompt, or be part of one",
            ),
            Self::Rule => ("rule", "a rule with a penalty cannot be decided"),
            Self::Results => ("results", "the results of the tests cannot be read"),
            Self::Tampering => ("tampering", "the code may interfere with the tests"),
        }
    }
}

impl ReviewCondition {
    /// `verdicts` are those of the cases that the doubt is about.
    pub fn is_met_by(self, verdicts: impl Iterator<Item = Verdict> + Clone) -> bool {
        let mut judged = verdicts.filter(|verdict| *verdict != Verdict::Skipped);
        match self {
            Self::Always => true,
            Self::UnlessAllPass => !judged.all(Verdict::passed),
            Self::UnlessOnePasses => judged.clone().count() > 0 && !judged.any(Verdict::passed),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
