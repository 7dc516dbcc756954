//! Stateless streamable HTTP.

use super::tools::Tools;
use crate::{Result, failure};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use std::sync::Arc;

const LOOPBACK_HOSTS: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub async fn serve(tools: Tools, address: &str, extra_origins: &[String]) -> Result<()> {
    let port = address.strip_prefix(':').unwrap_or(address).parse::<u16>();
    let address = port.map_or(address.to_owned(), |port| format!("127.0.0.1:{port}"));
    let cannot_listen = |error| failure(format!("cannot listen on {address}: {error}"));
    let listener = tokio::net::TcpListener::bind(&address).await.map_err(cannot_listen)?;
    let local = listener.local_addr().map_err(cannot_listen)?;

    let loopback_origins = LOOPBACK_HOSTS
        .iter()
        .flat_map(|host| [format!("http://{host}:*"), format!("https://{host}:*")]);
    let mut config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(lockstep_ir::MAX_TEXT_BYTES)
        .with_allowed_origins(loopback_origins.chain(extra_origins.iter().cloned()));
    if local.ip().is_loopback() {
        config.allowed_hosts.push(local.ip().to_string());
    } else {
        // Other machines may know this one by any name.
        config = config.disable_allowed_hosts();
        eprintln!(
            "lockstep: warning: other machines can reach this server, and it asks for no password"
        );
    }
    let service = StreamableHttpService::new(
        move || Ok(tools.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    );
    eprintln!("lockstep: serving MCP at http://{local}/mcp");
    axum::serve(listener, axum::Router::new().fallback_service(service)).await.map_err(failure)
}
