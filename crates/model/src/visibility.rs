//! When students see a case on Gradescope.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// When Gradescope shows a case to students. Here, all but "visible" mean a hidden case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[default]
    Visible,
    AfterDueDate,
    AfterPublished,
    Hidden,
}

impl Visibility {
    const ALL: [Self; 4] = [
        Self::Visible,
        Self::AfterDueDate,
        Self::AfterPublished,
        Self::Hidden,
    ];

    /// As Gradescope and the settings spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Visible => "visible",
            Self::AfterDueDate => "after_due_date",
            Self::AfterPublished => "after_published",
            Self::Hidden => "hidden",
        }
    }

    /// Of another grader's test. A misspelt word must not show what was meant to be hidden.
    pub fn of_word(word: &str) -> Self {
        let known = Self::ALL.into_iter().find(|known| known.name() == word);
        known.unwrap_or(Self::Hidden)
    }

    pub fn is_visible(&self) -> bool {
        *self == Self::Visible
    }
}
