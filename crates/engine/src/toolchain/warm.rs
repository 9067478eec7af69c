//! Keeps a slow-starting compiler running between a class's builds.
//!
//! It is confined to a folder of its own, which holds the sources of one build at a time. Only an
//! ordinary end counts. After any other, the build's own command decides, under the build's limits.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use model::{Bytes, digest_of};
use parking_lot::{Condvar, Mutex};
use sandbox::{Bounds, Job, Scratch, Service, open_left_file};

use super::files::{BUILD_FOLDER, copy, create, files_below};
use super::locate::Toolchain;
use super::memo::Memo;
use super::workshop::{BuildContext, Compiled};
use crate::languages::WarmCompiler;
use crate::languages::diagnostics::machine_fault;

/// Starting one costs about a build and a half.
const BUILDS_BEFORE_IT_PAYS: usize = 3;
/// A warm build is a small part of the work on a submission, so one compiler feeds several cores.
const CORES_PER_COMPILER: usize = 4;
const BUILDS_PER_COMPILER: usize = 16;

// Each is far enough within a build's limit that what ends here would have ended there too.
const PATIENCE: Duration = Duration::from_secs(10);
const MEMORY: Bytes = Bytes::mib(512);
const DISK: Bytes = Bytes::mib(64);
const FILES: u32 = 2000;
const MARGIN: u32 = 3;

/// No build waits for a compiler that has been on one task for this long.
const STUCK: Duration = Duration::from_secs(5);
const LIFE: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct WarmCompilers {
    /// For each toolchain.
    most: usize,
    pools: Memo<blake3::Hash, Arc<Pool>>,
}

#[derive(Default)]
struct Pool {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Compiler>,
    /// When each of the others was taken.
    taken: Vec<Instant>,
    cannot_start: bool,
}

struct Compiler {
    service: Service,
    _source: Scratch,
}

impl WarmCompilers {
    pub fn new(builds: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // An endless series of runs has its builds one at a time, each with tools of its own.
        let most = match (BUILDS_BEFORE_IT_PAYS..usize::MAX).contains(&builds) {
            true => (cores.div_ceil(CORES_PER_COMPILER)).min(builds.div_ceil(BUILDS_PER_COMPILER)),
            false => 0,
        };
        let pools = Memo::default();
        Self { most, pools }
    }

    /// Does what `job` would do. None if the job itself has to run.
    pub fn compile(
        &self,
        job: &Job,
        toolchain: &Toolchain,
        workshop: &BuildContext<'_>,
    ) -> Option<Compiled> {
        let language = &toolchain.language;
        let warm = language.definition.compiler.warm.as_ref()?;
        let has_room =
            job.bounds.cpu >= PATIENCE * MARGIN && job.bounds.memory.0 >= MEMORY.0 * MARGIN as u64;
        let has_usual_env = (language.env.keys())
            .all(|it| language.definition.commands.env.contains(&format!("{it}=")));
        if self.most == 0 || !has_room || !language.has_default_build || !has_usual_env {
            return None;
        }
        let mut files = small_files(&job.folder)?;
        let words: Option<Vec<_>> = job.argv[1..].iter().map(|it| it.to_str()).collect();
        let request = (warm.request)(&words?, &files)?;
        files.retain(|name| language.owns(name));

        let new_pool = || Ok(Arc::default());
        let pool = self.pools.get(digest_of(toolchain), new_pool).ok()?;
        let (idle, taken) = pool.take(self.most)?;
        let mut compiler =
            idle.or_else(|| Compiler::start(warm, job.argv[0].as_ref(), toolchain, workshop).ok());
        let cannot_start = compiler.is_none();
        let compiled =
            (compiler.as_mut()).and_then(|it| it.compile(&request, &files, &job.folder).ok());
        pool.give_back(compiler.filter(|_| compiled.is_some()), taken, cannot_start);
        if compiled.is_none() {
            let products = job.folder.join(BUILD_FOLDER);
            let _ = fs::remove_dir_all(&products).and_then(|()| fs::create_dir(&products));
        }
        compiled
    }
}

