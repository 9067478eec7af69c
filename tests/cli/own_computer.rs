//! A run feels like the student's own computer, and what it is denied is told.

use std::path::Path;

use rustix::process::Signal;

use crate::support::*;

/// On two cases, one after the other, so that what the first leaves would show.
fn passes_twice(lab: &mut Lab, submission: &str) {
    lab.case("2", "1 2\n", "ok\n");
    for abi in ["1", "99"] {
        lab.env.push(("AUTOGRADE_LANDLOCK_ABI", abi.to_owned()));
        lab.run(&format!("run {submission} -j 1")).gives("AC AC");
    }
}

fn c_passes(code: &str) {
    let mut lab = Lab::new();
    lab.binary("a.out", &c(code), &[]);
    passes_twice(&mut lab, "a.out");
}

fn python_passes(source: &str) {
    if have(&["python3"]) {
        let mut lab = Lab::new();
        lab.write("autograde.toml", "time_limit = \"5s\"")
            .write("ada/main.py", source)
            .write("ada/helper.py", "word = 'ok'\n")
            .write("ada/notes.txt", "old\n");
        passes_twice(&mut lab, "ada");
    }
}

#[test]
fn each_run_has_its_own_tmp_and_the_real_one_is_untouched() {
    let real = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let new = format!("{}-new", real.path().display());
    c_passes(&format!(
        r#"char b[99] = ""; struct stat s; assert(!fopen({0:?}, "r"));
        FILE *f = fopen({0:?}, "w"); fputs("mine", f); fclose(f); assert(!stat({0:?}, &s) && s.st_size == 4);
        assert(!mkdir({new:?}, 0700) && !chdir("/tmp") && !strcmp(getcwd(b, 99), "/tmp"));
        assert(!mkfifo("pipe", 0600) && !stat("/tmp/pipe", &s) && S_ISFIFO(s.st_mode));
        assert(!symlink({0:?}, "/tmp/link") && fgetc(fopen("/tmp/link", "r")) == 'm');
        assert(readlink("/tmp/link", b, 99) == strlen({0:?}) && !rename("/tmp/link", "/tmp/moved"));
        assert(!chmod("/tmp/moved", 0400) && creat("/var/tmp/x", 0600) > 0 && !unlink("/var/tmp/x"));
        int shared = shm_open("/own", O_CREAT | O_EXCL | O_RDWR, 0600); assert(!ftruncate(shared, 99));
        assert(!system("test $(ls -A /tmp | wc -l) = 4")); puts("ok");"#,
        real.path()
    ));
    assert!(real.path().metadata().unwrap().len() == 0 && !Path::new(&new).exists());
}

#[test]
fn what_is_made_in_tmp_can_be_entered_and_run_or_the_work_is_for_review() {
    for code in [
        r#"char b[99]; assert(!mkdir("/tmp/made-by-the-run", 0700) && !chdir("/tmp/made-by-the-run"));
        assert(!strcmp(getcwd(b, 99), "/tmp/made-by-the-run"));
        assert(!mkfifo("../pipe", 0600) && !access("/tmp/pipe", F_OK)); puts("ok");"#,
        r#"assert(!system("cp /bin/sh /tmp/sh && /tmp/sh -c 'echo ok'"));"#,
    ] {
        match lacks("ptrace") {
            true => assert_eq!(
                Lab::new().judge_c(code).submission()["review_cause"],
                "denied"
            ),
            false => c_passes(code),
        }
    }
}

#[test]
fn what_one_process_puts_in_tmp_the_others_see() {
    c_passes(
        r#"if (!fork()) { usleep(20000); creat("/tmp/from-child", 0600); _exit(0); }
        wait(0); assert(!access("/tmp/from-child", F_OK) && fopen("/tmp/from-child", "re"));
        assert(!system("test -z \"$(ls -A)\"")); puts("ok");"#,
    );
}

#[test]
fn a_program_can_write_beside_itself_and_no_other_case_sees_that() {
    python_passes(
        "import os, helper\nhere = os.path.dirname(os.path.abspath(__file__))\n\
        assert not os.path.exists(here + '/log.txt')\nos.chdir(here)\n\
        open(here + '/log.txt', 'w').close()\nprint('new', file=open('notes.txt', 'a'), flush=True)\n\
        assert open(here + '/notes.txt').read() == 'old\\nnew\\n'\nos.remove('helper.py')\n\
        assert sorted(os.listdir()) == ['log.txt', 'main.py', 'notes.txt']\nprint(helper.word)\n",
    );
}

