//! The marking desk: a page on loopback, and the few calls that it makes.

mod board;
mod browser;
mod guard;
mod shelf;

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, bail};
use grades::marks::Record;
use grades::report::html::STYLE;
use model::text::shown;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;
use tiny_http::{Header, Method, Request, Response, Server};

use self::board::Board;
use self::guard::Token;
use self::shelf::Shelf;
use crate::app::{Graded, Session};

const MOST_CALL_BYTES: u64 = 16 << 20;
/// As the main thread's, since a call may grade.
const STACK_BYTES: usize = 8 << 20;
/// Above the ports that browsers refuse, and below those that the system hands out.
const USUAL_PORTS: std::ops::Range<u16> = 20_000..30_000;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const SHEET: &str = "text/css; charset=utf-8";
const TEXT: &str = "text/plain; charset=utf-8";
const JSON: &str = "application/json";
/// Whatever a student's file is, no browser takes it for a page.
const BYTES: &str = "application/octet-stream";

/// They hold nothing of the class, so they need no token.
const ASSETS: [(&str, &str, &str); 11] = [
    (
        "/",
        "text/html; charset=utf-8",
        include_str!("page/desk.html"),
    ),
    ("/page.css", SHEET, STYLE),
    ("/desk.css", SHEET, include_str!("page/desk.css")),
    ("/comments.js", SCRIPT, include_str!("page/comments.js")),
    ("/dialogs.js", SCRIPT, include_str!("page/dialogs.js")),
    ("/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/marks.js", SCRIPT, include_str!("page/marks.js")),
    ("/store.js", SCRIPT, include_str!("page/store.js")),
    ("/undo.js", SCRIPT, include_str!("page/undo.js")),
    ("/work.js", SCRIPT, include_str!("page/work.js")),
];

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "lowercase")]
enum Call {
    /// Only draws the proof, before the page tells anything.
    Hello,
    /// Saves the records, and gives what has changed since a version.
    Sync {
        /// Which assignment the page shows, once it does.
        course: Option<String>,
        since: u64,
        records: Vec<Record>,
    },
    Student {
        student: String,
    },
    Source {
        student: String,
        file: String,
    },
    File {
        student: String,
        file: String,
    },
    Grade,
    Upload {
        index: usize,
    },
}

pub struct Desk {
    server: Server,
    port: u16,
    token: Token,
    /// Shows the page that it is the desk that answers. The page never sends it.
    proof: Token,
    course: String,
    board: Mutex<Board>,
    /// Apart from the board, so that showing a student never waits for a save.
    shelf: Mutex<Arc<Shelf>>,
    grading: Mutex<()>,
    /// Holds the page that leads the browser here, until it has come.
    redirect: Mutex<Option<TempDir>>,
}

