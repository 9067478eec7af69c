use super::*;

fn legacy(metadata: &str, cases: &str, groups: &[(&str, &str)]) -> Folder {
    let folder = package(&format!("type: scoring\n{metadata}"), cases);
    (groups.iter()).fold(folder, |folder, (name, keys)| {
        folder.file(&format!("data/{name}/testdata.yaml"), keys)
    })
}

fn current(cases: &str, groups: &[(&str, &str)]) -> Folder {
    let folder = package("problem_format_version: 2025-09\ntype: scoring", cases);
    (groups.iter()).fold(folder, |folder, (name, keys)| {
        folder.file(&format!("data/{name}/test_group.yaml"), keys)
    })
}

fn legacy_subtasks() -> Folder {
    legacy(
        "",
        "sample/1 secret/a/1 secret/a/2 secret/b/1 secret/b/2",
        &[
            (
                ".",
                "on_reject: continue\nrange: 0 100\ngrader_flags: ignore_sample",
            ),
            ("secret", "grader_flags: first_error accept_if_any_accepted"),
            (
                "secret/a",
                "on_reject: break\naccept_score: 30\ngrader_flags: min",
            ),
            (
                "secret/b",
                "on_reject: break\naccept_score: '70'\ngrader_flags: min",
            ),
        ],
    )
}

fn current_subtasks() -> Folder {
    current(
        "sample/1 secret/a/1 secret/a/2 secret/b/1 secret/b/deep/2 secret/c/1 secret/c/2",
        &[
            ("secret/a", "max_score: 20\nrequire_pass: sample"),
            (
                "secret/b",
                "max_score: 30\nscore_aggregation: sum\nrequire_pass: [secret/a]",
            ),
            ("secret/c", "max_score: 50\nscore_aggregation: min"),
        ],
    )
}

#[test]
fn legacy_subtasks_score_as_the_default_grader_does() {
    let assignment = legacy_subtasks().load();
    assert_eq!(worths(&assignment), [0.0, 15.0, 15.0, 35.0, 35.0]);
    assert_eq!(total(&assignment, "WA AC AC AC AC"), 100.0);
    assert_eq!(total(&assignment, "AC AC WA AC AC"), 70.0);
    assert_eq!(total(&assignment, "AC WA AC AC TLE"), 0.0);
    assert!(assignment.score(&credits("AC AC=3 AC AC AC")).is_err());
}

#[test]
fn each_mode_of_the_default_grader() {
    for (keys, results, most, score) in [
        ("", "AC WA AC", 3.0, 0.0),
        ("grader_flags: always_accept", "AC WA AC", 3.0, 1.0),
        (
            "grader_flags: always_accept\non_reject: continue",
            "AC WA AC",
            3.0,
            2.0,
        ),
        (
            "grader_flags: always_accept avg\non_reject: continue\naccept_score: 6",
            "AC WA AC",
            6.0,
            4.0,
        ),
        (
            "grader_flags: accept_if_any_accepted max\non_reject: continue",
            "WA WA AC",
            1.0,
            1.0,
        ),
    ] {
        let assignment = legacy("", "secret/1 secret/2 secret/3", &[(".", keys)]).load();
        assert_eq!(
            (assignment.max_score().0, total(&assignment, results)),
            (most, score),
            "{keys}"
        );
    }
}

#[test]
fn a_legacy_validators_scores_are_bounded_by_the_range() {
    let scored = |keys| {
        legacy(
            "validation: custom score",
            "secret/1 secret/2",
            &[(".", keys)],
        )
        .files("output_validators/v.py")
    };
    let assignment = scored("range: 0 100").load();
    assert_eq!(worths(&assignment), [50.0, 50.0]);
    assert_eq!(points(&assignment, "AC=70 AC"), [70.0, 1.0]);
    assert_says(
        &assignment.score(&credits("AC=70 AC=70")).unwrap_err(),
        &["140", "range"],
    );
    scored("range: 0 +inf").assert_refused(&["unbounded", "`range`"]);
    legacy("", "secret/1 secret/2", &[(".", "range: 0 1")]).assert_refused(&["would score 2"]);
}

#[test]
fn current_groups_aggregate_and_depend_on_each_other() {
    let assignment = current_subtasks().load();
    assert_eq!(
        worths(&assignment),
        [0.0, 10.0, 10.0, 15.0, 15.0, 25.0, 25.0]
    );
    assert_eq!(
        total(&assignment, "AC=9 AC AC AC*0.2 WA AC=40 AC*0.5"),
        20.0 + 3.0 + 25.0
    );
    assert_eq!(total(&assignment, "AC WA AC AC AC AC AC"), 50.0);
    assert_eq!(total(&assignment, "WA AC AC AC AC AC AC"), 50.0);
    for forbidden in [
        "AC AC*1 AC AC AC AC AC",
        "AC AC AC WA=1 AC AC AC",
        "AC AC AC AC=16 AC AC AC",
    ] {
        assert!(
            assignment.score(&credits(forbidden)).is_err(),
            "{forbidden}"
        );
    }
    assert_eq!(
        worths(&current("secret/1 secret/x/2", &[]).load()),
        [50.0, 50.0]
    );
    let whole = current(
        "secret/a/1 secret/b/1",
        &[
            ("secret", "score_aggregation: pass-fail"),
            ("secret/a", ""),
            ("secret/b", ""),
        ],
    )
    .load();
    assert_eq!(
        (total(&whole, "AC AC"), total(&whole, "AC WA")),
        (100.0, 0.0)
    );
}

#[test]
fn unsound_groups_are_refused() {
    for (cases, groups, word) in [
        ("secret/a/1", &[("secret/a", "")][..], "`max_score`"),
        (
            "secret/a/1",
            &[("secret/a", "max_score: 101")],
            "would score 101",
        ),
        (
            "secret/a/1 secret/2",
            &[("secret/a", "max_score: 1")],
            "every case",
        ),
        (
            "secret/a/1",
            &[("secret/a", "max_score: 1\nrequire_pass: secret/z")],
            "secret/z",
        ),
        (
            "secret/a/1",
            &[("secret/a", "max_score: 1"), ("secret/b", "max_score: 1")],
            "no case",
        ),
        (
            "secret/a/b/1",
            &[("secret/a", "max_score: 1"), ("secret/a/b", "")],
            "can be groups",
        ),
    ] {
        current(cases, groups).assert_refused(&[word]);
    }
}

#[test]
fn skipping_the_rest_of_a_chain_never_changes_a_score() {
    for folder in [
        legacy_subtasks(),
        current_subtasks(),
        legacy("", "sample/1 secret/a/1 secret/b/1", &[]),
    ] {
        let assignment = folder.load();
        let cases = &assignment.cases;
        assert!(cases.iter().any(|case| case.chain.is_some()));
        for failures in 0..1 << cases.len() {
            let fails = |at: usize| failures >> at & 1 == 1;
            let is_skipped = |at: usize| {
                (0..at).any(|earlier| {
                    fails(earlier)
                        && cases[at].chain.is_some()
                        && cases[earlier].chain == cases[at].chain
                })
            };
            let verdict = |at| if fails(at) { "WA " } else { "AC " };
            let all: String = (0..cases.len()).map(verdict).collect();
            let some: String = (0..cases.len())
                .map(|at| if is_skipped(at) { "SKIP " } else { verdict(at) })
                .collect();
            assert_eq!(
                points(&assignment, &all),
                points(&assignment, &some),
                "{all}"
            );
        }
    }
}
