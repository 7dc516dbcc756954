//! Terms and queries as SMT-LIB text.

use std::collections::BTreeSet;

use num_bigint::Sign;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Bv, FloatFormat, FloatOp, Function, Op, Query, Rounding, Sort, Term, Terms, Value};

/// A term used once is written in place if its text is no longer than this.
const LONGEST_INLINE: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// With Z3's own operators, which it decides faster.
    Z3,
    Standard,
}

/// A complete script for Z3 that answers the query, and prints a model after `sat`.
pub fn script(terms: &Terms, query: &Query) -> String {
    let all = terms.reachable(&[query.formula, query.hinted_instances(terms)]);
    let has = |wanted: fn(Op) -> bool| all.iter().any(|&term| wanted(terms.op(term)));
    let only_bits = all.iter().all(|&term| terms.sort(term).bits().is_some())
        && !query.forall.iter().any(|variable| all.binary_search(variable).is_ok());
    // A plain `check-sat` may start a timer thread, which Z3 cannot do in a browser.
    let tactic = match (
        only_bits,
        has(|op| matches!(op, Op::Float(..))),
        has(|op| matches!(op, Op::Apply(_))),
    ) {
        (true, false, false) => "qfbv",
        (true, true, false) => {
            "(then simplify propagate-values fpa2bv simplify (cond is-qfbv qfbv smt))"
        }
        (true, _, true) => "(then simplify propagate-values solve-eqs elim-uncnstr simplify smt)",
        (false, ..) => "(then simplify propagate-values qe-light simplify smt)",
    };
    format!(
        "(set-option :model.compact false)\n(set-option :pp.max_depth 1000000)\n\
         (set-option :pp.min_alias_size 1000000)\n{}(check-sat-using {tactic} :print_model true)\n",
        assertions(terms, query, Dialect::Z3)
    )
}

/// A complete script that answers the query in any solver that has its theories.
pub fn standard_script(terms: &Terms, query: &Query) -> String {
    format!("(set-logic ALL)\n{}(check-sat)\n", assertions(terms, query, Dialect::Standard))
}

/// The query, after the declarations that it needs.
fn assertions(terms: &Terms, query: &Query, dialect: Dialect) -> String {
    let instances = query.hinted_instances(terms);
    let all = terms.reachable(&[query.formula, instances]);
    let universal: FxHashSet<Term> = query.forall.iter().copied().collect();
    let (mut text, mut functions, mut formats) = (String::new(), BTreeSet::new(), BTreeSet::new());
    let mut bound = Vec::new();
    for &term in &all {
        let declared = || format!("{} {}", symbol(terms, term), sort_text(terms.sort(term)));
        match terms.op(term) {
            Op::Var(_) if universal.contains(&term) => bound.push(format!("({})", declared())),
            Op::Var(_) => text += &format!("(declare-const {})\n", declared()),
            Op::Apply(function) if functions.insert(function) => {
                let signature = terms.signature(function);
                let parameters: Vec<String> =
                    signature.parameters.into_iter().map(sort_text).collect();
                let (name, result) =
                    (function_symbol(terms, function), sort_text(signature.result));
                text += &format!("(declare-fun {name} ({}) {result})\n", parameters.join(" "));
            }
            op if let Some(format) = result_format(op)
                && dialect == Dialect::Standard
                && formats.insert(pattern_function(format)) =>
            {
                let (exponent, precision) = (format.exponent_bits(), format.fraction_bits() + 1);
                text += &format!(
                    "(declare-fun {} ((_ FloatingPoint {exponent} {precision})) (_ BitVec {}))\n",
                    pattern_function(format),
                    format.width()
                );
            }
            _ => {}
        }
    }
    let body = expression(terms, query.formula, dialect);
    if bound.is_empty() {
        text += &format!("(assert\n{body})\n");
    } else {
        text += &format!("(assert (forall ({})\n{body}))\n", bound.join(" "));
        if instances != Term::TRUE {
            text += &format!(
                "; Instances of the assertion above.\n(assert\n{})\n",
                expression(terms, instances, dialect)
            );
        }
    }
    text
}

