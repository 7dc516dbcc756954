//! The arena that owns all terms.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::rewrite::{Groupings, NormalForms};
use crate::{Args, Bounds, Bv, Node, Op, Sort, Value};

/// A handle to a term in one [`Terms`]. Operands compare less than the terms that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    /// The position in the arena, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A handle to an uninterpreted function in one [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Function(u32);

impl Function {
    /// The position in the arena, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The name and sorts of an uninterpreted function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Sort>,
    pub result: Sort,
}

/// An arena of terms in which equal structure is one handle. Builders simplify as they go, take `&self` so that
/// calls nest, and panic on operands of the wrong sort.
#[derive(Clone)]
pub struct Terms {
    store: RefCell<Store>,
    pub(crate) normal_forms: RefCell<NormalForms>,
    pub(crate) groupings: RefCell<Groupings>,
    /// How much deeper rules may call rules. This bounds the stack.
    rewrite_depth: Cell<u32>,
}

const REWRITE_DEPTH: u32 = 40;

#[derive(Clone, Default)]
struct Store {
    entries: Vec<Entry>,
    /// Apart from the entries, so that walks touch less memory.
    bounds: Vec<Option<Bounds>>,
    /// What building each node gave: the node itself, or what it was rewritten to.
    by_node: FxHashMap<Node, Term>,
    constants: Vec<Value>,
    by_constant: FxHashMap<Value, Term>,
    names: Vec<String>,
    functions: Vec<Signature>,
}

#[derive(Clone)]
struct Entry {
    node: Node,
    sort: Sort,
    /// The term for the negation, once that has been built.
    negation: Option<Term>,
}

impl Store {
    fn push(&mut self, node: Node, sort: Sort, bounds: Option<Bounds>) -> Term {
        self.entries.push(Entry { node, sort, negation: None });
        self.bounds.push(bounds);
        Term(self.entries.len() as u32 - 1)
    }
}

impl Default for Terms {
    fn default() -> Terms {
        Terms::new()
    }
}

impl Terms {
    pub fn new() -> Terms {
        Terms::with_rewrite_depth(REWRITE_DEPTH)
    }

    /// An arena that does little but fold operators on literals, against which the rewriting can be tested.
    pub fn without_rewriting() -> Terms {
        Terms::with_rewrite_depth(0)
    }

    fn with_rewrite_depth(depth: u32) -> Terms {
        let terms = Terms {
            store: RefCell::default(),
            normal_forms: RefCell::default(),
            groupings: RefCell::default(),
            rewrite_depth: depth.into(),
        };
        terms.value(&Value::Bool(false));
        terms.value(&Value::Bool(true));
        terms
    }

    /// The number of terms built so far, `true` and `false` included.
    #[expect(clippy::len_without_is_empty, reason = "an arena is never empty")]
    pub fn len(&self) -> usize {
        self.store.borrow().entries.len()
    }

    /// A fresh variable. The name is only a label: two calls give two variables.
    pub fn var(&self, name: impl Into<String>, sort: Sort) -> Term {
        assert_ne!(sort, Sort::BitVec(0), "a bit-vector has at least one bit");
        let mut store = self.store.borrow_mut();
        let op = Op::Var(store.names.len() as u32);
        store.names.push(name.into());
        let bounds =
            if let Sort::BitVec(width @ ..=128) = sort { Some(Bounds::any(width)) } else { None };
        store.push(Node { op, args: Args::new() }, sort, bounds)
    }

    /// A fresh uninterpreted function.
    pub fn function(&self, name: impl Into<String>, parameters: &[Sort], result: Sort) -> Function {
        let mut store = self.store.borrow_mut();
        store.functions.push(Signature {
            name: name.into(),
            parameters: parameters.to_vec(),
            result,
        });
        Function(store.functions.len() as u32 - 1)
    }

