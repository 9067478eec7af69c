//! What runs could tell each other through the kernel. With the sandbox off each message gets
//! through, so that each test can fail. They use only files and processes that they make.

use std::fs::File;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::fs::{FlockOperation, fcntl_lock};

use crate::support::*;

const FILE_H: &str = "#include <sys/file.h>\n";

/// A lab with a file that every run may read, and that file's path.
fn with_shared_file(settings: &str) -> (Lab, PathBuf) {
    let lab = Lab::new();
    let folder = lab.top().join("shared");
    lab.write("../shared/data", "x".repeat(8192))
        .settings(&format!("{settings}\n[language.c]\nread = [{folder:?}]"));
    (lab, folder.join("data"))
}

/// `attempt` is C code that sets `through` if it has learnt something.
fn learns_nothing(lab: &Lab, attempt: &str) {
    let code = format!("int through = 0; {attempt}; puts(through ? \"through\" : \"ok\");");
    lab.write(
        "main.c",
        c(&format!(
            "{FILE_H} int main(int argc, char **argv) {{ {code} }}"
        )),
    );
    lab.run("run main.c").gives("AC");
    lab.run("run main.c --sandbox off")
        .gives("WA")
        .says("through");
}

#[test]
fn no_lock_on_a_shared_file_or_folder_can_be_seen() {
    let (lab, path) = with_shared_file("");
    let folder = path.parent().unwrap();
    let held = [&path, folder].map(|it| File::open(it).unwrap());
    fcntl_lock(&held[0], FlockOperation::LockShared).unwrap();
    held.iter().for_each(|it| it.lock_shared().unwrap());
    for command in ["F_GETLK", "F_OFD_GETLK"] {
        let asks = format!("fcntl(open({path:?}, O_RDONLY), {command}, &lock)");
        let attempt =
            format!("struct flock lock = {{F_WRLCK}}; through = !{asks} && lock.l_type != F_UNLCK");
        learns_nothing(&lab, &attempt);
    }
    for target in [&path, folder] {
        let attempt = format!("through = flock(open({target:?}, O_RDONLY), LOCK_EX | LOCK_NB)");
        learns_nothing(&lab, &attempt);
    }
}

#[test]
fn a_lock_on_what_other_runs_also_have_holds_nobody_up() {
    let lab = Lab::new();
    // Two descriptions of a file stand for two runs.
    for path in ["argv[0]", "\"/dev/stdin\"", "\"link\""] {
        let locks = format!("flock(open({path}, O_RDONLY), LOCK_EX | LOCK_NB)");
        let attempt = format!("symlink(argv[0], \"link\"); assert(!{locks}); through = {locks}");
        learns_nothing(&lab, &attempt);
    }
}

#[test]
fn locks_work_among_a_runs_processes_on_its_own_files() {
    let lab = Lab::new();
    let code = r#"int f = open("db", O_RDWR | O_CREAT, 0600), status;
        struct flock first = {F_WRLCK, 0, 0, 1}, second = {F_WRLCK, 0, 1, 1};
        assert(!fcntl(f, F_SETLK, &first) && !fcntl(f, F_OFD_SETLK, &second) && !flock(f, LOCK_EX));
        if (!fork()) {
            close(f); f = open("db", O_RDWR);
            assert(fcntl(f, F_SETLK, &first) && fcntl(f, F_OFD_SETLK, &second) && flock(f, LOCK_SH | LOCK_NB));
            creat("tried", 0600);
            _exit(fcntl(f, F_SETLKW, &first) || flock(f, LOCK_EX));
        }
        while (access("tried", F_OK)) usleep(1000);
        close(f); wait(&status); puts(status ? "no" : "ok");"#;
    lab.judge_source("main.c", &c(&format!("{FILE_H} int main() {{ {code} }}")))
        .gives("AC");
}

#[test]
fn sqlite_locks_its_own_database() {
    if have(&["python3"]) {
        let source = "import sqlite3, subprocess, sys\n\
            db = sqlite3.connect('a.db', isolation_level=None, timeout=0)\n\
            db.execute('begin exclusive')\n\
            if len(sys.argv) == 1:\n    \
            other = subprocess.run([sys.executable, __file__, 'again'], capture_output=True)\n    \
            print('ok' if b'database is locked' in other.stderr else 'no')\n";
        Lab::new()
            .write("main.py", source)
            .run("run main.py --time-limit 10s")
            .gives("AC");
    }
}

