//! Tells a student's own tokens from those that are set aside.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::course::CourseCode;
use super::features::{Feature, NGRAM_LENGTH, shapes};
use super::index::Index;
use super::tokens::{Line, Token, Tokens};

/// Where several apply to a token, the last of these does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Own,
    /// Most of the class has it, but for names and values.
    Common,
    /// The course's code has it, but for names and values.
    LikeCourse,
    /// The course's code has it, word for word.
    Course,
}

/// Stretches of a work that are not its own, as positions of [written pieces](super::SourceFile::pieces).
pub type SetAside = Vec<(Origin, Range<u32>)>;

/// The origin of each written piece of a work.
pub struct Origins(Vec<Origin>);

impl Origins {
    pub fn of(tokens: &Tokens, course: &CourseCode, index: &Index) -> Self {
        let mut origins = Self(vec![Origin::Own; tokens.written_count as usize]);
        for (stretch, shape) in tokens.code.windows(NGRAM_LENGTH).zip(shapes(&tokens.code)) {
            if course.features.contains(&shape) {
                origins.mark(stretch, Origin::LikeCourse);
            } else if index.common.contains(&shape) {
                origins.mark(stretch, Origin::Common);
            }
        }
        for line in tokens.lines_with_names() {
            if index.common.contains(&Feature::of_line(line)) {
                origins.mark(line, Origin::Common);
            }
        }
        for comment in tokens.whole_comments() {
            let lines = comment
                .iter()
                .filter_map(|line| Feature::of_text(line.text));
            let mut lines = lines.peekable();
            if lines.peek().is_some() && lines.all(|line| index.common.contains(&line)) {
                origins.mark(comment, Origin::Common);
            }
        }
        for stretch in course.quoted_in(tokens) {
            origins.mark(stretch, Origin::Course);
        }
        origins
    }

    fn mark(&mut self, tokens: &[Token], origin: Origin) {
        for position in tokens.iter().filter_map(|token| token.position) {
            let known = &mut self.0[position as usize];
            *known = origin.max(*known);
        }
    }

    /// For each position, whether its origin is `limit` or comes before it.
    pub fn are_at_most(&self, limit: Origin) -> Vec<bool> {
        self.0.iter().map(|&origin| origin <= limit).collect()
    }

    pub fn set_aside(&self) -> SetAside {
        let mut stretches = Vec::new();
        let mut start = 0;
        for alike in self.0.chunk_by(|one, next| one == next) {
            let end = start + alike.len() as u32;
            if alike[0] != Origin::Own {
                stretches.push((alike[0], start..end));
            }
            start = end;
        }
        stretches
    }

    /// The lines of code that are common from end to end, in order.
    pub fn common_lines(&self, tokens: &Tokens) -> Vec<Line> {
        let mut lowest = BTreeMap::new();
        for token in &tokens.code {
            if let Some(position) = token.position {
                let origin = lowest.entry(token.place()).or_insert(Origin::Course);
                *origin = self.0[position as usize].min(*origin);
            }
        }
        lowest.retain(|_, origin| *origin == Origin::Common);
        lowest.into_keys().collect()
    }
}
