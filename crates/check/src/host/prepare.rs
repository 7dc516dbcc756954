//! Parses a request once and pairs its functions.

use super::guidance;
use super::plan::{Plan, PlannedFunction};
use crate::equivalence::{self, Guidance};
use crate::explain::Side;
use crate::finding::Finding;
use crate::pair::{self, Pair};
use crate::pairing::{self, Pairing, Partner};
use crate::report::{Definition, Diagnostic, Reason, Span, Verdict};
use crate::request::{Input, Language, Options, Relation, Request};
use lockstep_ir::{Function, FunctionId, Module};

/// A diagnostic quotes no more of a line than this many characters.
const LONGEST_QUOTE: usize = 1000;

/// A parsed request, on which any number of jobs can run, on any thread.
///
/// Without `EQUIVALENCE`, the code for C and that relation is not linked, which keeps the page's first download small.
#[derive(Default)]
pub struct Prepared<const EQUIVALENCE: bool = true> {
    plan: Plan,
    /// One or two, or none where the request is malformed.
    modules: Vec<Module>,
    /// For each of the plan's functions, the two to compare, unless pairing has decided it.
    pairs: Vec<Option<(FunctionId, FunctionId)>>,
    pub(super) language: Language,
    pub(super) guidance: Guidance,
}

/// Faults in the request are in the plan's `errors`.
pub fn prepare(request: &Request) -> Prepared {
    Prepared::new(request)
}

fn parse(language: Language, input: &Input, side: Side) -> Result<Module, Vec<Diagnostic>> {
    let fault = |message: String| {
        vec![Diagnostic { side: Some(side), ..Diagnostic::new(&input.name, message) }]
    };
    match (language, &input.ir) {
        (Language::Llvm, _) => lockstep_ir::parse(&input.text).map_err(|errors| {
            errors.into_iter().map(|error| parse_error(input, side, error)).collect()
        }),
        (Language::C, Some(ir)) => lockstep_ir::parse(ir).map_err(|errors| {
            let first =
                errors.first().map(|error| format!("line {}: {}", error.line, error.message));
            fault(format!("the IR that clang made cannot be read; {}", first.unwrap_or_default()))
        }),
        (Language::C, None) => Err(fault("this is C, and it has not been compiled".into())),
    }
}

impl<const EQUIVALENCE: bool> Prepared<EQUIVALENCE> {
    pub fn new(request: &Request) -> Self {
        let options = &request.options;
        let mut plan =
            Plan { options: options.clone(), relation: request.relation(), ..Plan::default() };
        plan.errors.extend(fault_in(options).map(|message| Diagnostic::new("", message)));
        let is_c = EQUIVALENCE && request.language == Language::C;
        if !EQUIVALENCE
            && (request.language == Language::C || plan.relation == Relation::Equivalence)
        {
            let message = "C and the equivalence relation are not part of this build";
            plan.errors.push(Diagnostic::new("", message));
            return Self { plan, ..Self::default() };
        }
        let mut modules = Vec::new();
        for (input, side) in
            [(Some(&request.source), Side::Source), (request.target.as_ref(), Side::Target)]
        {
            let Some(input) = input else { continue };
            match parse(request.language, input, side) {
                Ok(module) => modules.push(module),
                Err(errors) => plan.errors.extend(errors),
            }
        }
        if is_c && plan.relation == Relation::Refinement {
            modules.iter_mut().for_each(equivalence::erase_marks);
        }
        let guidance =
            if EQUIVALENCE { guidance::read(request, &mut plan) } else { Guidance::default() };
        let (Some(source), Some(target), true) =
            (modules.first(), modules.last(), plan.errors.is_empty())
        else {
            return Self { plan, ..Self::default() };
        };
        let pairing = match request.target {
            None => pairing::within(source, options),
            Some(_)
                if is_c
                    && plan.relation == Relation::Equivalence
                    && options.src_fn.is_none()
                    && options.tgt_fn.is_none() =>
            {
                let chosen = if options.functions.is_empty() {
                    guidance.annotations.function.as_slice()
                } else {
                    &options.functions
                };
                equivalence::pairing(source, target, chosen)
            }
            Some(_) => pairing::between(source, target, options),
        };
        plan.errors.extend(
            pairing.errors.iter().map(|message| Diagnostic::new(&request.source.name, message)),
        );
        plan.warnings.extend(lone_functions(request, source, target, &pairing));
        let mut pairs = Vec::new();
        for (id, partner) in pairing.pairs {
            let found = if let Partner::Found(id) = partner { Some(id) } else { None };
            let defined = definition::<EQUIVALENCE>(&request.source, source, id);
            let mut finding =
                pairing_fault(source.function(id), defined.first_line, &partner, target);
            if let Some(found) = found.filter(|_| is_c) {
                let pair = Pair {
                    source: pair::Side { module: source, function: id },
                    target: pair::Side { module: target, function: found },
                };
                finding = guidance::apply(request, &guidance, &pair, finding, &mut plan);
            }
            pairs.push(found.filter(|_| finding.is_none()).map(|found| (id, found)));
            let target =
                found.map(|found| definition::<EQUIVALENCE>(request.target_input(), target, found));
            plan.functions.push(PlannedFunction { source: defined, target, finding });
        }
        Self { plan, modules, pairs, language: request.language, guidance }
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Keeps the functions that `keep` accepts, given their index, and numbers them afresh.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(usize, &PlannedFunction) -> bool) {
        let all = std::mem::take(&mut self.plan.functions)
            .into_iter()
            .zip(std::mem::take(&mut self.pairs));
        let kept = all.enumerate().filter(|(index, (function, _))| keep(*index, function));
        (self.plan.functions, self.pairs) = kept.map(|(_, entry)| entry).unzip();
    }

