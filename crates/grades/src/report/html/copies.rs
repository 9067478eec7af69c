//! The page of similar submissions.

use std::io::{self, Write};

use maud::{Markup, html};
use model::text::{listed, plural};
use source::copies::{
    ClassComparison, LineRange, PairEvidence, Rarity, RarityKind, SimilarPair, SourceFile, Work,
};

use super::listing::{highlighted, listing};
use super::page::Page;
use super::parts::{Text, meter, staff_banner};
use crate::report::copies::{Copies, percent};
use crate::report::view::{LineNote, NoteKind};

const STYLE: &str = include_str!("copies.css");
const HISTOGRAM_BARS: usize = 50;
const MAX_DOTS: usize = 1000;
/// In each list.
const MAX_PAIRS_WITHOUT_SOURCE: usize = 20;
const MAX_LINES_PER_SIDE: usize = 3000;
/// Of a work with more files, only those that have something in common are shown.
const SMALL_PROJECT_FILES: usize = 3;

#[derive(Clone, Copy)]
struct RankedPair<'a> {
    /// The position among all pairs, which makes the anchors unique.
    rank: usize,
    pair: &'a SimilarPair,
}

pub(crate) fn write(copies: &Copies, out: &mut dyn Write) -> io::Result<()> {
    let clusters = &copies.comparison.clusters;
    let mut cluster_of = vec![0; copies.works.len()];
    for (cluster, works) in clusters.iter().enumerate() {
        for &work in works {
            cluster_of[work] = cluster;
        }
    }
    let mut flagged_by_cluster = vec![Vec::new(); clusters.len()];
    let mut not_flagged = Vec::new();
    for (rank, pair) in copies.comparison.pairs.iter().enumerate() {
        if pair.is_flagged {
            flagged_by_cluster[cluster_of[pair.works[0]]].push(RankedPair { rank, pair });
        } else {
            not_flagged.push(RankedPair { rank, pair });
        }
    }

    let title = format!("{}: similar submissions", copies.title);
    let mut page = Page::begin(&title, STYLE, out)?;
    page.add(introduction(copies))?;
    if !clusters.is_empty() {
        page.add(html! { h2 { "Clusters" } })?;
    }
    for (works, pairs) in clusters.iter().zip(&flagged_by_cluster) {
        let names: Vec<&str> = works.iter().map(|&it| &*copies.works[it].name).collect();
        page.add(html! {
            section.cluster.warn { h3 { (Text(&names.join(", "))) } (pair_list(copies, pairs)) }
        })?;
    }
    if !not_flagged.is_empty() {
        page.add(html! {
            h2 { "The most alike that are not flagged" }
            section.cluster { (pair_list(copies, &not_flagged)) }
        })?;
    }
    page.finish(None)
}

fn introduction(copies: &Copies) -> Markup {
    html! {
        (staff_banner(html! { "It changes no grade." }))
        h1 { "Similar submissions: " (Text(&copies.title)) }
        p.lead { strong { (copies.conclusion()) "." } }
        p.lead.quiet {
            "Similarity is the share of a pair’s rare features that both have. "
            "The course’s code, and what most of the class has, do not count. "
            "A high figure does not say who wrote the code, nor whether both had it from a tutor, "
            "a book or a language model."
        }
        @for note in &copies.notes { p.callout.warn { (Text(note)) } }
        h2 { "The class’s spread" }
        (histogram(&copies.comparison))
    }
}

/// The similarities of a sample of all pairs, with a dot for each listed pair.
fn histogram(comparison: &ClassComparison) -> Markup {
    let mut bars = [0u32; HISTOGRAM_BARS];
    for similarity in &comparison.spread {
        let bar = (similarity * HISTOGRAM_BARS as f32) as usize;
        bars[bar.min(HISTOGRAM_BARS - 1)] += 1;
    }
    let tallest = bars.into_iter().fold(1, u32::max) as f32;
    let x_of = |similarity: f32| (10.0 + 500.0 * similarity).round();
    let threshold_x = x_of(comparison.threshold);
    html! {
        svg.spread viewBox="0 0 525 112" role="img" aria-label="How alike the class’s pairs are" {
            @for (index, &count) in bars.iter().enumerate() {
                @if count > 0 {
                    @let height = (70.0 * count as f32 / tallest).ceil();
                    rect x=(10 + 10 * index) y=(80.0 - height) width="9" height=(height) {}
                }
            }
            line x1=(threshold_x) x2=(threshold_x) y1="4" y2="98" {}
            text x=(threshold_x + 4.0) y="12" {
                "flagged from " (percent(comparison.threshold)) ", if they share enough"
            }
            @for pair in comparison.pairs.iter().take(MAX_DOTS) {
                circle.warn[pair.is_flagged] cx=(x_of(pair.similarity)) cy="90" r="3" {}
            }
            @for step in 0..=4 {
                text x=(10 + 125 * step) y="108" text-anchor="middle" { (25 * step) "%" }
            }
        }
        p.legend.quiet { "Bars: pairs drawn at random. Dots: the pairs listed below." }
    }
}

fn pair_list(copies: &Copies, pairs: &[RankedPair]) -> Markup {
    let mut entries = Vec::new();
    let mut without_source = 0;
    for &RankedPair { rank, pair } in pairs {
        if let Some(evidence) = &pair.evidence {
            entries.push(html! {
                details.likeness open[rank == 0 && pair.is_flagged] {
                    summary { (pair_heading(copies, pair)) }
                    (pair_details(copies, rank, pair, evidence))
                }
            });
        } else if without_source < MAX_PAIRS_WITHOUT_SOURCE {
            without_source += 1;
            entries.push(html! { p.likeness { (pair_heading(copies, pair)) } });
        }
    }
    let left_out = pairs.len() - entries.len();
    html! {
        @for entry in entries { (entry) }
        @if left_out > 0 { p.quiet { "copies.json has " (plural(left_out, "more pair")) "." } }
    }
}

