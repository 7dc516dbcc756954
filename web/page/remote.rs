//! Talks to Alive2's site. This is the only code that contacts another origin, and it does so only on the user's click,
//! on their paste of a link, or under their own "always".

use crate::check::{Results, Row};
use crate::document::Document;
use crate::host;
use crate::workbench::Workbench;
use gloo_net::http::{Method, RequestBuilder};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{FunctionReport, Language, Reason, Relation, RemoteAnswer, Request, Verdict};
use lockstep_remote::links::LinkId;
use lockstep_remote::{MOST_REQUESTS_AT_ONCE, Server, retry_delay_millis};
use lockstep_web::{Answer, Http, Question, Task};
use serde::de::DeserializeOwned;
use std::sync::Arc;
use web_sys::{AbortSignal, ReferrerPolicy, RequestCredentials};

/// Under "always", text that is still being typed is not sent.
const SETTLE_MILLIS: u32 = 1500;
/// Under "always", a large module must not flood a public server.
const MOST_AUTOMATIC_QUESTIONS: usize = 10;
/// The site may queue a request for 100 s and then work on it for 30.
const TIMEOUT_MILLIS: u32 = 150_000;
const POLL_MILLIS: u32 = 100;

#[derive(Clone, Copy)]
pub struct Remote {
    pub workbench: Workbench,
    /// The passes of the last link that was pasted.
    pub passes: RwSignal<Option<Passes>>,
    in_flight: StoredValue<usize>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Asking {
    #[default]
    No,
    Yes,
    Failed(String),
}

#[derive(Clone, PartialEq)]
pub struct Passes {
    pub request: Arc<Request>,
    pub function: String,
    pub passes: String,
    pub asking: Asking,
    pub answer: Option<RemoteAnswer>,
}

/// Alive2 knows only the refinement of IR.
pub fn is_for_alive2(request: &Request) -> bool {
    request.language == Language::Llvm && request.relation() == Relation::Refinement
}

pub fn may_help(request: &Request, report: &FunctionReport) -> bool {
    let has_pair = report.target.is_some() && report.reason != Some(Reason::Cancelled);
    report.verdict == Verdict::Unknown
        && report.remote.is_none()
        && has_pair
        && is_for_alive2(request)
}

impl Remote {
    pub fn new(workbench: Workbench) -> Self {
        let remote =
            Self { workbench, passes: RwSignal::new(None), in_flight: StoredValue::new(0) };
        let is_due = Memo::new(move |_| {
            workbench.check.report.read().is_some() && workbench.settings.read().always_ask
        });
        Effect::new(move || {
            if let Some(results) = workbench.check.results.get().filter(|_| is_due.get()) {
                spawn_local(remote.ask_unprompted(results));
            }
        });
        remote
    }

    fn server(self) -> Server {
        self.workbench.settings.read_untracked().server()
    }

    async fn ask_unprompted(self, results: Arc<Results>) {
        host::sleep(SETTLE_MILLIS).await;
        let Workbench { check, settings, .. } = self.workbench;
        let is_open = |row: &&Row| {
            row.report.get_untracked().is_some_and(|report| may_help(&results.request, &report))
        };
        for row in results.rows.iter().filter(is_open).take(MOST_AUTOMATIC_QUESTIONS) {
            let is_shown =
                check.results.get_untracked().is_some_and(|shown| Arc::ptr_eq(&shown, &results));
            if !(is_shown
                && check.is_current.get_untracked()
                && settings.read_untracked().always_ask)
            {
                return;
            }
            if row.asking.get_untracked() == Asking::No {
                self.ask_about(results.request.clone(), row.clone()).await;
            }
            if matches!(row.asking.get_untracked(), Asking::Failed(_)) {
                return;
            }
        }
    }

    pub async fn ask_about(self, request: Arc<Request>, row: Row) {
        let Some(report) = row.report.get_untracked() else { return };
        row.asking.set(Asking::Yes);
        match self.ask(&request, Question::Pair(Box::new((*report).clone()))).await {
            Ok(merged) => {
                // The user is looking at this function, which may no longer be the worst.
                let check = self.workbench.check;
                if check
                    .selection
                    .get_untracked()
                    .is_some_and(|selection| selection.report == report)
                {
                    check.picked.set(Some(row.name));
                }
                row.report.set(Some(Arc::new(merged)));
                row.asking.set(Asking::No);
            }
            Err(why) => row.asking.set(Asking::Failed(why)),
        }
    }

