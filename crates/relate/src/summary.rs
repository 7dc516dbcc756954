//! Clauses for recursive programs. A *routine* runs from a cut point until its procedure returns, so a loop is a
//! recursion too. Each routine has a summary of its inputs and outputs, and so has each pair of routines. The proof is
//! by induction on the total length of the runs.

use lockstep_model::{Phrase, Side};
use lockstep_term::{Budget, Term, Unknown, Value};

use crate::Problem;
use crate::arena::{Role, number};
use crate::horn::{Application, Clause, Horn, Predicate};
use crate::infer::linear_relations;
use crate::symbolic::{Call, Callee, Place, Step};
use crate::trial::Trial;

const MOST_PREMISES: usize = 300;
const MOST_SAMPLES: usize = 300;
/// How many of a routine's calls in one run are sampled.
const CALLS_SAMPLED: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Routine {
    side: usize,
    procedure: usize,
    cut: usize,
}

/// One run of a routine, which takes place if the guard holds.
#[derive(Clone)]
struct Use {
    routine: Routine,
    guard: Term,
    inputs: Vec<Term>,
    outputs: Vec<Term>,
}

/// What one run consists of.
struct Body {
    whole: Use,
    /// All are shorter than the whole.
    parts: Vec<Use>,
    constraint: Term,
    assumed: Term,
    externals: Vec<Call>,
}

struct Summaries<'a> {
    problem: &'a Problem,
    trials: &'a [Trial],
    depth: u32,
    /// For each predicate, one routine or a pair.
    subjects: Vec<Vec<Routine>>,
    horn: Horn,
}

/// `depth` says how many levels of calls are spelt out, besides being summarised.
pub(crate) fn clauses(
    problem: &Problem,
    depth: u32,
    trials: &[Trial],
    budget: &Budget,
) -> Result<Horn, Unknown> {
    let mut summaries =
        Summaries { problem, trials, depth, subjects: Vec::new(), horn: Horn::default() };
    summaries.add_clause(&[0, 1].map(|side| Routine { side, procedure: 0, cut: 0 }), None)?;
    let mut done = 0;
    while let Some(routines) = summaries.subjects.get(done).cloned() {
        budget.check()?;
        summaries.add_clause(&routines, Some(done))?;
        done += 1;
    }
    Ok(summaries.horn)
}

