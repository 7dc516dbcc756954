//! What Z3 prints for a query with a variable of each sort, and a function.
#![no_main]

use lockstep_term::{
    Answer, Budget, Query, Scalar, Solver, Sort, Terms, Transport, Unknown, Z3Solver,
};

struct Prints<'a>(&'a str);

impl Transport for Prints<'_> {
    fn run(&mut self, _: &str, _: &Budget) -> Result<String, Unknown> {
        Ok(self.0.to_owned())
    }
}

libfuzzer_sys::fuzz_target!(|output: &str| {
    let (t, byte) = (Terms::new(), Sort::BitVec(8));
    let array = Sort::Array { index: Scalar::Int, element: Scalar::BitVec(8) };
    let [b, x, n, a] = [("b", Sort::Bool), ("x", byte), ("n", Sort::Int), ("a", array)]
        .map(|(name, sort)| t.var(name, sort));
    let f = t.function("f", &[Sort::Bool, byte], byte);
    let query = Query::exists(t.ult(t.select(a, n), t.apply(f, &[b, x])));
    match Z3Solver::new(Prints(output)).solve(&t, &query, &Budget::unlimited()) {
        Answer::Sat(model) => assert!(model.eval_bool(&t, query.formula)),
        Answer::Unsat => assert!(output.contains("unsat")),
        Answer::Unknown(_) => {}
    }
});
