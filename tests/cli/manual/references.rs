//! Generates the references of settings and commands, and checks that the pages are current.
//!
//! Settings come from the JSON Schema, whose descriptions are the keys' doc comments. Commands come
//! from clap's definitions.

use std::{env, fs};

use clap::{Arg, Command};
use serde_json::Value;

use super::{project_path, read};
use crate::support::Lab;

/// A page is written by hand down to this line.
const MARKER: &str = "<!-- The rest is generated. See tests/cli/manual.rs. -->\n";

fn assert_current(name: &str, generated: &str) {
    let path = project_path(name);
    let page = read(&path);
    let (introduction, stored) = page.split_once(MARKER).expect("the page has the marker");
    if env::var_os("AUTOGRADE_UPDATE_DOCS").is_some() {
        fs::write(path, [introduction, MARKER, generated].concat()).unwrap();
        return;
    }
    assert!(
        stored == generated,
        "{name} is out of date; run `AUTOGRADE_UPDATE_DOCS=1 cargo test --test cli manual::`"
    );
}

#[test]
fn the_reference_of_settings_is_current() {
    let schema = serde_json::from_str(&Lab::empty().run("schema").exits(0).text).unwrap();
    assert_current("docs/reference/settings.md", &Schema(schema).page());
}

#[test]
fn the_reference_of_commands_is_current() {
    let page = commands_page(&autograde::cli::command());
    assert_current("docs/reference/commands.md", &page);
}

struct Schema(Value);

impl Schema {
    fn page(&self) -> String {
        let top = &self.0;
        let group = self.definition(&top["properties"]["group"]);
        assert_eq!(group["required"], serde_json::json!(["name"]));

        let mut assignment_keys = Vec::new();
        let mut case_keys = Vec::new();
        let mut tables = Vec::new();
        for (key, property) in properties(top) {
            if let Some(heading) = self.table_heading(key, property) {
                tables.push((heading, self.definition(property)));
            } else if group["properties"].get(key).is_some() {
                case_keys.push(key);
            } else {
                assignment_keys.push(key);
            }
        }

        let mut page = String::from("\n## Keys for the whole assignment\n");
        page += &self.rows(top, &assignment_keys);
        page += "\n## Keys for cases\n";
        page += &self.rows(top, &case_keys);
        for (heading, table) in tables {
            let mut keys: Vec<_> = properties(table).map(|(key, _)| key).collect();
            if case_keys.iter().all(|key| keys.contains(key)) {
                keys.retain(|key| !case_keys.contains(key));
            }
            page += &format!("\n## `{heading}`\n\n{}\n", description(&heading, table));
            page += &self.rows(table, &keys);
        }
        page
    }

    /// How a key is written if it starts a table of its own, like `[[group]]`.
    fn table_heading(&self, key: &str, property: &Value) -> Option<String> {
        // A key for cases, such as `interactor`, is written inline even if its value is a table.
        let group = self.definition(&self.0["properties"]["group"]);
        self.definition(property).get("properties")?;
        if group["properties"].get(key).is_some() {
            None
        } else if property["type"] == "array" {
            Some(format!("[[{key}]]"))
        } else if property["type"] == "object" {
            Some(format!("[{key}.NAME]"))
        } else {
            Some(format!("[{key}]"))
        }
    }

    /// The type of a key's value, looking through references, lists, maps and options.
    fn definition<'a>(&'a self, property: &'a Value) -> &'a Value {
        if let Some(reference) = property["$ref"].as_str() {
            return self.0.pointer(reference.trim_start_matches('#')).unwrap();
        }
        let wrapped = ["/items", "/additionalProperties", "/anyOf/0"]
            .iter()
            .find_map(|pointer| property.pointer(pointer).filter(|inner| inner.is_object()));
        wrapped.map_or(property, |inner| self.definition(inner))
    }

    /// A Markdown table of these keys, with the required ones first.
    fn rows(&self, table: &Value, keys: &[&str]) -> String {
        assert_eq!(table["additionalProperties"], false, "{keys:?}");
        let is_required = |key: &str| list(&table["required"]).iter().any(|name| name == key);
        let mut keys = keys.to_vec();
        keys.sort_by_key(|key| !is_required(key));

        let mut rows = String::from("\n| Key | Meaning |\n|---|---|\n");
        for key in keys {
            let property = &table["properties"][key];
            let note = if is_required(key) { " (required)" } else { "" };
            let meaning = description(key, property) + &choices(self.definition(property));
            rows += &format!("| `{key}`{note} | {meaning} |\n");
        }
        rows
    }
}

fn properties(table: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let properties = table["properties"].as_object().unwrap();
    properties.iter().map(|(key, value)| (key.as_str(), value))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn description(name: &str, item: &Value) -> String {
    let text = item["description"].as_str();
    let text = text.unwrap_or_else(|| panic!("{name} needs a doc comment"));
    text.replace('\n', " ")
}

/// The values of an enumeration, each with its description if it has one.
fn choices(definition: &Value) -> String {
    let mut text = String::new();
    for choice in list(&definition["oneOf"]) {
        let value = choice["const"].to_string();
        text += &format!("<br>`{value}`: {}", description(&value, choice));
    }
    let values = list(&definition["enum"]).iter();
    let values: Vec<_> = values.map(|value| format!("`{value}`")).collect();
    if !values.is_empty() {
        text += &format!(" Values: {}.", values.join(", "));
    }
    text
}

/// Options under a heading of their own are shared by several commands, and are listed once.
fn commands_page(program: &Command) -> String {
    let mut page = String::from("\n## Options of every command\n\n");
    page.extend(program.get_arguments().map(argument_line));

    let mut shared: Vec<(&str, Vec<String>)> = Vec::new();
    for command in program.get_subcommands() {
        let about = command.get_about().expect("a command has a doc comment");
        page += &format!("\n## `{}`\n\n{about}.", command.get_name());

        let mut own_lines = String::new();
        let mut headings = Vec::new();
        for argument in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            let line = argument_line(argument);
            let Some(heading) = argument.get_help_heading() else {
                own_lines += &line;
                continue;
            };
            if !headings.contains(&heading) {
                headings.push(heading);
            }
            match shared.iter_mut().find(|(name, _)| *name == heading) {
                Some((_, lines)) if lines.contains(&line) => {}
                Some((_, lines)) => lines.push(line),
                None => shared.push((heading, vec![line])),
            }
        }

        let links: Vec<_> = headings.into_iter().map(link_to_heading).collect();
        if !links.is_empty() {
            page += &format!(" It takes the {}.", links.join(" and the "));
        }
        page += "\n";
        if !own_lines.is_empty() {
            page += &format!("\n{own_lines}");
        }
    }
    for (heading, lines) in shared {
        page += &format!("\n## {heading}\n\n{}", lines.concat());
    }
    page
}

fn link_to_heading(heading: &str) -> String {
    let text = heading.to_lowercase();
    format!("[{text}](#{})", text.replace(' ', "-"))
}

fn argument_line(argument: &Arg) -> String {
    let mut names = Vec::new();
    names.extend(argument.get_short().map(|short| format!("-{short}")));
    names.extend(argument.get_long().map(|long| format!("--{long}")));
    let mut usage = names.join(", ");
    if argument.get_action().takes_values() {
        usage += &format!(" {}", argument.get_value_names().unwrap()[0]);
    }

    let help = argument.get_help();
    let help = help.unwrap_or_else(|| panic!("{usage} needs a doc comment"));
    let mut line = format!("- `{}`: {help}", usage.trim());
    if let [default] = argument.get_default_values() {
        line += &format!(" [default: {}]", default.display());
    }
    line + "\n"
}
