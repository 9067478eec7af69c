//! Leads the user's browser to the desk.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, thread};

use anyhow::{Context, Result};
use maud::{DOCTYPE, html};
use tempfile::TempDir;

/// Anybody can read a command line, so the browser gets a private file that holds the address.
/// The file lasts as long as the result.
pub fn open(address: &str) -> Result<TempDir> {
    let is_set = |name: &str| env::var_os(name).is_some_and(|it| !it.is_empty());
    let chosen = env::var("BROWSER").unwrap_or_default();
    let usual = [
        ("open", cfg!(target_os = "macos")),
        ("wslview", is_set("WSL_DISTRO_NAME")),
        // With no display it would start a browser for the terminal, which runs no scripts.
        ("xdg-open", is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")),
    ];
    let usual = usual.into_iter().filter(|it| it.1).map(|it| it.0);
    let mut openers = chosen.split(':').chain(usual);
    let opener = (openers.find_map(|it| which::which(it).ok())).context("there is no browser")?;

    let mut builder = tempfile::Builder::new();
    builder.prefix("autograde-desk-");
    builder.permissions(Permissions::from_mode(0o700));
    // A browser from a snap has a /tmp of its own, and reads no hidden folder.
    let snaps = env::home_dir().map(|it| it.join("snap"));
    let folder = match snaps.filter(|it| it.is_dir()).and(env::home_dir()) {
        Some(home) => builder.tempdir_in(home),
        None => builder.tempdir(),
    }?;
    let page = html! {
        (DOCTYPE)
        meta http-equiv="refresh" content={ "0;url=" (address) };
        a href=(address) { "The marking desk" }
    };
    let path = folder.path().join("desk.html");
    fs::write(&path, page.0)?;
    let mut command = Command::new(opener);
    // In a group of its own, so that Ctrl-C closes the desk and not the browser.
    command.arg(path).process_group(0).stdin(Stdio::null());
    let mut child = (command.stdout(Stdio::null()).stderr(Stdio::null())).spawn()?;
    thread::Builder::new().spawn(move || child.wait())?;
    Ok(folder)
}
