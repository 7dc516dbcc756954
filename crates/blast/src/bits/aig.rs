//! A structurally hashed and-inverter graph. It also has exclusive-or, choice and majority gates, because each of
//! those has a smaller and stronger encoding as clauses than its expansion.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A node, perhaps negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of(node: usize) -> Lit {
        Lit((node as u32) << 1)
    }

    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.node() == 0
    }

    pub fn negate_if(self, condition: bool) -> Lit {
        Lit(self.0 ^ u32::from(condition))
    }

    /// What to exclusive-or with the node's simulated word to get this literal's.
    pub fn polarity(self) -> u64 {
        u64::from(self.0 & 1).wrapping_neg()
    }

    /// The literal's 64 simulated values, given those of each node.
    pub fn word(self, words: &[u64]) -> u64 {
        words[self.node()] ^ self.polarity()
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self.negate_if(true)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Input,
    And,
    Xor,
    /// If the first operand then the second, else the third.
    Mux,
    Majority,
}

/// Operands that the kind does not use are false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gate {
    pub kind: Kind,
    pub operands: [Lit; 3],
}

impl Kind {
    #[inline(always)]
    pub fn eval(self, [a, b, c]: [u64; 3]) -> u64 {
        match self {
            Kind::Input => 0,
            Kind::And => a & b,
            Kind::Xor => a ^ b,
            Kind::Mux => a & b | !a & c,
            Kind::Majority => a & b | c & (a | b),
        }
    }
}

#[derive(Clone, Copy)]
pub struct FullAdder {
    pub operands: [Lit; 3],
    pub sum: Lit,
    pub carry: Lit,
}

/// A value for every node.
pub struct Assignment(Vec<u64>);

impl Assignment {
    pub fn get(&self, lit: Lit) -> bool {
        lit.word(&self.0) & 1 == 1
    }
}

/// Node 0 is false, and operands come before the gates that use them.
pub struct Aig {
    gates: Vec<Gate>,
    by_gate: FxHashMap<Gate, Lit>,
    /// For each node an equivalent literal to use in its place, or the node itself.
    replacements: Vec<Lit>,
    /// How many gates use each node, up to 255.
    users: Vec<u8>,
    adders: FxHashMap<usize, FullAdder>,
}

impl Default for Aig {
    fn default() -> Aig {
        let mut aig = Aig {
            gates: Vec::new(),
            by_gate: FxHashMap::default(),
            replacements: Vec::new(),
            users: Vec::new(),
            adders: FxHashMap::default(),
        };
        aig.input();
        aig
    }
}

impl Aig {
    pub fn len(&self) -> usize {
        self.gates.len()
    }

    pub fn gate(&self, node: usize) -> Gate {
        self.gates[node]
    }

    pub fn is_shared(&self, node: usize) -> bool {
        self.users[node] > 1
    }

    pub fn input(&mut self) -> Lit {
        self.push(Gate { kind: Kind::Input, operands: [Lit::FALSE; 3] })
    }

    fn push(&mut self, gate: Gate) -> Lit {
        let lit = Lit::of(self.gates.len());
        self.gates.push(gate);
        self.replacements.push(lit);
        self.users.push(0);
        for operand in gate.operands {
            self.users[operand.node()] = self.users[operand.node()].saturating_add(1);
        }
        lit
    }

    fn intern(&mut self, kind: Kind, operands: [Lit; 3]) -> Lit {
        let (gate, next) = (Gate { kind, operands }, Lit::of(self.gates.len()));
        let lit = *self.by_gate.entry(gate).or_insert(next);
        if lit == next { self.push(gate) } else { self.resolve(lit) }
    }

    /// Records a proved equivalence: from now on `new` is used wherever `old` would be.
    pub fn replace(&mut self, old: Lit, new: Lit) {
        let (old, new) = (self.resolve(old), self.resolve(new));
        if old.node() != new.node() {
            self.replacements[old.node()] = new.negate_if(old.is_negated());
        }
    }

    pub fn resolve(&self, mut lit: Lit) -> Lit {
        while self.replacements[lit.node()].node() != lit.node() {
            lit = self.replacements[lit.node()].negate_if(lit.is_negated());
        }
        lit
    }

    /// Builds the node's gate again from the replacements of its operands.
    pub fn rebuild(&mut self, node: usize) -> Lit {
        let Gate { kind, operands: [a, b, c] } = self.gates[node];
        match kind {
            Kind::Input => Lit::of(node),
            Kind::And => self.and(a, b),
            Kind::Xor => self.xor(a, b),
            Kind::Mux => self.mux(a, b, c),
            Kind::Majority => self.majority(a, b, c),
        }
    }