    /// The pair at this index, or the finding that leaves nothing to compare.
    pub(super) fn pair(&self, index: usize) -> Result<Pair<'_>, Finding> {
        match (self.pairs.get(index), self.modules.first(), self.modules.last()) {
            (Some(&Some((source, target))), Some(first), Some(last)) => Ok(Pair {
                source: pair::Side { module: first, function: source },
                target: pair::Side { module: last, function: target },
            }),
            _ => {
                let decided =
                    self.plan.functions.get(index).and_then(|function| function.finding.clone());
                Err(decided
                    .unwrap_or_else(|| Finding::internal_error("the job is not of this request")))
            }
        }
    }
}

fn fault_in(options: &Options) -> Option<&'static str> {
    if options.timeout.is_some_and(|seconds| !(seconds > 0.0 && seconds < 1e9)) {
        Some("the timeout must be more than 0 and less than a billion seconds")
    } else if options.smt_to == Some(0) {
        Some("the time for a query must be at least 1 ms")
    } else {
        None
    }
}

fn parse_error(input: &Input, side: Side, error: lockstep_ir::Error) -> Diagnostic {
    let span = Span { start: error.span.start, end: error.span.end };
    Diagnostic {
        line: Some(error.line),
        column: Some(error.column),
        ..at(input, side, span, error.message)
    }
}

pub(super) fn at(input: &Input, side: Side, span: Span, message: String) -> Diagnostic {
    let start = input
        .text
        .get(..span.start as usize)
        .and_then(|before| before.rfind('\n'))
        .map_or(0, |end| end + 1);
    let line = input.text[start..]
        .chars()
        .take(LONGEST_QUOTE)
        .take_while(|&c| c != '\n' && c != '\r')
        .collect();
    Diagnostic {
        source_line: Some(line),
        span: Some(span),
        side: Some(side),
        ..Diagnostic::new(&input.name, message)
    }
}

fn lone_functions(
    request: &Request,
    source: &Module,
    target: &Module,
    pairing: &Pairing,
) -> Vec<Diagnostic> {
    let warning = |input: &Input, side, function: &Function| {
        if request.language == Language::C {
            let message =
                format!("{} has no counterpart, so it was not compared by itself", function.name);
            return Diagnostic { side: Some(side), ..Diagnostic::new(&input.name, message) };
        }
        let span =
            Span { start: function.span.start, end: function.span.start + "define".len() as u32 };
        let message = format!("@{} has no counterpart, so it was not checked", function.name);
        Diagnostic { line: Some(function.line), column: Some(1), ..at(input, side, span, message) }
    };
    let target_side = if request.target.is_some() { Side::Target } else { Side::Source };
    let sources = pairing
        .lone_sources
        .iter()
        .map(|&id| warning(&request.source, Side::Source, source.function(id)));
    let targets = pairing
        .lone_targets
        .iter()
        .map(|&id| warning(request.target_input(), target_side, target.function(id)));
    sources.chain(targets).collect()
}

fn pairing_fault(
    source: &Function,
    line: u32,
    partner: &Partner,
    target_module: &Module,
) -> Option<Finding> {
    let name = &source.name;
    let (verdict, reason, detail) = match partner {
        Partner::Missing(target) => (
            Verdict::Error,
            Reason::MissingTarget,
            format!("There is a @{name}, but no definition of @{target}."),
        ),
        Partner::Lost => {
            let detail =
                format!("Other files may call @{name}, but the target does not define it.");
            (Verdict::Unknown, Reason::MissingTarget, detail)
        }
        Partner::Found(id) => {
            let target = target_module.function(*id);
            if source.ty == target.ty {
                return None;
            }
            let detail =
                format!("The source has the type {}, but the target has {}.", source.ty, target.ty);
            (Verdict::Error, Reason::SignatureMismatch, detail)
        }
    };
    Some(Finding { verdict, line: Some((Side::Source, line)), ..Finding::unknown(reason, detail) })
}

fn definition<const EQUIVALENCE: bool>(
    input: &Input,
    module: &Module,
    id: FunctionId,
) -> Definition {
    let function = module.function(id);
    let line_breaks =
        module.text(function.span).trim_end().bytes().filter(|&byte| byte == b'\n').count();
    let (first_line, last_line) = match input.ir {
        Some(_) if EQUIVALENCE => equivalence::definition_lines(module, function),
        _ => (function.line, function.line + line_breaks as u32),
    };
    Definition {
        file: input.name.clone(),
        function: function.name.to_string(),
        first_line,
        last_line,
    }
}
