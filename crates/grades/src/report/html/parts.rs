//! Small pieces that several pages use.

use maud::{Markup, Render, html};
use model::{Excerpt, Verdict};

use super::message::Message;
use crate::report::escape;
use crate::report::view::{ReportView, Tone};

/// A user's text, with control and invisible characters shown as escapes.
pub(super) struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, buffer: &mut String) {
        escape::lines(self.0).render_to(buffer);
    }
}

/// A tone renders as the style sheet's class, which sets a colour and a symbol.
impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Warning => "warn",
        });
    }
}

pub(super) fn staff_banner(explanation: Markup) -> Markup {
    html! {
        p.staff role="note" { strong { "This page is not for students." } " " (explanation) }
    }
}

pub(super) fn partial_notice(report: &ReportView) -> Markup {
    html! {
        @if let Some(notice) = &report.partial_notice { p.callout.warn { (Message(notice)) } }
    }
}

pub(super) fn badge(verdict: Verdict) -> Markup {
    html! { abbr.badge.(Tone::of(verdict)) title=(verdict.meaning()) { (verdict.code()) } }
}

pub(super) fn hidden_tag(is_hidden: bool) -> Markup {
    html! { @if is_hidden { " " span.tag { "hidden" } } }
}

pub(super) fn extra_credit_tag(is_extra_credit: bool) -> Markup {
    html! { @if is_extra_credit { " " span.tag { "extra credit" } } }
}

pub(super) fn quoted(excerpt: &Excerpt) -> Markup {
    // The parser drops one line end after `<pre>`, which must not be the text's own.
    html! {
        pre.wraps[!is_grid(&excerpt.text)] tabindex="0" {
            "\n" (Text(&excerpt.text))
            @if excerpt.cut {
                span.quiet { "… (the rest is not shown)" }
            } @else if excerpt.text.is_empty() {
                span.quiet { "(empty)" }
            }
        }
    }
}

/// Whether most of several lines are about as long as the longest. Wrapping would scramble those.
pub(super) fn is_grid(text: &str) -> bool {
    let lengths = || text.lines().map(str::len);
    let longest = lengths().max().unwrap_or(0);
    let long_lines = lengths().filter(|length| length * 4 >= longest * 3).count();
    long_lines >= 3 && long_lines * 2 > lengths().count()
}

/// A bar that is filled to `share`, from 0 to 1. The figure always stands beside it.
pub(super) fn meter(share: f64) -> Markup {
    let percent = (share * 100.0).clamp(0.0, 100.0).ceil() as u32;
    html! { span.meter { i style={ "width:" (percent) "%" } {} } }
}

/// The `id`s on a submission's page, to which the class's page also links.
pub(super) mod anchor {
    /// Of the first build that failed.
    pub(crate) const BUILD: &str = "compile-error";

    pub(crate) fn case(case_index: usize) -> String {
        format!("case-{}", case_index + 1)
    }

    /// Of the output that was handed in for a case.
    pub(crate) fn output(case_index: usize) -> String {
        format!("output-{}", case_index + 1)
    }
}
