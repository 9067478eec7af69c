//! Runs in a container, and the `/autograder` of a Gradescope grader with and without one.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::Signal;

use crate::support::*;

const HEADERS: &str = "arpa/inet.h netdb.h pty.h sched.h sys/file.h sys/msg.h sys/sem.h sys/shm.h \
    sys/socket.h";

pub fn has_containers() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let mut trial = std::process::Command::new("unshare");
        trial.args(["-Urnpf", "--mount-proc", "true"]);
        trial.output().is_ok_and(|output| output.status.success())
    });
    *WORKS || skip("needs user namespaces")
}

/// A lab whose one case runs in a container, and wants `ok`.
fn contained(settings: &str) -> Lab {
    let lab = Lab::new();
    lab.settings(&format!("container = true\n{settings}"));
    lab
}

/// A program that prints `ok` after `code`.
fn program(code: &str) -> String {
    let headers = HEADERS
        .split(' ')
        .map(|name| format!("#include <{name}>\n"));
    let headers = String::from_iter(headers);
    c(&format!(
        "{headers}int main(int argc, char **argv) {{ {code}; puts(\"ok\"); }}"
    ))
}

fn judge(lab: &Lab, code: &str) -> Outcome {
    lab.judge_source("main.c", &program(code))
}

/// A Gradescope grader that gives its point if each line of `script` succeeds.
fn with_gradescope_grader(script: &str) -> Lab {
    let lab = Lab::empty();
    let results = r#"{"tests": [{"name": "all", "score": 1, "max_score": 1}]}"#;
    lab.settings(
        "[[suite]]\nname = 'gs'\nframework = 'gradescope'\nfiles = 'autograder'\npoints = 1",
    )
    .script(
        "autograder/run_autograder",
        &format!(
            "#!/bin/bash\nset -e\ntrap 'echo failed: $BASH_COMMAND >&2' ERR\n{script}\n\
                 echo '{results}' > /autograder/results/results.json\n"
        ),
    )
    .write("autograder/data", "staff\n")
    .write("work/main.c", SUM_C);
    lab
}

const USES_AUTOGRADER_FOLDER: &str = r#"
    test -d /autograder/source
    test "$(/bin/pwd) $HOME" = "/autograder /autograder"
    cd /autograder/source
    test "$(/bin/pwd) $(realpath data)" = "/autograder/source /autograder/source/data"
    cp /autograder/submission/main.c ../../autograder/source/copy.c
    cc -o /autograder/source/sum copy.c
    test "$(echo 1 2 | /autograder/source/sum)" = 3
    ln -s /autograder/source/data /tmp/link
    test "$(cat /tmp/link) $(readlink /tmp/link)" = "staff /autograder/source/data"
    mkdir -p /autograder/a/b
    mv /autograder/source/sum /autograder/a/b/
    chmod 700 /autograder/a/b/sum
    test -x /autograder/../bin/sh
"#;

#[test]
fn a_gradescope_grader_has_its_folder_without_a_container() {
    let lab = with_gradescope_grader(USES_AUTOGRADER_FOLDER);
    for lacks in ["namespaces", "namespaces landlock"] {
        lab.run_without(lacks, "run work --show-hidden").gives("AC");
    }
}

#[test]
fn where_no_path_can_be_redirected_a_gradescope_grader_is_refused() {
    let lab = with_gradescope_grader("");
    for (lacks, flags) in [("ptrace", ""), ("namespaces", "--sandbox off")] {
        lab.run_without(lacks, &format!("run work {flags}"))
            .exits(2)
            .says("cannot be given the folder /autograder");
    }
}

#[test]
fn a_gradescope_grader_has_its_folder_in_a_container() {
    if has_containers() {
        let script = format!("{USES_AUTOGRADER_FOLDER}\ntest $(uname -n) = autograde");
        let lab = with_gradescope_grader(&script);
        lab.run("run work --show-hidden").gives("AC");
        lab.run("run work --show-hidden --sandbox off").gives("AC");
    }
}

