//! What a request comes to once it is parsed and paired.

use crate::finding::Finding;
use crate::report::{Definition, Diagnostic};
use crate::request::{Options, Relation};
use serde::{Deserialize, Serialize};

/// All that a scheduler needs. It holds no module, so the page's main thread need not parse.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub options: Options,
    pub relation: Relation,
    pub functions: Vec<PlannedFunction>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedFunction {
    pub source: Definition,
    pub target: Option<Definition>,
    /// The result where pairing already decides it, as for signatures that differ.
    pub finding: Option<Finding>,
}
