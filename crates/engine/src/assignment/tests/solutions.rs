use model::{CaseResult, Detail};

use super::*;

fn known<'a>(assignment: &'a Assignment, name: &str) -> &'a KnownSolution {
    assignment
        .known_solutions
        .iter()
        .find(|solution| solution.name == name)
        .unwrap()
}

fn check(assignment: &Assignment, name: &str, results: &str) -> Result<(), String> {
    let credits = credits(results);
    let scores = assignment.score(&credits).unwrap();
    let detail = Arc::new(Detail {
        judge_message: Some("too short".into()),
        ..Detail::default()
    });
    let result = |((case, credit), score): ((&Case, Credit), Points)| CaseResult {
        name: case.name.clone(),
        verdict: credit.verdict,
        score,
        message: None,
        hint: None,
        cpu_ms: None,
        wall_ms: None,
        memory_kib: None,
        detail: (credit.verdict == Verdict::WrongAnswer).then(|| detail.clone()),
    };
    let results: Vec<_> = assignment
        .cases
        .iter()
        .zip(credits)
        .zip(scores)
        .map(result)
        .collect();
    known(assignment, name).check(assignment, &results)
}

#[test]
fn a_folder_claims_what_its_format_says() {
    for (folder, results, in_plain_and_legacy, in_current) in [
        ("accepted", "AC AC", true, true),
        ("accepted", "AC WA", false, false),
        ("accepted", "AC SKIP", false, false),
        ("wrong_answer", "WA SKIP", true, true),
        ("wrong_answer", "AC AC", false, false),
        ("wrong_answer", "WA TLE", false, false),
        ("time_limit_exceeded", "WA TLE", true, false),
        ("time_limit_exceeded", "RE TLE", false, false),
        ("run_time_error", "AC MLE", true, true),
        ("run_time_error", "WA RE", true, false),
        ("rejected", "CE CE", false, false),
        ("rejected", "WA JE", false, false),
        ("brute_force", "TLE RE", true, true),
        ("partially_accepted", "AC WA", true, true),
        ("partially_accepted", "AC AC", false, false),
    ] {
        let name = format!("{folder}/a.c");
        for (assignment, holds) in [
            (plain("1 2", ""), in_plain_and_legacy),
            (package("", "secret/1 secret/2"), in_plain_and_legacy),
            (
                package("problem_format_version: 2025-09", "secret/1 secret/2"),
                in_current,
            ),
        ] {
            let assignment = assignment.files(&format!("submissions/{name}")).load();
            assert_eq!(
                check(&assignment, &name, results).is_ok(),
                holds,
                "{folder}: {results}"
            );
        }
    }
}

#[test]
fn a_file_of_claims_adds_to_the_folders() {
    let claims = "time_limit_exceeded:\n  permitted: [AC, WA, TLE]\n\
                  time_limit_exceeded/{a,b}.py:\n  authors: Ada Example\n  score: [50, 60]\n  message: short\n  \
                  secret/*-easy:\n    permitted: [AC]\n\
                  accepted/odd.java:\n  entrypoint: Odd\n\
                  accepted/slow.c:\n  language: c\n";
    let folder = package("problem_format_version: 2025-09\ntype: scoring", "secret/1-easy secret/2 secret/3 secret/4")
        .file("submissions/submissions.yaml", claims)
        .files("submissions/time_limit_exceeded/a.py submissions/accepted/odd.java submissions/wrong_answer/w.c");
    let assignment = folder.load();
    let name = "time_limit_exceeded/a.py";
    assert_eq!(check(&assignment, name, "AC AC WA TLE"), Ok(()));
    for (results, words) in [
        ("TLE AC WA AC", "TLE on secret/1-easy"),
        ("AC WA WA TLE", "scores 25"),
        ("AC AC TLE TLE", "\"short\""),
    ] {
        assert_says(&check(&assignment, name, results).unwrap_err(), &[words]);
    }
    assert!(known(&assignment, name).is_too_slow() && !known(&assignment, name).sets_time_limit());
    assert!(known(&assignment, "wrong_answer/w.c").sets_time_limit());
    assert_eq!(
        known(&assignment, "wrong_answer/w.c").claim(),
        "WA on some case, AC or WA on every case"
    );
    assert_says(
        known(&assignment, "accepted/odd.java")
            .unsupported
            .as_ref()
            .unwrap(),
        &["entrypoint"],
    );
    assert_eq!(
        check(&folder.filtered("secret/2").unwrap(), name, "AC"),
        Ok(())
    );
    folder
        .file(
            "submissions/submissions.yaml",
            "accepted:\n  permitted: [OK]",
        )
        .assert_refused(&["submissions.yaml:2", "OK"]);
}

#[test]
fn the_reference_is_an_accepted_solution_that_can_run() {
    let folder = plain("1", "")
        .files("submissions/accepted/a.hs submissions/accepted/c.py submissions/ada/main.c")
        .file("submissions/accepted/b.py", "#!/usr/bin/env python2\n");
    let assignment = folder.load();
    assert_eq!(
        assignment.reference,
        Some(folder.path("submissions/accepted/c.py"))
    );
    assert_eq!(assignment.known_solutions.len(), 3);
    assert!(known(&assignment, "accepted/b.py").unsupported.is_some());
}

#[test]
fn of_several_languages_the_reference_is_in_cpp() {
    let folder = plain("1", "").files("submissions/accepted/a.c submissions/accepted/b.cpp");
    let wanted = folder.path("submissions/accepted/b.cpp");
    assert_eq!(folder.load().reference, Some(wanted));
}
