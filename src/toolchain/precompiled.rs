//! Makes C++ builds quicker, with a precompiled header and a faster linker.
//!
//! A header is used only where each source begins by including it, so that nothing can differ.
//! A quick build that fails is repeated the plain way, and only that one counts.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::build::Builder;
use super::locate::Toolchain;
use super::outline::pattern;
use super::plan::{Plan, Project, Recipe};
use crate::sandbox::{Job, Launcher, remove_tree};

const HEADER_FILE: &str = "precompiled.h";
/// The larger first.
const WORTH_PRECOMPILING: [&str; 2] = ["bits/stdc++.h", "iostream"];
/// Precompiling costs about as much as this many builds save.
const BUILDS_BEFORE_IT_PAYS: u32 = 3;

pub struct Headers {
    eager: bool,
    /// None while a header is being built, and if that failed.
    built: Mutex<HashMap<&'static str, Option<PathBuf>>>,
}

impl Headers {
    pub fn new(eager: bool) -> Self {
        Self {
            eager,
            built: Mutex::default(),
        }
    }
}

/// The header that `text` includes before anything but comments and other standard headers.
fn leading_header(text: &str) -> Option<&'static str> {
    let lead = pattern!(
        r"^(?:\s|//[^\\\n]*\n|/\*[^*\\]*\*+(?:[^/*\\][^*\\]*\*+)*/|#[ \t]*include[ \t]*<(?:[a-z_]+|bits/stdc\+\+\.h|(?:std(?:io|lib|int|def|bool)|string|math|ctype|time|limits|float|assert)\.h)>)*"
    );
    let lead = lead.find(text)?.as_str();
    let code = pattern!(r"//.*|/\*(?s:.*?)\*/").replace_all(lead, "");
    WORTH_PRECOMPILING
        .into_iter()
        .find(|header| code.contains(&format!("<{header}>")))
}

/// The header that suits all of a recipe's files.
fn header_for(plan: &Plan, project: &Project, recipe: &Recipe) -> Option<&'static str> {
    // With such a flag, a standard name could mean another file, or something comes first.
    let flags = &project.toolchain.language.flags;
    if flags
        .iter()
        .any(|flag| flag.starts_with("-I") || flag.starts_with("-i"))
        || recipe.arguments.iter().any(|word| word == "-xc")
    {
        return None;
    }
    let files = plan
        .files
        .iter()
        .filter(|file| recipe.files.contains(&file.name));
    let mut headers = files.map(|file| leading_header(&file.text().ok()?));
    let first = headers.next()??;
    headers.all(|header| header == Some(first)).then_some(first)
}

impl Builder<'_> {
    /// The same build, but quicker, where that is possible.
    pub(super) fn quicken(
        &self,
        job: &Job,
        plan: &Plan,
        project: &Project,
        recipe: &Recipe,
        launcher: &mut Launcher,
    ) -> Option<Job> {
        let language = &project.toolchain.language;
        if language.name != "cpp"
            || !language.is_stock
            || recipe
                .arguments
                .iter()
                .any(|word| word.starts_with("-fsanitize"))
        {
            return None;
        }
        let mut quick = job.clone();
        let has_gold = Path::new(&job.argv[0]).with_file_name("ld.gold").exists();
        if has_gold
            && !language
                .flags
                .iter()
                .any(|flag| flag.starts_with("-fuse-ld"))
        {
            quick.argv.push("-fuse-ld=gold".into());
        }
        let header = header_for(plan, project, recipe);
        if let Some(folder) =
            header.and_then(|header| self.precompiled(header, &project.toolchain, launcher))
        {
            quick
                .argv
                .extend(["-include".into(), folder.join(HEADER_FILE).into()]);
            quick.read.push(folder);
        }
        (quick.argv != job.argv).then_some(quick)
    }

    /// The folder of a header. While another worker builds it, this one goes on without.
    fn precompiled(
        &self,
        header: &'static str,
        toolchain: &Toolchain,
        launcher: &mut Launcher,
    ) -> Option<PathBuf> {
        let lock = || {
            self.headers
                .built
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let key = self.key(&[b"header", toolchain.identity.as_bytes(), header.as_bytes()]);
        let cached = || self.cache.get::<()>(&key, None).map(|((), folder)| folder);
        {
            let mut built = lock();
            if let Some(known) = built.get(header) {
                return known.clone();
            }
            let folder = cached();
            if folder.is_none()
                && !self.headers.eager
                && self.count_demand(&key) < BUILDS_BEFORE_IT_PAYS
            {
                return None;
            }
            built.insert(header, folder.clone());
            if folder.is_some() {
                return folder;
            }
        }
        self.precompile(header, toolchain, &key, launcher).ok()?;
        let folder = cached();
        lock().insert(header, folder.clone());
        folder
    }

    fn count_demand(&self, header_key: &blake3::Hash) -> u32 {
        let key = self.key(&[b"demand", header_key.as_bytes()]);
        let count = self
            .cache
            .get::<u32>(&key, None)
            .map_or(0, |(count, _)| count)
            + 1;
        self.cache.put(&key, &count, Path::new(""), &[]);
        count
    }

    fn precompile(
        &self,
        header: &str,
        toolchain: &Toolchain,
        key: &blake3::Hash,
        launcher: &mut Launcher,
    ) -> Result<()> {
        let folder = self.sandbox.new_folder()?;
        fs::write(folder.join(HEADER_FILE), format!("#include <{header}>\n"))?;
        let product = format!("{HEADER_FILE}.gch");
        let command = [
            "g++",
            "{flags}",
            "-pthread",
            "-xc++-header",
            HEADER_FILE,
            "-o",
            &product,
        ]
        .map(str::to_owned);
        let job = toolchain.job(
            &command,
            &[("flags", toolchain.language.flags.clone())],
            &folder,
            self.roomy_bounds(),
        );
        if self.attempt(&job, launcher)?.succeeded {
            self.cache
                .put(key, &(), &folder, &[HEADER_FILE.to_owned(), product]);
        }
        remove_tree(&folder).context("cannot remove a build folder")
    }
}

#[cfg(test)]
mod tests {
    use super::leading_header;

    #[test]
    fn only_a_header_with_nothing_before_it_counts() {
        let header = leading_header(
            "// me\n/* a * b */\n#include <cstdio>\n#include<iostream>\nint x;\n#include <bits/stdc++.h>",
        );
        assert_eq!(header, Some("iostream"));
        for before in [
            "#define int long\n",
            "#pragma GCC optimize(3)\n",
            "#include \"a.h\"\n",
            "int x;\n",
            "// \\\n",
            "// ",
            "#if 0\n",
        ] {
            assert_eq!(
                leading_header(&format!("{before}#include <bits/stdc++.h>\n")),
                None,
                "{before}"
            );
        }
    }
}
