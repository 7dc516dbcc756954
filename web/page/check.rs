//! Checks the document whenever it changes, and holds what has been found.

use crate::document::{Document, Edit};
use crate::host::{self, Work};
use crate::remote::Asking;
use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::host::{Plan, Progress, Stage, Strategy};
use lockstep_check::{
    Diagnostic, FunctionReport, Language, Relation, Report, Request, Rerun, Side, Widths,
};
use lockstep_web::json;
use serde::Deserialize;
use std::sync::Arc;
use wasm_bindgen::closure::Closure;

/// How long the user must stop typing before a check starts.
const TYPING_PAUSE_MILLIS: u32 = 300;

#[derive(Clone, Copy)]
pub struct Check {
    pub document: RwSignal<Document>,
    /// Counts the documents that have been opened. Undo must not reach from one into another.
    pub opened: RwSignal<u64>,
    pub request: Memo<Arc<Request>>,
    pub language: Memo<Language>,
    pub relation: Memo<Relation>,
    pub is_rules: Memo<bool>,
    pub sole_editor: Memo<Option<Side>>,
    pub activity: RwSignal<Activity>,
    /// The latest results. They stay, marked as stale, until newer ones come.
    pub results: RwSignal<Option<Arc<Results>>>,
    /// The results belong to what is now in the editors.
    pub is_current: Memo<bool>,
    /// Present only while the results are complete and current.
    pub report: Memo<Option<Arc<Report>>>,
    /// How long the last check took, from when its input was parsed.
    pub elapsed_millis: RwSignal<u64>,
    /// The function that the user picked from the list: its name, and its index, as the steps of a dump share a name.
    pub picked: RwSignal<Option<(String, usize)>>,
    /// The picked function, or else the worst.
    pub selection: Memo<Option<Selection>>,
    /// The selection's counterexample, run again on the user's own inputs.
    pub rerun: RwSignal<Option<Rerun>>,
    /// The selection's report, with what was found after its verdict.
    pub followed_up: RwSignal<Option<Arc<FunctionReport>>>,
    /// While a lone function is being checked at every width: those at which it has held.
    pub widths_so_far: RwSignal<Option<Widths>>,
    /// Set to move an editor's cursor.
    pub jump: RwSignal<Option<Place>>,
    running: StoredValue<Option<Work>, LocalStorage>,
    /// Counts changes, so that what an earlier check still sends is ignored.
    generation: StoredValue<u64>,
    /// How long the next check waits before it starts.
    pause_millis: StoredValue<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Activity {
    Idle,
    /// Before the input was parsed, so with no report.
    Cancelled,
    Parsing,
    /// With the share of clang that has been downloaded, while it is on its way.
    Compiling(Option<f64>),
    LoadingZ3,
    Working(Strategy, Stage),
}

pub struct Results {
    pub request: Arc<Request>,
    pub rows: Vec<Row>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The errors are the checker's own, such as a failed download, and say nothing about the input.
    pub could_not_run: bool,
    planned_at: f64,
}

#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub pass: Option<String>,
    pub report: ArcRwSignal<Option<Arc<FunctionReport>>>,
    pub asking: ArcRwSignal<Asking>,
}

#[derive(Clone, PartialEq)]
pub struct Selection {
    pub request: Arc<Request>,
    pub index: usize,
    pub report: Arc<FunctionReport>,
}

/// A position in the request's source or target.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub side: Side,
    pub line: u32,
    pub column: u32,
}

impl Place {
    /// A line of what `report` calls `side`, which is the request's other text when the direction is reversed.
    pub fn in_report(report: &FunctionReport, side: Side, line: u32) -> Self {
        let side =
            if (side == Side::Source) != report.reversed { Side::Source } else { Side::Target };
        Self { side, line, column: 1 }
    }

    pub fn of_diagnostic(diagnostic: &Diagnostic) -> Option<Self> {
        let column = diagnostic.column.unwrap_or(1);
        Some(Self { side: diagnostic.side?, line: diagnostic.line?, column })
    }
}

