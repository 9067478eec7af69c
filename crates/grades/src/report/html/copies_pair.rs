//! One pair of the page of similar submissions, as a template that `copies.js` fills with both
//! sources. It names nobody but the two, as it is also saved and printed.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::mem;

use maud::{Markup, PreEscaped, html};
use model::text::{listed, plural};
use serde::Serialize;
use serde_json::json;
use source::copies::{Line, Rarity, RarityKind, Run, SetAside, SimilarPair, SourceFile};

use super::listing::tag;
use super::parts::Text;
use crate::report::copies::{Copies, percent};
use crate::report::escape;

#[derive(Clone, Copy)]
pub(super) struct ListedPair<'a> {
    /// The position among all pairs, which makes the anchors unique.
    pub rank: usize,
    pub pair: &'a SimilarPair,
    /// The size of the large group for which it is listed.
    pub group_size: Option<usize>,
}

/// The `id` of a pair, which also opens it. That of a line adds the side, the file's index and the
/// number, as in `p0a1-12`.
pub(super) fn anchor(rank: usize) -> String {
    format!("p{rank}")
}

impl ListedPair<'_> {
    pub(super) fn names(self, copies: &Copies) -> Markup {
        let [one, other] = self.pair.works.map(|work| &copies.works[work].name);
        html! { (Text(one)) " and " (Text(other)) }
    }

    pub(super) fn template(self, copies: &Copies) -> Markup {
        let evidence = &self.pair.evidence;
        let passages: Vec<_> = evidence.passages.iter().map(|runs| compact(runs)).collect();
        let matches = json!({
            "works": self.pair.works,
            "passages": passages,
            "comments": compact(&evidence.comments),
        });
        let works = self.pair.works.map(|work| &copies.works[work]);
        html! {
            template id={ "template-" (anchor(self.rank)) } data-matches=(matches) {
                h1 tabindex="-1" { (Text(&copies.title)) ": " (self.names(copies)) }
                p.lead { (self.finding(copies)) }
                @for work in works.iter().filter(|work| !work.too_large.is_empty()) {
                    p.callout.warn {
                        "Of " (Text(&work.name)) ", too large to compare: "
                        (Text(&listed(&work.too_large)))
                    }
                }
                (self.rare_things(copies))
            }
        }
    }

    fn finding(self, copies: &Copies) -> Markup {
        let similarity = percent(self.pair.similarity);
        let compared = plural(copies.compared_count(), "submission");
        let spread = &copies.comparison.spread;
        html! {
            @if let Some(size) = self.group_size {
                strong { (similarity) " the same" } ", but for names. "
                (size) " of " (compared) " are nearly this program, "
                "so here common code is coloured too."
            } @else {
                strong {
                    "Similarity " (similarity) ", "
                    @if self.pair.is_flagged { "flagged." } @else { "not flagged." }
                }
                " Among these " (compared) ", "
                @if let Some(&median) = spread.get(spread.len() / 2) {
                    "the median pair has " (percent(median)) ", and "
                }
                "pairs that share enough code are flagged from "
                (percent(copies.comparison.threshold)) "."
            }
        }
    }

    fn rare_things(self, copies: &Copies) -> Markup {
        let rarities = &self.pair.evidence.rarities;
        let cases = copies.same_wrong_outputs.get(&self.pair.works);
        let cases = cases.map_or(&[][..], Vec::as_slice);
        html! {
            @if !cases.is_empty() || !rarities.is_empty() {
                h2 { "Rare things that both have" }
                ul {
                    @if !cases.is_empty() { li { "the same wrong output on " (Text(&listed(cases))) } }
                    @for rarity in rarities { (self.rarity_item(rarity)) }
                }
            }
        }
    }

    fn rarity_item(self, rarity: &Rarity) -> Markup {
        let kind = match rarity.kind {
            RarityKind::Comment => "the comment",
            RarityKind::WordInComment => "in a comment, the word",
            RarityKind::String => "the string",
            RarityKind::Number => "the number",
            RarityKind::Name => "the name",
        };
        let link = |side: &str, Line { file, number }: Line| {
            html! { a href={ "#" (anchor(self.rank)) (side) (file) "-" (number) } { (number) } }
        };
        let [on_left, on_right] = rarity.places;
        let others = (rarity.holders as usize).saturating_sub(2);
        html! {
            li {
                (kind) " " code { (Text(&rarity.text)) } " on lines "
                (link("a", on_left)) " and " (link("b", on_right))
                @if others > 0 { span.quiet { " (and " (plural(others, "other submission")) ")" } }
            }
        }
    }
}

