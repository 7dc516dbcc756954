//! Parses a request once and pairs its functions.

use super::folds;
use super::guidance;
use super::plan::{Plan, PlannedFunction};
use super::reading::{self, Gaps, Texts, located};
use super::variants::{Variants, may_loop};
use crate::equivalence::{self, Guidance};
use crate::explain::Side;
use crate::finding::Finding;
use crate::linkage;
use crate::pair::{self, Pair};
use crate::pairing::{self, Pairing, Partner};
use crate::report::{Definition, Diagnostic, Reason, Span, Verdict};
use crate::request::{Input, Language, Options, Relation, Request};
use lockstep_ir::{Comparison, Function, FunctionId, Module, Scope};
use rustc_hash::FxHashSet;

/// A diagnostic quotes no more of a line than this many characters.
const LONGEST_QUOTE: usize = 1000;

/// A parsed request, on which any number of jobs can run, on any thread.
///
/// Without `EQUIVALENCE`, the code for C, that relation, loops, pasted forms, rewrites, rules and widths is not linked, which keeps the page's first download small.
#[derive(Default)]
pub struct Prepared<const EQUIVALENCE: bool = true> {
    plan: Plan,
    /// None where the request is malformed.
    modules: Vec<Module>,
    /// For each of the plan's functions, the two to compare with the positions of their modules, unless pairing has decided it.
    pairs: Vec<Option<[(usize, FunctionId); 2]>>,
    pub(crate) language: Language,
    pub(super) guidance: Guidance,
    pub(super) variants: Variants,
    /// The text, where it is of rules. The plan's functions are then those rules, and there are no modules.
    pub(crate) rules: Option<String>,
}

/// Faults in the request are in the plan's `errors`.
pub fn prepare(request: &Request) -> Prepared {
    Prepared::new(request)
}

impl<const EQUIVALENCE: bool> Prepared<EQUIVALENCE> {
    pub fn new(request: &Request) -> Self {
        let options = &request.options;
        let mut plan =
            Plan { options: options.clone(), relation: request.relation(), ..Plan::default() };
        plan.errors.extend(fault_in(options).map(|message| Diagnostic::new("", message)));
        let (is_c, is_rules) = (request.language == Language::C, request.is_rules());
        if !EQUIVALENCE
            && (is_c || is_rules || options.all_widths || plan.relation == Relation::Equivalence)
        {
            plan.require_full_build();
            return Self { plan, ..Self::default() };
        }
        if EQUIVALENCE && is_rules {
            folds::plan_rules(&request.source, &mut plan);
            let (pairs, rules) =
                (vec![None; plan.functions.len()], Some(request.source.text.clone()));
            return Self { plan, pairs, rules, ..Self::default() };
        }
        if EQUIVALENCE && is_c && options.all_widths {
            plan.errors.push(Diagnostic::new("", "only IR can be checked at all widths"));
        }
        let Texts { mut modules, comparisons } = reading::read::<EQUIVALENCE>(request, &mut plan);
        if EQUIVALENCE && is_c && plan.relation == Relation::Refinement {
            modules.iter_mut().for_each(lockstep_c::erase_marks);
        }
        let guidance = if EQUIVALENCE {
            guidance::read(request, &modules, &mut plan)
        } else {
            Guidance::default()
        };
        let mut prepared = Self { plan, language: request.language, guidance, ..Self::default() };
        if !prepared.plan.errors.is_empty() {
            return prepared;
        }
        let mut errors = Vec::new();
        let whole = match &comparisons[..] {
            [only]
                if only.source != only.target
                    && matches!(only.scope, Scope::All)
                    && request.language == Language::Llvm =>
            {
                Some(only)
            }
            _ => None,
        };
        if let Some(&Comparison { source, target, .. }) = whole {
            for id in linkage::variables_made_constant(&modules[source], &modules[target]) {
                modules[source].globals[id.index()].constant = true;
            }
        }
        for comparison in &comparisons {
            let mut pairing = prepared.pairing(request, &modules, comparison);
            errors.push(std::mem::take(&mut pairing.errors));
            prepared.add_pairs(request, &modules, comparison, pairing);
        }
        let is_narrowed =
            !options.functions.is_empty() || options.src_fn.is_some() || options.tgt_fn.is_some();
        if let Some(&Comparison { source, target, .. }) =
            whole.filter(|_| !is_narrowed && !prepared.pairs.is_empty())
        {
            prepared.add_changes(request, linkage::changes(&modules[source], &modules[target]));
        }
        if let [Comparison { source, target, .. }] = comparisons[..]
            && EQUIVALENCE
            && request.language == Language::C
            && !is_narrowed
            && !prepared.pairs.is_empty()
        {
            prepared.add_changes(
                request,
                crate::equivalence::changed_exports(&modules[source], &modules[target]),
            );
        }
        // Among several steps, a function that was asked for need be in only one.
        if errors.len() == 1 || prepared.pairs.is_empty() {
            let messages = errors.into_iter().find(|errors| !errors.is_empty()).unwrap_or_default();
            let diagnostic = |message| Diagnostic::new(&request.source.name, message);
            prepared.plan.errors.extend(messages.into_iter().map(diagnostic));
        }
        if prepared.pairs.is_empty() && prepared.plan.errors.is_empty() {
            let message = "the text shows no second version of the functions that were asked for";
            prepared.plan.errors.push(Diagnostic::new(&request.source.name, message));
        }
        prepared = Self { variants: Variants::of(&modules), modules, ..prepared };
        let needs_more = |index| {
            prepared.pair(index).is_ok_and(|pair| {
                prepared.variants.concern(&pair)
                    || may_loop(&pair)
                    || !pair.dropped_library_calls().is_empty()
            })
        };
        if !EQUIVALENCE && (0..prepared.pairs.len()).any(needs_more) {
            prepared.retain_functions(|_, _| false);
            prepared.plan.require_full_build();
        }
        prepared
    }

