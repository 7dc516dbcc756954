//! The full page's state: where the document came from, and the ways to open and to pass on one.

use crate::address::{self, Entry};
use crate::check::Check;
use crate::document::{Checked, Document, Edit};
use crate::drafts::{self, Draft, Revision};
use crate::examples::{self, EXAMPLES, Example};
use crate::notices::{Action, Kind, Notices};
use crate::settings::Settings;
use crate::{files, host, markdown};
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{Options, Side, Suggestion, SuggestionKind};
use lockstep_remote::share;
use web_sys::{File, FileList};

#[derive(Clone, Copy)]
pub struct Workbench {
    pub check: Check,
    pub settings: RwSignal<Settings>,
    pub origin: RwSignal<Origin>,
    pub notices: Notices,
    pub shows_usage: RwSignal<bool>,
    /// Fires when drafts are deleted or come back, here or in another tab.
    pub drafts_changed: Trigger,
    /// How the tab's history names what is shown.
    entry: StoredValue<Option<Entry>>,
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

impl Workbench {
    pub fn new() -> Self {
        let workbench = Self {
            check: Check::new(Document::default()),
            settings: Settings::signal(),
            origin: RwSignal::new(Origin::Link),
            notices: Notices::default(),
            shows_usage: RwSignal::new(false),
            drafts_changed: Trigger::new(),
            entry: StoredValue::new(None),
        };
        let stored = match address::current() {
            Some(Entry::Draft(id)) => drafts::load(id),
            _ => None,
        };
        let first = stored.or_else(|| drafts::all().into_iter().next());
        let first = first.map_or(Entry::Start, |draft| Entry::Draft(draft.revision.id));
        let named = address::current().filter(|it| !matches!(it, Entry::Start | Entry::Draft(_)));
        workbench.open(first);
        workbench.arrive_at(named);
        window_event_listener_untyped("popstate", move |_| workbench.arrive_at(address::current()));
        window_event_listener_untyped("storage", move |_| workbench.drafts_changed.notify());
        workbench
    }

    fn arrive_at(self, entry: Option<Entry>) {
        self.shows_usage.set(address::shows_usage());
        let shown = self.entry.get_value();
        if entry.filter(|entry| Some(entry) != shown.as_ref()).is_none_or(|entry| self.open(entry))
        {
            address::record(self.entry.read_value().as_ref());
        }
    }

    /// Leaves the history as it is. Says whether there is such a document.
    fn open(self, entry: Entry) -> bool {
        let of_example = |it: &'static Example| (Origin::Example(&it.id), it.document());
        let opened = match &entry {
            Entry::Start => Ok(of_example(&EXAMPLES[0])),
            Entry::Example(id, changed) => (examples::find(id).map(of_example))
                .map(|(origin, document)| (origin, changed.clone().map_or(document, |it| *it)))
                .ok_or("This link names an example that does not exist.".to_owned()),
            Entry::Link(fragment) => share::decode(fragment)
                .map(|request| (Origin::Link, Document::of_request(request)))
                .map_err(|error| error.to_string()),
            // An empty draft is not stored.
            Entry::Draft(id) => Ok(match drafts::load(*id) {
                Some(draft) => (Origin::Draft(draft.revision), draft.document),
                None => (Origin::Unsaved, Document::default()),
            }),
        };
        match opened {
            Ok((origin, document)) => {
                self.show(origin, document);
                self.entry.set_value(Some(entry));
                true
            }
            Err(why) => {
                self.notices.complain(why);
                false
            }
        }
    }

    fn show(self, origin: Origin, document: Document) {
        self.origin.set(origin);
        self.notices.dismiss();
        self.check.open(document);
    }

    fn record(self, entry: Option<Entry>) {
        // Safari allows only so many changes to the history, and typing makes none.
        if *self.entry.read_value() != entry || address::current() != entry {
            address::record(entry.as_ref());
            self.entry.set_value(entry);
        }
    }

    pub fn open_share_link(self, link: &str) {
        if self.open(Entry::Link(address::fragment_of(link))) {
            address::advance();
            address::record(self.entry.read_value().as_ref());
        }
    }

