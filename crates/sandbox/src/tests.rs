//! The facts that a real launcher tells. This test executable stands in for the grader's.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use model::Bytes;

use super::{Bounds, Ending, Facts, Job, Sandbox, Stop, no_input};

const HEADERS: &str = "assert.h fcntl.h pthread.h signal.h stdio.h stdlib.h string.h unistd.h \
    dirent.h pwd.h termios.h sys/ioctl.h sys/mman.h sys/shm.h sys/socket.h sys/stat.h sys/wait.h";

struct Trial {
    sandbox: Sandbox,
    /// Holds `open` and `secret`.
    folder: tempfile::TempDir,
}

impl Trial {
    fn new() -> Self {
        Self::under("-c 0", true)
    }

    fn under(ulimit: &str, is_confined: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["open", "secret"] {
            fs::write(folder.path().join(name), name).unwrap();
        }
        let secrets = vec![folder.path().join("secret").canonicalize().unwrap()];
        let mut sandbox = Sandbox::new(is_confined, secrets).unwrap();
        sandbox.spare.get_mut().take();
        let script = format!(
            "ulimit {ulimit} && exec \"$0\" {}",
            super::LAUNCHER_ARGUMENT
        );
        sandbox.starter = Arc::new(move |socket| {
            let mut command = Command::new("sh");
            command.args(["-c", &script]).arg(env::current_exe()?);
            command.stdout(Stdio::null());
            command.stdin(socket).spawn().map(Some)
        });
        Self { sandbox, folder }
    }

    /// `code` is the body of `main`, in which `TOP` is the trial's folder.
    fn run_with(&self, code: &str, change: impl FnOnce(&mut Job)) -> (Facts, String) {
        let program = self.sandbox.new_folder().unwrap();
        let headers = HEADERS
            .split(' ')
            .map(|name| format!("#include <{name}>\n"));
        let source = format!(
            "#define _GNU_SOURCE\n#define TOP {:?}\n{}int main() {{ alarm(30); {code} }}",
            self.folder.path(),
            String::from_iter(headers)
        );
        fs::write(program.join("main.c"), source).unwrap();
        let mut compiler = Command::new("cc");
        compiler.args(["-w", "-pthread", "main.c"]);
        assert!(compiler.current_dir(&*program).status().unwrap().success());
        let mut launcher = self.sandbox.launcher().unwrap();
        // An emulated processor needs that long for a few thousand calls.
        let bounds = Bounds::new(Duration::from_secs(10), Bytes::mib(64), Bytes::mib(1));
        let argv = vec![program.join("a.out").into()];
        let mut job = Job::new(argv, launcher.folder(), bounds);
        job.read.push(program.to_path_buf());
        change(&mut job);
        let mut output = Vec::new();
        let run = launcher.run(&job, no_input().unwrap(), &mut output);
        (run.unwrap().facts, String::from_utf8(output).unwrap())
    }

    fn run(&self, code: &str) -> Facts {
        self.run_with(code, |_| {}).0
    }

    /// A line for each denial, with `!` before a trespass.
    fn denied(&self, code: &str) -> Vec<String> {
        let top = self.folder.path().to_str().unwrap();
        let denials = self.run(code).denied.into_iter().map(|denial| {
            let mark = if denial.is_trespass() { "!" } else { "" };
            format!(
                "{mark}{} {}",
                denial.call,
                denial.target.replace(top, "TOP")
            )
        });
        denials.collect()
    }

    fn limit_met_by(&self, code: &str) -> String {
        self.run(code).machine_limit.unwrap_or_default()
    }
}

/// A launcher must be its process's first thread, which the harness keeps for itself.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn serve_if_asked() {
        let words = Vec::from_iter(env::args_os());
        match words.get(1).and_then(|word| word.to_str()) {
            Some(super::LAUNCHER_ARGUMENT) => super::serve(),
            Some(super::PROBE_ARGUMENT) => super::probe(&words[2..]),
            _ => return,
        }
        std::process::exit(0);
    }
    serve_if_asked
};

#[test]
fn a_plain_program_is_denied_nothing() {
    let (facts, output) = Trial::new().run_with("puts(\"ok\"); return 3;", |_| {});
    assert_eq!((facts.ending, &*output), (Ending::Exited(3), "ok\n"));
    assert_eq!((facts.denied, facts.machine_limit), (Vec::new(), None));
}

#[test]
fn refused_calls_are_told_once_and_trespasses_are_marked() {
    let denied = Trial::new().denied(
        r#"for (int i = 0; i < 2; i++) fopen(TOP "/open", "r");
        symlink(TOP "/secret", "link"); fopen("link", "r"); mkdir(TOP "/new", 0700); fopen("../up", "w");
        socket(AF_INET, SOCK_DGRAM, 0); shmget(0, 0, 0); kill(getppid(), 0);
        char path[99]; sprintf(path, "/proc/%d/cmdline", getppid()); fopen(path, "r");
        signal(SIGPIPE, SIG_IGN); open(TOP, O_RDONLY | O_CLOEXEC);"#,
    );
    let wanted = [
        "open TOP/open",
        "!open TOP/secret",
        "mkdir TOP/new",
        "socket the network",
        "shmget ",
        "!kill another process",
        "!open /proc/PID/cmdline",
        "open TOP",
    ];
    assert_eq!(denied, wanted);
}