    /// The term that stands for a value.
    pub fn value(&self, value: &Value) -> Term {
        if let Value::Array(array) = value {
            let filled = self.const_array(array.index, self.value(&array.default));
            return array
                .entries
                .iter()
                .fold(filled, |to, (at, it)| self.store(to, self.value(at), self.value(it)));
        }
        let mut store = self.store.borrow_mut();
        if let Some(&term) = store.by_constant.get(value) {
            return term;
        }
        let op = Op::Const(store.constants.len() as u32);
        let bounds = if let Value::Bv(bits) = value { Bounds::exactly(bits) } else { None };
        let term = store.push(Node { op, args: Args::new() }, value.sort(), bounds);
        store.constants.push(value.clone());
        store.by_constant.insert(value.clone(), term);
        term
    }

    /// Applies any operator that has operands, and simplifies.
    #[inline]
    pub fn make(&self, op: Op, args: &[Term]) -> Term {
        // The commonest calls need no table.
        match (op, args) {
            (Op::Not, &[a]) => self.negation(a),
            (Op::Ite, &[Term::TRUE, a, _] | &[Term::FALSE, _, a]) => a,
            (Op::Ite, &[_, a, b]) if a == b => a,
            (Op::And, &[Term::FALSE, _] | &[_, Term::FALSE]) => Term::FALSE,
            (Op::And, &[Term::TRUE, a] | &[a, Term::TRUE]) if self.sort(a) == Sort::Bool => a,
            (Op::Eq, &[a, b]) if a == b => Term::TRUE,
            _ => self.look_up_or_build(op, args),
        }
    }

    fn negation(&self, a: Term) -> Term {
        let known = self.store.borrow().entries[a.index()].negation;
        known.unwrap_or_else(|| {
            let negation = self
                .as_bool(a)
                .map_or_else(|| self.intern(Op::Not, &[a]), |holds| self.bool(!holds));
            let entries = &mut self.store.borrow_mut().entries;
            (entries[a.index()].negation, entries[negation.index()].negation) =
                (Some(negation), Some(a));
            negation
        })
    }

    fn look_up_or_build(&self, op: Op, args: &[Term]) -> Term {
        let node = self.ordered_node(op, args);
        if let Some(&known) = self.store.borrow().by_node.get(&node) {
            return known;
        }
        let sort = self.result_sort(op, &node.args);
        if let Some(folded) = self.fold(op, &node.args) {
            return folded;
        }
        let (bounds, depth) = (self.infer_bounds(op, &node.args, sort), self.rewrite_depth.get());
        let simpler = match bounds {
            _ if depth == 0 => None,
            Some(bounds) if bounds.umin == bounds.umax => Some(self.bv(bounds.width, bounds.umin)),
            _ => {
                self.rewrite_depth.set(depth - 1);
                let simpler = self.rewrite(op, &node.args).or_else(|| self.regroup(&node));
                self.rewrite_depth.set(depth);
                simpler
            }
        };
        let mut store = self.store.borrow_mut();
        let term = simpler.or_else(|| store.by_node.get(&node).copied());
        let term = term.unwrap_or_else(|| store.push(node.clone(), sort, bounds));
        store.by_node.insert(node, term);
        term
    }

    /// Runs `build` with rewriting off. That is quicker for a circuit that is already as simple as it can be.
    pub fn verbatim<T>(&self, build: impl FnOnce() -> T) -> T {
        let depth = self.rewrite_depth.replace(0);
        let built = build();
        self.rewrite_depth.set(depth);
        built
    }

    /// Sorts commutative operands, with the literal of a pair last.
    fn ordered_node(&self, op: Op, args: &[Term]) -> Node {
        let mut args = Args::from_slice(args);
        match args[..] {
            _ if op == Op::And => args.sort_unstable(),
            [a, b] if op.is_commutative() && (self.is_const(b), b) < (self.is_const(a), a) => {
                args.swap(0, 1)
            }
            _ => {}
        }
        Node { op, args }
    }

    fn result_sort(&self, op: Op, args: &[Term]) -> Sort {
        let store = self.store.borrow();
        let sorts: SmallVec<[Sort; 8]> =
            args.iter().map(|arg| store.entries[arg.index()].sort).collect();
        let sort = match op {
            Op::Apply(function) => {
                let signature = &store.functions[function.index()];
                (signature.parameters[..] == sorts[..]).then_some(signature.result)
            }
            _ => op.result_sort(&sorts),
        };
        sort.unwrap_or_else(|| panic!("{op:?} does not apply to {sorts:?}"))
    }

