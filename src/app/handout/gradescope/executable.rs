//! Finds an executable that starts on Gradescope's default image, Ubuntu 22.04 on x86-64.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectSection};

/// The N of that image's glibc 2.N.
const NEWEST_GLIBC: u32 = 35;
const LOADER: &[u8] = b"/lib64/ld-linux-x86-64.so.2\0";

/// The content of `named`, else of the running executable.
pub fn for_gradescope(named: Option<&Path>) -> Result<Vec<u8>> {
    let path = named.map_or_else(env::current_exe, |it| Ok(it.to_owned()))?;
    let content = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    if let Some(obstacle) = obstacle(&content) {
        bail!(
            "{} would not start on Gradescope, as it {obstacle}; pass `--executable autograde-x86_64-linux`, which is among the release files of version {}",
            path.display(),
            env!("CARGO_PKG_VERSION")
        );
    }
    Ok(content)
}

fn obstacle(content: &[u8]) -> Option<String> {
    let file = ElfFile64::<Endianness>::parse(content).ok();
    let Some(file) = file.filter(|it| it.architecture() == Architecture::X86_64) else {
        return Some("is not built for Linux on x86-64".to_owned());
    };
    let section = |name| file.section_by_name(name)?.data().ok();
    if section(".interp").is_some_and(|it| it != LOADER) {
        return Some("needs a loader that Ubuntu lacks".to_owned());
    }
    let names = section(".dynstr")?.split(|&it| it == 0);
    let versions = names.filter_map(|name| {
        let rest = str::from_utf8(name).ok()?.strip_prefix("GLIBC_2.")?;
        rest.split('.').next()?.parse::<u32>().ok()
    });
    let needed = versions.max().filter(|&it| it > NEWEST_GLIBC)?;
    Some(format!(
        "needs glibc 2.{needed}, where Ubuntu 22.04 has 2.{NEWEST_GLIBC}"
    ))
}
