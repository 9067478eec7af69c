//! `contains`, where an answer runs into a prompt that ends in a word.

use crate::support::*;

fn with_answers(cases: &[(&str, &str)]) -> Lab {
    let lab = Lab::empty();
    lab.settings("checker = \"contains\"");
    for (at, (input, expected)) in cases.iter().enumerate() {
        lab.case(&at.to_string(), input, expected);
    }
    lab
}

fn asking(prompt: &str, answer: &str) -> String {
    format!(
        "#!/bin/sh\nprintf '{prompt}'; read a || exit 1\nprintf '{prompt}'; read b || exit 1\necho {answer}\n"
    )
}

#[test]
fn a_prompt_ends_where_the_program_needs_its_next_line() {
    let lab = with_answers(&[
        ("1\nE\n", "E\n"),
        ("1\r\nvalid\r\n", "valid\n"),
        ("1\n7\n", "7 left\n"),
    ]);
    for (prompt, answer, verdicts) in [
        ("enter your fraction", "$b left", "AC AC AC"),
        (r"d\351j\340 un mot", "$b left", "AC AC AC"),
        ("enter num1", "$b left", "AC AC AC"),
        ("enter a word", "x1$b", "WA WA WA"),
        ("enter a word", "in$b", "WA WA WA"),
        ("enter a word: ", "in$b", "WA WA WA"),
        ("", "in$b", "WA WA WA"),
    ] {
        let outcome = lab.script("ask", &asking(prompt, answer)).run("run ask");
        outcome.gives(verdicts).never_says("glued");
    }
}

#[test]
fn a_program_that_goes_on_without_input_leaves_a_doubt() {
    let lab = with_answers(&[("1\n", "valid\n"), ("0\n", "invalid\n")]);
    let program = |prompt: &str, answer: &str| {
        c(&format!(
            r#"int n = 0; printf("{prompt}"); scanf("%d", &n); puts({answer});"#
        ))
    };
    let right = r#"n ? "valid" : "invalid""#;
    let looping = "#!/bin/sh\nuntil printf 'enter a code'; read n; do :; done\n[ $n = 1 ] && echo valid || echo invalid\n";
    lab.write("class/glued/a.c", program("enter a code", right))
        .write("class/apart/a.c", program("enter a code: ", right))
        .write("class/wrong/a.c", program("code: ", r#""invalid""#))
        .script("class/looping/a", looping);
    let outcome = lab.run("grade class");
    for (id, verdicts, status) in [
        ("glued", "AC AC", "review"),
        ("looping", "AC AC", "review"),
        ("apart", "AC AC", "graded"),
        ("wrong", "WA AC", "graded"),
    ] {
        let student = outcome.student(id);
        assert_eq!(verdicts_of(student), verdicts, "{id}");
        assert_eq!(student["status"], status, "{id}");
    }
    outcome.says("glued to a prompt");
    let notes = outcome.student("glued")["staff_notes"].to_string();
    assert!(notes.contains("printed `enter a codeinvalid`"), "{notes}");
    let accepted = lab.run("grade class --accept prompt");
    assert_eq!(accepted.student("glued")["score"], 2.0);
}

#[test]
fn a_case_that_counts_as_skipped_leaves_no_doubt() {
    let lab = with_answers(&[("0\n", "none\n"), ("1\n", "valid\n")]);
    lab.settings(
        "checker = \"contains\"\n[[group]]\nname = \"all\"\ncases = \"*\"\nscoring = \"all\"",
    );
    // The first case fails only after the second has run.
    let slow =
        "#!/bin/sh\nprintf 'enter a code'; read n\n[ \"$n\" = 0 ] && sleep 0.7; echo valid\n";
    let outcome = lab.script("ask", slow).run("run ask -j 2");
    outcome.gives("WA SKIP").exits(1);
}

#[test]
fn an_answer_that_is_only_in_the_first_prompt_does_not_pass() {
    let lab = with_answers(&[("2\n", "even\n"), ("3\n", "odd\n")]);
    for (answer, verdicts) in [
        ("[ $a = 2 ] && echo even || echo odd; echo bye", "AC AC"),
        ("echo odd", "WA AC"),
        ("echo no idea", "WA WA"),
    ] {
        let program = format!("#!/bin/sh\nprintf 'even or odd? '; read a || exit 1\n{answer}\n");
        lab.script("class/ada/ask", &program);
        let outcome = lab.run("grade class");
        assert_eq!(verdicts_of(outcome.student("ada")), verdicts);
        assert_eq!(
            outcome.student("ada")["status"] == "review",
            verdicts != "AC AC"
        );
    }
}
