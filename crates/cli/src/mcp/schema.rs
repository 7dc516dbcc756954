//! The tools as clients see them. Their schemas come from the types that they read and write.

use super::inputs::{GetLink, Local, Subject, Verify};
use super::tools::{Client, Verified};
use crate::commands::links::{Fetched, Published};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;
use std::sync::Arc;

pub fn tools(client: Client) -> Vec<Tool> {
    let read_only = || ToolAnnotations::new().read_only(true).open_world(true);
    let publishes = ToolAnnotations::new()
        .read_only(false)
        .destructive(false)
        .idempotent(true)
        .open_world(true);
    let verify = Tool::new(
        "verify",
        "Check that an LLVM IR transformation is correct: that the target refines the source. Or check that two C functions \
         are equivalent. Returns correct, incorrect (with a counterexample), unknown or error for each function. \
         Runs on this machine unless `backend` or `opt` says otherwise.",
        inputs::<Verify>(client),
    );
    let create_link = Tool::new(
        "create_link",
        "Check a transformation, then publish it as a short link on Alive2's site. The link is public and permanent, so get \
         the user's consent first. Give `function` where two texts share several.",
        inputs::<Subject>(client),
    );
    let get_link = Tool::new(
        "get_link",
        "Read the IR and flags of a link, and check them if asked.",
        inputs::<GetLink>(client),
    );
    vec![
        verify
            .with_title("Verify a transformation")
            .with_raw_output_schema(outputs::<Verified>())
            .with_annotations(read_only()),
        create_link
            .with_title("Publish a link on Alive2's site")
            .with_raw_output_schema(outputs::<Published>())
            .with_annotations(publishes),
        get_link
            .with_title("Read a link")
            .with_raw_output_schema(outputs::<Fetched>())
            .with_annotations(read_only()),
    ]
}

fn inputs<T: JsonSchema>(client: Client) -> Arc<JsonObject> {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    let mut schema = generate::<T>(settings);
    if let (Client::Http, Some(Value::Object(properties))) = (client, schema.get_mut("properties"))
    {
        let local = generate::<Local>(SchemaSettings::draft2020_12());
        properties.retain(|name, _| local["properties"].get(name).is_none());
    }
    schema.insert("additionalProperties".into(), false.into());
    Arc::new(schema)
}

fn outputs<T: JsonSchema>() -> Arc<JsonObject> {
    Arc::new(generate::<T>(SchemaSettings::draft2020_12().for_serialize()))
}

/// With no references, and no format that only Rust knows, as some clients refuse both.
fn generate<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let settings = settings
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format"))));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}

/// Gives an input one plain type, which is all that some models' function calling takes. An absent input needs no null.
fn simplify(schema: &mut Schema) {
    let mut names = Vec::new();
    collect_names(schema.as_value(), &mut names);
    let object = schema.ensure_object();
    object.retain(|key, _| !matches!(&**key, "anyOf" | "oneOf" | "default"));
    if !names.is_empty() {
        object.extend([("type".into(), "string".into()), ("enum".into(), names.into())]);
    } else if let Some(first) = object.get("type").and_then(|types| types.get(0)).cloned() {
        object.insert("type".into(), first);
    }
}

/// The variants of an enum, however they are listed.
fn collect_names(schema: &Value, names: &mut Vec<Value>) {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    names.extend(list("enum").chain([&schema["const"]]).filter(|name| name.is_string()).cloned());
    list("anyOf").chain(list("oneOf")).for_each(|choice| collect_names(choice, names));
}
