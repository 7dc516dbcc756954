//! A formula laid out for evaluating it many times.

use lockstep_term::{Op, Term, Terms, Unknown, Value};
use smallvec::SmallVec;

pub struct Step {
    pub term: Term,
    pub op: Op,
    /// The positions of earlier steps.
    pub operands: SmallVec<[u32; 4]>,
}

/// The steps are sorted by term, so the formula is the last.
pub struct Tape {
    pub steps: Vec<Step>,
}

impl Tape {
    pub fn new(terms: &Terms, formula: Term) -> Result<Tape, Unknown> {
        let order = terms.reachable(&[formula]);
        if order.iter().any(|&term| terms.sort(term).bits().is_none()) {
            return Err(Unknown::Unsupported("unbounded integers and arrays".into()));
        }
        let position = |term: &Term| order.partition_point(|other| other < term) as u32;
        let step = |&term: &Term| Step {
            term,
            op: terms.op(term),
            operands: terms.args(term).iter().map(position).collect(),
        };
        Ok(Tape { steps: order.iter().map(step).collect() })
    }

    pub fn position(&self, term: Term) -> Option<usize> {
        self.steps.binary_search_by_key(&term, |step| step.term).ok()
    }

    /// The literals, and zero for every other step.
    pub fn initial_values(&self, terms: &Terms) -> Vec<Value> {
        self.steps
            .iter()
            .map(|step| {
                terms.as_value(step.term).unwrap_or_else(|| Value::zero(terms.sort(step.term)))
            })
            .collect()
    }
}

impl Step {
    pub fn operand_values(&self, values: &[Value]) -> Vec<Value> {
        self.operands.iter().map(|&operand| values[operand as usize].clone()).collect()
    }

    /// The value of a step that is neither a leaf nor an application.
    pub fn eval(&self, values: &[Value]) -> Value {
        self.op.eval(
            &self
                .operands
                .iter()
                .map(|&operand| &values[operand as usize])
                .collect::<SmallVec<[_; 8]>>(),
        )
    }

    /// What one evaluation costs.
    pub fn ticks(&self, terms: &Terms) -> u64 {
        let words = u64::from(terms.sort(self.term).bits().unwrap_or(0) / 129);
        let base = if matches!(self.op, Op::Float(..) | Op::Apply(_)) { 250 } else { 35 };
        base + 200 * words
    }
}