    pub fn open_example(self, example: &'static Example) {
        let mut document = example.document();
        let previous = self.check.request.get_untracked();
        if previous.relation() == document.request().relation() {
            document.options.solver = previous.options.solver;
        }
        self.show(Origin::Example(&example.id), document.clone());
        self.record(Some(Entry::Example(example.id.clone(), Some(document.into()))));
    }

    pub fn open_draft(self, id: u64) {
        self.open(Entry::Draft(id));
        // Saving makes it the latest, which is the one that a new tab shows.
        self.save();
    }

    /// Shows the document as a draft of its own, which leaves the earlier ones as they are.
    pub fn start_draft(self, document: Document) {
        self.show(Origin::Link, document);
        self.save();
    }

    pub fn delete_drafts(self, deleted: Vec<Draft>) {
        deleted.iter().for_each(drafts::delete);
        let is_shown =
            |id: &u64| matches!(self.origin.get_untracked(), Origin::Draft(it) if it.id == *id);
        let shown = deleted.iter().map(|draft| draft.revision.id).find(is_shown);
        if shown.is_some() {
            self.start_draft(Document::default());
        } else if self.origin.get_untracked() == Origin::Unsaved {
            self.save();
        }
        self.drafts_changed.notify();
        let text = match deleted.len() {
            0 => return,
            1 => "The draft was deleted.".to_owned(),
            count => format!("{count} drafts were deleted."),
        };
        let undo = Action::new("Undo", move || {
            let lost: Vec<_> = deleted.iter().filter(|draft| !drafts::store(draft)).collect();
            self.drafts_changed.notify();
            match (lost.first(), shown) {
                // With no room in the storage, the editors are the only place for it.
                (Some(draft), Some(_)) => self.start_draft(draft.document.clone()),
                (Some(_), None) => self.notices.complain("The browser has no room for them all."),
                (None, Some(id)) => self.open_draft(id),
                (None, None) => {}
            }
        });
        self.notices.show(Kind::Offer, text, Some(undo));
    }

    pub fn edit(self, edit: Edit) {
        self.check.pause_for_typing();
        self.check.document.update(|document| self.apply(edit, document));
        self.save();
    }

    fn apply(self, edit: Edit, document: &mut Document) {
        let (editor, replaces_all) = (edit.editor, edit.replaces_all);
        document.edit(edit);
        // A module of the user's own has nothing to do with the other half of an example.
        if replaces_all && self.shows_example() && document.definitions(editor).nth(1).is_some() {
            document.checked = Checked::Only(editor);
        }
    }

    fn shows_example(self) -> bool {
        matches!(self.origin.get_untracked(), Origin::Example(_))
    }

    /// Whether this is a first visit, in which the user has done nothing yet.
    pub fn is_at_start(self) -> bool {
        *self.entry.read_value() == Some(Entry::Start)
    }

    pub fn accept(self, suggestion: &Suggestion) {
        let before = self.check.document.get_untracked();
        let (mut document, sole) = (before.clone(), before.sole_editor());
        let editor = sole.filter(|_| suggestion.target.is_none()).unwrap_or(Side::Source);
        document.parts_mut(editor).0.clone_from(&suggestion.source);
        match &suggestion.target {
            Some(target) => (document.target, document.checked) = (target.clone(), Checked::Both),
            None => document.checked = Checked::Only(editor),
        }
        let generalises =
            matches!(suggestion.kind, SuggestionKind::Generalise | SuggestionKind::GeneralisePair);
        // Where the text takes another form, the user's own stays in its draft, and with it the files' names.
        if generalises || sole.is_some() && suggestion.target.is_some() {
            self.start_draft(Document { source_file: None, target_file: None, ..document });
        } else {
            self.replace(document);
        }
        let undo = Action::new("Undo", move || self.replace(before.clone()));
        self.notices.show(Kind::Remark, format!("Applied: {}", suggestion.summary), Some(undo));
    }

    fn replace(self, document: Document) {
        self.check.document.set(document);
        self.save();
    }

