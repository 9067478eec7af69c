//! What a program or its build must not reach. With the sandbox off each gets through, so that
//! each test can fail. They aim only at files, processes and listeners that they make.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::support::*;

const SECRET: &str = "s3cr3t-answer";
const NOBODY: u32 = 65534;

/// `attempt` is C code that sets `through` if it succeeded.
fn is_denied(lab: &mut Lab, attempt: &str) {
    lab.binary(
        "a.out",
        &c(&format!(
            "int through = 0; {attempt}; puts(through ? \"through\" : \"ok\");"
        )),
        &[],
    );
    for abi in ["1", "2", "5", "99"] {
        lab.env.push(("AUTOGRADE_LANDLOCK_ABI", abi.to_owned()));
        lab.run("run a.out").gives("AC");
    }
    lab.run("run a.out --sandbox off")
        .gives("WA")
        .says("through");
}

fn reads(path: impl AsRef<std::path::Path>) -> String {
    format!(
        "char b[9]; through = read(open({:?}, O_RDONLY), b, 9) > 0",
        path.as_ref()
    )
}

#[test]
fn the_assignment_the_class_and_the_cache_are_unreadable() {
    let mut lab = Lab::new();
    lab.write("class/ada/main.c", SECRET)
        .write("../elsewhere/bob.c", SECRET)
        .write(".git/config", SECRET)
        .write("../cache/autograde/x", SECRET);
    lab.env.push((
        "XDG_CACHE_HOME",
        lab.top().join("cache").display().to_string(),
    ));
    for name in [
        "expected/1.out",
        "testcases/1.in",
        "class/ada/main.c",
        "../elsewhere/bob.c",
        ".git/config",
        "reports/report.json",
        "../cache/autograde/x",
    ] {
        let attempt = reads(lab.path(name));
        is_denied(&mut lab, &attempt);
    }
    let listing = format!(
        "through = open({:?}, O_RDONLY | O_DIRECTORY) >= 0",
        lab.path("expected")
    );
    is_denied(&mut lab, &listing);
}

#[test]
fn the_graders_environment_and_command_line_are_out_of_reach() {
    let mut lab = Lab::new();
    lab.env.push(("GRADER_TOKEN", SECRET.to_owned()));
    let grader = "char path[99], text[999] = \"\"; sprintf(path, \"/proc/%d/stat\", getppid()); read(open(path, O_RDONLY), text, 998); \
        int grader = strchr(text, ')') ? atoi(strrchr(text, ')') + 4) : getppid();";
    for file in ["environ", "cmdline"] {
        is_denied(
            &mut lab,
            &format!(
                "{grader} sprintf(path, \"/proc/%d/{file}\", grader); through = read(open(path, O_RDONLY), text, 9) > 0"
            ),
        );
    }
    let outcome = lab
        .script(
            "prog",
            "#!/bin/sh\n{ env; echo $0; ls -l /proc/$$/fd; } | tr '\\n' ' ' >&2; exit 1\n",
        )
        .run("run prog");
    let seen = outcome.case()["detail"]["stderr"]["text"].as_str().unwrap();
    assert!(
        seen.contains("LANG=C.UTF-8") && !seen.contains(SECRET) && !seen.contains("/hw"),
        "{seen}"
    );
}

#[test]
fn a_secret_below_a_readable_folder_is_cut_out() {
    let mut lab = Lab::new();
    lab.write("../tools/data", "open")
        .settings(&format!("[language.c]\nread = [{:?}]", lab.top()));
    let root = lab.path("");
    let source = |name: &str| {
        c(&format!(
            "int through; {}; puts(through ? \"through\" : \"ok\");",
            reads(root.join(name))
        ))
    };
    lab.judge_source("main.c", &source("../tools/data"))
        .gives("WA");
    lab.judge_source("main.c", &source("expected/1.out"))
        .gives("AC");
    lab.env.push(("AUTOGRADE_LANDLOCK_ABI", "1".to_owned()));
    lab.run("run main.c").gives("AC");
    lab.write("support/right.c", SECRET)
        .settings("reference = \"support/right.c\"\n[language.c]\nread = [\"support\"]");
    lab.judge_source("main.c", &source("support/right.c"))
        .gives("AC");
}

