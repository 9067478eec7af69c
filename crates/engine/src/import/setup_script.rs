//! Reads what a Gradescope autograder's `setup.sh` would install, without running it.

use std::fs;
use std::path::Path;

use model::log::OrLog;
use model::text::pattern;

use super::shell_words::{ShellCommand, bare, is_in, split_commands};
use crate::assignment::AUTOGRADER_FOLDER;

#[derive(Debug, Default, PartialEq)]
pub struct Installation {
    pub apt_packages: Vec<String>,
    pub python_packages: Vec<String>,
    /// The commands that do anything else that may matter.
    pub other_commands: Vec<String>,
}

impl Installation {
    /// `folder` is the autograder's, in which a file of requirements may lie.
    pub fn read(script: &str, folder: &Path) -> Self {
        let script = script.replace('\r', "");
        let script = pattern!(r"(?m)(?:^|[ \t])#.*$").replace_all(&script, "");
        let mut found = Self::default();
        for mut command in split_commands(&script) {
            let is_prefix = |word: &String| word == "sudo" || pattern!(r"^\w+=").is_match(word);
            let prefixes = command
                .words
                .iter()
                .take_while(|word| is_prefix(word))
                .count();
            command.words.drain(..prefixes);
            if !command.words.is_empty() {
                found.add(&command, folder);
            }
        }
        found
    }

    fn add(&mut self, command: &ShellCommand, folder: &Path) {
        let text = command.text();
        let after_install = command
            .words
            .iter()
            .skip_while(|word| *word != "install")
            .skip(1);
        let arguments: Vec<String> = after_install
            .take_while(|word| !word.contains('>') || word.contains(">="))
            .map(|word| bare(word))
            .collect();
        if pattern!(r"^apt(?:-get)? .*\binstall\b").is_match(&text) {
            let names = arguments.iter().filter_map(|word| package_name(word));
            self.apt_packages.extend(names);
        } else if pattern!(r"^(?:pip[\d.]*|python[\d.]* -m pip) .*\binstall\b").is_match(&text) {
            self.add_python_packages(&arguments, folder);
        } else if !pattern!(r"^(?:apt(?:-get)? |(?:set|echo|cd|export)\b)").is_match(&text) {
            self.other_commands.push(text);
        }
    }

    fn add_python_packages(&mut self, arguments: &[String], folder: &Path) {
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            if word == "-r" || word == "--requirement" {
                let path = arguments.next().map_or("", String::as_str);
                let name = path.trim_start_matches(&format!("{AUTOGRADER_FOLDER}/"));
                let name = name.trim_start_matches("source/");
                if !is_in(folder, name) {
                    self.other_commands.push(format!("pip install -r {path}"));
                    continue;
                }
                let text = fs::read_to_string(folder.join(name)).or_log("read the requirements");
                let lines = text.iter().flat_map(|text| text.lines());
                self.python_packages
                    .extend(lines.filter_map(|line| package_name(line.trim())));
            } else if word.contains('/') {
                self.other_commands.push(format!("pip install {word}"));
            } else {
                self.python_packages.extend(package_name(word));
            }
        }
    }
}

/// Without its version. None for an option, a comment or a variable.
fn package_name(word: &str) -> Option<String> {
    let name = pattern!(r"^[A-Za-z0-9][\w.+-]*").find(word)?;
    Some(name.as_str().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packages_are_found_as_scripts_name_them() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("requirements.txt"),
            "# ours\r\ngradescope-utils>=0.3.1\n\nnumpy\n",
        )
        .unwrap();
        let script = "#!/usr/bin/env bash\r\nset -e\napt-get update && DEBIAN_FRONTEND=noninteractive apt-get -y install g++ \\\n  valgrind=1:3 > /dev/null # tools\n\
            sudo python3 -m pip install --upgrade 'scipy>=1' -r /autograder/source/requirements.txt\ncurl -O example.invalid/x\n";
        let found = Installation::read(script, folder.path());
        assert_eq!(found.apt_packages, ["g++", "valgrind"]);
        assert_eq!(
            found.python_packages,
            ["scipy", "gradescope-utils", "numpy"]
        );
        assert_eq!(found.other_commands, ["curl -O example.invalid/x"]);
    }
}
