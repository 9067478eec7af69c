//! Who may use the desk, and what its page may do.

use anyhow::{Result, anyhow};
use tiny_http::Request;

/// On every answer. Only the desk's own scripts run. A PDF is shown from a blob of that type, which
/// a browser gives to its viewer, and a picture from a `data:` address, which has no origin.
pub const HEADERS: [(&str, &str); 6] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; \
         script-src 'self' 'sha256-cmWPqp5WfYX96t6C9SyL/VUSKtmU9MCTNIw7WiDbCpo='; \
         style-src 'self' 'unsafe-inline'; \
         connect-src 'self'; img-src data:; frame-src blob:; object-src blob:; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'self'",
    ),
    ("Cache-Control", "no-store"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

/// New at each start. A cookie would not do, as it goes to every other port of the machine too.
pub struct Token(String);

impl Token {
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|it| anyhow!("cannot make the desk's token: {it}"))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn admits(&self, request: &Request) -> bool {
        let given = values(request, "Authorization");
        // Digests are compared in constant time.
        let is_own = |it: &str| blake3::hash(it.as_bytes()) == blake3::hash(self.0.as_bytes());
        matches!(given[..], [given] if given.strip_prefix("Bearer ").is_some_and(is_own))
    }
}

/// The port may be any, since `ssh -L` can change it. A page on another port is another origin.
pub fn is_own_origin(request: &Request) -> bool {
    let [host] = values(request, "Host")[..] else {
        return false;
    };
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    let origins = values(request, "Origin");
    (["127.0.0.1", "localhost", "[::1]"].iter()).any(|it| it.eq_ignore_ascii_case(name))
        && (origins.iter()).all(|it| it.strip_prefix("http://") == Some(host))
}

fn values<'a>(request: &'a Request, name: &'static str) -> Vec<&'a str> {
    let named = request.headers().iter().filter(|it| it.field.equiv(name));
    named.map(|it| it.value.as_str()).collect()
}