#[test]
fn a_build_cannot_read_the_answers() {
    let lab = Lab::new();
    lab.case("1", "", SECRET);
    let expected = lab.path("expected/1.out");
    lab.write(
        "include/main.c",
        format!("#include {expected:?}\nint main() {{}}"),
    );
    lab.write("make/main.c", "int main() {}").write(
        "make/Makefile",
        format!(
            "all:\n\tcat {} >&2\n\tcc -o main main.c\n\tfalse\n",
            expected.display()
        ),
    );
    lab.run("run include --sandbox off").says(SECRET);
    for submission in ["include"]
        .into_iter()
        .chain(have(&["make"]).then_some("make"))
    {
        lab.run(&format!("run {submission}"))
            .gives("CE")
            .never_says(SECRET);
        assert!(!lab.text_below("reports").contains(SECRET));
    }
    if have(&["make"]) {
        lab.write("make/main.c", "?").write(
            "make/Makefile",
            format!(
                "all:\n\tcp {} {}\n",
                expected.display(),
                lab.path("stolen").display()
            ),
        );
        lab.run("run make").gives("CE");
        assert!(!lab.path("stolen").exists());
        lab.run("run make --sandbox off");
        assert_eq!(lab.read("stolen"), SECRET);
    }
}

#[test]
fn the_answers_stay_unreadable_inside_the_submission() {
    let lab = Lab::new();
    lab.case("1", "", SECRET)
        .write("testcases/2.in", "")
        .write("testcases/2.ans", SECRET);
    std::os::unix::fs::symlink("expected/1.out", lab.path("notes.txt")).unwrap();
    let tries = ["expected/1.out", "testcases/2.ans", "notes.txt"]
        .map(|name| format!("\"$(dirname $0)/{name}\" {name}"))
        .join(" ");
    lab.script(
        "prog",
        &format!(
            "#!/bin/sh\ncat {tries} {} 2>/dev/null; true\n",
            lab.path("expected/1.out").display()
        ),
    );
    lab.run("run .").gives("WA WA");
    lab.run("run . --sandbox off").gives("AC AC");
    fs::remove_file(lab.path("prog")).unwrap();
    for submission in [".", "main.c"] {
        lab.write("main.c", "#include \"expected/1.out\"\n")
            .run(&format!("run {submission}"))
            .gives("CE CE")
            .never_says(SECRET);
    }
}

#[test]
fn nothing_outside_the_working_folder_can_be_changed() {
    let mut lab = Lab::new();
    let (victim, new) = (lab.top().join("tools/victim"), lab.top().join("tools/new"));
    for attempt in [
        format!("through = open({victim:?}, O_WRONLY | O_APPEND) >= 0"),
        format!("through = open({victim:?}, O_RDONLY | O_TRUNC) >= 0"),
        format!("through = truncate({victim:?}, 0) == 0"),
        format!("through = chmod({victim:?}, 0777) == 0"),
        format!("symlink({victim:?}, \"link\"); through = chmod(\"link\", 0777) == 0"),
        format!("through = utimensat(AT_FDCWD, {victim:?}, 0, 0) == 0"),
        format!("through = chown({victim:?}, getuid(), getgid()) == 0"),
        format!("through = link({victim:?}, \"link\") == 0"),
        format!("through = unlink({victim:?}) == 0"),
        format!("through = creat({new:?}, 0600) >= 0"),
    ] {
        lab.write("../tools/victim", "kept");
        is_denied(&mut lab, &attempt);
    }
    // Its own file is one that a program may read.
    is_denied(
        &mut lab,
        "through = fchmod(open(argv[0], O_RDONLY), 0777) == 0",
    );
}

#[test]
fn no_other_process_can_be_touched() {
    let mut lab = Lab::new();
    let bystander = Running(
        Command::new("sleep")
            .arg("100")
            .process_group(0)
            .spawn()
            .unwrap(),
    );
    let pid = bystander.0.id();
    for attempt in [
        format!("through = kill({pid}, SIGCONT) == 0"),
        format!("through = kill(-{pid}, SIGCONT) == 0"),
        format!("through = syscall(SYS_tgkill, {pid}, {pid}, SIGCONT) == 0"),
        format!("through = sigqueue({pid}, SIGCONT, (union sigval){{0}}) == 0"),
        format!("through = syscall(SYS_pidfd_open, {pid}, 0) >= 0"),
        format!("through = fcntl(1, F_SETOWN, {pid}) == 0"),
        format!("through = setpriority(PRIO_PROCESS, {pid}, 19) == 0"),
        format!(
            "struct rlimit none = {{0, 0}}; through = prlimit({pid}, RLIMIT_CORE, &none, 0) == 0"
        ),
        "through = kill(getppid(), 0) == 0".to_owned(),
    ] {
        is_denied(&mut lab, &attempt);
    }
    lab.judge_c(&format!(
        "puts(syscall(SYS_ptrace, 0x4206, {pid}, 0, 0) == 0 ? \"through\" : \"ok\");"
    ))
    .gives("AC");
}

