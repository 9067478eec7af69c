use std::collections::BTreeSet;

use super::essence::essence;
use super::tokens::Tokens;
use super::*;

/// A seeded program of `count` statements, as lines.
fn program(seed: u64, count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let names = Vec::from_iter((0..6).map(|it| format!("v{seed}_{it}")));
    let line = |_| {
        let [a, b, c, d] = [(); 4].map(|()| random.choice(&names).unwrap());
        let [x, y] = [(); 2].map(|()| {
            random
                .choice(["+", "-", "*", "/", "%", "&", "|", "^", "<", "=="])
                .unwrap()
        });
        match random.u8(..4) {
            0 => format!("if ({a} {x} {b}) {c} = {d} {y} 1;"),
            1 => format!("while ({a} {x} {b}[{c}]) {d} = {a} {y} {c};"),
            2 => format!("{a} = use({b} {x} {c}, {d} {y} {a});"),
            _ => format!("{a}[{b} {x} 2] = {c} {y} {d};"),
        }
    };
    (0..count).map(line).collect()
}

fn file(name: &str, text: &str) -> SourceFile {
    SourceFile {
        name: name.to_owned(),
        text: text.to_owned(),
    }
}

fn work(lines: &[String]) -> Work {
    Work {
        files: vec![file(
            "main.c",
            &format!("int main() {{\n{}\n}}\n", lines.join("\n")),
        )],
        ..Work::default()
    }
}

fn class(count: u64) -> Vec<Work> {
    (0..count).map(|seed| work(&program(seed, 40))).collect()
}

fn flagged(works: &[Work], given: &[SourceFile]) -> BTreeSet<[usize; 2]> {
    let pairs = compare(works, given, 10).pairs.into_iter();
    pairs
        .filter(|it| it.is_flagged)
        .map(|it| it.works)
        .collect()
}

fn essence_of(name: &str, text: &str) -> String {
    let files = [file(name, text)];
    let tokens = essence(&Tokens::of(&files).code, &Default::default());
    Vec::from_iter(tokens.iter().map(|it| it.text)).join(" ")
}

#[test]
fn each_disguise_is_seen_through_in_a_small_and_a_large_class() {
    let original = program(1, 40);
    let renamed = Vec::from_iter(original.iter().map(|it| it.replace("v1_", "other")));
    let reformatted = Vec::from_iter(renamed.iter().map(|it| it.replace(' ', "\n\t/* so */ ")));
    let reordered = Vec::from_iter(renamed.chunks(8).rev().flatten().cloned());
    let dead = |(at, line)| format!("{line} int unused{at} = {at}; long spare{at};");
    let padded = Vec::from_iter(renamed.iter().enumerate().map(dead));
    let unreached = [
        renamed.clone(),
        vec!["} void never() {".into()],
        program(999, 200),
    ]
    .concat();
    let guarded = Vec::from_iter(
        renamed
            .iter()
            .map(|it| format!("{it} if (false) {{ g(other1); }}")),
    );
    let broken = [
        vec!["} ) (( \" @".to_owned(), "f((".to_owned()],
        renamed.clone(),
    ]
    .concat();
    for count in [8, 200] {
        for copy in [
            &renamed,
            &reformatted,
            &reordered,
            &padded,
            &unreached,
            &guarded,
            &broken,
        ] {
            let works = [class(count), vec![work(copy)]].concat();
            assert_eq!(
                flagged(&works, &[]),
                [[1, count as usize]].into(),
                "{}",
                copy[0]
            );
        }
    }
}

#[test]
fn the_courses_code_and_what_most_share_do_not_count() {
    let starter = program(500, 200);
    let with_starter = |seed| work(&[starter.clone(), program(seed, 10)].concat());
    let few = [class(10), vec![with_starter(20), with_starter(21)]].concat();
    assert_eq!(flagged(&few, &[]), [[10, 11]].into());
    assert_eq!(flagged(&few, &work(&starter).files), [].into());
    assert_eq!(
        flagged(&Vec::from_iter((0..12).map(with_starter)), &[]),
        [].into()
    );
}

