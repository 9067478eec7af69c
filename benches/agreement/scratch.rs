//! A throwaway copy of somebody's files, and bounded shell lines in it. It is no sandbox.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use globset::Glob;
use walkdir::WalkDir;

pub const BUILD_TIME: Duration = Duration::from_secs(60);

/// Each file's relative name and path, the shallowest first.
pub fn files_below(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let mut files = Vec::new();
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let name = entry.path().strip_prefix(folder).unwrap().to_string_lossy();
        files.push((name.into_owned(), entry.path().to_owned()));
    }
    files.sort_by_key(|(name, _)| (name.matches('/').count(), name.clone()));
    files
}

pub fn copy_files(files: &[(String, PathBuf)], folder: &Path) -> Result<()> {
    for (name, path) in files {
        let target = folder.join(name);
        fs::create_dir_all(target.parent().unwrap())?;
        fs::copy(path, target)?;
    }
    Ok(())
}

/// The files that the setting `sources` takes.
pub fn matching(files: &[(String, PathBuf)], globs: &[String]) -> Result<Vec<(String, PathBuf)>> {
    let mut matchers = Vec::new();
    for glob in globs {
        matchers.push(Glob::new(&format!("**/{glob}"))?.compile_matcher());
    }
    let is_taken = |name: &str| globs.is_empty() || matchers.iter().any(|glob| glob.is_match(name));
    let taken = files.iter().filter(|(name, _)| is_taken(name));
    Ok(taken.cloned().collect())
}

pub struct Scratch(tempfile::TempDir);

pub struct Ended {
    /// None after a signal.
    pub status: Option<i32>,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

impl Ended {
    /// One line that says what went wrong.
    pub fn cause(&self) -> String {
        let errors = String::from_utf8_lossy(&self.errors);
        let mut lines = errors.lines();
        let first_error = lines.clone().find(|line| line.contains("error"));
        let line = first_error.or(lines.next_back()).unwrap_or_default();
        match self.status {
            Some(status) => format!("exit status {status}: {line}"),
            None => format!("a signal: {line}"),
        }
    }
}

impl Scratch {
    /// The staff's files replace the student's.
    pub fn new(students: &[(String, PathBuf)], staffs: &[(String, PathBuf)]) -> Result<Self> {
        let scratch = Self(tempfile::tempdir()?);
        fs::create_dir(scratch.path(""))?;
        fs::create_dir(scratch.path("../built"))?;
        fs::write(scratch.path("../input"), "")?;
        copy_files(students, &scratch.path(""))?;
        copy_files(staffs, &scratch.path(""))?;
        Ok(scratch)
    }

    /// Commands run in `path("")`, read `../input`, and leave their products in `../built`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn names(&self, endings: &[&str]) -> Vec<String> {
        let names = files_below(&self.path("")).into_iter().map(|file| file.0);
        names
            .filter(|name| endings.iter().any(|ending| name.ends_with(ending)))
            .collect()
    }

    /// A search path: every folder that leads to a file with such an ending, the shallowest first.
    pub fn folders(&self, endings: &[&str]) -> Vec<String> {
        let mut folders = BTreeSet::new();
        for name in self.names(endings) {
            for folder in Path::new(&name).ancestors().skip(1) {
                folders.insert((folder.iter().count(), format!("./{}", folder.display())));
            }
        }
        folders.into_iter().map(|(_, folder)| folder).collect()
    }

    /// Each process gets `cpu_time`, 2 GB of data and files of 64 MB. The clock's limit leaves room
    /// for a busy machine.
    pub fn run(&self, line: &str, cpu_time: Duration) -> Result<Ended> {
        let seconds = cpu_time.as_secs_f64().ceil() as u64;
        let bounds =
            format!("ulimit -c 0; ulimit -t {seconds}; ulimit -d 2000000; ulimit -f 131072");
        let (output, errors) = (self.path("../output"), self.path("../errors"));
        let status = Command::new("timeout")
            .args(["-s", "KILL", &(10 + 5 * seconds).to_string()])
            .args(["sh", "-c", &format!("{bounds}; {line}")])
            .current_dir(self.path(""))
            .env_remove("LD_LIBRARY_PATH")
            .env("TMPDIR", self.path("../built"))
            .env("LC_ALL", "C.UTF-8")
            .env("GOPROXY", "off")
            .stdin(Stdio::from(File::open(self.path("../input"))?))
            .stdout(File::create(&output)?)
            .stderr(File::create(&errors)?)
            .status()?;
        Ok(Ended {
            status: status.code(),
            output: fs::read(output)?,
            errors: fs::read(errors)?,
        })
    }
}
