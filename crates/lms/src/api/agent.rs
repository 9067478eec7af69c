//! Sets up connections: certificates, proxies and timeouts.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Proxy};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// An LMS can think for long about a large class.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(180);

/// Where Debian, Red Hat, SUSE and macOS keep the certificates that they trust.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// It follows no redirect. With an LMS on loopback it uses no proxy, which would see the token.
pub(super) fn for_site(site: &Url) -> Result<Agent> {
    #[expect(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and aws-lc is a far larger C build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(trusted_roots()?);
    let proxy = if is_loopback(site) {
        None
    } else {
        Proxy::try_from_env()
    };
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("autograde/", env!("CARGO_PKG_VERSION")))
        .max_idle_connections_per_host(super::REQUESTS_AT_ONCE)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(SILENCE_TIMEOUT))
        .timeout_per_write(Some(SILENCE_TIMEOUT));
    Ok(config.build().new_agent())
}

/// Those of `SSL_CERT_FILE`, or else the system's, or else Mozilla's.
fn trusted_roots() -> Result<RootCerts> {
    if let Some(named) = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(named);
        return read_bundle(&path)
            .with_context(|| format!("cannot use SSL_CERT_FILE, {}", path.display()));
    }
    let mut bundles = SYSTEM_BUNDLES.iter();
    let system = bundles.find_map(|path| read_bundle(path.as_ref()).ok());
    Ok(system.unwrap_or(RootCerts::WebPki))
}

fn read_bundle(path: &Path) -> Result<RootCerts> {
    let mut certificates = Vec::new();
    for item in parse_pem(&fs::read(path)?) {
        if let PemItem::Certificate(certificate) = item? {
            certificates.push(certificate);
        }
    }
    ensure!(!certificates.is_empty(), "it holds no PEM certificate");
    Ok(RootCerts::new_with_certs(&certificates))
}