    fn fold(&self, op: Op, args: &[Term]) -> Option<Term> {
        if matches!(op, Op::Apply(_) | Op::ConstArray(_))
            || !args.iter().all(|&arg| self.is_const(arg))
        {
            return None;
        }
        let values: SmallVec<[Value; 3]> =
            args.iter().filter_map(|&arg| self.as_value(arg)).collect();
        Some(self.value(&op.eval(&values.iter().collect::<SmallVec<[_; 3]>>())))
    }

    /// The term with exactly this operator and these operands, for a rule that has found its final form.
    pub(crate) fn intern(&self, op: Op, args: &[Term]) -> Term {
        let node = self.ordered_node(op, args);
        let known = self.store.borrow().by_node.get(&node).copied();
        if let Some(term) =
            known.filter(|&term| self.store.borrow().entries[term.index()].node == node)
        {
            return term;
        }
        let sort = self.result_sort(op, &node.args);
        let bounds = self.infer_bounds(op, &node.args, sort);
        let mut store = self.store.borrow_mut();
        let term = store.push(node.clone(), sort, bounds);
        store.by_node.insert(node, term);
        term
    }

    /// What is known of a bit-vector's value. `None` for other sorts and above 128 bits.
    pub fn bounds(&self, term: Term) -> Option<Bounds> {
        self.store.borrow().bounds[term.index()]
    }

    pub fn node(&self, term: Term) -> Node {
        Node { op: self.op(term), args: self.args(term) }
    }

    #[inline]
    pub fn op(&self, term: Term) -> Op {
        self.store.borrow().entries[term.index()].node.op
    }

    #[inline]
    pub fn args(&self, term: Term) -> Args {
        Args::from_slice(&self.store.borrow().entries[term.index()].node.args)
    }

    pub(crate) fn arity(&self, term: Term) -> usize {
        self.store.borrow().entries[term.index()].node.args.len()
    }

    #[inline]
    pub fn arg(&self, term: Term, position: usize) -> Term {
        self.store.borrow().entries[term.index()].node.args[position]
    }

    /// The operands, if the term is an application of `op` to exactly `N` of them.
    pub fn matches<const N: usize>(&self, term: Term, op: Op) -> Option<[Term; N]> {
        let node = &self.store.borrow().entries[term.index()].node;
        if node.op == op { node.args[..].try_into().ok() } else { None }
    }

    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.store.borrow().entries[term.index()].sort
    }

    /// The width of a bit-vector term.
    #[inline]
    pub fn width(&self, term: Term) -> u32 {
        match self.sort(term) {
            Sort::BitVec(width) => width,
            other => panic!("{other:?} has no width"),
        }
    }

    #[inline]
    pub fn is_const(&self, term: Term) -> bool {
        matches!(self.op(term), Op::Const(_))
    }

    #[inline]
    pub fn is_var(&self, term: Term) -> bool {
        matches!(self.op(term), Op::Var(_))
    }

    /// The value of a literal.
    pub fn as_value(&self, term: Term) -> Option<Value> {
        let Op::Const(index) = self.op(term) else { return None };
        Some(self.store.borrow().constants[index as usize].clone())
    }

    /// The value of a bit-vector literal.
    pub fn as_const(&self, term: Term) -> Option<Bv> {
        if let Value::Bv(value) = self.as_value(term)? { Some(value) } else { None }
    }

    /// The unsigned value of a bit-vector literal, if it fits.
    pub fn as_u64(&self, term: Term) -> Option<u64> {
        self.as_const(term)?.to_u64()
    }

    /// The value of a Boolean literal.
    #[inline]
    pub fn as_bool(&self, term: Term) -> Option<bool> {
        (term <= Term::TRUE).then_some(term == Term::TRUE)
    }

    pub fn var_name(&self, term: Term) -> Option<String> {
        let Op::Var(index) = self.op(term) else { return None };
        Some(self.store.borrow().names[index as usize].clone())
    }

    pub fn signature(&self, function: Function) -> Signature {
        self.store.borrow().functions[function.index()].clone()
    }
}
