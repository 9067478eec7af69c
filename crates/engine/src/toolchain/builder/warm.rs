//! Keeps a slow-starting compiler running between a class's builds.
//!
//! This is how a class's Java is built and its Python checked. A warm compiler is a confined job on
//! a launcher of its own, which compiles once per request. Its folder holds the sources of one build
//! at a time.
//!
//! Its time, heap and stack are a fraction of a build's, so whatever it finishes, the plain command
//! would finish too. Only success and javac's ordinary errors count. After any other end, even a
//! Python syntax error, it is replaced, and the plain command decides under the build's limits.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use model::log::OrLog;
use model::{Bytes, digest_of};
use parking_lot::{Condvar, Mutex};
use sandbox::{Bounds, Job, Scratch, Service, open_left_file};
use tracing::debug;

use super::compiler::CompilerRun;
use super::context::BuildContext;
use crate::languages::diagnostics::machine_fault;
use crate::languages::{WarmCompiler, split_words};
use crate::toolchain::files::{BUILD_FOLDER, copy, create, files_below};
use crate::toolchain::host::Toolchain;

/// Starting one costs about a build and a half.
const BUILDS_BEFORE_IT_PAYS: usize = 3;
/// A warm build is a small part of the work on a submission, so one compiler feeds several cores.
const CORES_PER_COMPILER: usize = 4;
const BUILDS_PER_COMPILER: usize = 16;

const TIME_PER_REQUEST: Duration = Duration::from_secs(10);
const MEMORY: Bytes = Bytes::mib(512);
const DISK: Bytes = Bytes::mib(64);
const FILES: u32 = 2000;
/// A build's limits on time and memory must be this many times those above.
const MARGIN: u32 = 3;

/// No build waits for a compiler that has been on one request for this long.
const STUCK_AFTER: Duration = Duration::from_secs(5);
/// The job as a whole has no real time limit, as each request has one.
const LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct WarmCompilers {
    max_per_toolchain: usize,
    /// By the toolchain's digest.
    pools: Mutex<HashMap<blake3::Hash, Arc<CompilerPool>>>,
}

impl WarmCompilers {
    pub fn new(expected_builds: usize) -> Self {
        // An endless series of runs has its builds one at a time, each with tools of its own.
        let pays = expected_builds >= BUILDS_BEFORE_IT_PAYS && expected_builds != usize::MAX;
        let mut max_per_toolchain = 0;
        if pays {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            max_per_toolchain = cores
                .div_ceil(CORES_PER_COMPILER)
                .min(expected_builds.div_ceil(BUILDS_PER_COMPILER));
        }
        Self {
            max_per_toolchain,
            pools: Mutex::default(),
        }
    }

    /// Does what `job` would do. None if the job itself has to run.
    pub fn compile(
        &self,
        job: &Job,
        toolchain: &Toolchain,
        context: &BuildContext<'_>,
    ) -> Option<CompilerRun> {
        let warm = toolchain.language.definition.compiler.warm.as_ref()?;
        if self.max_per_toolchain == 0 {
            return None;
        }
        let request = CompileRequest::of(job, warm, toolchain).or_log("use a warm compiler")?;
        let pool = Arc::clone(self.pools.lock().entry(digest_of(toolchain)).or_default());
        let Lease { idle, since } = pool
            .lease(self.max_per_toolchain)
            .or_log("use a warm compiler")?;

        let start = || {
            WarmProcess::start(warm, job.argv[0].as_ref(), toolchain, context)
                .or_log("start a warm compiler")
        };
        let Some(mut process) = idle.or_else(start) else {
            pool.end_lease(since, |state| state.cannot_start = true);
            return None;
        };
        if let Some(run) = process
            .compile(&request, &job.folder)
            .or_log("build with a warm compiler")
        {
            debug!(succeeded = run.succeeded, "built with a warm compiler");
            pool.end_lease(since, |state| state.idle.push(process));
            return Some(run);
        }
        drop(process);
        pool.end_lease(since, |_| {});
        let products = job.folder.join(BUILD_FOLDER);
        fs::remove_dir_all(&products)
            .and_then(|()| fs::create_dir(&products))
            .or_log("remove what a warm compiler left");
        None
    }
}

/// One build, as a warm compiler gets it.
struct CompileRequest {
    line: String,
    sources: Vec<String>,
}

impl CompileRequest {
    /// Fails where a warm compiler might not do just what `job` would.
    fn of(job: &Job, warm: &WarmCompiler, toolchain: &Toolchain) -> Result<Self> {
        let language = &toolchain.language;
        ensure!(
            job.bounds.cpu >= TIME_PER_REQUEST * MARGIN
                && job.bounds.memory.0 >= MEMORY.0 * u64::from(MARGIN),
            "the build's limits are too tight"
        );
        let default_env = language.definition.commands.env;
        let has_only_default_variables = language
            .env
            .keys()
            .all(|name| default_env.contains(&format!("{name}=")));
        ensure!(
            language.has_default_build && has_only_default_variables,
            "the course has its own command or variables"
        );
        let mut files = few_small_files(&job.folder)?;
        let arguments: Option<Vec<&str>> = job.argv[1..].iter().map(|word| word.to_str()).collect();
        let line = arguments
            .and_then(|arguments| (warm.request)(&arguments, &files))
            .context("the build needs more than its sources")?;
        files.retain(|name| language.owns(name));
        Ok(Self {
            line,
            sources: files,
        })
    }
}

