//! The class's common mistakes, each with its students and an example.

use maud::{Markup, html};
use model::text::plural;

use super::case;
use super::class::{Links, MAX_NAMES};
use super::grid::Tag;
use super::message::Message;
use super::parts::{Text, badge};
use crate::report::escape::shortened;
use crate::report::view::Mistake;

pub(super) const MAX_LISTED: usize = 60;
const UNFOLDED: usize = 8;
const MAX_OTHER_CASES: usize = 8;
const MAX_TITLE_CHARS: usize = 160;
/// The room for the examples' diffs and pictures, within the page's 5 MB.
const EXAMPLE_BYTES: usize = 800 << 10;

/// `mistakes` are the commonest of `count`.
pub(super) fn section(mistakes: &[Mistake], count: usize, links: &Links) -> Markup {
    if mistakes.is_empty() {
        return Markup::default();
    }
    let mut cards = Vec::new();
    let mut bytes_left = EXAMPLE_BYTES;
    for mistake in mistakes {
        let mut example = example(mistake);
        match bytes_left.checked_sub(example.0.len()) {
            Some(left) => bytes_left = left,
            None => example = Markup::default(),
        }
        cards.push(card(mistake, example, links));
    }
    let (commonest, rarer) = cards.split_at(cards.len().min(UNFOLDED));
    html! {
        h2 #mistakes { "Common mistakes" }
        @for card in commonest { (card) }
        @if !rarer.is_empty() {
            details #rarer {
                summary.more { (plural(rarer.len(), "rarer mistake")) }
                @for card in rarer { (card) }
            }
        }
        @if count > mistakes.len() {
            p.quiet.legend {
                "These are the " (mistakes.len()) " commonest of " (count) ". report.txt has them all."
            }
        }
    }
}

fn card(mistake: &Mistake, example: Markup, links: &Links) -> Markup {
    let tag = Tag::Mistake(&mistake.ids[0]);
    html! {
        details.card.bad.group id=(tag) {
            summary {
                strong { (plural(mistake.students.len(), "student")) } " "
                (badge(mistake.example().verdict)) " "
                (Message(&shortened(&mistake.title, MAX_TITLE_CHARS))) " "
                span.quiet { (Text(&mistake.cases())) }
            }
            div.body {
                p {
                    (links.to_all(&mistake.students, MAX_NAMES)) " "
                    button type="button" hidden data-show=(tag) { "Show them in the grid" }
                }
                (example)
            }
        }
    }
}

fn example(mistake: &Mistake) -> Markup {
    let (first, others) = (mistake.example(), &mistake.failures[1..]);
    html! {
        h3 { "For example, " (Text(&first.work.who())) " on case " (Text(first.name)) }
        (case::explanation(first))
        @if !others.is_empty() {
            h3 { "On other cases" }
            @for case in others.iter().take(MAX_OTHER_CASES) {
                p {
                    span.name { (Text(case.name)) } " "
                    span.quiet { (Message(&shortened(case.complaint(), MAX_TITLE_CHARS))) }
                }
            }
            @if others.len() > MAX_OTHER_CASES {
                p.quiet { "and " (others.len() - MAX_OTHER_CASES) " more" }
            }
        }
    }
}
