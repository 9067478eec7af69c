//! Finds the line of an error that shows only after the settings have been read.

use std::ops::Range;
use std::path::Path;

use anyhow::Error;
use model::text::pattern;
use toml::de::{DeTable, DeValue};

use super::document::read_text;

/// A table of the settings file.
#[derive(Clone, Copy)]
pub enum SettingsTable<'a> {
    Top,
    /// The name of its list, such as `suite`, and its own `name`.
    Named(&'a str, &'a str),
}

impl SettingsTable<'_> {
    /// Adds the file, the line and this table to an error. The line is that of the first key that
    /// the error quotes in backticks, or else that of the table's heading.
    pub fn locate(self, file: &Path, error: impl Into<Error>) -> Error {
        let error = error.into();
        let mut place = file.display().to_string();
        if let Some(line) = self.line(file, &format!("{error:#}")) {
            place += &format!(":{line}");
        }
        match self {
            Self::Top => {}
            Self::Named("group", name) => place += &format!(": group {name:?}"),
            Self::Named(list, name) => place += &format!(": [[{list}]] {name:?}"),
        }
        error.context(place)
    }

    fn line(self, file: &Path, message: &str) -> Option<usize> {
        let text = read_text(file).ok()?;
        let top = DeTable::parse(&text).ok()?.into_inner();
        let span = match self {
            Self::Top => span_of_quoted_key(&top, message)?,
            Self::Named(list, name) => {
                let (table, heading) = last_table_named(&top, list, name)?;
                span_of_quoted_key(table, message).unwrap_or(heading)
            }
        };
        Some(text.get(..span.start)?.split('\n').count())
    }
}

/// Of two tables with one name, the later is at fault. Returns the span of its heading too.
fn last_table_named<'t, 'i>(
    top: &'t DeTable<'i>,
    list: &str,
    name: &str,
) -> Option<(&'t DeTable<'i>, Range<usize>)> {
    let tables = top.get(list)?.get_ref().as_array()?;
    tables.iter().rev().find_map(|entry| {
        let table = entry.get_ref().as_table()?;
        let own_name = DeValue::as_str(table.get("name")?.get_ref())?;
        (own_name.trim() == name).then_some((table, entry.span()))
    })
}

fn span_of_quoted_key(table: &DeTable, message: &str) -> Option<Range<usize>> {
    pattern!(r"`(\w+)`")
        .captures_iter(message)
        .find_map(|key| Some(table.get(&key[1])?.span()))
}
