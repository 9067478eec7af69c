//! How a function of Moodle is called. Nearly all its errors come with HTTP 200.

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::Method;

use crate::api::class::RemoteFile;
use crate::api::http::{Auth, Fields, Http, Outage, Reply, Request, field};
use crate::api::{REQUESTS_AT_ONCE, Token, in_parallel};

/// Few enough for one request to end well within PHP's time limit.
const CALLS_PER_REQUEST: usize = 20;

pub(super) struct Calls {
    http: Http,
}

/// An error that Moodle has reported.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("Moodle says: {message} ({errorcode})")]
pub(super) struct Refusal {
    pub errorcode: String,
    #[serde(default, alias = "error")]
    message: String,
}

#[derive(Deserialize)]
struct Batch {
    responses: Vec<BatchAnswer>,
}

/// Either field holds JSON.
#[derive(Deserialize)]
struct BatchAnswer {
    data: Option<String>,
    exception: Option<String>,
}

pub(super) fn log_in(http: &Http, user_name: &str, password: &str) -> Result<Token> {
    #[derive(Deserialize)]
    struct Granted {
        token: String,
    }
    let reply = http.send(&Request {
        fields: vec![
            field("username", user_name),
            field("password", password),
            field("service", "moodle_mobile_app"),
        ],
        ..Request::new(Method::POST, http.url("login/token.php")?, Auth::None)
    })?;
    if let Ok(Refusal { message, .. }) = serde_json::from_slice(&reply.body) {
        bail!(
            "Moodle gave no token: {}. With single sign-on, or with its mobile service off, ask its administrator for one",
            http.quoted(&message).trim_end_matches('.')
        );
    }
    // An error of the parser could quote the token.
    let granted = http.json::<Granted>(&reply).ok();
    Token::new(
        &granted
            .context("Moodle gave no token; check the address")?
            .token,
    )
}

impl Calls {
    pub fn new(http: Http) -> Self {
        Self { http }
    }

    /// Calls a function that changes nothing.
    pub fn read<T: DeserializeOwned>(&self, function: &str, arguments: &Value) -> Result<T> {
        self.call(function, arguments, true)
    }

    pub fn write(&self, function: &str, arguments: &Value) -> Result<()> {
        self.call::<Value>(function, arguments, false).map(drop)
    }

