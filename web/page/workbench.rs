//! The full page's state: where the document came from, and the ways to open and to pass on one.

use crate::check::Check;
use crate::document::Document;
use crate::drafts::{self, Revision};
use crate::examples::{self, EXAMPLES, Example};
use crate::settings::Settings;
use crate::{host, markdown};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{Options, Request, Side};
use lockstep_remote::share;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, FileList};

const LARGEST_FILE_MIB: f64 = 64.0;

#[derive(Clone, Copy)]
pub struct Workbench {
    pub check: Check,
    pub settings: RwSignal<Settings>,
    pub origin: RwSignal<Origin>,
    pub notice: RwSignal<Option<Notice>>,
    pub shows_usage: RwSignal<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// With its id.
    Example(&'static str),
    Link,
    Draft(Revision),
    /// The user's own text, which the browser would not store.
    Unsaved,
}

#[derive(Clone, PartialEq)]
pub enum Notice {
    /// It goes away by itself.
    Done(&'static str),
    Problem(String),
}

impl Workbench {
    pub fn new() -> Self {
        let (origin, document) = match drafts::all().into_iter().next() {
            Some(draft) => (Origin::Draft(draft.revision), draft.document),
            None => (Origin::Example(&EXAMPLES[0].id), EXAMPLES[0].document()),
        };
        let workbench = Self {
            check: Check::new(document),
            settings: Settings::signal(),
            origin: RwSignal::new(origin),
            notice: RwSignal::new(None),
            shows_usage: RwSignal::new(false),
        };
        workbench.follow_address();
        window_event_listener_untyped("hashchange", move |_| workbench.follow_address());
        workbench
    }

    pub fn complain(self, problem: impl ToString) {
        self.notice.set(Some(Notice::Problem(problem.to_string())));
    }

    fn follow_address(self) {
        let fragment = location().hash().unwrap_or_default();
        self.shows_usage.set(fragment == "#usage");
        if let Some(id) = fragment.strip_prefix("#example=") {
            match examples::find(id) {
                Some(example) => self.open_example(example),
                None => self.complain("This link names an example that does not exist."),
            }
        } else if !matches!(fragment.as_str(), "" | "#usage") {
            self.open_share_link(&fragment);
        }
    }

    pub fn open_share_link(self, link: &str) {
        match share::decode(link) {
            Ok(request) => {
                self.show(Origin::Link, Document::of_request(request));
                set_fragment(link.trim().rsplit('#').next().unwrap_or_default());
            }
            Err(error) => self.complain(error),
        }
    }

    pub fn open_example(self, example: &'static Example) {
        let mut document = example.document();
        let previous = self.check.request.get_untracked();
        if previous.relation() == document.request().relation() {
            document.options.solver = previous.options.solver;
        }
        self.show(Origin::Example(&example.id), document);
        set_fragment(&format!("example={}", example.id));
    }

    pub fn open_draft(self, id: u64) {
        match drafts::load(id) {
            Some(draft) => {
                self.show(Origin::Draft(draft.revision), draft.document);
                // Saving makes it the latest, which is the one that a reload shows.
                self.save();
            }
            None => self.complain("That draft is no longer stored."),
        }
    }

    /// Shows the document as a draft of its own, which leaves the earlier ones as they are.
    pub fn start_draft(self, document: Document) {
        self.show(Origin::Link, document);
        self.save();
    }

    pub fn delete_draft(self, id: u64) {
        drafts::delete(id);
        self.start_draft(Document::default());
    }

    fn show(self, origin: Origin, document: Document) {
        self.origin.set(origin);
        self.notice.set(None);
        self.check.picked.set(None);
        self.check.document.set(document);
    }

    pub fn edit(self, editor: Side, text: String) {
        self.check.type_text(editor, text);
        self.save();
    }

    pub fn change_options(self, change: impl FnOnce(&mut Options)) {
        self.change(|document| change(&mut document.options));
    }

