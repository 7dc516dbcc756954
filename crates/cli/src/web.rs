//! HTTP to the Compiler Explorer that runs Alive2.

use crate::{Result, failure};
use lockstep_remote::{HttpRequest, MOST_REQUESTS_AT_ONCE, Server, retry_delay_millis};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

pub struct Web {
    pub server: Server,
    in_flight: Mutex<usize>,
    landed: Condvar,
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
            in_flight: Mutex::new(0),
            landed: Condvar::new(),
        })
    }

    /// Sends a request, and again if the fault is one that may pass.
    pub fn send(&self, request: &HttpRequest) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let outcome = self.in_turn(|| exchange(request));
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
            std::thread::sleep(Duration::from_millis(delay.into()));
            retries += 1;
        }
    }

    /// Keeps all threads together within the site's limit on requests at once.
    fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let count = || self.in_flight.lock().unwrap_or_else(PoisonError::into_inner);
        let full = |count: &mut usize| *count >= MOST_REQUESTS_AT_ONCE;
        *self.landed.wait_while(count(), full).unwrap_or_else(PoisonError::into_inner) += 1;
        let result = work();
        *count() -= 1;
        self.landed.notify_one();
        result
    }
}

#[cfg(feature = "web")]
fn exchange(request: &HttpRequest) -> std::result::Result<Reply, Fault> {
    // The site queues a request for up to 100 s and then runs it for up to 30 s.
    let config = ureq::Agent::config_builder()
        .timeout_connect(Some(Duration::from_secs(15)))
        .timeout_global(Some(Duration::from_secs(180)))
        .user_agent(concat!("lockstep/", env!("CARGO_PKG_VERSION")))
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
        ureq::Error::Io(error) => Fault::Dropped(error.to_string()),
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
