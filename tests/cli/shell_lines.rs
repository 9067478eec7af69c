//! In a shell line, `{program}` and `program_name` are the program itself.

use crate::support::*;

fn with_line(line: &str) -> Lab {
    let lab = Lab::empty();
    let case = format!("name = '1'\nprogram_name = 'prog'\nexpected = 'ok'\ncommand = '{line}'");
    lab.write(
        "autograde.toml",
        format!("time_limit = '20s'\n[[case]]\n{case}"),
    );
    lab
}

#[test]
#[ignore = "slow"]
fn valgrind_checks_the_program() {
    // It is slow, and finds the same on every tier.
    if !have(&["valgrind"]) || lacks("") {
        return;
    }
    let writes = |at| {
        c(&format!(
            "volatile char *p = malloc(8); p[{at}] = 1; puts(\"ok\");"
        ))
    };
    for program in ["{program}", "./prog"] {
        let lab = with_line(&format!("valgrind -q --error-exitcode=9 {program}"));
        lab.judge_source("main.c", &writes(7)).gives("AC");
        lab.judge_source("main.c", &writes(8))
            .gives("RE")
            .says("Invalid write");
    }
    with_line("valgrind -q {program} | cat")
        .judge_source("main.c", &c("puts(\"ok\"); fflush(stdout); abort();"))
        .gives("RE");
}

#[test]
fn a_signal_reaches_the_programs_handler() {
    let in_c = c(r#"void done(int _) { write(1, "ok", 2); _exit(0); }
        int main() { signal(SIGTERM, done); creat("ready", 0600); pause(); }"#);
    let in_python = "import signal, sys, time\n\
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(print('ok')))\n\
        open('ready', 'w')\ntime.sleep(30)";
    for program in ["{program}", "./prog"] {
        let lab = with_line(&format!(
            "{program} & until test -e ready; do sleep 0.02; done; kill -TERM $!; wait $!"
        ));
        lab.judge_source("main.c", &in_c).gives("AC");
        if have(&["python3"]) {
            lab.judge_source("main.py", in_python).gives("AC");
        }
    }
}

#[test]
fn the_program_knows_the_name_that_it_was_given() {
    with_line("./prog")
        .judge_c(r#"puts(strcmp(argv[0], "./prog") ? argv[0] : "ok");"#)
        .gives("AC");
}

#[test]
fn only_the_programs_own_crash_counts() {
    let crashes = "puts(\"ok\"); fflush(stdout); abort();";
    for line in [
        "{program} | cat",
        "./prog; true",
        "x=$(./prog; true); echo $x",
    ] {
        let outcome = with_line(line).judge_c(crashes);
        if lacks("ptrace") {
            assert_eq!(outcome.exits(2).submission()["review_cause"], "denied");
        } else {
            outcome.gives("RE").says("SIGABRT");
        }
    }
    with_line("{program} | cat")
        .judge_c("if (!fork()) abort(); wait(0); puts(\"ok\");")
        .gives("AC");
    if !lacks("ptrace") {
        for line in ["echo | xargs {program} || true", "timeout 9 ./prog | cat"] {
            with_line(line).judge_c(crashes).gives("RE");
        }
        with_line("sh -c \"kill -SEGV \\$\\$\"; {program}")
            .judge_c("puts(\"ok\");")
            .gives("AC");
    }
}
