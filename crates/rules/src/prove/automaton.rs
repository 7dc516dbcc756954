//! Decides a formula at every width at once, with a finite automaton that reads all words from their lowest bit.
//!
//! Each class has an input that marks its last bit. Each claim about words is a latch that holds its truth once their
//! class has ended. A claim on which a word depends is guessed at the start and compared with its truth at the end.
//! If no reachable final state makes the formula true, no widths and values do.

use super::formula::{Atom, AtomId, Bit, Bitwise, Claim, Formula, Word};
use crate::types::Class;
use lockstep_term::Meter;
use num_bigint::{BigInt, Sign};
use rustc_hash::{FxHashMap, FxHashSet};

const MOST_INPUTS: usize = 18;
const MOST_GUESSES: usize = 14;
const MOST_LATCHES: usize = 128;
/// A multiple by a longer number would need a latch for each bit, so it is left opaque.
const LONGEST_COEFFICIENT: u64 = 18;

/// False if the formula may have a model, or that is too costly to rule out.
pub(super) fn is_impossible(formula: &Formula, goal: Bit, meter: &Meter) -> bool {
    if goal == Bit::FALSE {
        return true;
    }
    let mut builder = Builder { formula, machine: Machine::default(), made: Made::default() };
    let mut accepts = builder.truth(goal);
    let mut checked = 0;
    while let Some(&(bit, latch)) = builder.made.guesses.get(checked) {
        let truth = builder.truth(bit);
        let end = &mut builder.machine.end;
        let guess = end.gate(Gate::Latch(latch));
        let is_wrong = end.gate(Gate::Xor(guess, truth));
        accepts = end.and_not(accepts, is_wrong);
        checked += 1;
    }
    let Builder { machine, made, .. } = builder;
    let fits = machine.step.inputs.max(machine.end.inputs) <= MOST_INPUTS
        && made.guesses.len() <= MOST_GUESSES
        && machine.next.len() <= MOST_LATCHES;
    if !fits {
        return false;
    }
    let guesses: Vec<usize> = made.guesses.iter().map(|guess| guess.1).collect();
    let ended = made.clocks.values().fold(0, |all, clock| all | 1 << clock.ended_latch);
    machine.never_accepts(&guesses, ended, accepts, meter)
}

type Wire = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Zero,
    Input(usize),
    Latch(usize),
    /// The bit being read has at least this index.
    From(u32),
    Not(Wire),
    And(Wire, Wire),
    Or(Wire, Wire),
    Xor(Wire, Wire),
}

#[derive(Default)]
struct Circuit {
    gates: Vec<Gate>,
    wires: FxHashMap<Gate, Wire>,
    inputs: usize,
}

impl Circuit {
    fn gate(&mut self, gate: Gate) -> Wire {
        *self.wires.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            self.gates.len() - 1
        })
    }

    fn input(&mut self) -> Wire {
        self.inputs += 1;
        self.gate(Gate::Input(self.inputs - 1))
    }

    fn and_not(&mut self, a: Wire, b: Wire) -> Wire {
        let not_b = self.gate(Gate::Not(b));
        self.gate(Gate::And(a, not_b))
    }

    fn choose(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        let (first, second) = (self.gate(Gate::And(condition, a)), self.and_not(b, condition));
        self.gate(Gate::Or(first, second))
    }

    /// The inputs' values are numbered, and each batch has 64 of them, one in each bit of a wire's value.
    fn batches(&self) -> u64 {
        1 << self.inputs.saturating_sub(6)
    }

    fn run(&self, (latches, position): State, batch: u64, values: &mut Vec<u64>) {
        const LANES: [u64; 6] = [
            0xaaaa_aaaa_aaaa_aaaa,
            0xcccc_cccc_cccc_cccc,
            0xf0f0_f0f0_f0f0_f0f0,
            0xff00_ff00_ff00_ff00,
            0xffff_0000_ffff_0000,
            0xffff_ffff_0000_0000,
        ];
        let everywhere = |value: bool| if value { u64::MAX } else { 0 };
        values.clear();
        for gate in &self.gates {
            values.push(match *gate {
                Gate::Zero => 0,
                Gate::Input(index @ ..6) => LANES[index],
                Gate::Input(index) => everywhere(batch >> (index - 6) & 1 == 1),
                Gate::Latch(index) => everywhere(latches >> index & 1 == 1),
                Gate::From(index) => everywhere(position >= index),
                Gate::Not(a) => !values[a],
                Gate::And(a, b) => values[a] & values[b],
                Gate::Or(a, b) => values[a] | values[b],
                Gate::Xor(a, b) => values[a] ^ values[b],
            });
        }
    }
}

