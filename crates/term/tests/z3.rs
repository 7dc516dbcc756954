//! What is sent to Z3, and what is made of its output.

use lockstep_term::smtlib::{Sexp, script, symbol};
use lockstep_term::{
    Answer, Budget, Bv, Query, Scalar, Solver, Sort, Terms, Transport, Unknown, Value, Z3Solver,
};

struct Canned(String);

impl Transport for Canned {
    fn run(&mut self, _: &str, _: &Budget) -> Result<String, Unknown> {
        Ok(self.0.clone())
    }
}

fn answer(t: &Terms, query: &Query, output: &str) -> Answer {
    Z3Solver::new(Canned(output.into())).solve(t, query, &Budget::unlimited())
}

#[test]
fn only_a_clean_answer_counts() {
    let t = Terms::new();
    let x = t.var("x", Sort::BitVec(8));
    let query = Query::exists(t.ult(t.bv(8, 9), x));
    let with_value = |value: &str| {
        format!("sat\n(model (define-fun {} () (_ BitVec 8) {value}))", symbol(&t, x))
    };
    assert!(matches!(answer(&t, &query, "unsat\r\n"), Answer::Unsat));
    for value in ["#x0a", "#b00001010", "(_ bv10 8)"] {
        assert!(
            matches!(answer(&t, &query, &with_value(value)), Answer::Sat(it) if it.eval_bv(&t, x) == Bv::new(8, 10))
        );
    }
    let errors = ["(error \"line 1: \\\"x\\\"\")\nunsat", "unsat\n(error \"late\")", "unsat unsat"];
    let garbage = [
        "",
        "sat",
        "unknown",
        "Segmentation fault",
        "unsat)",
        "(((",
        "\"",
        "|",
        "\u{0}é",
        "sat (model",
    ];
    let wrong_models = ["#x01", "#x", "#xé", "true", "()"].map(with_value);
    for output in errors.into_iter().chain(garbage).chain(wrong_models.iter().map(String::as_str)) {
        assert!(
            matches!(answer(&t, &query, output), Answer::Unknown(Unknown::Failure(_))),
            "{output:?}"
        );
    }
    assert!(matches!(
        answer(&t, &query, "(error \"out of memory\")"),
        Answer::Unknown(Unknown::Memory)
    ));
}

#[test]
fn integers_and_arrays_are_read_back() {
    let t = Terms::new();
    let n = t.var("n", Sort::Int);
    let array = t.var("a", Sort::Array { index: Scalar::Int, element: Scalar::Int });
    let element = t.select(array, t.int_div(n, t.int(2)));
    let output = format!(
        "sat ((define-fun {} () Int (- 7)) (define-fun {} () (Array Int Int) \
         (store ((as const (Array Int Int)) 1) (- 4) 5)))",
        symbol(&t, n),
        symbol(&t, array)
    );
    let Answer::Sat(model) = answer(&t, &Query::exists(t.int_lt(n, element)), &output) else {
        panic!()
    };
    assert_eq!(model.eval(&t, element), Value::Int(5.into()));
    assert_eq!(model.eval(&t, t.int_mod(n, t.int(2))), Value::Int(1.into()));
    assert!(model.eval_bool(
        &t,
        t.eq(t.store(array, t.int(-4), t.int(1)), t.const_array(Scalar::Int, t.int(1)))
    ));
}

#[test]
fn names_cannot_change_the_script() {
    let t = Terms::new();
    let names = ["", "x", "x", "0", "true", "a|b", ") (assert false", "\"\n;", "é😀", "?5"];
    let all = t.and_all(names.map(|name| t.var(name, Sort::Bool)));
    let text = script(&t, &Query::exists(all));
    let commands = Sexp::parse_all(&text).unwrap();
    let declared: std::collections::BTreeSet<_> =
        commands.iter().filter_map(|it| it.call("declare-const")?[0].atom()).collect();
    assert_eq!(declared.len(), names.len());
    assert_eq!(commands.iter().filter_map(|it| it.call("assert")).count(), 1);
    assert!(text.is_ascii());
}

#[test]
fn shared_terms_are_written_once() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, Sort::BitVec(8)));
    let tower = (0..200).fold(x, |below, _| t.udiv(t.bv_xor(below, y), below));
    assert_eq!(script(&t, &Query::exists(t.ult(tower, y))).matches("bvudiv").count(), 200);
}

#[test]
fn deep_output_is_read_without_recursion() {
    let text = "(".repeat(500_000) + &")".repeat(500_000);
    assert_eq!(Sexp::parse_all(&text).unwrap().len(), 1);
    assert_eq!(Sexp::parse_all("a ; (\n b)").unwrap_err(), "an unmatched `)` at byte 8");
}