/// Tagged externally, as any other way would compile a second reader for the whole report.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Event {
    Compiling { downloaded: Option<f64> },
    Planned { plan: Box<Plan> },
    LoadingZ3 {},
    Progress { strategy: Strategy, progress: Progress },
    Finished { index: usize, report: Box<FunctionReport> },
}

impl Check {
    pub fn new(document: Document) -> Self {
        let document = RwSignal::new(document);
        let request = Memo::new(move |_| Arc::new(document.with(Document::request)));
        let activity = RwSignal::new(Activity::Idle);
        let results = RwSignal::new(None::<Arc<Results>>);
        let is_current =
            Memo::new(move |_| results.get().is_some_and(|it| it.request == request.get()));
        let is_idle = Memo::new(move |_| activity.get() == Activity::Idle);
        let picked = RwSignal::new(None);
        let check = Self {
            document,
            opened: RwSignal::new(0),
            elapsed_millis: RwSignal::new(0),
            request,
            language: Memo::new(move |_| request.read().language),
            relation: Memo::new(move |_| request.read().relation()),
            is_rules: Memo::new(move |_| request.read().is_rules()),
            sole_editor: Memo::new(move |_| document.with(Document::sole_editor)),
            activity,
            results,
            is_current,
            report: Memo::new(move |_| {
                results.get().filter(|_| is_idle.get() && is_current.get())?.report()
            }),
            picked,
            selection: Memo::new(move |_| results.get()?.select(picked.get())),
            rerun: RwSignal::new(None),
            followed_up: RwSignal::new(None),
            widths_so_far: RwSignal::new(None),
            jump: RwSignal::new(None),
            running: StoredValue::new_local(None),
            generation: StoredValue::new(0),
            pause_millis: StoredValue::new(0),
        };
        Effect::watch(move || request.get(), move |_, _, _| check.start(), true);
        Effect::watch(move || check.selection.track(), move |_, _, _| check.rerun.set(None), false);
        window_event_listener_untyped("online", move |_| {
            if untrack(|| check.could_not_run()) {
                check.start();
            }
        });
        check
    }

    pub fn open(self, document: Document) {
        self.picked.set(None);
        *self.opened.write() += 1;
        self.document.set(document);
    }

    pub fn could_not_run(self) -> bool {
        self.results.read().as_ref().is_some_and(|results| results.could_not_run)
    }

    pub fn is_busy(self) -> bool {
        !matches!(self.activity.get(), Activity::Idle | Activity::Cancelled)
    }

    pub fn editor_of(self, place: Place) -> Side {
        self.sole_editor.get().unwrap_or(place.side)
    }

    /// The check that the next change starts will wait for more keys.
    pub fn pause_for_typing(self) {
        self.pause_millis.set_value(TYPING_PAUSE_MILLIS);
    }

    pub fn type_text(self, edit: Edit) {
        self.pause_for_typing();
        self.document.update(|document| document.edit(edit));
    }

    /// Each function keeps what has been shown so far.
    pub fn cancel(self) {
        match self.running.get_value() {
            Some(work) => work.cancel(),
            None => {
                self.abandon();
                self.activity.set(Activity::Cancelled);
            }
        }
    }

    /// Stops whatever is under way, and gives the next generation.
    fn abandon(self) -> u64 {
        self.generation.update_value(|generation| *generation += 1);
        if let Some(work) = self.running.write_value().take() {
            work.cancel();
        }
        self.generation.get_value()
    }

    pub fn start(self) {
        let millis = std::mem::take(&mut *self.pause_millis.write_value());
        let generation = self.abandon();
        self.widths_so_far.set(None);
        let request = self.request.get_untracked();
        if request.target.is_none() && request.source.text.trim().is_empty()
            || self.document.with_untracked(Document::is_blank)
        {
            self.results.set(None);
            return self.activity.set(Activity::Idle);
        }
        self.activity.set(Activity::Parsing);
        spawn_local(async move {
            host::sleep(millis).await;
            if self.generation.get_value() == generation {
                self.run(generation).await;
            }
        });
    }

