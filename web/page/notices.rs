//! What the page tells the user beside the result: a passing toast, and one banner above the editors.

use leptos::prelude::*;
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub struct Notices {
    pub toast: RwSignal<Option<&'static str>>,
    pub banner: RwSignal<Option<Arc<Banner>>>,
}

pub struct Banner {
    pub kind: Kind,
    pub text: String,
    pub action: Option<Action>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Something just failed. The next change takes it away.
    Problem,
    /// About the document as it is now. The next change takes it away.
    Remark,
    /// It stays while the user types.
    Offer,
    /// Something is under way, for as long as this stays.
    Progress,
}

pub struct Action {
    pub label: &'static str,
    pub run: Box<dyn Fn() + Send + Sync>,
}

impl Notices {
    pub fn complain(self, problem: impl ToString) {
        self.show(Kind::Problem, problem.to_string(), None);
    }

    pub fn show(self, kind: Kind, text: String, action: Option<Action>) -> Arc<Banner> {
        let banner = Arc::new(Banner { kind, text, action });
        self.banner.set(Some(banner.clone()));
        banner
    }

    pub fn shows(self, banner: &Arc<Banner>) -> bool {
        self.banner.read_untracked().as_ref().is_some_and(|shown| Arc::ptr_eq(shown, banner))
    }

    pub fn dismiss(self) {
        self.banner.set(None);
    }

    pub fn document_changed(self) {
        let kind = self.banner.read_untracked().as_ref().map(|banner| banner.kind);
        if matches!(kind, Some(Kind::Problem | Kind::Remark)) {
            self.dismiss();
        }
    }
}

impl Action {
    pub fn new(label: &'static str, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self { label, run: Box::new(run) }
    }
}