/// One expression for the term, in which `let` binds each shared subterm once.
pub fn term_text(terms: &Terms, root: Term) -> String {
    expression(terms, root, Dialect::Z3)
}

/// The format of the float that an operator gives.
fn result_format(op: Op) -> Option<FloatFormat> {
    match op {
        Op::Float(FloatOp::ToInt { .. }, _) => None,
        Op::Float(FloatOp::Convert(format), _) | Op::Float(_, format) => Some(format),
        _ => None,
    }
}

/// The standard has no way from a float to its bits. This function stands for one, and each use says that it is.
fn pattern_function(format: FloatFormat) -> String {
    format!("bits_of_float_{}_{}", format.exponent_bits(), format.fraction_bits() + 1)
}

fn to_fp(format: FloatFormat) -> String {
    format!("(_ to_fp {} {})", format.exponent_bits(), format.fraction_bits() + 1)
}

fn expression(terms: &Terms, root: Term, dialect: Dialect) -> String {
    let order = terms.reachable(&[root]);
    let mut uses: FxHashMap<Term, u32> = FxHashMap::default();
    order
        .iter()
        .flat_map(|&term| terms.args(term))
        .for_each(|arg| *uses.entry(arg).or_default() += 1);
    let mut written: FxHashMap<Term, String> = FxHashMap::default();
    let (mut text, mut bindings, mut conversions) = (String::new(), 0, String::new());
    for term in order {
        let args = terms.args(term);
        let mut own = application(
            terms,
            term,
            &args.iter().map(|arg| &*written[arg]).collect::<Vec<_>>(),
            dialect,
        );
        if let Some(format) = result_format(terms.op(term)) {
            let (number, nan) = (format!("?number{}", term.index()), literal(&format.nan()));
            text += &format!(" (let (({number} {own}))\n");
            bindings += 1;
            let bits = match dialect {
                Dialect::Z3 => format!("(fp.to_ieee_bv {number})"),
                Dialect::Standard => {
                    let bits = format!("({} {number})", pattern_function(format));
                    conversions += &format!(" (= ({} {bits}) {number})", to_fp(format));
                    bits
                }
            };
            own = format!("(ite (fp.isNaN {number}) {nan} {bits})");
        }
        if term != root && (own.len() > LONGEST_INLINE || !args.is_empty() && uses[&term] > 1) {
            let name = format!("?{}", term.index());
            text += &format!(" (let (({name} {own}))\n");
            bindings += 1;
            own = name;
        }
        written.insert(term, own);
    }
    let body = match conversions.as_str() {
        "" => written[&root].clone(),
        _ => format!("(and {}{conversions})", written[&root]),
    };
    format!("{text} {body}{}", ")".repeat(bindings))
}

/// The symbol of a variable: a safe form of its name, made unique.
pub fn symbol(terms: &Terms, variable: Term) -> String {
    format!("{}!{}", sanitise(&terms.var_name(variable).unwrap_or_default()), variable.index())
}

pub(super) fn function_symbol(terms: &Terms, function: Function) -> String {
    format!("{}!f{}", sanitise(&terms.signature(function).name), function.index())
}

fn sanitise(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "%.".contains(c) { c } else { '_' };
    let name: String = name.chars().take(40).map(safe).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '%') {
        name
    } else {
        format!("_{name}")
    }
}

pub fn sort_text(sort: Sort) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::BitVec(width) => format!("(_ BitVec {width})"),
        Sort::Int => "Int".into(),
        Sort::Array { index, element } => {
            format!("(Array {} {})", sort_text(index.into()), sort_text(element.into()))
        }
    }
}

fn literal(value: &Bv) -> String {
    format!("(_ bv{value} {})", value.width())
}

