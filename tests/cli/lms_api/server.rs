//! Serves a mock LMS and its file store, which is another origin, and injects faults.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::Value;
use tiny_http::{Header, Response, Server};
use url::form_urlencoded;

use super::school::{File, Kind, School, TOKEN, file};
use super::{canvas, moodle};

pub struct Call {
    pub method: String,
    pub path: String,
    /// Those of the query and of the form.
    pub fields: HashMap<String, String>,
    pub file: Option<File>,
    pub bearer: Option<String>,
    pub is_for_store: bool,
    /// The origins of the LMS and of the store.
    pub site: String,
    pub store: String,
}

pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.to_string(),
        }
    }

    pub fn json(value: Value) -> Self {
        Self::new(200, value)
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }
}

/// Sees each call before the LMS does, and may answer in its place.
type Fault = Box<dyn FnMut(&Call, &mut School) -> Option<Answer> + Send>;

struct State {
    school: School,
    fault: Option<Fault>,
    /// The paths that were asked for.
    log: Vec<String>,
    /// The requests that had the token where it must never be.
    leaks: Vec<String>,
}

pub struct Mock {
    state: Arc<Mutex<State>>,
    servers: [Arc<Server>; 2],
    pub site: String,
}

impl Mock {
    pub fn start(school: School) -> Self {
        let state = Arc::new(Mutex::new(State {
            school,
            fault: None,
            log: Vec::new(),
            leaks: Vec::new(),
        }));
        let servers = [(); 2].map(|()| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            // Without it, an answer's last piece can wait for 40 ms.
            rustix::net::sockopt::set_tcp_nodelay(&listener, true).unwrap();
            Arc::new(Server::from_listener(listener, None).unwrap())
        });
        let origins = (servers.each_ref()).map(|it| format!("http://{}", it.server_addr()));
        for (server, is_for_store) in servers.iter().cloned().zip([false, true]) {
            let (state, origins) = (Arc::clone(&state), origins.clone());
            thread::spawn(move || {
                for request in server.incoming_requests() {
                    serve(request, is_for_store, &origins, &mut state.lock());
                }
            });
        }
        let [site, _] = origins;
        Self {
            state,
            servers,
            site,
        }
    }

    pub fn url(&self) -> String {
        match self.school().kind {
            Kind::Moodle => format!("{}/mod/assign/view.php?id=7", self.site),
            Kind::Canvas => format!("{}/courses/1/assignments/7", self.site),
        }
    }

    pub fn school(&self) -> MappedMutexGuard<'_, School> {
        MutexGuard::map(self.state.lock(), |state| &mut state.school)
    }

    pub fn inject(&self, fault: impl FnMut(&Call, &mut School) -> Option<Answer> + Send + 'static) {
        self.state.lock().fault = Some(Box::new(fault));
    }

    pub fn heal(&self) {
        self.state.lock().fault = None;
    }

    /// The paths that were asked for since the last time.
    pub fn take_log(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().log)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.servers.iter().for_each(|server| server.unblock());
        if !thread::panicking() {
            assert_eq!(self.state.lock().leaks, [""; 0]);
        }
    }
}

pub fn answer(call: &Call, school: &mut School) -> Answer {
    match school.kind {
        Kind::Moodle => moodle::answer(call, school),
        Kind::Canvas => canvas::answer(call, school),
    }
}

pub fn bad_token(kind: Kind) -> Answer {
    match kind {
        Kind::Moodle => moodle::bad_token(),
        Kind::Canvas => canvas::bad_token(),
    }
}

fn serve(
    mut request: tiny_http::Request,
    is_for_store: bool,
    [site, store]: &[String; 2],
    state: &mut State,
) {
    let mut body = String::new();
    if request.as_reader().read_to_string(&mut body).is_err() {
        return;
    }
    let header = |name| {
        let found = request.headers().iter().find(|it| it.field.equiv(name));
        found.map(|header| header.value.to_string())
    };
    let url = request.url();
    let all = format!("{url} {:?} {body}", request.headers());
    if url.contains(TOKEN) || (is_for_store && all.contains(TOKEN)) {
        state.leaks.push(all);
    }

    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let mut call = Call {
        method: request.method().to_string(),
        path: path.to_owned(),
        fields: (form_urlencoded::parse(query.as_bytes()).into_owned()).collect(),
        file: None,
        bearer: header("Authorization").map(|it| it.replace("Bearer ", "")),
        is_for_store,
        site: site.clone(),
        store: store.clone(),
    };
    let content_type = header("Content-Type").unwrap_or_default();
    match content_type.split_once("boundary=") {
        Some((_, boundary)) => read_parts(&body, boundary, &mut call),
        None => (call.fields).extend(form_urlencoded::parse(body.as_bytes()).into_owned()),
    }

    state.log.push(call.path.clone());
    let injected = (state.fault.as_mut()).and_then(|fault| fault(&call, &mut state.school));
    let answer = injected.unwrap_or_else(|| answer(&call, &mut state.school));
    let mut response = Response::from_data(answer.body).with_status_code(answer.status);
    for (name, value) in answer.headers {
        response.add_header(Header::from_bytes(name, value).unwrap());
    }
    let _ = request.respond(response);
}

fn read_parts(body: &str, boundary: &str, call: &mut Call) {
    for part in body.split(&format!("--{boundary}")) {
        let Some((head, content)) = part.split_once("\r\n\r\n") else {
            continue;
        };
        assert!(call.file.is_none(), "the file must come last");
        let content = content.strip_suffix("\r\n").unwrap();
        let quoted = Vec::from_iter(head.split('"'));
        match quoted.get(3) {
            Some(name) => call.file = Some(file(name, content)),
            None => drop(call.fields.insert(quoted[1].into(), content.into())),
        }
    }
}
