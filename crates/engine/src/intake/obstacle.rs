//! Why an upload cannot be read, in words that name the fix.

use std::fmt::Display;
use std::io;
use std::path::Path;

use model::Obstacle;
use rustix::io::Errno;

pub(super) fn damaged(cause: impl Display) -> Obstacle {
    Obstacle::upload(format!(
        "it is damaged or cut short ({cause}); pack and hand it in again"
    ))
}

pub(super) fn encrypted() -> Obstacle {
    Obstacle::upload("it is encrypted; pack it again without a password")
}

pub(super) fn unsupported(what: impl Display) -> Obstacle {
    Obstacle::upload(format!(
        "it is packed in a way that cannot be opened ({what}); pack it again as one plain zip"
    ))
}

pub(super) fn too_large(limit: impl Display) -> Obstacle {
    Obstacle::upload(format!(
        "it holds more than {limit}; leave out what is not needed"
    ))
}

pub(super) fn stray_link(link: &str) -> Obstacle {
    Obstacle::upload(format!(
        "{link} is a link to something outside the upload; put the real thing in its place"
    ))
}

/// An error from the operating system is the grader's fault. One from a decoder, which has no
/// `errno`, is the upload's.
pub(super) fn reading(error: io::Error) -> Obstacle {
    match Errno::from_io_error(&error) {
        Some(Errno::ACCESS) => Obstacle::upload("it may not be read; give it read permission"),
        // A damaged offset makes a seek fail with EINVAL.
        None | Some(Errno::INVAL) => damaged(error),
        Some(_) => Obstacle::Fault(format!("cannot read the upload: {error}")),
    }
}

pub(super) fn writing(name: &str, path: &Path, error: io::Error) -> Obstacle {
    match Errno::from_io_error(&error) {
        Some(Errno::EXIST | Errno::ISDIR | Errno::NOTDIR) => Obstacle::upload(format!(
            "a file and a folder share a name in {name}, or two names differ only in letter case; rename one of them"
        )),
        Some(Errno::NAMETOOLONG | Errno::ILSEQ) => {
            Obstacle::upload(format!("{name} cannot be a file's name here; rename it"))
        }
        _ => Obstacle::Fault(format!(
            "cannot write {}; check that its disk has room and is writable: {error}",
            path.display()
        )),
    }
}
