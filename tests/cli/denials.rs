//! A denial is a review only where it may be why a case fails, and then the review says what helps.

use crate::support::*;

/// As a library does, it looks at the machine's settings and tries a socket.
const LOOKS_AROUND: &str = r#"
    fopen("/etc/hosts", "r"); fopen("/proc/version", "r"); fopen("/var/cache/new-cache", "w");
    assert(!system("cat /etc/ld.so.conf.d/* > seen 2>&1; true"));
    unsigned char at[16] = {2, 0, 0, 0, 127, 0, 0, 1}; syscall(SYS_bind, syscall(SYS_socket, 2, 1, 0), at, 16);"#;

#[track_caller]
fn review_of(outcome: &Outcome) -> &str {
    let submission = outcome.exits(2).submission();
    assert_eq!(submission["review_cause"], "denied", "{}", outcome.text);
    submission["review_reason"].as_str().unwrap()
}

#[test]
fn on_any_tier_a_denial_that_changed_nothing_is_no_review() {
    let lab = Lab::new();
    lab.judge_c(&format!("{LOOKS_AROUND} puts(\"no\");"))
        .gives("WA");
    lab.judge_c(&format!("{LOOKS_AROUND} abort();")).gives("RE");
}

#[test]
fn on_any_tier_a_setting_that_the_program_needs_is_a_review_and_stays_unseen() {
    let lab = Lab::new();
    let code = r#"char line[999] = ""; FILE *f = fopen("/proc/version", "r"); if (f) fgets(line, 999, f);
        fputs(line, stderr); puts(f ? "ok" : "no");"#;
    let outcome = lab.judge_source("main.c", &c(code));
    let advice = "`read = [\"/proc/version\"]` at the top of the settings";
    assert!(review_of(&outcome).contains(advice), "{}", outcome.text);
    let version = std::fs::read_to_string("/proc/version").unwrap();
    assert!(!lab.text_below("reports").contains(&version[..20]));
    lab.settings("read = [\"/proc/version\"]")
        .run("run main.c")
        .gives("AC");
}

#[test]
fn a_setting_that_the_second_run_has_read_goes_nowhere() {
    let lab = Lab::new();
    let code = format!(
        r#"char word[99] = "", path[999]; FILE *f = fopen("/proc/version", "r");
        if (f) fscanf(f, "%98s", word), sprintf(path, "%s/was-%s", {:?}, word), mkdir(path, 0);
        printf("was-%s", word);"#,
        lab.top()
    );
    let outcome = lab
        .write("main.c", c(&code))
        .run("run main.c --save-outputs out");
    assert!(review_of(&outcome).contains("/proc/version"));
    let shown = [
        lab.text_below("reports"),
        lab.text_below("out"),
        outcome.text,
    ];
    assert!(!shown.concat().contains("was-Linux"));
}

#[test]
fn a_real_denial_names_the_setting_that_allows_it_or_says_that_none_does() {
    let lab = Lab::new();
    let data = lab.write("../data/words", "ok").top().join("data/words");
    let reads = format!("puts(fopen({data:?}, \"r\") ? \"ok\" : \"no\");");
    let setting = format!("read = [{data:?}]");
    let outcome = lab.judge_source("main.c", &c(&reads));
    assert!(review_of(&outcome).contains(&setting), "{}", outcome.text);
    lab.settings("hidden = true");
    let outcome = lab.run("run main.c");
    review_of(&outcome);
    outcome.never_says("data/words");
    lab.settings(&format!("[language.c]\n{setting}"))
        .run("run main.c")
        .gives("AC");

    let tcp =
        "int s = syscall(SYS_socket, 2, 1, 0); unsigned char at[16] = {2, 0, 0, 0, 127, 0, 0, 1};";
    for (call, remedy) in [
        (
            "syscall(SYS_bind, s, at, 16) || syscall(SYS_listen, s, 1)",
            "`container = true`",
        ),
        ("syscall(SYS_socket, 2, 2, 0) < 0", "`container = true`"),
        ("memfd_create(\"m\", 0) < 0", "no setting allows"),
    ] {
        let code = format!("{tcp} puts({call} ? \"no\" : \"ok\");");
        let outcome = lab.judge_source("main.c", &c(&code));
        assert!(review_of(&outcome).contains(remedy));
    }
    lab.settings("hidden = true")
        .write("class/ada/main.c", c(&reads))
        .run("grade class")
        .says(&setting);
}

