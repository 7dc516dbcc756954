//! What web/js/host.ts provides: workers, the editor and a few browser chores.

use js_sys::Promise;
use lockstep_check::Request;
use lockstep_web::{Answer, Task, json};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlElement;

#[wasm_bindgen(raw_module = "lockstep:host")]
extern "C" {
    /// Work on a worker. Its result is null if it was cancelled.
    #[derive(Clone)]
    pub type Work;
    #[wasm_bindgen(method, getter)]
    fn result(this: &Work) -> Promise;
    #[wasm_bindgen(method)]
    pub fn cancel(this: &Work);

    pub fn check(request: &str, on_event: JsValue) -> Work;
    #[wasm_bindgen(js_name = perform)]
    fn perform_json(request: &str, task: &str) -> Work;

    /// Gives JSON for the IR before and after clang's optimiser at `level`, such as "-O2".
    pub fn optimise(text: &str, language: &str, level: &str, on_progress: JsValue) -> Work;

    pub fn examples() -> String;
    /// What the embedding page gave, if this document is a widget.
    pub fn snippet() -> Option<String>;
    /// Tells the embedding page the report, or `null`.
    pub fn announce(report: &str);

    pub fn indented(json: &str) -> String;
    #[wasm_bindgen(catch, js_name = textOf)]
    pub async fn text_of(file: &web_sys::File) -> Result<JsValue, JsValue>;
    pub fn download(name: &str, text: &str);
    #[wasm_bindgen(catch)]
    pub async fn copy(text: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = offlineParts)]
    pub async fn offline_parts() -> JsValue;
    #[wasm_bindgen(catch, js_name = keepOffline)]
    pub async fn keep_offline(part: &str) -> Result<JsValue, JsValue>;

    #[derive(Clone)]
    pub type Editor;
    #[wasm_bindgen(static_method_of = Editor)]
    pub fn editable(
        parent: &HtmlElement,
        label: &str,
        hint: &str,
        on_edit: JsValue,
        on_paste: JsValue,
    ) -> Editor;
    #[wasm_bindgen(static_method_of = Editor, js_name = readOnly)]
    pub fn read_only(parent: &HtmlElement, label: &str, language: &str) -> Editor;
    #[wasm_bindgen(method, js_name = setLanguage)]
    pub fn set_language(this: &Editor, language: &str);
    #[wasm_bindgen(method, js_name = setText)]
    pub fn set_text(this: &Editor, text: &str);
    #[wasm_bindgen(method, js_name = forgetHistory)]
    pub fn forget_history(this: &Editor);
    #[wasm_bindgen(method, js_name = setNotes)]
    pub fn set_notes(this: &Editor, notes: &str);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, line: u32, column: u32);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
}

pub fn perform(request: &Request, task: &Task) -> Work {
    perform_json(&json(request), &json(task))
}

impl Work {
    pub async fn finished(&self) -> Answer<JsValue> {
        JsFuture::from(self.result()).await.map_err(|error| message_of(&error))
    }

    /// The answer to a task, or None if it was cancelled.
    pub async fn answer<T: DeserializeOwned>(&self) -> Option<Answer<T>> {
        Some(match self.finished().await {
            Ok(result) => serde_json::from_str(&result.as_string()?)
                .unwrap_or_else(|error| Err(error.to_string())),
            Err(message) => Err(format!("The checker could not run: {message}.")),
        })
    }
}

pub fn message_of(error: &JsValue) -> String {
    error
        .dyn_ref::<js_sys::Error>()
        .map_or_else(|| format!("{error:?}"), |error| error.message().into())
}

pub async fn sleep(millis: u32) {
    let timer = Promise::new(&mut |wake, _| {
        let _ = leptos::prelude::window()
            .set_timeout_with_callback_and_timeout_and_arguments_0(&wake, millis as i32);
    });
    let _ = JsFuture::from(timer).await;
}

pub fn storage() -> Option<web_sys::Storage> {
    leptos::prelude::window().local_storage().ok().flatten()
}
