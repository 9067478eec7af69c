//! The page of similar submissions: a list of pairs, of which `copies.js` shows one at a time.

use std::io::{self, Write};

use maud::{Markup, PreEscaped, html};
use model::text::plural;
use source::copies::{ClassComparison, CommonCode};

use super::copies_pair::{self, CAVEAT, ListedPair, anchor};
use super::listing::{highlighted, listing};
use super::message::Message;
use super::page::Page;
use super::parts::{Text, meter, staff_banner};
use crate::report::copies::{Copies, percent};

const STYLE: &str = include_str!("copies.css");
const SCRIPT: &str = include_str!("copies.js");
/// The only script that the page may run. When it changes, the browser test prints the new digest.
const SCRIPT_DIGEST: &str = "sha256-OHqq4Ko+zpCKY4R/8NI7rbt58WxCe4xP3JJrzNo+how=";
const HISTOGRAM_BARS: usize = 50;
const MAX_DOTS: usize = 1000;
/// In each list.
const UNFOLDED_PAIRS: usize = 10;

pub(crate) fn write(copies: &Copies, out: &mut dyn Write) -> io::Result<()> {
    let lists = PairLists::of(&copies.comparison);
    let title = format!("{}: similar submissions", copies.title);
    let mut page = Page::begin_with_script(&title, STYLE, SCRIPT_DIGEST, out)?;
    page.add(html! {
        div #list {
            (introduction(copies))
            (large_groups(copies, &lists.of_groups))
            @if let Some(common) = &copies.comparison.common_code { (common_code(copies, common)) }
            h2 { "The class’s spread" }
            (histogram(&copies.comparison))
            @if !lists.of_clusters.is_empty() { h2 { "Clusters" } }
            @for (cluster, pairs) in copies.comparison.clusters.iter().zip(&lists.of_clusters) {
                (named_list(copies, &cluster.works, pairs))
            }
            @if !lists.not_flagged.is_empty() {
                h2 { "The most alike that are not flagged" }
                section.cluster { (pair_list(copies, &lists.not_flagged)) }
            }
        }
        (copies_pair::frame())
    })?;
    let of_several = lists.of_groups.iter().chain(&lists.of_clusters).flatten();
    for pair in of_several.chain(&lists.not_flagged) {
        page.add(pair.template(copies))?;
    }
    page.add(copies_pair::sources(copies)?)?;
    page.add(html! { script { (PreEscaped(SCRIPT)) } })?;
    page.finish(None)
}

/// Each pair is in one of these.
#[derive(Default)]
struct PairLists<'a> {
    of_groups: Vec<Vec<ListedPair<'a>>>,
    of_clusters: Vec<Vec<ListedPair<'a>>>,
    not_flagged: Vec<ListedPair<'a>>,
}

impl<'a> PairLists<'a> {
    /// The ranks start with those of copies.json.
    fn of(comparison: &'a ClassComparison) -> Self {
        let listed = |rank: usize| ListedPair {
            rank,
            pair: &comparison.pairs[rank],
            group_size: None,
        };
        let mut lists = Self::default();
        for cluster in &comparison.clusters {
            lists
                .of_clusters
                .push(cluster.ranks.iter().copied().map(listed).collect());
        }
        lists.not_flagged = (0..comparison.pairs.len()).map(listed).collect();
        lists.not_flagged.retain(|listed| !listed.pair.is_flagged);
        for (group, first_rank) in comparison.groups_with_ranks() {
            let group_size = Some(group.members.len());
            let ranked = (first_rank..).zip(&group.pairs);
            let listed = ranked.map(|(rank, pair)| ListedPair {
                rank,
                pair,
                group_size,
            });
            lists.of_groups.push(listed.collect());
        }
        lists
    }
}

fn introduction(copies: &Copies) -> Markup {
    html! {
        (staff_banner(html! { "It changes no grade. An open pair can be saved or printed alone." }))
        h1 { "Similar submissions: " (Text(&copies.title)) }
        p.lead { strong { (copies.conclusion()) "." } }
        p.lead.quiet { (CAVEAT) }
        noscript { p.callout.warn { "Opening a pair needs JavaScript." } }
        @for note in &copies.notes { p.callout.warn { (Message(note)) } }
    }
}

fn large_groups(copies: &Copies, lists: &[Vec<ListedPair>]) -> Markup {
    html! {
        @for (group, pairs) in copies.comparison.groups.iter().zip(lists) {
            h2 { (group.members.len()) " submissions are nearly the same program" }
            p.quiet {
                "What so many have is not rare, so their similarity misses it. "
                "If the course gave it out, name it with " code { "--starter" } ". "
                "Each is shown beside a typical one, which need not be the source, "
                "with the share that is the same but for names."
            }
            (named_list(copies, &group.members, pairs))
        }
    }
}

fn common_code(copies: &Copies, common: &CommonCode) -> Markup {
    let work = &copies.works[common.work];
    html! {
        h2 { "Set aside as common" }
        details #common.card {
            summary {
                (plural(common.lines.len(), "line")) " that over two thirds of the class have, "
                "but for names and values"
            }
            div.body {
                p.quiet { "As they stand in the submission of " (Text(&work.name)) "." }
                @for of_file in common.lines.chunk_by(|one, next| one.file == next.file) {
                    @let file = &work.files[of_file[0].file];
                    @let all = highlighted(&file.name, &file.text);
                    @let numbers = of_file.iter().map(|line| line.number);
                    @let lines = numbers.filter_map(|number| Some((number, all.get(number as usize - 1)?)));
                    h3 { (Text(&file.name)) }
                    (listing(None, &file.name, lines, &[]))
                }
            }
        }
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

fn named_list(copies: &Copies, works: &[usize], pairs: &[ListedPair]) -> Markup {
    let names: Vec<&str> = works
        .iter()
        .map(|&work| &*copies.works[work].name)
        .collect();
    html! {
        section.cluster.warn { h3 { (Text(&names.join(", "))) } (pair_list(copies, pairs)) }
    }
}

fn pair_list(copies: &Copies, pairs: &[ListedPair]) -> Markup {
    let (unfolded, folded) = pairs.split_at(pairs.len().min(UNFOLDED_PAIRS));
    html! {
        @for &pair in unfolded { (pair_link(copies, pair)) }
        @if !folded.is_empty() {
            details {
                summary { (plural(folded.len(), "more pair")) }
                @for &pair in folded { (pair_link(copies, pair)) }
            }
        }
    }
}

fn pair_link(copies: &Copies, listed: ListedPair) -> Markup {
    let similarity = listed.pair.similarity;
    let spread = &copies.comparison.spread;
    let less_alike = spread.partition_point(|&other| other < similarity);
    html! {
        a.likeness id=(anchor(listed.rank)) href={ "#" (anchor(listed.rank)) } {
            (meter(similarity.into()))
            b { (percent(similarity)) }
            u { (listed.names(copies)) }
            @if listed.group_size.is_none() && !spread.is_empty() {
                span.quiet {
                    "above " (100 * less_alike / spread.len()) "% of the class’s pairs"
                    @if !copies.comparison.groups.is_empty() { ", with a group counted as one student" }
                }
            }
        }
    }
}