#[test]
fn a_denial_that_the_reference_passes_with_is_no_review() {
    let lab = Lab::new();
    let tries = |answer: &str| c(&format!("memfd_create(\"m\", 0); puts({answer:?});"));
    lab.settings("reference = 'right.c'")
        .write("right.c", tries("ok"))
        .judge_source("main.c", &tries("no"))
        .gives("WA");
    for reference in [tries("no"), c("puts(\"ok\");"), "?".to_owned()] {
        review_of(&lab.write("right.c", reference).run("run main.c"));
    }
}

#[test]
fn what_a_reference_has_excused_does_not_outlive_it() {
    let lab = Lab::new();
    let tries = |answer: &str| c(&format!("memfd_create(\"m\", 0); puts({answer:?});"));
    lab.settings("reference = 'right.c'")
        .write("right.c", tries("ok"))
        .write("class/ada/main.c", tries("no"));
    assert!(lab.run("grade class").student("ada")["review_cause"].is_null());
    let outcome = lab.write("right.c", c("puts(\"ok\");")).run("grade class");
    assert_eq!(outcome.student("ada")["review_cause"], "denied");
}

#[test]
#[ignore = "slow"]
fn wrong_work_that_uses_fontconfig_or_cmake_gets_its_score() {
    if !have(&["python3", "fc-list", "cmake", "make"]) {
        return;
    }
    let lab = Lab::new();
    // This is how matplotlib finds its fonts.
    let source = "import subprocess\nsubprocess.check_output(['fc-list'])\nprint('no')";
    lab.write("main.py", source)
        .run("run main.py --time-limit 20s --memory-limit 256MB")
        .gives("WA");

    let lab = Lab::empty();
    let suite = "[[suite]]\nname = 'unit'\nfiles = 'tests'\nresults = 'out.tap'\n\
        command = 'cmake -B build -S tests && cmake --build build && build/check > out.tap'";
    let check = r#"int two(void); int main() { printf("1..1\n%sok 1 - two\n", two() == 2 ? "" : "not "); }"#;
    lab.write("autograde.toml", format!("reference = 'right'\n{suite}"))
        .write("tests/check.c", c(check))
        .write(
            "tests/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_executable(check check.c ../two.c)",
        )
        .write("right/two.c", "int two(void) { return 2; }")
        .write("wrong/two.c", "int two(void) { return 3; }")
        .run("run wrong")
        .gives("WA");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn on_any_tier_32_bit_code_is_a_review() {
    let lab = Lab::new();
    // That is `getpid`, as a 32-bit program calls it.
    let code = r#"int pid; __asm__ volatile("int $0x80" : "=a"(pid) : "a"(20)); puts("ok");"#;
    let outcome = lab.judge_source("main.c", &c(code));
    assert!(review_of(&outcome).contains("32-bit"), "{}", outcome.text);
    let outcome = lab
        .settings("command = '{program} | cat'")
        .run("run main.c");
    assert!(review_of(&outcome).contains("32-bit"), "{}", outcome.text);
}

#[test]
fn work_whose_makefile_asks_for_32_bit_code_passes_or_is_for_review() {
    if !have(&["make"]) {
        return;
    }
    let lab = Lab::new();
    for (student, code) in [
        ("portable", r#"puts("ok");"#),
        ("narrow", r#"puts(sizeof(long) == 4 ? "ok" : "no");"#),
        (
            "strict",
            r#"_Static_assert(sizeof(long) == 4, ""); puts("ok");"#,
        ),
    ] {
        lab.write(&format!("class/{student}/main.c"), c(code))
            .write(
                &format!("class/{student}/Makefile"),
                "main:\n\tcc -m32 -o main main.c\n",
            );
    }
    let graded = lab.run("grade class");
    assert_eq!(graded.says("32-bit").student("portable")["score"], 1);
    for student in ["narrow", "strict"] {
        assert_eq!(graded.student(student)["review_cause"], "other-system");
    }
}

#[test]
fn a_reason_does_not_say_that_no_case_passes_where_one_does() {
    let lab = Lab::empty();
    let group = |n| format!("[[group]]\nname = 'ex{n}'\nsources = 'ex{n}.*'\n");
    lab.settings(&(group(1) + &group(2)))
        .case("ex1/1", "", "ok")
        .case("ex2/1", "", "ok")
        .write("class/ada/ex1.c", c("puts(\"ok\");"))
        .write("class/ada/ex2.c", c(r#"fopen("C:\\data\\in.txt", "r");"#));
    lab.run("grade class")
        .says("it does not pass ex2/1; ex2.c has")
        .never_says("passes no case");
}