/// The latches, and the index of the next bit, up to the last that matters.
type State = (u128, u32);

/// All latches start clear, except that guesses start either way.
#[derive(Default)]
struct Machine {
    /// From the latches and one bit of each word to `next`.
    step: Circuit,
    next: Vec<Wire>,
    /// From the latches at the end, and the opaque claims, to the truth of the formula.
    end: Circuit,
}

impl Machine {
    fn never_accepts(&self, guesses: &[usize], ended: u128, accepts: Wire, meter: &Meter) -> bool {
        let index = |gate: &Gate| if let Gate::From(index) = gate { *index } else { 0 };
        let last_position = self.step.gates.iter().map(index).max().unwrap_or(0);
        let start = |choice: u32| {
            let set = guesses.iter().enumerate().filter(|(index, _)| choice >> index & 1 == 1);
            (set.fold(0, |latches, (_, latch)| latches | 1 << latch), 0)
        };
        let mut pending: std::collections::VecDeque<State> =
            (0..1 << guesses.len()).map(start).collect();
        let mut seen: FxHashSet<State> = pending.iter().copied().collect();
        let mut values = Vec::new();
        while let Some(state) = pending.pop_front() {
            let is_final = state.0 & ended == ended;
            let circuit = if is_final { &self.end } else { &self.step };
            for batch in 0..circuit.batches() {
                let work =
                    2 * circuit.gates.len() + if is_final { 0 } else { 800 + 30 * self.next.len() };
                if meter.spend(work as u64).is_err() {
                    return false;
                }
                circuit.run(state, batch, &mut values);
                if is_final {
                    if values[accepts] != 0 {
                        return false;
                    }
                    continue;
                }
                let mut successors = [0u128; 64];
                for (latch, &wire) in self.next.iter().enumerate() {
                    let mut lanes = values[wire];
                    while lanes != 0 {
                        successors[lanes.trailing_zeros() as usize] |= 1 << latch;
                        lanes &= lanes - 1;
                    }
                }
                for &latches in &successors[..1 << circuit.inputs.min(6)] {
                    let position =
                        if latches & ended == ended { 0 } else { last_position.min(state.1 + 1) };
                    if seen.insert((latches, position)) {
                        pending.push_back((latches, position));
                    }
                }
            }
        }
        true
    }
}

#[derive(Clone, Copy)]
struct Clock {
    ended_latch: usize,
    /// The class has no bit here.
    ended: Wire,
    /// This is the last bit of the class.
    last: Wire,
    /// The class has no bit after this one.
    stops: Wire,
}

#[derive(Default)]
struct Made {
    clocks: FxHashMap<Class, Clock>,
    words: FxHashMap<Word, Wire>,
    products: FxHashMap<Vec<AtomId>, Wire>,
    long_multiples: FxHashMap<(Wire, BigInt), Wire>,
    delayed: FxHashMap<(Wire, Class), Wire>,
    truths: FxHashMap<Bit, Wire>,
    guesses: Vec<(Bit, usize)>,
}

struct Builder<'f> {
    formula: &'f Formula,
    machine: Machine,
    made: Made,
}

