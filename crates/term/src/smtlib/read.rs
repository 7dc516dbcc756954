//! Reads what Z3 prints for a script.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::print::function_symbol;
use super::{Sexp, symbol};
use crate::{ArrayValue, Bv, Model, Op, Query, Signature, Sort, Table, Terms, Unknown, Value};

/// A model for `sat` and `None` for `unsat`. Any error in the output voids the answer.
pub(crate) fn read_answer(
    terms: &Terms,
    query: &Query,
    output: &str,
) -> Result<Option<Model>, Unknown> {
    let excerpt = |text: &str| text.trim().chars().take(200).collect::<String>();
    let unreadable =
        || Unknown::Failure(format!("z3 printed {:?}, which is not an answer", excerpt(output)));
    let items = Sexp::parse_all(output).map_err(|_| unreadable())?;
    if let Some([Sexp::Text(message)]) = items.iter().find_map(|item| item.call("error")) {
        let failure = Unknown::Failure(format!("z3 reported an error: {}", excerpt(message)));
        return Err(if message.contains("out of memory") { Unknown::Memory } else { failure });
    }
    match &items[..] {
        [Sexp::Atom("unsat")] => Ok(None),
        [Sexp::Atom("sat"), Sexp::List(definitions)] => {
            read_model(terms, query, definitions).map(Some)
        }
        [Sexp::Atom("timeout")] => Err(Unknown::Time),
        [Sexp::Atom("unknown"), ..] => Err(Unknown::Failure("z3 gave up".into())),
        _ => Err(unreadable()),
    }
}

fn read_model(terms: &Terms, query: &Query, definitions: &[Sexp]) -> Result<Model, Unknown> {
    let mut bodies = FxHashMap::default();
    for definition in definitions {
        if let Some([Sexp::Atom(name), Sexp::List(parameters), _, body]) =
            definition.call("define-fun")
        {
            bodies.insert(*name, (&parameters[..], body));
        }
    }
    let mut model = Model::default();
    for term in terms.reachable(&[query.formula]) {
        let unreadable =
            |name: &str| Unknown::Failure(format!("z3's value for {name} is not a finite table"));
        match terms.op(term) {
            Op::Var(_) => {
                let name = symbol(terms, term);
                if let Some((_, body)) = bodies.get(&*name) {
                    model.set(
                        term,
                        read_value(body, terms.sort(term)).ok_or_else(|| unreadable(&name))?,
                    );
                }
            }
            Op::Apply(function) if model.table(function).is_none() => {
                let name = function_symbol(terms, function);
                if let Some((parameters, body)) = bodies.get(&*name) {
                    let table = read_table(&terms.signature(function), parameters, body);
                    model.set_table(function, table.ok_or_else(|| unreadable(&name))?);
                }
            }
            _ => {}
        }
    }
    Ok(model)
}

/// Reads a chain of `ite` whose conditions fix every parameter.
fn read_table(signature: &Signature, parameters: &[Sexp], mut body: &Sexp) -> Option<Table> {
    let mut entries = BTreeMap::new();
    while let Some([condition, result, rest]) = body.call("ite") {
        let tests = condition.call("and").unwrap_or(std::slice::from_ref(condition));
        if tests.len() != parameters.len() {
            return None;
        }
        let mut args = Vec::new();
        for ((test, parameter), &sort) in tests.iter().zip(parameters).zip(&signature.parameters) {
            let name = parameter.list()?.first()?.atom()?;
            args.push(match (test.call("="), test.call("not")) {
                (Some([Sexp::Atom(left), value]), _) if *left == name => read_value(value, sort)?,
                (_, Some([Sexp::Atom(negated)])) if *negated == name => false.into(),
                _ => (test.atom()? == name).then_some(true.into())?,
            });
        }
        entries.entry(args).or_insert(read_value(result, signature.result)?);
        body = rest;
    }
    Some(Table { entries, default: read_value(body, signature.result)? })
}

fn read_value(mut sexp: &Sexp, sort: Sort) -> Option<Value> {
    let number = |digits: &str, radix| BigInt::parse_bytes(digits.as_bytes(), radix);
    Some(match sort {
        Sort::Bool => Value::Bool(sexp.atom()?.parse().ok()?),
        Sort::BitVec(width) => {
            let value = match sexp.atom() {
                Some(atom) if atom.starts_with("#x") => number(&atom[2..], 16),
                Some(atom) => number(atom.strip_prefix("#b")?, 2),
                None => number(sexp.call("_")?.first()?.atom()?.strip_prefix("bv")?, 10),
            };
            Bv::from_bigint(width, &value?).into()
        }
        Sort::Int => Value::Int(match sexp.call("-") {
            Some([size]) => -number(size.atom()?, 10)?,
            _ => number(sexp.atom()?, 10)?,
        }),
        Sort::Array { index, element } => {
            let mut entries = BTreeMap::new();
            while let Some([rest, at, value]) = sexp.call("store") {
                entries
                    .entry(read_value(at, index.into())?)
                    .or_insert(read_value(value, element.into())?);
                sexp = rest;
            }
            let [cast, default] = sexp.list()? else { return None };
            cast.call("as")?;
            Value::Array(Box::new(ArrayValue {
                index,
                default: read_value(default, element.into())?,
                entries,
            }))
        }
    })
}
