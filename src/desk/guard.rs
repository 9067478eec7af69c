//! Who may use the desk, and what its page may do.

use anyhow::{Result, anyhow};
use tiny_http::Request;

/// Every answer has these, so that only the desk's own scripts run. A PDF is shown from a blob of
/// that type, which a browser gives to its viewer. A picture is shown from a `data:` address, which
/// has no origin. The digest is that of the script in `desk.html`.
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

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// A secret that is new at each start. A cookie would not do, as a browser sends that to every
/// other port of the machine too.
pub struct Token(String);

impl Token {
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|error| anyhow!("cannot make the desk's token: {error}"))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn admits(&self, request: &Request) -> bool {
        let [authorization] = header_values(request, "Authorization")[..] else {
            return false;
        };
        let Some(given) = authorization.strip_prefix("Bearer ") else {
            return false;
        };
        // Digests are compared in constant time.
        blake3::hash(given.as_bytes()) == blake3::hash(self.0.as_bytes())
    }
}

/// Whether the request is for a loopback name, and comes from no other page than the desk's. The
/// port may be any, since `ssh -L` can change it. A page on another port is another origin.
pub fn is_own_origin(request: &Request) -> bool {
    let [host] = header_values(request, "Host")[..] else {
        return false;
    };
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    let is_loopback = LOOPBACK_NAMES
        .iter()
        .any(|it| it.eq_ignore_ascii_case(name));
    let is_own = |origin: &str| origin.strip_prefix("http://") == Some(host);
    is_loopback && header_values(request, "Origin").into_iter().all(is_own)
}

fn header_values<'a>(request: &'a Request, name: &'static str) -> Vec<&'a str> {
    request
        .headers()
        .iter()
        .filter(|header| header.field.equiv(name))
        .map(|header| header.value.as_str())
        .collect()
}
