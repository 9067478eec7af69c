//! The desk's `push`. The token stays in this process's memory, and is in no reply.

use anyhow::{Context, Result};
use lms::api::{Address, Choices, Connection, Token};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::{self, ClassOutcome, Options};

/// What the marker has typed.
#[derive(Deserialize)]
pub struct Login {
    /// The site that the page named when it asked.
    site: String,
    /// With one, the secret is a password. Without, it is a token.
    user_name: String,
    secret: String,
}

#[derive(Deserialize)]
pub struct PushCall {
    login: Option<Login>,
    /// The ids of those whose conflicts the marker has overruled.
    overwrite: Vec<String>,
    /// The fingerprint of the plan that the marker has agreed to. No other plan is sent.
    agreed: Option<String>,
}

pub struct Pusher {
    options: Options,
    /// From `AUTOGRADE_TOKEN`.
    given: Option<Token>,
    /// The last one that was typed and accepted, with its site.
    typed: Mutex<Option<(String, Token)>>,
}

impl Pusher {
    pub fn new(options: Options, given: Option<Token>) -> Self {
        Self {
            options,
            given,
            typed: Mutex::default(),
        }
    }

    /// It is `None` unless the class has an address to push to.
    pub fn lms_name(&self) -> Option<&'static str> {
        let address = app::lms_address(&self.options, None).ok()?;
        Some(address.lms_name())
    }

    /// Connects, or else gives the reply that has the page ask for a token.
    pub fn connect(&self, call: &PushCall) -> Result<Result<Connection, Value>> {
        let address = app::lms_address(&self.options, None)?;
        let question = |fault: Option<String>| {
            json!({ "login": {
                "site": address.site(),
                "help": address.token_help(),
                "takes_password": address.takes_password(),
                "fault": fault,
            }})
        };
        let connected = match (&call.login, self.token_for(&address)) {
            (Some(login), _) if login.site == address.site() => self.log_in(&address, login),
            (_, Some(token)) => address.connect(&token),
            (_, None) => return Ok(Err(question(None))),
        };
        Ok(connected.map_err(|error| question(Some(format!("{error:#}")))))
    }

    fn token_for(&self, address: &Address) -> Option<Token> {
        match &*self.typed.lock() {
            Some((site, token)) if site == address.site() => Some(token.clone()),
            _ => (self.given.clone()).filter(|token| app::is_token_known(address, token)),
        }
    }

    fn log_in(&self, address: &Address, login: &Login) -> Result<Connection> {
        let token = match login.user_name.trim() {
            "" => Token::new(&login.secret)?,
            user_name => address.log_in(user_name, &login.secret)?,
        };
        let connection = address.connect(&token)?;
        *self.typed.lock() = Some((address.site().to_owned(), token));
        Ok(connection)
    }

    /// Grades the class. Then it sends the plan if that was agreed to, and else shows it.
    pub fn push(&self, call: PushCall, connection: &Connection) -> Result<(Value, ClassOutcome)> {
        // The preview says so where grades are scaled, and the marker must agree to that.
        let choices = Choices {
            may_scale: true,
            overwrite: call.overwrite,
        };
        let (plan, outcome) = app::plan_push(&self.options, connection, &choices, &|_| {})?;
        let fingerprint = plan.fingerprint();
        let reply = if call.agreed.as_ref() == Some(&fingerprint) {
            let held = plan.preview.held.clone();
            let pushed = app::send(plan, &|_| {}).context("not all grades were sent")?;
            json!({ "pushed": pushed, "held": held })
        } else {
            json!({ "preview": plan.preview, "fingerprint": fingerprint })
        };
        Ok((reply, outcome))
    }
}
