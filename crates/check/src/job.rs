//! The unit of work, and what it tells its host. All of it is plain data, so that it can cross to a worker.

use crate::finding::Finding;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// One direction of one function pair under one strategy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: JobId,
    /// An index into [`Plan::functions`](crate::host::Plan::functions).
    pub function: usize,
    pub direction: Direction,
    pub strategy: Strategy,
    /// The time that the job has, from when it begins.
    pub millis: f64,
    pub settled: Settled,
}

/// Unique within one scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Forward,
    /// The source is checked against the target.
    Reverse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    Builtin,
    Z3,
    /// Only for equivalence. Its solver is Z3.
    Spacer,
    /// Only for equivalence. Its solver need only run scripts.
    Eldarica,
}

impl Strategy {
    /// As in a report's `solver`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Z3 => "z3",
            Self::Spacer => "spacer",
            Self::Eldarica => "eldarica",
        }
    }

    pub fn needs_z3(self) -> bool {
        matches!(self, Self::Z3 | Self::Spacer)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Progress {
    /// A stage has started. The first such event starts the function's clock, so loading a solver is not counted.
    Stage(Stage),
    /// The query of this name has no counterexample. A name stands for one formula, whichever the strategy.
    Query(String),
    /// The pair is correct up to `bound` iterations. This is the result if the job is stopped before it finds a better one.
    Bound { bound: u32, assumptions: Vec<String>, warnings: Vec<String> },
    /// What is known of a rule or a scaled pair at the finding's `widths`. This too is the result if the job is stopped.
    Widths(Box<Finding>),
    /// A finding about equivalence that the job is trying to better. This too is the result if it is stopped.
    Provisional(Box<Finding>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Encoding,
    /// With the name of the query.
    Solving(String),
    /// Replaying and simplifying a counterexample.
    Explaining,
}

/// What earlier strategies have shown about the same direction of the same pair.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settled {
    /// The queries that have no counterexample.
    pub queries: BTreeSet<String>,
    pub bound: Option<u32>,
}
