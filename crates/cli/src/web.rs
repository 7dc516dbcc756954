//! HTTP to the Compiler Explorer that runs Alive2.

use crate::children::{self, PATIENCE};
use crate::slots::Slots;
use crate::{Result, failure};
use lockstep_remote::{
    HttpRequest, MILLIS_BETWEEN_REQUESTS, MOST_REQUESTS_AT_ONCE, Server, retry_delay_millis,
};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// It keeps all threads together within the site's limits.
pub struct Web {
    pub server: Server,
    in_flight: Slots,
    /// When the next request may start.
    next_start: Mutex<Instant>,
}

/// A status and a body.
type Reply = (u16, String);

#[cfg_attr(not(feature = "web"), expect(dead_code))]
enum Fault {
    /// The connection failed, and may not next time.
    Dropped(String),
    Lasting(String),
}

impl Web {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self {
            server: Server::parse(url).map_err(failure)?,
            in_flight: Slots::new(MOST_REQUESTS_AT_ONCE),
            next_start: Mutex::new(Instant::now()),
        })
    }

    /// Sends a request, and again if the fault is one that may pass.
    pub fn send(&self, request: &HttpRequest, cancelled: &dyn Fn() -> bool) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let outcome = self.in_turn(request, cancelled).ok_or_else(|| failure("cancelled"))?;
            let delay = match &outcome {
                Ok((status, _)) => retry_delay_millis(retries, Some(*status)),
                Err(Fault::Dropped(_)) => retry_delay_millis(retries, None),
                Err(Fault::Lasting(_)) => None,
            };
            let Some(delay) = delay else {
                return outcome.map_err(|(Fault::Dropped(why) | Fault::Lasting(why))| {
                    failure(format!("Cannot reach {}: {why}.", self.server))
                });
            };
            sleep_until(Instant::now() + Duration::from_millis(delay.into()), cancelled);
            retries += 1;
        }
    }

    fn in_turn(
        &self,
        request: &HttpRequest,
        cancelled: &dyn Fn() -> bool,
    ) -> Option<std::result::Result<Reply, Fault>> {
        let _slot = self.in_flight.take(1, cancelled)?;
        {
            let mut next_start = self.next_start.lock().unwrap_or_else(PoisonError::into_inner);
            sleep_until(*next_start, cancelled);
            *next_start = Instant::now() + Duration::from_millis(MILLIS_BETWEEN_REQUESTS.into());
        }
        let request = (!cancelled()).then(|| request.clone())?;
        children::on_thread(move || exchange(&request), cancelled)
    }
}

fn sleep_until(moment: Instant, cancelled: &dyn Fn() -> bool) {
    while let Some(left) = moment.checked_duration_since(Instant::now()).filter(|_| !cancelled()) {
        std::thread::sleep(left.min(PATIENCE));
    }
}

#[cfg(feature = "web")]
fn exchange(request: &HttpRequest) -> std::result::Result<Reply, Fault> {
    use ureq::tls::{RootCerts, TlsConfig};
    // The site queues a request for up to 100 s and then runs it for up to 30 s.
    let config = ureq::Agent::config_builder()
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(Duration::from_secs(180)))
        .user_agent(concat!("lockstep/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .accept("application/json")
        // Code goes to the server that the user named and to no other.
        .max_redirects(0)
        .http_status_as_error(false);
    let agent = config.build().new_agent();
    let response = match &request.body {
        Some((content_type, body)) => {
            agent.post(&request.url).content_type(*content_type).send(body)
        }
        None => agent.get(&request.url).call(),
    };
    let reply = response.and_then(|mut response| {
        Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
    });
    reply.map_err(|error| match error {
        // A certificate that is not trusted shows as invalid data.
        ureq::Error::Io(error) if error.kind() != std::io::ErrorKind::InvalidData => {
            Fault::Dropped(error.to_string())
        }
        ureq::Error::ConnectionFailed | ureq::Error::Timeout(ureq::Timeout::Connect) => {
            Fault::Dropped(error.to_string())
        }
        _ => Fault::Lasting(error.to_string()),
    })
}

#[cfg(not(feature = "web"))]
fn exchange(_: &HttpRequest) -> std::result::Result<Reply, Fault> {
    Err(Fault::Lasting("this lockstep was built without the `web` feature".into()))
}