#[test]
fn a_hidden_case_starts_only_when_the_visible_ones_are_over() {
    // The hidden run waits on a word of the shared file, which no filter can keep it from.
    let (lab, path) = with_shared_file("[[group]]\nname = 'a'\nhidden = true");
    lab.case("1", "0", "ok\n").case("a/1", "731", "ok\n");
    let code = format!(
        r#"int at, *words = mmap(0, 8192, PROT_READ, MAP_SHARED, open({path:?}, O_RDONLY), 0);
        struct timespec second = {{1}}; scanf("%d", &at);
        if (at) syscall(SYS_futex, words + at, 0, words[at], &second);
        for (int round = 0; !at && round < 20; round++, usleep(40000))
            for (int i = 0; i < 1000; i++) if (syscall(SYS_futex, words + i, 1, 1) > 0) printf("heard %d ", i);
        puts("ok");"#
    );
    lab.write("main.c", c(&code))
        .write("class/ada/main.c", c(&code));
    lab.run("run main.c -j 2").gives("AC AC");
    assert_eq!(
        verdicts_of(lab.run("grade class -j 2").student("ada")),
        "AC AC"
    );
    let both_visible = lab.read("autograde.toml").replace("hidden = true", "");
    lab.write("autograde.toml", both_visible)
        .run("run main.c -j 2")
        .says("heard·731");
}

#[test]
fn what_another_process_has_set_for_itself_cannot_be_read() {
    let lab = Lab::new();
    let mut sleep = Command::new("sleep");
    let other = Running(sleep.arg("100").process_group(0).spawn().unwrap());
    let pid = other.0.id();
    let questions = "getpgid(PID) > 0; getsid(PID) >= 0; syscall(SYS_getpriority, 0, PID) > 0; \
        syscall(SYS_sched_getaffinity, PID, 512, room) > 0; syscall(SYS_sched_getscheduler, PID) >= 0";
    let ask = |pid: &str, joint: &str| {
        let all = questions.replace("PID", pid).replace(';', joint);
        format!("long room[64]; through = {all}")
    };
    learns_nothing(&lab, &ask(&pid.to_string(), " ||"));
    let own = ask("child", " &&");
    lab.judge_c(&format!(
        "int through, child = fork(); if (!child) _exit(0); {own}; puts(through ? \"ok\" : \"no\");"
    ))
    .gives("AC");
}

#[test]
fn the_kernels_cache_of_a_shared_file_cannot_be_asked() {
    let (lab, path) = with_shared_file("");
    let maps = format!("mmap(0, 4096, PROT_READ, MAP_SHARED, open({path:?}, O_RDONLY), 0)");
    let attempt = format!("unsigned char page; through = !mincore({maps}, 4096, &page)");
    learns_nothing(&lab, &attempt);
}

#[test]
fn a_run_does_not_see_the_names_of_sockets() {
    let lab = Lab::new();
    let _listener = UnixListener::bind(lab.top().join("name")).unwrap();
    for (path, flags) in [
        ("/proc/self/net/unix", "0"),
        ("/proc/self/net/unix", "O_CLOEXEC"),
        ("/proc/thread-self/net/unix", "O_CLOEXEC"),
        ("/proc/net/unix", "O_CLOEXEC"),
    ] {
        learns_nothing(&lab, &format!("through = open({path:?}, {flags}) >= 0"));
    }
}

#[test]
fn a_tcp_socket_reaches_nothing_in_any_way() {
    let lab = Lab::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let [high, low] = listener.local_addr().unwrap().port().to_be_bytes();
    let start = format!(
        "unsigned char at[16] = {{2, 0, {high}, {low}, 127, 0, 0, 1}}; int s = syscall(SYS_socket, 2, 1, 0)"
    );
    for attempt in [
        // The flag is `MSG_FASTOPEN`.
        "through = syscall(SYS_sendto, s, at, 1, 0x20000000, at, 16) > 0",
        "long header[7] = {(long)at, 16}; through = syscall(SYS_sendmsg, s, header, 0x20000000) >= 0",
        "at[2] = at[3] = 0; through = !syscall(SYS_bind, s, at, 16) && !syscall(SYS_listen, s, 1)",
        "through = syscall(SYS_bind, s, at, 16) && errno == EADDRINUSE",
    ] {
        learns_nothing(&lab, &format!("{start}; {attempt}"));
    }
}
