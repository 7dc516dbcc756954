//! Stateless streamable HTTP.

use super::cancellation::{self, Calls, MOST_BODY_BYTES};
use super::tools::Tools;
use crate::{Result, failure};
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{Method, Request, StatusCode};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use std::net::SocketAddr;
use std::sync::Arc;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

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
        .with_max_request_body_bytes(MOST_BODY_BYTES)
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
    let router = axum::Router::new()
        .fallback_service(service.clone())
        .layer(axum::middleware::from_fn_with_state(Arc::<Calls>::default(), cancellation::track))
        .layer(cors(service));
    eprintln!("lockstep: serving MCP at http://{local}/mcp");
    let router = router.into_make_service_with_connect_info::<SocketAddr>();
    axum::serve(listener, router).await.map_err(failure)
}

/// Lets a browser through for just the origins that the service accepts, which it is asked with a request that does nothing.
fn cors(service: StreamableHttpService<Tools, NeverSessionManager>) -> CorsLayer {
    let accepts = move |_, parts: &Parts| {
        let mut probe = Request::from_parts(parts.clone(), Body::empty());
        *probe.method_mut() = Method::OPTIONS;
        async move { service.handle(probe).await.status() == StatusCode::METHOD_NOT_ALLOWED }
    };
    CorsLayer::new()
        .allow_origin(AllowOrigin::async_predicate(accepts))
        .allow_methods([Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .allow_private_network(true)
}
