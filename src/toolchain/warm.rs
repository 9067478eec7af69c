//! Spares each Go build from compiling the standard library, which Go has not shipped since 1.20.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::build::{BUILD_FOLDER, Builder, OUTPUT};
use super::compile::files_below;
use super::language::Layout;
use super::locate::Toolchain;
use crate::sandbox::{Launcher, remove_tree};

/// Where Go keeps compiled packages, below the home folder.
const GO_CACHE: &str = ".cache/go-build";
const USUAL_PACKAGES: &str = "bufio bytes container/heap container/list fmt io log math math/big math/bits os sort strconv strings";

impl Builder<'_> {
    /// Puts a copy of the compiled packages into a build's folder. Without one it only takes longer.
    pub(super) fn warm_up(&self, toolchain: &Toolchain, folder: &Path, launcher: &mut Launcher) {
        let language = &toolchain.language;
        if language.traits.layout != Layout::Go || !language.is_stock {
            return;
        }
        let key = self.key(&[b"packages", toolchain.identity.as_bytes()]);
        let _ = self
            .warmed
            .get(key, || match self.cache.get::<()>(&key, None) {
                Some(_) => Ok(()),
                None => self.compile_packages(toolchain, &key, launcher),
            });
        self.cache.get::<()>(&key, Some(folder));
    }

    fn compile_packages(
        &self,
        toolchain: &Toolchain,
        key: &blake3::Hash,
        launcher: &mut Launcher,
    ) -> Result<()> {
        let folder = self.sandbox.new_folder()?;
        let imports: String = USUAL_PACKAGES
            .split(' ')
            .map(|name| format!("import _ {name:?}\n"))
            .collect();
        fs::write(
            folder.join("main.go"),
            format!("package main\n{imports}func main() {{}}\n"),
        )?;
        fs::create_dir(folder.join(BUILD_FOLDER))?;
        let values = [
            ("flags", toolchain.language.flags.clone()),
            ("output", vec![OUTPUT.to_owned()]),
            ("sources", vec!["main.go".to_owned()]),
        ];
        let job = toolchain.job(
            &toolchain.language.build,
            &values,
            &folder,
            self.roomy_bounds(),
        );
        if self.attempt(&job, launcher)?.succeeded {
            self.cache
                .put(key, &(), &folder, &files_below(&folder, GO_CACHE));
        }
        Ok(remove_tree(&folder)?)
    }
}
