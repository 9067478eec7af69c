//! Leads the user's browser to the desk.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, io, thread};

use anyhow::{Context, Result};
use maud::{DOCTYPE, html};
use tempfile::TempDir;

/// Anybody can read a command line, so the browser gets a private file that holds the address.
/// The file lasts as long as the result.
pub fn open(address: &str) -> Result<TempDir> {
    let opener = find_opener().context("there is no browser")?;
    let folder = private_folder()?;
    let page = html! {
        (DOCTYPE)
        meta http-equiv="refresh" content={ "0;url=" (address) };
        a href=(address) { "The marking desk" }
    };
    let path = folder.path().join("desk.html");
    fs::write(&path, page.into_string())?;

    tracing::debug!(opener = %opener.display(), "starting the browser");
    let mut child = Command::new(opener)
        .arg(path)
        // It gets a process group of its own, so that Ctrl-C closes the desk and not the browser.
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    thread::Builder::new().spawn(move || child.wait())?;
    Ok(folder)
}

/// The first program of `$BROWSER` that exists, or else the system's usual one.
fn find_opener() -> Option<PathBuf> {
    let is_set = |name: &str| env::var_os(name).is_some_and(|value| !value.is_empty());
    let chosen = env::var("BROWSER").unwrap_or_default();
    let mut names: Vec<&str> = chosen.split(':').collect();
    if cfg!(target_os = "macos") {
        names.push("open");
    }
    if is_set("WSL_DISTRO_NAME") {
        names.push("wslview");
    }
    // With no display it would start a browser for the terminal, which runs no scripts.
    if is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") {
        names.push("xdg-open");
    }
    names.into_iter().find_map(|name| which::which(name).ok())
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("autograde-desk-");
    builder.permissions(Permissions::from_mode(0o700));
    match env::home_dir() {
        // A browser from a snap has a /tmp of its own, and reads no hidden folder.
        Some(home) if home.join("snap").is_dir() => builder.tempdir_in(home),
        _ => builder.tempdir(),
    }
}
