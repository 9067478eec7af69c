//! How Canvas is called: its errors, its paged lists and its uploads in three steps.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use model::text::pattern;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use ureq::http::Method;
use url::Url;

use crate::api::class::RemoteFile;
use crate::api::http::{Auth, Fields, Http, Reply, Request, field};

/// Canvas gives no more on a page.
const PAGE_SIZE: &str = "100";
const MAX_PAGES: usize = 2000;

/// Paths are below `/api/v1/`.
pub(super) struct Calls {
    http: Http,
}

/// The shapes that Canvas's errors have.
#[derive(Default, Deserialize)]
struct Complaint {
    errors: Option<Value>,
    error: Option<Value>,
    message: Option<Value>,
}

impl Calls {
    pub fn new(http: Http) -> Self {
        Self { http }
    }

    fn request(&self, method: Method, path: &str) -> Result<Request<'static>> {
        let url = self.http.url(&format!("api/v1/{path}"))?;
        Ok(Request::new(method, url, Auth::Bearer))
    }

    fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        let reply = self.http.send(request)?;
        self.check(&reply)?;
        self.http.json(&reply)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(&self.request(Method::GET, path)?)
    }

    /// It is not repeated after a fault, as it may add a comment.
    pub fn change(&self, method: Method, path: &str, fields: Fields) -> Result<()> {
        let request = Request {
            fields,
            ..self.request(method, path)?
        };
        self.call::<Value>(&request).map(drop)
    }

    /// All pages of a list.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        let mut request = self.request(Method::GET, path)?;
        let url = &mut request.url;
        url.query_pairs_mut().append_pair("per_page", PAGE_SIZE);
        let (mut items, mut seen) = (Vec::new(), HashSet::new());
        while seen.len() < MAX_PAGES && seen.insert(request.url.clone()) {
            let reply = self.http.send(&request)?;
            self.check(&reply)?;
            items.extend(self.http.json::<Vec<T>>(&reply)?);
            let Some(next) = reply.header("link").and_then(next_page) else {
                return Ok(items);
            };
            request.url = self.own_url(next)?;
        }
        bail!("Canvas's list has no last page; try again later")
    }

    fn own_url(&self, text: &str) -> Result<Url> {
        let url = self.http.url(text)?;
        ensure!(
            self.http.is_own(&url),
            "Canvas goes on at {}, where the token is not sent; if that is its main address, use it",
            self.http.quoted(&url.origin().ascii_serialization())
        );
        Ok(url)
    }

    pub fn download(&self, file: &RemoteFile) -> Result<Vec<u8>> {
        self.http.download(file, Auth::Bearer, |reply| {
            // A student's file may look like an error.
            if reply.is_success() {
                return Ok(());
            }
            self.check(reply)
        })
    }

    /// Uploads a page, and returns its id. Nobody sees it until a comment names that.
    pub fn upload(&self, path: &str, name: &str, content: &[u8]) -> Result<u64> {
        #[derive(Deserialize)]
        struct Ticket {
            upload_url: String,
            upload_params: Map<String, Value>,
        }
        #[derive(Deserialize)]
        struct Uploaded {
            id: u64,
        }
        let ticket: Ticket = self.call(&Request {
            fields: vec![
                field("name", name),
                field("size", content.len()),
                field("content_type", "text/html"),
            ],
            is_repeatable: true,
            ..self.request(Method::POST, path)?
        })?;

        let mut fields = Vec::new();
        for (name, value) in ticket.upload_params {
            match value {
                Value::String(text) => fields.push((name, text)),
                Value::Null => fields.push(field(name, "")),
                other => fields.push(field(name, other)),
            }
        }
        let url = self.http.url(&ticket.upload_url)?;
        let reply = self.http.send(&Request {
            fields,
            file: Some((name, content)),
            is_repeatable: true,
            ..Request::new(Method::POST, url, Auth::None)
        })?;
        if reply.is_success()
            && let Ok(Uploaded { id }) = serde_json::from_slice(&reply.body)
        {
            return Ok(id);
        }

        let location = reply.header("location").filter(|_| reply.status < 400);
        let location = location.with_context(|| {
            let status = reply.status;
            format!("Canvas's file store refused the feedback page (HTTP {status})")
        })?;
        let confirm = Request::new(Method::GET, self.own_url(location)?, Auth::Bearer);
        Ok(self.call::<Uploaded>(&confirm)?.id)
    }

    fn check(&self, reply: &Reply) -> Result<()> {
        let mut complaint = Complaint::default();
        if reply.body.trim_ascii_start().starts_with(b"{") {
            complaint = serde_json::from_slice(&reply.body).unwrap_or_default();
        }
        let errors = complaint.errors.or(complaint.error);
        if reply.status < 400 && errors.is_none() {
            return Ok(());
        }
        let words = match errors.or(complaint.message) {
            Some(found) => words_of(&found),
            None => format!("HTTP {}", reply.status),
        };
        // Canvas tells a bad token from a lack of rights by this header.
        if reply.status == 401 && reply.header("www-authenticate").is_some() {
            return Err(self.http.token_refused(&words));
        }
        let fix = match reply.status {
            401 | 403 => {
                "; see that you may grade this assignment, and that it is published and its grading period open"
            }
            404 => "; check the address",
            _ => "",
        };
        let words = self.http.quoted(&words);
        bail!("Canvas says: {}{fix}", words.trim_end_matches('.'))
    }
}

fn words_of(error: &Value) -> String {
    match error {
        Value::String(text) => text.clone(),
        Value::Array(errors) => Vec::from_iter(errors.iter().map(words_of)).join(" "),
        _ => match error.get("message") {
            Some(message) => words_of(message),
            None => error.to_string(),
        },
    }
}

fn next_page(link_header: &str) -> Option<&str> {
    let link = pattern!(r#"<([^>]*)>[^<]*\brel="?next\b"#).captures(link_header)?;
    Some(link.get(1)?.as_str())
}
