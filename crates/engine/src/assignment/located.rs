//! Gives the line to a fault that shows only once the settings have been read.

use std::path::Path;

use anyhow::{Error, anyhow};
use model::text::pattern;
use toml::de::{DeTable, DeValue};

use super::document::read;

/// A place in a settings file.
#[derive(Clone, Copy)]
pub enum SettingsTable<'a> {
    Top,
    /// The list, such as `suite`, and the table's name.
    Named(&'a str, &'a str),
}

impl SettingsTable<'_> {
    /// The line is that of the first of its keys that the fault names, or else its heading.
    pub fn locate(self, file: &Path, fault: impl Into<Error>) -> Error {
        let fault = fault.into();
        let line = self.line(file, &format!("{fault:#}"));
        let line = line.map_or_else(String::new, |it| format!(":{it}"));
        let table = match self {
            Self::Top => String::new(),
            Self::Named("group", name) => format!(": group {name:?}"),
            Self::Named(list, name) => format!(": [[{list}]] {name:?}"),
        };
        fault.context(format!("{}{line}{table}", file.display()))
    }

    pub(super) fn says(self, file: &Path, fault: &str) -> Error {
        self.locate(file, anyhow!("{fault}"))
    }

    fn line(self, file: &Path, fault: &str) -> Option<usize> {
        let text = read(file).ok()?;
        let top = DeTable::parse(&text).ok()?.into_inner();
        let (table, heading) = match self {
            Self::Top => (&top, None),
            // Of two with one name, the later is at fault.
            Self::Named(list, name) => {
                let mut tables = top.get(list)?.get_ref().as_array()?.iter().rev();
                tables.find_map(|it| {
                    let table = it.get_ref().as_table()?;
                    let own = DeValue::as_str(table.get("name")?.get_ref())?;
                    (own.trim() == name).then_some((table, Some(it.span())))
                })?
            }
        };
        let mut keys = pattern!(r"`(\w+)`").captures_iter(fault);
        let named = keys.find_map(|key| Some(table.get(&key[1])?.span()));
        Some(text.get(..named.or(heading)?.start)?.split('\n').count())
    }
}
