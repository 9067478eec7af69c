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

/// Each student's verdicts, and whether they are for review.
#[track_caller]
fn grades(lab: &Lab, rows: &[(&str, &str, bool)]) {
    let outcome = lab.run("grade class");
    for (id, verdicts, is_review) in rows {
        let student = outcome.student(id);
        assert_eq!(verdicts_of(student), *verdicts, "{id}: {student}");
        assert_eq!(student["status"] == "review", *is_review, "{id}");
    }
}

#[test]
fn no_prompt_is_an_answer_and_no_prompt_costs_a_right_program() {
    const RIGHT: &str = "[ $((n % 2)) = 0 ] && a=even || a=odd";
    for checker in ["contains", "regex"] {
        let lab = Lab::empty();
        lab.settings(&format!("checker = '{checker}'"));
        for (name, input, answer) in [("1", "Ada\n2\n", "even"), ("2", "Bob\n3\n", "odd")] {
            let pattern = format!(r"(?s).*\b{answer}\b.*");
            lab.case(
                name,
                input,
                if checker == "regex" { &pattern } else { answer },
            );
        }
        let mut rows = Vec::new();
        let prompts = [
            "printf 'Even or odd, even?'",
            "printf 'Type a number, even or odd: '",
            "echo 'Now I tell even from odd'",
            "printf 'A number (even/odd) '",
        ];
        for (number, prompt) in prompts.into_iter().enumerate() {
            // The second goes on without its input, as after a failed `scanf`.
            for (kind, at_end) in [("stops", "exit 1"), ("goes", "n=0")] {
                for (what, answer, verdicts) in [
                    ("right", "echo $a; echo Bye", "AC AC"),
                    ("wordy", "echo \"$n is $a, $name\"", "AC AC"),
                    ("silent", "true", "WA WA"),
                    ("lost", "echo no idea", "WA WA"),
                    ("stuck", "echo It is even; echo Bye", "AC WA"),
                ] {
                    let id = format!("{what}-{kind}-{number}");
                    // Nothing shows where this prompt ends: the line is the same for any input.
                    let verdicts = if id == "stuck-goes-3" {
                        "WA WA"
                    } else {
                        verdicts
                    };
                    let ask = format!("printf 'Name: '; read name; echo Hello $name\n{prompt}");
                    let program =
                        format!("#!/bin/sh\n{ask}; read n || {at_end}\n{RIGHT}; {answer}\n");
                    lab.script(&format!("class/{id}.sh"), &program);
                    rows.push((id, verdicts, verdicts != "AC AC"));
                }
            }
        }
        let rows = rows
            .iter()
            .map(|(id, verdicts, is_review)| (id.as_str(), *verdicts, *is_review));
        grades(&lab, &Vec::from_iter(rows));
    }
}