impl Summaries<'_> {
    /// The run of a routine on the variables that its summaries speak of.
    fn general(&self, routine: Routine) -> Use {
        let system = &self.problem.systems[routine.side][routine.procedure];
        Use {
            routine,
            guard: Term::TRUE,
            inputs: system.state(Place::Cut(routine.cut)),
            outputs: system.state(Place::End),
        }
    }

    fn body(&self, routine: Routine) -> Body {
        let (t, whole) = (&self.problem.t, self.general(routine));
        let mut level = vec![whole.clone()];
        let mut body = Body {
            whole,
            parts: Vec::new(),
            constraint: Term::TRUE,
            assumed: Term::TRUE,
            externals: Vec::new(),
        };
        for _ in 0..=self.depth {
            let start = body.parts.len();
            for Use { routine, guard, inputs, outputs } in level.into_iter().take(MOST_PREMISES) {
                let system = &self.problem.systems[routine.side][routine.procedure];
                let step =
                    system.advance(t, Step::at(Place::Cut(routine.cut), guard, inputs), |_| true);
                let mut goes_on = system.ends_with(t, &step, &outputs);
                for call in step.calls {
                    let Callee::Procedure(procedure) = call.callee else {
                        body.externals.push(call);
                        continue;
                    };
                    let routine = Routine { procedure, cut: 0, ..routine };
                    body.parts.push(Use {
                        routine,
                        guard: call.guard,
                        inputs: call.inputs,
                        outputs: call.outputs,
                    });
                }
                for exit in step.exits {
                    let Place::Cut(cut) = exit.to else { continue };
                    goes_on = t.or(goes_on, exit.guard);
                    body.parts.push(Use {
                        routine: Routine { cut, ..routine },
                        guard: exit.guard,
                        inputs: exit.values,
                        outputs: outputs.clone(),
                    });
                }
                body.constraint = t.and(body.constraint, t.implies(guard, goes_on));
                body.assumed = t.and(body.assumed, step.assumed);
            }
            level = body.parts[start..].to_vec();
        }
        body
    }

    /// The clause that establishes a summary or, with no `predicate`, the postcondition.
    fn add_clause(
        &mut self,
        routines: &[Routine],
        predicate: Option<usize>,
    ) -> Result<(), Unknown> {
        let Problem { t, programs, spec, .. } = self.problem;
        let bodies: Vec<Body> = routines.iter().map(|&routine| self.body(routine)).collect();
        let mut known: Vec<Vec<&Use>> =
            bodies.iter().flat_map(|body| &body.parts).map(|part| vec![part]).collect();
        let mut constraint = t.and_all(bodies.iter().map(|body| body.constraint));
        if let [left, right] = &bodies[..] {
            // A whole run has a summary too, if its routine recurs. Only the pair of both is not yet known.
            let recurs =
                |body: &Body| body.parts.iter().any(|part| part.routine == body.whole.routine);
            let [lefts, rights] = [left, right].map(|body| -> Vec<&Use> {
                body.parts.iter().chain(recurs(body).then_some(&body.whole)).collect()
            });
            known.extend(
                [left, right].into_iter().filter(|body| recurs(body)).map(|body| vec![&body.whole]),
            );
            let is_head = |pair: &Vec<&Use>| {
                predicate.is_some()
                    && std::ptr::eq(pair[0], &left.whole)
                    && std::ptr::eq(pair[1], &right.whole)
            };
            known.extend(
                lefts
                    .iter()
                    .flat_map(|&a| rights.iter().map(move |&b| vec![a, b]))
                    .filter(|pair| !is_head(pair)),
            );
            constraint = t
                .and(constraint, spec.call_facts(t, programs, [&left.externals, &right.externals]));
        }
        if known.len() > MOST_PREMISES {
            return Err(Unknown::Unsupported("so many recursive calls".into()));
        }
        let wholes = bodies.iter().map(|body| &body.whole).filter(|_| predicate.is_none());
        let numbered: Vec<&Use> =
            bodies.iter().flat_map(|body| &body.parts).chain(wholes).collect();
        let premise = |uses: &Vec<&Use>| {
            let numbers = uses
                .iter()
                .map(|&each| numbered.iter().position(|&known| std::ptr::eq(known, each)));
            Application {
                calls: numbers.collect::<Option<_>>().unwrap_or_default(),
                ..self.application(uses)
            }
        };
        let premises = known.iter().map(premise).collect();
        let head = predicate
            .map(|_| self.application(&bodies.iter().map(|body| &body.whole).collect::<Vec<_>>()));
        if head.is_none() {
            constraint = t.and_all([constraint, spec.pre, t.not(spec.post)]);
        }
        self.horn.clauses.push(Clause {
            premises,
            constraint,
            assumed: t.and_all(bodies.iter().map(|body| body.assumed)),
            head,
        });
        Ok(())
    }

    fn application(&mut self, uses: &[&Use]) -> Application {
        let routines: Vec<Routine> = uses.iter().map(|each| each.routine).collect();
        let predicate =
            self.subjects.iter().position(|known| *known == routines).unwrap_or_else(|| {
                self.horn.predicates.push(self.predicate(&routines));
                self.subjects.push(routines);
                self.subjects.len() - 1
            });
        let arguments =
            uses.iter().flat_map(|each| each.inputs.iter().chain(&each.outputs)).copied().collect();
        Application {
            predicate,
            guard: self.problem.t.and_all(uses.iter().map(|each| each.guard)),
            arguments,
            calls: Vec::new(),
        }
    }

    fn predicate(&self, routines: &[Routine]) -> Predicate {
        let mut predicate = Predicate { is_summary: true, ..Predicate::default() };
        for &routine in routines {
            let (general, procedure) = (
                self.general(routine),
                &self.problem.programs.sides[routine.side][routine.procedure],
            );
            predicate.parameters.extend(general.inputs.into_iter().chain(general.outputs));
            predicate.context.extend(
                self.problem.systems[routine.side][routine.procedure].segments[routine.cut]
                    .step
                    .terms(),
            );
            let (side, name) = (Side::BOTH[routine.side], &procedure.name);
            let lead = if predicate.title.is_empty() { "For" } else { " and" };
            predicate.title.extend(match routine.cut {
                0 => vec![
                    Phrase::words(format!("{lead} a call of the {side}'s {name} (")),
                    Phrase::line(side, procedure.line),
                    Phrase::words(")"),
                ],
                cut => vec![
                    Phrase::words(format!("{lead} the rest of the {side}'s {name} from ")),
                    Phrase::line(side, procedure.cuts[cut].line),
                ],
            });
        }
        match *routines {
            [left, right] => self.relate([left, right], &mut predicate),
            _ => {
                let all = self.trials.iter().flat_map(|trial| self.calls(trial, routines[0]));
                predicate.samples = all.take(MOST_SAMPLES).collect();
            }
        }
        predicate
    }

    /// The inputs and outputs of a routine's first few runs in a trial.
    fn calls(&self, trial: &Trial, Routine { side, procedure, cut }: Routine) -> Vec<Vec<Value>> {
        let visits = trial.runs[side]
            .visits
            .iter()
            .filter(|visit| (visit.procedure, visit.cut) == (procedure, cut));
        let values = visits.take(CALLS_SAMPLED).map_while(|visit| {
            let outputs =
                self.problem.returned_values(trial, side, procedure, visit.returned.as_ref()?);
            Some([self.problem.state_values(trial, side, visit), outputs].concat())
        });
        values.collect()
    }

    /// Guesses how the inputs of two routines are related when their outputs are, and samples such runs.
    fn relate(&self, routines: [Routine; 2], predicate: &mut Predicate) {
        let Problem { t, spec, .. } = self.problem;
        let inputs = routines.map(|routine| self.general(routine).inputs);
        let is_arithmetic =
            |&variable: &Term| matches!(t.domain(variable).role, Role::Number | Role::Pointer);
        let [(lefts, left_rest), (rights, right_rest)]: [(Vec<Term>, Vec<Term>); 2] =
            inputs.map(|inputs| inputs.into_iter().partition(is_arithmetic));
        let equal = |pairs: &mut dyn Iterator<Item = (&Term, &Term)>| {
            t.and_all(
                pairs
                    .filter(|&(&a, &b)| t.domain(a).role == t.domain(b).role)
                    .map(|(&a, &b)| t.eq(a, b)),
            )
        };
        let stem = |&variable: &Term| {
            t.name(variable)
                .rsplit('.')
                .next()
                .and_then(|name| Some(name.split_once('$')?.0.to_owned()))
        };
        let by_name =
            equal(&mut lefts.iter().flat_map(|a| {
                rights.iter().filter(move |b| stem(a) == stem(b)).map(move |b| (a, b))
            }));
        let numbers = [&lefts[..], &rights[..]].concat();
        let columns: Vec<usize> = numbers
            .iter()
            .filter_map(|each| predicate.parameters.iter().position(|known| known == each))
            .collect();
        let (mut in_step, mut outermost) = (Vec::new(), Vec::new());
        for trial in self.trials {
            let [left, right] = routines.map(|routine| self.calls(trial, routine));
            for (i, j) in (0..left.len()).flat_map(|i| (0..right.len()).map(move |j| (i, j))) {
                let sample = [&left[i][..], &right[j][..]].concat();
                let row: Vec<i128> =
                    columns.iter().map(|&column| number(&sample[column])).collect();
                let is_alike = row.first().is_some_and(|first| row[lefts.len()..].contains(first));
                in_step.extend((i == j).then(|| row.clone()));
                outermost.extend((i + j == 0).then_some(row));
                if (i == j && i < 3 || is_alike) && predicate.samples.len() < MOST_SAMPLES {
                    predicate.samples.push(sample);
                }
            }
        }
        let learnt =
            [in_step, outermost].map(|rows| t.and_all(linear_relations(t, &numbers, &rows)));
        let rest = equal(&mut left_rest.iter().zip(&right_rest));
        let guesses = [equal(&mut lefts.iter().zip(&rights)), by_name].into_iter().chain(learnt);
        let useful = guesses.filter(|&guess| guess != Term::TRUE || numbers.is_empty());
        let mut hypotheses: Vec<Term> = useful.map(|guess| t.and(guess, rest)).collect();
        if routines.iter().all(|routine| (routine.procedure, routine.cut) == (0, 0)) {
            hypotheses.push(spec.pre);
            predicate.suggestions.extend(spec.stated_post.filter(|_| spec.quantified.is_empty()));
        }
        for hypothesis in hypotheses
            .into_iter()
            .chain([rest].into_iter().filter(|_| lefts.is_empty() || rights.is_empty()))
        {
            if !predicate.hypotheses.contains(&hypothesis) {
                predicate.hypotheses.push(hypothesis);
            }
        }
    }
}