    fn pairing(&self, request: &Request, modules: &[Module], comparison: &Comparison) -> Pairing {
        let (source, target) = (&modules[comparison.source], &modules[comparison.target]);
        let options = &request.options;
        match &comparison.scope {
            _ if comparison.source == comparison.target => pairing::within(source, options),
            Scope::All
                if EQUIVALENCE
                    && request.language == Language::C
                    && self.plan.relation == Relation::Equivalence
                    && options.src_fn.is_none()
                    && options.tgt_fn.is_none() =>
            {
                let selected =
                    self.guidance.annotations.function.iter().map(|name| name.text.clone());
                let chosen = if options.functions.is_empty() {
                    selected.collect()
                } else {
                    options.functions.clone()
                };
                equivalence::pairing(source, target, &chosen)
            }
            Scope::All => pairing::between(source, target, options),
            Scope::Only(names) => only(names, source, pairing::between(source, target, options)),
            Scope::Pair(first, second) => {
                let (src_fn, tgt_fn) = (Some(first.clone()), Some(second.clone()));
                let options = Options { src_fn, tgt_fn, ..options.clone() };
                only(
                    std::slice::from_ref(first),
                    source,
                    pairing::between(source, target, &options),
                )
            }
        }
    }

    fn add_pairs(
        &mut self,
        request: &Request,
        modules: &[Module],
        comparison: &Comparison,
        pairing: Pairing,
    ) {
        let (source, target) = (&modules[comparison.source], &modules[comparison.target]);
        let (source_gaps, target_gaps) = (Gaps::of(source), Gaps::of(target));
        self.plan.warnings.extend(lone_functions(request, source, target, &pairing));
        for (id, partner) in pairing.pairs {
            let found = if let Partner::Found(id) = partner { Some(id) } else { None };
            let defined = definition::<EQUIVALENCE>(&request.source, source, id);
            let mut finding = (source_gaps.finding(id, Side::Source))
                .or_else(|| target_gaps.finding(found?, Side::Target))
                .or_else(|| {
                    let is_private = |found| {
                        let [source, target] = [(source, id), (target, found)]
                            .map(|(module, function)| pair::Side { module, function });
                        request.language == Language::Llvm
                            && self.plan.relation == Relation::Refinement
                            && crate::refine::is_private(&Pair { source, target }, &request.options)
                    };
                    pairing_fault(source.function(id), defined.first_line, &partner, target)
                        .filter(|_| !found.is_some_and(is_private))
                });
            if let Some(found) = found.filter(|_| EQUIVALENCE && request.language == Language::C) {
                let pair = Pair {
                    source: pair::Side { module: source, function: id },
                    target: pair::Side { module: target, function: found },
                };
                finding = guidance::apply(request, &self.guidance, &pair, finding, &mut self.plan);
            }
            let places = |found| [(comparison.source, id), (comparison.target, found)];
            self.pairs.push(found.filter(|_| finding.is_none()).map(places));
            let mut planned = PlannedFunction {
                source: defined,
                target: found
                    .map(|id| definition::<EQUIVALENCE>(request.target_input(), target, id)),
                finding,
                pass: comparison.step.clone(),
                ..PlannedFunction::default()
            };
            if comparison.sees_callers && source.function(id).linkage.is_local() {
                planned.doubt =
                    Some("what the pass knew of the calls of this internal function".into());
            }
            source_gaps.qualify(id, Side::Source, &mut planned);
            found.into_iter().for_each(|id| target_gaps.qualify(id, Side::Target, &mut planned));
            self.plan.functions.push(planned);
        }
    }

