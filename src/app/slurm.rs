//! Grades on Slurm: each task of a job array grades a shard, and this process merges.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};
use engine::runner::{Event, Listener, Stage, Store};
use engine::toolchain::BuildOptions;
use model::text::{shell_line, shown};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::grade::{GradeOptions, prepare};
use super::merge::{MergeOptions, Merged, merge};
use super::shard::{SHARD_FILE, work_digest};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Asking the controller is not free for a cluster, so it happens less and less often.
const MIN_QUERY_INTERVAL: Duration = Duration::from_secs(1);
const MAX_QUERY_INTERVAL: Duration = Duration::from_secs(15);
/// A shared file system can show a finished task's files late.
const FILE_SYSTEM_LAG: Duration = Duration::from_secs(3);

/// The report folders that the tasks write, one for each shard.
struct ShardFolders {
    parent: PathBuf,
    count: u32,
}

impl ShardFolders {
    fn path(&self, index: u32) -> PathBuf {
        self.parent.join(index.to_string())
    }

    /// The numbers of the shards that have not finished.
    fn missing(&self) -> Vec<u32> {
        let is_missing = |index: &u32| !self.path(*index).join(SHARD_FILE).exists();
        (1..=self.count).filter(is_missing).collect()
    }
}

/// `count` is the number of shards, and `sbatch` more options for that command.
pub fn grade_on_slurm(
    grade: &GradeOptions,
    count: u32,
    sbatch: &[OsString],
    listener: &Listener<'_>,
) -> Result<Merged> {
    let folder = work_folder(grade, count, listener)?;
    let shards = ShardFolders {
        parent: folder.clone(),
        count,
    };
    if !shards.missing().is_empty() {
        let script = task_script(grade, count, &folder)?;
        run_missing(&shards, &script, sbatch, listener)?;
    }
    let lost: Vec<String> = shards
        .missing()
        .iter()
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(
        lost.is_empty(),
        "shard {} did not finish; the logs are in {}. The same command reruns only what is missing",
        lost.join(", "),
        shown(&folder)
    );
    let merged = merge(&MergeOptions {
        shards: (1..=count).map(|index| shards.path(index)).collect(),
        root: grade.options.root.clone(),
        reports: grade.options.overrides.reports.clone(),
        gradescope: false,
        show_hidden: grade.show_hidden,
        sheet: grade.sheet.clone(),
        accepted: grade.accepted.clone(),
        may_replace: grade.may_replace,
    })?;
    // The results stay in the store, so the next call repeats only what has changed or failed.
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    Ok(merged)
}

/// Submits one job, and waits for its end. An interrupt cancels it.
fn run_missing(
    shards: &ShardFolders,
    script: &str,
    sbatch: &[OsString],
    listener: &Listener<'_>,
) -> Result<()> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // A signal that finds the flag set ends the process.
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&interrupted))?;
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    let missing = shards.missing();
    let job = JobArray::submit(script, &missing, sbatch)?;
    listener(Event::Submitted {
        job: &job.id,
        tasks: missing.len(),
        shards: shards.count,
    });
    let stage = Stage::begin(listener, shards.count as usize, "shards");
    job.wait(shards, &interrupted, stage)?;
    // From here on there is no job to cancel, so the flag stays set.
    if interrupted.swap(true, Ordering::Relaxed) {
        job.cancel()?;
        bail!(
            "interrupted, so job {} was cancelled; the same command continues",
            job.id
        );
    }
    Ok(())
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
    let grader = quoted(&env::current_exe()?)?;
    let here = quoted(&env::current_dir()?)?;
    let class = quoted(&std::path::absolute(&grade.class)?)?;
    let folder = quoted(folder)?;
    let mut flags = grade.options.words();
    if grade.fresh {
        flags.push("--fresh".to_owned());
    }
    let flags = shell_line(&flags);
    let jobs = match grade.options.jobs {
        Some(jobs) => jobs.to_string(),
        // A cluster that does not pin tasks to cores would show each task all of the node's.
        None => "${SLURM_CPUS_PER_TASK:-1}".to_owned(),
    };
    Ok(format!(
        "exec >{folder}/\"$SLURM_ARRAY_TASK_ID.log\" 2>&1; cd {here} && exec {grader} grade {class} {flags} --jobs \"{jobs}\" --shard \"$SLURM_ARRAY_TASK_ID/{count}\" --reports {folder}/\"$SLURM_ARRAY_TASK_ID\""
    ))
}

