//! Horn clauses as SMT-LIB for Spacer or Eldarica, and their answer as candidate invariants.

use lockstep_term::smtlib::{Sexp, sort_text, symbol, term_text};
use lockstep_term::{Budget, Op, Sort, Term, Unknown};

use crate::arena::Arena;
use crate::horn::{Application, Clause, Fact, Horn, Solution};
use crate::prover::Prover;
use crate::spec::{Reader, Stance};

/// The most ways in which the calls of one clause may be made or not.
const MOST_CASES: usize = 64;

/// Z3's own transformations would put quantifiers into the invariants.
pub(crate) const SPACER_OPTIONS: &str = "(set-option :fp.engine spacer)\n(set-option :fp.xform.slice false)\n\
    (set-option :fp.xform.inline_linear false)\n(set-option :fp.xform.inline_eager false)\n\
    (set-option :fp.spacer.global true)\n";

/// Whether a script states the large limits of integers and pointers. Without that it is much easier, and allows more runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ranges {
    Stated,
    Omitted,
}

/// A script whose answer is `sat`, followed by the invariants, if there are any.
pub(crate) fn script(
    t: &Arena,
    horn: &Horn,
    ranges: Ranges,
    prover: &mut Prover,
    budget: &Budget,
) -> Result<String, Unknown> {
    let mut text = String::from("(set-logic HORN)\n");
    for (index, predicate) in horn.predicates.iter().enumerate() {
        let sorts: Vec<String> =
            predicate.parameters.iter().map(|&each| sort_text(t.sort(each))).collect();
        let names: Vec<String> = predicate.parameters.iter().map(|&each| t.name(each)).collect();
        let title: String = predicate.title.iter().map(|phrase| &*phrase.text).collect();
        let comment = format!("{title}: {}", names.join(" ")).replace(char::is_control, " ");
        text += &format!("; {comment}\n(declare-fun inv{index} ({}) Bool)\n", sorts.join(" "));
    }
    for clause in &horn.clauses {
        for (case, premises) in cases(t, clause, prover, budget)? {
            let applications = premises.iter().copied().chain(&clause.head);
            let mut roots: Vec<Term> =
                applications.flat_map(|each| each.arguments.iter().copied()).collect();
            roots.extend([clause.constraint, case, clause.assumed]);
            let limits = t.and(clause.assumed, t.ranges(&roots));
            let limits =
                if ranges == Ranges::Stated { limits } else { without_large_bounds(t, limits) };
            let body = t.and_all([clause.constraint, case, limits]);
            let declare =
                |variable| format!("({} {})", symbol(t, variable), sort_text(t.sort(variable)));
            let variables: Vec<String> =
                t.free_variables(&roots).into_iter().map(declare).collect();
            let premises: String =
                premises.into_iter().map(|premise| application(t, premise) + "\n ").collect();
            let head = clause.head.as_ref().map_or("false".into(), |head| application(t, head));
            let implication = format!("(=> (and {premises}{})\n {head})", term_text(t, body));
            text += &match variables.join(" ") {
                none if none.is_empty() => format!("(assert {implication})\n"),
                variables => format!("(assert (forall ({variables})\n {implication}))\n"),
            };
        }
    }
    Ok(text + "(check-sat)\n(get-model)\n")
}

fn without_large_bounds(t: &Arena, limits: Term) -> Term {
    let is_large = |&arg: &Term| t.as_integer(arg).is_some_and(|bound| bound.bits() > 30);
    let bounds = t
        .reachable(&[limits])
        .into_iter()
        .filter(|&term| t.op(term) == Op::IntLe && t.args(term).iter().any(is_large));
    t.substitute(limits, &bounds.map(|bound| (bound, Term::TRUE)).collect::<Vec<_>>())
}

