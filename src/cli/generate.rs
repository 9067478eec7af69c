//! `autograde gen`.

use std::fs;
use std::path::{Component, Path};

use anyhow::{Result, ensure};

use super::args::GenArgs;
use super::flags::Flags;
use super::source_of_cases::SourceOfCases;
use super::terminal::{self, Exit};
use super::whole_file::write_whole;
use super::workspace::Workspace;
use crate::assignment::{Case, Needs};
use crate::text::{TextFile, plural};

pub fn generate(args: &GenArgs) -> Result<Exit> {
    // The new cases will be judged by the file's settings, so those decide where they belong.
    let mut flags = Flags {
        problem: None,
        ..args.flags.clone()
    };
    let mut assignment = flags.load(Needs::Nothing, None)?;
    if assignment.cases.is_empty() && assignment.testcases == assignment.root {
        flags.testcases = Some(assignment.root.join("testcases"));
        assignment = flags.load(Needs::Nothing, None)?;
    }
    let workspace = Workspace::new(&flags, assignment, &[])?;
    let assignment = &workspace.assignment;
    let judge = workspace.judge(false)?;
    let mut bench = judge.bench();
    let source = SourceOfCases::new(&judge, args.flags.problem, &mut bench)?;
    let folder = args
        .into
        .as_deref()
        .unwrap_or(&source.folder)
        .trim_end_matches('/');
    let stays_inside = Path::new(folder)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    ensure!(
        stays_inside && !folder.is_empty(),
        "--into takes a folder below testcases/, like `secret`; use --testcases for another place"
    );

    // All is made and checked before anything is written.
    let mut files = Vec::new();
    let mut unanswered = 0;
    for seed in (0..args.count).map(|step| args.seed.wrapping_add(step.into())) {
        let name = format!("{folder}/size{}-seed{seed}", args.size);
        let input = source.input(seed, args.size, &mut bench)?;
        let answer = source.answer(&input, &mut bench)?;
        unanswered += usize::from(answer.is_none());
        let case = Case {
            name: name.clone(),
            ..source.case(&input, None)?
        };
        let staged = workspace.sandbox.new_folder()?;
        for (path, content) in [
            (assignment.testcases.join(format!("{name}.in")), Some(input)),
            (assignment.expected_path(&case), answer),
        ] {
            let Some(content) = content else { continue };
            if let Ok(existing) = fs::read(&path) {
                ensure!(
                    existing == content,
                    "{} is already there with other content; delete it, or choose another --seed or --into",
                    path.display()
                );
            } else {
                let copy = staged.join(files.len().to_string());
                fs::write(&copy, content)?;
                files.push((
                    path,
                    TextFile {
                        path: copy,
                        raw: true,
                    },
                ));
            }
        }
    }
    files
        .iter()
        .try_for_each(|(path, content)| write_whole(path, content, false))?;
    terminal::say(&format!(
        "{} in {}",
        plural(args.count as usize, "case"),
        terminal::shown(&assignment.testcases.join(folder))
    ))?;
    if unanswered > 0 {
        terminal::say("Write their expected outputs with `autograde bless SOLUTION`.")?;
    }
    Ok(Exit::Passed)
}
