//! What the page asks of the checker's workers, and what they answer.

use lockstep_check::FunctionReport;
use lockstep_check::host::{Direction, Job};
use lockstep_remote::HttpRequest;
use serde::{Deserialize, Serialize};

/// Each task is about the request that comes with it. `function` is an index into the plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Gives a `Plan`.
    Plan,
    /// Gives a `Plan` that has only errors, from what clang said about each text that it could not compile.
    Refused([Option<String>; 2]),
    /// Gives a `Finding`.
    Run(Job),
    /// Gives an `Answer<Vec<Listing>>` of complete SMT-LIB scripts.
    Scripts { function: usize },
    /// Gives an `Answer<Vec<Listing>>` of both sides as they were parsed.
    Printed { function: usize },
    /// Gives an `Answer<Rerun>`.
    Rerun { function: usize, direction: Direction, witness: String, arguments: Vec<String> },
    /// Gives an `Answer<FunctionReport>`: this one, with its suggestions or the narrower widths at which it holds.
    FollowUp { function: usize, report: Box<FunctionReport> },
    /// Gives an `Answer<String>`, the URL that opens Alive2's site on this request.
    Alive2Url { function: Option<String>, server: String },
    /// Gives an `Answer<Http>`, which puts the question to Alive2.
    Submit { question: Question, server: String },
    /// Gives an `Answer<FunctionReport>`, with Alive2's reply to the question in `remote`.
    ReadReply { question: Question, server: String, status: u16, body: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// About the pair that this reports on.
    Pair(Box<FunctionReport>),
    /// Whether these passes optimise the function correctly.
    Passes { function: String, passes: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Http {
    pub url: String,
    /// The content type and body of a POST.
    pub body: Option<(String, String)>,
}

impl From<HttpRequest> for Http {
    fn from(HttpRequest { url, body }: HttpRequest) -> Self {
        Self { url, body: body.map(|(content_type, body)| (content_type.to_owned(), body)) }
    }
}

/// The error is a sentence for the user.
pub type Answer<T> = Result<T, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    pub text: String,
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data with string keys")
}
