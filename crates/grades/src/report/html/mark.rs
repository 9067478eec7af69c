//! What the staff gave and wrote.

use maud::{Markup, html};
use model::text::plural;
use model::{Comment, Mark, Place, Points, Report, Status, SubmissionReport};

use super::code::Code;
use super::parts::Text;
use crate::report::words;

pub fn sheet(report: &Report, submission: &SubmissionReport, mark: &Mark) -> Markup {
    let has_parts = !mark.manual.is_empty() || mark.late.is_some();
    let row = |label: &str, earned: Option<Points>, most: Points| {
        html! {
            tr {
                th scope="row" { (Text(label)) }
                td.number {
                    @if let Some(earned) = earned { (words::out_of(earned, most)) }
                    @else { span.quiet { "not yet marked (out of " (most) ")" } }
                }
            }
        }
    };
    html! {
        @if has_parts && submission.status == Status::Graded {
            h2 { "How the grade is made up" }
            div.sheet { table #grade {
                tbody {
                    @if submission.max_score > Points::ZERO {
                        (row("Automatic part", words::score(submission), submission.max_score))
                    }
                    @for item in &mark.manual {
                        (row(&item.name, item.score, item.max_score))
                        @for it in &item.rubric {
                            tr.rubric { td.message { (Text(&it.text)) } td.number { (words::signed(it.points)) } }
                        }
                    }
                    @if let Some(late) = &mark.late {
                        tr {
                            th scope="row" {
                                "Late by " (plural(late.days as usize, "day"))
                                @if let Some(dates) = words::dates(late) { p.quiet { (Text(&dates)) } }
                            }
                            td.number { @if late.penalty > Points::ZERO { "−" (late.penalty) } }
                        }
                    }
                }
                @if mark.max_grade > Points::ZERO { tfoot { (row("Grade", words::grade(report, submission), mark.max_grade)) } }
            } }
        }
        @for decision in &mark.decisions {
            p.callout.message { strong { "Decided by the staff: " } (Text(decision)) }
        }
    }
}

/// Those that do not stand beside the code, and links to those that do.
pub fn comments(mark: &Mark, code: &Code) -> Markup {
    let shown = |it: &Comment| Place::of(&it.file, it.line).filter(|place| code.shows(place));
    let mut places = Vec::from_iter(mark.comments.iter().filter_map(shown));
    places.sort();
    places.dedup();
    html! {
        @if !mark.comments.is_empty() {
            h2 #comments { "Comments from the staff" }
            @for comment in mark.comments.iter().filter(|it| shown(it).is_none()) {
                p.callout.comment.message {
                    @if let Some(place) = words::place_of(&comment.file, comment.line) { code { (Text(&place)) } " " }
                    (Text(&comment.text))
                }
            }
            @if !places.is_empty() {
                p.callout.comment { "Beside the code:" @for place in &places { " " (code.link(place)) } }
            }
        }
    }
}
