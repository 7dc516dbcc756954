//! Reads a request's annotations and patterns, and reports their faults with positions.

use super::plan::Plan;
use super::prepare::at;
use crate::equivalence::{self, Guidance};
use crate::explain::Side;
use crate::finding::Finding;
use crate::pair::Pair;
use crate::report::{Diagnostic, Reason, Span, Verdict};
use crate::request::{Language, Relation, Request};
use lockstep_c::annotations::{Annotations, Remark};
use lockstep_ir::Module;
use lockstep_relate::Patterns;

/// What diagnostics call the text of `Options::patterns`.
const PATTERNS_NAME: &str = "patterns";

fn diagnostic(request: &Request, remark: Remark) -> Diagnostic {
    let (input, side) =
        [(&request.source, Side::Source), (request.target_input(), Side::Target)][remark.side];
    let before = input.text.get(..remark.offset).unwrap_or_default();
    let span = Span {
        start: before.len() as u32,
        end: input.text.ceil_char_boundary(before.len() + 1) as u32,
    };
    Diagnostic {
        line: Some(before.matches('\n').count() as u32 + 1),
        column: Some(before.chars().rev().take_while(|&c| c != '\n').count() as u32 + 1),
        ..at(input, side, span, remark.message)
    }
}

pub(super) fn read(request: &Request, modules: &[Module], plan: &mut Plan) -> Guidance {
    let text = request
        .options
        .patterns
        .as_deref()
        .filter(|_| plan.relation == Relation::Equivalence)
        .unwrap_or_default();
    let patterns = Patterns::parse(text).unwrap_or_else(|error| {
        plan.errors.push(Diagnostic {
            line: Some(error.line),
            column: Some(error.column),
            source_line: text
                .lines()
                .nth(error.line as usize - 1)
                .map(|line| line.chars().take(1000).collect()),
            ..Diagnostic::new(PATTERNS_NAME, error.message)
        });
        Patterns::default()
    });
    let texts = [Some(&request.source), request.target.as_ref()].map(|input| {
        input.filter(|_| request.language == Language::C).map_or("", |input| &input.text)
    });
    let mut annotations = Annotations::parse(texts).unwrap_or_else(|errors| {
        plan.errors.extend(errors.into_iter().map(|remark| diagnostic(request, remark)));
        Annotations::default()
    });
    if let (Language::C, [source, target]) = (request.language, modules) {
        let mut errors = annotations.resolve([source, target], &request.options.functions);
        for (side, module) in modules.iter().enumerate() {
            errors.extend(undeclared(module, texts[side], side));
        }
        plan.errors.extend(errors.into_iter().map(|remark| diagnostic(request, remark)));
    } else if request.language == Language::C
        && request.target.is_none()
        && plan.errors.is_empty()
        && modules
            .iter()
            .all(|module| crate::pairing::within(module, &request.options).pairs.is_empty())
    {
        plan.errors.push(Diagnostic::new(
            &request.source.name,
            "this is one C program; give the second one to compare it with",
        ));
    }
    if plan.relation == Relation::Refinement {
        if annotations.restricts_inputs() || annotations.relates_outputs() {
            let message = "refinement has no use for a precondition or postcondition; use the equivalence relation";
            plan.errors.push(Diagnostic::new("", message));
        }
        annotations = Annotations::default();
    }
    plan.warnings
        .extend(annotations.warnings.iter().map(|remark| diagnostic(request, remark.clone())));
    let texts = (request.language == Language::C)
        .then(|| [&request.source, request.target_input()].map(|input| input.text.as_str().into()));
    Guidance { annotations, patterns, texts }
}

/// Clang lets such a call pass for the sake of llrêve's marks, and guesses that it gives an `int`.
fn undeclared(module: &Module, text: &str, side: usize) -> Option<Remark> {
    let (line, name) = lockstep_c::undeclared_function(module, text)?;
    let start: usize = text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
    let offset =
        start + text[start..].lines().next().and_then(|line| line.find(&name)).unwrap_or(0);
    Some(Remark { side, offset, message: format!("call to undeclared function '{name}'") })
}

/// What keeps a pair from being checked, where `mismatch` says that its signatures differ. Annotations may bridge that.
pub(super) fn apply(
    request: &Request,
    guidance: &Guidance,
    pair: &Pair,
    mismatch: Option<Finding>,
    plan: &mut Plan,
) -> Option<Finding> {
    let annotations = guidance.annotations_of(pair);
    let errors = lockstep_relate::annotation_errors(&annotations, equivalence::subjects(pair));
    if let Some(first) = errors.first() {
        let detail = format!("An annotation is malformed: {}.", first.message);
        for error in errors.into_iter().map(|remark| diagnostic(request, remark)) {
            plan.errors.extend((!plan.errors.contains(&error)).then_some(error));
        }
        return Some(Finding {
            verdict: Verdict::Error,
            ..Finding::unknown(Reason::MalformedAnnotation, detail)
        });
    }
    let [source, target] =
        [pair.source, pair.target].map(|side| &side.module.function(side.function).ty);
    let is_bridged = (annotations.relates_inputs() || source.parameters == target.parameters)
        && (annotations.relates_outputs() || source.result == target.result);
    mismatch.filter(|_| !is_bridged || source.variadic != target.variadic)
}
