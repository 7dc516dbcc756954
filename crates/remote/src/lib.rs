//! Everything that leaves the machine or comes from outside it, as pure functions: checks on Alive2's site, its links,
//! alive-tv's flags and output, and Lockstep's own share links. The hosts do the HTTP.
//!
//! A remote check of one function goes: [`Submission::new`], send [`Submission::request`] (again after each
//! [`retry_delay_millis`]), [`Submission::read_reply`], [`Submission::merge`].

mod blind_spots;
mod extract;
pub mod flags;
pub mod links;
mod outline;
mod output;
mod server;
pub mod share;
mod submission;

pub use server::{
    DEFAULT_SERVER, HttpRequest, MILLIS_BETWEEN_REQUESTS, MOST_REQUESTS_AT_ONCE, Server,
    retry_delay_millis,
};
pub use submission::Submission;

/// Why something could not be sent or read, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
