//! Students' repositories, made with git itself.

use std::process::Command;

use crate::support::Lab;

/// Passes both cases of `Lab::of_sums(2)`.
pub const RIGHT: &str = "print(sum(map(int, input().split())))\n";
/// Passes the first.
pub const HALF: &str = "print(2)\n";
pub const WRONG: &str = "print(0)\n";

pub struct Repository<'a> {
    lab: &'a Lab,
    folder: String,
}

impl<'a> Repository<'a> {
    pub fn new(lab: &'a Lab, folder: &str) -> Self {
        std::fs::create_dir_all(lab.path(folder)).unwrap();
        let folder = folder.to_owned();
        let repository = Self { lab, folder };
        repository.git("init --initial-branch=main");
        repository
    }

    pub fn git(&self, arguments: &str) -> String {
        self.git_at("2025-03-01 12:00", arguments)
    }

    /// `time` is in UTC.
    pub fn git_at(&self, time: &str, arguments: &str) -> String {
        let mut command = Command::new("git");
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.lab.path(&self.folder))
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "Ada Example")
                .env(format!("GIT_{role}_EMAIL"), "ada@example.org")
                .env(format!("GIT_{role}_DATE"), format!("{time}:00 +0000"));
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn write(&self, name: &str, content: &str) -> &Self {
        self.lab.write(&format!("{}/{name}", self.folder), content);
        self
    }

    /// Commits one file at noon on a day of March 2025, and returns the commit's id.
    pub fn commit(&self, day: u32, name: &str, content: &str) -> String {
        self.write(name, content).git("add --all");
        self.git_at(&format!("2025-03-{day:02} 12:00"), "commit --message Work");
        self.git("rev-parse HEAD")
    }
}
