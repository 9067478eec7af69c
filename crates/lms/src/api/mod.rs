//! Pulls a class from an LMS's web API, and pushes grades to it. Nothing else uses the network.
//!
//! | Module | Job |
//! |---|---|
//! | `http`, `agent`, `token` | Every request, and where the token may go |
//! | `class` | What an LMS says, in the same types for all |
//! | `pull`, `folder`, `names` | Keeps `pulled/` like the LMS |
//! | `grades`, `decide`, `plan` | Whose grade is whose, and what may be sent |
//! | `push`, `sent` | Sends it, reads it back and remembers it |
//!
//! An LMS adds only an [`Api`] and a [`Client`], which translate and decide nothing.

mod agent;
pub(crate) mod class;
mod decide;
mod folder;
mod grades;
pub(crate) mod http;
mod names;
mod plan;
mod pull;
mod push;
mod sent;
#[cfg(test)]
mod tests;
mod token;

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use url::Url;

use self::class::{Assignment, Delivery, RemoteFile, Standing, Work};
pub use self::folder::PulledFolder;
pub use self::grades::FinalGrades;
use self::http::Http;
pub use self::plan::{Choices, Held, HoldKind, Plan, Preview};
pub use self::pull::{Pull, Pulled};
pub use self::push::Pushed;
pub use self::token::Token;
use crate::{ALL, Lms};

/// Canvas charges extra for each request under way, and a small Moodle has few workers.
pub(crate) const REQUESTS_AT_ONCE: usize = 4;

/// The description of an LMS's web API.
pub(crate) struct Api {
    /// The path of an assignment's page, for messages.
    pub example_path: &'static str,
    /// Recognises the address of an assignment's page.
    pub locate: fn(&Url) -> Option<Location>,
    /// Where a teacher finds a token.
    pub token_help: &'static str,
    pub log_in: Option<LogIn>,
    pub connect: Connect,
}

/// Gets a token for a user name and a password.
type LogIn = fn(&Http, &str, &str) -> Result<Token>;
/// Reads the assignment that has these [`Location::ids`].
type Connect = fn(Http, &[String]) -> Result<(Box<dyn Client>, Assignment)>;

/// Where an assignment is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Location {
    /// The path of the LMS on its host, which ends in `/`.
    pub site_path: String,
    /// The assignment's page below that, in the same form however it was typed.
    pub page: String,
    pub ids: Vec<String>,
}

/// The calls for one assignment. Users are the LMS's own numbers.
pub(crate) trait Client: Send + Sync {
    /// Every student or group, with all that they have handed in.
    fn class(&self) -> Result<Vec<Work>>;

    fn download(&self, file: &RemoteFile) -> Result<Vec<u8>>;

    /// What the LMS now holds for each of these users, in their order.
    fn read(&self, users: &[u64]) -> Result<Vec<Standing>>;

    /// Replaces the grade, comment and page that `before` tells of.
    fn send(&self, user: u64, before: &Standing, delivery: &Delivery) -> Result<()>;
}

/// The address of an assignment, which is safe to send a token to.
#[derive(Clone)]
pub struct Address {
    lms: &'static Lms,
    api: &'static Api,
    site: Url,
    location: Location,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        // The text is never repeated, as it may be a token that was pasted in the wrong place.
        let url = Url::parse(text.trim()).ok().with_context(unknown_address)?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the address holds a user name or password; leave that out"
        );
        ensure!(
            url.scheme() == "https" || (url.scheme() == "http" && agent::is_loopback(&url)),
            "a token is sent only over HTTPS; give an address that starts with https://"
        );
        for (lms, api) in apis() {
            if let Some(location) = (api.locate)(&url) {
                let mut site = url;
                site.set_path(&location.site_path);
                site.set_query(None);
                site.set_fragment(None);
                return Ok(Self {
                    lms,
                    api,
                    site,
                    location,
                });
            }
        }
        bail!(unknown_address())
    }

    pub fn lms_name(&self) -> &'static str {
        self.lms.name
    }

    /// Where the token goes, like `https://moodle.example.edu`. It is all ASCII.
    pub fn site(&self) -> &str {
        self.site.as_str().trim_end_matches('/')
    }

    pub fn token_help(&self) -> &'static str {
        self.api.token_help
    }

    pub fn takes_password(&self) -> bool {
        self.api.log_in.is_some()
    }

    pub fn log_in(&self, user_name: &str, password: &str) -> Result<Token> {
        let log_in = self.api.log_in;
        let log_in = log_in.with_context(|| format!("{} takes only a token", self.lms.name))?;
        log_in(&Http::new(self, None)?, user_name, password)
    }

    pub fn connect(&self, token: &Token) -> Result<Connection> {
        let http = Http::new(self, Some(token.clone()))?;
        let (client, assignment) = (self.api.connect)(http, &self.location.ids)?;
        Ok(Connection {
            address: self.clone(),
            client,
            assignment,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.site, self.location.page)
    }
}

/// An assignment whose LMS has accepted the token.
pub struct Connection {
    address: Address,
    client: Box<dyn Client>,
    assignment: Assignment,
}

fn apis() -> impl Iterator<Item = (&'static Lms, &'static Api)> {
    ALL.iter().filter_map(|&lms| Some((lms, lms.api.as_ref()?)))
}

fn unknown_address() -> String {
    let mut text = "that is not the address of an assignment; copy it from the browser".to_owned();
    for (lms, api) in apis() {
        text += &format!("\n  {}: https://HOST/{}", lms.name, api.example_path);
    }
    text
}

/// Does the job for a few items at a time, and stops at the first error. The results are in order.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    job: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    if items.len() < 2 {
        return items.iter().map(job).collect();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE);
    let items = items.par_iter().with_max_len(1);
    pool.build()?.install(|| items.map(&job).collect())
}

/// Ten hexadecimal digits that stand for the bytes.
pub(crate) fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..10].to_owned()
}