/// A float is left as a number, and not turned into its bits.
fn application(terms: &Terms, term: Term, args: &[&str], dialect: Dialect) -> String {
    let width = || terms.width(terms.arg(term, 0));
    // For operators that mention their operands more than once.
    let with_names = |body: &str| {
        let names: Vec<String> =
            args.iter().zip('a'..).map(|(arg, name)| format!("({name} {arg})")).collect();
        format!("(let ({}) {body})", names.join(" "))
    };
    let overflows = |extend: &str, by: u32, op: &str| {
        let extend = format!("(_ {extend} {by})");
        with_names(&format!("(distinct ({op} ({extend} a) ({extend} b)) ({extend} ({op} a b)))"))
    };
    let head = match terms.op(term) {
        Op::Const(_) => {
            return match terms.as_value(term) {
                Some(Value::Bv(value)) => literal(&value),
                Some(Value::Int(value)) if value.sign() == Sign::Minus => format!("(- {})", -value),
                Some(Value::Int(value)) => value.to_string(),
                _ => (term == Term::TRUE).to_string(),
            };
        }
        Op::Var(_) => return symbol(terms, term),
        Op::Apply(function) if args.is_empty() => return function_symbol(terms, function),
        Op::And if args.is_empty() => return "true".into(),
        op @ (Op::Popcount | Op::Clz | Op::Ctz) => return with_names(&count(op, width())),
        Op::UAddOverflow => return overflows("zero_extend", 1, "bvadd"),
        Op::SAddOverflow => return overflows("sign_extend", 1, "bvadd"),
        Op::SSubOverflow => return overflows("sign_extend", 1, "bvsub"),
        Op::UMulOverflow if dialect == Dialect::Standard => {
            return overflows("zero_extend", width(), "bvmul");
        }
        Op::Concat => {
            let parts = args.iter().map(|&part| part.to_owned());
            return parts.reduce(|high, low| format!("(concat {high} {low})")).unwrap_or_default();
        }
        Op::UMulOverflow => return format!("(not (bvumul_noovfl {}))", args.join(" ")),
        Op::SMulOverflow => return overflows("sign_extend", width(), "bvmul"),
        Op::IntDiv => return with_names("(ite (= b 0) 0 (div a b))"),
        Op::IntMod => return with_names("(ite (= b 0) a (mod a b))"),
        Op::Float(op, format) => {
            return with_names(&float(op, format, terms.width(terms.arg(term, args.len() - 1))));
        }
        Op::Apply(function) => &function_symbol(terms, function),
        Op::Extract { high, low } => &format!("(_ extract {high} {low})"),
        Op::SignExtend(to) => &format!("(_ sign_extend {})", to - width()),
        Op::IntToBv(to) => &format!("(_ int2bv {to})"),
        Op::ConstArray(_) => &format!("(as const {})", sort_text(terms.sort(term))),
        Op::Not => "not",
        Op::And => "and",
        Op::Ite => "ite",
        Op::Eq => "=",
        Op::BvNot => "bvnot",
        Op::BvAnd => "bvand",
        Op::BvOr => "bvor",
        Op::BvXor => "bvxor",
        Op::Add => "bvadd",
        Op::Sub => "bvsub",
        Op::Mul => "bvmul",
        Op::UDiv => "bvudiv",
        Op::URem => "bvurem",
        Op::SDiv => "bvsdiv",
        Op::SRem => "bvsrem",
        Op::Shl => "bvshl",
        Op::LShr => "bvlshr",
        Op::AShr => "bvashr",

        Op::Ult => "bvult",
        Op::Slt => "bvslt",
        Op::IntAdd => "+",
        Op::IntSub => "-",
        Op::IntMul => "*",
        Op::IntLe => "<=",
        Op::BvToInt => "bv2nat",
        Op::Select => "select",
        Op::Store => "store",
    };
    format!("({head} {})", args.join(" "))
}