#[test]
fn where_a_container_is_denied_nothing_is_judged() {
    let lab = contained("");
    lab.write("main.c", program(""));
    let outcome = lab.run_without("namespaces", "run main.c");
    outcome
        .exits(2)
        .says("user namespaces are denied")
        .says("virtual machine");
    assert!(outcome.report.is_null() && lab.is_scratch_empty());
    if has_containers() {
        lab.run_without("ptrace", "run main.c")
            .exits(2)
            .says("ptrace is denied");
    }
}

#[test]
fn a_run_has_its_own_loopback_and_ports() {
    if !has_containers() {
        return;
    }
    let outside = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = outside.local_addr().unwrap().port();
    let code = format!(
        r#"char name[99], data[1 << 16] = {{0}}; gethostname(name, 99);
        struct addrinfo hints = {{AI_ADDRCONFIG, AF_INET, SOCK_STREAM}}, *own, *local;
        assert(!getaddrinfo(name, "{port}", &hints, &own));
        assert(!getaddrinfo("localhost", "{port}", &hints, &local));
        int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
        assert(connect(client, local->ai_addr, local->ai_addrlen) && errno == ECONNREFUSED);
        assert(!bind(server, local->ai_addr, local->ai_addrlen) && !listen(server, 1));
        if (!fork()) {{
            assert(!connect(client, own->ai_addr, own->ai_addrlen));
            for (int i = 0; i < 256; i++) write(client, data, sizeof data);
            _exit(0);
        }}
        close(client);
        long peer = accept(server, 0, 0), total = 0, got;
        while ((got = read(peer, data, sizeof data)) > 0) total += got;
        assert(total == 256 << 16)"#
    );
    judge(&contained(""), &code).gives("AC");
}

