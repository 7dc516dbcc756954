//! What a worker finds once the selected function has its verdict: repairs, improvements and generalisations.

use super::controls::{button, nothing, paragraph, preformatted, prose, section};
use crate::check::Selection;
use crate::host::{self, Work};
use crate::workbench::Workbench;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{
    FunctionReport, Language, Reason, Relation, Request, Suggestion, SuggestionKind, Verdict,
};
use lockstep_web::Task;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A verdict that the next keystroke replaces is not worth the work.
const PAUSE_MILLIS: u32 = 400;

#[derive(Clone, Copy)]
pub struct Suggestions {
    workbench: Workbench,
    subject: Memo<Option<Selection>>,
    state: RwSignal<State>,
    running: StoredValue<Option<Work>, LocalStorage>,
}

#[derive(Clone)]
enum State {
    Idle,
    /// The search is a download, which a visitor who only looks at the page is spared.
    Offered,
    Searching,
    Failed(String),
}

impl Suggestions {
    pub fn new(workbench: Workbench) -> Self {
        let check = workbench.check;
        let subject = Memo::new(move |_| {
            check.selection.get().filter(|it| check.report.read().is_some() && may_have_more(it))
        });
        let (state, running) = (RwSignal::new(State::Idle), StoredValue::new_local(None));
        let suggestions = Self { workbench, subject, state, running };
        Effect::new(move || {
            running.write_value().take().inspect(Work::cancel);
            check.followed_up.set(None);
            match subject.get() {
                None => state.set(State::Idle),
                Some(_) if workbench.is_at_start() => state.set(State::Offered),
                Some(_) => spawn_local(suggestions.search()),
            }
        });
        suggestions
    }

    async fn search(self) {
        let Some(selection) = self.subject.get_untracked() else { return };
        let is_wanted = || self.subject.read_untracked().as_ref() == Some(&selection);
        self.state.set(State::Searching);
        host::sleep(PAUSE_MILLIS).await;
        if !is_wanted() {
            return;
        }
        let mut request = Request::clone(&selection.request);
        request.options.suggest = true;
        let report = Box::new(FunctionReport::clone(&selection.report));
        let work = host::perform(&request, &Task::FollowUp { function: selection.index, report });
        self.running.write_value().replace(work.clone()).inspect(Work::cancel);
        match work.answer::<FunctionReport>().await.filter(|_| is_wanted()) {
            Some(Ok(report)) => {
                self.workbench.check.followed_up.set(Some(Arc::new(report)));
                self.state.set(State::Idle);
            }
            Some(Err(why)) => self.state.set(State::Failed(why)),
            None => {}
        }
    }

    pub fn view(self) -> AnyView {
        let content = move || {
            let Some(subject) =
                self.subject.get().filter(|it| it.report.verdict != Verdict::Unknown)
            else {
                return nothing();
            };
            let found = self.workbench.check.followed_up.get();
            let parts = match (self.state.get(), found.as_ref().map(|it| it.suggestions.as_slice()))
            {
                (State::Offered, _) => {
                    vec![button("link", "Look for improvements", move || {
                        spawn_local(self.search())
                    })]
                }
                (State::Searching, _) => vec![paragraph("aside", "Looking…")],
                (State::Failed(why), _) => vec![paragraph("aside", why)],
                (State::Idle, None | Some([])) => vec![paragraph("aside", "None was found.")],
                (State::Idle, Some(all)) => {
                    all.iter().map(|it| self.item(&subject.request, it)).collect()
                }
            };
            section("Suggestions", parts)
        };
        content.into_any()
    }

    fn item(self, request: &Request, suggestion: &Suggestion) -> AnyView {
        let label = match suggestion.kind {
            SuggestionKind::Generalise => "Generalise",
            SuggestionKind::GeneralisePair => "Show as IR",
            _ => "Apply",
        };
        let (summary, preview) = (prose(&suggestion.summary), preview(request, suggestion));
        let preview = if preview.is_empty() { nothing() } else { preformatted(preview) };
        let suggestion = suggestion.clone();
        let apply = button("", label, move || self.workbench.accept(&suggestion));
        view! { <div class="suggestion">{apply}<p>{summary}</p>{preview}</div> }.into_any()
    }
}

fn may_have_more(Selection { request, report, .. }: &Selection) -> bool {
    let is_decided = matches!(report.verdict, Verdict::Correct | Verdict::Incorrect);
    request.language == Language::Llvm
        && report.relation == Relation::Refinement
        && report.remote.is_none()
        && (is_decided || report.reason == Some(Reason::Timeout))
}

/// The lines that a suggestion brings, or the whole of a text that takes another form.
fn preview(request: &Request, suggestion: &Suggestion) -> String {
    if matches!(suggestion.kind, SuggestionKind::Generalise | SuggestionKind::GeneralisePair) {
        return suggestion.source.trim().to_owned();
    }
    let texts = [
        (&request.source, Some(&suggestion.source)),
        (request.target_input(), suggestion.target.as_ref()),
    ];
    let mut brought = Vec::new();
    for (old, new) in texts {
        let old: BTreeSet<&str> = old.text.lines().collect();
        brought.extend(
            new.iter().flat_map(|it| it.lines()).filter(|line| !old.contains(line)).map(str::trim),
        );
    }
    brought.join("\n").trim().to_owned()
}
