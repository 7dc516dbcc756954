//! Removes arrays from a formula: each cell that is read becomes a variable.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_term::{Budget, Op, Sort, Term, Unknown};
use rustc_hash::FxHashMap;

use crate::arena::{Arena, Domain, Role};

/// For each array variable, the indices at which it is read and the variable for that cell.
pub(super) type Cells = BTreeMap<Term, Vec<(Term, Term)>>;

#[derive(Default)]
struct Reader {
    cells: Cells,
    read: FxHashMap<(Term, Term), Term>,
}

pub(super) fn eliminate(
    t: &Arena,
    formula: Term,
    budget: &Budget,
) -> Result<(Term, Cells), Unknown> {
    let mut reader = Reader::default();
    let (mut indices, mut equalities) = (BTreeSet::new(), Vec::new());
    let mut done: FxHashMap<Term, Term> = FxHashMap::default();
    t.fill(formula, &mut done, |term, node, done| {
        let args: Vec<Term> = node.args.iter().map(|arg| done[arg]).collect();
        if matches!(node.op, Op::Select | Op::Store) {
            indices.insert(args[1]);
        }
        match node.op {
            _ if args.is_empty() => term,
            Op::Select => reader.read(t, args[0], args[1]),
            Op::Eq if matches!(t.sort(args[0]), Sort::Array { .. }) => {
                // If the arrays differ at all, they differ at this index.
                let witness = t.variable("index", Domain::integer(66, true));
                indices.insert(witness);
                let equal =
                    t.eq(reader.read(t, args[0], witness), reader.read(t, args[1], witness));
                equalities.push((equal, args[0], args[1]));
                equal
            }
            op => t.make(op, &args),
        }
    });
    let mut facts = vec![done[&formula]];
    for (equal, a, b) in equalities {
        budget.check()?;
        facts.extend(indices.iter().map(|&index| {
            t.implies(equal, t.eq(reader.read(t, a, index), reader.read(t, b, index)))
        }));
    }
    for cells in reader.cells.values() {
        for (position, &(index, cell)) in cells.iter().enumerate() {
            budget.check()?;
            facts.extend(
                cells[..position]
                    .iter()
                    .map(|&(other, same)| t.implies(t.eq(index, other), t.eq(cell, same))),
            );
        }
    }
    Ok((t.and_all(facts), reader.cells))
}

impl Reader {
    fn read(&mut self, t: &Arena, root: Term, index: Term) -> Term {
        let mut pending = vec![root];
        while let Some(&array) = pending.last() {
            let (op, args) = (t.op(array), t.args(array));
            let inner = match op {
                Op::Store => &args[..1],
                Op::Ite => &args[1..],
                _ => &[],
            };
            if let Some(&missing) =
                inner.iter().find(|&&each| !self.read.contains_key(&(each, index)))
            {
                pending.push(missing);
                continue;
            }
            pending.pop();
            let of = |inner: Term| self.read[&(inner, index)];
            let value = match op {
                _ if self.read.contains_key(&(array, index)) => continue,
                Op::Store => t.ite(t.eq(args[1], index), args[2], of(args[0])),
                Op::Ite => t.ite(args[0], of(args[1]), of(args[2])),
                Op::ConstArray(_) => args[0],
                _ => {
                    let cell = t.variable("cell", Domain { role: Role::Number, ..t.domain(array) });
                    self.cells.entry(array).or_default().push((index, cell));
                    cell
                }
            };
            self.read.insert((array, index), value);
        }
        self.read[&(root, index)]
    }
}
