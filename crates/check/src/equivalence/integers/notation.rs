//! Values and addresses of a concrete run, as a C programmer writes them.

use crate::explain::Forms;
use lockstep_relate::Trial;
use lockstep_relate::program::{Kind, LOCALS, OBJECT_STRIDE, Programs, Register};

/// An address this close to a known one is taken to be in the same object.
const NEAR: u64 = 1 << 16;
const MOST_VALUES_LISTED: usize = 8;

pub(super) struct Notation<'a> {
    pub programs: &'a Programs,
    pub trial: &'a Trial,
    /// Where each of the caller's objects starts, as far as the runs show.
    blocks: Vec<u64>,
}

pub(super) fn type_name(kind: Kind) -> String {
    let integer = |bits| match bits {
        8 => "char".into(),
        16 => "short".into(),
        32 => "int".into(),
        64 => "long".into(),
        _ => format!("_BitInt({bits})"),
    };
    match kind {
        Kind::Int { bits: 1, .. } => "bool".into(),
        Kind::Int { bits, signed: true } => integer(bits),
        Kind::Int { bits, signed: false } => format!("unsigned {}", integer(bits)),

        _ => "pointer".into(),
    }
}

pub(super) fn forms(kind: Kind, bits: u64) -> Forms {
    Forms { hex: (kind != Kind::Pointer).then(|| format!("{bits:#x}")), ..Forms::default() }
}

impl<'a> Notation<'a> {
    pub fn new(programs: &'a Programs, trial: &'a Trial) -> Self {
        let mut notation = Self { programs, trial, blocks: Vec::new() };
        let arguments = (0..2)
            .flat_map(|side| notation.arguments(side))
            .filter(|(parameter, _)| parameter.kind == Kind::Pointer);
        let mut addresses: Vec<u64> = arguments
            .map(|(_, address)| address)
            .chain(trial.input.accessed.keys().copied())
            .collect();
        addresses.retain(|&address| address != 0 && programs.global_at(address).is_none());
        addresses.sort_unstable();
        let starts =
            (0..addresses.len()).filter(|&at| at == 0 || addresses[at] - addresses[at - 1] > NEAR);
        notation.blocks = starts.map(|at| addresses[at]).collect();
        notation
    }

    pub fn arguments(&self, side: usize) -> Vec<(&'a Register, u64)> {
        let main = self.programs.main(side);
        main.parameters
            .iter()
            .map(|&each| &main.registers[each])
            .zip(self.trial.input.arguments[side].iter().copied())
            .collect()
    }

    /// The parameters with their names, which say which side they are of if the sides' arguments differ.
    pub fn named_arguments(&self) -> Vec<(String, Kind, u64)> {
        let [source, target] = &self.trial.input.arguments;
        let suffixes: &[&str] = if source == target { &[""] } else { &["₁", "₂"] };
        let of_side = |(side, suffix): (usize, &&str)| {
            let named = |(parameter, bits): (&Register, u64)| {
                (
                    format!("{}{suffix}", parameter.name.as_deref().unwrap_or_default()),
                    parameter.kind,
                    bits,
                )
            };
            self.arguments(side).into_iter().map(named).collect::<Vec<_>>()
        };
        suffixes.iter().enumerate().flat_map(of_side).collect()
    }

    /// The name of the object around an address, and where it starts.
    pub fn object(&self, address: u64) -> (String, u64) {
        let start = address - address % OBJECT_STRIDE;
        match (
            self.programs.global_at(address),
            self.blocks.iter().rposition(|&block| block <= address),
        ) {
            (Some(global), _) => (global.name.clone(), global.address),
            _ if address >= LOCALS => ("local".into(), start),

            (_, Some(index)) if address - self.blocks[index] < NEAR << 4 => {
                (format!("block{}", index + 1), self.blocks[index])
            }
            _ => (format!("{address:#x}"), address),
        }
    }

    pub fn place(&self, address: u64) -> String {
        match self.object(address) {
            (name, start) if start == address => name,
            (name, start) => format!("{name}+{}", address - start),
        }
    }

    pub fn value(&self, kind: Kind, bits: u64) -> String {
        match (kind, self.programs.global_at(bits)) {
            (Kind::Pointer, _) if bits == 0 => "NULL".into(),
            (Kind::Pointer, Some(global)) => match global.constant.as_deref() {
                Some([text @ .., 0]) if bits == global.address && global.name.starts_with('.') => {
                    format!("\"{}\"", text.escape_ascii())
                }
                _ => format!("&{}", self.place(bits)),
            },
            (Kind::Pointer, _) => self.place(bits),

            _ => kind.number(bits).to_string(),
        }
    }

    /// What memory holds at first, where the runs look: "block1+4 holds 7".
    pub fn contents(&self) -> impl Iterator<Item = (u64, String)> {
        let input = &self.trial.input;
        input.accessed.iter().map(|(&address, &kind)| {
            let bytes = (address..address + u64::from(kind.bits() / 8))
                .rev()
                .map(|at| input.memory[0].get(&at).copied().unwrap_or_default());
            (address, self.value(kind, bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte))))
        })
    }

    /// The whole input in a phrase: "when n = 3 and block1 holds 7".
    pub fn input(&self) -> String {
        let arguments = self
            .named_arguments()
            .into_iter()
            .map(|(name, kind, bits)| format!("{name} = {}", self.value(kind, bits)));
        let mut parts: Vec<String> = arguments.collect();
        let mut contents = self
            .contents()
            .map(|(address, value)| format!("{} holds {value}", self.place(address)));
        parts.extend(contents.by_ref().take(MOST_VALUES_LISTED));
        parts.extend(contents.next().map(|_| "so on".into()));
        match parts.split_last() {
            None => "when it is called".into(),
            Some((only, [])) => format!("when {only}"),
            Some((last, others)) => format!("when {} and {last}", others.join(", ")),
        }
    }
}
