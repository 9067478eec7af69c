//! Building with a student's Makefile.

use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

use super::choose::{base_name, folder_of};
use super::executable::{has_run_bit, is_binary};
use super::outline::pattern;
use super::plan::SourceFile;

/// The topmost Makefile that a person wrote.
pub fn find_makefile(files: &[SourceFile]) -> Option<String> {
    let is_makefile = |file: &&SourceFile| {
        matches!(
            base_name(&file.name).to_lowercase().as_str(),
            "makefile" | "gnumakefile"
        ) && file
            .text()
            .is_ok_and(|text| !text.contains("CMAKE generated file"))
    };
    let makefiles = files.iter().filter(is_makefile);
    makefiles
        .min_by_key(|file| file.name.matches('/').count())
        .map(|file| file.name.clone())
}

pub fn command(makefile: &str) -> Vec<String> {
    let mut command = vec!["make".to_owned()];
    if folder_of(makefile) != "." {
        command.push(format!("--directory={}", folder_of(makefile)));
    }
    if !matches!(base_name(makefile), "Makefile" | "makefile" | "GNUmakefile") {
        command.push(format!("--file={}", base_name(makefile)));
    }
    command
}

/// Empty folders do not survive packing, but a Makefile may count on them.
pub fn restore_output_folders(folder: &Path, makefile: &str) -> io::Result<()> {
    let text = fs::read(folder.join(makefile))?;
    let text = String::from_utf8_lossy(&text);
    let named =
        pattern!(r"(?m)(?:\b(bin|obj|build|out)/|DIR\s*:?=\s*(?:\./)?(bin|obj|build|out)\s*$)")
            .captures_iter(&text);
    for name in named
        .filter_map(|found| found.get(1).or(found.get(2)))
        .filter(|_| !text.contains("mkdir"))
    {
        // A file of that name is for the Makefile to deal with.
        let _ = fs::create_dir(folder.join(folder_of(makefile)).join(name.as_str()));
    }
    Ok(())
}

/// The program that `make` built: the only one, or the only one with a usual name.
pub fn built_program(folder: &Path) -> Option<String> {
    let files = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let programs = files.filter(|entry| has_run_bit(entry.path()) && is_binary(entry.path()));
    let names = programs
        .filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned()));
    let mut names: Vec<String> = names.filter(|name| !name.ends_with(".so")).collect();
    if names.len() > 1 {
        names.retain(|name| matches!(base_name(name), "main" | "a.out"));
    }
    names.pop().filter(|_| names.is_empty())
}
