//! The marking desk: a page on loopback, and the server that it calls.
//!
//! This file is the HTTP side. `guard` decides who may call, and `api` carries the calls out.

mod api;
mod assets;
mod browser;
mod files;
mod guard;
mod live_marks;
mod push;

use std::io::{BufReader, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, anyhow};
use model::log::OrLog;
use parking_lot::Mutex;
use tempfile::TempDir;
use tiny_http::{Header, Method, Request, Response, Server};

use self::api::{Api, Reply};
use self::guard::Token;
use crate::app::{GradedClass, Session};

const MAX_CALL_BYTES: u64 = 16 << 20;
/// As large as the main thread's, since a call may grade the class.
const STACK_BYTES: usize = 8 << 20;
/// Above the ports that browsers refuse, and below those that the system hands out.
const DEFAULT_PORTS: Range<u16> = 20_000..30_000;

const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";
/// With this type, no browser takes a student's file for a page.
const BYTES: &str = "application/octet-stream";

pub struct Desk {
    server: Server,
    port: u16,
    /// The page sends it with every call.
    token: Token,
    /// Shows the page that it is the desk that answers. The page never sends it.
    proof: Token,
    api: Api,
    /// Holds the file that leads the browser here, until the browser has come.
    redirect: Mutex<Option<TempDir>>,
}

struct Answer {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Answer {
    fn ok(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            content_type,
            body: body.into(),
        }
    }

    fn error(status: u16, message: &str) -> Self {
        Self {
            status,
            content_type: TEXT,
            body: message.into(),
        }
    }
}

impl Desk {
    pub fn bind(
        session: Session,
        graded: GradedClass,
        port: Option<u16>,
        lms_token: Option<lms::api::Token>,
    ) -> Result<Self> {
        // The marker's journal stands for both the assignment and the marker.
        let identity = blake3::hash(session.own_file().as_os_str().as_encoded_bytes());
        let listener = listen(port, &identity)?;
        // Connections inherit this. Without it, an answer's last piece can wait for 40 ms.
        rustix::net::sockopt::set_tcp_nodelay(&listener, true).or_log("set TCP_NODELAY");
        Ok(Self {
            port: listener.local_addr()?.port(),
            server: Server::from_listener(listener, None).map_err(|error| anyhow!(error))?,
            token: Token::new()?,
            proof: Token::new()?,
            api: Api::new(
                session,
                graded,
                identity.to_hex()[..16].to_owned(),
                lms_token,
            )?,
            redirect: Mutex::default(),
        })
    }

    /// The secrets follow `#`, so a browser sends them nowhere of its own accord.
    pub fn address(&self) -> String {
        let (token, proof) = (self.token.as_str(), self.proof.as_str());
        format!("http://127.0.0.1:{}/#{token}{proof}", self.port)
    }

    pub fn open_in_browser(&self) -> Result<()> {
        *self.redirect.lock() = Some(browser::open(&self.address())?);
        Ok(())
    }

    /// Answers each request on a thread of its own, until the process ends.
    pub fn serve(&self) -> Result<()> {
        tracing::info!(port = self.port, "the desk is listening");
        thread::scope(|scope| {
            loop {
                let request = self.server.recv().context("the desk cannot listen")?;
                // Without a thread, the request is dropped, which answers it with an error.
                thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || self.respond(request))
                    .or_log("start a thread for a request");
            }
        })
    }

    fn respond(&self, mut request: Request) {
        let answer = self.answer(&mut request);
        let mut headers = guard::HEADERS.to_vec();
        headers.push(("Content-Type", answer.content_type));
        if guard::is_own_origin(&request) && self.token.admits(&request) {
            headers.push(("Desk-Proof", self.proof.as_str()));
        }
        let mut response = Response::from_data(answer.body).with_status_code(answer.status);
        for (name, value) in headers {
            if let Ok(header) = Header::from_bytes(name, value) {
                response.add_header(header);
            }
        }
        request.respond(response).or_log("answer the desk's page");
    }

    fn answer(&self, request: &mut Request) -> Answer {
        if !guard::is_own_origin(request) {
            let message = "The desk answers only its own page, on 127.0.0.1 or localhost.";
            return Answer::error(403, message);
        }
        if *request.method() == Method::Get
            && let Some(asset) = assets::at(request.url())
        {
            return Answer::ok(asset.content_type, asset.text);
        }
        if !self.token.admits(request) {
            return Answer::error(401, "Open the address that `autograde mark` has printed.");
        }
        if *request.method() != Method::Post || request.url() != "/call" {
            return Answer::error(404, "The desk has no such page.");
        }
        self.redirect.lock().take();

        let body = BufReader::new(request.as_reader().take(MAX_CALL_BYTES));
        let call = match serde_json::from_reader(body) {
            Ok(call) => call,
            Err(error) => {
                return Answer::error(400, &format!("That is no call of the desk's: {error}"));
            }
        };
        match self.api.call(call) {
            Ok(Reply::Json(text)) => Answer::ok(JSON, text),
            Ok(Reply::File(bytes)) => Answer::ok(BYTES, bytes),
            Err(error) => Answer::error(500, &format!("{error:#}")),
        }
    }
}

/// The default port follows from `identity`, so that an open tab can go on after a restart.
fn listen(port: Option<u16>, identity: &blake3::Hash) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    if let Some(port) = port {
        return bind(port)
            .with_context(|| format!("cannot listen on port {port}; choose another --port"));
    }
    let &[low, high, ..] = identity.as_bytes();
    let offset = u16::from_le_bytes([low, high]) % (DEFAULT_PORTS.end - DEFAULT_PORTS.start);
    match bind(DEFAULT_PORTS.start + offset).or_log("listen on the desk's default port") {
        Some(listener) => Ok(listener),
        None => bind(0).context("cannot listen on 127.0.0.1"),
    }
}
