//! The checker accepts right proofs, and rejects each kind of wrong one for its own reason.

use std::cell::RefCell;

use lockstep_blast::BuiltinSolver;
use lockstep_encode::{Callees, LoopKey, Program, Settings};
use lockstep_ir::{BlockId, InstructionId, Module};
use lockstep_model::Side::{self, Source, Target};
use lockstep_prove::{
    Attempt, Check, Comparison, Condition, Edge, Expr, Fact, Operator, Oracle, Phase, Problem,
    Proof, Rejection, Script, Step,
};
use lockstep_term::{Answer, Budget, Model, Query, Solver, Terms, Unknown};

/// The sum of 0 to n, in a loop that is the second block.
const SUM: &str = "
define i8 @f(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %total, %loop ]
  %total = add i8 %sum, %i
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %total
}";

/// The same, but that it tests a second counter, which is one ahead.
const AHEAD: &str = "
define i8 @f(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %total, %loop ]
  %ahead = phi i8 [ 1, %entry ], [ %further, %loop ]
  %total = add i8 %sum, %i
  %next = add i8 %i, 1
  %further = add i8 %ahead, 1
  %behind = sub i8 %ahead, 1
  %more = icmp ult i8 %behind, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %total
}";

const NO_LOOP: &str = "define i8 @f(i8 noundef %n) {\n  ret i8 0\n}";

const LOOP: LoopKey = LoopKey { calls: Vec::new(), first: BlockId(1) };

/// The phis, by their positions in the text.
const I: InstructionId = InstructionId(1);
const PARTIAL_SUM: InstructionId = InstructionId(2);
const SECOND_COUNTER: InstructionId = InstructionId(3);

struct Builtin;

impl Oracle for Builtin {
    fn solve(&mut self, terms: &Terms, query: &Query) -> Result<Option<Model>, Unknown> {
        match BuiltinSolver::default().solve(terms, query, &Budget::unlimited()) {
            Answer::Sat(model) => Ok(Some(model)),
            Answer::Unsat => Ok(None),
            Answer::Unknown(why) => Err(why),
        }
    }

    fn solve_briefly(&mut self, terms: &Terms, query: &Query) -> Result<Option<Model>, Unknown> {
        self.solve(terms, query)
    }
}

/// The condition that arises, if any. It must be the same in the shadow.
fn objection(source: &str, target: &str, proof: &Proof) -> Option<Condition> {
    fn program(module: &Module) -> Program<'_> {
        Program { module, id: module.find_function("f").expect("@f") }
    }
    let [source, target] = [source, target].map(|text| lockstep_ir::parse(text).expect("valid IR"));
    let [plain, shadowed] = [false, true].map(|shadows| {
        let settings = Settings {
            undef_arguments: Vec::new(),
            plain_world: false,
            trusts_target: false,
            poison_inputs: true,
            callees: Callees::Unknown,
            opaque: Default::default(),
            relaxed: Default::default(),
            shadows,
        };
        let problem = Problem { source: program(&source), target: program(&target), settings };
        let (terms, shapes, budget) = (Terms::new(), RefCell::default(), Budget::unlimited());
        let attempt = Attempt::new(&terms, &problem, proof, &shapes, &mut Builtin, &budget);
        attempt.expect("an encoding").check(&mut Builtin).err().map(|rejection| match rejection {
            Rejection::Arises(condition) => condition,
            Rejection::Undecided(why) => panic!("undecided: {why}"),
        })
    });
    assert_eq!(plain, shadowed);
    plain
}

fn number(value: i128) -> Expr {
    Expr::Constant { width: 8, value }
}

fn counter(side: Side) -> Expr {
    Expr::Variable(side, I)
}

fn counter_is(value: i128) -> Fact {
    Fact::Holds(counter(Target), Comparison::Equal, number(value))
}

fn scripted(steps: Vec<Step>, phases: Vec<Phase>) -> Proof {
    let scripts = [(LOOP, Script { head: LOOP.first, steps })].into();
    Proof { scripts, phases, ..Proof::default() }
}

fn one_phase(partner: Option<LoopKey>, facts: Vec<Fact>) -> Proof {
    let phase = Phase { partner, catch_up: 0, body: vec![Step::Iterate(1)], facts };
    scripted(vec![Step::Phase(0)], vec![phase])
}

/// That [`AHEAD`] refines [`SUM`], after `change`.
fn in_step(change: impl FnOnce(&mut Phase)) -> Proof {
    let ahead = Expr::Variable(Target, SECOND_COUNTER);
    let successor = Expr::Binary(Operator::Add, counter(Target).into(), number(1).into());
    let facts = vec![
        Fact::Defines { variable: I, value: counter(Target) },
        Fact::Defines { variable: PARTIAL_SUM, value: Expr::Variable(Target, PARTIAL_SUM) },
        Fact::IsNotPoison(ahead.clone()),
        Fact::Holds(ahead, Comparison::Equal, successor),
    ];
    let mut proof = one_phase(Some(LOOP), facts);
    change(&mut proof.phases[0]);
    proof
}

fn objection_after(change: impl FnOnce(&mut Phase)) -> Option<Condition> {
    objection(SUM, AHEAD, &in_step(change))
}

