//! Gates as clauses in an incremental SAT solver. Only this file knows which library that is.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, lbool};
use lockstep_term::{Meter, Unknown};
use smallvec::SmallVec;

use super::aig::{Aig, FullAdder, Gate, Kind, Lit};
use crate::Outcome;

const TICKS_PER_CLAUSE: u64 = 80;
const TICKS_PER_DECISION: u64 = 60;
const TICKS_PER_CONFLICT: u64 = 2000;
const TICKS_PER_PROPAGATION: u64 = 50;
const TICKS_PER_THEORY_STEP: u64 = 60;
/// Learnt clauses of this total length take about 400 MiB.
const MOST_LEARNT_LITERALS: usize = 80_000_000;

/// Gives some literals a meaning. Its methods give literals that cannot all hold, if they find any.
pub trait Theory {
    fn assume(&mut self, lit: Lit) -> Option<Vec<Lit>>;
    fn check(&mut self) -> Option<Vec<Lit>>;
    /// A mark to which the assumptions can be taken back.
    fn mark(&self) -> usize;
    fn undo(&mut self, mark: usize);
    /// The steps that it has taken since it was last asked.
    fn take_work(&mut self) -> u64;
}

/// Keeps a theory in step with the library's search.
struct Follower<'f> {
    theory: &'f mut dyn Theory,
    variables: &'f [Option<batsat::Lit>],
    nodes: &'f [usize],
    meter: &'f Meter<'f>,
    /// How much of the library's trail the theory has.
    assumed: &'f mut usize,
    /// That and the theory's mark, at the start of each level.
    levels: Vec<(usize, usize)>,
}

impl batsat::Theory for Follower<'_> {
    fn partial_check(&mut self, search: &mut batsat::TheoryArg) {
        let mut conflict = None;
        while conflict.is_none()
            && let Some(lit) = search.model().get(*self.assumed)
        {
            conflict = self
                .theory
                .assume(Lit::of(self.nodes[lit.var().idx() as usize]).negate_if(!lit.sign()));
            *self.assumed += 1;
        }
        if let Some(lits) = conflict.or_else(|| self.theory.check()) {
            let negated = |lit: &Lit| {
                self.variables[lit.node()].map(|it| if lit.is_negated() { it } else { !it })
            };
            let clause: Vec<_> =
                lits.iter().filter(|lit| !lit.is_constant()).filter_map(negated).collect();
            search.raise_conflict(&clause, false);
        }
        // The search stops by itself once the meter has run out.
        let _ = self.meter.spend((3 + self.theory.take_work()) * TICKS_PER_THEORY_STEP);
    }

    fn final_check(&mut self, search: &mut batsat::TheoryArg) {
        self.partial_check(search);
    }

    fn create_level(&mut self) {
        self.levels.push((*self.assumed, self.theory.mark()));
    }

    fn pop_levels(&mut self, count: usize) {
        if let Some((assumed, mark)) = self.levels.drain(self.levels.len() - count..).next() {
            *self.assumed = assumed;
            self.theory.undo(mark);
        }
    }

    fn n_levels(&self) -> usize {
        self.levels.len()
    }

    fn explain_propagation(&mut self, _: batsat::Lit) -> &[batsat::Lit] {
        unreachable!("the theory propagates nothing")
    }
}

/// Tells the library when to stop.
struct Watch<'a> {
    meter: &'a Meter<'a>,
    conflicts_left: u64,
    literals: usize,
    unpaid: Cell<u64>,
}

impl Callbacks for Watch<'_> {
    fn on_new_clause(&mut self, clause: &[batsat::Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.conflicts_left = self.conflicts_left.saturating_sub(1);
            self.literals += clause.len();
            *self.unpaid.get_mut() += TICKS_PER_CONFLICT;
        }
    }

    fn on_delete_clause(&mut self, clause: &[batsat::Lit]) {
        self.literals = self.literals.saturating_sub(clause.len());
    }

    fn stop(&self) -> bool {
        self.meter.spend(self.unpaid.take() + TICKS_PER_DECISION).is_err()
            || self.conflicts_left == 0
            || self.literals > MOST_LEARNT_LITERALS
    }
}

