//! Writes settings in the order in which a person would.

use model::text::printable;
use toml::{Table, Value};

/// These keys come first and last in a table, and the others between them by the alphabet.
const FIRST: [&str; 2] = ["title", "name"];
const LAST: [&str; 2] = ["input", "expected"];

#[derive(Default)]
pub struct SettingsText {
    pub top: Table,
    /// Each with the name of its list, such as `case`.
    pub tables: Vec<(&'static str, Table)>,
}

pub fn set(table: &mut Table, key: &str, value: impl Into<Value>) {
    table.insert(key.to_owned(), value.into());
}

/// A number as it is typed: 5, and not 5.0.
pub fn number(value: f64) -> Value {
    match value.round() {
        whole if (whole - value).abs() < 1e-9 => Value::Integer(whole as i64),
        _ => Value::Float(value),
    }
}

/// Takes the entries that all tables have alike out of them.
pub fn take_shared(mut tables: Vec<&mut Table>, may_share: impl Fn(&str) -> bool) -> Table {
    let mut shared = tables
        .first()
        .map_or_else(Table::new, |first| (**first).clone());
    shared.retain(|key, value| {
        may_share(key) && tables.iter().all(|table| table.get(key) == Some(value))
    });
    for table in &mut tables {
        table.retain(|key, _| !shared.contains_key(key));
    }
    shared
}

pub fn lines_of(table: &Table) -> String {
    let mut entries = Vec::from_iter(table);
    let place = |keys: [&str; 2], key: &str| keys.iter().position(|known| *known == key);
    entries.sort_by_key(|(key, _)| (place(FIRST, key).is_none(), place(LAST, key)));
    let line = |(key, value)| format!("{key} = {value}\n");
    entries.into_iter().map(line).collect()
}

impl SettingsText {
    /// It starts with `remarks` as comments.
    pub fn text(&self, remarks: &[String]) -> String {
        let is_section = |(key, _): &(String, Value)| ["language", "rules"].contains(&&**key);
        let (sections, top): (Table, Table) = self.top.clone().into_iter().partition(is_section);
        let comments = remarks
            .iter()
            .map(|remark| format!("# {}\n", printable(remark)));
        let mut parts = vec![comments.collect(), lines_of(&top), sections.to_string()];
        for (list, table) in &self.tables {
            parts.push(format!("[[{list}]]\n{}", lines_of(table)));
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }
}
