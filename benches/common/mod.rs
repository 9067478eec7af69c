//! What the benchmarks share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The autograde that is measured: the one that `AUTOGRADE` names, or else this build's.
pub fn executable() -> PathBuf {
    match std::env::var("AUTOGRADE") {
        Ok(named) => std::path::absolute(named).unwrap(),
        Err(_) => env!("CARGO_BIN_EXE_autograde").into(),
    }
}

/// The interpreter behind any shim, whose start is no part of a baseline.
pub fn python() -> String {
    let mut ask = Command::new("python3");
    let answer = ask.args(["-c", "import sys; print(sys.executable, end='')"]);
    String::from_utf8(answer.output().unwrap().stdout).unwrap()
}

/// The class of a Java file that has `main`, with its package.
pub fn main_class(file: &Path) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
    let last_before_main = |pattern| {
        let pattern = regex::Regex::new(pattern).unwrap();
        let found = pattern.captures_iter(text.split_once("void main")?.0);
        Some(found.last()?[1].to_owned())
    };
    let class = last_before_main(r"(?m)^(?:public |final )*class\s+(\w+)")?;
    let package = last_before_main(r"(?m)^\s*package\s+([\w.]+)");
    Some(package.map_or(String::new(), |it| it + ".") + &class)
}

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}
