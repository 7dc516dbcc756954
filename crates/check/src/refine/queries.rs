//! The ordered queries about one encoding.

use lockstep_model::{Caveat, Side};
use lockstep_prove::{Check, Encoding, Guess, Obligations, Placement};
use lockstep_term::{Budget, Model, Query, Substitution, Term, Unknown};

use super::prover::Prover;
use crate::finding::Finding;
use crate::job::{Progress, Stage};
use crate::report::Verdict;

/// What a query may cost before the others get their turn. One of those may have a quick counterexample.
const FIRST_TRY_EFFORT: u64 = 30_000;

pub(super) struct Problem<'e, 'a> {
    pub encoding: &'e Encoding<'a>,
    pub obligations: Obligations,
    /// The likeliest values of the source's choices. Empty if it has none that matter.
    pub likeliest: Vec<(Term, Term)>,
}

/// What a query assumes about where blocks lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// They may overlap. This is enough for most proofs, and gives no counterexample.
    Loose,
    Tidy,
    Apart,
}

/// How a query treats the source's choices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choices {
    /// It makes the likeliest ones. `unsat` is a proof, but `sat` may only mean that the guess was wrong.
    Likeliest,
    All,
}

impl<'e, 'a> Problem<'e, 'a> {
    pub fn new(encoding: &'e Encoding<'a>, budget: &Budget) -> Result<Self, Finding> {
        let mut problem =
            Problem { encoding, obligations: encoding.obligations(budget)?, likeliest: Vec::new() };
        let failures = problem.obligations.failures.iter().map(|&(_, failure)| failure);
        let formulas: Vec<Term> = failures.chain([encoding.source_completes()]).collect();
        problem.likeliest =
            encoding.instantiation(&problem.obligations, &formulas, Guess::Likeliest);
        Ok(problem)
    }

    fn failure(&self, position: usize) -> Term {
        self.encoding
            .world
            .terms
            .and(self.encoding.source_completes(), self.obligations.failures[position].1)
    }

    fn any_failure(&self, last: usize) -> Term {
        let t = self.encoding.world.terms;
        t.and(
            self.encoding.source_completes(),
            t.or_all(self.obligations.failures[..=last].iter().map(|&(_, failure)| failure)),
        )
    }

    pub fn query(&self, formula: Term, layout: Layout, choices: Choices) -> Query {
        let (encoding, t) = (self.encoding, self.encoding.world.terms);
        let mut guessed = Substitution::new(
            self.likeliest.iter().copied().filter(|_| choices == Choices::Likeliest),
        );
        let formula = guessed.apply(t, formula);
        if formula == Term::FALSE {
            return Query::exists(formula);
        }
        let placement = self.placement(formula, layout);
        let arrangement = match layout {
            Layout::Loose => Term::TRUE,
            Layout::Tidy => placement.tidy,
            Layout::Apart => placement.apart,
        };
        let facts = guessed.apply(t, t.and(placement.basic, arrangement));
        if choices == Choices::Likeliest || self.likeliest.is_empty() {
            return Query::exists(t.and(facts, formula));
        }
        let formula = t.and(facts, t.implies(placement.source_choices_are_free, formula));
        let hints = [Guess::Likeliest, Guess::Contrary]
            .map(|guess| encoding.instantiation(&self.obligations, &[formula], guess));
        Query {
            formula,
            forall: hints[0].iter().map(|&(choice, _)| choice).collect(),
            hints: hints.into(),
        }
    }

    /// A model in which the blocks lie apart.
    pub fn find_model(
        &self,
        formula: Term,
        choices: Choices,
        oracle: &mut dyn lockstep_prove::Oracle,
    ) -> Result<Option<Model>, Unknown> {
        let t = self.encoding.world.terms;
        let loose = self.query(formula, Layout::Loose, choices);
        let Some(model) = oracle.solve(t, &loose)? else { return Ok(None) };
        let tidy = self.query(formula, Layout::Tidy, choices);
        if tidy.formula == loose.formula {
            return Ok(Some(model));
        }
        match oracle.solve(t, &tidy)? {
            None => oracle.solve(t, &self.query(formula, Layout::Apart, choices)),
            model => Ok(model),
        }
    }

    pub fn placement(&self, formula: Term, layout: Layout) -> Placement {
        let inputs =
            if layout == Layout::Loose { Vec::new() } else { self.encoding.input_pointers() };
        self.encoding.placement(&[&[formula], &inputs[..]].concat())
    }
}

/// Why a set of queries gave no proof.
enum Failure {
    /// Nothing more is to be learnt: there is a counterexample, or no time.
    Final(Finding),
    /// A later query may still give a counterexample.
    Open(Finding),
}

impl From<Unknown> for Failure {
    fn from(why: Unknown) -> Failure {
        Failure::Final(why.into())
    }
}

