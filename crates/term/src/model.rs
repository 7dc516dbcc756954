//! Assignments to variables and functions.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Bv, Function, Op, Term, Terms, Value};

/// A total assignment for the terms of one arena: whatever is not set is zero or false.
#[derive(Clone, Debug, Default)]
pub struct Model {
    variables: BTreeMap<Term, Value>,
    functions: BTreeMap<Function, Table>,
    /// Emptied by every edit.
    evaluated: RefCell<FxHashMap<Term, Value>>,
}

/// A function that gives `default` for all arguments without an entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub entries: BTreeMap<Vec<Value>, Value>,
    pub default: Value,
}

impl Table {
    /// The function that gives one value everywhere.
    pub fn constant(default: Value) -> Table {
        Table { entries: BTreeMap::new(), default }
    }

    pub fn get(&self, args: &[Value]) -> &Value {
        self.entries.get(args).unwrap_or(&self.default)
    }
}

impl Model {
    pub fn set(&mut self, variable: Term, value: impl Into<Value>) {
        self.evaluated.get_mut().clear();
        self.variables.insert(variable, value.into());
    }

    /// Sets a function's result for one list of arguments.
    pub fn set_entry(&mut self, function: Function, args: Vec<Value>, result: Value) {
        self.evaluated.get_mut().clear();
        let table = self
            .functions
            .entry(function)
            .or_insert_with(|| Table::constant(Value::zero(result.sort())));
        table.entries.insert(args, result);
    }

    pub fn set_table(&mut self, function: Function, table: Table) {
        self.evaluated.get_mut().clear();
        self.functions.insert(function, table);
    }

    /// The variables that are set.
    pub fn variables(&self) -> impl Iterator<Item = (Term, &Value)> {
        self.variables.iter().map(|(&variable, value)| (variable, value))
    }

    /// `None` for a function that was never set, and so is zero everywhere.
    pub fn table(&self, function: Function) -> Option<&Table> {
        self.functions.get(&function)
    }

    /// The value of any term. Subterms are remembered from call to call.
    pub fn eval(&self, terms: &Terms, term: Term) -> Value {
        let mut values = self.evaluated.borrow_mut();
        terms.fill(term, &mut values, |term, node, values| {
            let args = node.args.iter().map(|arg| &values[arg]);
            let known = match node.op {
                Op::Const(_) => terms.as_value(term),
                Op::Var(_) => self.variables.get(&term).cloned(),
                Op::Apply(function) => self
                    .table(function)
                    .map(|table| table.get(&args.cloned().collect::<Vec<_>>()).clone()),
                op => Some(op.eval(&args.collect::<SmallVec<[_; 4]>>())),
            };
            known.unwrap_or_else(|| Value::zero(terms.sort(term)))
        });
        values[&term].clone()
    }

    pub fn eval_bool(&self, terms: &Terms, term: Term) -> bool {
        self.eval(terms, term).is_true()
    }

    pub fn eval_bv(&self, terms: &Terms, term: Term) -> Bv {
        self.eval(terms, term).bv().clone()
    }
}