#[test]
fn the_user_has_a_name_and_learns_no_other() {
    python_passes(
        "import getpass, os, pwd, subprocess\nname = getpass.getuser()\n\
        assert [it.pw_name for it in pwd.getpwall()] == [name] == [pwd.getpwuid(os.getuid()).pw_name]\n\
        assert subprocess.getoutput('whoami') == name == os.getlogin()\nprint('ok')\n",
    );
}

#[test]
fn pythons_managers_queues_and_fork_servers_work() {
    python_passes(
        "import multiprocessing as mp\nif __name__ == '__main__':\n    \
        with mp.Manager() as manager:\n        shared, queue = manager.list(), mp.Queue()\n        \
        child = mp.Process(target=shared.append, args=['OK'])\n        child.start(); child.join()\n        \
        queue.put(shared[0])\n    with mp.get_context('forkserver').Pool(1) as pool:\n        \
        print(*pool.map(str.lower, [queue.get()]))\n",
    );
}

#[test]
fn a_socket_in_tmp_works_even_while_its_queue_is_full() {
    c_passes(
        r#"
        #include <sys/socket.h>
        #include <sys/un.h>
        int main() { struct sockaddr_un at = {AF_UNIX, "/tmp/s"}; int server = socket(AF_UNIX, SOCK_STREAM, 0);
        assert(!bind(server, &at, sizeof at) && !listen(server, 0));
        if (!fork()) { for (int i = 0; i < 3; i++) assert(!connect(socket(AF_UNIX, SOCK_STREAM, 0), &at, sizeof at)); _exit(0); }
        usleep(50000); for (int i = 0; i < 3; i++) assert(accept(server, 0, 0) > 0); puts("ok"); }"#,
    );
}

#[test]
fn named_pipes_modes_and_closed_descriptors_work_as_ever() {
    c_passes(
        r#"char b[9] = ""; struct stat s; assert(!mkfifo("p", 0600));
        for (int late = 0; late < 2; late++) {
            if (!fork()) { usleep(30000 * late); write(open("p", O_WRONLY), "x", 1); _exit(0); }
            usleep(30000 * !late); int f = open("p", O_RDONLY); assert(read(f, b, 9) == 1 && read(f, b, 9) == 0); close(f); wait(0);
        }
        closefrom(3); umask(077); assert(creat("f", 0666) == 3 && !stat("f", &s) && (s.st_mode & 0777) == 0600);
        assert(open("f", O_CREAT | O_EXCL, 0) < 0 && errno == EEXIST && open("f/x", O_RDONLY) < 0 && errno == ENOTDIR);
        assert(!symlink("new", "link") && creat("link", 0600) == 4 && !access("new", F_OK) && !link("f", "g"));
        assert(fcntl(open("f", O_RDONLY | O_CLOEXEC), F_GETFD) && !fcntl(open("f", O_RDONLY), F_GETFD));
        assert(!system("mkdir -p $PWD/a/b && rm -r a && bash -c 'cmp <(echo a) <(echo a) > /dev/stdout'")); 
        assert(!symlink("/dev/stdout", "out")); fputs("ok", fopen("out", "w"));"#,
    );
}

#[test]
fn a_signal_fails_no_call_on_a_file_or_the_work_is_for_review() {
    let program = |signal: &str, cause: &str| {
        format!(
            r#"void wake(int _) {{}} int main() {{ struct sigaction it = {{wake}}; sigaction({signal}, &it, 0); int failed = 0;
        for (int i = 0; i < 200; i++) {{ {cause}; int f = creat("log", 0600); failed |= f < 0; close(f); }} puts(failed ? "no" : "ok"); }}"#
        )
    };
    c_passes(&program("SIGCHLD", "if (!fork()) _exit(0)"));
    let outcome = Lab::new().judge_c(&program("SIGALRM", "ualarm(5 + i % 20, 0)"));
    let is_for_review = lacks("ptrace") && outcome.submission()["review_cause"] == "denied";
    assert!(outcome.status == 0 || is_for_review, "{}", outcome.text);
}

#[test]
fn the_folder_above_shows_only_the_runs_own() {
    python_passes(
        "import os\nown = [os.getcwd(), os.path.dirname(__file__)]\n\
        assert sorted(os.listdir('..')) == sorted(map(os.path.basename, own))\n\
        open('../log.txt', 'x').close()\nassert os.path.exists('../log.txt')\nprint('ok')\n",
    );
}