impl Desk {
    pub fn bind(session: Session, graded: Graded, port: Option<u16>) -> Result<Self> {
        let course = blake3::hash(session.own_file().as_os_str().as_encoded_bytes());
        // On the same port, a tab that is still open can go on after a restart.
        let spread = u16::from_le_bytes([course.as_bytes()[0], course.as_bytes()[1]]);
        let usual = USUAL_PORTS.start + spread % USUAL_PORTS.len() as u16;
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port)
                .with_context(|| format!("cannot listen on port {port}; choose another --port")),
            None => (listen(usual).or_else(|_| listen(0))).context("cannot listen on 127.0.0.1"),
        }?;
        // Connections inherit it. Without it, an answer's last piece can wait for 40 ms.
        let _ = rustix::net::sockopt::set_tcp_nodelay(&listener, true);
        Ok(Self {
            port: listener.local_addr()?.port(),
            server: Server::from_listener(listener, None).map_err(|it| anyhow!(it))?,
            token: Token::new()?,
            proof: Token::new()?,
            course: course.to_hex()[..16].to_owned(),
            board: Mutex::new(Board::new(session)?),
            shelf: Mutex::new(Arc::new(Shelf::new(graded))),
            grading: Mutex::default(),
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

    /// Until the process ends.
    pub fn serve(&self) -> Result<()> {
        thread::scope(|scope| {
            loop {
                let mut request = self.server.recv().context("the desk cannot listen")?;
                // Without a thread, the request is dropped, which answers it with an error.
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                let _ = builder.spawn_scoped(scope, move || {
                    let (status, kind, body) = self.answer(&mut request);
                    let mut response = Response::from_data(body).with_status_code(status);
                    let headers = guard::HEADERS.into_iter().chain([("Content-Type", kind)]);
                    let is_admitted = guard::is_own_origin(&request) && self.token.admits(&request);
                    let headers =
                        headers.chain(is_admitted.then(|| ("Desk-Proof", self.proof.as_str())));
                    for header in headers.flat_map(|(name, it)| Header::from_bytes(name, it)) {
                        response.add_header(header);
                    }
                    let _ = request.respond(response);
                });
            }
        })
    }

    fn answer(&self, request: &mut Request) -> (u16, &'static str, Vec<u8>) {
        let refusal = |status, text: &str| (status, TEXT, text.into());
        if !guard::is_own_origin(request) {
            return refusal(
                403,
                "The desk answers only its own page, on 127.0.0.1 or localhost.",
            );
        }
        match (
            request.method(),
            ASSETS.iter().find(|it| it.0 == request.url()),
        ) {
            (Method::Get, Some(&(_, kind, text))) => return (200, kind, text.into()),
            _ if !self.token.admits(request) => {
                return refusal(401, "Open the address that `autograde mark` has printed.");
            }
            (Method::Post, _) if request.url() == "/call" => {}
            _ => return refusal(404, "The desk has no such page."),
        }
        self.redirect.lock().take();
        let body = std::io::BufReader::new(request.as_reader().take(MOST_CALL_BYTES));
        match serde_json::from_reader(body).map(|call| self.call(call)) {
            Ok(Ok((kind, body))) => (200, kind, body),
            Ok(Err(error)) => refusal(500, &format!("{error:#}")),
            Err(error) => refusal(400, &format!("That is no call of the desk's: {error}")),
        }
    }

    fn call(&self, call: Call) -> Result<(&'static str, Vec<u8>)> {
        let shelf = Arc::clone(&self.shelf.lock());
        let answer = match call {
            Call::Hello => serde_json::Value::Null,
            Call::Sync {
                course: Some(it), ..
            } if it != self.course => {
                bail!(
                    "this address now serves another assignment or marker; start the desk as it was"
                )
            }
            Call::Sync { since, records, .. } => {
                let mut board = self.board.lock();
                let unsaved = board.save(records).err().map(|it| format!("{it:#}"));
                let changes = board.changes(since);
                let head = json!({ "course": self.course, "unsaved": unsaved });
                return Ok((JSON, format!("[{head},{changes}]").into()));
            }
            Call::Student { student } => shelf.view(&student)?,
            Call::Source { student, file } => shelf.source(&student, &file)?.into(),
            Call::File { student, file } => return Ok((BYTES, shelf.bytes(&student, &file)?)),
            Call::Upload { index } => {
                let path = shelf.graded.uploads.get(index).context("no such upload")?;
                let bytes = fs::read(path).with_context(|| format!("cannot read {}", shown(path)));
                return Ok((BYTES, bytes?));
            }
            Call::Grade => self.grade()?,
        };
        Ok((JSON, serde_json::to_vec(&answer)?))
    }

    /// Marking goes on meanwhile.
    fn grade(&self) -> Result<serde_json::Value> {
        let _alone = self.grading.lock();
        let regrade = self.board.lock().session.regrading();
        let outcome = regrade()?;
        let mut board = self.board.lock();
        let shelf = Arc::new(Shelf::new(board.session.adopt(outcome)));
        *self.shelf.lock() = Arc::clone(&shelf);
        board.start_again();
        let Graded {
            report,
            folder,
            uploads,
            advice,
            ..
        } = &shelf.graded;
        let has_grade =
            |it: &&model::SubmissionReport| it.mark.as_ref().is_some_and(|it| it.grade.is_some());
        Ok(json!({
            "folder": shown(folder),
            "uploads": Vec::from_iter(uploads.iter().map(|it| shown(it))),
            "advice": advice,
            "graded": report.submissions.iter().filter(has_grade).count(),
            "notes": report.notes,
        }))
    }
}
