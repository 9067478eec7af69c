//! The frame of a page. The parts are written as they are made, as a page can be megabytes long.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};
use model::Protection;

use super::parts::Text;

pub const STYLE: &str = include_str!("page.css");
/// The Content Security Policy, which allows no script and no request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

pub(super) struct Page<'a> {
    out: &'a mut dyn Write,
}

impl<'a> Page<'a> {
    pub(super) fn begin(title: &str, style: &str, out: &'a mut dyn Write) -> io::Result<Self> {
        Self::with_policy(title, style, POLICY, out)
    }

    /// Begins a page that may run only the script with this digest.
    pub(super) fn begin_with_script(
        title: &str,
        style: &str,
        script_digest: &str,
        out: &'a mut dyn Write,
    ) -> io::Result<Self> {
        let policy = format!("{POLICY}; script-src '{script_digest}'");
        Self::with_policy(title, style, &policy, out)
    }

    fn with_policy(
        title: &str,
        extra_style: &str,
        policy: &str,
        out: &'a mut dyn Write,
    ) -> io::Result<Self> {
        let mut page = Self { out };
        page.add_raw("<!DOCTYPE html>\n<html lang=\"en\">")?;
        page.add(html! {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { (Text(title)) }
                style { (PreEscaped(STYLE)) (PreEscaped(extra_style)) }
            }
        })?;
        page.add_raw("<body><main>\n")?;
        Ok(page)
    }

    pub(super) fn add(&mut self, markup: Markup) -> io::Result<()> {
        self.out.write_all(markup.into_string().as_bytes())
    }

    /// For tags that are opened and closed in separate steps.
    pub(super) fn add_raw(&mut self, html: &'static str) -> io::Result<()> {
        self.out.write_all(html.as_bytes())
    }

    pub(super) fn finish(mut self, protection: Option<Protection>) -> io::Result<()> {
        self.add_raw("</main>")?;
        self.add(html! {
            footer {
                "autograde " (env!("CARGO_PKG_VERSION"))
                @if let Some(protection) = protection { " · " (protection) }
            }
        })?;
        self.add_raw("</body></html>\n")
    }
}
