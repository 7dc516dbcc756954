//! The tools as clients see them. Names that alive2-mcp has mean the same here.

use super::tools::Client;
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use std::sync::Arc;

/// An input's name, JSON type and description.
type Property = (&'static str, &'static str, &'static str);

const SUBJECT: &[Property] = &[
    (
        "src",
        "string",
        "LLVM IR before the transformation, or one module that holds both @src and @tgt.",
    ),
    ("tgt", "string", "LLVM IR after the transformation. Functions pair by name."),
    (
        "passes",
        "string",
        "Instead of a target: the opt pipeline that makes it, such as `instcombine,gvn` or `O2`.",
    ),
    (
        "opt",
        "string",
        "The path of the opt to run, or `upstream` to send the code to Alive2's public site.",
    ),
    ("function", "string", "Check only this function."),
    ("src_fn", "string", "The name that stands for `src`."),
    ("tgt_fn", "string", "The name that stands for `tgt`."),
    ("src_unroll", "integer", "How many iterations of the source's loops to look at."),
    ("tgt_unroll", "integer", "How many iterations of the target's loops to look at."),
    ("disable_undef_input", "boolean", "Assume that no argument is undef."),
    ("disable_poison_input", "boolean", "Assume that no argument is poison."),
    ("bidirectional", "boolean", "Check the reverse direction too."),
    (
        "require_proof",
        "boolean",
        "Count a result that holds only up to some number of iterations as unknown.",
    ),
    ("relation", "string", "`refinement` (the default for IR) or `equivalence` (for C)."),
    ("solver", "string", "`race` (the default), `builtin` or `z3`."),
    ("smt_timeout", "number", "Seconds for each function; 10 by default."),
    (
        "backend",
        "string",
        "`local`; `auto`, which sends what is unknown to Alive2's public site; or `web`, which sends everything.",
    ),
    DETAIL,
];
/// Inputs that name something on the server's machine.
pub const FILES: &[Property] = &[
    ("src_file", "string", "The path of a .ll, .bc or .c file, instead of `src`."),
    ("tgt_file", "string", "The path of a .ll, .bc or .c file, instead of `tgt`."),
];
const DETAIL: Property = (
    "max_detail_lines",
    "integer",
    "The most lines of explanation for each function; 40 by default.",
);
const VERIFY: &[Property] = &[
    (
        "language",
        "string",
        "`llvm`, or `c` to compare two C texts for equivalence. The default is `c` for a `src_file` named *.c, and else `llvm`.",
    ),
    (
        "each_pass",
        "boolean",
        "Check `passes` one at a time, and name the first that breaks each function.",
    ),
    ("include_tgt", "boolean", "Return the IR that `passes` made."),
];
const GET_LINK: &[Property] = &[
    ("link", "string", "An alive2.llvm.org/ce/z/ link or its id, or a Lockstep share link."),
    ("verify", "boolean", "Check what it holds, with its flags."),
    DETAIL,
];

pub fn tools(client: Client) -> Vec<Tool> {
    let files = if client == Client::Stdio { FILES } else { &[] };
    let text = || json!({"type": "string"});
    let read_only = || ToolAnnotations::new().read_only(true).open_world(true);
    let verify = Tool::new(
        "verify",
        "Check that an LLVM IR transformation is correct: that the target refines the source. Or check that two C functions \
         are equivalent. Returns correct, incorrect (with a counterexample), unknown or error for each function. \
         Runs on this machine unless `backend` or `opt` says otherwise.",
        inputs(&[SUBJECT, files, VERIFY], &[]),
    );
    let create_link = Tool::new(
        "create_link",
        "Check a transformation, then publish it as a short link on Alive2's site. The link is public and permanent, so get \
         the user's consent first. Give `function` where two texts share several.",
        inputs(&[SUBJECT, files], &[]),
    );
    let get_link = Tool::new(
        "get_link",
        "Read the IR and flags of a link, and check them if asked.",
        inputs(&[GET_LINK], &["link"]),
    );
    vec![
        verify
            .with_raw_output_schema(outputs(
                json!({"backend": text(), "tgt_source": text(), "tgt": text()}),
                &["verdict", "functions"],
            ))
            .with_annotations(read_only()),
        create_link
            .with_raw_output_schema(outputs(json!({"url": text()}), &["verdict", "functions"]))
            .with_annotations(
                ToolAnnotations::new()
                    .read_only(false)
                    .destructive(false)
                    .idempotent(true)
                    .open_world(true),
            ),
        get_link
            .with_raw_output_schema(outputs(
                json!({"source": text(), "target": text(), "options": text(), "passes": text()}),
                &["source", "options"],
            ))
            .with_annotations(read_only()),
    ]
}

fn inputs(groups: &[&[Property]], required: &[&str]) -> Arc<JsonObject> {
    let properties = groups
        .concat()
        .into_iter()
        .map(|(name, ty, text)| (name.to_owned(), json!({"type": ty, "description": text})));
    let mut schema = object(properties.collect(), required);
    schema.insert("additionalProperties".into(), false.into());
    Arc::new(schema)
}

/// The report's main fields, and `own`. Results have further fields, and gain more.
fn outputs(mut own: Value, required: &[&str]) -> Arc<JsonObject> {
    let verdict = json!({"type": "string", "enum": ["correct", "incorrect", "unknown", "error"]});
    let bound = json!({"type": ["integer", "null"], "description": "With `correct`: it holds only up to this many iterations."});
    let function = json!({"function": {"type": "string"}, "verdict": verdict, "detail": {"type": "string"}, "bound": bound});
    own["functions"] = json!({"type": "array", "items": {"type": "object", "properties": function, "required": ["function", "verdict"]}});
    own["errors"] = json!({"type": "array", "items": {"type": "object", "properties": {"message": {"type": "string"}}}});
    own["verdict"] = verdict;
    Arc::new(object(own, required))
}

fn object(properties: Value, required: &[&str]) -> JsonObject {
    let fields =
        [("type", "object".into()), ("properties", properties), ("required", required.into())];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
