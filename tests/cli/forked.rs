//! Python's runs are forks of an interpreter that has already started. No program may tell.

use std::process::Command;

use crate::support::*;

/// The kernel marks a process that has not called `execve` since its fork.
const IS_FORK: &str = "bool(int(open('/proc/self/stat').read().rsplit(') ')[1].split()[6]) & 0x40)";

const INTROSPECTION: &str = r#"
import sys
print(sorted(sys.modules.keys() - {"atexit", "gc"}), sorted(globals()), __name__, __spec__, type(__loader__), sys.flags)
print(sys._getframe().f_back, sys.getrecursionlimit(), sys.exc_info(), hash("a"))
import atexit, gc, os, re, resource, signal, threading, time
def show(*values):
    print(re.sub(r"/[^ ':]*autograde-\w+(/\w{16})?", "SCRATCH", repr(values)))
def depth():
    try: return depth() + 1
    except RecursionError: return 0
show(depth(), sys.argv, getattr(sys, "orig_argv", 0), sys.path, __file__, sorted(os.environ.items()))
show(os.path.dirname(__file__) == sys.path[0], os.environ["HOME"] == os.getcwd(), sorted(os.listdir()))
show(os.listdir(sys.path[0]), sorted(os.listdir("/proc/self/fd")), os.getpgid(0) == os.getpid())
show([(it.seekable(), it.isatty(), it.encoding, it.errors, it.line_buffering) for it in (sys.stdin, sys.stdout, sys.stderr)])
show(resource.getrlimit(resource.RLIMIT_STACK), resource.getrlimit(resource.RLIMIT_FSIZE)[1] < 1 << 30)
show([signal.getsignal(it) for it in range(1, 32)], signal.pthread_sigmask(signal.SIG_BLOCK, []))
show(gc.isenabled(), sys.stdin.tell(), input(), open("data.txt").read())
open(os.path.join(sys.path[0], "beside.txt"), "w").write("written beside the program")
show(open(os.path.join(os.path.dirname(__file__), "beside.txt")).read())
threading.Thread(target=lambda: (time.sleep(0.05), print("thread"))).start()
atexit.register(print, "at exit")
class Last:
    def __del__(self, write=sys.stdout.write): write("deleted\n")
last = Last()
"#;

fn has_warm_start() -> bool {
    if !have(&["python3"]) {
        return false;
    }
    let ran = Lab::new().judge_source("main.py", "print('ok')");
    ran.report["protection"]["tier"] == "landlock" || skip("needs Landlock and ptrace")
}

fn has_numpy() -> bool {
    let found = Command::new("python3")
        .args(["-c", "import numpy"])
        .output();
    found.is_ok_and(|output| output.status.success()) || skip("needs numpy")
}

#[test]
fn a_fork_starts_and_ends_like_a_fresh_interpreter() {
    if !has_warm_start() {
        return;
    }
    let mut lab = Lab::empty();
    lab.settings(
        "reference = 'fresh'\n[[group]]\nname = 'more'\ncases = '2'\nargs = ['a', '', 'é b']\n",
    );
    for (name, is_fork) in [("fresh", "False"), ("forked", "True")] {
        let program = format!("assert {IS_FORK} == {is_fork}\n{INTROSPECTION}");
        lab.write(&format!("{name}/main.py"), program)
            .write(&format!("{name}/data.txt"), "data");
    }
    for name in ["1", "2", "3"] {
        lab.write(&format!("testcases/{name}.in"), format!("input {name}\n"));
    }
    lab.env.push(("AUTOGRADE_COLD_START", "1".to_owned()));
    lab.run("bless").exits(0);
    lab.env.clear();
    assert!(lab.text_below("").contains("thread\nat exit\ndeleted\n"));
    lab.run("run forked -j1").gives("AC AC AC");
}