#[test]
fn a_groups_members_and_past_years_are_no_pairs_among_themselves() {
    let mut works = [class(10), class(2), class(2)].concat();
    (works[0].group, works[10].group) = (Some("red".into()), Some("red".into()));
    (works[11].is_earlier, works[13].is_earlier) = (true, true);
    assert_eq!(
        flagged(&works, &[]),
        [[0, 12], [10, 12], [1, 11], [1, 13]].into()
    );
}

#[test]
fn short_programs_that_are_the_same_are_not_flagged() {
    let works = Vec::from_iter((0..60).map(|seed| work(&program(seed / 2, 3))));
    let found = compare(&works, &[], 10);
    assert!(found.is_too_short && found.clusters.is_empty() && found.pairs.len() == 10);
}

#[test]
fn a_large_cluster_is_found_whole_without_comparing_all_pairs() {
    let works = [class(400), vec![work(&program(7, 40)); 30]].concat();
    let found = compare(&works, &[], 0);
    assert_eq!(Vec::from_iter(found.clusters.iter().map(Vec::len)), [31]);
}

#[test]
fn the_evidence_has_the_shared_lines_and_the_rare_comment() {
    let mut lines = program(1, 40);
    lines[4] += " // recieve the input";
    let works = [
        class(1),
        vec![
            work(&lines),
            work(&[program(50, 3), lines.clone()].concat()),
        ],
    ]
    .concat();
    let evidence = compare(&works, &[], 1).pairs.remove(0).evidence.unwrap();
    assert_eq!(
        evidence.passages[0].clone().map(|it| it.lines),
        [2..=41, 5..=44]
    );
    let rarity = &evidence.rarities[0];
    assert_eq!(
        (&*rarity.text, *rarity.places[1].lines.start()),
        ("recieve the input", 9)
    );
}

#[test]
fn the_essence_is_the_same_idea_in_each_language() {
    let python = "import os\ndef spare(x):\n    return x\ndef main():\n    n = 0\n    a = (1,\n 2)\n    if a:\n        print(a)\nmain()\n";
    let go = "package main\nfunc spare() {\n\tg()\n}\nfunc main() {\n\tn := 0\n\tif a {\n\t\tprint(a)\n\t}\n}\n";
    let java = "class A { void spare() { g(); } public static void main() { int n = 0; final int a = this.f(); print(a); } }";
    assert_eq!(
        essence_of("a.py", python),
        "def main ( ) ; a = ( 1 , 2 ) ; if a ; print ( a ) ; main ( ) ;"
    );
    assert_eq!(
        essence_of("a.py", "f((x)\nif False: g()\ng(y)"),
        "f ( x ) ; g ( y ) ;"
    );
    assert_eq!(
        essence_of("a.go", go),
        "func main ( ) ; if a ; print ( a ) ;"
    );
    assert_eq!(
        essence_of("A.java", java),
        "class A ; void main ( ) ; a = f ( ) ; print ( a ) ;"
    );
    assert_eq!(
        essence_of("a.rb", "puts a\n# so\nputs b"),
        "puts a ; puts b ;"
    );
}

#[test]
fn no_text_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let parts = Vec::from_iter(
        "{ } ( ) ; a main class < > >> = \n \n\t # \" /* */ // é : , @ 1 int".split(' '),
    );
    for name in ["a.c", "a.py", "a.go", "a.zz"].iter().cycle().take(200) {
        let text =
            Vec::from_iter((0..150).filter_map(|_| random.choice(&parts).copied())).join(" ");
        let same = Work {
            files: vec![file(name, &text), file(name, "")],
            ..Work::default()
        };
        let pairs = compare(&[same.clone(), same], &[], 1).pairs;
        assert!(
            pairs
                .iter()
                .all(|it| it.evidence.is_some() && it.similarity <= 1.0)
        );
    }
}

#[test]
fn what_most_of_this_year_share_does_not_count_beside_past_years() {
    let starter = program(500, 200);
    let mut works = class(20);
    works.iter_mut().for_each(|it| it.is_earlier = true);
    works.extend((30..40).map(|seed| work(&[starter.clone(), program(seed, 10)].concat())));
    assert_eq!(flagged(&works, &[]), [].into());
}
