//! The address of a Compiler Explorer that runs Alive2, and how to talk to it politely.

use crate::Error;

pub const DEFAULT_SERVER: &str = "https://alive2.llvm.org/ce";
/// The site allows an address three compilations at once, and a browser's other requests count too.
pub const MOST_REQUESTS_AT_ONCE: usize = 2;
/// The site allows an address two requests a second.
pub const MILLIS_BETWEEN_REQUESTS: u32 = 500;
const RETRY_DELAYS_MILLIS: [u32; 2] = [500, 2000];

/// An `http` or `https` URL with no query and no final slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Server(String);

impl Server {
    pub fn parse(url: &str) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let rest = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
        if rest.is_empty()
            || rest.starts_with('/')
            || rest.contains(|c: char| c.is_whitespace() || "?#".contains(c))
        {
            return Err(Error(format!(
                "\"{url}\" is not a server address such as {DEFAULT_SERVER}."
            )));
        }
        Ok(Self(url.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The error for a reply whose status is not 200.
    pub(crate) fn refusal(&self, status: u16, body: &str) -> Error {
        let message = serde_json::from_str::<serde_json::Value>(body).ok();
        let why = match (status, message.as_ref().and_then(|json| json["message"].as_str())) {
            (413, _) => ": the text is too large for it".to_owned(),
            (429, _) => ": too many requests; try again in a minute".to_owned(),
            (404, _) => ": it may not be a Compiler Explorer with Alive2".to_owned(),
            (_, Some(message)) => format!(": {message}"),
            (_, None) => String::new(),
        };
        Error(format!("{self} answered with HTTP status {status}{why}."))
    }

    pub(crate) fn unreadable_reply(&self) -> Error {
        Error(format!("The reply from {self} is not one of Compiler Explorer's."))
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Send it with `Accept: application/json`, no credentials and no other header: the site's CORS allows no more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpRequest {
    pub url: String,
    /// The content type and body of a POST. None for a GET.
    pub body: Option<(&'static str, String)>,
}

/// How long to wait before sending a request again, or None to give up.
///
/// `status` is None where the connection failed, which is also how a browser sees the site's rate limit.
pub fn retry_delay_millis(retries_so_far: usize, status: Option<u16>) -> Option<u32> {
    let may_pass = matches!(status, None | Some(429 | 502 | 503 | 504));
    RETRY_DELAYS_MILLIS.get(retries_so_far).copied().filter(|_| may_pass)
}