#[test]
fn what_fails_anywhere_or_works_is_no_denial() {
    let denied = Trial::new().denied(
        r#"fopen("missing", "r"); fopen(TOP "/missing", "r"); fopen("/no/such/folder", "w");
        mkdir("/usr", 0700); fopen("/tmp/own", "w"); fopen("/dev/stdin", "r"); isatty(1); getpwuid(getuid());
        system("ls -l . /tmp; mkdir -p a/b; cp -p /tmp/own a; sort a/own; whoami; bash -c :; cls"); abort();"#,
    );
    assert_eq!(denied, [""; 0]);
}

#[test]
fn tmp_cannot_be_made_again_and_is_still_the_runs_own() {
    let code = r#"for (int i = 0; i < 2; i++) {
            if (mkdir("/tmp", 0700)) printf("%m\n");
            assert(creat("/tmp/own", 0600) > 0 && !access("/tmp/own", W_OK));
        }"#;
    let (facts, output) = Trial::new().run_with(code, |_| {});
    assert_eq!(output, "File exists\n".repeat(2));
    assert!(facts.succeeded() && facts.denied.is_empty());
}

#[test]
fn noise_cannot_push_out_a_trespass() {
    let denied = Trial::new().denied(
        r#"char path[999]; for (int i = 0; i < 500; i++) sprintf(path, TOP "/%0200d", i), mkdir(path, 0), sprintf(path, TOP "/%d", i), mkdir(path, 0);
        fopen(TOP "/secret", "r");"#,
    );
    assert_eq!(denied.last().unwrap(), "!open TOP/secret");
}

#[test]
fn a_hard_limit_is_told_only_where_the_run_may_have_met_it() {
    let opens = "for (int i = 0; i < 200; i++) dup(0);";
    let allocates = "malloc(600 << 20);";
    let recurses = "char deep[16 << 20]; for (int i = sizeof deep; i > 0;) deep[i -= 512] = 1;";
    let writes = "ftruncate(creat(\"f\", 0600), 1 << 19);";
    for (ulimit, code) in [
        ("-n 128", opens),
        ("-v 500000", allocates),
        ("-d 500000", allocates),
        ("-s 8192", recurses),
        ("-f 100", writes),
    ] {
        let trial = Trial::under(ulimit, true);
        let met = trial.limit_met_by(code);
        assert!(
            met.contains(&format!("ulimit {}", &ulimit[..2])),
            "{ulimit}: {met}"
        );
        assert_eq!(
            trial.limit_met_by("*(volatile int *)0 = 1;"),
            "",
            "{ulimit}"
        );
    }
    assert_eq!(Trial::under("-n 1024", true).limit_met_by(opens), "");
}

#[test]
fn a_kill_from_outside_is_told_and_the_programs_own_is_not() {
    for is_confined in [true, false] {
        let trial = Trial::under("-c 0", is_confined);
        let own = "int child = fork(); if (!child) sleep(30); kill(child, SIGKILL); wait(0); raise(SIGKILL);";
        assert_eq!(trial.limit_met_by(own), "");
        let (send, receive) = std::sync::mpsc::channel::<std::path::PathBuf>();
        let killer = std::thread::spawn(move || kill_once_named(&receive.recv().unwrap()));
        let code = r#"FILE *f = fopen("draft", "w"); fprintf(f, "%d", getpid()); fclose(f); rename("draft", "pid"); pause();"#;
        let (facts, _) = trial.run_with(code, |job| {
            job.bounds.wall *= 10;
            send.send(job.folder.join("pid")).unwrap();
        });
        killer.join().unwrap();
        assert!(facts.machine_limit.unwrap().contains("killed from outside"));
    }
}

fn kill_once_named(file: &Path) {
    for _ in 0..3000 {
        if let Ok(pid) = fs::read_to_string(file) {
            let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
            return rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn on_a_terminal_a_stopped_program_has_printed_its_lines_unchanged() {
    let code = r#"struct termios t; char c; assert(!tcgetattr(1, &t) && tcsetattr(1, TCSANOW, &t) && read(1, &c, 1) < 0);
        for (int i = 0; i < 9000; i++) puts("line"); abort();"#;
    let (_, output) = Trial::new().run_with(code, |job| job.is_on_terminal = true);
    assert_eq!(output, "line\n".repeat(9000));
}

#[test]
fn a_runs_own_tmp_counts_against_its_disk_limit() {
    let code = r#"ftruncate(creat("/tmp/a", 0600), 40 << 20); ftruncate(creat("/dev/shm/b", 0600), 40 << 20);"#;
    assert_eq!(Trial::new().run(code).stop, Some(Stop::Disk));
}

#[test]
fn a_child_that_is_cut_off_is_told_and_costs_the_run_nothing() {
    let facts = Trial::new().run("if (!fork()) { alarm(30); for (;;); }");
    assert!(facts.succeeded() && facts.usage.cpu < Duration::from_millis(100));
    assert!(facts.denied[0].call.starts_with("running on"));
}
