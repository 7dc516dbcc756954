//! Symbolic execution from one cut point to the next ones, merging paths as they meet.

use std::collections::BTreeMap;

use lockstep_ir::BinaryOp;
use lockstep_term::Term;
use rustc_hash::FxHashMap;

use super::word::Word;
use super::{Call, Callee, Ending, Exit, FAULTED, HALTED, Place, RETURNED, Segment, Step};
use crate::arena::{Arena, Domain};
use crate::program::{
    ADDRESS_LIMIT, Action, Effect, End, HEAP, Kind, LOCALS, Operand, Operation, Procedure,
    Programs, Reg, WORLD,
};

#[derive(Clone)]
struct Path {
    guard: Term,
    registers: FxHashMap<Reg, Word>,
}

pub(super) struct Encoder<'a> {
    pub t: &'a Arena,
    pub programs: &'a Programs,
    pub procedure: &'a Procedure,
    side: usize,
    endings: &'a [Ending],
    ending: Ending,
    path: Path,
    /// The paths that have reached each block.
    waiting: BTreeMap<usize, Path>,
    fresh: Vec<Term>,
    step: Step,
}

pub(super) fn encode(
    t: &Arena,
    programs: &Programs,
    side: usize,
    endings: &[Ending],
    index: usize,
    cut: usize,
) -> Segment {
    let procedure = &programs.sides[side][index];
    let mut encoder = Encoder {
        t,
        programs,
        procedure,
        side,
        endings,
        ending: endings[index],
        path: Path { guard: Term::TRUE, registers: FxHashMap::default() },
        waiting: BTreeMap::new(),
        fresh: Vec::new(),
        step: Step { exits: Vec::new(), assumed: Term::TRUE, calls: Vec::new() },
    };
    let state = procedure.state(cut).iter().map(|&register| encoder.havoc(register)).collect();
    encoder.fresh.clear();
    encoder.waiting.insert(procedure.cuts[cut].block, encoder.path.clone());
    for &block in &procedure.order {
        if let Some(path) = encoder.waiting.remove(&block) {
            encoder.path = path;
            procedure.blocks[block].actions.iter().for_each(|(action, _)| encoder.act(action));
            encoder.leave(procedure.blocks[block].end);
        }
    }
    Segment { state, fresh: encoder.fresh, step: encoder.step }
}