struct JobArray {
    id: String,
    cluster: Option<String>,
}

impl JobArray {
    fn submit(script: &str, indices: &[u32], options: &[OsString]) -> Result<Self> {
        let indices: Vec<String> = indices.iter().map(u32::to_string).collect();
        let mut sbatch = Command::new("sbatch");
        sbatch
            .args(["--job-name=autograde", "--output=/dev/null"])
            .args(options)
            .arg("--parsable")
            .arg(format!("--array={}", indices.join(",")))
            .args(["--wrap", script]);
        let output = output_of(&mut sbatch)
            .context("cannot run sbatch; use --slurm on a login node of the cluster")?;
        ensure!(
            output.status.success(),
            "sbatch refused the job: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        // The last line is `ID` or `ID;CLUSTER`.
        let printed = String::from_utf8_lossy(&output.stdout);
        let last_line = printed.lines().last().unwrap_or_default().trim();
        let (id, cluster) = match last_line.split_once(';') {
            Some((id, cluster)) => (id, Some(cluster)),
            None => (last_line, None),
        };
        ensure!(
            id.parse::<u64>().is_ok(),
            "sbatch printed no job id, but {printed:?}"
        );
        Ok(Self {
            id: id.to_owned(),
            cluster: cluster.map(str::to_owned),
        })
    }

    /// Runs one of Slurm's commands on the job's cluster.
    fn run(&self, program: &str, arguments: &[&str]) -> Result<Output> {
        let mut command = Command::new(program);
        if let Some(cluster) = &self.cluster {
            command.arg(format!("--clusters={cluster}"));
        }
        output_of(command.args(arguments)).with_context(|| format!("cannot run {program}"))
    }

    fn cancel(&self) -> Result<()> {
        let output = self.run("scancel", &[&self.id])?;
        ensure!(
            output.status.success(),
            "interrupted, but job {} was not cancelled: {}",
            self.id,
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(())
    }

    fn is_over(&self) -> Result<bool> {
        let output = self.run("squeue", &["--noheader", "--format=%F", "--jobs", &self.id])?;
        // Any other failure is a controller that is busy or restarting.
        let is_forgotten = String::from_utf8_lossy(&output.stderr).contains("Invalid job id");
        let is_listed = String::from_utf8_lossy(&output.stdout)
            .lines()
            .any(|line| line.trim() == self.id);
        Ok(is_forgotten || (output.status.success() && !is_listed))
    }

    /// Returns once the job is over and its files are there, or have had time to appear.
    fn wait(
        &self,
        shards: &ShardFolders,
        interrupted: &AtomicBool,
        stage: Stage<'_>,
    ) -> Result<()> {
        let started = Instant::now();
        let mut next_query = started;
        let mut over_since: Option<Instant> = None;
        let mut last_missing = shards.count as usize;
        while !interrupted.load(Ordering::Relaxed) {
            let missing = shards.missing().len();
            stage.advance(last_missing.saturating_sub(missing));
            last_missing = missing;

            // A task's report appears a moment before its last file does, so the job must end too.
            if over_since.is_none() && (missing == 0 || Instant::now() >= next_query) {
                over_since = self.is_over()?.then(Instant::now);
                let interval = started.elapsed() / 10;
                next_query =
                    Instant::now() + interval.clamp(MIN_QUERY_INTERVAL, MAX_QUERY_INTERVAL);
            }
            if over_since.is_some_and(|since| missing == 0 || since.elapsed() >= FILE_SYSTEM_LAG) {
                break;
            }
            let pause = if missing == 0 {
                POLL_INTERVAL * 5
            } else {
                POLL_INTERVAL
            };
            std::thread::sleep(pause);
        }
        Ok(())
    }
}

fn output_of(command: &mut Command) -> io::Result<Output> {
    tracing::debug!(?command, "running");
    command.output()
}
