//! Unpacks an autograder for Gradescope, which may be otter's, and says what it needs of this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use engine::assignment::AUTOGRADER_SCRIPT;
use engine::import::settings_text::{SettingsText, number, set};
use engine::import::{Activity, Imported, Installation};
use engine::intake::UnpackLimits;
use engine::judge::unpack;
use engine::languages::frameworks::OTTER_CONFIG;
use model::log::OrLog;
use model::text::shown;
use sandbox::Sandbox;
use walkdir::WalkDir;

const FOLDER: &str = "autograder";

/// Writes `autograder/`, and returns the settings that run it.
pub fn import(zip: &Path, root: &Path, activity: &Activity) -> Result<Imported> {
    ensure!(
        activity.variation.is_none(),
        "--variation is for VPL; leave it out"
    );
    let folder = root.join(FOLDER);
    ensure!(
        folder.symlink_metadata().is_err(),
        "{} is already there, and import overwrites nothing; move it, or name another folder with -C DIR",
        shown(&folder)
    );
    let mut suite = toml::toml! { name = "gs" framework = "gradescope" files = FOLDER };
    if let Some(max) = activity.max_grade {
        ensure!(
            max > 0.0 && max <= 1e6,
            "--max-grade is {max}; give the autograder's points, like 100"
        );
        set(&mut suite, "points", number(max));
    }
    let mut notes = unpack_into(zip, root, &folder)?;
    let mut remarks = Vec::new();
    if folder.join(OTTER_CONFIG).is_file() {
        set(&mut suite, "name", "otter");
        set(&mut suite, "framework", "otter");
        notes.extend(notes_on_otter(&folder));
        remarks = remarks_on_data(&folder);
    } else {
        notes.extend(notes_on_script(&folder));
    }
    let settings = SettingsText {
        top: toml::Table::new(),
        tables: vec![("suite", suite)],
    };
    Ok(Imported {
        settings: settings.text(&remarks),
        cases: None,
        left_out: Vec::new(),
        notes,
    })
}

fn notes_on_script(folder: &Path) -> Vec<String> {
    let script = fs::read(folder.join("setup.sh"))
        .or_log("read setup.sh")
        .unwrap_or_default();
    let mut notes = notes_on(&Installation::read(
        &String::from_utf8_lossy(&script),
        folder,
    ));
    notes.push("Put a right solution in submissions/accepted/NAME/, which makes each test a case. Without one, the suite needs `points`, and is one case".to_owned());
    notes
}

/// Otter lists its own needs beside the course's, so what the notebooks need is not known.
fn notes_on_otter(folder: &Path) -> [String; 2] {
    [
        format!(
            "Otter itself is not needed, but the libraries that the notebooks import are. {} lists them",
            shown(&folder.join("environment.yml"))
        ),
        "Set `reference` to a right notebook, so that a missing library is found before any student is graded".to_owned(),
    ]
}

/// Only the staff know which of otter's data files students have, so the line is left to them.
fn remarks_on_data(folder: &Path) -> Vec<String> {
    let data = WalkDir::new(folder.join("files")).min_depth(1).max_depth(1);
    let mut paths = Vec::new();
    for entry in data.sort_by_file_name().into_iter().flatten() {
        paths.push(format!(
            "{FOLDER}/files/{}",
            entry.file_name().to_string_lossy()
        ));
    }
    if paths.is_empty() {
        return Vec::new();
    }
    vec![
        "If any test is hidden, students see no outputs of a notebook that uses these files."
            .to_owned(),
        "To show the outputs, uncomment this line, and keep only what students were given."
            .to_owned(),
        format!("files = {}", toml::Value::from(paths)),
    ]
}

/// The folder appears whole or not at all. Returns the unpacker's notes.
fn unpack_into(zip: &Path, root: &Path, folder: &Path) -> Result<Vec<String>> {
    fs::create_dir_all(root)?;
    let draft = tempfile::tempdir_in(root)?;
    let content = draft.path().canonicalize()?.join(FOLDER);
    fs::create_dir(&content)?;
    let sandbox = Sandbox::new(true, Vec::new())?;
    let notes = unpack(
        zip,
        &content,
        UnpackLimits::SUBMISSION,
        &mut sandbox.launcher()?,
    )?;
    let top = folder_with_script(&content).with_context(|| {
        format!("it has no {AUTOGRADER_SCRIPT}; name the zip that was uploaded to Gradescope")
    })?;
    fs::rename(top, folder)?;
    Ok(notes)
}

/// A zip of a whole folder has it one level down.
fn folder_with_script(content: &Path) -> Option<PathBuf> {
    let entries = WalkDir::new(content)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let scripts = entries.filter(|entry| entry.file_name() == AUTOGRADER_SCRIPT);
    let script = scripts.min_by_key(|entry| entry.depth())?;
    script.path().parent().map(Path::to_owned)
}

fn notes_on(installation: &Installation) -> Vec<String> {
    let mut notes = vec!["setup.sh is never run here".to_owned()];
    let Installation {
        apt_packages,
        python_packages,
        other_commands,
    } = installation;
    notes.extend(note_on(apt_packages, "sudo apt install", has_apt_package));
    notes.extend(note_on(
        python_packages,
        "python3 -m pip install",
        has_python_package,
    ));
    for command in other_commands {
        notes.push(format!(
            "It also runs `{command}`; see whether the grader needs that"
        ));
    }
    notes
}

fn note_on(packages: &[String], installer: &str, is_installed: fn(&str) -> bool) -> Option<String> {
    if packages.is_empty() {
        return None;
    }
    let mut missing: Vec<&str> = packages.iter().map(String::as_str).collect();
    missing.retain(|name| !is_installed(name));
    let all = packages.join(", ");
    Some(if missing.is_empty() {
        format!("It installs {all}, which this machine has")
    } else {
        format!(
            "It installs {all}. For those not found here, run `{installer} {}`",
            missing.join(" ")
        )
    })
}

fn has_apt_package(name: &str) -> bool {
    let status = output_of(
        "dpkg-query",
        &["--show", "--showformat=${db:Status-Status}", name],
    );
    // A system without dpkg may have a program of this name.
    status.is_some_and(|status| status.starts_with(b"installed")) || which::which(name).is_ok()
}

fn has_python_package(name: &str) -> bool {
    let code = "import sys, importlib.metadata as m; m.version(sys.argv[1])";
    output_of("python3", &["-I", "-c", code, name]).is_some()
}

/// None unless the program succeeds.
fn output_of(program: &str, arguments: &[&str]) -> Option<Vec<u8>> {
    tracing::debug!(program, ?arguments, "running");
    let output = Command::new(program)
        .args(arguments)
        .output()
        .or_log("look for a package")?;
    output.status.success().then_some(output.stdout)
}