    fn call<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: &Value,
        is_repeatable: bool,
    ) -> Result<T> {
        tracing::debug!(function, "calling Moodle");
        let mut fields = vec![
            field("wsfunction", function),
            field("moodlewsrestformat", "json"),
        ];
        flatten("", arguments, &mut fields);
        let url = self.http.url("webservice/rest/server.php")?;
        let reply = self.http.send(&Request {
            fields,
            is_repeatable,
            ..Request::new(Method::POST, url, Auth::Field("wstoken"))
        })?;
        self.check(&reply)?;
        self.http.json(&reply)
    }

    /// Calls a function that changes nothing with each of the arguments, in few requests. Texts
    /// come as they were saved.
    pub fn read_each<T: DeserializeOwned + Send>(
        &self,
        function: &str,
        arguments: &[Value],
    ) -> Result<Vec<Result<T, Refusal>>> {
        let size = arguments.len().div_ceil(REQUESTS_AT_ONCE);
        let chunks: Vec<_> = arguments.chunks(size.clamp(2, CALLS_PER_REQUEST)).collect();
        let answers = in_parallel(&chunks, |chunk| {
            let mut answers = Vec::new();
            // Moodle stops at the first call that fails.
            while answers.len() < chunk.len() {
                answers.extend(self.read_batch(function, &chunk[answers.len()..])?);
            }
            Ok(answers)
        })?;
        Ok(answers.into_iter().flatten().collect())
    }

    /// Gives at least one answer, and at most one for each of the arguments.
    fn read_batch<T: DeserializeOwned>(
        &self,
        function: &str,
        arguments: &[Value],
    ) -> Result<Vec<Result<T, Refusal>>> {
        let request = |arguments: &Value| {
            let arguments = arguments.to_string();
            json!({ "function": function, "arguments": arguments, "settingraw": 1, "settingfileurl": 0 })
        };
        let requests = json!({ "requests": Vec::from_iter(arguments.iter().map(request)) });
        let Batch { responses } = self.read("tool_mobile_call_external_functions", &requests)?;
        if responses.is_empty() || responses.len() > arguments.len() {
            bail!("Moodle did not answer each call of {function}; try again");
        }
        let mut answers = Vec::new();
        for response in responses {
            answers.push(match response.exception {
                Some(exception) => Err(self.cleaned(self.http.parse(exception.as_bytes())?)),
                None => Ok(self
                    .http
                    .parse(response.data.unwrap_or_default().as_bytes())?),
            });
        }
        Ok(answers)
    }

    pub fn download(&self, file: &RemoteFile) -> Result<Vec<u8>> {
        self.http.download(file, Auth::Field("token"), |reply| {
            // Only a file has this header, and a student's file may look like an error.
            match reply.header("content-disposition") {
                Some(_) => Ok(()),
                None => self.check(reply),
            }
        })
    }

    /// Adds a file to a draft area, or to a new one for 0, and returns that area's number.
    pub fn upload(&self, area: u64, path: &str, content: &[u8]) -> Result<u64> {
        #[derive(Deserialize)]
        struct Uploaded {
            itemid: Option<u64>,
            error: Option<String>,
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let url = self.http.url("webservice/upload.php")?;
        let reply = self.http.send(&Request {
            fields: vec![
                field("itemid", area),
                field("filepath", format!("{folder}/")),
            ],
            file: Some((name, content)),
            is_repeatable: area == 0,
            ..Request::new(Method::POST, url, Auth::Field("token"))
        })?;
        self.check(&reply)?;
        let uploaded = self.http.json::<Vec<Uploaded>>(&reply)?.pop();
        match uploaded.map(|file| (file.itemid, file.error)) {
            Some((Some(area), None)) => Ok(area),
            Some((_, Some(error))) => bail!("Moodle refused {name}: {}", self.http.quoted(&error)),
            _ => bail!("Moodle did not take {name}, which may be too large for it"),
        }
    }

    fn check(&self, reply: &Reply) -> Result<()> {
        // A list would be taken for the fields of a `Refusal`.
        if !reply.body.trim_ascii_start().starts_with(b"{") {
            return Ok(());
        }
        let Ok(refusal) = serde_json::from_slice(&reply.body) else {
            return Ok(());
        };
        let refusal = self.cleaned(refusal);
        Err(match refusal.errorcode.as_str() {
            "invalidtoken" => self.http.token_refused(&refusal.message),
            // The first call with an expired token gives this too.
            "accessexception" => (self.http).token_refused("it must be for the mobile web service"),
            "sitemaintenance" => anyhow!(Outage(format!("{refusal}; try again later"))),
            "invalidrecord" | "invalidrecordunknown" => anyhow!("{refusal}; check the address"),
            "nopermission" | "nopermissions" | "requireloginerror" => {
                anyhow!("{refusal}; use the token of somebody who may grade this assignment")
            }
            _ => refusal.into(),
        })
    }

    fn cleaned(&self, refusal: Refusal) -> Refusal {
        Refusal {
            errorcode: self.http.quoted(&refusal.errorcode),
            message: self.http.quoted(&refusal.message),
        }
    }
}

/// Writes nested arguments as PHP reads them, like `courseids[0]=2`.
fn flatten(name: &str, value: &Value, fields: &mut Fields) {
    let inner = |key: &str| match name {
        "" => key.to_owned(),
        _ => format!("{name}[{key}]"),
    };
    match value {
        Value::Object(entries) => {
            for (key, value) in entries {
                flatten(&inner(key), value, fields);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                flatten(&inner(&index.to_string()), item, fields);
            }
        }
        Value::String(text) => fields.push(field(name, text)),
        _ => fields.push(field(name, value)),
    }
}
