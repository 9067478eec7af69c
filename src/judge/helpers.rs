//! Private copies of programs, and the staff's own: checkers, interactors, generators, validators.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};

use super::{Bench, Judge};
use crate::assignment::{HelperProgram, ProgramChoice};
use crate::intake::{Gathered, IsPrivate, Upload, gather};
use crate::model::{Bytes, Obstacle};
use crate::sandbox::{Bounds, Ending, Job, Launcher, Run, remove_tree, sealed_input};
use crate::text::{Source, decoded, excerpt};
use crate::toolchain::{Program, Sources};

/// A tidy copy of somebody's files, which goes when this is dropped.
pub struct Files {
    pub gathered: Gathered,
    /// The one file that was named, if its companions were added.
    pub main: Option<String>,
    folder: PathBuf,
}

impl Drop for Files {
    fn drop(&mut self) {
        let _ = remove_tree(&self.folder);
    }
}

impl Files {
    pub fn sources<'a>(
        &'a self,
        main: Option<&'a str>,
        preferred_languages: &'a [String],
    ) -> Sources<'a> {
        let Gathered {
            root,
            files,
            wrapper,
            ..
        } = &self.gathered;
        Sources {
            root,
            files,
            wrapper,
            main: main.or(self.main.as_deref()),
            preferred_languages,
        }
    }
}

pub(super) struct Helper {
    program: Program,
    /// Of its files alone, so equal on every machine.
    pub files_digest: String,
    pub build_digest: blake3::Hash,
}

impl Judge<'_> {
    pub fn gather(
        &self,
        upload: &Upload,
        is_private: &IsPrivate<'_>,
        launcher: &mut Launcher,
    ) -> Result<Files, Obstacle> {
        let folder = self.sandbox.new_folder()?;
        let launcher = Mutex::new(launcher);
        let unpack = |archive: &Path, into: &Path, limits| {
            super::unpack::confined(
                archive,
                into,
                limits,
                &mut launcher.lock().unwrap_or_else(PoisonError::into_inner),
            )
        };
        let gathered = gather(upload, &folder, &unpack, is_private)
            .inspect_err(|_| drop(remove_tree(&folder)))?;
        Ok(Files {
            gathered,
            main: None,
            folder,
        })
    }

    /// Adds what a lone source file at `path` includes or imports from beside it.
    pub fn add_companions(
        &self,
        files: &mut Files,
        path: &Path,
        include_folders: &[&Path],
        is_private: &IsPrivate<'_>,
    ) -> Result<()> {
        let ([main], false) = (&files.gathered.files[..], files.gathered.from_archive) else {
            return Ok(());
        };
        let main = main.clone();
        let companions = self
            .builder
            .companions(&path.canonicalize()?, include_folders);
        for (name, source) in companions
            .into_iter()
            .filter(|(name, source)| *name != main && !is_private(source))
        {
            let copy = files.gathered.root.join(&name);
            fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
            std::io::copy(
                &mut decoded(fs::File::open(&source)?),
                &mut fs::File::create(&copy)?,
            )?;
            let digest = blake3::Hasher::new()
                .update(files.gathered.digest.as_bytes())
                .update_reader(fs::File::open(copy)?)?
                .finalize();
            files.gathered.digest = digest.to_hex().to_string();
            files.gathered.files.push(name);
            files.main = Some(main.clone());
        }
        Ok(())
    }

    pub(super) fn helper(&self, path: &Path, launcher: &mut Launcher) -> Result<Arc<Helper>> {
        self.helpers.get(path.to_owned(), || {
            let helper = self
                .build_helper(path, launcher)
                .with_context(|| format!("cannot build {}", path.display()))?;
            Ok(Arc::new(helper))
        })
    }

    fn build_helper(&self, path: &Path, launcher: &mut Launcher) -> Result<Helper> {
        let mut files = self.gather(&Upload::from_path(path)?, &|_| false, launcher)?;
        if path.is_file() {
            // `testlib.h` often lies a folder or two above the checkers.
            let above = path
                .ancestors()
                .skip(2)
                .take_while(|folder| folder.starts_with(&self.assignment.root));
            self.add_companions(&mut files, path, &above.collect::<Vec<_>>(), &|_| false)?;
        }
        let plan = self
            .builder
            .plan(&files.sources(None, &[]), &ProgramChoice::default())?;
        let built = self.builder.build(&plan, launcher)?;
        let Some(program) = built.program else {
            bail!(
                "mend these errors\n{}",
                built
                    .outcome
                    .report
                    .errors
                    .unwrap_or_default()
                    .text
                    .trim_end()
            );
        };
        Ok(Helper {
            program,
            files_digest: files.gathered.digest.clone(),
            build_digest: plan.digest,
        })
    }

    /// A job for one of the staff's programs, without its arguments.
    pub(super) fn helper_job(
        &self,
        helper: &HelperProgram,
        launcher: &mut Launcher,
    ) -> Result<Job> {
        let program = &self.helper(&helper.path, launcher)?.program;
        let limits = self.assignment.checker_limits;
        let bounds = Bounds::new(limits.time, limits.memory, limits.output);
        let memory = limits.memory + self.builder.baseline(program, limits.memory, launcher)?;
        program.place_data_files(launcher.folder(), &[])?;
        Ok(program.job(launcher.folder(), Bounds { memory, ..bounds }))
    }

    /// Runs a generator or an input validator. Returns what it printed, or why it failed.
    pub fn run_helper(
        &self,
        helper: &HelperProgram,
        more_args: &[String],
        input: &dyn Source,
        bench: &mut Bench<'_>,
    ) -> Result<Result<Vec<u8>, String>> {
        let launcher = bench.staff_launcher()?;
        let mut job = self.helper_job(helper, launcher)?;
        job.argv
            .extend(helper.args.iter().chain(more_args).map(Into::into));
        job.bounds.stdout = Bytes::mib(256);
        let mut printed = Vec::new();
        let Run { facts, stderr } =
            launcher.run(&job, sealed_input(&mut input.open()?)?, &mut printed)?;
        launcher.empty_folder()?;
        if facts.stop.is_none() && facts.ending == Ending::Exited(helper.success) {
            return Ok(Ok(printed));
        }
        let said = if stderr.tail.is_empty() {
            &printed
        } else {
            &stderr.tail
        };
        let last_line = said
            .trim_ascii_end()
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let last_line = excerpt(last_line, 1, 300).text;
        Ok(Err(format!(
            "{}{}{last_line}",
            facts.describe(&job.bounds),
            if last_line.is_empty() { "" } else { ": " }
        )))
    }
}
