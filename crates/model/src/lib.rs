//! Plain data that the encoder and the interpreter both speak: the two sides, the table of promises, and the table
//! of caveats. docs/semantics.md lists both tables.

mod caveat;
mod claim;
pub mod compact;
mod invariant;
mod promise;

pub use caveat::{Caveat, Effect, Remark};
pub use claim::{Amount, Claim};
pub use invariant::{Invariant, Phrase};
pub use promise::{Breach, Enforcement, Place, Promise, Row, Strength};

use serde::{Deserialize, Serialize};

/// One of the two programs that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    #[serde(alias = "Source")]
    Source,
    #[serde(alias = "Target")]
    Target,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Source, Side::Target];
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Side::Source { "source" } else { "target" })
    }
}
