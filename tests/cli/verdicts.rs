//! Each verdict, from a real program. Every runaway here ends by itself in the end.

use crate::support::*;

#[test]
fn too_much_memory_is_mle_and_stopped_early() {
    let lab = Lab::new();
    lab.judge_c("touch(64); puts(\"ok\");")
        .gives("MLE")
        .says("more than 32 MB");
    let stopped =
        lab.judge_c("for (int i = 0; i < 100; i++) { touch(4); usleep(2000); } puts(\"ok\");");
    assert!(stopped.gives("MLE").case()["memory_kib"].as_u64().unwrap() < 300 << 10);
    lab.judge_c("touch(28); puts(\"ok\");").gives("AC");
}

#[test]
fn a_peak_counts_however_short_it_was() {
    let code = "char *p = mmap(0, 6 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0); munmap(p, 6 << 20); puts(\"ok\");";
    Lab::new()
        .binary("a.out", &c(code), &[])
        .run("run a.out --memory-limit 4MB")
        .gives("MLE");
}

#[test]
fn an_allocation_that_the_machine_refuses_is_mle() {
    let lab = Lab::new();
    lab.judge_c("volatile char *p = malloc(1ull << 44); p[0] = 1;")
        .gives("MLE");
    if have(&["g++"]) {
        for bytes in ["400 << 20", "1ull << 44"] {
            let source = format!(
                "#include <vector>\nint main(int n, char **) {{ std::vector<char> v({bytes}, 1); return v[n] - 1; }}"
            );
            lab.judge_source("main.cpp", &source).gives("MLE");
        }
    }
}

#[test]
fn memory_that_is_not_touched_is_free() {
    let code = "static char big[256 << 20]; int main(int n, char **v) { memset(big, n, 1 << 20); puts(big[n] ? \"ok\" : \"\"); }";
    Lab::new().judge_c(code).gives("AC");
    let sparse = "volatile char *p = mmap(0, 100 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); madvise((char *)p, 100 << 20, MADV_HUGEPAGE); \
        for (int i = 0; i < 100; i++) p[i << 20] = 1; puts(\"ok\");";
    Lab::new().judge_c(sparse).gives("AC");
}

fn recursion(depth: u32) -> String {
    format!(
        "int down(int n) {{ volatile char frame[1000]; frame[0] = 1; return n ? down(n - 1) + frame[0] : 0; }} int main() {{ down({depth}); puts(\"ok\"); }}"
    )
}

#[test]
fn the_stack_may_use_the_memory_limit() {
    let lab = Lab::new();
    lab.judge_c(&recursion(20_000)).gives("AC");
    // Only a tracer sees where a fault was.
    let words = if lacks("ptrace") {
        ""
    } else {
        "stack overflow"
    };
    let endless = lab.judge_c(&recursion(500_000));
    assert!(matches!(
        endless.says(words).case()["verdict"].as_str(),
        Some("MLE" | "RE")
    ));
    lab.judge_c("volatile char big[40 << 20]; big[0] = 1; puts(\"ok\");")
        .gives("RE")
        .says(words);
}

#[test]
fn a_limit_of_the_graders_own_shell_is_not_the_students_fault() {
    let lab = Lab::new();
    let under = |limit: &str| {
        lab.finish(lab.command_of(
            "sh".as_ref(),
            &format!(
                "-c 'ulimit {limit}; {BINARY} run a.out --sandbox {}'",
                sandboxes()[0]
            ),
        ))
    };
    lab.binary("a.out", &c(&recursion(20_000)), &[]);
    under("-S -s 8192").gives("AC");
    under("-s 8192").exits(2).says("ulimit -s");
    lab.binary("a.out", &c("puts(\"ok\");"), &[]);
    under("-s 8192").gives("AC");
    // A Mac's hard limit is this, and nobody can raise it.
    lab.write("autograde.toml", "memory_limit = '256MB'")
        .binary("a.out", &c(&recursion(500_000)), &[]);
    under("-s 65520").gives("RE").says("stack overflow");
}

#[test]
fn crashes_and_statuses_are_re_in_plain_words() {
    let lab = Lab::new();
    lab.judge_c("assert(0);")
        .gives("RE")
        .says("SIGABRT")
        .says("assertion");
    lab.judge_c("return 137;")
        .gives("RE")
        .says("exit status 137");
    lab.judge_c("puts(\"ok\"); return 1;")
        .gives("RE")
        .says("exit status 1");
    lab.judge_c("*(volatile int *)0 = 1;")
        .gives("RE")
        .says("segmentation fault")
        .never_says("stack overflow");
    let killed = lab.judge_c("raise(SIGKILL);");
    match lacks("seccomp") {
        // Who has sent the signal is not known.
        true => killed.exits(2).says("killed from outside"),
        false => killed.gives("RE").says("SIGKILL"),
    };
}