    pub async fn run_passes(self, offer: Passes) {
        self.passes.set(Some(Passes { asking: Asking::Yes, ..offer.clone() }));
        let question =
            Question::Passes { function: offer.function.clone(), passes: offer.passes.clone() };
        let (asking, answer) = match self.ask(&offer.request, question).await {
            Ok(report) => (Asking::No, report.remote),
            Err(why) => (Asking::Failed(why), None),
        };
        if self.passes.read_untracked().as_ref().is_some_and(|shown| shown.request == offer.request)
        {
            self.passes.set(Some(Passes { asking, answer, ..offer }));
        }
    }

    async fn ask(self, request: &Request, question: Question) -> Answer<FunctionReport> {
        let server = self.server();
        let http = on_worker(
            request,
            Task::Submit { question: question.clone(), server: server.to_string() },
        )
        .await?;
        let (status, body) = self.send(&server, &http).await?;
        on_worker(request, Task::ReadReply { question, server: server.to_string(), status, body })
            .await
    }

    /// Loads the text if it is one of the site's short links, and says whether it is.
    pub fn open_link(self, text: &str) -> bool {
        let is_one_word = !text.trim().contains(char::is_whitespace);
        let Some(id) = LinkId::from_url(text, &self.server()).filter(|_| is_one_word) else {
            return false;
        };
        spawn_local(async move {
            if let Err(why) = self.load(id).await {
                self.workbench.complain(why);
            }
        });
        true
    }

    async fn load(self, id: LinkId) -> Answer<()> {
        let server = self.server();
        let (status, body) = self.send(&server, &id.read_request(&server).into()).await?;
        let link = id.read_reply(&server, status, &body).map_err(|error| error.to_string())?;
        let (request, flags) = link.to_request("source");
        let document = Document::of_request(request);
        let offer = document.only_function().map(|function| Passes {
            request: Arc::new(document.request()),
            function,
            // What alive-tv runs on a lone function.
            passes: flags.passes.unwrap_or_else(|| "O2".to_owned()),
            asking: Asking::No,
            answer: None,
        });
        self.passes.set(offer);
        self.workbench.start_draft(document);
        match flags.unknown.as_slice() {
            [] => Ok(()),
            unknown => Err(format!("These flags of the link were left out: {}", unknown.join(" "))),
        }
    }

    /// Gives the status and the body of the last attempt.
    async fn send(self, server: &Server, http: &Http) -> Answer<(u16, String)> {
        while self.in_flight.get_value() >= MOST_REQUESTS_AT_ONCE {
            host::sleep(POLL_MILLIS).await;
        }
        self.in_flight.update_value(|count| *count += 1);
        let mut retries = 0;
        let reply = loop {
            let reply = send_once(http).await.ok();
            let Some(delay) =
                retry_delay_millis(retries, reply.as_ref().map(|(status, _)| *status))
            else {
                break reply;
            };
            host::sleep(delay).await;
            retries += 1;
        };
        self.in_flight.update_value(|count| *count -= 1);
        // The site's own refusals lack CORS headers, so a browser cannot tell them from a dead network.
        reply.ok_or_else(|| {
            format!("{server} could not be reached. It may be down, or limiting requests.")
        })
    }
}

async fn send_once(http: &Http) -> Result<(u16, String), gloo_net::Error> {
    let builder = RequestBuilder::new(&http.url)
        .header("Accept", "application/json")
        .credentials(RequestCredentials::Omit)
        .referrer_policy(ReferrerPolicy::NoReferrer)
        .abort_signal(Some(&AbortSignal::timeout_with_u32(TIMEOUT_MILLIS)));
    let request = match &http.body {
        Some((content_type, body)) => {
            builder.method(Method::POST).header("Content-Type", content_type).body(body)?
        }
        None => builder.build()?,
    };
    let response = request.send().await?;
    Ok((response.status(), response.text().await?))
}

async fn on_worker<T: DeserializeOwned>(request: &Request, task: Task) -> Answer<T> {
    host::perform(request, &task).answer().await.unwrap_or_else(|| Err("Cancelled.".to_owned()))
}
