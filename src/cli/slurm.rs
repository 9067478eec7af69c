//! `autograde grade --slurm`: each task of a job array grades a shard, and this process merges.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::args::{GradeArgs, MergeArgs};
use super::grade::{Prepared, class_digest, prepare};
use super::merge::merge;
use super::shard::{short_digest, work_digest};
use super::terminal::{self, Exit, Progress};
use crate::runner::{Batch, Event, Store};
use crate::text::{plural, shell_line};

const GLANCE: Duration = Duration::from_millis(100);
/// Asking the controller is not free for a cluster, so it happens less and less often.
const RAREST_QUESTION: Duration = Duration::from_secs(15);
/// A shared file system can show a finished task's files late.
const FILE_SYSTEM_LAG: Duration = Duration::from_secs(3);

pub fn grade(args: &GradeArgs) -> Result<Exit> {
    let count = args.slurm.map_or(1, u32::from);
    let folder = work_folder(args, count)?;
    let is_done = |index: &u32| folder.join(index.to_string()).join("report.json").exists();
    let missing: Vec<u32> = (1..=count).filter(|index| !is_done(index)).collect();
    if !missing.is_empty() {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // The second one ends the process, as does any once the job is over.
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
            signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
        }
        let job = Job::submit(args, count, &missing, &folder)?;
        terminal::say(&format!(
            "Submitted Slurm job {} with {} of {count}.",
            job.id,
            plural(missing.len(), "task")
        ))?;
        job.wait(count, &|| (1..=count).filter(is_done).count(), &interrupted)?;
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
        terminal::shown(&folder)
    );
    let shards = (1..=count)
        .map(|index| folder.join(index.to_string()))
        .collect();
    let flags = &args.flags;
    let exit = merge(&MergeArgs {
        shards,
        root: flags.root.clone(),
        reports: flags.reports.clone(),
        gradescope: false,
        sheet: args.sheet.clone(),
    })?;
    // The results stay in the store, so the next call repeats only what has changed or failed.
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    Ok(exit)
}

/// Checks all that can be checked here, and returns a folder that is this work's alone.
fn work_folder(args: &GradeArgs, count: u32) -> Result<PathBuf> {
    let Prepared {
        workspace, marks, ..
    } = prepare(args)?;
    let judge = workspace.judge(false)?;
    Batch::new(&judge, workspace.jobs).preflight(true)?;
    let root = &workspace.assignment.root;
    Store::open(root, true)?;
    let work = work_digest(
        &judge,
        workspace.jobs,
        &class_digest(args, &workspace.assignment, &marks.decisions)?,
    )?;
    let folder = Store::folder_in(root)
        .join("slurm")
        .join(short_digest(&format!("{work} {count} {}", args.fresh)));
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(folder)
}

struct Job {
    id: String,
    cluster: Option<String>,
}

impl Job {
    fn submit(args: &GradeArgs, count: u32, indices: &[u32], folder: &Path) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str()
                .map(str::to_owned)
                .with_context(|| format!("{} must be UTF-8 for Slurm", path.display()))
        };
        let mut task = vec![
            text(&std::env::current_exe()?)?,
            "grade".to_owned(),
            text(&std::path::absolute(&args.class)?)?,
        ];
        task.extend(args.flags.words());
        task.extend(
            args.flags
                .jobs
                .map(|jobs| format!("--jobs={jobs}"))
                .into_iter()
                .chain(args.fresh.then(|| "--fresh".to_owned())),
        );
        // A cluster that does not pin tasks to cores would show each task all of the node's.
        let jobs = if args.flags.jobs.is_none() {
            " --jobs \"${SLURM_CPUS_PER_TASK:-1}\""
        } else {
            ""
        };
        let (here, quoted) = (
            shell_line(&[text(&std::env::current_dir()?)?]),
            shell_line(&[text(folder)?]),
        );
        let script = format!(
            "exec >{quoted}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1; cd {here} && exec {}{jobs} --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --reports {quoted}/\"$SLURM_ARRAY_TASK_ID\"",
            shell_line(&task)
        );
        let array: Vec<String> = indices.iter().map(u32::to_string).collect();
        let mut sbatch = Command::new("sbatch");
        sbatch
            .args(["--job-name=autograde", "--output=/dev/null"])
            .args(&args.sbatch);
        sbatch.args([
            "--parsable",
            &format!("--array={}", array.join(",")),
            "--wrap",
            &script,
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
    ) -> Result<()> {
        let progress = Progress::new(count as usize, "shards");
        let started = Instant::now();
        let (mut shown, mut next_question, mut over_since) = (0, Duration::ZERO, None::<Instant>);
        while !interrupted.load(Ordering::Relaxed)
            && over_since.is_none_or(|since| since.elapsed() < FILE_SYSTEM_LAG)
        {
            let done = count_done();
            progress.note(Event::Advanced(
                done.saturating_sub(std::mem::replace(&mut shown, done)),
            ));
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