#[test]
fn a_number_in_a_prompt_of_a_c_program_is_no_answer() {
    let lab = with_answers(&[("3\n1\n1\n1\n", "3\n"), ("2\n4\n5\n", "9\n")]);
    for (id, prompt, step) in [
        ("right", r#""Number %d: ", i"#, "x"),
        ("counter", r#""Number %d: ", i"#, "x + 5"),
        ("banner", r#""Up to 3 digits\n""#, "x + 5"),
        ("right-banner", r#""Up to 3 digits\n""#, "x"),
    ] {
        let body = format!(
            r#"int n = 0, x = 0, sum = 0; scanf("%d", &n);
            for (int i = 1; i <= n; i++) {{ printf({prompt}); scanf("%d", &x); sum += {step}; }}
            printf("The sum is %d in all\nBye\n", sum);"#
        );
        lab.write(&format!("class/{id}.c"), c(&body));
    }
    grades(
        &lab,
        &[
            ("right", "AC AC", false),
            ("right-banner", "AC AC", false),
            ("counter", "WA WA", true),
            ("banner", "WA WA", true),
        ],
    );
}

#[test]
fn answers_between_prompts_and_the_courses_own_prompts_count() {
    let lab = with_answers(&[
        ("2\n3\nq\n", "Your number\neven\nodd\n"),
        ("4\nq\n", "Your number\neven\n"),
        ("5\nq\n", "Your number\nodd\n"),
    ]);
    let program = "#!/bin/sh\nwhile printf 'Your number, or q? '; read n && [ $n != q ]; do\n\
        [ $((n % 2)) = 0 ] && echo 'It is even' || echo 'It is odd'; done\n";
    lab.script("ask", program).run("run ask").gives("AC AC AC");
}

#[test]
fn a_lone_case_and_a_filtered_one_are_not_passed_by_a_prompt() {
    let lab = with_answers(&[("Ada\n3\n", "odd\n")]);
    let program =
        |answer| format!("#!/bin/sh\nread a; printf 'Is it odd? '; read n\necho {answer}\n");
    lab.script("right", &program("odd"))
        .script("wrong", &program("even"));
    for flags in ["", "--filter 0", "--checker regex --filter 0"] {
        if flags.contains("regex") {
            lab.case("0", "Ada\n3\n", r"(?s).*\bodd\b.*");
        }
        lab.run(&format!("run right {flags}")).gives("AC");
        let outcome = lab.run(&format!("run wrong {flags}"));
        assert_eq!(verdicts_of(outcome.submission()), "WA", "{flags}");
        lab.case("1", "Bob\n2\n", "even\n");
    }
}

#[test]
fn printing_every_answer_passes_nothing() {
    let lab = with_answers(&[("1\n", "7\n"), ("2\n", "9\n")]);
    for (id, line) in [
        ("both", "echo 7; echo 9"),
        ("sentence", "echo $n: it is 7 or 9"),
        ("flood", "seq 100000"),
        ("right", "echo $((5 + 2 * n))"),
        ("working", "echo $((8 - n)) $((5 + 2 * n)) $((8 + n))"),
    ] {
        lab.script(
            &format!("class/{id}.sh"),
            &format!("#!/bin/sh\nread n; {line}\n"),
        );
    }
    grades(
        &lab,
        &[
            ("both", "WA WA", true),
            ("sentence", "WA WA", true),
            ("flood", "WA WA", true),
            ("right", "AC AC", false),
            ("working", "AC AC", false),
        ],
    );
}

#[test]
fn a_part_of_another_cases_answer_fails_whatever_the_filter_and_the_store() {
    let lab = with_answers(&[("7\n", "prime\n")]);
    let right = "[ $n = 7 ] && echo prime || echo not prime";
    for (id, prompt, line) in [
        ("never", "", "echo $n is not prime"),
        ("right", "", right),
        ("asking", "Tell prime or not ", right),
    ] {
        let program = format!("#!/bin/sh\nprintf '{prompt}'; read n; {line}\n");
        lab.script(&format!("class/{id}.sh"), &program);
    }
    grades(&lab, &[("never", "AC", false)]);
    lab.case("1", "9\n", "not prime\n");
    grades(
        &lab,
        &[
            ("never", "WA AC", false),
            ("right", "AC AC", false),
            ("asking", "AC AC", false),
        ],
    );
    let constant = "#!/bin/sh\necho Is a number prime.; read n || exit 1; echo not prime\n";
    let outcome = lab.script("class/constant.sh", constant).run("grade class");
    assert_eq!(verdicts_of(outcome.student("constant")), "WA AC");
    let outcome = lab.run("run class/never.sh --filter 0 --reports own");
    outcome.exits(1).says("only as a part of a longer answer");
}

#[test]
fn numbers_needs_the_words_where_it_expects_no_number() {
    let lab = with_answers(&[("0\n", "impossible\n"), ("2\n", "4\n")]);
    lab.settings("checker = 'numbers'");
    for (answer, verdicts) in [("echo that is impossible", "AC AC"), ("true", "WA AC")] {
        let program = format!("#!/bin/sh\nread n; [ $n = 0 ] && {{ {answer}; exit; }}; echo 4\n");
        lab.script("ask", &program).run("run ask").gives(verdicts);
    }
}

#[test]
fn stress_shows_an_answer_that_is_in_doubt() {
    let lab = with_answers(&[("1\n", "valid\n")]);
    lab.settings("checker = 'contains'\ngenerator = 'gen.sh'\nreference = 'right.sh'")
        .script("gen.sh", "#!/bin/sh\necho $1\n")
        .script("right.sh", "#!/bin/sh\necho valid\n")
        .script("glued.sh", "#!/bin/sh\nprintf in; read n; echo valid\n");
    lab.run("stress right.sh --count 3").exits(0);
    let outcome = lab.run("stress glued.sh --count 3");
    outcome.exits(1).says("glued to a prompt");
}
