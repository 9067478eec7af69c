//! Decides what may be sent to one student. All of it is pure.

use model::text::pattern;

use super::class::{Assignment, Entry, LmsLateness, Standing};
use super::sent::Sent;

/// Grades are sent with two decimals.
const SAME_GRADE_WITHIN: f64 = 0.004;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Decision {
    Send,
    UpToDate,
    /// Somebody else has been at work, as the text says.
    Conflict(String),
    /// The LMS takes no grade, as the text says.
    Frozen(String),
}

/// What is known of one student.
pub(super) struct Facts<'a> {
    pub assignment: &'a Assignment,
    pub standing: &'a Standing,
    pub sent: Option<&'a Sent>,
    pub wanted: &'a Entry,
    /// Whether lateness is already in the grade.
    pub counts_lateness: bool,
    /// Whether the user has asked to replace what somebody else entered.
    pub overwrites: bool,
}

pub(super) fn decide(facts: &Facts) -> Decision {
    let Facts { standing, sent, .. } = *facts;
    if let Some(why) = &standing.frozen {
        return Decision::Frozen(why.clone());
    }
    let held = held_entry(standing, sent);
    if is_up_to_date(facts, &held) {
        return Decision::UpToDate;
    }
    match conflict(facts, &held) {
        Some(why) if !facts.overwrites => Decision::Conflict(why),
        _ => Decision::Send,
    }
}

/// What the LMS holds. Where it hides the comment and the page, they are as last known.
pub(super) fn held_entry(standing: &Standing, sent: Option<&Sent>) -> Entry {
    match sent {
        Some(sent) if standing.hidden_since.is_some() => Entry {
            grade: standing.entry.grade,
            ..sent.replacing.as_ref().unwrap_or(&sent.entry).clone()
        },
        _ => standing.entry.clone(),
    }
}

pub(super) fn waives_late_policy(standing: &Standing, counts_lateness: bool) -> bool {
    counts_lateness && standing.lateness != LmsLateness::None
}

fn is_up_to_date(facts: &Facts, held: &Entry) -> bool {
    let wanted = facts.wanted;
    // A colleague's page for the same grade and comment stays, though their machine words it otherwise.
    let is_colleagues_page = held.page.is_some()
        && !facts.overwrites
        && !own_entries(facts.sent).any(|own| own.page == held.page);
    is_same_grade(held.grade, wanted.grade)
        && is_same_comment(&held.comment, &wanted.comment)
        && (held.page == wanted.page || wanted.page.is_none() || is_colleagues_page)
        && !facts.standing.is_for_earlier_work
        && !waives_late_policy(facts.standing, facts.counts_lateness)
}

fn own_entries(sent: Option<&Sent>) -> impl Iterator<Item = &Entry> {
    let entries = sent.into_iter();
    entries.flat_map(|sent| std::iter::once(&sent.entry).chain(&sent.replacing))
}

/// What somebody else has done that sending would undo.
fn conflict(facts: &Facts, held: &Entry) -> Option<String> {
    let Facts { standing, sent, .. } = *facts;
    // A new attempt starts blank. Otherwise, a blank means that somebody removed what we sent.
    let may_be_blank = sent.is_none_or(|sent| sent.stamp != standing.stamp);
    let is_unfinished = sent.is_some_and(|sent| sent.replacing.is_some());

    let is_harmless_grade = (held.grade.is_none() && may_be_blank)
        || own_entries(sent).any(|own| is_same_grade(own.grade, held.grade))
        || (is_same_grade(held.grade, facts.wanted.grade) && !facts.assignment.may_hide_rubric);
    if !is_harmless_grade {
        return Some(match held.grade {
            Some(grade) => format!("has the grade {grade}, which was not sent from here"),
            None => "had the grade removed in the LMS".to_owned(),
        });
    }

    let is_blank = held.comment.trim().is_empty();
    let is_harmless_comment = (is_blank && (may_be_blank || is_unfinished))
        || own_entries(sent).any(|own| is_same_comment(&own.comment, &held.comment))
        || is_same_comment(&held.comment, &facts.wanted.comment);
    if !is_harmless_comment {
        return Some(if is_blank {
            "had the comment removed in the LMS".to_owned()
        } else {
            "has a comment that was not sent from here".to_owned()
        });
    }

    let is_as_we_left_it = sent.is_some_and(|sent| {
        sent.hidden_since == standing.hidden_since
            || (is_unfinished && is_same_grade(held.grade, sent.entry.grade))
    });
    if standing.hidden_since.is_some() && !is_as_we_left_it {
        return Some(
            "was saved in the LMS, which hides any comment or file until its release".to_owned(),
        );
    }
    if facts.counts_lateness && standing.lateness == LmsLateness::SetByHand {
        return Some("was marked late by hand in the LMS, which would deduct again".to_owned());
    }
    None
}

/// What a read-back shows to be other than it was sent.
pub(super) fn fault_in(after: &Standing, wanted: &Entry, is_waived: bool) -> Option<String> {
    if let Some(fault) = &after.fault {
        return Some(format!("the grade cannot be read back: {fault}"));
    }
    let held = &after.entry;
    if !is_same_grade(held.grade, wanted.grade) {
        let grade = held.grade.map_or("none".to_owned(), |it| it.to_string());
        return Some(format!(
            "the LMS did not keep the grade, and has {grade}; see whether it is locked, or comes from a rubric"
        ));
    }
    if is_waived && after.lateness != LmsLateness::None {
        return Some("the LMS still applies its own late policy".to_owned());
    }
    if after.hidden_since.is_some() {
        return None;
    }
    if !is_same_comment(&held.comment, &wanted.comment) {
        return Some("the LMS did not keep the comment as it was sent".to_owned());
    }
    if wanted.page.is_some() && held.page != wanted.page {
        return Some("the LMS did not keep the feedback page".to_owned());
    }
    None
}

pub(super) fn is_same_grade(one: Option<f64>, other: Option<f64>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => (one - other).abs() < SAME_GRADE_WITHIN,
        _ => one.is_none() && other.is_none(),
    }
}

/// An LMS's editor rewrites paragraphs and entities whenever somebody saves the grade's form.
pub(super) fn is_same_comment(one: &str, other: &str) -> bool {
    letters(one) == letters(other)
}

fn letters(comment: &str) -> String {
    let text = pattern!(r"</?(?:p|br)\b[^>]*>").replace_all(comment, "");
    let mut letters = String::new();
    let mut end = 0;
    for entity in pattern!(r"&(#\d+|amp|lt|gt|quot|nbsp);").find_iter(&text) {
        letters += &text[end..entity.start()];
        end = entity.end();
        letters.extend(match entity.as_str().trim_matches(['&', '#', ';']) {
            "amp" => Some('&'),
            "lt" => Some('<'),
            "gt" => Some('>'),
            "quot" => Some('"'),
            "nbsp" => None,
            number => number.parse().ok().and_then(char::from_u32),
        });
    }
    letters += &text[end..];
    letters.replace(char::is_whitespace, "")
}