#[test]
fn a_child_can_read_about_itself() {
    c_passes(
        r#"char b[4096]; assert(syscall(SYS_prctl, 0x41555856, b, sizeof b, 0, 0) > 0 || access("/proc/self/auxv", F_OK) == 0);
        assert(!system("grep -q grep /proc/self/status && ls /proc/self/fd /dev/fd > /dev/null"));
        int child = fork(); if (!child) pause(); sprintf(b, "/proc/%d/stat", child); assert(fopen(b, "r")); kill(child, SIGKILL); puts("ok");"#,
    );
}

#[test]
fn console_commands_succeed_and_print_nothing() {
    let lab = Lab::new();
    lab.judge_c(r#"assert(!system("cls && CLS && pause && clear && color 0A && title Sums && chcp 65001")); puts("ok");"#)
        .gives("AC");
    lab.run("run a.out --sandbox off").gives("AC");
}

#[test]
fn short_threads_are_not_charged_their_tracing() {
    if lacks("ptrace") {
        return;
    }
    // It prints what the kernel has charged it, tracing included.
    let lab = Lab::new();
    let outcome = lab.write("autograde.toml", "time_limit = \"10s\"").judge_c(
        r#"void *work(void *_) { return 0; } int main() { pthread_t t;
        for (int i = 0; i < 5000; i++) pthread_create(&t, 0, work, 0), pthread_join(t, 0);
        fprintf(stderr, "%ld", clock() / 1000); }"#,
    );
    let case = outcome.gives("WA").case();
    let whole: f64 = case["detail"]["stderr"]["text"]
        .as_str()
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    assert!(case["cpu_ms"].as_f64().unwrap() < whole * 0.8, "{case}");
}

#[test]
fn a_child_may_print_after_its_parent_and_one_that_lingers_does_no_harm() {
    let lab = Lab::new();
    for code in [
        "if (!fork()) { usleep(50000); puts(\"ok\"); }",
        "if (!fork()) { sleep(50); _exit(0); } puts(\"ok\");",
        "if (!fork()) { usleep(20000); touch(64); spin(5); _exit(0); } puts(\"ok\");",
    ] {
        lab.judge_c(code).gives("AC");
        lab.run("run a.out --sandbox off").gives("AC");
    }
}

#[test]
fn leak_sanitizer_finds_leaks_and_only_those() {
    let mut lab = Lab::new();
    lab.write("autograde.toml", "time_limit = \"5s\"");
    lab.script(
        "child/prog",
        "#!/bin/sh\n$(dirname $0)/inner.bin; exit $?\n",
    );
    // Only the thread's stack or registers hold its block.
    let source = c(
        "void *work(void *spins) { char *volatile kept = malloc(9); if (spins) spin(20); sleep(20); return kept; }
        int main() { pthread_t t; pthread_create(&t, 0, work, 0); pthread_create(&t, 0, work, &t); usleep(20000);
        for (int i = 0; i < LEAKS; i++) { char *volatile lost = malloc(77); } puts(\"ok\"); fflush(stdout); }",
    );
    for sanitizer in ["-fsanitize=address", "-fsanitize=leak"] {
        for (leaks, verdict) in [("-DLEAKS=0", "AC"), ("-DLEAKS=9", "RE")] {
            lab.binary("child/inner.bin", &source, &[sanitizer, leaks, "-no-pie"]);
            for (abi, how) in [
                ("1", "child/inner.bin"),
                ("99", "child --main prog"),
                ("99", "child/inner.bin --sandbox off"),
            ] {
                lab.env.push(("AUTOGRADE_LANDLOCK_ABI", abi.to_owned()));
                let outcome = lab.run(&format!("run {how}"));
                if lacks("ptrace") {
                    assert!(
                        outcome.submission()["review_reason"].is_string(),
                        "{}",
                        outcome.text
                    );
                    continue;
                }
                let case = outcome.gives(verdict).case().to_string();
                assert_eq!(
                    case.contains("detected memory leaks"),
                    verdict == "RE",
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn a_grader_that_is_ended_before_any_job_leaves_nothing() {
    let lab = Lab::of_sums(1);
    lab.binary("class/ada/a.out", SUM_C, &[])
        .run("grade class")
        .exits(0);
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        // It may be done before the signal comes.
        for _ in 0..5 {
            let mut grader = lab.spawn("grade class");
            while lab.is_scratch_empty() && grader.0.try_wait().unwrap().is_none() {}
            if grader.0.try_wait().unwrap().is_none() {
                grader.signal(signal);
            }
            grader.0.wait().unwrap();
            eventually("TMPDIR is empty", || lab.is_scratch_empty());
        }
    }
}