    pub fn swap_sides(self) {
        let mut document = self.check.document.get_untracked();
        if document.is_one_form() {
            let why =
                "The sides of this text cannot be swapped. Options can check both directions.";
            return self.notices.complain(why);
        }
        document.swap_sides();
        self.check.open(document);
        self.save();
    }

    pub fn change_options(self, change: impl FnOnce(&mut Options)) {
        self.change(|document| change(&mut document.options));
    }

    /// An example stays one, unless the user has written patterns for it.
    pub fn change(self, change: impl FnOnce(&mut Document)) {
        self.check.document.update(change);
        let document = self.check.document.get_untracked();
        match self.origin.get_untracked() {
            Origin::Example(id) if document.options.patterns.is_none() => {
                self.notices.document_changed();
                self.record(Some(Entry::Example(id.to_owned(), Some(document.into()))));
            }
            _ => self.save(),
        }
    }

    fn save(self) {
        let origin = self.origin.get_untracked();
        let previous = if let Origin::Draft(revision) = origin { Some(revision) } else { None };
        let revision =
            self.check.document.with_untracked(|document| drafts::save(previous, document));
        self.origin.set(revision.map_or(Origin::Unsaved, Origin::Draft));
        self.notices.document_changed();
        self.record(revision.map(|revision| Entry::Draft(revision.id)));
    }

    /// One file goes into `editor`. Two are the source and the target.
    pub fn open_files(self, editor: Side, list: &FileList) {
        let files: Vec<File> = (0..list.length()).filter_map(|index| list.get(index)).collect();
        let (editors, doubt) = match files.as_slice() {
            [] => return,
            [_] => (vec![editor], None),
            [first, second] => match files::side_of_first(&first.name(), &second.name()) {
                Some(Side::Source) => (vec![Side::Source, Side::Target], None),
                Some(Side::Target) => (vec![Side::Target, Side::Source], None),
                None => (vec![Side::Source, Side::Target], Some(first.name())),
            },
            _ => return self.notices.complain("Open one file, or two: the source and the target."),
        };
        spawn_local(async move {
            let mut texts = Vec::new();
            for file in &files {
                match files::read(file).await {
                    Ok(text) => texts.push(text),
                    Err(why) => {
                        let name = file.name();
                        return self.notices.complain(format!("{name} was not opened: {why}."));
                    }
                }
            }
            let mut document = self.check.document.get_untracked();
            for ((editor, text), file) in editors.into_iter().zip(texts).zip(&files) {
                self.apply(Edit { editor, text, replaces_all: true }, &mut document);
                *document.parts_mut(editor).1 = Some(file.name());
            }
            if files.len() == 2 {
                document.checked = Checked::Both;
            }
            self.start_draft(document);
            if let Some(name) = doubt {
                let text =
                    format!("The names do not say which file is the source, so {name} was taken.");
                let swap = Action::new("Swap them", move || self.swap_sides());
                self.notices.show(Kind::Remark, text, Some(swap));
            }
        });
    }

    pub fn share(self) {
        let link = match address::link_to(&self.check.request.get_untracked()) {
            Ok(link) => link,
            Err(error) => return self.notices.complain(error),
        };
        self.record(Some(Entry::Link(address::fragment_of(&link))));
        spawn_local(async move {
            let toast = match host::copy(&link).await {
                Ok(_) if link.starts_with('#') => {
                    "Copied. A file has no public address, so paste this into any Lockstep's editor."
                }
                Ok(_) => "Link copied.",
                Err(_) => "The link is in the address bar.",
            };
            self.notices.toast.set(Some(toast));
        });
    }

    pub fn copy_markdown(self) {
        let Some(report) = self.check.report.get_untracked() else { return };
        let request = self.check.request.get_untracked();
        let link = address::link_to(&request).ok().filter(|link| link.starts_with("http"));
        let text = markdown::of_report(&request, &report, link.as_deref());
        spawn_local(async move {
            match host::copy(&text).await {
                Ok(_) => self.notices.toast.set(Some("Markdown copied.")),
                Err(_) => host::download("lockstep-report.md", &text),
            }
        });
    }
}
