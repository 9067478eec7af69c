//! The person who marks at the desk.

use std::env;

use anyhow::{Result, ensure};

const MAX_NAME_CHARS: usize = 40;

#[derive(Clone, Debug)]
pub struct Marker {
    pub name: String,
    /// Names their journal. It includes the machine, so that two computers never write one file.
    pub file_stem: String,
}

impl Marker {
    /// Without a name, it takes the user's login.
    pub fn new(name: Option<&str>) -> Result<Self> {
        let name = name.map_or_else(login, str::to_owned);
        ensure!(
            name.contains(char::is_alphanumeric),
            "{name:?} cannot name a marker; write a name, like --marker ada"
        );
        let system = rustix::system::uname();
        let host = system.nodename().to_string_lossy();
        let host = host.split('.').next().unwrap_or_default();
        let file_stem = format!("{}@{}", for_file_name(&name), for_file_name(host));
        Ok(Self {
            name,
            file_stem: file_stem.to_lowercase(),
        })
    }
}

fn login() -> String {
    env::var("USER")
        .or_else(|_| env::var("LOGNAME"))
        .unwrap_or_else(|_| format!("user-{}", rustix::process::getuid().as_raw()))
}

fn for_file_name(text: &str) -> String {
    text.trim()
        .chars()
        .take(MAX_NAME_CHARS)
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_a_plain_file_name() {
        let marker = Marker::new(Some("../Ada Example")).unwrap();
        assert_eq!(marker.name, "../Ada Example");
        assert!(marker.file_stem.starts_with("---ada-example@"));
        assert!(Marker::new(Some("..")).is_err());
    }
}