impl Builder<'_> {
    fn gate(&mut self, gate: Gate) -> Wire {
        self.machine.step.gate(gate)
    }

    /// A latch, whose next value `next` makes from its present one. It must make no latch itself.
    fn latch(&mut self, next: impl FnOnce(&mut Circuit, Wire) -> Wire) -> (usize, Wire) {
        let index = self.machine.next.len();
        let now = self.gate(Gate::Latch(index));
        let next = next(&mut self.machine.step, now);
        self.machine.next.push(next);
        (index, now)
    }

    /// A latch that is cleared when its class ends, so that it does not tell final states apart.
    fn scratch(&mut self, class: Class, next: impl FnOnce(&mut Circuit, Wire) -> Wire) -> Wire {
        let stops = self.clock(class).stops;
        let (_, now) = self.latch(|circuit, now| {
            let next = next(circuit, now);
            circuit.and_not(next, stops)
        });
        now
    }

    /// A latch that keeps its value once its class has ended.
    fn result(
        &mut self,
        class: Class,
        next: impl FnOnce(&mut Circuit, Wire) -> Wire,
    ) -> (usize, Wire) {
        let ended = self.clock(class).ended;
        self.latch(|circuit, now| {
            let next = next(circuit, now);
            circuit.choose(ended, now, next)
        })
    }

    fn clock(&mut self, class: Class) -> Clock {
        if let Some(&clock) = self.made.clocks.get(&class) {
            return clock;
        }
        let mark = self.machine.step.input();
        let (ended_latch, ended) = self.latch(|circuit, ended| circuit.gate(Gate::Or(ended, mark)));
        let (last, stops) =
            (self.machine.step.and_not(mark, ended), self.gate(Gate::Or(ended, mark)));
        *self.made.clocks.entry(class).or_insert(Clock { ended_latch, ended, last, stops })
    }

    /// A wire of the circuit for the end.
    fn truth(&mut self, bit: Bit) -> Wire {
        if let Some(&wire) = self.made.truths.get(&bit) {
            return wire;
        }
        let formula = self.formula;
        let gate = match *formula.claim(bit) {
            _ if bit.is_negated => Gate::Not(self.truth(!bit)),
            Claim::True => Gate::Not(self.machine.end.gate(Gate::Zero)),
            Claim::And(a, b) => Gate::And(self.truth(a), self.truth(b)),
            Claim::Opaque(..) => {
                let input = self.machine.end.input();
                self.machine.end.gates[input]
            }
            Claim::IsZero(word) => {
                let bits = self.word(word);
                let (any, _) = self
                    .result(formula.class(word), |circuit, any| circuit.gate(Gate::Or(any, bits)));
                Gate::Not(self.machine.end.gate(Gate::Latch(any)))
            }
            Claim::IsNegative(word) => Gate::Latch(self.sign(word).0),
            Claim::Less(a, b) => {
                let (class, a, b) = (formula.class(a), self.word(a), self.word(b));
                let (less, _) = self.result(class, |circuit, less| {
                    let differ = circuit.gate(Gate::Xor(a, b));
                    circuit.choose(differ, b, less)
                });
                Gate::Latch(less)
            }
            Claim::WiderThan(class, bits) => {
                Gate::Latch(self.result(class, |circuit, _| circuit.gate(Gate::From(bits))).0)
            }
            Claim::Narrower(narrow, wide) => {
                let ended = self.clock(narrow).ended;
                Gate::Latch(self.result(wide, |_, _| ended).0)
            }
        };
        let wire = self.machine.end.gate(gate);
        self.made.truths.insert(bit, wire);
        wire
    }

    /// A latch that holds the word's top bit once its class has ended, and is clear until then.
    fn sign(&mut self, word: Word) -> (usize, Wire) {
        let class = self.formula.class(word);
        let (bits, last) = (self.word(word), self.clock(class).last);
        self.result(class, |circuit, _| circuit.gate(Gate::And(bits, last)))
    }

    /// The word's current bit, which means nothing once its class has ended.
    fn word(&mut self, word: Word) -> Wire {
        if let Some(&wire) = self.made.words.get(&word) {
            return wire;
        }
        let polynomial = self.formula.polynomial(word);
        let class = polynomial.class;
        let mut sum = polynomial.terms.get(&Vec::new()).map(|constant| self.constant(constant));
        let terms = || polynomial.terms.iter().filter(|(product, _)| !product.is_empty());
        let with_sign = |sign| terms().filter(move |(_, coefficient)| coefficient.sign() == sign);
        for (product, coefficient) in with_sign(Sign::Plus).chain(with_sign(Sign::Minus)) {
            let subtracts = coefficient.sign() == Sign::Minus;
            let mut shifted = self.product(class, product);
            if coefficient.bits() > LONGEST_COEFFICIENT {
                let known = self.made.long_multiples.entry((shifted, coefficient.clone()));
                let multiple = *known.or_insert_with(|| self.machine.step.input());
                sum = Some(self.add(class, sum, multiple, false));
                continue;
            }
            for index in 0..coefficient.bits() {
                if index > 0 {
                    shifted = self.doubled(class, shifted);
                }
                if coefficient.magnitude().bit(index) {
                    sum = Some(self.add(class, sum, shifted, subtracts));
                }
            }
        }
        let wire = sum.unwrap_or_else(|| self.gate(Gate::Zero));
        self.made.words.insert(word, wire);
        wire
    }

    fn constant(&mut self, value: &BigInt) -> Wire {
        let mut wire = self.gate(Gate::Zero);
        for index in 0..=value.bits() {
            if value.bit(index) != (index > 0 && value.bit(index - 1)) {
                let from_here = self.gate(Gate::From(index as u32));
                wire = self.gate(Gate::Xor(wire, from_here));
            }
        }
        wire
    }

    fn doubled(&mut self, class: Class, bits: Wire) -> Wire {
        if let Some(&wire) = self.made.delayed.get(&(bits, class)) {
            return wire;
        }
        let wire = self.scratch(class, |_, _| bits);
        *self.made.delayed.entry((bits, class)).or_insert(wire)
    }

    fn add(&mut self, class: Class, a: Option<Wire>, b: Wire, subtracts: bool) -> Wire {
        let a = match a {
            None if !subtracts => return b,
            _ => a.unwrap_or_else(|| self.gate(Gate::Zero)),
        };
        let differ = self.gate(Gate::Xor(a, b));
        let carry = self.scratch(class, |circuit, carry| match subtracts {
            true => circuit.choose(differ, b, carry),
            false => circuit.choose(differ, carry, b),
        });
        self.gate(Gate::Xor(differ, carry))
    }

    fn product(&mut self, class: Class, product: &[AtomId]) -> Wire {
        if let Some(&wire) = self.made.products.get(product) {
            return wire;
        }
        let formula = self.formula;
        let wire = match *formula.atom(product[0]) {
            _ if product.len() > 1 => self.machine.step.input(),
            Atom::Opaque(..) => self.machine.step.input(),
            Atom::SignMask => self.clock(class).last,
            Atom::Bitwise(op, a, b) => {
                let gate = match op {
                    Bitwise::And => Gate::And,
                    Bitwise::Or => Gate::Or,
                    Bitwise::Xor => Gate::Xor,
                };
                let gate = gate(self.word(a), self.word(b));
                self.gate(gate)
            }
            Atom::Select(condition, a, b) => {
                let (condition, a, b) = (self.guess(condition), self.word(a), self.word(b));
                self.machine.step.choose(condition, a, b)
            }
            Atom::Resized { word, is_signed } => {
                let (bits, ended) = (self.word(word), self.clock(formula.class(word)).ended);
                let fill = if is_signed { self.sign(word).1 } else { self.gate(Gate::Zero) };
                self.machine.step.choose(ended, fill, bits)
            }
        };
        self.made.products.insert(product.to_vec(), wire);
        wire
    }

    fn guess(&mut self, bit: Bit) -> Wire {
        if let Some(&(_, latch)) = self.made.guesses.iter().find(|guess| guess.0 == bit) {
            return self.gate(Gate::Latch(latch));
        }
        let (latch, wire) = self.latch(|_, held| held);
        self.made.guesses.push((bit, latch));
        wire
    }
}