/// Whether the clauses are in the arithmetic that Horn solvers know.
pub(crate) fn is_arithmetic(t: &Arena, horn: &Horn) -> bool {
    let terms = horn.clauses.iter().flat_map(|clause| {
        let applications = clause.premises.iter().chain(&clause.head);
        applications.flat_map(|each| each.arguments.iter().copied()).chain([clause.constraint])
    });
    !t.reachable(&terms.collect::<Vec<_>>())
        .into_iter()
        .any(|term| matches!(t.sort(term), Sort::BitVec(_)))
}

fn application(t: &Arena, application: &Application) -> String {
    let arguments: String = application.arguments.iter().map(|&each| term_text(t, each)).collect();
    if arguments.is_empty() {
        format!("inv{}", application.predicate)
    } else {
        format!("(inv{}{arguments})", application.predicate)
    }
}

/// A Horn clause has no guards on its premises, so it is split into the cases that can arise.
fn cases<'c>(
    t: &Arena,
    clause: &'c Clause,
    prover: &mut Prover,
    budget: &Budget,
) -> Result<Vec<(Term, Vec<&'c Application>)>, Unknown> {
    if clause.premises.iter().all(|premise| premise.guard == Term::TRUE) {
        return Ok(vec![(Term::TRUE, matched(clause.premises.iter()))]);
    }
    let (mut found, mut rest) = (Vec::new(), clause.constraint);
    while let Some(model) = prover.solve(t, rest, budget)? {
        if found.len() == MOST_CASES {
            return Err(Unknown::Unsupported("so many combinations of recursive calls".into()));
        }
        let is_made = |premise: &&Application| model.eval_bool(t, premise.guard);
        let case = t.and_all(
            clause.premises.iter().map(|premise| t.eq(premise.guard, t.bool(is_made(&premise)))),
        );
        found.push((case, matched(clause.premises.iter().filter(is_made))));
        rest = t.and(rest, t.not(case));
    }
    Ok(found)
}

/// One premise for each call, of a pair of calls where there is one. Horn solvers are lost with more.
fn matched<'c>(premises: impl DoubleEndedIterator<Item = &'c Application>) -> Vec<&'c Application> {
    let mut covered: Vec<usize> = Vec::new();
    let is_new = |premise: &&Application| {
        let is_new =
            !premise.calls.is_empty() && premise.calls.iter().all(|call| !covered.contains(call));
        covered.extend(premise.calls.iter().filter(|_| is_new));
        is_new
    };
    premises.rev().filter(is_new).collect()
}

/// The invariants in an answer, unchecked, or `None` if it says that there are none.
pub(crate) fn read(t: &Arena, horn: &Horn, output: &str) -> Result<Option<Solution>, Unknown> {
    let failure = |why: &str| {
        Unknown::Failure(why.lines().next().unwrap_or("no answer").chars().take(200).collect())
    };
    if output.split_whitespace().next() == Some("unsat") {
        return Ok(None);
    }
    let items = Sexp::parse_all(output).map_err(|why| failure(&why))?;
    let [Sexp::Atom("sat"), rest @ ..] = &items[..] else { return Err(failure(output)) };
    let mut solution = vec![Vec::new(); horn.predicates.len()];
    let nested = rest.iter().filter_map(Sexp::list).flatten();
    for definition in rest.iter().chain(nested).filter_map(|item| item.call("define-fun")) {
        let [Sexp::Atom(name), Sexp::List(parameters), _, body] = definition else { continue };
        let index = name.strip_prefix("inv").and_then(|index| index.parse::<usize>().ok());
        let Some(index) = index.filter(|&index| index < solution.len()) else { continue };
        let names = parameters.iter().map(|each| {
            each.list().and_then(|each| each.first()?.atom()).unwrap_or_default().to_owned()
        });
        let mut reader =
            Reader::new(t, names.zip(horn.predicates[index].parameters.iter().copied()).collect());
        let formula =
            reader.formula(body, Stance::Neither).map_err(|misread| failure(&misread.message))?;
        if reader.unsupported {
            return Err(failure("an invariant has a quantifier"));
        }
        solution[index] = t
            .conjuncts(formula)
            .into_iter()
            .map(|claim| Fact { guard: Term::TRUE, claim })
            .collect();
    }
    Ok(Some(solution))
}