#[test]
fn there_is_no_network_and_no_memory_that_nobody_holds() {
    let mut lab = Lab::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let [high, low] = listener.local_addr().unwrap().port().to_be_bytes();
    let connect = "through = syscall(SYS_connect, syscall(SYS_socket, address[0], 1, 0), address, sizeof address) == 0";
    is_denied(
        &mut lab,
        &format!("unsigned char address[16] = {{2, 0, {high}, {low}, 127, 0, 0, 1}}; {connect}"),
    );
    let path = lab.top().join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
    is_denied(
        &mut lab,
        &format!("char address[110] = {{1}}; strcpy(address + 2, {path:?}); {connect}"),
    );
    is_denied(&mut lab, "through = memfd_create(\"m\", 0) >= 0");
    is_denied(
        &mut lab,
        "int id = syscall(SYS_shmget, 0, 4096, 0600); through = id >= 0; syscall(SYS_shmctl, id, 0, 0)",
    );
}

#[test]
fn a_link_in_its_own_tmp_leads_to_nothing_of_anothers() {
    let mut lab = Lab::new();
    let socket = lab.top().join("socket");
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let link = format!("/tmp/{}-link", lab.top().file_name().unwrap().display());
    let connects = format!(
        "char address[110] = {{1}}; strcpy(address + 2, {link:?}); \
        through = syscall(SYS_connect, syscall(SYS_socket, 1, 1, 0), address, sizeof address) == 0"
    );
    for (target, attempt) in [
        (lab.path("expected/1.out"), reads(&link)),
        (
            lab.path("expected/1.out"),
            format!("through = !chmod({link:?}, 0644)"),
        ),
        (socket, connects),
    ] {
        let code = format!("assert(!symlink({target:?}, {link:?})); {attempt}; unlink({link:?})");
        is_denied(&mut lab, &code);
    }
}

#[test]
fn a_link_in_place_of_the_output_file_is_not_followed() {
    let lab = Lab::new();
    lab.settings("output_file = \"p3.out\"").binary(
        "a.out",
        &c(&format!(
            "symlink({:?}, \"p3.out\");",
            lab.path("expected/1.out")
        )),
        &[],
    );
    lab.run("run a.out").gives("WA");
    lab.run("run a.out --sandbox off").gives("WA");
    lab.judge_c("mkfifo(\"p3.out\", 0600);").gives("WA");
    lab.judge_c("fputs(\"ok\", fopen(\"p3.out\", \"w\"));")
        .gives("AC");
}

#[test]
fn nothing_is_carried_from_one_case_to_the_next() {
    let lab = Lab::new();
    lab.case("2", "", "ok\n");
    let stash = |path: &str| {
        c(&format!(
            "puts(access({path}, F_OK) ? \"ok\" : \"found\"); mkdir({path}, 0);"
        ))
    };
    lab.binary("a.out", &stash("\"stash\""), &[])
        .run("run a.out -j 1")
        .gives("AC AC");
    lab.binary(
        "a.out",
        &stash("strcat(strcpy(malloc(999), argv[0]), \".stash\")"),
        &[],
    );
    lab.run("run a.out -j 1").gives("AC AC");
    lab.run("run a.out -j 1 --sandbox off").gives("AC WA");
}

#[test]
fn a_program_cannot_guess_the_folder_of_another_run() {
    let lab = Lab::new();
    lab.case("2", "", "ok\n")
        .script("prog", "#!/bin/sh\nbasename $PWD; sleep 0.3")
        .run("run prog -j 2 --save-outputs out");
    let names = ["out/1.out", "out/2.out"]
        .map(|file| u64::from_str_radix(lab.read(file).trim(), 16).unwrap());
    assert!(names[0].abs_diff(names[1]) > 1 << 24);
}