pub struct Sat<'a> {
    solver: batsat::Solver<Watch<'a>>,
    /// The variable of each node that has one.
    variables: Vec<Option<batsat::Lit>>,
    /// The node of each variable.
    nodes: Vec<usize>,
    /// How many of the literals that are fixed for good a theory has been given.
    assumed: usize,
    clause: Vec<batsat::Lit>,
    meter: &'a Meter<'a>,
}

impl<'a> Sat<'a> {
    pub fn new(meter: &'a Meter<'a>) -> Sat<'a> {
        let watch = Watch { meter, conflicts_left: 0, literals: 0, unpaid: Cell::new(0) };
        let options = SolverOpts { var_decay: 0.85, min_learnts_lim: 500, ..SolverOpts::default() };
        Sat {
            solver: batsat::Solver::new(options, watch),
            variables: Vec::new(),
            nodes: Vec::new(),
            assumed: 0,
            clause: Vec::new(),
            meter,
        }
    }

    /// Requires the literal to be true from now on. Conjunctions and disjunctions at the top need no variable.
    pub fn assert(&mut self, aig: &Aig, root: Lit) -> Result<(), Unknown> {
        self.variables.resize(aig.len(), None);
        for part in self.conjuncts(aig, root) {
            let clause: SmallVec<[Lit; 8]> =
                self.conjuncts(aig, !part).into_iter().map(|lit| !lit).collect();
            clause.iter().try_for_each(|&lit| self.encode(aig, lit))?;
            self.add(clause);
        }
        Ok(())
    }

    /// Requires one of the literals to be true from now on.
    pub fn assert_either(&mut self, aig: &Aig, clause: [Lit; 2]) -> Result<(), Unknown> {
        clause.iter().try_for_each(|&lit| self.encode(aig, lit))?;
        self.add(clause);
        Ok(())
    }

    /// Looks for values that the theory accepts, which must be the same at each call.
    pub fn solve_in(
        &mut self,
        theory: &mut dyn Theory,
        conflicts: u64,
    ) -> Result<Outcome<()>, Unknown> {
        self.solver.cb_mut().conflicts_left = conflicts;
        let before = self.solver.num_propagations();
        let Sat { solver, variables, nodes, assumed, meter, .. } = self;
        let answer = solver.solve_limited_th(
            &mut Follower { theory, variables, nodes, meter, assumed, levels: Vec::new() },
            &[],
        );
        self.outcome(answer, before)
    }

    /// Looks for values that make the assumptions true, and stops after so many conflicts.
    pub fn solve(
        &mut self,
        aig: &Aig,
        assumptions: &[Lit],
        conflicts: u64,
    ) -> Result<Outcome<()>, Unknown> {
        assumptions.iter().try_for_each(|&lit| self.encode(aig, lit))?;
        let assumptions: SmallVec<[batsat::Lit; 2]> =
            assumptions.iter().map(|&lit| self.literal(lit)).collect();
        self.solver.cb_mut().conflicts_left = conflicts;
        let before = self.solver.num_propagations();
        let answer = self.solver.solve_limited(&assumptions);
        self.outcome(answer, before)
    }

    /// `before` is the number of propagations when the search began.
    fn outcome(&self, answer: lbool, before: u64) -> Result<Outcome<()>, Unknown> {
        if answer == lbool::FALSE {
            return Ok(Outcome::Impossible);
        }
        self.meter.spend((self.solver.num_propagations() - before) * TICKS_PER_PROPAGATION)?;
        if self.solver.cb().literals > MOST_LEARNT_LITERALS {
            return Err(Unknown::Memory);
        }
        Ok(if answer == lbool::TRUE { Outcome::Found(()) } else { Outcome::Open })
    }

    /// The node's value in the last solution, if it took part.
    pub fn value(&self, node: usize) -> Option<bool> {
        self.variables.get(node)?.map(|variable| self.solver.value_lit(variable) == lbool::TRUE)
    }

    fn literal(&self, lit: Lit) -> batsat::Lit {
        let variable = self.variables[lit.node()].expect("a node is encoded before it is used");
        if lit.is_negated() { !variable } else { variable }
    }

    fn add(&mut self, lits: impl IntoIterator<Item = Lit>) {
        let mut clause = std::mem::take(&mut self.clause);
        clause.clear();
        clause.extend(lits.into_iter().map(|lit| self.literal(lit)));
        self.solver.add_clause_reuse(&mut clause);
        self.clause = clause;
    }

    /// The leaves of the tree of conjunctions under `root` that nothing else uses.
    fn conjuncts(&self, aig: &Aig, root: Lit) -> SmallVec<[Lit; 8]> {
        let (mut leaves, mut stack) = (SmallVec::new(), SmallVec::<[Lit; 8]>::from_slice(&[root]));
        while let Some(lit) = stack.pop() {
            let Gate { kind, operands } = aig.gate(lit.node());
            let private =
                self.variables[lit.node()].is_none() && (lit == root || !aig.is_shared(lit.node()));
            if kind == Kind::And && !lit.is_negated() && private {
                stack.extend_from_slice(&operands[..2])
            } else {
                leaves.push(lit)
            }
        }
        leaves
    }

    fn encode(&mut self, aig: &Aig, root: Lit) -> Result<(), Unknown> {
        self.variables.resize(aig.len(), None);
        let mut stack: SmallVec<[usize; 32]> = SmallVec::from_slice(&[root.node()]);
        while let Some(&node) = stack.last() {
            if self.variables[node].is_some() {
                stack.pop();
                continue;
            }
            let (Gate { kind, operands }, out) = (aig.gate(node), Lit::of(node));
            let operands = match kind {
                Kind::Input => SmallVec::new(),
                Kind::And => self.conjuncts(aig, out),
                Kind::Xor => SmallVec::from_slice(&operands[..2]),
                Kind::Mux | Kind::Majority => SmallVec::from_slice(&operands),
            };
            let height = stack.len();
            stack.extend(
                operands
                    .iter()
                    .map(|lit| lit.node())
                    .filter(|&node| self.variables[node].is_none()),
            );
            if stack.len() == height {
                self.variables[node] = Some(batsat::Lit::new(self.solver.new_var_default(), true));
                self.nodes.push(node);
                self.define(out, kind, &operands);
                self.link_adder(aig, node);
                self.meter.spend(2 * operands.len() as u64 * TICKS_PER_CLAUSE)?;
            }
        }
        Ok(())
    }

    /// Once both outputs of a full adder are here: if they agree, so do its operands.
    fn link_adder(&mut self, aig: &Aig, node: usize) {
        let Some(&FullAdder { operands, sum, carry }) = aig.adder(node) else { return };
        if operands.iter().chain(&[sum, carry]).all(|lit| self.variables[lit.node()].is_some()) {
            for operand in operands {
                [[!sum, !carry, operand], [sum, carry, !operand]]
                    .into_iter()
                    .for_each(|it| self.add(it));
            }
        }
    }

    fn define(&mut self, out: Lit, kind: Kind, operands: &[Lit]) {
        match (kind, operands) {
            (Kind::And, _) => {
                operands.iter().for_each(|&operand| self.add([!out, operand]));
                self.add(operands.iter().map(|&operand| !operand).chain([out]));
            }
            (Kind::Xor, &[a, b]) => {
                [[!a, !b, !out], [a, b, !out], [a, !b, out], [!a, b, out]]
                    .into_iter()
                    .for_each(|it| self.add(it));
            }
            (Kind::Mux, &[c, a, b]) => {
                for (a, b, out) in [(a, b, out), (!a, !b, !out)] {
                    [[!c, !a, out], [c, !b, out], [!a, !b, out]]
                        .into_iter()
                        .for_each(|it| self.add(it));
                }
            }
            (Kind::Majority, &[a, b, c]) => {
                for (x, y) in [(a, b), (a, c), (b, c)] {
                    [[!x, !y, out], [x, y, !out]].into_iter().for_each(|it| self.add(it));
                }
            }
            _ if out == Lit::FALSE => self.add([Lit::TRUE]),
            _ => {}
        }
    }
}