impl Encoder<'_> {
    pub fn domain(&self, register: Reg) -> Domain {
        Domain::of(self.procedure.registers[register].kind, self.programs.heap_cell.unwrap_or(1))
    }

    /// Gives a register a new variable.
    pub fn havoc(&mut self, register: Reg) -> Term {
        let described = &self.procedure.registers[register];
        let name =
            described.name.clone().unwrap_or_else(|| format!("line{}.{register}", described.line));
        let variable = self.t.variable(format!("{name}${}", self.side + 1), self.domain(register));
        self.fresh.push(variable);
        self.set_term(register, variable);
        variable
    }

    pub fn get(&self, operand: Operand) -> Word {
        match operand {
            Operand::Reg(register) => self.path.registers[&register].clone(),
            Operand::Const(kind, value) => Word::constant(self.t, kind.number(value)),
        }
    }

    /// The value in the form that a state variable of this kind has.
    fn term(&self, operand: Operand, kind: Kind) -> Term {
        self.get(operand).as_kind(self.t, kind).term
    }

    pub fn register(&self, register: Reg) -> Term {
        self.term(Operand::Reg(register), self.procedure.registers[register].kind)
    }

    pub fn set(&mut self, register: Reg, word: Word) {
        self.path.registers.insert(register, word);
    }

    pub fn set_term(&mut self, register: Reg, term: Term) {
        self.set(register, Word::within(self.t, term, self.domain(register)));
    }

    pub fn assume(&mut self, fact: Term) {
        self.step.assumed = self.t.and(self.step.assumed, self.t.implies(self.path.guard, fact));
    }

    /// The word, assumed to lie in a range.
    pub fn assume_between(&mut self, word: Word, low: i128, high: i128) -> Word {
        if word.fits(low, high) {
            return word;
        }
        self.assume(self.t.between(word.term, low, high));
        let clamp = |bound: num_bigint::BigInt| bound.clamp(low.into(), high.into());
        Word::new(self.t, word.term, clamp(word.low), clamp(word.high))
    }

    /// Behaviour is undefined unless this holds.
    pub fn require(&mut self, condition: Term) {
        let t = self.t;
        if self.side == 1 {
            let guard = t.and(self.path.guard, t.not(condition));
            self.step.add_exit(t, Exit { to: Place::Fault, guard, values: Vec::new() });
        }
        self.path.guard = t.and(self.path.guard, condition);
    }

    fn is_nonzero(&self, operand: Operand) -> Term {
        self.get(operand).is_nonzero(self.t, self.procedure.kind(operand).bits())
    }

    fn act(&mut self, action: &Action) {
        match action {
            Action::Assign { to, operation, operands } => {
                let register = &self.procedure.registers[*to];
                let word = self.compute(register.kind, *operation, operands);
                self.set(
                    *to,
                    if register.name.is_some() {
                        word.as_kind(self.t, register.kind)
                    } else {
                        word
                    },
                );
            }
            Action::Load { to, access } => self.load(*to, access),
            Action::Store { value, access } => self.store(*value, access),
            Action::Require(operand, _) => self.require(self.is_nonzero(*operand)),
            Action::Reset { local, zeroed } => self.reset(*local, *zeroed),
            Action::Call { to, procedure, arguments } => self.call(*to, *procedure, arguments),
            Action::External { to, external, arguments } => {
                self.external(*to, *external, arguments)
            }
            Action::Mark(_) => {}
        }
    }

    fn compute(&mut self, kind: Kind, operation: Operation, operands: &[Operand]) -> Word {
        let t = self.t;
        let words: Vec<Word> = operands.iter().map(|&operand| self.get(operand)).collect();
        let widths: Vec<u32> =
            operands.iter().map(|&operand| self.procedure.kind(operand).bits()).collect();
        let (a, b, bits) = (&words[0], &words[words.len() - 1], widths[0]);
        match operation {
            Operation::Copy if kind.bits() > bits => a.read(t, bits, false),
            Operation::Copy => a.clone(),
            Operation::SignExtend => a.read(t, bits, true),
            Operation::Binary(op) => a.binary(t, op, b, bits),
            Operation::Exact(op) => {
                let (a, b) = (a.read(t, bits, true), b.read(t, bits, true));
                let exact = match op {
                    BinaryOp::Add => a.add(t, &b),
                    BinaryOp::Sub => a.sub(t, &b),
                    _ => a.mul(t, &b),
                };
                let Domain { low, high, .. } = Domain::integer(bits, true);
                if self.side == 1 && self.programs.checks_overflow && !exact.fits(low, high) {
                    self.require(t.between(exact.term, low, high));
                }
                self.assume_between(exact, low, high)
            }
            Operation::Compare(predicate) => Word::from_truth(t, a.compare(t, predicate, b, bits)),
            Operation::Select => Word::select(t, a.is_nonzero(t, bits), &words[1], b),
            Operation::Offset(scale) => {
                let moved = a.add(t, &b.read(t, widths[1], true).mul(t, &Word::constant(t, scale)));
                // Null is no object, so arithmetic neither leaves nor reaches it.
                self.assume(t.eq(a.is_nonzero(t, 64), t.ne(moved.term, t.int(0))));
                self.assume_between(moved, (a.low > 0.into()).into(), i128::from(ADDRESS_LIMIT) - 1)
            }
            Operation::Distance => a.sub(t, b),
            Operation::Bitwise(bitwise) => {
                Word::from_bits(t, bitwise.apply(t, t.int_to_bv(a.term, bits)))
            }
        }
    }

    fn call(&mut self, to: Option<Reg>, index: usize, arguments: &[Operand]) {
        let (t, callee) = (self.t, &self.programs.sides[self.side][index]);
        let input = |register: &Reg| match callee
            .parameters
            .iter()
            .position(|parameter| parameter == register)
        {
            Some(position) => self.term(arguments[position], callee.registers[*register].kind),
            None => self.register(*register),
        };
        let inputs = callee.state(0).iter().map(input).collect();
        let outputs: Vec<Term> =
            self.endings[index].list().into_iter().map(|each| t.twin(each)).collect();
        let ending = self.endings[index].with(&outputs);
        self.fresh.extend(&outputs);
        self.step.calls.push(Call {
            guard: self.path.guard,
            callee: Callee::Procedure(index),
            inputs,
            outputs,
        });
        for (register, output) in [
            (to, ending.result),
            (self.programs.writes_heap(self.side).then_some(HEAP), ending.heap),
            (Some(WORLD), ending.world),
        ] {
            if let (Some(register), Some(output)) = (register, output) {
                self.set(register, Word::within(t, output, t.domain(output)));
            }
        }
        if let Some(status) = ending.status {
            self.require(t.ne(status, t.int(FAULTED)));
            let halted = t.eq(status, t.int(HALTED));
            self.finish(t.and(self.path.guard, halted), HALTED, None);
            self.path.guard = t.and(self.path.guard, t.not(halted));
        }
    }

    fn external(&mut self, to: Option<Reg>, index: usize, arguments: &[Operand]) {
        let external = &self.programs.externals[index];
        let has_heap = self.programs.heap_cell.is_some() && external.effect == Effect::Anything;
        let seen = [Some(WORLD), has_heap.then_some(HEAP)];
        let arguments =
            arguments.iter().zip(&external.parameters).map(|(&each, &kind)| self.term(each, kind));
        let inputs = seen
            .into_iter()
            .flatten()
            .map(|register| self.register(register))
            .chain(arguments)
            .collect();
        let changed = [Some(WORLD), has_heap.then_some(HEAP), to];
        let outputs = changed.into_iter().flatten().map(|register| self.havoc(register)).collect();
        self.step.calls.push(Call {
            guard: self.path.guard,
            callee: Callee::External(index),
            inputs,
            outputs,
        });
        if let Some(to) = to.filter(|_| external.result == Some(Kind::Pointer)) {
            self.assume_between(self.get(Operand::Reg(to)), 0, i128::from(LOCALS) - 1);
        }
    }

    fn finish(&mut self, guard: Term, status: i128, value: Option<Operand>) {
        let t = self.t;
        let ending = Ending {
            status: self.ending.status.map(|_| t.int(status)),
            result: self
                .procedure
                .result
                .map(|kind| value.map_or(t.int(0), |value| self.term(value, kind))),
            heap: self.ending.heap.map(|_| self.register(HEAP)),
            world: self.ending.world.map(|_| self.register(WORLD)),
        };
        self.step.add_exit(t, Exit { to: Place::End, guard, values: ending.list() });
    }

    fn leave(&mut self, end: End) {
        let (t, guard) = (self.t, self.path.guard);
        match end {
            End::Jump(target) => self.go(guard, target),
            End::Branch(condition, if_true, if_false) => {
                let taken = self.is_nonzero(condition);
                self.go(t.and(guard, taken), if_true);
                self.go(t.and(guard, t.not(taken)), if_false);
            }
            End::Return(value) => self.finish(guard, RETURNED, value),
            End::Halt => self.finish(guard, HALTED, None),
        }
    }

    fn go(&mut self, guard: Term, block: usize) {
        let (t, live) = (self.t, &self.procedure.live[block]);
        if guard == Term::FALSE {
            return;
        }
        if let Some(cut) = self.procedure.cuts.iter().position(|cut| cut.block == block) {
            let values = live.iter().map(|&register| self.register(register)).collect();
            return self.step.add_exit(t, Exit { to: Place::Cut(cut), guard, values });
        }
        let registers = live.iter().map(|&register| (register, self.get(Operand::Reg(register))));
        let mut path = Path { guard, registers: registers.collect() };
        if let Some(other) = self.waiting.remove(&block) {
            // What both paths share says nothing about which was taken.
            let theirs = t.conjuncts(other.guard);
            let (shared, own): (Vec<Term>, Vec<Term>) =
                t.conjuncts(guard).into_iter().partition(|each| theirs.contains(each));
            let (own, their_own) = (
                t.and_all(own),
                t.and_all(theirs.iter().copied().filter(|each| !shared.contains(each))),
            );
            for register in live {
                let merged =
                    Word::select(t, own, &path.registers[register], &other.registers[register]);
                path.registers.insert(*register, merged);
            }
            path.guard = t.and(t.and_all(shared), t.or(own, their_own));
        }
        self.waiting.insert(block, path);
    }
}