fn pair_heading(copies: &Copies, pair: &SimilarPair) -> Markup {
    let spread = &copies.comparison.spread;
    let less_alike = spread.partition_point(|&similarity| similarity < pair.similarity);
    let [one, other] = pair.works.map(|work| &copies.works[work].name);
    html! {
        (meter(pair.similarity.into()))
        b { (percent(pair.similarity)) }
        span { (Text(one)) " and " (Text(other)) }
        @if let Some(&median) = spread.get(spread.len() / 2) {
            span.quiet {
                "above " (100 * less_alike / spread.len()) "% of the class’s pairs, "
                "whose median is " (percent(median))
            }
        }
    }
}

fn pair_details(
    copies: &Copies,
    rank: usize,
    pair: &SimilarPair,
    evidence: &PairEvidence,
) -> Markup {
    let sides = [0, 1].map(|index| Side { rank, index });
    let cases = copies.same_wrong_outputs.get(&pair.works);
    let cases = cases.map_or(&[][..], Vec::as_slice);
    html! {
        @if !cases.is_empty() || !evidence.rarities.is_empty() {
            h3 { "Rare things that both have" }
            ul {
                @if !cases.is_empty() { li { "the same wrong output on " (Text(&listed(cases))) } }
                @for rarity in &evidence.rarities { (rarity_item(rarity, sides)) }
            }
        }
        p.legend.quiet {
            "Coloured lines are the same but for names and values. "
            "A number leads to the same passage on the other side."
        }
        div.sides {
            @for side in sides { (side.source(&copies.works[pair.works[side.index]], evidence)) }
        }
    }
}

fn rarity_item(rarity: &Rarity, [left, right]: [Side; 2]) -> Markup {
    let kind = match rarity.kind {
        RarityKind::Comment => "the comment",
        RarityKind::WordInComment => "in a comment, the word",
        RarityKind::String => "the string",
        RarityKind::Number => "the number",
        RarityKind::Name => "the name",
    };
    let [on_left, on_right] = &rarity.places;
    let others = (rarity.holders as usize).saturating_sub(2);
    html! {
        li {
            (kind) " " code { (Text(&rarity.text)) } " on lines "
            a href=(left.link(on_left)) { (on_left.lines.start()) } " and "
            a href=(right.link(on_right)) { (on_right.lines.start()) }
            @if others > 0 { span.quiet { " (and " (plural(others, "other submission")) ")" } }
        }
    }
}

/// One of the two columns in which a pair's sources are shown.
#[derive(Clone, Copy)]
struct Side {
    rank: usize,
    /// 0 for the left, and 1 for the right.
    index: usize,
}

/// The `#anchor` of a passage in the first work of the pair with this rank.
pub(super) fn link_to_passage(rank: usize, passage: &LineRange) -> String {
    Side { rank, index: 0 }.link(passage)
}

impl Side {
    fn opposite(self) -> Self {
        let index = 1 - self.index;
        Self { index, ..self }
    }

    fn anchor(self, file: usize) -> String {
        format!("p{}{}{file}", self.rank, ["a", "b"][self.index])
    }

    fn link(self, range: &LineRange) -> String {
        format!("#{}-{}", self.anchor(range.file), range.lines.start())
    }

    fn source(self, work: &Work, evidence: &PairEvidence) -> Markup {
        let mut lines_left = MAX_LINES_PER_SIDE;
        html! {
            div.side {
                h3 { (Text(&work.name)) }
                div tabindex="0" {
                    @for (index, file) in work.files.iter().enumerate() {
                        @if work.files.len() <= SMALL_PROJECT_FILES || self.has_evidence(index, evidence) {
                            (self.file(index, file, evidence, &mut lines_left))
                        }
                    }
                }
            }
        }
    }

    fn has_evidence(self, file: usize, evidence: &PairEvidence) -> bool {
        let rarities = evidence.rarities.iter().map(|rarity| &rarity.places);
        let mut places = evidence.passages.iter().chain(rarities);
        places.any(|both| both[self.index].file == file)
    }

    fn file(
        self,
        file_index: usize,
        file: &SourceFile,
        evidence: &PairEvidence,
        lines_left: &mut usize,
    ) -> Markup {
        let mut lines = highlighted(&file.name, &file.text);
        let mut colours = Vec::new();
        for (number, passage) in (1..).zip(&evidence.passages) {
            let here = &passage[self.index];
            if here.file != file_index {
                continue;
            }
            // Neighbouring passages alternate between two colours.
            let kind = [NoteKind::Marked, NoteKind::Comment][number % 2];
            colours.extend(here.lines.clone().map(|line| LineNote::new(line, kind, "")));
            if let Some(first) = lines.get_mut(*here.lines.start() as usize - 1) {
                let other = self.opposite();
                *first = html! { a href=(other.link(&passage[other.index])) { (number) } (first) };
            }
        }
        let shown = lines.len().min(*lines_left);
        *lines_left -= shown;
        let anchor = self.anchor(file_index);
        html! {
            h4 { (Text(&file.name)) }
            (listing(Some(&anchor), &file.name, (1..).zip(&lines[..shown]), &colours))
            @if shown < lines.len() { p.quiet { "… (the rest is not shown)" } }
        }
    }
}
