//! Reads a source file as code, whether or not it is a notebook.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{CellStarts, Notebook, NotebookError, is_notebook};
use crate::Bytes;
use crate::log::OrLog;

/// Gives a notebook's listing, and any other file's bytes. A notebook is parsed on first use, and
/// once for all clones.
#[derive(Clone, Debug)]
pub struct CodeReader {
    path: PathBuf,
    is_notebook: bool,
    parsed: Arc<OnceLock<Parsed>>,
}

#[derive(Debug)]
struct Parsed {
    notebook: Result<Notebook, NotebookError>,
    /// Empty if the notebook is damaged.
    listing: String,
}

impl CodeReader {
    pub fn new(name: &str, path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            is_notebook: is_notebook(name),
            parsed: Arc::default(),
        }
    }

    /// None for any other file.
    pub fn notebook(&self) -> Option<Result<&Notebook, &NotebookError>> {
        Some(self.parsed()?.notebook.as_ref())
    }

    /// None unless the file is a notebook that can be read.
    pub fn cell_starts(&self) -> Option<CellStarts> {
        Some(self.notebook()?.ok()?.cell_starts())
    }

    pub fn size(&self) -> io::Result<Bytes> {
        Ok(Bytes(match self.parsed() {
            Some(parsed) => parsed.listing.len() as u64,
            None => self.path.metadata()?.len(),
        }))
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self.parsed() {
            Some(parsed) => Box::new(parsed.listing.as_bytes()),
            None => Box::new(File::open(&self.path)?),
        })
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn parsed(&self) -> Option<&Parsed> {
        self.is_notebook
            .then(|| self.parsed.get_or_init(|| Parsed::read(&self.path)))
    }
}

impl Parsed {
    fn read(path: &Path) -> Self {
        let notebook = Notebook::read(path);
        let listing = notebook.as_ref().or_log("read a notebook");
        Self {
            listing: listing.map(Notebook::listing).unwrap_or_default(),
            notebook,
        }
    }
}
