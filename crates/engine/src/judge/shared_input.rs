//! Standard inputs. Programs that run on one large input at once share one copy of it.

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Weak};

use model::text::{Source, TextFile};
use parking_lot::Mutex;
use sandbox::{reopen, sealed_input};

/// It is made when it is first opened.
type SealedCopy = Mutex<Option<OwnedFd>>;

#[derive(Default)]
pub struct Inputs(Mutex<HashMap<TextFile, Weak<SealedCopy>>>);

/// The copy lives as long as one of these.
pub struct Input<'a> {
    file: &'a TextFile,
    copy: Arc<SealedCopy>,
}

impl Inputs {
    pub fn share<'a>(&self, file: &'a TextFile) -> Input<'a> {
        let mut copies = self.0.lock();
        copies.retain(|_, copy| copy.strong_count() > 0);
        let known = copies.entry(file.clone()).or_default();
        let copy = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&copy);
        Input { file, copy }
    }
}

impl Input<'_> {
    /// From its start, whatever others have read.
    pub fn open(&self) -> io::Result<OwnedFd> {
        match &mut *self.copy.lock() {
            Some(copy) => reopen(copy),
            none => none
                .insert(sealed_input(&mut self.file.open()?)?)
                .try_clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn runs_at_once_read_one_copy_each_from_its_start() {
        let (inputs, text) = (
            Inputs::default(),
            TextFile {
                inline: Some("1 2".into()),
                ..TextFile::new("x".into(), true)
            },
        );
        let held = [inputs.share(&text), inputs.share(&text)];
        let files = held.each_ref().map(|it| File::from(it.open().unwrap()));
        let [one, other] = files.each_ref().map(|it| it.metadata().unwrap().ino());
        assert_eq!(one, other);
        assert_eq!(files.map(|it| io::read_to_string(it).unwrap()), ["1 2"; 2]);
        drop(held);
        assert!(inputs.0.lock().values().all(|it| it.strong_count() == 0));
    }
}