#[test]
fn an_empty_program_shows_its_own_memory() {
    let lab = Lab::new();
    lab.case("0", &"1 2 3 4 5 6 7 8 9\n".repeat(3_000_000), "ok\n");
    let outcome = lab.judge_c("puts(\"ok\");");
    for case in outcome.gives("AC AC").submission()["cases"]
        .as_array()
        .unwrap()
    {
        assert!(
            (200..2500).contains(&case["memory_kib"].as_u64().unwrap()),
            "{case}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn threads_and_children_count_together() {
    let lab = Lab::new();
    let threads = "void *work(void *_) { spin(0.4); return 0; } int main() { pthread_t t[4]; \
        for (int i = 0; i < 4; i++) pthread_create(t + i, 0, work, 0); for (int i = 0; i < 4; i++) pthread_join(t[i], 0); puts(\"ok\"); }";
    lab.judge_c(threads).gives("TLE");
    let unwaited = "int p[2]; pipe(p); signal(SIGCHLD, SIG_IGN); for (int i = 0; i < 4; i++) if (!fork()) { spin(0.4); _exit(0); } \
        close(p[1]); read(p[0], p, 1); puts(\"ok\");";
    lab.judge_c(unwaited).gives("TLE");
    let children = |before: u32, each: u32| {
        format!(
            "touch({before}); for (int i = 0; i < 4; i++) if (!fork()) {{ touch({each}); usleep(900000); _exit(0); }} while (wait(0) > 0); puts(\"ok\");"
        )
    };
    lab.judge_c(&children(0, 12)).gives("MLE");
    // Shared pages count once, and so does the time of a child that was waited for.
    lab.judge_c(&children(20, 0)).gives("AC");
    lab.judge_c("if (!fork()) { spin(0.6); _exit(0); } wait(0); puts(\"ok\");")
        .gives("AC");
}

#[test]
fn a_busy_machine_does_not_turn_a_pass_into_tle() {
    let lab = Lab::new();
    let jobs = (4 * std::thread::available_parallelism().unwrap().get()).min(64);
    for number in 2..=jobs {
        lab.case(&number.to_string(), "", "ok\n");
    }
    lab.binary("a.out", &c("spin(0.6); puts(\"ok\");"), &[]);
    lab.run(&format!("run a.out -j {jobs}"))
        .gives(&vec!["AC"; jobs].join(" "));
}

#[test]
fn a_run_just_over_the_limit_gets_one_rerun() {
    let lab = Lab::new();
    let counting = |first: &str, later: &str| {
        let log = lab.path("runs");
        c(&format!(
            "FILE *f = fopen({log:?}, \"a\"); long n = ftell(f); fputc('x', f); fclose(f); spin(n ? {later} : {first}); puts(\"ok\");"
        ))
    };
    for (first, later, verdict, runs) in [
        ("0.3", "0", "AC", "xx"),
        ("0.3", "0.3", "TLE", "xx"),
        ("9", "0", "TLE", "x"),
    ] {
        lab.write("runs", "")
            .binary("a.out", &counting(first, later), &[]);
        lab.run("run a.out --sandbox off --time-limit 250ms")
            .gives(verdict);
        assert_eq!(lab.read("runs"), runs);
    }
}

#[test]
#[ignore = "slow"]
fn waiting_for_ever_is_tle_and_says_so() {
    let lab = Lab::new();
    for code in [
        "pause();",
        "for (;;) usleep(5000);",
        "raise(SIGSTOP);",
        "while (access(\"x\", F_OK)) usleep(3000);",
    ] {
        lab.binary("a.out", &c(code), &[])
            .run("run a.out --time-limit 100ms")
            .gives("TLE")
            .says("waiting and not computing");
    }
    lab.judge_c("usleep(1500000); puts(\"ok\");").gives("AC");
}

#[test]
fn a_program_finds_the_same_addresses_in_every_run() {
    let may_fix_addresses = std::process::Command::new("setarch")
        .args(["-R", "true"])
        .status();
    if !may_fix_addresses.is_ok_and(|status| status.success()) {
        skip("needs a container that allows fixed addresses");
        return;
    }
    let lab = Lab::of_sums(12);
    lab.binary("a.out", &c("printf(\"%p %p\", &argc, malloc(1));"), &[]);
    let outputs = ["1", "12"].map(|jobs| {
        lab.run(&format!("run a.out -j {jobs} --save-outputs out"));
        (1..=12)
            .map(|case| lab.read(&format!("out/{case}.out")))
            .collect::<String>()
    });
    assert!(
        outputs
            .iter()
            .all(|text| *text == lab.read("out/1.out").repeat(12))
    );
}

#[test]
#[ignore = "slow"]
fn floods_are_stopped() {
    let lab = Lab::new();
    let flood = |body: &str| {
        format!(
            "static char text[1 << 16]; for (int i = 0; i < 4000; i++) {{ char name[9]; sprintf(name, \"%d\", i); {body} }} puts(\"ok\");"
        )
    };
    lab.judge_c(&flood("write(1, text, sizeof text);"))
        .gives("OLE")
        .says("more than 8 MB");
    lab.judge_c(&flood("write(2, text, sizeof text);"))
        .gives("OLE")
        .says("standard error");
    lab.judge_c(&flood(
        "static int f; if (!f) f = creat(\"f\", 0600); write(f, text, sizeof text);",
    ))
    .gives("OLE")
    .says("to files");
    lab.judge_c(&flood(
        "int f = creat(name, 0600); write(f, text, sizeof text); close(f);",
    ))
    .gives("OLE")
    .says("to files");
    lab.judge_c(&flood("close(creat(name, 0600));"))
        .gives("OLE")
        .says("2000 files");
    lab.judge_c(&flood("mkdir(\"d\", 0700); chdir(\"d\");"))
        .gives("OLE");
    let nameless = "if (i % 800 == 0) dup2(open(\".\", O_TMPFILE | O_WRONLY, 0600), 9); write(9, text, sizeof text); if (i == 1500) sleep(2);";
    lab.judge_c(&flood(nameless)).gives("OLE");
    assert!(lab.is_scratch_empty());
}

#[test]
fn unread_input_and_chatty_errors_are_judged_normally() {
    let lab = Lab::new();
    lab.case("1", &"123456789\n".repeat(1 << 20), "ok\n");
    lab.judge_c("for (int i = 0; i < 1 << 17; i++) fputs(\"1234567\\n\", stderr); puts(\"ok\");")
        .gives("AC");
}

#[test]
#[cfg(target_os = "linux")]
fn a_detached_child_neither_delays_nor_survives() {
    let lab = Lab::new();
    for sandbox in sandboxes() {
        lab.binary("a.out", &c("if (!fork()) { setsid(); if (!fork()) sleep(50); _exit(0); } wait(0); puts(\"ok\");"), &[]);
        lab.run(&format!("run a.out --sandbox {sandbox}"))
            .gives("AC");
        assert_eq!(lab.programs_alive(), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn forking_without_end_is_stopped_and_harms_no_other_case() {
    let lab = Lab::new();
    lab.case("2", "0\n", "ok\n");
    lab.binary("a.out", &c("if (getchar() == '1') { for (int i = 0; i < 10; i++) fork(); sleep(20); } puts(\"ok\");"), &[]);
    lab.run("run a.out --memory-limit 1GB --time-limit 10s")
        .gives("RE AC")
        .says("processes or threads");
    assert_eq!(lab.programs_alive(), 0);
}

#[test]
fn many_workers_copy_and_start_executables_at_once() {
    let lab = Lab::of_sums(2);
    lab.binary("sum", SUM_C, &[]);
    let binary = std::fs::read(lab.path("sum")).unwrap();
    for student in 0..100u8 {
        lab.write(
            &format!("class/{student}/a.out"),
            [&binary[..], &[student]].concat(),
        );
    }
    let outcome = lab.run("grade class -j 24");
    assert!(
        outcome
            .exits(0)
            .students()
            .iter()
            .all(|student| verdicts_of(student) == "AC AC"),
        "{}",
        outcome.text
    );
}

#[test]
fn a_script_counts_as_an_executable() {
    let lab = Lab::new();
    for head in ["#!/bin/sh\n", "#!/usr/bin/env bash\n", "#!/bin/sh -e\r\n"] {
        lab.script("prog", &format!("{head}echo ok\n"))
            .run("run ./prog")
            .gives("AC");
    }
}

#[test]
fn a_file_that_cannot_start_is_explained_once() {
    let lab = Lab::of_sums(3);
    lab.binary("sum", SUM_C, &[])
        .binary("orphan", SUM_C, &["-Wl,--dynamic-linker=/lib/none.so"]);
    let binary = std::fs::read(lab.path("sum")).unwrap();
    let mut foreign = binary.clone();
    foreign[18] = 243;
    lab.write("plain", binary)
        .script("foreign", "")
        .write("foreign", foreign)
        .write("a.exe", b"MZ\x90\0")
        .script("lost", "#!/bin/nothing-like-it\n");
    for (file, words) in [
        ("plain", "chmod +x plain"),
        ("foreign", "another kind of processor"),
        ("a.exe", "Windows program"),
        ("lost", "not installed"),
        ("orphan", "loader"),
    ] {
        let outcome = lab.run(&format!("run ./{file}").replace("./plain", "plain"));
        assert_eq!(
            outcome.exits(2).text.matches(words).count(),
            1,
            "{}",
            outcome.text
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn limits_hold_where_ptrace_is_taken() {
    if !have(&["strace"]) || lacks("ptrace") {
        return;
    }
    let lab = Lab::new();
    let traced = |arguments: &str| {
        lab.finish(lab.command_of(
            "strace".as_ref(),
            &format!("-f -o /dev/null -e trace=none {BINARY} {arguments}"),
        ))
    };
    lab.binary(
        "a.out",
        &c("if (!fork()) { setsid(); spin(20); _exit(0); } sleep(20);"),
        &[],
    );
    for sandbox in ["on", "off"] {
        traced(&format!("run a.out --sandbox {sandbox} --time-limit 300ms"))
            .gives("TLE")
            .says("CPU time");
    }
    assert_eq!(lab.programs_alive(), 0);
}