    async fn run(self, generation: u64) {
        let request = self.request.get_untracked();
        let mut listener = Listener { check: self, request: request.clone(), results: None };
        let on_event = Closure::<dyn FnMut(String)>::new(move |event: String| {
            if self.generation.get_value() == generation {
                listener.hear(serde_json::from_str(&event).expect("the engine's own event"));
            }
        });
        let work = host::check(&json(&*request), on_event.into_js_value());
        self.running.set_value(Some(work.clone()));
        let outcome = work.finished().await;
        if self.generation.get_value() != generation {
            return;
        }
        self.running.set_value(None);
        let was_cancelled = outcome.as_ref().is_ok_and(|report| report.is_null());
        if let Err(message) = outcome {
            let errors =
                vec![Diagnostic::new("", format!("The checker could not run: {message}."))];
            self.results.set(Some(Arc::new(Results {
                request,
                rows: Vec::new(),
                errors,
                warnings: Vec::new(),
                could_not_run: true,
                planned_at: Date::now(),
            })));
        }
        if let Some(results) = self.results.get_untracked() {
            self.elapsed_millis.set((Date::now() - results.planned_at) as u64);
        }
        self.activity.set(if was_cancelled { Activity::Cancelled } else { Activity::Idle });
    }
}

/// Turns one check's events into results.
struct Listener {
    check: Check,
    request: Arc<Request>,
    results: Option<Arc<Results>>,
}

impl Listener {
    fn hear(&mut self, event: Event) {
        match event {
            Event::Planned { plan } => {
                let Plan { functions, errors, warnings, .. } = *plan;
                let rows = functions.into_iter().map(|it| Row {
                    name: it.source.function,
                    pass: it.pass,
                    report: ArcRwSignal::default(),
                    asking: ArcRwSignal::default(),
                });
                let results = Results {
                    request: self.request.clone(),
                    rows: rows.collect(),
                    errors,
                    warnings,
                    could_not_run: false,
                    planned_at: Date::now(),
                };
                self.results = Some(Arc::new(results));
                // A single function replaces the stale one only when it is done, so that the panel does not flicker.
                if self.results.as_ref().is_some_and(|results| results.rows.len() != 1) {
                    self.check.results.set(self.results.clone());
                }
            }
            Event::Compiling { downloaded } => {
                self.check.activity.set(Activity::Compiling(downloaded));
            }
            Event::LoadingZ3 {} => self.check.activity.set(Activity::LoadingZ3),
            Event::Progress { strategy, progress: Progress::Stage(stage) } => {
                self.check.activity.set(Activity::Working(strategy, stage));
            }
            Event::Progress { progress: Progress::Widths(finding), .. }
                if self.results.as_ref().is_some_and(|results| results.rows.len() == 1) =>
            {
                self.check.widths_so_far.set(finding.widths.map(|widths| widths.held));
            }
            Event::Progress { .. } => {}
            Event::Finished { index, report } => {
                let Some(results) = &self.results else { return };
                results.rows[index].report.set(Some(report.into()));
                if results.rows.len() == 1 {
                    self.check.results.set(Some(results.clone()));
                }
            }
        }
    }
}

impl Results {
    fn report(&self) -> Option<Arc<Report>> {
        let functions = self
            .rows
            .iter()
            .map(|row| Some((*row.report.get()?).clone()))
            .collect::<Option<_>>()?;
        Some(Arc::new(Report::new(functions, self.errors.clone(), self.warnings.clone())))
    }

    fn select(&self, picked: Option<(String, usize)>) -> Option<Selection> {
        let finished = self
            .rows
            .iter()
            .enumerate()
            .filter_map(|(index, row)| Some((index, row.report.get()?)));
        let (index, report) = finished.rev().max_by_key(|(index, report)| {
            let namesake = picked.as_ref().filter(|(name, _)| *name == report.function);
            (namesake.map(|(_, picked)| picked == index), report.verdict)
        })?;
        Some(Selection { request: self.request.clone(), index, report })
    }
}

/// How the user knows what is checked: a function has its `@`, and a rule none.
pub fn display_name(is_rule: bool, name: &str) -> String {
    format!("{}{name}", if is_rule { "" } else { "@" })
}

/// The IR that a pasted text was read as, if this is a warning that shows it.
pub fn reading_in(warning: &Diagnostic) -> Option<&str> {
    warning.source_line.as_deref().filter(|_| warning.line.is_none())
}