#[test]
fn a_run_has_its_own_terminal_processes_and_system_v_ipc() {
    if !has_containers() || !have(&["ps", "killall"]) {
        return;
    }
    let code = r#"int status, screen, terminal, tty = open("/dev/tty", O_RDWR);
        assert(getpid() != 1 && tcgetpgrp(tty) == getpgrp());
        for (int i = 0; i < 20000; i++) assert(write(tty, "0123456789", 10) == 10);
        assert(!openpty(&screen, &terminal, 0, 0, 0) && isatty(terminal));
        int child = fork();
        if (!child) { setpgid(0, 0); raise(SIGTSTP); execl("/bin/sleep", "sleep", "9", NULL); }
        assert(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
        assert(!system("until ps a -o stat | grep -q T; do :; done; test $(ps ax | wc -l) -lt 11"));
        assert(!kill(-child, SIGCONT) && !system("until killall -q -9 sleep; do :; done"));
        assert(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
        assert(!system("(true &); while ps ax -o stat | grep -q Z; do :; done"));
        int ends[2]; pipe(ends);
        if (!fork()) { /* A shell that ends with a stopped job, which the kernel then hangs up on. */
            if (!(child = fork())) { setpgid(0, 0); raise(SIGTSTP); _exit(0); }
            _exit(waitpid(child, &status, WUNTRACED) < 0);
        }
        close(ends[1]);
        assert(read(ends[0], &status, 1) == 0);
        kill(1, SIGKILL);
        int new = IPC_CREAT | IPC_EXCL | 0600;
        assert(shmget(7, 4096, new) >= 0 && semget(7, 1, new) >= 0 && msgget(7, new) >= 0);
        assert(open("/tmp/a", O_CREAT | O_EXCL, 0600) >= 0);
        assert(open("/dev/shm/a", O_CREAT | O_EXCL, 0600) >= 0);
        assert(!chmod(".", 0))"#;
    let lab = contained("");
    lab.case("2", "", "ok\n").write("main.c", program(code));
    lab.run("run main.c -j1 --time-limit 5s").gives("AC AC");
    assert!(lab.is_scratch_empty());
}

#[test]
fn a_container_holds_no_secret_and_no_privilege() {
    if !has_containers() {
        return;
    }
    let lab = Lab::new();
    // This folder also holds the scratch folder, with the files of all runs.
    let (top, answer) = (lab.top().join("tmp"), lab.path("expected/1.out"));
    lab.write("../tmp/data", "x")
        .settings(&format!("container = true\nread = [{top:?}]"));
    let data = top.join("data");
    let mode = fs::metadata(&data).unwrap().mode();
    let code = format!(
        r#"assert(open({data:?}, O_RDONLY) >= 0 && open({data:?}, O_WRONLY) < 0);
        assert(chmod({data:?}, 0) && link({data:?}, "link") && open({answer:?}, O_RDONLY) < 0);
        assert(!system("test $(ls .. | wc -l) -le 4"));
        assert(open("/new", O_CREAT, 0600) < 0 && utimensat(AT_FDCWD, "/dev/null", 0, 0));
        assert(open("/proc/1/mem", O_RDONLY) < 0 && open("/proc/1/exe", O_RDONLY) < 0);
        assert(access("/proc/sys/kernel/core_pattern", W_OK) && access("/proc/sys/net/ipv4/tcp_rmem", W_OK));
        assert(read(open("/proc/cmdline", O_RDONLY), argv[0], 1) == 0);
        assert(unshare(CLONE_NEWUSER) && syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0) < 0);
        assert(!system("grep -q 'CapPrm:.0*$' /proc/self/status"))"#
    );
    judge(&lab, &code).gives("AC");
    assert_eq!(fs::metadata(&data).unwrap().mode(), mode);
}

#[test]
fn no_lock_on_a_shared_file_is_seen_in_a_container() {
    if !has_containers() {
        return;
    }
    let lab = Lab::new();
    let folder = lab.top().join("shared");
    let (path, narrow) = (folder.join("data"), folder.join("narrow"));
    lab.write("../shared/data", "x")
        .settings(&format!("container = true\nread = [{folder:?}]"));
    let held = File::open(&path).unwrap();
    fcntl_lock(&held, FlockOperation::LockShared).unwrap();
    held.lock_shared().unwrap();
    let source = program(&format!(
        r#"int shared = open({path:?}, O_RDONLY); struct flock lock = {{F_WRLCK}};
        assert(shared >= 0 && !flock(shared, LOCK_EX | LOCK_NB));
        assert(!fcntl(shared, F_GETLK, &lock) && lock.l_type == F_UNLCK);
        assert(!flock(creat("own", 0600), LOCK_EX) && flock(open("own", 0), LOCK_EX | LOCK_NB));
        assert(unshare(CLONE_NEWUSER))"#
    ));
    lab.binary("a.out", &source, &[])
        .run("run ./a.out")
        .gives("AC");
    if cfg!(target_arch = "x86_64") && has_file("/usr/lib32/libc.so") {
        let starter = format!("execl({narrow:?}, \"narrow\", NULL); abort()");
        for offsets in ["-D_FILE_OFFSET_BITS=32", "-D_FILE_OFFSET_BITS=64"] {
            lab.binary("../shared/narrow", &source, &["-m32", offsets]);
            judge(&lab, &starter).gives("AC");
        }
    }
}

#[test]
#[ignore = "slow"]
fn every_limit_holds_in_a_container() {
    if !has_containers() {
        return;
    }
    let segments = "for (int i = 0; i < 16; i++) { \
        char *at = shmat(shmget(0, 8 << 20, 0600), 0, 0); memset(at, 1, 8 << 20); shmdt(at); }";
    let sockets = "static char data[1 << 17]; int pair[2]; for (int i = 0; i < 400; i++) { \
        socketpair(AF_UNIX, SOCK_STREAM, 0, pair); write(pair[0], data, sizeof data); }";
    let files = "static char data[1 << 20]; for (int i = 0; i < 100; i++) { \
        char name[] = \"/dev/shm/XXXXXX\"; write(mkstemp(name), data, sizeof data); }";
    let threads = "pthread_t id; pthread_attr_t small; pthread_attr_init(&small); \
        pthread_attr_setstacksize(&small, 1 << 17); \
        for (int i = 0; i < 600; i++) pthread_create(&id, &small, (void *)pause, 0)";
    for (code, words) in [
        ("spin(5)", "TLE"),
        ("sleep(20)", "TLE"),
        ("touch(128)", "MLE"),
        (segments, "MLE"),
        ("for (int i = 0; i < 64; i++) semget(0, 32000, 0600)", "MLE"),
        (sockets, "MLE"),
        (files, "to files"),
        (threads, "processes or threads"),
    ] {
        let lab = contained("");
        judge(&lab, &format!("{code}; sleep(1)"))
            .exits(1)
            .says(words);
        assert!(lab.is_scratch_empty());
    }
    // What is attached counts once.
    let attached = "memset(shmat(shmget(0, 20 << 20, 0600), 0, 0), 1, 20 << 20); usleep(200000)";
    judge(&contained(""), attached).gives("AC");
}

#[test]
fn a_failure_after_a_file_that_the_container_lacks_is_for_review() {
    if !has_containers() {
        return;
    }
    let lab = contained("");
    let path = lab.top().join("elsewhere/data");
    lab.write("../elsewhere/data", "x");
    for (name, path) in [("there", &path), ("nowhere", &path.with_extension("no"))] {
        let code = format!("assert(fopen({path:?}, \"r\"))");
        lab.write(&format!("class/{name}/main.c"), program(&code));
    }
    let outcome = lab.run("grade class");
    let is_for_review = |name| outcome.student(name)["review_reason"].is_string();
    assert!(
        is_for_review("there") && !is_for_review("nowhere"),
        "{}",
        outcome.text
    );
}

#[test]
fn a_container_ends_with_the_grader() {
    if !has_containers() {
        return;
    }
    let lab = contained("");
    lab.write(
        "main.c",
        program("fork(); setsid(); creat(\"started\", 0600); sleep(50)"),
    );
    let grader = lab.spawn("run main.c --time-limit 30s");
    eventually("the program starts", || {
        lab.programs_alive() > 1 && has_started(&lab)
    });
    grader.signal(Signal::KILL);
    eventually("all is gone", || {
        lab.programs_alive() == 0 && lab.is_scratch_empty()
    });
}

fn has_started(lab: &Lab) -> bool {
    let mut files = walkdir::WalkDir::new(lab.top().join("tmp"))
        .into_iter()
        .flatten();
    files.any(|file| file.file_name() == "started")
}

#[test]
fn leak_sanitizer_works_in_a_container() {
    if has_containers() && can_build("c++", &["-fsanitize=leak"]) {
        let lab = contained("");
        lab.binary("a.out", &program(""), &["-fsanitize=leak"]);
        lab.run("run ./a.out").gives("AC");
    }
}

#[test]
fn a_program_in_a_container_gets_its_input_and_can_write_beside_itself() {
    if !has_containers() || !have(&["python3"]) {
        return;
    }
    let source = "import os\n\
        beside = os.path.join(os.path.dirname(os.path.abspath(__file__)), 'new')\n\
        open(beside, 'x').close()\n\
        os.fchmod(0, 0)\n\
        print('ok' if input() == '1 2' else 'no')\n";
    let lab = contained("");
    lab.case("2", "1 2\n", "ok\n").write("main.py", source);
    lab.run("run main.py -j1 --time-limit 10s").gives("AC AC");
}

#[test]
fn a_program_in_a_container_can_hold_a_dialogue() {
    if !has_containers() {
        return;
    }
    let lab = Lab::empty();
    lab.settings("container = true\ninteractor = { program = 'talk', protocol = 'testlib' }")
        .write("testcases/1.in", "\n")
        .script("talk", "#!/bin/sh\necho 7; test \"$(cat)\" = ok");
    // The interactor ends only once no process holds the program's output any more.
    let code = r#"int n; scanf("%d", &n); puts(n == 7 ? "ok" : "no"); fclose(stdout);
        while (getchar() != EOF); _exit(0)"#;
    judge(&lab, code).gives("AC");
}

#[test]
fn a_stopped_orphan_that_the_kernel_wakes_can_go_on() {
    if !has_containers() {
        return;
    }
    let code = "int ends[2]; pipe(ends);
        if (!fork()) {
            setsid();
            int job = fork();
            if (!job) {
                setpgid(0, 0); signal(SIGHUP, SIG_IGN); alarm(10); raise(SIGSTOP);
                write(ends[1], fopen(\"/dev/null\", \"r\") ? \"ok\" : \"no\", 2); _exit(0);
            }
            waitpid(job, 0, WUNTRACED); usleep(300000); _exit(0);
        }
        char word[3] = {0}; read(ends[0], word, 2); assert(word[0] == 'o');";
    judge(&contained(""), code).gives("AC");
}
