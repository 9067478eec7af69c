//! A throwaway assignment folder, and ways to look at what the command did in it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_autograde");

/// Put before a C test program. Whatever the sandbox does, the alarm ends it.
const C_PRELUDE: &str = "#define _GNU_SOURCE
#include <assert.h>\n#include <errno.h>\n#include <fcntl.h>\n#include <pthread.h>\n#include <signal.h>
#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <sys/mman.h>\n#include <sys/resource.h>
#include <sys/stat.h>\n#include <sys/syscall.h>\n#include <sys/wait.h>\n#include <time.h>\n#include <unistd.h>
__attribute__((constructor)) static void bound(void) { alarm(60); }
__attribute__((unused)) static void spin(double seconds) {
    struct timespec now;
    do { for (volatile int i = 0; i < 20000; i++); clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now); } while (now.tv_sec + now.tv_nsec / 1e9 < seconds);
}
__attribute__((unused)) static void touch(size_t mb) { volatile char *p = malloc(mb << 20); for (size_t i = 0; i < mb << 20; i += 4096) p[i] = 1; }
";

pub const SUM_C: &str = "#include <stdio.h>\nint main(void) { int a, b; if (scanf(\"%d %d\", &a, &b) != 2) return 1; printf(\"%d\\n\", a + b); return 0; }\n";

/// A C program from the body of its `main`, or from a whole file if it has one.
pub fn c(code: &str) -> String {
    match code.contains("int main(") {
        true => format!("{C_PRELUDE}{code}\n"),
        false => format!("{C_PRELUDE}int main(int argc, char **argv) {{ {code} return 0; }}\n"),
    }
}

/// Whether all `programs` are installed. Under `AUTOGRADE_NO_SKIP`, they must be.
pub fn have(programs: &[&str]) -> bool {
    let missing = programs
        .iter()
        .find(|program| which::which(program).is_err());
    missing.is_none_or(|program| skip(&format!("needs {program}")))
}

/// Whether this compiler, with these flags, links a C++ program. Its libraries come apart from it.
pub fn can_build(compiler: &str, flags: &[&str]) -> bool {
    let lab = Lab::empty();
    lab.write(
        "probe.cpp",
        "#include <string>\nint main() { return std::string().size(); }",
    );
    let mut build = Command::new(compiler);
    build.args(flags).arg("probe.cpp").current_dir(lab.path(""));
    let is_built = build.output().is_ok_and(|output| output.status.success());
    is_built || skip(&format!("needs {compiler} {}", flags.join(" ")))
}

pub fn has_file(path: &str) -> bool {
    std::path::Path::new(path).exists() || skip(&format!("needs {path}"))
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root() || skip("needs root")
}

pub fn skip(reason: &str) -> bool {
    assert!(
        std::env::var_os("AUTOGRADE_NO_SKIP").is_none(),
        "a test {reason}"
    );
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // The harness would swallow `eprintln!`.
    let _ = writeln!(std::io::stderr(), "skipped: {test} {reason}");
    false
}

/// Names what the tests' machine is made to lack, in the words of `deny.c`.
pub const LACKS: &str = "AUTOGRADE_TEST_LACKS";

pub fn lacks(what: &str) -> bool {
    std::env::var(LACKS).is_ok_and(|all| all.contains(what))
}

/// The values of `--sandbox` that work. The portable back end confines only on macOS.
pub fn sandboxes() -> &'static [&'static str] {
    &["on", "off"][lacks("seccomp").into()..]
}

/// The program of `deny.c`.
pub fn denier() -> &'static Path {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let lab = Lab::empty();
        lab.binary("deny", include_str!("deny.c"), &[]);
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        // Not by this process, whose other children would keep the copy busy.
        let copied = Command::new("cp")
            .arg(lab.path("deny"))
            .arg(draft.path())
            .status();
        assert!(copied.unwrap().success());
        let path = draft.path().with_file_name("deny");
        fs::rename(draft.path().join("deny"), &path).unwrap();
        path
    });
    &BUILT
}

pub struct Lab {
    folder: tempfile::TempDir,
    pub env: Vec<(&'static str, String)>,
}

pub struct Outcome {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
    pub report: Value,
}

impl Lab {
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new().prefix("lab").tempdir().unwrap();
        for inner in ["hw", "tmp"] {
            fs::create_dir(folder.path().join(inner)).unwrap();
        }
        Self {
            folder,
            env: Vec::new(),
        }
    }

    /// Limits of 1 s and 32 MB, and one case whose answer is `ok`.
    pub fn new() -> Self {
        let lab = Self::empty();
        lab.settings("").case("1", "1 2\n", "ok\n");
        lab
    }

    /// Cases for [`SUM_C`].
    pub fn of_sums(count: u32) -> Self {
        let lab = Self::empty();
        for number in 1..=count {
            lab.settings("").case(
                &number.to_string(),
                &format!("{number} 1\n"),
                &format!("{}\n", number + 1),
            );
        }
        lab
    }

    pub fn of_example(name: &str) -> Self {
        Self::of_folder(
            name,
            &["reports/", ".autograde/", "stress/", "bindings.toml"],
        )
    }

