//! A tidy, private copy of somebody's files.

use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::path::Path;

use anyhow::Result;
use model::text::{content_digest, decoded};
use model::{Obstacle, digest_of};
use parking_lot::Mutex;
use sandbox::{Launcher, Sandbox, Scratch};

use super::unpack;
use crate::intake::{Gathered, IsPrivate, Upload, gather};
use crate::languages::SourceFile;
use crate::toolchain::{Memo, Planner, Sources};

/// They go when this is dropped.
pub struct Files {
    gathered: Gathered,
    /// The one file that was named, if its companions were added.
    main: Option<String>,
    known: Memo<String, SourceFile>,
    _folder: Scratch,
}

impl Deref for Files {
    type Target = Gathered;
    fn deref(&self) -> &Gathered {
        &self.gathered
    }
}

impl Files {
    pub fn gather(
        upload: &Upload,
        is_private: &IsPrivate<'_>,
        sandbox: &Sandbox,
        launcher: &mut Launcher,
    ) -> Result<Self, Obstacle> {
        let (folder, launcher) = (sandbox.new_folder()?, Mutex::new(launcher));
        let unpack = |archive: &Path, into: &Path, limits| {
            unpack(archive, into, limits, &mut launcher.lock())
        };
        Ok(Self {
            gathered: gather(upload, &folder, &unpack, is_private)?,
            main: None,
            known: Memo::default(),
            _folder: folder,
        })
    }

    /// Adds what a lone source file at `path` includes or imports from beside it.
    pub(crate) fn add_companions(
        &mut self,
        path: &Path,
        include_folders: &[&Path],
        is_private: &IsPrivate<'_>,
        planner: &Planner,
    ) -> Result<()> {
        let ([main], false, true) = (&self.files[..], self.from_archive, path.is_file()) else {
            return Ok(());
        };
        let main = main.clone();
        for (name, source) in planner.local_dependencies(&path.canonicalize()?, include_folders) {
            if name != main && !is_private(&source) {
                let copy = self.root.join(&name);
                fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
                io::copy(
                    &mut decoded(File::open(&source)?),
                    &mut File::create(&copy)?,
                )?;
                self.gathered.digest =
                    digest_of((&self.digest, content_digest(&copy)?)).to_string();
                self.gathered.files.push(name);
                self.main = Some(main.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn file(&self, name: &str) -> Result<SourceFile> {
        self.sources(None, &[]).read(name)
    }

    pub fn sources<'a>(
        &'a self,
        main: Option<&'a str>,
        preferred_languages: &'a [String],
    ) -> Sources<'a> {
        Sources {
            root: &self.root,
            files: &self.files,
            wrapper: &self.wrapper,
            main: main.or(self.main.as_deref()),
            preferred_languages,
            known: Some(&self.known),
        }
    }
}
