//! A short run of each cross-check. `cargo xtask soak` runs them for longer.

use lockstep_soak::{Batch, Check};

/// Runs a batch, which must meet each of these outcomes so that it cannot pass by checking nothing.
fn agrees(check: Check, programs: usize, outcomes: &[&str]) {
    let tally = Batch::run(check, 1, programs).expect("LLVM 22 and Z3 are on PATH");
    if let Some(first) = tally.disagreements.first() {
        panic!("{tally}\n{first}");
    }
    assert!(outcomes.iter().all(|outcome| tally.of(outcome) > 0), "{tally}");
}

#[test]
fn the_encoder_the_interpreter_and_lli_agree_on_concrete_inputs() {
    agrees(Check::Concrete, 100, &["proved", "run by lli"]);
}

#[test]
fn verdicts_agree_with_brute_force() {
    agrees(Check::Brute, 100, &["proved", "incorrect", "brute-forced"]);
}

#[test]
fn no_run_refutes_the_proof_of_a_mutant() {
    agrees(Check::Mutants, 60, &["proved", "incorrect"]);
    agrees(Check::Samples, 60, &["proved", "incorrect"]);
}

#[test]
fn every_function_refines_itself() {
    agrees(Check::Itself, 60, &["proved"]);
}

#[test]
fn what_opt_makes_refines_its_input() {
    agrees(Check::Opt, 60, &["proved", "incorrect"]);
}

#[test]
fn promises_are_neither_overlooked_nor_held_against_opt() {
    agrees(Check::Promises, 40, &["proved", "incorrect"]);
}

#[test]
fn what_differs_natively_is_not_proved() {
    agrees(Check::Native, 4, &["mutants that differ natively", "incorrect"]);
}

#[test]
fn verdicts_on_c_agree_with_native_runs() {
    agrees(Check::CPairs, 12, &["proofs run natively", "incorrect"]);
}

#[test]
fn the_built_in_solver_agrees_with_z3() {
    agrees(Check::Solvers, 20, &["sat", "unsat"]);
}

#[test]
fn no_input_refutes_a_proof_of_equivalence() {
    agrees(Check::Equivalence, 15, &["proved"]);
}

#[test]
fn text_survives_printing_and_is_valid_for_us_as_for_llvm() {
    agrees(Check::Text, 20, &["valid", "invalid"]);
}