/// Counts bits of `a`.
fn count(op: Op, width: u32) -> String {
    let narrow = width.ilog2() + 1;
    let number = |n: u32| literal(&Bv::new(narrow, n.into()));
    let if_set =
        |bit: u32, then: u32| format!("(ite (= ((_ extract {bit} {bit}) a) #b1) {} ", number(then));
    let total = if op == Op::Popcount {
        let bits: String =
            (0..width).map(|bit| format!(" {}{})", if_set(bit, 1), number(0))).collect();
        format!("(bvadd {}{bits})", number(0))
    } else {
        let tests: String =
            (0..width).map(|n| if_set(if op == Op::Ctz { n } else { width - 1 - n }, n)).collect();
        format!("{tests}{}{}", number(width), ")".repeat(width as usize))
    };
    format!("((_ zero_extend {}) {total})", width - narrow)
}

/// A floating-point operator on the bit patterns `a`, `b` and `c`, the last of which has `last_width` bits.
fn float(op: FloatOp, format: FloatFormat, last_width: u32) -> String {
    let (exponent_bits, precision, cast) =
        (format.exponent_bits(), format.fraction_bits() + 1, to_fp(format));
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("({cast} {name})"));
    match op {
        FloatOp::Add => format!("(fp.add RNE {a} {b})"),
        FloatOp::Mul => format!("(fp.mul RNE {a} {b})"),
        FloatOp::Div => format!("(fp.div RNE {a} {b})"),
        FloatOp::Fma => format!("(fp.fma RNE {a} {b} {c})"),
        FloatOp::Sqrt => format!("(fp.sqrt RNE {a})"),
        FloatOp::Rem => format!(
            "(let ((r (fp.rem (fp.abs {a}) (fp.abs {b})))) \
             (let ((m (ite (fp.isNegative r) (fp.add RNE r (fp.abs {b})) r))) (ite (fp.isNegative {a}) (fp.neg m) m)))"
        ),
        FloatOp::Round(mode) => {
            let mode = match mode {
                Rounding::NearestEven => "RNE",
                Rounding::NearestAway => "RNA",
                Rounding::Up => "RTP",
                Rounding::Down => "RTN",
                Rounding::TowardZero => "RTZ",
            };
            format!("(fp.roundToIntegral {mode} {a})")
        }
        FloatOp::Convert(to) => format!("({} RNE {a})", to_fp(to)),
        FloatOp::FromInt { signed: true } => format!("({cast} RNE a)"),
        FloatOp::FromInt { signed: false } => {
            format!("((_ to_fp_unsigned {exponent_bits} {precision}) RNE a)")
        }
        FloatOp::ToInt { signed, width } => {
            let [positive, negative] =
                format.int_limits(signed, width).map(|limit| literal(&limit));
            let convert = if signed { "fp.to_sbv" } else { "fp.to_ubv" };
            let sign = literal(&Bv::signed_min(format.width()));
            let fits = format!("(or (bvult a {positive}) (bvult (bvxor a {sign}) {negative}))");
            format!("(ite {fits} ((_ {convert} {width}) RTZ {a}) (_ bv0 {width}))")
        }
        FloatOp::Scale => {
            // The product is exact in a format with more exponent bits, so that only the conversion back rounds.
            let (wide, bits) = (exponent_bits + 4, last_width + 32);
            let [low, high, bias] =
                [-2 << exponent_bits, 2 << exponent_bits, (1 << (wide - 1)) - 1]
                    .map(|number: i128| literal(&Bv::from_i128(bits, number)));
            let clamped = format!("(ite (bvslt n {low}) {low} (ite (bvslt {high} n) {high} n))");
            let exponent = format!("((_ extract {} 0) (bvadd {bias} {clamped}))", wide - 1);
            let power = format!(
                "(let ((n ((_ sign_extend 32) b))) (fp #b0 {exponent} (_ bv0 {})))",
                precision + 7
            );
            format!(
                "({cast} RNE (fp.mul RNE ((_ to_fp {wide} {}) RNE {a}) {power}))",
                precision + 8
            )
        }
    }
}