    /// A copy of one of the project's folders.
    pub fn of_folder(name: &str, left_out: &[&str]) -> Self {
        let lab = Self::empty();
        for (name, path) in files_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join(name)) {
            if !left_out.iter().any(|start| name.starts_with(start)) {
                lab.write(&name, fs::read(path).unwrap());
            }
        }
        lab
    }

    /// The folder above the assignment's.
    pub fn top(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.top().join("hw").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn script(&self, name: &str, content: &str) -> &Self {
        self.write(name, content);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(
            &fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}")),
        )
        .into_owned()
    }

    pub fn settings(&self, more: &str) -> &Self {
        self.write(
            "autograde.toml",
            format!("time_limit = \"1s\"\nmemory_limit = \"32MB\"\n{more}"),
        )
    }

    pub fn case(&self, name: &str, input: &str, expected: &str) -> &Self {
        self.write(&format!("testcases/{name}.in"), input)
            .write(&format!("expected/{name}.out"), expected)
    }

    pub fn zip(&self, name: &str, files: &[(&str, &[u8])]) -> &Self {
        self.write(name, zip_of(files))
    }

    /// Builds a C program outside the grader.
    pub fn binary(&self, name: &str, source: &str, flags: &[&str]) -> &Self {
        let file = self.top().join("source.c");
        fs::write(&file, source).unwrap();
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let built = Command::new("cc")
            .args(["-O1", "-w", "-pthread", "-o"])
            .arg(self.path(name))
            .arg(file)
            .args(flags)
            .status();
        assert!(built.unwrap().success());
        self
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.command_of(BINARY.as_ref(), arguments);
        if sandboxes() == ["off"] && !arguments.contains("--sandbox") {
            command.args(["--sandbox", "off"]);
        }
        command
    }

    pub fn command_of(&self, binary: &Path, arguments: &str) -> Command {
        let mut command = Command::new(binary);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
            .env(
                "XDG_CACHE_HOME",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
            )
            .env("TMPDIR", self.top().join("tmp"));
        command
            .env_remove("GITHUB_ACTIONS")
            .env_remove("GITHUB_STEP_SUMMARY")
            .env_remove("CLICOLOR_FORCE")
            .env_remove("AUTOGRADE_TOKEN")
            // Cargo sets it, and programs would get it.
            .env_remove("LD_LIBRARY_PATH")
            .envs(self.env.clone());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Running {
        stop_ignoring_interrupts();
        Running(
            self.command(arguments)
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.finish(self.command(arguments))
    }

    pub fn run_without(&self, lacks: &str, arguments: &str) -> Outcome {
        self.finish(self.command_of(denier(), &format!("{lacks:?} {BINARY:?} {arguments}")))
    }

    pub fn finish(&self, mut command: Command) -> Outcome {
        let output = command.output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let report = fs::read(self.path("reports/report.json"))
            .map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap());
        Outcome {
            status: output.status.code().unwrap_or(-1),
            text,
            report,
        }
    }

    /// Builds C code outside the grader, and judges the binary.
    pub fn judge_c(&self, code: &str) -> Outcome {
        self.binary("a.out", &c(code), &[]).run("run ./a.out")
    }

    pub fn judge_source(&self, name: &str, source: &str) -> Outcome {
        self.write(name, source).run(&format!("run {name}"))
    }

    /// The processes that the grader has started here and that are still alive.
    pub fn programs_alive(&self) -> usize {
        let folders = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|process| fs::read_link(process.path().join("cwd")).ok());
        folders
            .filter(|folder| folder.starts_with(self.top().join("tmp")))
            .count()
    }

    pub fn is_scratch_empty(&self) -> bool {
        fs::read_dir(self.top().join("tmp"))
            .unwrap()
            .next()
            .is_none()
    }

    /// All the text of the files below `folder`.
    pub fn text_below(&self, folder: &str) -> String {
        let files = files_below(&self.path(folder));
        files
            .into_iter()
            .map(|(_, path)| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned())
            .collect()
    }
}

/// Each file's relative name and path, sorted.
pub fn files_below(folder: &Path) -> Vec<(String, PathBuf)> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    let named = files.map(|file| {
        (
            file.path()
                .strip_prefix(folder)
                .unwrap()
                .to_string_lossy()
                .into_owned(),
            file.path().to_owned(),
        )
    });
    let mut files: Vec<_> = named.collect();
    files.sort();
    files
}

pub fn zip_of(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A shell's background job ignores `SIGINT`, and its children inherit that. They do not inherit a
/// handler, so this installs one that does what the default does.
fn stop_ignoring_interrupts() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let always = Arc::new(AtomicBool::new(true));
        signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always)
            .unwrap();
    });
}

/// A child that ends with its test.
pub struct Running(pub Child);

impl Running {
    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(
            started.elapsed() < Duration::from_secs(90),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn verdicts_of(submission: &Value) -> String {
    let cases = submission["cases"].as_array().into_iter().flatten();
    cases
        .map(|case| case["verdict"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Outcome {
    pub fn submission(&self) -> &Value {
        &self.report["submissions"][0]
    }

    pub fn case(&self) -> &Value {
        &self.submission()["cases"][0]
    }

    pub fn students(&self) -> &[Value] {
        self.report["submissions"]
            .as_array()
            .unwrap_or_else(|| panic!("no report:\n{}", self.text))
    }

    #[track_caller]
    pub fn student(&self, id: &str) -> &Value {
        self.students()
            .iter()
            .find(|student| student["id"] == id)
            .unwrap_or_else(|| panic!("no {id}:\n{}", self.text))
    }

    /// Checks the verdicts, and that the exit status agrees with them.
    #[track_caller]
    pub fn gives(&self, verdicts: &str) -> &Self {
        assert_eq!(verdicts_of(self.submission()), verdicts, "{}", self.text);
        let has = |wanted: fn(&str) -> bool| verdicts.split(' ').any(wanted);
        self.exits(if has(|it| it == "JE") {
            2
        } else {
            has(|it| it != "AC").into()
        })
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.text.contains(words), "{words:?} in:\n{}", self.text);
        self
    }
}