impl Prover<'_> {
    /// Proves every check, or gives the counterexample or the reason for having neither. `scope` makes the queries' names unique.
    pub fn prove(&mut self, problem: &Problem, scope: &str) -> Result<(), Finding> {
        let failures = &problem.obligations.failures;
        let name = |check: Check| format!("{}{scope}", check.name());
        let mut positions: Vec<usize> =
            (0..failures.len()).filter(|&at| problem.failure(at) != Term::FALSE).collect();
        positions.retain(|&at| {
            !self.task.is_first_reading() || !self.settled.queries.contains(&name(failures[at].0))
        });
        for (position, &(check, _)) in failures.iter().enumerate() {
            let formula = problem.failure(position);
            let expected = if formula == Term::FALSE { "unsat" } else { "" };
            self.exhibit_check(problem, check, (formula, Choices::Likeliest), scope, expected);
        }
        let (mut open, mut guess_failed_at) = (None, None);
        let mut queue: std::collections::VecDeque<_> =
            positions.iter().map(|&at| (at, Some(&at) != positions.last())).collect();
        while let Some((position, is_first_try)) = queue.pop_front() {
            let check = failures[position].0;
            self.start(Stage::Solving(name(check)));
            let search = |this: &mut Self| {
                this.find_model(problem, problem.failure(position), Choices::Likeliest)
            };
            let model = match if is_first_try {
                self.briefly(FIRST_TRY_EFFORT, 1.0, search)
            } else {
                search(self)
            } {
                Err(Unknown::Effort) if is_first_try => {
                    queue.push_back((position, false));
                    continue;
                }
                answer => answer?,
            };
            let expected = if model.is_some() { "sat" } else { "unsat" };
            self.exhibit_check(
                problem,
                check,
                (problem.failure(position), Choices::Likeliest),
                scope,
                expected,
            );
            let Some(model) = model else {
                self.report(Progress::Query(name(check)));
                continue;
            };
            if !problem.likeliest.is_empty() {
                if let Some(finding) =
                    self.proved_by_one_run(problem, problem.failure(position), &model)
                {
                    return Err(finding);
                }
                guess_failed_at = Some(position);
                break;
            }
            match self.examine(problem, problem.failure(position), model) {
                Failure::Final(finding) => return Err(finding),
                Failure::Open(finding) => open = open.or(Some(finding)),
            }
        }
        if let Some(position) = guess_failed_at {
            return self.prove_for_all_choices(problem, position, scope);
        }
        open.map_or(Ok(()), Err)
    }

    /// Whether some input fails a check on every choice of the source's, but for those that run past its bound.
    pub fn fails_unless_cut_off(&mut self, problem: &Problem) -> Result<bool, Unknown> {
        let (t, encoding) = (problem.encoding.world.terms, problem.encoding);
        let fails = t.or_all(problem.obligations.failures.iter().map(|&(_, failure)| failure));
        let never_matches =
            t.and(encoding.source_is_defined(), t.or(encoding.source.cut_off, fails));
        let likeliest = t.substitute(t.not(encoding.source.cut_off), &problem.likeliest);
        Ok(self.find_model(problem, t.and(never_matches, likeliest), Choices::All)?.is_some())
    }

    /// Takes over where the likeliest choices do not pass the check at `position`.
    fn prove_for_all_choices(
        &mut self,
        problem: &Problem,
        position: usize,
        scope: &str,
    ) -> Result<(), Finding> {
        let failures = &problem.obligations.failures;
        let last =
            failures.iter().rposition(|&(_, failure)| failure != Term::FALSE).unwrap_or(position);
        let mut open = None;
        for position in [position].into_iter().chain((last > position).then_some(last)) {
            self.start(Stage::Solving(format!("{}{scope}", failures[position].0.name())));
            let formula = problem.any_failure(position);
            let model = self.find_model(problem, formula, Choices::All)?;
            let expected = if model.is_some() { "sat" } else { "unsat" };
            self.exhibit_check(
                problem,
                failures[position].0,
                (formula, Choices::All),
                scope,
                expected,
            );
            let Some(model) = model else { continue };
            match self.examine(problem, formula, model) {
                Failure::Final(finding) => return Err(finding),
                Failure::Open(finding) => open = open.or(Some(finding)),
            }
        }
        if problem.obligations.samples_memory && open.is_none() {
            return Err(super::confirm::rests_on(
                &Caveat::SampledMemory.at(Side::Source, self.task.source.function().line),
            ));
        }
        if open.is_none() {
            self.needed_all_choices = true;
        }
        open.map_or(Ok(()), Err)
    }

    fn exhibit_check(
        &mut self,
        problem: &Problem,
        check: Check,
        (formula, choices): (Term, Choices),
        scope: &str,
        expected: &str,
    ) {
        let name = format!(
            "{}{}",
            check.name(),
            if scope.ends_with(super::loops::WITH_UNDEF) { super::loops::WITH_UNDEF } else { "" }
        );
        self.exhibit(
            &name,
            problem.encoding.world.terms,
            || problem.query(formula, Layout::Apart, choices),
            expected,
        );
    }

    /// A model in which the blocks lie apart.
    pub fn find_model(
        &mut self,
        problem: &Problem,
        formula: Term,
        choices: Choices,
    ) -> Result<Option<Model>, Unknown> {
        problem.find_model(
            formula,
            choices,
            &mut super::proof::Asker { prover: self, effort: u64::MAX },
        )
    }

    /// Turns a model into a counterexample, looking for another if this one is in doubt.
    fn examine(&mut self, problem: &Problem, formula: Term, mut model: Model) -> Failure {
        let t = problem.encoding.world.terms;
        let mut formula = formula;
        if let Some(doubt) = problem.doubt_in(&mut model) {
            formula = t.and(
                formula,
                t.not(t.or_all(problem.obligations.doubts.iter().map(|doubt| doubt.arises))),
            );
            match self.find_model(problem, formula, Choices::All) {
                Ok(Some(other)) => model = other,
                Ok(None) => return Failure::Open(doubt),
                Err(why) => return why.into(),
            }
        }
        match self.confirm(problem, formula, model) {
            finding if finding.verdict == Verdict::Incorrect => Failure::Final(finding),
            finding => Failure::Open(finding),
        }
    }
}
