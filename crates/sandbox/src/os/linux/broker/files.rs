//! Decides the calls on files.
//!
//! One that Landlock checks goes ahead, perhaps with another path. One that it does not check never
//! does, as another thread could change the path: the launcher makes it, on a pinned file.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::io::Errno;

use super::decision::{Argument, Decision};
use super::stopped_call::{Resolved, StoppedCall};
use super::view::normalize;
use crate::os::linux::pinned::Pinned;
use crate::os::linux::syscall::{self, FileTimes};
use crate::policy::linux::path_calls::{Attribute, FileOp, PathArgument, PathCall, PathUse};

const PERMISSION_BITS: u32 = 0o777;

impl StoppedCall<'_, '_> {
    pub fn decide_paths(&mut self, path_call: &PathCall) -> Result<Decision, Errno> {
        if let FileOp::Set(attribute) = path_call.op {
            return self.set_by_path(attribute, path_call.first_path());
        }
        let mut paths = Vec::new();
        for &argument in path_call.paths {
            if let Some(resolved) = self.resolve_argument(argument)? {
                paths.push((argument, resolved));
            }
        }
        if self.policy().is_proxied()
            && let Some(decision) = self.by_proxy(path_call.op, &paths)?
        {
            return Ok(decision);
        }
        if !self.policy().is_traced() {
            return Ok(Decision::Continue);
        }
        if let [(_, from), (_, to)] = &paths[..]
            && path_call.op != FileOp::Symlink
            && !self.policy().allows_moves()
            && from.path().parent().map(normalize) != to.path().parent().map(normalize)
        {
            self.note_denial("from one folder into another");
        }
        let mut changes = Vec::new();
        for (argument, resolved) in &paths {
            if let Some(target) = &resolved.redirected {
                let c_string = [target.as_os_str().as_bytes(), b"\0"].concat();
                changes.push((argument.index, Argument::Bytes(c_string)));
            }
        }
        // The result of `readlink` may be a redirected path, which the tracer must rename.
        if changes.is_empty() && path_call.op != FileOp::Readlink {
            return Ok(Decision::Continue);
        }
        Ok(Decision::Rewrite(changes))
    }

    /// None for a bad address or an empty path, where the kernel may give its own answer.
    fn resolve_argument(&mut self, argument: PathArgument) -> Result<Option<Resolved>, Errno> {
        let may_go_ahead = !self.policy().is_proxied()
            || matches!(argument.usage, PathUse::Inspect | PathUse::Execute);
        let given = match self.caller.read_path(self.call.args[argument.index]) {
            Ok(path) if !path.is_empty() => path,
            _ if may_go_ahead => return Ok(None),
            Ok(_) => return Err(Errno::NOENT),
            Err(error) => return Err(error),
        };
        let usage = self.call.use_of(argument);
        // Shells ask in this way whether there is a terminal, so that is no denial.
        let asks_for_terminal = argument.usage == PathUse::Open
            && given == b"/dev/tty"
            && self.call.int(argument.index + 1) & libc::O_NONBLOCK != 0;
        let is_relative_link = usage == PathUse::LinkTarget && !given.starts_with(b"/");
        if asks_for_terminal || is_relative_link {
            return Ok(Some(Resolved {
                given: OsStr::from_bytes(&given).into(),
                redirected: None,
            }));
        }
        self.resolve(self.call.folder_of(argument), &given, usage)
            .map(Some)
    }

    /// For `fchmod` and `fchown`.
    pub fn set_on_open_file(&mut self, attribute: Attribute) -> Result<Decision, Errno> {
        let file = self.pin_own_descriptor(self.call.int(0))?;
        self.set(attribute, &file, 1)
    }

    fn set_by_path(
        &mut self,
        attribute: Attribute,
        argument: PathArgument,
    ) -> Result<Decision, Errno> {
        let folder = self.call.folder_of(argument);
        let given = match self.call.args[argument.index] {
            0 => Vec::new(),
            address => self.caller.read_path(address)?,
        };
        // With no path, the call is on the descriptor itself.
        if given.is_empty() {
            let file = self.pin_own_descriptor(folder)?;
            return self.set(attribute, &file, argument.index + 1);
        }
        let resolved = self.resolve(folder, &given, PathUse::Modify)?;
        if self
            .view
            .rules
            .own_folders()
            .contains(&&*normalize(resolved.path()))
        {
            self.note_denial("its working folder");
        }
        let keeps_link = attribute == Attribute::Times
            && self.call.int(argument.index + 2) & libc::AT_SYMLINK_NOFOLLOW != 0;
        let file = self.pin_own(resolved.path(), !keeps_link)?;
        self.set(attribute, &file, argument.index + 1)
    }

    fn pin_own_descriptor(&mut self, descriptor: i32) -> Result<Pinned, Errno> {
        let file = self.pin_own(&self.link_to(descriptor), true);
        if matches!(file, Err(Errno::PERM)) {
            self.note_denial("an open file");
        }
        file
    }

    /// The new value starts at the call's argument `index`.
    fn set(&self, attribute: Attribute, file: &Pinned, index: usize) -> Result<Decision, Errno> {
        let value = self.call.args[index];
        let result = match attribute {
            Attribute::Mode => syscall::chmod(&file.path(), value as u32 & PERMISSION_BITS),
            Attribute::Size => syscall::truncate(&file.path(), value),
            Attribute::Times if value == 0 => syscall::set_times(&file.path(), None),
            Attribute::Times => {
                let times = self.caller.read(value, size_of::<FileTimes>())?;
                let times = FileTimes::try_from(times).map_err(|_| Errno::FAULT)?;
                syscall::set_times(&file.path(), Some(&times))
            }
            // It succeeds only where it would change nothing.
            Attribute::Owner => {
                let own = &self.view.rules.confinement;
                let keeps = |wanted: u64, id: u32| [id, u32::MAX].contains(&(wanted as u32));
                if keeps(value, own.user) && keeps(self.call.args[index + 1], own.group) {
                    Ok(0)
                } else {
                    Err(Errno::PERM)
                }
            }
        };
        Ok(Decision::Return(result))
    }
}