    /// An example stays one, unless the user has written patterns for it.
    pub fn change(self, change: impl FnOnce(&mut Document)) {
        self.check.document.update(change);
        let has_patterns = self.check.document.read_untracked().options.patterns.is_some();
        if has_patterns || !matches!(self.origin.get_untracked(), Origin::Example(_)) {
            self.save();
        }
    }

    fn save(self) {
        let origin = self.origin.get_untracked();
        let previous = if let Origin::Draft(revision) = origin { Some(revision) } else { None };
        let revision =
            self.check.document.with_untracked(|document| drafts::save(previous, document));
        if revision.is_none() && origin != Origin::Unsaved {
            self.complain("The browser has no room to store this text, so a reload will lose it.");
        }
        self.origin.set(revision.map_or(Origin::Unsaved, Origin::Draft));
        set_fragment("");
    }

    /// One file goes into `editor`. Two are the source and the target.
    pub fn open_files(self, editor: Side, list: &FileList) {
        let mut files: Vec<File> = (0..list.length()).filter_map(|index| list.get(index)).collect();
        let sounds_like_target = |file: &File| {
            ["tgt", "target", "after", "new", "opt"]
                .iter()
                .any(|word| file.name().to_lowercase().contains(word))
        };
        files.sort_by_key(sounds_like_target);
        let editors = match files.len() {
            0 => return,
            1 => vec![editor],
            2 => vec![Side::Source, Side::Target],
            _ => return self.complain("Open one file, or two: the source and the target."),
        };
        spawn_local(async move {
            let mut document = self.check.document.get_untracked();
            for (editor, file) in editors.into_iter().zip(files) {
                match read(&file).await {
                    Ok(text) => document.set_text(editor, text),
                    Err(why) => {
                        return self.complain(format!("{} was not opened: {why}.", file.name()));
                    }
                }
            }
            self.start_draft(document);
        });
    }

    pub fn share(self) {
        match link_to(&self.check.request.get_untracked()) {
            Ok(link) => spawn_local(async move {
                set_fragment(link.rsplit('#').next().unwrap_or_default());
                let copied = host::copy(&link).await.is_ok();
                self.notice.set(Some(Notice::Done(if copied {
                    "Link copied."
                } else {
                    "The link is in the address bar."
                })));
            }),
            Err(error) => self.complain(error),
        }
    }

    pub fn copy_markdown(self) {
        let Some(report) = self.check.report.get_untracked() else { return };
        let request = self.check.request.get_untracked();
        let link = link_to(&request).ok().filter(|link| link.starts_with("http"));
        let text = markdown::of_report(&request, &report, link.as_deref());
        spawn_local(async move {
            match host::copy(&text).await {
                Ok(_) => self.notice.set(Some(Notice::Done("Markdown copied."))),
                Err(_) => host::download("lockstep-report.md", &text),
            }
        });
    }
}

async fn read(file: &File) -> Result<String, String> {
    if file.size() > LARGEST_FILE_MIB * 1024.0 * 1024.0 {
        return Err(format!("it is larger than the limit of {LARGEST_FILE_MIB} MiB"));
    }
    let buffer =
        JsFuture::from(file.array_buffer()).await.map_err(|error| host::message_of(&error))?;
    let text =
        lockstep_ir::decode(&js_sys::Uint8Array::new(&buffer).to_vec()).map_err(|error| {
            if error.span.start == 0 { error.message } else { error.to_string() }
        })?;
    Ok(text.replace("\r\n", "\n"))
}

/// The share link that opens the full page on this request.
pub fn link_to(request: &Request) -> Result<String, lockstep_remote::Error> {
    let address = location().href().unwrap_or_default();
    Ok(format!(
        "{}#{}",
        address.split(['?', '#']).next().unwrap_or_default(),
        share::encode(request)?
    ))
}

/// Changes the address without adding to the history or firing `hashchange`.
fn set_fragment(fragment: &str) {
    let address = location().href().unwrap_or_default();
    let (page, current) = address.split_once('#').unwrap_or((&address, ""));
    if let Ok(history) = window().history()
        && current != fragment
    {
        let url = if fragment.is_empty() { page.to_owned() } else { format!("{page}#{fragment}") };
        let _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&url));
    }
}
