//! What the staff gave and wrote.

use std::collections::BTreeSet;

use maud::{Markup, html};
use model::{Comment, Place, Points, Status};

use super::parts::Text;
use super::source_section::SourceSection;
use crate::report::view::{MarkView, SubmissionView, phrases};

pub(super) fn section(submission: &SubmissionView, source: &SourceSection) -> Markup {
    let Some(mark) = &submission.mark else {
        return Markup::default();
    };
    let has_parts = !mark.manual.is_empty() || mark.late.is_some();
    html! {
        @if !mark.comments.is_empty() { (comments(mark.comments, source)) }
        @if has_parts && submission.status == Status::Graded { (grade_table(submission, mark)) }
        @if let Some(days) = mark.slip_days { p #slip-days { (days.to_string()) "." } }
        @for decision in mark.decisions {
            p.callout.message { strong { "Decided by the staff: " } (Text(decision)) }
        }
    }
}

/// A comment that is shown beside the code gets only a link here.
fn comments(comments: &[Comment], source: &SourceSection) -> Markup {
    let mut beside_code = BTreeSet::new();
    let mut others = Vec::new();
    for comment in comments {
        match Place::of(&comment.file, comment.line) {
            Some(place) if source.shows(&place) => {
                beside_code.insert(place);
            }
            _ => others.push(comment),
        }
    }
    html! {
        h2 #comments { "Comments from the staff" }
        @for comment in others {
            p.callout.comment.message {
                @if let Some(place) = Place::of(&comment.file, comment.line) {
                    (source.link(&place)) " "
                } @else if let Some(file) = &comment.file {
                    code { (Text(file)) } " "
                }
                (Text(&comment.text))
            }
        }
        @if !beside_code.is_empty() {
            p.callout.comment {
                "Beside the code:"
                @for place in &beside_code { " " (source.link(place)) }
            }
        }
    }
}

fn grade_table(submission: &SubmissionView, mark: &MarkView) -> Markup {
    html! {
        h2 { "How the grade is made up" }
        div.sheet { table #grade {
            tbody {
                @if submission.has_points() {
                    (points_row("Automatic part", submission.score, submission.max_score))
                }
                @for part in mark.manual {
                    (points_row(&part.name, part.score, part.max_score))
                    @for item in &part.rubric {
                        tr.rubric {
                            td.message { (Text(&item.text)) }
                            td.number { (phrases::signed(item.points)) }
                        }
                    }
                }
                @if let Some(late) = &mark.late {
                    tr {
                        th scope="row" {
                            (late.label())
                            @if let Some(dates) = &late.dates { p.quiet { (Text(dates)) } }
                        }
                        td.number { @if late.penalty > Points::ZERO { "−" (late.penalty) } }
                    }
                }
            }
            @if mark.max_grade > Points::ZERO {
                tfoot { (points_row("Grade", mark.grade, mark.max_grade)) }
            }
        } }
    }
}

fn points_row(label: &str, earned: Option<Points>, max: Points) -> Markup {
    html! {
        tr {
            th scope="row" { (Text(label)) }
            td.number {
                @match earned {
                    Some(earned) => (phrases::out_of(earned, max)),
                    None => span.quiet { "not yet marked (out of " (max) ")" },
                }
            }
        }
    }
}
