//! HTTP with Alive2's site, within its limits. This is the only code that contacts another origin.

use crate::host;
use gloo_net::http::{Method, RequestBuilder};
use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_remote::{MILLIS_BETWEEN_REQUESTS, MOST_REQUESTS_AT_ONCE, Server, retry_delay_millis};
use lockstep_web::{Answer, Http};
use std::cell::Cell;
use std::rc::Rc;
use web_sys::{AbortController, AbortSignal, ReferrerPolicy, RequestCredentials};

/// The site may queue a request for 100 s and then work on it for 30.
const TIMEOUT_SECONDS: u32 = 150;
/// A request that fails later than this has reached the server, which must not be given the same work again.
const LATEST_REFUSAL_MILLIS: f64 = 5000.0;
const POLL_MILLIS: u32 = 50;

/// A status and a body.
pub type Reply = (u16, String);

#[derive(Clone, Copy, Default)]
pub struct Site {
    in_flight: StoredValue<usize>,
    last_start: StoredValue<f64>,
}

enum Attempt {
    /// With nothing where the connection failed.
    Ended(Option<Reply>),
    TimedOut,
    Unwanted,
}

impl Site {
    /// Gives None, and sends no more, as soon as `is_wanted` is false.
    pub async fn send(
        self,
        server: &Server,
        http: &Http,
        is_wanted: &dyn Fn() -> bool,
    ) -> Option<Answer<Reply>> {
        let (mut retries, mut not_before) = (0, 0.0);
        loop {
            while is_wanted() && (!self.has_room() || Date::now() < not_before) {
                host::sleep(POLL_MILLIS).await;
            }
            if !is_wanted() {
                return None;
            }
            let start = Date::now();
            self.last_start.set_value(start);
            *self.in_flight.write_value() += 1;
            let attempt = attempt(http.clone(), is_wanted).await;
            *self.in_flight.write_value() -= 1;
            let reply = match attempt {
                Attempt::Ended(reply) => reply,
                Attempt::Unwanted => return None,
                Attempt::TimedOut => {
                    return Some(Err(format!("{server} did not answer in {TIMEOUT_SECONDS} s.")));
                }
            };
            let delay = retry_delay_millis(retries, reply.as_ref().map(|(status, _)| *status));
            let Some(delay) = delay.filter(|_| Date::now() - start < LATEST_REFUSAL_MILLIS) else {
                // The site's own refusals lack CORS headers, so a browser cannot tell them from a dead network.
                return Some(reply.ok_or_else(|| {
                    format!("{server} could not be reached. It may be down, or limiting requests.")
                }));
            };
            (retries, not_before) = (retries + 1, Date::now() + f64::from(delay));
        }
    }

    fn has_room(self) -> bool {
        self.in_flight.get_value() < MOST_REQUESTS_AT_ONCE
            && (Date::now() - self.last_start.get_value()).abs()
                >= f64::from(MILLIS_BETWEEN_REQUESTS)
    }
}

async fn attempt(http: Http, is_wanted: &dyn Fn() -> bool) -> Attempt {
    let controller = AbortController::new().expect("every browser that runs the page has one");
    let (outcome, signal) = (Rc::new(Cell::new(None)), controller.signal());
    let filled = outcome.clone();
    spawn_local(async move { filled.set(Some(fetch(&http, &signal).await.ok())) });
    let deadline = Date::now() + f64::from(TIMEOUT_SECONDS * 1000);
    let attempt = loop {
        host::sleep(POLL_MILLIS).await;
        match outcome.take() {
            _ if !is_wanted() => break Attempt::Unwanted,
            Some(reply) => break Attempt::Ended(reply),
            None if Date::now() > deadline => break Attempt::TimedOut,
            None => {}
        }
    };
    controller.abort();
    attempt
}

async fn fetch(http: &Http, signal: &AbortSignal) -> Result<Reply, gloo_net::Error> {
    let builder = RequestBuilder::new(&http.url)
        .header("Accept", "application/json")
        .credentials(RequestCredentials::Omit)
        .referrer_policy(ReferrerPolicy::NoReferrer)
        .abort_signal(Some(signal));
    let request = match &http.body {
        Some((content_type, body)) => {
            builder.method(Method::POST).header("Content-Type", content_type).body(body)?
        }
        None => builder.build()?,
    };
    let response = request.send().await?;
    Ok((response.status(), response.text().await?))
}
