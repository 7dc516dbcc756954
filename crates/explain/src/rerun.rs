//! Runs both sides again on arguments that the user typed.

use lockstep_interp::witness::{Block, BlockName};
use lockstep_interp::{Ending, Inconclusive, Outcome, Pair, Replay, Witness, label};
use serde::{Deserialize, Serialize};

use super::Counterexample;
use super::describe::{describe, replay_traced};
use super::text::{Reader, show_argument};

const FORMAT: &str = "witness1:";
const NEW_BLOCK_SIZE: u64 = 4096;
/// Far above the small addresses that a simplified counterexample has.
const NEW_BLOCKS_START: u64 = 0x4000_0000;

/// What both sides did with the new arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rerun {
    /// In this run the target did something that the source did not.
    pub differs: bool,
    /// One or two sentences.
    pub detail: String,
    pub counterexample: Counterexample,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RerunError {
    /// The position of the argument that is at fault, if one is.
    pub argument: Option<usize>,
    pub message: String,
}

impl RerunError {
    pub fn new(message: impl Into<String>) -> Self {
        RerunError { argument: None, message: message.into() }
    }
}

/// As a counterexample holds it.
pub fn write_witness(witness: &Witness) -> String {
    format!("{FORMAT}{}", serde_json::to_string(witness).unwrap_or_default())
}

pub fn read_witness(text: &str) -> Option<Witness> {
    serde_json::from_str(text.strip_prefix(FORMAT)?).ok()
}

/// Memory, the effects of calls and the choices stay as `witness` has them.
pub fn rerun(pair: &Pair, witness: &str, arguments: &[String]) -> Result<Rerun, RerunError> {
    let mut witness = read_witness(witness).ok_or_else(|| {
        RerunError::new("The counterexample is damaged. Check the functions again.")
    })?;
    let parameters = &pair.source.function.parameters;
    if arguments.len() != parameters.len() {
        return Err(RerunError::new(format!(
            "The function takes {} arguments, not {}.",
            parameters.len(),
            arguments.len()
        )));
    }
    add_new_blocks(&mut witness, arguments);
    let before = replay_traced(pair, &witness);
    if let Outcome::Inconclusive(
        why @ (Inconclusive::ImpossibleWitness(_) | Inconclusive::Unsupported(..)),
    ) = &before.outcome
        && before.source.work == 0
    {
        return Err(RerunError::new(format!(
            "The counterexample does not belong to these functions: {why}."
        )));
    }
    let reader = Reader { layout: &pair.source.module.data_layout, blocks: &before.memory };
    for (position, (argument, (parameter, text))) in
        witness.arguments.iter_mut().zip(parameters.iter().zip(arguments)).enumerate()
    {
        if text.trim() != show_argument(&parameter.ty, argument, &before.memory) {
            let at_fault = |why| RerunError {
                argument: Some(position),
                message: format!("{}: {why}.", parameter.name),
            };
            *argument = reader.argument(&parameter.ty, text).map_err(at_fault)?;
        }
    }
    let replayed = replay_traced(pair, &witness);
    Ok(Rerun {
        differs: matches!(replayed.outcome, Outcome::Differs(_)),
        detail: detail(&replayed),
        counterexample: describe(pair, &witness, &replayed),
    })
}

/// An argument that names the first block which does not exist gets it, full of zeros.
fn add_new_blocks(witness: &mut Witness, arguments: &[String]) {
    for name in (1..).map(BlockName::Outside) {
        if witness.blocks.contains_key(&name) {
            continue;
        }
        let is_free = |&address: &u64| {
            let is_apart = |block: &Block| {
                block.address >= address + NEW_BLOCK_SIZE
                    || block.address.saturating_add(block.size) <= address
            };
            witness.blocks.values().all(is_apart)
        };
        let address = (NEW_BLOCKS_START..1 << 32).step_by(1 << 20).find(is_free);
        let mut words =
            arguments.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        let Some(address) = address.filter(|_| words.any(|word| word == label(&name))) else {
            return;
        };
        witness.blocks.insert(name, Block { address, size: NEW_BLOCK_SIZE, ..Block::default() });
    }
}

fn detail(replayed: &Replay) -> String {
    let (source, target) = (&replayed.source.summary, &replayed.target.summary);
    match (&replayed.outcome, &replayed.source.ending) {
        (Outcome::Inconclusive(why), _) => format!("The runs cannot be compared: {why}."),
        (Outcome::Refines, Ending::Undefined(note)) => format!(
            "The source has undefined behaviour, so the target may do anything: {}.",
            note.text
        ),
        (Outcome::Refines, _) if source == target => format!("The two sides agree: each {source}."),
        (Outcome::Refines, _) => {
            format!("The target {target}, which the source allows: it {source}.")
        }
        (Outcome::Differs(difference), _) => match &difference.doubt {
            Some(doubt) => format!("{} That rests on {doubt}.", difference.sentence),
            None if difference.rests_on_source_choice => {
                format!("{} Other choices in the source may allow that.", difference.sentence)
            }
            None => difference.sentence.clone(),
        },
    }
}
