mod browser;
mod chromium;
mod files;
pub(super) mod sample;
mod terminal;
mod wording;

use std::io::{self, Write};
use std::process::Command;

use model::{Report, ReportKind, StudentReport};
use tempfile::TempDir;

use super::{OutputFolder, Sources, Stale, write_class, write_run};

fn written(report: &Report) -> TempDir {
    let dir = TempDir::new().unwrap();
    let files = TempDir::new().unwrap();
    std::fs::write(files.path().join("main.cpp"), sample::source()).unwrap();
    let folder = OutputFolder::begin(dir.path()).unwrap();
    match report.kind {
        ReportKind::Run => write_run(
            &report.clone().disclose(),
            &Sources::read(Some(files.path()), &report.submissions[0]),
            &folder,
        ),
        ReportKind::Class => write_class(
            report,
            &vec![Some(files.path().to_owned()); report.submissions.len()],
            None,
            &folder,
        ),
    }
    .unwrap();
    folder.commit(Stale::Remove).unwrap();
    dir
}

fn read(dir: &TempDir, name: &str) -> String {
    std::fs::read_to_string(dir.path().join(name)).unwrap()
}

fn rendered(
    write: fn(&StudentReport, &mut dyn Write) -> io::Result<()>,
    report: &Report,
) -> String {
    let mut bytes = Vec::new();
    write(&report.clone().disclose(), &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// What a pipe gets.
fn summary(report: &Report) -> String {
    anstream::adapter::strip_str(&rendered(super::write_summary, report)).to_string()
}

fn is_installed(program: &str) -> bool {
    let found = which::which(program).is_ok();
    if !found {
        let strict = std::env::var_os("AUTOGRADE_NO_SKIP").is_some();
        assert!(!strict, "{program} is not installed");
        writeln!(
            io::stderr(),
            "skipped: a test of the reports needs {program}"
        )
        .unwrap();
    }
    found
}

/// Runs a script in the folder, to read a file with a parser that is not ours.
fn python(dir: &TempDir, script: &str) -> String {
    let mut python = Command::new("python3");
    python.args(["-X", "utf8", "-c", script]).current_dir(dir);
    let output = python.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    String::from_utf8(output.stdout).unwrap()
}
