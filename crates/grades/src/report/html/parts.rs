//! What the pages are made of.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, Render, html};
use model::{Excerpt, Report, Verdict};

use crate::report::words;

pub const STYLE: &str = include_str!("page.css");
pub const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub fn open(title: &str, policy: &str, more_style: &str, out: &mut dyn Write) -> io::Result<()> {
    let head = html! {
        head {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content=(policy);
            title { (Text(title)) }
            style { (PreEscaped(STYLE)) (PreEscaped(more_style)) }
        }
    };
    write!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">{}<body><main>\n",
        head.0
    )
}

pub fn close(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let (version, protection) = (env!("CARGO_PKG_VERSION"), report.protection);
    writeln!(
        out,
        "</main><footer>autograde {version} · {protection}</footer></body></html>"
    )
}

pub fn put(markup: Markup, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(markup.0.as_bytes())
}

pub fn staff_banner(more: Markup) -> Markup {
    html! { p.staff role="note" { strong { "This page is not for students." } " " (more) } }
}

pub fn partial(report: &Report) -> Markup {
    html! { @if let Some(text) = words::partial(report) { p.callout.warn { (Text(&text)) } } }
}

/// A user's text, with control and invisible characters shown as escapes.
pub struct Text<'a>(pub &'a str);

impl Render for Text<'_> {
    fn render_to(&self, buffer: &mut String) {
        words::lines(self.0).render_to(buffer);
    }
}

/// The style sheet's class for a verdict, which sets its colour and its symbol.
pub fn tone(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Accepted => "good",
        Verdict::Skipped | Verdict::JudgeError => "warn",
        _ => "bad",
    }
}

pub fn badge(verdict: Verdict) -> Markup {
    html! { abbr.badge.(tone(verdict)) title=(verdict.meaning()) { (verdict.code()) } }
}

pub fn quoted(excerpt: &Excerpt) -> Markup {
    // The parser drops one line end after `<pre>`, which must not be the text's own.
    html! {
        pre.wraps[!is_grid(&excerpt.text)] tabindex="0" {
            "\n" (Text(&excerpt.text))
            @if excerpt.cut { span.quiet { "… (the rest is not shown)" } }
            @else if excerpt.text.is_empty() { span.quiet { "(empty)" } }
        }
    }
}

/// Whether most of several lines are about as long as the longest. Wrapping would scramble those.
fn is_grid(text: &str) -> bool {
    let longest = text.lines().map(str::len).max().unwrap_or(0);
    let long = text
        .lines()
        .filter(|it| it.len() * 4 >= longest * 3)
        .count();
    long >= 3 && long * 2 > text.lines().count()
}

/// A bar that is filled to `share`, from 0 to 1. The figure always stands beside it.
pub fn meter(share: f64) -> Markup {
    let percent = (share * 100.0).clamp(0.0, 100.0).ceil() as u32;
    html! { span.meter { i style={ "width:" (percent) "%" } {} } }
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).collect()
}
