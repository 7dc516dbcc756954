//! All that a replay needs, as plain data. docs/model.md defines the terms.
//!
//! Whatever a witness leaves out has a default: a choice is 0, a call returns zeros and writes nothing, and a global
//! lies at any free address and holds zeros.

use std::collections::BTreeMap;

use lockstep_ir::RoundingMode;
pub use lockstep_model::Side;
use num_bigint::BigUint;
use serde::{Deserialize, Serialize};

/// Added to an operand position for the second of two looks at it.
pub const SECOND_LOOK: u32 = 1 << 31;
/// The position of the step through which a load reads memory.
pub const MEMORY: u32 = 1 << 30;
/// The position through which a call or load looks at its own result.
pub const RESULT: u32 = MEMORY + 1;
/// Added to a lane's index for the `Flush` of the product inside an `fmuladd`.
pub const PRODUCT: u32 = 1 << 16;

/// The inputs of a source and a target, what the outside world does to them, and the choices of each.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Witness {
    pub arguments: Vec<Argument>,
    /// Globals, functions and outside blocks.
    #[serde(with = "pairs")]
    pub blocks: BTreeMap<BlockName, Block>,
    /// The effect of the nth event, on both sides.
    pub events: BTreeMap<usize, Effect>,
    pub source: SideChoices,
    pub target: SideChoices,
    /// The position in `RoundingMode::ALL` of the mode that constrained intrinsics find in force.
    pub rounding: u8,
}

impl Witness {
    pub fn rounding_mode(&self) -> RoundingMode {
        RoundingMode::ALL.get(usize::from(self.rounding)).copied().unwrap_or_default()
    }

    /// With the provenance of each aligned word's first byte, which a load of a pointer takes, in the word's other bytes too.
    pub fn with_whole_pointers(mut self, word: u64) -> Witness {
        let effects =
            self.events.values_mut().flat_map(|it| it.writes.values_mut().map(|it| &mut it.at));
        for bytes in self.blocks.values_mut().map(|it| &mut it.bytes.at).chain(effects) {
            let mut first = None;
            for (&offset, byte) in bytes {
                match (byte, &first) {
                    (Byte::Bits(_, own), _) if offset % word == 0 => {
                        first = Some((offset, own.clone()))
                    }
                    (Byte::Bits(_, own), Some((start, theirs))) if offset - start < word => {
                        own.clone_from(theirs)
                    }
                    _ => {}
                }
            }
        }
        self
    }

    pub fn side(&self, side: Side) -> &SideChoices {
        match side {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }

    pub fn side_mut(&mut self, side: Side) -> &mut SideChoices {
        match side {
            Side::Source => &mut self.source,
            Side::Target => &mut self.target,
        }
    }
}

/// What belongs to one side alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SideChoices {
    #[serde(with = "pairs")]
    pub choices: BTreeMap<ChoiceKey, BigUint>,
    /// The effects of functional calls. One is ignored where the model gives the call the effect of an earlier one.
    #[serde(with = "pairs")]
    pub calls: BTreeMap<Site, Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    Poison,
    Undef,
    Lanes(Vec<Lane>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lane {
    Poison,
    /// An integer or a float.
    Bits(BigUint),
    Pointer {
        address: u64,
        provenance: Provenance,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provenance {
    #[default]
    Wildcard,
    Block(BlockName),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum BlockName {
    /// The empty block at address 0. An undef pointer has this provenance too.
    Null,
    /// A global or function, without its `@`.
    Global(String),
    Outside(u32),
    /// A local, which only an effect can name. On a side that has no such local it stands for `Null`. A pointer with
    /// this provenance takes its address as given.
    Local {
        source: Option<LocalName>,
        target: Option<LocalName>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum LocalName {
    /// The `alloca` or call that made it.
    Site(Site),
    /// The copy behind the `byval` parameter at this position.
    ByVal(u32),
}

/// A non-local block. For a global the module decides the size and whether it is read-only, if it says so, and a
/// constant has its initialiser.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub address: u64,
    pub size: u64,
    pub read_only: bool,
    pub heap: bool,
    /// Freed before the function starts.
    pub dead: bool,
    pub bytes: Bytes,
}

/// Sparse contents of a block, by offset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bytes {
    pub at: BTreeMap<u64, Byte>,
    pub default: Byte,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Byte {
    Poison,
    Bits(u8, Provenance),
}

impl Default for Byte {
    fn default() -> Self {
        Byte::Bits(0, Provenance::Wildcard)
    }
}

/// What an unknown call or a volatile access does. Writes and frees that the source rules out are skipped on both sides.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Effect {
    pub ending: CallEnding,
    /// Missing lanes are zero, or null.
    pub result: Vec<Lane>,
    #[serde(with = "pairs")]
    pub writes: BTreeMap<BlockName, Writes>,
    pub frees: Vec<BlockName>,
    /// The block behind a `noalias` result that is not poison. Without one the result is null.
    pub allocation: Option<Allocation>,
    /// What a landing pad gives if the call unwinds. Missing lanes are zero, or null.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exception: Vec<Lane>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallEnding {
    #[default]
    Returns,
    NeverReturns,
    Unwinds,
    Undefined,
}

/// The bytes that a call writes to one block, by offset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writes {
    pub at: BTreeMap<u64, Byte>,
    /// Written to every other offset. With `None` those keep their contents.
    pub default: Option<Byte>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allocation {
    pub size: u64,
    pub bytes: Bytes,
}

/// One execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The index of the instruction's id in its function.
    pub instruction: u32,
    /// How many times it has run before.
    pub run: u32,
}

impl Site {
    /// Stands for the function's entry where a parameter needs a site: the position is the parameter's. It names the
    /// looks at a `noundef` parameter and the `Address` of a `byval` copy.
    pub const ENTRY: Site = Site { instruction: u32::MAX, run: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Step {
    pub site: Site,
    pub position: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChoiceKey {
    pub kind: ChoiceKind,
    pub index: u32,
    /// Outermost use first.
    pub path: Vec<Step>,
}

impl ChoiceKey {
    /// The key of a choice that belongs to a site.
    pub fn at_site(kind: ChoiceKind, site: Site, index: u32) -> Self {
        ChoiceKey { kind, index, path: vec![Step { site, position: 0 }] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ChoiceKind {
    Undef,
    Uninitialised,
    Freeze,
    Nan,
    Zero,
    Fuse,
    Flush,
    AllocationFails,
    Address,
    Result,
}

/// JSON keys are strings, so a map with structured keys is written as a list of pairs.
mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<
        'de,
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    >(
        deserializer: D,
    ) -> Result<BTreeMap<K, V>, D::Error> {
        Ok(Vec::<(K, V)>::deserialize(deserializer)?.into_iter().collect())
    }
}
