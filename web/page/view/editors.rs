//! The source and target editors.

use super::{controls, optimise};
use crate::check::Check;
use crate::document::{Checked, Document, Edit, language_name, name_of, title_of};
use crate::host::Editor;
use crate::remote::Remote;
use crate::workbench::Workbench;
use crate::{address, notes};
use leptos::ev::DragEvent;
use leptos::html;
use leptos::prelude::*;
use lockstep_check::Side;
use lockstep_remote::share;
use lockstep_web::json;
use wasm_bindgen::closure::Closure;
use web_sys::{FileList, HtmlInputElement};

pub fn of_page(workbench: Workbench, remote: Remote) -> AnyView {
    let check = workbench.check;
    let on_paste = Callback::new(move |text: String| {
        if is_share_link(&text) {
            workbench.open_share_link(&text);
            return true;
        }
        remote.open_link(&text)
    });
    let pane = |editor: Side| {
        let role = Memo::new(move |_| Role::of(&check.document.read(), editor));
        let file = Memo::new(move |_| check.document.read().file(editor).map(str::to_owned));
        let on_drop = move |event: DragEvent| {
            if let Some(files) = dropped_files(&event) {
                workbench.open_files(editor, &files);
            }
        };
        let tool = match editor {
            Side::Source => controls::button("quiet", "Swap", move || workbench.swap_sides()),
            Side::Target => optimise::optimise(workbench),
        };
        let is_unused = move || matches!(role.get(), Role::Unused | Role::Copy);
        view! {
            <div class="pane" class:unused=is_unused on:drop=on_drop>
                <div class="pane-head">
                    <h2>{title_of(editor)}</h2>
                    <code class="file">{file}</code>
                    <span class="role">{move || role.get().describe(workbench, editor)}</span>
                    <div class="tools">{tool}{file_picker(workbench, editor)}</div>
                </div>
                {code_editor(check, editor, Callback::new(move |edit| workbench.edit(edit)), on_paste)}
            </div>
        }
        .into_any()
    };
    view! { <div class="editors">{pane(Side::Source)}{pane(Side::Target)}</div> }.into_any()
}

/// A whole link, or the fragment that the single file copies. It may have been wrapped over several lines.
fn is_share_link(text: &str) -> bool {
    let Some((page, _)) = text.trim().split_once('#') else { return false };
    let is_url = page.starts_with("http") || page.starts_with("file:");
    (page.is_empty() || is_url && !page.contains(' '))
        && share::is_share_link(&address::fragment_of(text))
}

/// The part that an editor's text plays in the check.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    OneSide,
    BothSides,
    /// It holds a pair, but is compared with the other editor.
    PairAsOneSide,
    Unused,
    /// It is unused, and the same as the other editor.
    Copy,
}

impl Role {
    fn of(document: &Document, editor: Side) -> Self {
        match (document.sole_editor(), document.holds_pair(editor)) {
            (None, true) => Self::PairAsOneSide,
            (Some(sole), holds_pair)
                if sole == editor && (holds_pair || document.is_one_form()) =>
            {
                Self::BothSides
            }
            (Some(sole), _) if sole != editor && document.holds_one_pair_twice() => Self::Copy,
            (Some(sole), _) if sole != editor && !document.text(editor).trim().is_empty() => {
                Self::Unused
            }
            _ => Self::OneSide,
        }
    }

    fn describe(self, workbench: Workbench, editor: Side) -> AnyView {
        let choose = |label, checked| {
            controls::button("link", label, move || workbench.change(|it| it.checked = checked))
        };
        let (words, choice) = match self {
            Self::OneSide => ("", None),
            Self::BothSides => ("Holds both sides", None),
            Self::PairAsOneSide => (
                "Its own pair is not checked",
                Some(choose("Check that pair", Checked::Only(editor))),
            ),
            Self::Unused => ("Not used", Some(choose("Use it", Checked::Both))),
            Self::Copy => ("Not used", None),
        };
        view! { <span>{words}</span>{choice} }.into_any()
    }
}

fn file_picker(workbench: Workbench, editor: Side) -> AnyView {
    let input = NodeRef::<html::Input>::new();
    let on_change = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        if let Some(files) = input.files() {
            workbench.open_files(editor, &files);
        }
        // So that choosing the same file again reads it again.
        input.set_value("");
    };
    view! {
        {controls::button("quiet", format!("Open {} file", name_of(editor)), move || {
            input.get_untracked().inspect(|input| input.click());
        })}
        <input type="file" multiple hidden node_ref=input on:change=on_change/>
    }
    .into_any()
}

pub fn carries_files(event: &DragEvent) -> bool {
    event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

/// Takes the drop over if it is one of files.
pub fn dropped_files(event: &DragEvent) -> Option<FileList> {
    let files = event.data_transfer()?.files().filter(|files| files.length() > 0)?;
    event.prevent_default();
    event.stop_propagation();
    Some(files)
}

pub fn code_editor(
    check: Check,
    side: Side,
    on_edit: Callback<Edit>,
    on_paste: Callback<String, bool>,
) -> AnyView {
    let parent = NodeRef::<html::Div>::new();
    let editor = RwSignal::new_local(None::<Editor>);
    parent.on_load(move |parent| {
        let hint = match side {
            Side::Source => {
                "Paste LLVM IR or C: the original, one module with @src and @tgt, or a rule"
            }
            Side::Target => "The transformed code",
        };
        let on_edit = Closure::<dyn Fn(String, bool)>::new(move |text, replaces_all| {
            on_edit.run(Edit { editor: side, text, replaces_all })
        })
        .into_js_value();
        let on_paste =
            Closure::<dyn Fn(String) -> bool>::new(move |text| on_paste.run(text)).into_js_value();
        editor.set(Some(Editor::editable(&parent, title_of(side), hint, on_edit, on_paste)));
    });
    Effect::new(move || {
        if let Some(editor) = editor.get() {
            let is_rules = check.is_rules.get() && check.sole_editor.get() == Some(side);
            editor.set_language(if is_rules {
                "rules"
            } else {
                language_name(check.language.get())
            });
        }
    });
    // One effect, because new text clears the notes.
    Effect::new(move |shown: Option<Option<u64>>| {
        let (editor, opened) = (editor.get()?, check.opened.get());
        editor.set_text(check.document.read().text(side));
        if shown.flatten() != Some(opened) {
            editor.forget_history();
        }
        editor.set_notes(&json(&notes::for_editor(check, side)));
        Some(opened)
    });
    Effect::new(move || {
        let place = check.jump.get().filter(|&place| untrack(|| check.editor_of(place)) == side);
        if let Some((editor, place)) = editor.get_untracked().zip(place) {
            editor.reveal(place.line, place.column);
        }
    });
    view! { <div class="editor" node_ref=parent></div> }.into_any()
}