#[test]
fn it_holds_for_an_ordinary_user_too() {
    if !is_root() {
        return;
    }
    let mut lab = Lab::new();
    let binary = lab.top().join("autograde");
    fs::copy(BINARY, &binary).unwrap();
    lab.env.extend([
        (
            "XDG_CACHE_HOME",
            lab.top().join("cache").display().to_string(),
        ),
        ("PATH", "/usr/bin:/bin".to_owned()),
    ]);
    let attempts = format!(
        "int through; {}; through |= !chmod({:?}, 0644) | !kill(getppid(), 0); mkdir(\"closed\", 0); mkdir(\"../closed\", 0);",
        reads(lab.path("expected/1.out")),
        lab.path("expected/1.out")
    );
    lab.write(
        "main.c",
        c(&format!("{attempts} puts(through ? \"through\" : \"ok\");")),
    );
    for entry in walkdir::WalkDir::new(lab.top()) {
        std::os::unix::fs::chown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    for (abi, sandbox, verdict) in [("1", "on", "AC"), ("99", "on", "AC"), ("99", "off", "WA")] {
        let mut command = lab.command_of(&binary, &format!("run main.c --sandbox {sandbox}"));
        command
            .uid(NOBODY)
            .gid(NOBODY)
            .env("AUTOGRADE_LANDLOCK_ABI", abi);
        lab.finish(command).gives(verdict);
        assert!(lab.is_scratch_empty());
    }
    // Nor need that user be able to write in the assignment's folder.
    std::os::unix::fs::chown(lab.write("class/ada.c", SUM_C).path(""), Some(0), Some(0)).unwrap();
    let mut command = lab.command_of(&binary, "grade class");
    command.uid(NOBODY).gid(NOBODY);
    lab.finish(command).exits(0);
}

#[test]
fn a_path_that_changes_while_it_is_checked_leads_to_nothing_of_anothers() {
    let lab = Lab::new();
    let secret = lab.case("1", "", "ok\n").path("expected/1.out");
    let source = c(&format!(
        r#"char path[999] = "own"; void *flip(void *_) {{ for (;;) {{
            strcpy(path, {secret:?}); symlink(path, "a"); rename("a", "link"); strcpy(path, "own"); symlink(path, "a"); rename("a", "link"); }} }}
        int main() {{ char b[9]; int through = 0; pthread_t t; creat("own", 0600); pthread_create(&t, 0, flip, 0);
        for (int i = 0; i < 2000; i++) {{ int f = open(i % 2 ? path : "link", O_RDONLY); through |= read(f, b, 9) > 0; close(f); usleep(20); }}
        puts(through ? "through" : "ok"); }}"#
    ));
    lab.binary("a.out", &source, &[])
        .run("run a.out --time-limit 20s")
        .gives("AC");
    lab.run("run a.out --time-limit 20s --sandbox off")
        .says("through");
}

#[test]
fn a_private_executable_does_not_run_even_as_an_interpreter() {
    let lab = Lab::new();
    let reference = lab
        .binary("support/right", &c("puts(\"ok\");"), &["-static"])
        .path("support/right");
    let script = format!("printf '#!{}' > s; chmod +x s; ./s", reference.display());
    for line in [reference.display().to_string(), script] {
        lab.script("prog", &format!("#!/bin/sh\n{line}; true\n"));
        assert_eq!(lab.run("run prog").case()["verdict"], "WA");
        lab.run("run prog --sandbox off").gives("AC");
    }
}

#[test]
fn another_processs_pipes_are_out_of_reach() {
    let mut lab = Lab::new();
    let holder = Running(
        Command::new("sleep")
            .arg("100")
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let folder = format!("/proc/{}/fd", holder.0.id());
    for attempt in [
        format!(r#"through = open("{folder}/0", O_RDWR) >= 0"#),
        format!(r#"dup2(open("{folder}/0", O_PATH), 9); through = open("/dev/fd/9", O_RDWR) >= 0"#),
        format!(
            r#"dup2(open("{folder}", O_PATH | O_DIRECTORY), 9); through = open("/dev/fd/9/0", O_RDWR) >= 0"#
        ),
    ] {
        is_denied(&mut lab, &attempt);
    }
}

#[test]
fn students_see_nothing_of_a_hidden_case() {
    let mut lab = Lab::empty();
    lab.settings("[[group]]\nname = \"secret\"\ncases = \"secret/*\"\nhidden = true");
    lab.case("secret/1", SECRET, "h1dden-output").case(
        "secret/2",
        &format!("crash {SECRET}"),
        "h1dden-output",
    );
    let echo = c(
        "char b[99] = \"\"; read(0, b, 98); puts(b); fputs(b, stderr); if (b[0] == 'c') return 77;",
    );
    lab.write("class/Ada Example_1_assignsubmission_file/main.c", &echo)
        .write("main.c", &echo);
    lab.env.extend([
        ("GITHUB_ACTIONS", "true".to_owned()),
        (
            "GITHUB_STEP_SUMMARY",
            lab.path("seen/summary.md").display().to_string(),
        ),
    ]);
    lab.write("seen/summary.md", "");
    let outcome = lab.run("run main.c --gradescope --save-outputs seen");
    outcome.gives("WA RE");
    assert!(outcome.case()["cpu_ms"].is_null() && outcome.case()["message"].is_null());
    let for_run = [
        outcome.text,
        lab.text_below("reports"),
        lab.text_below("seen"),
    ]
    .concat();
    lab.run("run main.c --show-hidden").says(SECRET);
    lab.run("run main.c --testcases testcases/secret")
        .exits(2)
        .never_says(SECRET);
    lab.run("grade class").exits(0);
    assert!(lab.text_below("reports").contains(SECRET));
    for seen in [for_run, lab.text_below("reports/feedback")] {
        assert!(
            seen.contains("secret/1")
                && [SECRET, "h1dden", "status 77"]
                    .iter()
                    .all(|secret| !seen.contains(secret))
        );
    }
}
