//! A student's Markdown and HTML as harmless markup.
//!
//! ammonia keeps only plain elements. No script, style, form, `id` or `data-` attribute is left,
//! so the text can neither act nor pass for a part of the page around it.

use std::borrow::Cow;
use std::collections::HashSet;

use maud::{Markup, PreEscaped, html};
use model::text::pattern;
use pulldown_cmark::{Event, Options, Parser};

use super::pictures::{ATTACHMENT_SCHEME, NOT_SHOWN, PictureBudget, Pictures};
use crate::report::html::parts::Text;

/// The time to parse HTML grows with the square of how deeply its elements are nested.
const MAX_TAGS: usize = 10_000;
/// A parser copies each of these that is left open into every later element.
const MAX_FORMATTING_COPIES: usize = 50_000;
const LINK_STARTS: [&str; 3] = ["https://", "http://", "mailto:"];

pub(super) fn from_markdown(text: &str, pictures: Pictures, budget: &PictureBudget) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
    // A formula stays as it is written, where Markdown would take its `_` and `*` for emphasis.
    let events = Parser::new_ext(text, options).map(|event| match event {
        Event::InlineMath(formula) => Event::InlineMath(format!("${formula}$").into()),
        other => other,
    });
    let mut markup = String::new();
    pulldown_cmark::html::push_html(&mut markup, events);
    cleaned(&markup, pictures, budget).unwrap_or_else(|| as_written(text))
}

pub(super) fn from_html(text: &str, pictures: Pictures, budget: &PictureBudget) -> Markup {
    cleaned(text, pictures, budget).unwrap_or_else(|| as_written(text))
}

pub(super) fn as_written(text: &str) -> Markup {
    html! { pre.wraps { "\n" (Text(text)) } }
}

/// None if it would take too long.
fn cleaned(markup: &str, pictures: Pictures, budget: &PictureBudget) -> Option<Markup> {
    let tags = markup.matches('<').count();
    let formatting = pattern!(r"(?i)<(?:[bisu]|big|code|em|font|small|strike|strong|tt)[\s/]");
    if tags > MAX_TAGS || tags * formatting.find_iter(markup).count() > MAX_FORMATTING_COPIES {
        return None;
    }
    let budget = budget.clone();
    let document = ammonia::Builder::default()
        .add_tags(["tfoot"])
        .rm_tags([
            "area", "map", "header", "footer", "nav", "details", "summary",
        ])
        .add_allowed_classes("span", ["math", "math-display"])
        .url_schemes(HashSet::from([
            "https",
            "http",
            "mailto",
            ATTACHMENT_SCHEME,
        ]))
        .set_tag_attribute_value("a", "target", "_blank")
        .attribute_filter(move |_, attribute, value| match attribute {
            "src" => {
                let picture = pictures.get(value);
                let address = picture.map_or(NOT_SHOWN, |picture| budget.admit(picture));
                Some(Cow::Owned(address.to_owned()))
            }
            "href" if !LINK_STARTS.iter().any(|start| value.starts_with(start)) => None,
            _ => Some(Cow::Borrowed(value)),
        })
        .clean(markup);
    Some(PreEscaped(document.to_string()))
}
