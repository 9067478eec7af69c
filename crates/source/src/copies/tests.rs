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
    assert_eq!(
        Vec::from_iter(found.clusters.iter().map(|cluster| cluster.works.len())),
        [31]
    );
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
    let pair = compare(&works, &[], 1).pairs.remove(0);
    let [left, right] = matched(&works, &pair);
    assert!(left == right && left.contains(&program(1, 40).concat().replace(' ', "")));
    assert_eq!(pair.evidence.comments.len(), 1);
    let rarity = &pair.evidence.rarities[0];
    assert_eq!(
        (&*rarity.text, rarity.places[1].number),
        ("recieve the input", 9)
    );
}

fn written(work: &Work) -> Vec<&str> {
    let pieces = work.files.iter().flat_map(SourceFile::pieces);
    pieces
        .filter(|it| !it.is_blank())
        .map(|it| it.text)
        .collect()
}

/// The text of a pair's passages on each side, without spaces.
fn matched(works: &[Work], pair: &SimilarPair) -> [String; 2] {
    [0, 1].map(|side| {
        let pieces = written(&works[pair.works[side]]);
        let runs = pair.evidence.passages.iter().flatten();
        runs.map(|run| pieces[run.starts[side] as usize..][..run.length as usize].concat())
            .collect()
    })
}

#[test]
fn a_passage_has_neither_the_starter_nor_what_only_one_has() {
    let starter = [program(500, 5), program(501, 5)];
    let around = |own: Vec<String>| work(&[starter[0].clone(), own, starter[1].clone()].concat());
    let padded = program(1, 40)
        .into_iter()
        .map(|line| line + " int unused = 7;");
    let mut works = vec![around(program(1, 40)), around(padded.collect())];
    works[1]
        .files
        .insert(0, file("a.py", "def f(x):\n    g((x)\n"));
    let found = compare(&works, &around(Vec::new()).files, 1);
    for side in matched(&works, &found.pairs[0]) {
        assert!(side.matches("v1_").count() > 150, "{side}");
        assert!(!side.contains("v50") && !side.contains("unused"), "{side}");
    }
    let pieces = written(&works[1]);
    let mut of_course = String::new();
    for (origin, range) in &found.set_aside[&1] {
        if *origin == Origin::Course {
            of_course += &pieces[range.start as usize..range.end as usize].concat();
        }
    }
    for part in &starter {
        assert!(
            of_course.contains(&part.concat().replace(' ', "")),
            "{of_course}"
        );
    }
    assert!(!of_course.contains("v1_"));
}

#[test]
fn one_program_is_found_however_many_hand_it_in() {
    for (copies, honest) in [
        (5, 0),
        (5, 36),
        (11, 30),
        (20, 21),
        (27, 14),
        (28, 13),
        (41, 0),
        (80, 80),
    ] {
        let works = [vec![work(&program(999, 12)); copies], class(honest)].concat();
        let found = compare(&works, &[], 10);
        let groups = found.groups.into_iter().map(|group| group.members);
        let clusters = found.clusters.into_iter().map(|cluster| cluster.works);
        let mut named: Vec<usize> = groups.chain(clusters).flatten().collect();
        named.sort_unstable();
        named.dedup();
        assert_eq!(named, Vec::from_iter(0..copies), "{copies} and {honest}");
    }
}

#[test]
fn a_large_group_hides_no_other_copy() {
    let half_copied = work(&[&program(3, 40)[..24], &program(77, 16)].concat());
    let works = [
        class(10),
        vec![half_copied],
        vec![work(&program(999, 60)); 11],
    ]
    .concat();
    assert!(flagged(&works, &[]).contains(&[3, 10]));
}

#[test]
fn starter_code_that_nobody_named_makes_no_group_and_no_passage() {
    let with_starter = |seed| {
        let heading = vec!["} int solve(int count, long *sizes) {".to_owned()];
        work(
            &[
                program(500, 150),
                program(seed, 15),
                heading,
                program(seed + 50, 5),
            ]
            .concat(),
        )
    };
    let honest = Vec::from_iter((0..9).map(with_starter));
    let found = compare(&honest, &[], 10);
    assert!(found.groups.is_empty() && found.common_code.unwrap().lines.len() > 150);

    let works = [honest, vec![with_starter(0)]].concat();
    let [left, _] = matched(&works, &compare(&works, &[], 1).pairs[0]);
    assert!(left.contains("v50_") && !left.contains("v500_") && !left.contains("solve"));
}

#[test]
fn a_team_a_past_year_and_a_short_answer_are_no_large_group() {
    let same = vec![work(&program(999, 40)); 12];
    let (mut team, mut past) = (same.clone(), same);
    team.iter_mut().for_each(|it| it.group = Some("red".into()));
    past.iter_mut().for_each(|it| it.is_earlier = true);
    for alike in [team, past, vec![work(&program(999, 3)); 12]] {
        assert!(
            compare(&[alike, class(5)].concat(), &[], 10)
                .groups
                .is_empty()
        );
    }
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
        let works = [same.clone(), same];
        for pair in compare(&works, &[], 1).pairs {
            assert!(pair.similarity <= 1.0);
            // It fails if a run lies outside of the pieces.
            matched(&works, &pair);
        }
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
