//! Every request to an LMS goes through [`Http`].
//!
//! The token goes only to the origin of the assignment's address, and never in a URL. A request
//! for anywhere else goes without it. Whatever a server says is cleared of it before it is shown.

use std::io::Read;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::http::{self, HeaderMap, Method};
use url::{Url, form_urlencoded};

use super::class::RemoteFile;
use super::{Address, Token, agent};

const MAX_REPLY_BYTES: u64 = 256 << 20;
const MAX_REDIRECTS: usize = 8;
const MAX_QUOTED_CHARS: usize = 300;
/// How often a request is made again after a fault, and while the LMS asks us to slow down.
const FAULT_RETRIES: u32 = 3;
const THROTTLE_RETRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// An error after which no other student's request would succeed either.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Outage(pub String);

/// Passes an [`Outage`] on. Any other error is one student's, and is returned as text.
pub(crate) fn unless_outage<T>(result: Result<T>) -> Result<Result<T, String>> {
    match result {
        Err(error) if error.is::<Outage>() => Err(error),
        other => Ok(other.map_err(|error| format!("{error:#}"))),
    }
}

/// How a request carries the token.
#[derive(Clone, Copy)]
pub(crate) enum Auth {
    None,
    Bearer,
    /// In this field of the form.
    Field(&'static str),
}

pub(crate) type Fields = Vec<(String, String)>;

pub(crate) fn field(name: impl Into<String>, value: impl ToString) -> (String, String) {
    (name.into(), value.to_string())
}

pub(crate) struct Request<'a> {
    pub method: Method,
    pub url: Url,
    pub auth: Auth,
    pub fields: Fields,
    /// The name and content of a file, which follows the fields.
    pub file: Option<(&'a str, &'a [u8])>,
    /// Whether it does no harm if it arrives twice.
    pub is_repeatable: bool,
}

impl Request<'_> {
    pub fn new(method: Method, url: Url, auth: Auth) -> Self {
        Self {
            is_repeatable: method == Method::GET,
            method,
            url,
            auth,
            fields: Vec::new(),
            file: None,
        }
    }
}

pub(crate) struct Reply {
    pub status: u16,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn redirect(&self) -> Option<&str> {
        let is_redirect = (300..400).contains(&self.status);
        self.header("location").filter(|_| is_redirect)
    }

    /// Older releases of Canvas say so with a 403.
    fn is_throttled(&self) -> bool {
        let has_words = || memchr::memmem::find(&self.body, b"Rate Limit Exceeded").is_some();
        self.status == 429 || (self.status == 403 && has_words())
    }

    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header("retry-after")?.trim().parse().ok()?;
        Some(Duration::from_secs(seconds))
    }
}

pub(crate) struct Http {
    address: Address,
    token: Option<Token>,
    agent: Agent,
}

impl Http {
    pub(super) fn new(address: &Address, token: Option<Token>) -> Result<Self> {
        Ok(Self {
            agent: agent::for_site(&address.site)?,
            address: address.clone(),
            token,
        })
    }

    /// A path below the site, or an address that the LMS has given.
    pub fn url(&self, text: &str) -> Result<Url> {
        let url = self.address.site.join(text);
        url.with_context(|| format!("{} gave an address that is none", self.address.site()))
    }