    /// Gives each changed symbol an entry beside the functions, which is settled from the start.
    fn add_changes(&mut self, request: &Request, changes: Vec<linkage::Change>) {
        for change in changes {
            let (file, line) = (request.source.name.clone(), change.line);
            let finding = Finding {
                line: Some((Side::Source, line)),
                ..Finding::unknown(Reason::GlobalMismatch, change.sentence())
            };
            let source =
                Definition { file, function: change.name, first_line: line, last_line: line };
            self.pairs.push(None);
            self.plan.functions.push(PlannedFunction {
                source,
                finding: Some(finding),
                ..PlannedFunction::default()
            });
        }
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
    pub(crate) fn pair(&self, index: usize) -> Result<Pair<'_>, Finding> {
        match self.pairs.get(index) {
            Some(Some(places)) => {
                let [source, target] = places.map(|(module, function)| pair::Side {
                    module: &self.modules[module],
                    function,
                });
                Ok(Pair { source, target })
            }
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

/// The pairs of these functions alone. The others are only there for them to use.
fn only(names: &[String], source: &Module, mut pairing: Pairing) -> Pairing {
    let wanted: FxHashSet<_> = names.iter().filter_map(|name| source.find_function(name)).collect();
    pairing.pairs.retain(|(id, _)| wanted.contains(id));
    pairing.lone_sources.clear();
    pairing.lone_targets.clear();
    pairing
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
    let warning = |input: &Input, side, module: &Module, id| {
        let function = module.function(id);
        if request.language == Language::C {
            let message =
                format!("{} has no counterpart, so it was not compared by itself", function.name);
            return Diagnostic { side: Some(side), ..Diagnostic::new(&input.name, message) };
        }
        let span =
            lockstep_ir::Span { end: function.span.start + "define".len() as u32, ..function.span };
        let message = format!("@{} has no counterpart, so it was not checked", function.name);
        if module.source.len() != input.text.len() {
            return located(input, side, module, span, message);
        }
        let span = Span { start: span.start, end: span.end };
        Diagnostic { line: Some(function.line), column: Some(1), ..at(input, side, span, message) }
    };
    let target_side = if request.target.is_some() { Side::Target } else { Side::Source };
    let sources =
        pairing.lone_sources.iter().map(|&id| warning(&request.source, Side::Source, source, id));
    let targets = pairing
        .lone_targets
        .iter()
        .map(|&id| warning(request.target_input(), target_side, target, id));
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
