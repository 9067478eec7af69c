//! Dialogues, in which the same program must always get the same verdict.

use crate::support::*;

/// Asks for two doubles, and chatters on after a wrong one only if the program has gone.
const INTERACTOR: &str = "#!/bin/sh\nfor n in $(cat $1); do echo $n; read reply || exit NO; [ \"$reply\" = $((2 * n)) ] || exit NO; done; exit YES";
const DOUBLE: &str =
    "int n; while (scanf(\"%d\", &n) == 1) { printf(\"%d\\n\", 2 * n); fflush(stdout); }";

fn dialogue(protocol: &str, interactor: &str) -> Lab {
    let lab = Lab::empty();
    let (yes, no) = if protocol == "kattis" {
        ("42", "43")
    } else {
        ("0", "1")
    };
    lab.settings(&format!("checker_time_limit = \"3s\"\ninteractor = {{ program = \"talk\", protocol = \"{protocol}\" }}"));
    lab.script("talk", &interactor.replace("YES", yes).replace("NO", no));
    for number in 1..=6 {
        lab.write(&format!("testcases/{number}.in"), "1 2\n");
    }
    lab
}

fn always(verdict: &str) -> String {
    [verdict; 6].join(" ")
}

#[test]
fn whoever_fails_first_decides() {
    for protocol in ["kattis", "testlib"] {
        let lab = dialogue(protocol, INTERACTOR);
        lab.judge_c(DOUBLE).gives(&always("AC"));
        lab.judge_c("abort();").gives(&always("RE"));
        lab.judge_c("puts(\"2\"); fflush(stdout); close(1); usleep(50000); abort();")
            .gives(&always("RE"));
        lab.judge_c("puts(\"2\");").gives(&always("WA"));
        lab.judge_c("puts(\"7\"); fflush(stdout); abort();")
            .gives(&always("WA"));
        lab.judge_c("for (int i = 0; i < 1000000; i++) { puts(\"7\"); fflush(stdout); }")
            .gives(&always("WA"))
            .says("│ 7");
        lab.binary("a.out", &c("spin(0.06); puts(\"7\");"), &[])
            .run("run a.out --time-limit 50ms")
            .gives(&always("WA"));
        lab.judge_c(&format!("{DOUBLE} return 1;"))
            .gives(&always("RE"));
    }
}

#[test]
fn a_forgotten_flush_is_noticed_without_using_up_the_limit() {
    let lab = dialogue("kattis", INTERACTOR);
    lab.binary("a.out", &c(&DOUBLE.replace("fflush(stdout);", "")), &[]);
    // The program's own alarm would end it long before this limit, and with another verdict.
    lab.run("run a.out --time-limit 10m")
        .gives(&always("TLE"))
        .says("both waiting")
        .says("flush");
    lab.binary("a.out", &c("pause();"), &[])
        .run("run a.out --time-limit 100ms --filter 1")
        .gives("TLE")
        .says("waiting and not computing");
    lab.binary("a.out", &c("spin(9);"), &[])
        .run("run a.out --time-limit 100ms --filter 1")
        .gives("TLE")
        .says("CPU time");
}

#[test]
fn the_interactors_time_is_not_the_students() {
    let lab = dialogue(
        "kattis",
        &INTERACTOR.replace("echo $n", "sleep 0.9; echo $n"),
    );
    lab.binary("a.out", &c(DOUBLE), &[])
        .run("run a.out --time-limit 100ms --filter 1")
        .gives("AC");
    if have(&["node"]) {
        let source = "require('readline').createInterface({ input: process.stdin }).on('line', (n) => console.log(2 * n));";
        lab.write("main.js", source)
            .run("run main.js --time-limit 300ms --filter 1")
            .gives("AC");
    }
}

#[test]
fn an_interactor_that_fails_is_je() {
    for interactor in ["#!/bin/sh\nkill -SEGV $$", "#!/bin/sh\nsleep 50"] {
        let lab = dialogue("kattis", interactor);
        lab.settings("checker_time_limit = \"200ms\"\ninteractor = { program = \"talk\", protocol = \"kattis\" }");
        lab.binary("a.out", &c(DOUBLE), &[])
            .run("run a.out --filter 1")
            .gives("JE");
    }
}

#[test]
fn a_checker_may_follow_a_testlib_interactor_and_a_hidden_dialogue_stays_hidden() {
    let lab = Lab::new();
    lab.script(
        "talk",
        "#!/bin/sh\necho 73737; read reply; echo $reply > $2",
    )
    .script("check", "#!/bin/sh\ncmp -s $2 $3");
    lab.settings("hidden = true\nchecker = \"testlib:check\"\ninteractor = { program = \"talk\", protocol = \"testlib\" }");
    lab.judge_c("puts(\"ok\");").gives("AC");
    lab.judge_c("puts(\"no\");").gives("WA").never_says("73737");
    lab.run("run a.out --show-hidden").says("73737");
}
