//! Asks Alive2's site, and does so only on the user's click, on their paste of a link, or under their own "always".

use crate::check::{Results, Row};
use crate::document::Document;
use crate::notices::{Action, Kind};
use crate::site::Site;
use crate::workbench::Workbench;
use crate::{address, host};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{FunctionReport, Language, Reason, Relation, RemoteAnswer, Request, Verdict};
use lockstep_remote::Server;
use lockstep_remote::flags::Flags;
use lockstep_remote::links::LinkId;
use lockstep_web::{Answer, Question, Task};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// Under "always", text that is still being typed is not sent.
const SETTLE_MILLIS: u32 = 1500;
/// Under "always", a large module must not flood a public server.
const MOST_AUTOMATIC_QUESTIONS: usize = 10;

#[derive(Clone, Copy)]
pub struct Remote {
    pub workbench: Workbench,
    /// The passes of the last link that was pasted.
    pub passes: RwSignal<Option<Passes>>,
    site: Site,
    questions_asked: StoredValue<u64>,
}

#[derive(Clone, Default, PartialEq)]
pub enum Asking {
    #[default]
    No,
    /// With the question's number. Any other state ends that question.
    Yes(u64),
    Cancelled,
    Failed(String),
}

#[derive(Clone)]
pub struct Passes {
    pub request: Arc<Request>,
    pub function: String,
    pub passes: String,
    pub asking: ArcRwSignal<Asking>,
    pub answer: Option<RemoteAnswer>,
}

/// Alive2 knows only the refinement of IR, at the types that are written.
pub fn is_for_alive2(request: &Request) -> bool {
    request.language == Language::Llvm
        && request.relation() == Relation::Refinement
        && !request.is_rules()
        && !request.options.all_widths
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
        let remote = Self {
            workbench,
            passes: RwSignal::new(None),
            site: Site::default(),
            questions_asked: StoredValue::new(0),
        };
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

    fn shows(self, results: &Arc<Results>) -> bool {
        let check = self.workbench.check;
        check.results.get_untracked().is_some_and(|shown| Arc::ptr_eq(&shown, results))
            && check.is_current.get_untracked()
    }

    async fn ask_unprompted(self, results: Arc<Results>) {
        host::sleep(SETTLE_MILLIS).await;
        let is_open = |row: &&Row| {
            row.report.get_untracked().is_some_and(|report| may_help(&results.request, &report))
        };
        for row in results.rows.iter().filter(is_open).take(MOST_AUTOMATIC_QUESTIONS) {
            if !(self.shows(&results) && self.workbench.settings.read_untracked().always_ask) {
                return;
            }
            if row.asking.get_untracked() == Asking::No {
                self.ask_about(results.clone(), row.clone()).await;
            }
            if matches!(row.asking.get_untracked(), Asking::Cancelled | Asking::Failed(_)) {
                return;
            }
        }
    }

    pub async fn ask_about(self, results: Arc<Results>, row: Row) {
        let Some(report) = row.report.get_untracked() else { return };
        let question = Question::Pair(Box::new((*report).clone()));
        let is_shown = || self.shows(&results);
        let Some(merged) = self.ask(&results.request, question, &row.asking, &is_shown).await
        else {
            return;
        };
        // The user is looking at this function, which may no longer be the worst.
        let check = self.workbench.check;
        if let Some(selection) = check.selection.get_untracked().filter(|it| it.report == report) {
            check.picked.set(Some((row.name, selection.index)));
        }
        row.report.set(Some(Arc::new(merged)));
    }

    pub async fn run_passes(self, offer: Passes) {
        let question =
            Question::Passes { function: offer.function.clone(), passes: offer.passes.clone() };
        let is_shown = || self.workbench.check.request.get_untracked() == offer.request;
        if let Some(report) = self.ask(&offer.request, question, &offer.asking, &is_shown).await {
            self.passes.set(Some(Passes { answer: report.remote, ..offer }));
        }
    }

    /// Keeps `asking` true to what happens. The question ends if its text goes away, or the server is changed.
    async fn ask(
        self,
        request: &Request,
        question: Question,
        asking: &ArcRwSignal<Asking>,
        is_shown: &dyn Fn() -> bool,
    ) -> Option<FunctionReport> {
        *self.questions_asked.write_value() += 1;
        let (server, this) = (self.server(), Asking::Yes(self.questions_asked.get_value()));
        asking.set(this.clone());
        let is_wanted = || asking.get_untracked() == this && is_shown() && self.server() == server;
        let exchange = async {
            let submit = Task::Submit { question: question.clone(), server: server.to_string() };
            let http = on_worker(request, submit).await?;
            let Some(reply) = self.site.send(&server, &http, &is_wanted).await else {
                return Ok(None);
            };
            let ((status, body), server) = (reply?, server.to_string());
            on_worker(request, Task::ReadReply { question, server, status, body }).await.map(Some)
        };
        let answer: Answer<Option<FunctionReport>> = exchange.await;
        if asking.get_untracked() != this {
            return None;
        }
        asking.set(answer.as_ref().map_or_else(|why| Asking::Failed(why.clone()), |_| Asking::No));
        answer.ok()?
    }

    /// Loads the text if it is one of the site's short links, and says whether it is.
    pub fn open_link(self, text: &str) -> bool {
        let is_one_word = !text.trim().contains(char::is_whitespace);
        let Some(id) = LinkId::from_url(text, &self.server()).filter(|_| is_one_word) else {
            return false;
        };
        spawn_local(self.load(id));
        true
    }

    async fn load(self, id: LinkId) {
        let (Workbench { check, notices, .. }, server) = (self.workbench, self.server());
        let (before, url) = (check.document.get_untracked(), id.url(&server));
        let progress = notices.show(Kind::Progress, format!("Fetching {url}…"), None);
        let http = id.read_request(&server).into();
        let Some(reply) = self.site.send(&server, &http, &|| notices.shows(&progress)).await else {
            return;
        };
        let link = reply.and_then(|(status, body)| {
            id.read_reply(&server, status, &body).map_err(|error| error.to_string())
        });
        let (request, flags) = match link {
            Ok(link) => link.to_request("source"),
            Err(why) => return notices.complain(why),
        };
        let open = move || self.show_link(Document::of_request(request.clone()), &flags);
        if *check.document.read_untracked() == before {
            open();
        } else {
            let text = format!("{url} came while you were typing.");
            notices.show(Kind::Offer, text, Some(Action::new("Open it", open)));
        }
    }

    fn show_link(self, document: Document, flags: &Flags) {
        self.passes.set(document.only_function().map(|function| Passes {
            request: Arc::new(document.request()),
            function,
            // What alive-tv runs on a lone function.
            passes: flags.passes.clone().unwrap_or_else(|| "O2".to_owned()),
            asking: ArcRwSignal::default(),
            answer: None,
        }));
        address::advance();
        self.workbench.start_draft(document);
        if !flags.unknown.is_empty() {
            let unknown = flags.unknown.join(" ");
            self.workbench
                .notices
                .complain(format!("These flags of the link were left out: {unknown}"));
        }
    }
}

async fn on_worker<T: DeserializeOwned>(request: &Request, task: Task) -> Answer<T> {
    host::perform(request, &task).answer().await.unwrap_or_else(|| Err("Cancelled.".to_owned()))
}
