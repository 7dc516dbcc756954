//! `notifications/cancelled` over HTTP. It comes in a request of its own, which a stateless server would ignore.

use axum::body::{Body, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;
use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

pub const MOST_BODY_BYTES: usize = lockstep_ir::MAX_TEXT_BYTES;

/// Set when a call is to stop. It travels to the tool in the request's extensions.
#[derive(Clone, Default)]
pub struct Cancelled(pub Arc<AtomicBool>);

/// With no session, this is all that tells one client's call from another's.
#[derive(PartialEq)]
struct Key {
    address: IpAddr,
    headers: [Option<HeaderValue>; 3],
    id: Value,
}

#[derive(Default)]
pub struct Calls(Mutex<Vec<(Key, Weak<AtomicBool>)>>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    method: String,
    id: Value,
    params: Params,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    request_id: Value,
}

pub async fn track(
    State(calls): State<Arc<Calls>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MOST_BODY_BYTES).await else {
        let message = format!("a request may be up to {} MiB", MOST_BODY_BYTES >> 20);
        return (StatusCode::PAYLOAD_TOO_LARGE, message).into_response();
    };
    let message: Message = serde_json::from_slice(&body).unwrap_or_default();
    let headers = [header::ORIGIN, header::USER_AGENT, header::AUTHORIZATION];
    let headers = headers.map(|name| parts.headers.get(name).cloned());
    let key = |id| Key { address: peer.ip(), headers: headers.clone(), id };
    if message.method == "tools/call" {
        parts.extensions.insert(calls.begin(key(message.id)));
    }
    let response = next.run(Request::from_parts(parts, Body::from(body))).await;
    // Only now have its origin and host been accepted.
    if message.method == "notifications/cancelled" && response.status().is_success() {
        calls.cancel(&key(message.params.request_id));
    }
    response
}

impl Calls {
    fn begin(&self, key: Key) -> Cancelled {
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|(_, flag)| running(flag).is_some());
        let cancelled = Cancelled::default();
        calls.push((key, Arc::downgrade(&cancelled.0)));
        cancelled
    }

    /// If two calls fit, one is another client's, so both go on.
    fn cancel(&self, wanted: &Key) {
        let calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let fitting = calls.iter().filter(|(key, _)| key == wanted);
        if let [only] = &fitting.filter_map(|(_, flag)| running(flag)).collect::<Vec<_>>()[..] {
            only.store(true, Ordering::Relaxed);
        }
    }
}

fn running(flag: &Weak<AtomicBool>) -> Option<Arc<AtomicBool>> {
    flag.upgrade().filter(|cancelled| !cancelled.load(Ordering::Relaxed))
}