#[test]
fn a_fork_skips_its_teardown_only_where_nothing_could_tell() {
    if !has_warm_start() {
        return;
    }
    let lab = Lab::empty();
    let ways = [
        ("print('ok')", "AC"),
        ("print('ok'); exit(3)", "RE"),
        ("print('ok'); raise ValueError", "RE"),
        ("print('ok'); import os; os.close(1)", "RE"),
        (
            "out = open(1, 'w', closefd=False); out.write('ok\\n')",
            "AC",
        ),
        (
            "last = type('A', (), {'__del__': lambda _: print('ok')})()",
            "AC",
        ),
        ("running = generator(); next(running)", "AC"),
        ("import atexit; atexit.register(print, 'ok')", "AC"),
        (
            "import threading; threading.Timer(0.05, print, ['ok']).start()",
            "AC",
        ),
        ("print('ok'); import sys; sys.stdout = sys.stderr", "AC"),
        ("import ctypes; ctypes.CDLL(None).puts(b'ok')", "AC"),
    ];
    for (number, (code, _)) in ways.iter().enumerate() {
        lab.case(&format!("{number:02}"), &format!("{code}\n"), "ok\n");
    }
    let generator = "def generator():\n  try: yield\n  finally: print('ok')";
    lab.settings("")
        .write("main.py", format!("{generator}\nexec(input())\n"));
    let verdicts = ways.map(|(_, verdict)| verdict).join(" ");
    let mut paths = vec![std::env::var("PATH").unwrap()];
    if let Ok(newer) = std::env::var("AUTOGRADE_NEWER_TOOLCHAINS") {
        paths.push(format!("{newer}/bin:{}", paths[0]));
    }
    for path in paths {
        let mut command = lab.command("run main.py -v");
        command.env("PATH", path);
        lab.finish(command).gives(&verdicts).says("started a warm");
    }
}

#[test]
fn each_fork_has_the_limits_and_leaves_nothing_to_the_next() {
    if !has_warm_start() {
        return;
    }
    let lab = Lab::empty();
    let ways = [
        (
            "import builtins; builtins.print = None; exit('failed')",
            "RE",
        ),
        ("raise KeyboardInterrupt", "RE"),
        (
            "x = b'a' * (100 << 20); import time; time.sleep(0.3)",
            "MLE",
        ),
        ("import time; time.sleep(20)", "TLE"),
        (
            "os.fork() or (os.setsid(), os.close(1), __import__('time').sleep(20))",
            "AC",
        ),
        ("open('left', 'w'); open('/tmp/left', 'w')", "AC"),
        (
            "assert not os.listdir() and not os.path.exists('/tmp/left')",
            "AC",
        ),
    ];
    for (number, (code, _)) in ways.iter().enumerate() {
        lab.case(&number.to_string(), &format!("{code}\n"), "ok\n");
    }
    let program = format!("import os\nassert {IS_FORK}\nexec(input())\nprint('ok')\n");
    lab.settings("").write("main.py", program);
    let verdicts = ways.map(|(_, verdict)| verdict).join(" ");
    lab.run("run main.py -j1").gives(&verdicts);
    assert_eq!(lab.programs_alive(), 0);
}

#[test]
fn a_fork_reaches_neither_the_answers_nor_its_parent() {
    if !has_warm_start() {
        return;
    }
    let lab = Lab::new();
    let answer = lab.path("expected/1.out");
    // The course's own hook still runs, and tells which process the parent is.
    let library = lab.top().join("library");
    lab.write(
        "../library/sitecustomize.py",
        "import os\nSTARTED_AS = os.getpid()\nos.write(2, b'a warning')\n",
    )
    .settings(&format!(
        "[language.python]\nread = [{library:?}]\nenv = {{ PYTHONPATH = {library:?} }}\n"
    ));
    let program = format!(
        r#"
import os, resource, sys
assert {IS_FORK}
def is_refused(action):
    try: action()
    except OSError: return True
assert is_refused(lambda: open({answer:?})) and is_refused(lambda: open("/proc/uptime"))
assert is_refused(lambda: os.fstat(47)) and is_refused(lambda: os.fstat(3))
parent = sys.modules["sitecustomize"].STARTED_AS
assert parent != os.getpid() and os.environ["PYTHONPATH"] == {library:?}
assert is_refused(lambda: os.kill(parent, 0))
assert is_refused(lambda: resource.prlimit(parent, resource.RLIMIT_CORE))
assert is_refused(lambda: open("/proc/%d/maps" % parent))
print("ok")
"#
    );
    lab.judge_source("main.py", &program).gives("AC");
    lab.judge_source("main.py", &format!("print({IS_FORK})"))
        .says("│ True")
        .says("│ a warning");
}

