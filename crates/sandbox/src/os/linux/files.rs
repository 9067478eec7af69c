//! Decides the calls on files.
//!
//! One that Landlock checks goes ahead, perhaps with another path. One that it does not check is
//! never passed, as another thread could change the path: the launcher makes it, on a pinned file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::io::Errno;
use rustix::path::Arg;

use super::caller::{Call, Caller};
use super::calls::{self, PathArgument, Use};
use super::detour::Argument;
use super::pinned::Pinned;
use super::request::{Decision, Located, Request};
use super::syscall::{chmod, syscall};
use super::tracee::Tracee;
use super::view::{View, tidy};

impl Request<'_, '_> {
    pub fn decide_paths(&mut self, arguments: &[PathArgument]) -> Result<Decision, Errno> {
        let (name, site) = (calls::name(self.call.number), &self.view.rules.site);
        if matches!(&*name, "chmod" | "chown" | "truncate" | "utimensat") {
            return self.change(&name, arguments.first().copied());
        }
        let mut paths = Vec::new();
        for (&argument, usage) in arguments.iter().zip(calls::uses_of(self.call)) {
            let may_skip = !site.is_proxied() || matches!(argument.usage, Use::Look | Use::Run);
            let given = self.task.read_path(self.call.args[argument.index]);
            let given = match given.and_then(|it| {
                if it.is_empty() {
                    Err(Errno::NOENT)
                } else {
                    Ok(it)
                }
            }) {
                // The kernel has its own answer for a bad address, or for no path.
                Err(_) if may_skip => continue,
                given => given?,
            };
            // Shells ask in this way whether there is a terminal.
            let is_question = argument.usage == Use::Open
                && given == b"/dev/tty"
                && self.call.args[argument.index + 1] as i32 & libc::O_NONBLOCK != 0;
            let found = match is_question || usage == Use::Point && !given.starts_with(b"/") {
                true => Located {
                    given: OsStr::from_bytes(&given).into(),
                    moved: None,
                },
                false => self.locate(self.folder_of(&argument), &given, usage)?,
            };
            paths.push((argument, found));
        }
        if site.is_proxied()
            && let Some(decision) = self.by_proxy(&paths)?
        {
            return Ok(decision);
        } else if !site.is_traced() {
            return Ok(Decision::Pass);
        }
        let folder = |it: &Located| it.path().parent().map(tidy);
        let changes_folder = matches!(&paths[..], [from, to] if folder(&from.1) != folder(&to.1))
            && name != "symlink";
        if changes_folder && !self.view.rules.allows_moves() {
            (self.denials).note(self.call.number, "from one folder into another");
        }
        let changes = Vec::from_iter(paths.iter().filter_map(|(argument, found)| {
            let bytes = [found.moved.as_ref()?.as_os_str().as_bytes(), b"\0"].concat();
            Some((argument.index, Argument::Bytes(bytes)))
        }));
        Ok(match changes.is_empty() && name != "readlink" {
            true => Decision::Pass,
            false => Decision::Follow(changes),
        })
    }

    fn folder_of(&self, argument: &PathArgument) -> i32 {
        match argument.has_folder {
            true => self.call.args[argument.index - 1] as i32,
            false => libc::AT_FDCWD,
        }
    }

    /// With no `argument`, the call's first is a descriptor.
    pub fn change(
        &mut self,
        name: &str,
        argument: Option<PathArgument>,
    ) -> Result<Decision, Errno> {
        let (number, args) = (self.call.number, self.call.args);
        let index = argument.map_or(0, |it| it.index);
        let (value, next) = (args[index + 1], args[index + 2]);
        let folder = argument.map_or(args[0] as i32, |it| self.folder_of(&it));
        let given = match argument {
            Some(_) if args[index] != 0 => self.task.read_path(args[index])?,
            _ => Vec::new(),
        };
        let file = if given.is_empty() {
            self.pin_own(&self.link_to(folder), true)
        } else {
            let keeps_link = name == "utimensat" && next as i32 & libc::AT_SYMLINK_NOFOLLOW != 0;
            let found = self.locate(folder, &given, Use::Change)?;
            if self
                .view
                .rules
                .writable()
                .iter()
                .any(|top| tidy(found.path()) == *top)
            {
                self.denials.note(number, "its working folder");
            }
            self.pin_own(found.path(), !keeps_link)
        };
        if given.is_empty() && matches!(file, Err(Errno::PERM)) {
            self.denials.note(number, "an open file");
        }
        let (file, (user, group)) = (file?, self.view.rules.site.ids);
        let keeps = |id: u64, own: u32| [own, u32::MAX].contains(&(id as u32));
        Ok(Decision::Answer(match name {
            "chmod" => chmod(&file.path(), value as u32 & 0o777),
            "truncate" => truncate(&file, value),
            "utimensat" => set_times(self.task, &file, value),
            _ if keeps(value, user) && keeps(next, group) => Ok(0),
            _ => Err(Errno::PERM),
        }))
    }
}

/// Puts the name that the run knows into the answer of `getcwd` or `readlink`.
pub fn rename_in_answer(task: Tracee, call: &Call, length: i64, view: &View<'_>) -> Option<()> {
    let (address, end) = match calls::paths_of(call.number) {
        Some([path]) if calls::name(call.number) == "readlink" => (call.args[path.index + 1], 0),
        _ if call.number == libc::SYS_getcwd => (call.args[0], 1),
        _ => return None,
    };
    let length = usize::try_from(length).ok()?.checked_sub(end)?;
    let answer = task.read(address, length).ok()?;
    let seen = view.as_seen(Path::new(OsStr::from_bytes(&answer)))?;
    let seen = [seen.as_os_str().as_bytes(), &b"\0"[..end]].concat();
    // A caller of `readlink` may count on the zeroes that it put there.
    let mut padded = seen.clone();
    padded.resize(length + end, 0);
    (seen.len() <= padded.len()).then(|| task.write(address, &padded).ok())??;
    task.set_result(seen.len() as i64).ok()
}

fn truncate(file: &Pinned, length: u64) -> Result<usize, Errno> {
    file.path().into_with_c_str(|path| {
        let args = [path.as_ptr() as usize, length as usize];
        // SAFETY: the path is a C string that outlives the call.
        unsafe { syscall(libc::SYS_truncate, args) }
    })
}

fn set_times(task: &dyn Caller, file: &Pinned, address: u64) -> Result<usize, Errno> {
    let times = (address != 0)
        .then(|| task.read(address, size_of::<[libc::timespec; 2]>()))
        .transpose()?;
    file.path().into_with_c_str(|path| {
        let (path, times) = (
            path.as_ptr() as usize,
            times.as_ref().map_or(0, |it| it.as_ptr() as usize),
        );
        // SAFETY: the path is a C string, and any times are two `timespec`s.
        unsafe {
            syscall(
                libc::SYS_utimensat,
                [libc::AT_FDCWD as usize, path, times, 0],
            )
        }
    })
}