/// The warm compilers of one toolchain.
#[derive(Default)]
struct CompilerPool {
    state: Mutex<PoolState>,
    lease_ended: Condvar,
}

#[derive(Default)]
struct PoolState {
    idle: Vec<WarmProcess>,
    /// When each of the busy ones was leased, the latest last.
    busy_since: Vec<Instant>,
    cannot_start: bool,
}

/// The right to use one compiler.
struct Lease {
    /// None if a new one has to be started.
    idle: Option<WarmProcess>,
    since: Instant,
}

impl CompilerPool {
    /// Waits while `most` compilers are busy.
    fn lease(&self, most: usize) -> Result<Lease> {
        let mut state = self.state.lock();
        while state.busy_since.len() >= most
            && let Some(&latest) = state.busy_since.last()
        {
            let deadline = latest + STUCK_AFTER;
            if Instant::now() >= deadline {
                bail!("all are busy");
            }
            self.lease_ended.wait_until(&mut state, deadline);
        }
        ensure!(!state.cannot_start, "one has failed to start");
        let since = Instant::now();
        state.busy_since.push(since);
        Ok(Lease {
            idle: state.idle.pop(),
            since,
        })
    }

    /// `update` runs before any waiting build goes on.
    fn end_lease(&self, since: Instant, update: impl FnOnce(&mut PoolState)) {
        let mut state = self.state.lock();
        if let Some(index) = state.busy_since.iter().position(|other| *other == since) {
            state.busy_since.remove(index);
        }
        update(&mut state);
        self.lease_ended.notify_all();
    }
}

/// A running warm compiler.
struct WarmProcess {
    service: Service,
    /// Holds the source of the program that serves the requests.
    _source: Scratch,
}

impl WarmProcess {
    /// `compiler` is the program that the plain command starts.
    fn start(
        warm: &WarmCompiler,
        compiler: &Path,
        toolchain: &Toolchain,
        context: &BuildContext<'_>,
    ) -> Result<Self> {
        debug!(
            language = toolchain.language.name,
            "starting a warm compiler"
        );
        let source = context.sandbox.new_folder()?;
        fs::write(source.join(warm.file), warm.text)?;
        let launcher = context.sandbox.launcher()?;
        launcher.empty_folder()?;
        let bounds = Bounds {
            stack: context.bounds.stack,
            disk: DISK,
            files: FILES,
            ..Bounds::new(LIFETIME, MEMORY, Bytes::mib(1024))
        };
        let command = split_words(warm.command);
        let placeholders = [("source", vec![source.display().to_string()])];
        let mut job = toolchain.build_job(&command, &placeholders, launcher.folder(), bounds)?;
        // The one on the PATH may be of another release.
        if command.first() != toolchain.language.build.first() {
            job.argv[0] = compiler.canonicalize()?.with_file_name(&command[0]).into();
        }
        job.read.push(source.to_path_buf());
        let mut service = Service::start(launcher, &job)?;
        let (status, errors) = service.ask(b"", TIME_PER_REQUEST * MARGIN)?;
        ensure!(
            status == b"0\n" && errors.head.is_empty(),
            "it says {:?}",
            String::from_utf8_lossy(&errors.head)
        );
        Ok(Self {
            service,
            _source: source,
        })
    }

    /// Builds the request's sources, which lie in `folder`, and puts the products there.
    fn compile(&mut self, request: &CompileRequest, folder: &Path) -> Result<CompilerRun> {
        let own_folder = self.service.launcher().folder().to_owned();
        fs::create_dir(own_folder.join(BUILD_FOLDER))?;
        for name in &request.sources {
            copy(&folder.join(name), &own_folder.join(name))?;
        }
        let (status, errors) = self
            .service
            .ask(request.line.as_bytes(), TIME_PER_REQUEST)?;
        let succeeded = status == b"0\n";
        ensure!(succeeded || status == b"1\n", "it did not end as usual");
        ensure!(
            errors.size.0 == errors.head.len() as u64,
            "its errors are too long"
        );
        let text = String::from_utf8_lossy(&errors.head);
        ensure!(
            machine_fault(&text).is_none(),
            "it tells of a fault of the machine"
        );
        ensure!(
            !text.contains(&*own_folder.to_string_lossy()),
            "its errors name its own folder"
        );

        for name in few_small_files(&own_folder)? {
            if name.starts_with(BUILD_FOLDER) {
                let mut product =
                    open_left_file(&own_folder, &name).context("a product is gone")?;
                io::copy(&mut product, &mut create(&folder.join(name))?)?;
            }
        }
        self.service.launcher().empty_folder()?;
        Ok(CompilerRun {
            output: errors.head,
            succeeded,
            broken_limit: None,
        })
    }
}

/// The files below `folder`. Fails if they are too many or too large for a warm compiler.
fn few_small_files(folder: &Path) -> Result<Vec<String>> {
    let files = files_below(folder, "");
    let bytes: u64 = files
        .iter()
        .flat_map(|name| folder.join(name).metadata())
        .map(|file| file.len())
        .sum();
    ensure!(
        files.len() < FILES as usize && bytes < DISK.0,
        "the build's files are too many or too large"
    );
    Ok(files)
}
