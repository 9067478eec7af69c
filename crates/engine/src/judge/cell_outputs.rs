//! Runs a notebook only to see what its cells show.
//!
//! A graded run will not do for that. Drawing the plots would count against its limits, and it may
//! have hidden tests at hand, which the notebook could print. This run changes no verdict.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use model::names::{base_name, stem};
use model::notebook::is_notebook;
use model::text::Source;
use model::{Bytes, CellOutput, NotebookOutputs, OutputKind};
use sandbox::{Bounds, Launcher, sealed_input, without_scratch_paths};
use serde_json::json;

use super::Files;
use super::folder::prepare;
use crate::assignment::{Case, ProgramChoice, Task};
use crate::languages::{Code, is_code, of_source};
use crate::toolchain::{NamedFiles, Tools};

/// With it, `notebook_cells.py` hands the notebook to `notebook_outputs.py`.
const RECORD_VARIABLE: &str = "AUTOGRADE_RECORD_OUTPUTS";
/// The recorder keeps below this by itself, unless the notebook gets around it.
const MAX_RECORD: Bytes = Bytes::mib(4);
/// A cell gets this much beyond the case's limits, for the libraries and for drawing its plots.
const EXTRA_TIME: Duration = Duration::from_secs(10);
const EXTRA_MEMORY: Bytes = Bytes::mib(512);

/// Runs the student's `notebook` as a program, with the input and the files of `case`.
pub fn record_outputs(
    notebook: &str,
    files: &Files,
    case: &Case,
    tools: &Tools<'_>,
    launcher: &mut Launcher,
) -> Result<NotebookOutputs> {
    let choice = without_tests(case, notebook, files)?;
    let sources = files.sources(Some(notebook), &[]);
    let plan = tools.planner.plan(&sources, &choice);
    let plan = plan.map_err(|obstacle| anyhow!("{obstacle}"))?;
    let program = tools.build(&plan, launcher)?.program;
    let program = program.context("the notebook does not build")?;

    let mut as_program = case.clone();
    as_program.task = Task::Program;
    if case.test().is_some() {
        // They are for the framework.
        as_program.args.clear();
    }
    let cell_time = case.limits.time + EXTRA_TIME;
    let memory = case.limits.memory + EXTRA_MEMORY;
    // After a cell that never ends, there is as long again for the others.
    let bounds = Bounds::new(cell_time * 2, memory, MAX_RECORD);
    let settings = json!({
        "cell_seconds": cell_time.as_secs(),
        "framework": case.judging.program.framework.map(|framework| framework.name),
    });
    let folder = launcher.folder();
    let mut job = prepare(&program, &as_program, folder, bounds, &tools.planner)?;
    job.env
        .push((RECORD_VARIABLE.to_owned(), settings.to_string().into()));
    job.ends_with_main_process = true;
    let mut record = Vec::new();
    launcher.run(&job, sealed_input(&mut case.input.open()?)?, &mut record)?;
    launcher.empty_folder()?;

    let outputs = read_record(&record);
    Ok(NotebookOutputs {
        file: notebook.to_owned(),
        note: note_on_ending(&outputs),
        outputs: outputs
            .into_iter()
            .filter(|output| !output.text.is_empty())
            .collect(),
        is_secret: plan.has_hidden_files() || has_hidden_data(case),
    })
}

/// A plain program. It has a hidden file only if the notebook names it, and has no other copy.
fn without_tests(case: &Case, notebook: &str, files: &Files) -> Result<ProgramChoice> {
    let file = files.file(notebook)?;
    let listing = file.text().map_err(|obstacle| anyhow!("{obstacle}"))?;
    let python = &of_source(notebook).context("it has no language")?.sources;
    let imports = (python.outline)(notebook, &listing).needs;
    let named = NamedFiles::alone(&file, &Code::new(notebook, listing.into(), python.grammar));
    let uses = |name: &str| {
        if is_code(name) {
            let top = name.split('/').next().unwrap_or(name);
            imports.contains(stem(name)) || imports.contains(top)
        } else {
            named.names(name) || named.names(base_name(name))
        }
    };
    let is_needed = |name: &String| {
        let has_copy =
            files.files.contains(name) || case.files.iter().any(|(given, _)| given == name);
        !has_copy && uses(name)
    };
    let choice = &case.judging.program;
    let mut supplied = choice.supplied.clone();
    supplied.retain(|file| {
        let is_hidden = choice.hidden.contains(&file.name);
        // A notebook of the staff's may hold the solutions.
        !is_notebook(&file.name) && (!is_hidden || is_needed(&file.name))
    });
    Ok(ProgramChoice {
        supplied,
        hidden: choice.hidden.clone(),
        ..ProgramChoice::default()
    })
}

/// A hidden test has no input, and its own code is not at hand. A visible test shares its `read`
/// folders with the hidden ones of its suite.
fn has_hidden_data(case: &Case) -> bool {
    let reads_secrets = case.is_secret() && !case.judging.access.read.is_empty();
    reads_secrets || (case.hidden && (case.test().is_none() || !case.files.is_empty()))
}

/// A line that was cut short, or that the notebook wrote itself, is passed over.
fn read_record(record: &[u8]) -> Vec<CellOutput> {
    let lines = record.split(|&byte| byte == b'\n');
    let mut outputs: Vec<CellOutput> = lines.flat_map(serde_json::from_slice).collect();
    for output in &mut outputs {
        if matches!(
            output.kind,
            OutputKind::Text | OutputKind::Stderr | OutputKind::Error
        ) {
            output.text = without_scratch_paths(&output.text);
        }
    }
    outputs
}

/// Each cell starts with an empty output, and one for cell 0 ends the record.
fn note_on_ending(outputs: &[CellOutput]) -> Option<String> {
    match outputs.last().map(|output| output.cell) {
        Some(0) => None,
        Some(cell) => Some(format!(
            "The outputs end in cell {cell}, where the notebook broke a limit or ended its process."
        )),
        None => Some("No outputs are shown, as the notebook could not be started.".to_owned()),
    }
}
