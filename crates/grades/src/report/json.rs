//! `report.json`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use model::{REPORT_SCHEMA, Report};
use serde::{Deserialize, Serialize};
use serde_json::ser::{Formatter, Serializer};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // A writer of a known type lets serde's many tiny writes be inlined.
    let mut out = BufWriter::with_capacity(64 << 10, out);
    let lines = LinePerItem { depth: 0 };
    report.serialize(&mut Serializer::with_formatter(&mut out, lines))?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Reads a `report.json` of this version's schema.
pub fn read_json(path: &Path) -> Result<Report> {
    #[derive(Deserialize)]
    struct SchemaOnly {
        schema: u32,
    }

    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let broken = || format!("{name} is not a whole report of autograde's; write it again");
    let SchemaOnly { schema } = serde_json::from_slice(&bytes).with_context(broken)?;
    ensure!(
        schema == REPORT_SCHEMA,
        "{name} has schema {schema}, and this autograde reads schema {REPORT_SCHEMA}; use the version that wrote it"
    );
    serde_json::from_slice(&bytes).with_context(broken)
}

/// A line per case: fit for `grep` and `diff`, at a fraction of the size of indented JSON.
struct LinePerItem {
    /// How many arrays are open.
    depth: usize,
}

impl Formatter for LinePerItem {
    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        out.write_all(b"[")
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if !first {
            out.write_all(b",")?;
        }
        match self.depth {
            1 => out.write_all(b"\n  "),
            2 => out.write_all(b"\n    "),
            _ => Ok(()),
        }
    }
}
