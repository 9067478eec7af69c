//! Grades on Slurm: each task of a job array grades a shard, and this process merges.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use engine::runner::{Event, Listener, Stage, Store};
use engine::toolchain::BuildOptions;
use model::text::{shell_line, shown};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::grade::{GradeOptions, prepare};
use super::merge::{MergeOptions, Merged, merge};
use super::shard::{SHARD_FILE, work_digest};

const GLANCE: Duration = Duration::from_millis(100);
/// Asking the controller is not free for a cluster, so it happens less and less often.
const RAREST_QUESTION: Duration = Duration::from_secs(15);
/// A shared file system can show a finished task's files late.
const FILE_SYSTEM_LAG: Duration = Duration::from_secs(3);

/// `count` is the number of shards, and `sbatch` more options for that command.
pub fn grade_on_slurm(
    grade: &GradeOptions,
    count: u32,
    sbatch: &[OsString],
    listener: &Listener<'_>,
) -> Result<Merged> {
    let folder = work_folder(grade, count, listener)?;
    let is_done = |index: &u32| folder.join(index.to_string()).join(SHARD_FILE).exists();
    let missing: Vec<u32> = (1..=count).filter(|index| !is_done(index)).collect();
    if !missing.is_empty() {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // The second one ends the process, as does any once the job is over.
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        let job = Array::submit(&task_script(grade, count, &folder)?, &missing, sbatch)?;
        listener(Event::Submitted {
            job: &job.id,
            tasks: missing.len(),
            shards: count,
        });
        let stage = Stage::begin(listener, count as usize, "shards");
        job.wait(
            count,
            &|| (1..=count).filter(is_done).count(),
            &interrupted,
            stage,
        )?;
        if interrupted.swap(true, Ordering::Relaxed) {
            job.command("scancel")
                .arg(&job.id)
                .status()
                .context("cannot run scancel")?;
            bail!(
                "interrupted, so job {} was cancelled; the same command continues",
                job.id
            );
        }
    }
    let lost: Vec<String> = (1..=count)
        .filter(|index| !is_done(index))
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(
        lost.is_empty(),
        "shard {} did not finish; the logs are in {}. The same command reruns only what is missing",
        lost.join(", "),
        shown(&folder)
    );
    let shards = (1..=count)
        .map(|index| folder.join(index.to_string()))
        .collect();
    let merged = merge(&MergeOptions {
        shards,
        root: grade.options.root.clone(),
        reports: grade.options.overrides.reports.clone(),
        gradescope: false,
        sheet: grade.sheet.clone(),
        accepted: grade.accepted.clone(),
        may_replace: grade.may_replace,
    })?;
    // The results stay in the store, so the next call repeats only what has changed or failed.
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    Ok(merged)
}

/// Checks all that can be checked here, and returns a folder that is this work's alone.
fn work_folder(grade: &GradeOptions, count: u32, listener: &Listener<'_>) -> Result<PathBuf> {
    let (prepared, _) = prepare(grade, listener)?;
    let assignment = &prepared.workspace.assignment;
    let class = prepared.class_digest()?;
    let work = prepared
        .workspace
        .with_batch(BuildOptions::default(), |batch| {
            batch.preflight(true)?;
            work_digest(batch, (class, count, grade.fresh))
        })?;
    Store::open(&assignment.root, true)?;
    let folder = Store::folder_in(&assignment.root).join("slurm").join(work);
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

/// The shell line that grades a task's shard into `folder`.
fn task_script(grade: &GradeOptions, count: u32, folder: &Path) -> Result<String> {
    let quoted = |path: &Path| {
        let text = path.to_str().map(|text| shell_line(&[text]));
        text.with_context(|| format!("{} must be UTF-8 for Slurm", path.display()))
    };
    let (grader, here) = (quoted(&env::current_exe()?)?, quoted(&env::current_dir()?)?);
    let (class, folder) = (
        quoted(&std::path::absolute(&grade.class)?)?,
        quoted(folder)?,
    );
    let mut flags = grade.options.words();
    flags.extend(grade.fresh.then(|| "--fresh".to_owned()));
    let flags = shell_line(&flags);
    // A cluster that does not pin tasks to cores would show each task all of the node's.
    let jobs =
        (grade.options.jobs).map_or("${SLURM_CPUS_PER_TASK:-1}".to_owned(), |it| it.to_string());
    Ok(format!(
        "exec >{folder}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1; cd {here} && exec {grader} grade {class} {flags} --jobs \"{jobs}\" --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --reports {folder}/\"$SLURM_ARRAY_TASK_ID\""
    ))
}

struct Array {
    id: String,
    cluster: Option<String>,
}

impl Array {
    fn submit(script: &str, indices: &[u32], options: &[OsString]) -> Result<Self> {
        let array: Vec<String> = indices.iter().map(u32::to_string).collect();
        let mut sbatch = Command::new("sbatch");
        sbatch
            .args(["--job-name=autograde", "--output=/dev/null"])
            .args(options);
        sbatch.args([
            "--parsable",
            &format!("--array={}", array.join(",")),
            "--wrap",
            script,
        ]);
        let output = sbatch
            .output()
            .context("cannot run sbatch; use --slurm on a login node of the cluster")?;
        ensure!(
            output.status.success(),
            "sbatch refused the job: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        let printed = String::from_utf8_lossy(&output.stdout);
        let mut parts = printed
            .lines()
            .last()
            .unwrap_or_default()
            .trim()
            .split(';')
            .map(str::to_owned);
        let id = parts
            .next()
            .filter(|id| id.parse::<u64>().is_ok())
            .with_context(|| format!("sbatch printed no job id, but {printed:?}"))?;
        Ok(Self {
            id,
            cluster: parts.next(),
        })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.args(
            self.cluster
                .iter()
                .map(|cluster| format!("--clusters={cluster}")),
        );
        command
    }

    fn is_over(&self) -> Result<bool> {
        let output = self
            .command("squeue")
            .args(["--noheader", "--format=%F", "--jobs", &self.id])
            .output()
            .context("cannot run squeue")?;
        // Any other failure is a controller that is busy or restarting.
        let is_forgotten = String::from_utf8_lossy(&output.stderr).contains("Invalid job id");
        let is_listed = String::from_utf8_lossy(&output.stdout)
            .lines()
            .any(|line| line.trim() == self.id);
        Ok(is_forgotten || (output.status.success() && !is_listed))
    }

    fn wait(
        &self,
        count: u32,
        count_done: &dyn Fn() -> usize,
        interrupted: &AtomicBool,
        stage: Stage<'_>,
    ) -> Result<()> {
        let started = Instant::now();
        let (mut shown, mut next_question, mut over_since) = (0, Duration::ZERO, None::<Instant>);
        while !interrupted.load(Ordering::Relaxed)
            && over_since.is_none_or(|since| since.elapsed() < FILE_SYSTEM_LAG)
        {
            let done = count_done();
            stage.advance(done.saturating_sub(std::mem::replace(&mut shown, done)));
            // A task's report appears a moment before its last file does.
            let is_due = done == count as usize || started.elapsed() >= next_question;
            if over_since.is_none() && is_due {
                over_since = self.is_over()?.then(Instant::now);
                next_question = started.elapsed()
                    + (started.elapsed() / 10).clamp(GLANCE * 10, RAREST_QUESTION);
            }
            if over_since.is_some() && done == count as usize {
                break;
            }
            std::thread::sleep(if done == count as usize {
                GLANCE * 5
            } else {
                GLANCE
            });
        }
        Ok(())
    }
}
