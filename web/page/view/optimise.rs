//! Makes a target by running clang's optimiser on the source.

use super::controls::{button, download_progress, menu, nothing, paragraph, text};
use crate::document::{Checked, Document, language_name};
use crate::host::{self, Work};
use crate::workbench::Workbench;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{Language, Options};
use wasm_bindgen::closure::Closure;

#[derive(Clone, Copy)]
struct Optimiser {
    workbench: Workbench,
    running: RwSignal<Option<Work>, LocalStorage>,
    /// The share of clang that has come, while it is on its way.
    downloaded: RwSignal<Option<f64>>,
}

pub fn optimise(workbench: Workbench) -> AnyView {
    let (running, downloaded) = (RwSignal::new_local(None), RwSignal::new(None));
    let optimiser = Optimiser { workbench, running, downloaded };
    let action = |level: &'static str| {
        button("action", format!("Optimise with {level}"), move || {
            spawn_local(optimiser.run(level))
        })
    };
    let mut content = Vec::from(["-O1", "-O2", "-O3"].map(action));
    let remark = move || match workbench.check.language.get() {
        Language::Llvm => {
            "Replaces the target, in a new draft, and optimises optnone functions too."
        }
        Language::C => "Compares the source's IR before and after, in a new draft.",
    };
    content.push((move || paragraph("aside", remark())).into_any());
    content.push(paragraph("aside", "clang is a 22 MB download, once."));
    let is_running = Memo::new(move |_| running.read().is_some());
    let progress = move || match downloaded.get() {
        _ if !is_running.get() => nothing(),
        Some(share) => download_progress(share),
        None => text("Optimising…"),
    };
    let cancel = move || drop(running.get_untracked().inspect(Work::cancel));
    view! {
        <div class="optimise">
            {progress}
            {move || is_running.get().then(|| button("quiet", "Stop", cancel))}
            <div hidden=is_running>{menu("From the source", "right actions quiet", content.into_any())}</div>
        </div>
    }
    .into_any()
}

impl Optimiser {
    async fn run(self, level: &str) {
        let Self { workbench, running, downloaded } = self;
        let source = workbench.check.document.read_untracked().source.clone();
        if source.trim().is_empty() {
            return workbench.notices.complain("There is no source to optimise.");
        }
        let on_progress = Closure::<dyn Fn(Option<f64>)>::new(move |share| downloaded.set(share));
        let language = workbench
            .check
            .document
            .read_untracked()
            .language
            .unwrap_or_else(|| Language::of_texts(&[&source]));
        let work =
            host::optimise(&source, language_name(language), level, on_progress.into_js_value());
        downloaded.set(None);
        running.set(Some(work.clone()));
        let outcome = work.finished().await;
        running.set(None);
        let document = workbench.check.document.get_untracked();
        let sides =
            outcome.map(|json| serde_json::from_str::<Vec<String>>(&json.as_string()?).ok());
        match sides.as_ref().map(Option::as_deref) {
            Ok(Some(_)) if document.source != source => {
                workbench.notices.complain("The source changed while it was being optimised.");
            }
            Ok(Some([before, after])) => {
                let (source, target, checked) = (before.clone(), after.clone(), Checked::Both);
                let kept = match language {
                    Language::Llvm => document,
                    // The other options are about comparing C.
                    Language::C => Document {
                        options: Options {
                            timeout: document.options.timeout,
                            ..Options::default()
                        },
                        ..Document::default()
                    },
                };
                workbench.start_draft(Document {
                    source,
                    target,
                    target_file: None,
                    checked,
                    ..kept
                });
            }
            Ok(_) => {}
            Err(why) => workbench.notices.complain(format!("The source was not optimised: {why}")),
        }
    }
}