impl Pool {
    /// An idle compiler, or else the right to start one.
    fn take(&self, most: usize) -> Option<(Option<Compiler>, Instant)> {
        let mut state = self.state.lock();
        while state.taken.len() >= most {
            let hope = *state.taken.last()? + STUCK;
            if Instant::now() >= hope {
                return None;
            }
            self.freed.wait_until(&mut state, hope);
        }
        if state.cannot_start {
            return None;
        }
        let now = Instant::now();
        state.taken.push(now);
        Some((state.idle.pop(), now))
    }

    fn give_back(&self, compiler: Option<Compiler>, taken: Instant, cannot_start: bool) {
        let mut state = self.state.lock();
        if let Some(at) = state.taken.iter().position(|it| *it == taken) {
            state.taken.remove(at);
        }
        state.idle.extend(compiler);
        state.cannot_start |= cannot_start;
        self.freed.notify_all();
    }
}

impl Compiler {
    fn start(
        warm: &WarmCompiler,
        plain: &Path,
        toolchain: &Toolchain,
        workshop: &BuildContext<'_>,
    ) -> Result<Self> {
        let (source, launcher) = (workshop.sandbox.new_folder()?, workshop.sandbox.launcher()?);
        launcher.empty_folder()?;
        fs::write(source.join(warm.file), warm.text)?;
        let bounds = Bounds {
            stack: workshop.bounds.stack,
            disk: DISK,
            files: FILES,
            ..Bounds::new(LIFE, MEMORY, Bytes::mib(1024))
        };
        let values = [("source", vec![source.display().to_string()])];
        let command = crate::languages::words(warm.command);
        let mut job = toolchain.build_job(&command, &values, launcher.folder(), bounds)?;
        // The one on the PATH may be of another release.
        if command.first() != toolchain.language.build.first() {
            job.argv[0] = plain.canonicalize()?.with_file_name(&command[0]).into();
        }
        job.read.push(source.to_path_buf());
        let mut service = Service::start(launcher, &job)?;
        let (status, said) = service.ask(b"", PATIENCE * MARGIN)?;
        ensure!(status == b"0\n" && said.head.is_empty(), "it complains");
        Ok(Self {
            service,
            _source: source,
        })
    }

    /// Builds `sources`, which lie in `folder`, and puts the products there.
    fn compile(&mut self, request: &str, sources: &[String], folder: &Path) -> Result<Compiled> {
        let own = self.service.launcher().folder().to_owned();
        fs::create_dir(own.join(BUILD_FOLDER))?;
        for name in sources {
            copy(&folder.join(name), &own.join(name))?;
        }
        let (status, said) = self.service.ask(request.as_bytes(), PATIENCE)?;
        let (succeeded, text) = (status == b"0\n", String::from_utf8_lossy(&said.head));
        ensure!(
            (succeeded || status == b"1\n")
                && said.size.0 == said.head.len() as u64
                && machine_fault(&text).is_none()
                && !text.contains(&*own.to_string_lossy()),
            "it did not end as usual"
        );
        let all = small_files(&own).context("it made too much")?;
        for name in all.iter().filter(|it| it.starts_with(BUILD_FOLDER)) {
            let mut product = open_left_file(&own, name).context("a product is gone")?;
            io::copy(&mut product, &mut create(&folder.join(name))?)?;
        }
        self.service.launcher().empty_folder()?;
        Ok(Compiled {
            output: said.head,
            succeeded,
            stopped: None,
        })
    }
}

/// The files below `folder`, unless they are too many or too large.
fn small_files(folder: &Path) -> Option<Vec<String>> {
    let files = files_below(folder, "");
    let sizes = files.iter().flat_map(|it| folder.join(it).metadata());
    let size: u64 = sizes.map(|it| it.len()).sum();
    (files.len() < FILES as usize && size < DISK.0).then_some(files)
}
