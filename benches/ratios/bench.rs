//! A scratch assignment, and timing.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use model::{Bytes, TimeSpan};

use crate::common::executable;
pub use crate::common::python;

pub struct Bench(tempfile::TempDir);

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How often a class is graded.
pub fn rounds() -> usize {
    std::env::var("ROUNDS").map_or(3, |it| it.parse().expect("ROUNDS is a number"))
}

impl Bench {
    /// With `count` cases that each ask for a sum.
    pub fn of_sums(count: usize) -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        for number in 1..=count {
            bench.write(&format!("testcases/{number}.in"), format!("{number} 7\n"));
            bench.write(
                &format!("expected/{number}.out"),
                format!("{}\n", number + 7),
            );
        }
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Copies what the folder `from` holds.
    pub fn copy(&self, from: &Path, name: &str) {
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(from.join(".")).arg(self.path(name));
        run(copy, 0);
    }

    pub fn compile(&self, name: &str, source: &str) {
        self.write("source.c", source);
        run(self.shell(&format!("cc -O2 -w -o {name} source.c")), 0);
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env("XDG_CACHE_HOME", self.path("cache"));
        // Cargo's search path would slow every program of a baseline, and none of ours.
        command
            .env_remove("LD_LIBRARY_PATH")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        self.command("sh", &["-c", script])
    }

    pub fn autograde(&self, arguments: &str) -> Command {
        self.command(executable(), &arguments.split(' ').collect::<Vec<_>>())
    }

    /// Drops the build cache, the stored results and the reports.
    pub fn forget(&self) {
        for folder in ["cache", ".autograde", "reports"] {
            let _ = fs::remove_dir_all(self.path(folder));
        }
    }

    /// How many cases of the last report passed.
    pub fn passes(&self) -> usize {
        fs::read_to_string(self.path("reports/report.json"))
            .unwrap()
            .matches(r#""verdict":"AC""#)
            .count()
    }
}

pub fn run(mut command: Command, status: i32) -> Duration {
    let started = Instant::now();
    assert_eq!(
        command.status().unwrap().code(),
        Some(status),
        "{command:?}"
    );
    started.elapsed()
}

/// The time, and the peak of the command's own process.
pub fn run_watching_memory(mut command: Command) -> (Duration, Bytes) {
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut peak = Bytes(0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .trim()
                .strip_suffix(" kB")?
                .parse()
                .ok()
        });
        peak = peak.max(Bytes::kib(kib.unwrap_or(0)));
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    (started.elapsed(), peak)
}

/// The median of each contender, taking turns so that all meet the same machine.
pub fn medians<const N: usize>(
    rounds: usize,
    contenders: [&dyn Fn() -> Duration; N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (times, contender) in times.iter_mut().zip(contenders) {
            times.push(contender());
        }
    }
    times.map(median)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// User and system time of all that was started since the first call, orphans included.
pub fn cpu_of_children() -> Duration {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).unwrap();
    while rustix::process::wait(rustix::process::WaitOptions::empty()).is_ok() {}
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks: u32 = fields.skip(13).take(2).flat_map(str::parse::<u32>).sum();
    Duration::from_secs(ticks.into()) / rustix::param::clock_ticks_per_second() as u32
}

pub fn against(ratio: f64, target: f64) -> String {
    format!("{target}{}", if ratio > target { ", missed" } else { "" })
}

pub fn row(work: &str, ours: Duration, (baseline, theirs): (&str, Duration), target: f64) {
    let ratio = ours.div_duration_f64(theirs);
    println!(
        "| {work} | {} | {baseline}: {} | {ratio:.3} | {} |",
        TimeSpan(ours),
        TimeSpan(theirs),
        against(ratio, target)
    );
}

pub fn memory_row(work: &str, peak: Bytes, most: Bytes) {
    println!(
        "| {work} | {peak} | | | {most}{} |",
        if peak > most { ", missed" } else { "" }
    );
}