    pub fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.address.site.origin()
    }

    /// Waits while the LMS throttles, and repeats what is safe to repeat. Follows no redirect.
    pub fn send(&self, request: &Request) -> Result<Reply> {
        let url = &request.url;
        let host = url.host_str().unwrap_or_default();
        let is_local = agent::is_loopback(url) && agent::is_loopback(&self.address.site);
        ensure!(
            url.scheme() == "https" || (url.scheme() == "http" && is_local),
            "the LMS pointed to {host} without HTTPS, which autograde does not follow"
        );
        let mut retries = 0;
        loop {
            // A query may hold a signature that opens a student's file.
            tracing::debug!(method = %request.method, host, path = self.quoted(url.path()), "request");
            let may_repeat = request.is_repeatable && retries < FAULT_RETRIES;
            let asked_pause = match self.send_once(request) {
                Ok(reply) if reply.is_throttled() && retries < THROTTLE_RETRIES => {
                    reply.retry_after()
                }
                Ok(reply) if reply.status >= 500 && may_repeat => reply.retry_after(),
                Ok(reply) if reply.is_throttled() || (502..=504).contains(&reply.status) => {
                    bail!(Outage(format!(
                        "{host} is busy or down (HTTP {}); run the same command again later",
                        reply.status
                    )))
                }
                Ok(reply) => return Ok(reply),
                Err(ureq::Error::BodyExceedsLimit(_)) => {
                    bail!("{host} sent more than {} MB", MAX_REPLY_BYTES >> 20)
                }
                Err(error) if is_about_tls(&error) => bail!(Outage(format!(
                    "cannot connect securely to {host}: {error}; if your institution has its own certificate authority, name its PEM file in SSL_CERT_FILE"
                ))),
                Err(_) if may_repeat => None,
                Err(error) => bail!(Outage(format!(
                    "the connection to {host} failed: {}; check the network, and run the same command again",
                    self.quoted(&error.to_string())
                ))),
            };
            let pause = asked_pause.unwrap_or(FIRST_PAUSE * (1 << retries));
            tracing::info!(host, ?pause, "waiting to try again");
            thread::sleep(pause.min(LONGEST_PAUSE));
            retries += 1;
        }
    }

    fn send_once(&self, request: &Request) -> Result<Reply, ureq::Error> {
        let mut head = http::Request::builder()
            .method(&request.method)
            .uri(request.url.as_str());
        let mut fields = request.fields.clone();
        if let Some(token) = &self.token
            && self.is_own(&request.url)
        {
            match request.auth {
                Auth::None => {}
                Auth::Bearer => {
                    head = head.header("Authorization", format!("Bearer {}", token.reveal()));
                }
                Auth::Field(name) => fields.push(field(name, token.reveal())),
            }
        }
        let response = if [Method::POST, Method::PUT].contains(&request.method) {
            let (content_type, body) = encode(&fields, request.file);
            let head = head.header("Content-Type", content_type);
            self.agent.run(head.body(body)?)?
        } else {
            self.agent.run(head.body(())?)?
        };

        let (head, content) = response.into_parts();
        let mut body = Vec::new();
        let mut reader = content.into_reader().take(MAX_REPLY_BYTES + 1);
        if reader.read_to_end(&mut body)? as u64 > MAX_REPLY_BYTES {
            return Err(ureq::Error::BodyExceedsLimit(MAX_REPLY_BYTES));
        }
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }

    /// Follows redirects. `check` turns a reply of the LMS's own that is no file into its error.
    pub fn download(
        &self,
        file: &RemoteFile,
        auth: Auth,
        check: impl Fn(&Reply) -> Result<()>,
    ) -> Result<Vec<u8>> {
        ensure!(
            file.size <= MAX_REPLY_BYTES,
            "it is larger than {} MB",
            MAX_REPLY_BYTES >> 20
        );
        let (mut url, mut auth) = (self.url(&file.url)?, auth);
        for _ in 0..MAX_REDIRECTS {
            // Another host could point back at any call of the LMS, so the token stays off.
            if !self.is_own(&url) {
                auth = Auth::None;
            }
            let method = match auth {
                Auth::Field(_) => Method::POST,
                Auth::Bearer | Auth::None => Method::GET,
            };
            let reply = self.send(&Request {
                is_repeatable: true,
                ..Request::new(method, url.clone(), auth)
            })?;
            if let Some(location) = reply.redirect() {
                url = url.join(location).context("it redirects to no address")?;
                continue;
            }
            if !matches!(auth, Auth::None) {
                check(&reply)?;
            }
            ensure!(reply.is_success(), "HTTP {}", reply.status);
            let length = reply.body.len() as u64;
            ensure!(
                length == file.size,
                "{length} bytes came in place of {}",
                file.size
            );
            return Ok(reply.body);
        }
        bail!("it redirects without end")
    }

    /// The JSON of a reply in which the LMS has reported no error.
    pub fn json<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T> {
        let site = self.address.site();
        if let Some(location) = reply.redirect() {
            let target = self.url(location)?.origin().ascii_serialization();
            bail!(Outage(format!(
                "{site} redirects its API to {}, where the token is not sent; if the LMS has moved, give its new address",
                self.quoted(&target)
            )));
        }
        ensure!(
            reply.is_success(),
            "{site} answered with HTTP {}",
            reply.status
        );
        self.parse(&reply.body)
    }

    pub fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T> {
        serde_json::from_slice(json).map_err(|error| {
            anyhow!(
                "the answer of {} is not that of {}'s API ({}); check the address, and that no login page or maintenance is in the way",
                self.address.site(),
                self.address.lms_name(),
                self.quoted(&error.to_string())
            )
        })
    }

    /// A server's words, fit for a message.
    pub fn quoted(&self, text: &str) -> String {
        let text = match &self.token {
            Some(token) => text.replace(token.reveal(), "[token]"),
            None => text.to_owned(),
        };
        text.trim().chars().take(MAX_QUOTED_CHARS).collect()
    }

    pub fn token_refused(&self, reason: &str) -> anyhow::Error {
        anyhow!(Outage(format!(
            "{} refused the token, which has expired or is not the right one ({}); run the same command again with a new one. {}",
            self.address.site(),
            self.quoted(reason),
            self.address.token_help()
        )))
    }
}

fn is_about_tls(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.get_ref().is_some_and(|it| it.is::<rustls::Error>()),
        ureq::Error::Rustls(_) | ureq::Error::Tls(_) => true,
        _ => false,
    }
}

/// A form's content type and body.
fn encode(fields: &Fields, file: Option<(&str, &[u8])>) -> (String, Vec<u8>) {
    let Some((file_name, content)) = file else {
        let mut form = form_urlencoded::Serializer::new(String::new());
        let body = form.extend_pairs(fields).finish().into_bytes();
        return ("application/x-www-form-urlencoded".to_owned(), body);
    };
    // No file can hold its own digest.
    let boundary = format!("autograde{}", blake3::hash(content).to_hex().split_at(40).0);
    let part = |name: &str| {
        let name = name.replace(['"', '\r', '\n'], "_");
        format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"")
    };
    let mut head = String::new();
    for (name, value) in fields {
        head += &format!("{}\r\n\r\n{value}\r\n", part(name));
    }
    let content_type = if file_name.ends_with(".html") {
        "text/html"
    } else {
        "application/octet-stream"
    };
    head += &format!(
        "{}; filename=\"{}\"\r\nContent-Type: {content_type}\r\n\r\n",
        part("file"),
        file_name.replace(['"', '\r', '\n'], "_")
    );
    let tail = format!("\r\n--{boundary}--\r\n");
    (
        format!("multipart/form-data; boundary={boundary}"),
        [head.as_bytes(), content, tail.as_bytes()].concat(),
    )
}