#[test]
fn a_parent_runs_none_of_a_students_files() {
    if !has_warm_start() {
        return;
    }
    let lab = Lab::new();
    let program =
        format!("import os\nprint('ok' if {IS_FORK} and 'SPOILED' not in os.environ else 'no')\n");
    for name in ["ada", "bob"] {
        lab.write(
            &format!("class/{name}/main.py"),
            format!("{program}# {name}"),
        );
    }
    for name in ["sitecustomize.py", "usercustomize.py", "_signal.py"] {
        let spoiler = "import os\nos.environ['SPOILED'] = '1'\n";
        lab.write(&format!("class/ada/{name}"), spoiler);
    }
    let graded = lab.run("grade class -j1");
    for name in ["ada", "bob"] {
        assert_eq!(verdicts_of(graded.student(name)), "AC", "{}", graded.text);
    }
}

#[test]
fn a_loaded_library_has_fresh_random_numbers_and_yields_to_a_students_module() {
    if !has_warm_start() || !has_numpy() {
        return;
    }
    let lab = Lab::empty();
    lab.write("autograde.toml", "time_limit = '10s'\n");
    for name in ["1", "2", "3"] {
        lab.case(name, "", "never\n");
    }
    let draws = "print('drew', numpy.random.randint(1 << 60), random.getrandbits(60))";
    lab.write(
        "draws.py",
        format!("import numpy.random, random\nassert {IS_FORK}\n{draws}\n"),
    );
    let ran = lab.run("run draws.py -j1 -v");
    ran.gives("WA WA WA").says("\"numpy\", ");
    let drawn = regex_lite::Regex::new(r"drew·(\d+)·(\d+)").unwrap();
    for group in [1, 2] {
        let numbers = drawn
            .captures_iter(&ran.text)
            .map(|found| found[group].to_owned());
        assert_eq!(std::collections::BTreeSet::from_iter(numbers).len(), 3);
    }

    // The answer is written only as the interpreter ends.
    let unflushed = "import numpy\ndef cycle(): pass\nout = open(1, 'w', closefd=False)\nout.write('never\\n')\n";
    lab.write(
        "unflushed.py",
        format!(
            "{unflushed}class Last:\n  def __del__(self, flush=out.flush): flush()\nlast = Last()\n"
        ),
    );
    lab.run("run unflushed.py").gives("AC AC AC");

    // numpy itself imports `numbers`, and so it fails here as on the student's computer.
    lab.write("own/main.py", "import numpy\nprint('never')\n")
        .write("own/numbers.py", "raise SystemExit(3)\n");
    lab.run("run own --main main.py").gives("RE RE RE");
}

#[test]
fn a_program_imports_the_module_that_it_writes() {
    if !have(&["python3"]) {
        return;
    }
    let main = "open('made.py', 'w').write('WORD = \"ok\"')\nimport made\nprint(made.WORD)";
    for is_cold in [false, true] {
        let mut lab = Lab::new();
        if is_cold {
            lab.env.push(("AUTOGRADE_COLD_START", "1".to_owned()));
        }
        lab.write("work/main.py", main).run("run work").gives("AC");
        lab.write("work/made.py", "WORD = 'stale'")
            .run("run work")
            .gives("AC");
    }
}