/// Each run as its start on the left, its start on the right and its length.
fn compact(runs: &[Run]) -> Vec<[u32; 3]> {
    let numbers = |run: &Run| [run.starts[0], run.starts[1], run.length];
    runs.iter().map(numbers).collect()
}

/// Where the script shows a pair. The `article` is what is saved.
pub(super) fn frame() -> Markup {
    html! {
        div #pair hidden {
            nav {
                a #back href="#list" { "All pairs" }
                button #save { "Save this pair" }
                button #print { "Print this pair" }
            }
            article {
                div #findings {}
                ul.key {
                    li { span.same { "Coloured" } ": the same in both. A number leads to the other side." }
                    li { span.changed { "Dotted" } ": another name or value in the same place." }
                    li { span.course { "Grey" } ": the course’s code." }
                    li { span.common { "Hatched" } ": set aside, as most of the class or the course has code of this form." }
                }
                div.sides {}
                p.legend.quiet { (CAVEAT) }
            }
        }
    }
}

pub(super) const CAVEAT: &str = "Similarity is the share of a pair’s rare features that both have. \
    The course’s code, and what most of the class has, do not count. \
    A high figure does not say who wrote the code, nor whether both had it from a tutor, \
    a book or a language model.";

#[derive(Default, Serialize)]
struct ShownSources<'a> {
    /// A file that several works have is here once.
    files: Vec<ShownFile<'a>>,
    works: BTreeMap<usize, ShownWork<'a>>,
}

#[derive(Serialize)]
struct ShownWork<'a> {
    name: Cow<'a, str>,
    /// Indexes of [`ShownSources::files`].
    files: Vec<usize>,
    set_aside: &'a SetAside,
}

/// Its text is escaped, so that none of it is invisible.
#[derive(Serialize)]
struct ShownFile<'a> {
    name: Cow<'a, str>,
    /// Blanks, which may be empty, and written pieces in turn.
    pieces: Vec<Cow<'a, str>>,
    /// For each written piece, the element that highlights it, or nothing.
    tags: Vec<&'static str>,
}

impl<'a> ShownFile<'a> {
    fn of(file: &'a SourceFile) -> Self {
        let (mut pieces, mut tags) = (Vec::new(), Vec::new());
        let mut blank = "";
        for piece in file.pieces() {
            if piece.is_blank() {
                blank = piece.text;
            } else {
                pieces.extend([mem::take(&mut blank), piece.text].map(escape::lines));
                tags.push(piece.highlight.map_or("", tag));
            }
        }
        pieces.push(escape::lines(blank));
        let name = escape::one_line(&file.name);
        Self { name, pieces, tags }
    }
}

/// The sources of all works that are in a pair, as data for the script.
pub(super) fn sources(copies: &Copies) -> serde_json::Result<Markup> {
    let mut shown = ShownSources::default();
    let mut known_files = HashMap::new();
    for (&index, set_aside) in &copies.comparison.set_aside {
        let work = &copies.works[index];
        let mut files = Vec::new();
        for file in &work.files {
            files.push(*known_files.entry(file).or_insert_with(|| {
                shown.files.push(ShownFile::of(file));
                shown.files.len() - 1
            }));
        }
        let name = escape::one_line(&work.name);
        shown.works.insert(
            index,
            ShownWork {
                name,
                files,
                set_aside,
            },
        );
    }
    // Without a `<`, no text can end the element.
    let json = serde_json::to_string(&shown)?.replace('<', "\\u003c");
    Ok(html! { script #sources type="application/json" { (PreEscaped(json)) } })
}