/// A loop whose result is not used.
fn idle() -> String {
    SUM.replace("ret i8 %total", "ret i8 0")
}

#[test]
fn a_right_proof_is_accepted() {
    assert_eq!(objection_after(|_| ()), None);
}

#[test]
fn a_fact_that_is_false_on_entry_is_rejected() {
    // Each iteration would keep it.
    let fact = Fact::Holds(counter(Target), Comparison::Greater { signed: false }, number(0));
    assert_eq!(objection_after(|it| it.facts.push(fact)), Some(Condition::Facts(0, Edge::Entry)));
}

#[test]
fn a_fact_that_is_not_preserved_is_rejected() {
    let found = objection_after(|it| it.facts.push(counter_is(0)));
    assert_eq!(found, Some(Condition::Facts(0, Edge::Back)));
}

#[test]
fn facts_that_are_too_weak_are_rejected() {
    assert_eq!(objection_after(|it| it.facts.truncate(3)), Some(Condition::Step(0, Edge::Back)));
}

#[test]
fn a_wrong_value_is_rejected_where_it_first_differs() {
    for (value, edge) in [(number(1), Edge::Entry), (counter(Target), Edge::Back)] {
        let found =
            objection_after(|it| it.facts[1] = Fact::Defines { variable: PARTIAL_SUM, value });
        assert_eq!(found, Some(Condition::Facts(0, edge)));
    }
}

#[test]
fn a_wrong_ratio_is_rejected() {
    for ratio in [0, 2] {
        let found = objection_after(|it| it.body = vec![Step::Iterate(ratio)]);
        assert_eq!(found, Some(Condition::Step(0, Edge::Back)), "{ratio}");
    }
}

#[test]
fn an_iteration_that_only_the_source_runs_first_is_rejected() {
    let mut proof = in_step(|_| ());
    proof.scripts.values_mut().for_each(|script| script.steps.insert(0, Step::Iterate(1)));
    assert_eq!(objection(SUM, AHEAD, &proof), Some(Condition::Step(0, Edge::Entry)));
}

#[test]
fn contradictory_facts_prove_nothing() {
    let wrong = AHEAD.replace("ret i8 %total", "ret i8 %sum");
    let proof = in_step(|it| it.facts.extend([counter_is(0), counter_is(1)]));
    assert_eq!(objection(SUM, &wrong, &proof), Some(Condition::Facts(0, Edge::Entry)));
}

#[test]
fn a_fact_that_has_no_meaning_is_false() {
    let wider = Expr::Constant { width: 16, value: 0 };
    for other in [wider, Expr::Variable(Target, InstructionId(999))] {
        let fact = Fact::Holds(counter(Target), Comparison::Equal, other);
        assert_eq!(
            objection_after(|it| it.facts.push(fact)),
            Some(Condition::Facts(0, Edge::Entry))
        );
    }
}

#[test]
fn true_facts_do_not_excuse_a_wrong_result() {
    let wrong = AHEAD.replace("ret i8 %total", "ret i8 %sum");
    assert_eq!(objection(SUM, &wrong, &in_step(|_| ())), Some(Condition::Refinement(Check::Value)));
}

#[test]
fn true_facts_do_not_excuse_undefined_behaviour_in_a_late_iteration() {
    let late = "%gap = sub i8 %i, 200\n  %unused = udiv i8 1, %gap\n  %behind =";
    let found = objection(SUM, &AHEAD.replace("%behind =", late), &in_step(|_| ()));
    assert_eq!(found, Some(Condition::Refinement(Check::Undefined)));
}

#[test]
fn a_loop_of_the_source_that_outlasts_its_script_is_rejected() {
    for proof in [Proof::default(), scripted(vec![Step::Iterate(3)], Vec::new())] {
        assert_eq!(objection(&idle(), NO_LOOP, &proof), Some(Condition::Coverage(1)));
    }
}

#[test]
fn a_loop_of_the_target_that_nothing_follows_is_rejected() {
    assert_eq!(objection(NO_LOOP, &idle(), &Proof::default()), Some(Condition::Coverage(0)));
}

#[test]
fn a_deleted_loop_needs_a_strict_and_true_measure() {
    let with_measure = |order: Option<Comparison>| {
        let facts = order.map(|order| Fact::Advances(counter(Source), order));
        objection(&idle(), NO_LOOP, &one_phase(None, facts.into_iter().collect()))
    };
    let signed = false;
    assert_eq!(with_measure(Some(Comparison::Less { signed })), None);
    assert_eq!(with_measure(None), Some(Condition::Termination(0)));
    assert_eq!(with_measure(Some(Comparison::AtMost { signed })), Some(Condition::Termination(0)));
    assert_eq!(
        with_measure(Some(Comparison::Greater { signed })),
        Some(Condition::Facts(0, Edge::Back))
    );
}

#[test]
fn a_new_promise_of_progress_needs_a_measure() {
    let promising = AHEAD.replace("%n) {", "%n) mustprogress {");
    assert_eq!(objection(SUM, &promising, &in_step(|_| ())), Some(Condition::Termination(0)));
    let measure = Fact::Advances(counter(Target), Comparison::Less { signed: false });
    assert_eq!(objection(SUM, &promising, &in_step(|it| it.facts.push(measure))), None);
}
