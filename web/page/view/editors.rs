//! The source and target editors.

use super::{controls, optimise};
use crate::check::Check;
use crate::document::{language_name, name_of, title_of};
use crate::host::Editor;
use crate::notes;
use crate::remote::Remote;
use crate::workbench::Workbench;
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
        let is_link = text.starts_with("http") && !text.trim().contains(char::is_whitespace);
        if is_link && text.contains('#') && share::is_share_link(&text) {
            workbench.open_share_link(&text);
            return true;
        }
        remote.open_link(&text)
    });
    let pane = |editor: Side| {
        let is_unused = move || {
            check.sole_editor.get().is_some_and(|sole| sole != editor && holds_pair(check, sole))
        };
        let remark =
            move || match (holds_pair(check, Side::Source), holds_pair(check, Side::Target)) {
                (true, true) => "Both editors hold a pair, so functions are matched by name",
                _ if is_unused() => "Not used",
                _ if holds_pair(check, editor) => "Holds both sides",
                _ => "",
            };
        let on_drop = move |event: DragEvent| {
            if let Some(files) = dropped_files(&event) {
                workbench.open_files(editor, &files);
            }
        };
        let on_edit = Callback::new(move |text| workbench.edit(editor, text));
        view! {
            <div class="pane" class:unused=is_unused on:drop=on_drop>
                <div class="pane-head">
                    <h2>{title_of(editor)}</h2>
                    <span>{remark}</span>
                    {(editor == Side::Target).then(|| optimise::optimise(workbench))}
                    {file_picker(workbench, editor)}
                </div>
                {code_editor(check, editor, on_edit, on_paste)}
            </div>
        }
        .into_any()
    };
    view! { <div class="editors">{pane(Side::Source)}{pane(Side::Target)}</div> }.into_any()
}

fn holds_pair(check: Check, editor: Side) -> bool {
    check.document.read().holds_pair(editor)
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
    on_edit: Callback<String>,
    on_paste: Callback<String, bool>,
) -> AnyView {
    let parent = NodeRef::<html::Div>::new();
    let editor = RwSignal::new_local(None::<Editor>);
    parent.on_load(move |parent| {
        let hint = match side {
            Side::Source => "Paste LLVM IR or C: the original, or one module with @src and @tgt",
            Side::Target => "The transformed code",
        };
        let on_edit = Closure::<dyn Fn(String)>::new(move |text| on_edit.run(text)).into_js_value();
        let on_paste =
            Closure::<dyn Fn(String) -> bool>::new(move |text| on_paste.run(text)).into_js_value();
        editor.set(Some(Editor::editable(&parent, title_of(side), hint, on_edit, on_paste)));
    });
    Effect::new(move || {
        if let Some(editor) = editor.get() {
            editor.set_language(language_name(check.language.get()));
        }
    });
    // One effect, because new text clears the notes.
    Effect::new(move || {
        if let Some(editor) = editor.get() {
            editor.set_text(check.document.read().text(side));
            editor.set_notes(&json(&notes::for_editor(check, side)));
        }
    });
    Effect::new(move || {
        let place = check.jump.get().filter(|&place| untrack(|| check.editor_of(place)) == side);
        if let Some((editor, place)) = editor.get_untracked().zip(place) {
            editor.reveal(place.line, place.column);
        }
    });
    view! { <div class="editor" node_ref=parent></div> }.into_any()
}