    fn sorted<const N: usize>(&self, lits: [Lit; N]) -> [Lit; N] {
        let mut lits = lits.map(|lit| self.resolve(lit));
        lits.sort_unstable();
        lits
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let [a, b] = self.sorted([a, b]);
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        }
        if a == Lit::TRUE || a == b {
            return b;
        }
        if let Gate { kind: Kind::And, operands: [x, y, _] } = self.gates[b.node()] {
            // !x & (x & y) => false, and !x & !(x & y) => !x
            if a == !x || a == !y {
                return if b.is_negated() { a } else { Lit::FALSE };
            }
            // x & (x & y) => x & y
            if (a == x || a == y) && !b.is_negated() {
                return b;
            }
        }
        self.intern(Kind::And, [a, b, Lit::FALSE])
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let [a, b] = self.sorted([a, b]);
        let negated = a.is_negated() != b.is_negated();
        let (a, b) = (Lit::of(a.node()), Lit::of(b.node()));
        let plain = match self.gates[b.node()] {
            _ if a == b => Lit::FALSE,
            _ if a == Lit::FALSE => b,
            // x ^ (x ^ y) => y
            Gate { kind: Kind::Xor, operands: [x, y, _] } if a == x || a == y => {
                self.resolve(if a == x { y } else { x })
            }
            _ => self.intern(Kind::Xor, [a, b, Lit::FALSE]),
        };
        plain.negate_if(negated)
    }

    pub fn mux(&mut self, condition: Lit, a: Lit, b: Lit) -> Lit {
        let [condition, a, b] = [condition, a, b].map(|lit| self.resolve(lit));
        let (condition, a, b) =
            if condition.is_negated() { (!condition, b, a) } else { (condition, a, b) };
        match () {
            _ if condition == Lit::FALSE || a == b => b,
            _ if a == Lit::TRUE || a == condition => self.or(condition, b),
            _ if a == Lit::FALSE || a == !condition => self.and(!condition, b),
            _ if b == Lit::FALSE || b == condition => self.and(condition, a),
            _ if b == Lit::TRUE || b == !condition => self.or(!condition, a),
            _ if a == !b => self.xor(condition, b),
            _ => {
                let flip = a.is_negated();
                self.intern(Kind::Mux, [condition, a.negate_if(flip), b.negate_if(flip)])
                    .negate_if(flip)
            }
        }
    }

    pub fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        let [a, b, c] = self.sorted([a, b, c]);
        match () {
            _ if a == b || b == c => b,
            _ if a == !b => c,
            _ if b == !c => a,
            _ if a == Lit::FALSE => self.and(b, c),
            _ if a == Lit::TRUE => self.or(b, c),
            _ => {
                let flip = a.is_negated();
                self.intern(Kind::Majority, [a, b, c].map(|lit| lit.negate_if(flip)))
                    .negate_if(flip)
            }
        }
    }

    pub fn adder(&self, node: usize) -> Option<&FullAdder> {
        self.adders.get(&node)
    }

    pub fn full_adder(&mut self, a: Lit, b: Lit, c: Lit) -> (Lit, Lit) {
        let half = self.xor(a, b);
        let (sum, carry) = (self.xor(half, c), self.majority(a, b, c));
        if self.gates[carry.node()].kind == Kind::Majority {
            let adder = FullAdder { operands: [a, b, c], sum, carry };
            self.adders.extend([(sum.node(), adder), (carry.node(), adder)]);
        }
        (sum, carry)
    }

    /// The nodes that the roots depend on, in order and without node 0.
    pub fn cone(&self, roots: &[Lit]) -> Vec<usize> {
        let mut needed = vec![false; self.len()];
        roots.iter().for_each(|root| needed[root.node()] = true);
        for node in (1..self.len()).rev() {
            if needed[node] {
                self.gates[node].operands.iter().for_each(|operand| needed[operand.node()] = true);
            }
        }
        (1..self.len()).filter(|&node| needed[node]).collect()
    }

    /// Computes the word of each listed gate from the words of the inputs.
    pub fn simulate(&self, nodes: impl IntoIterator<Item = usize>, words: &mut [u64]) {
        for node in nodes {
            let Gate { kind, operands } = self.gates[node];
            if kind != Kind::Input {
                words[node] = kind.eval(operands.map(|operand| operand.word(words)));
            }
        }
    }

    /// The values of all nodes when those of the inputs are given.
    pub fn assignment(&self, input: impl Fn(usize) -> bool) -> Assignment {
        let is_set = |node: usize| node > 0 && self.gates[node].kind == Kind::Input && input(node);
        let mut words: Vec<u64> = (0..self.len()).map(|node| is_set(node).into()).collect();
        self.simulate(1..self.len(), &mut words);
        Assignment(words)
    }
}
