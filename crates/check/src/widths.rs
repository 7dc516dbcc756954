//! At which widths a rule or a scaled pair was found to hold, and the words for that.

use serde::{Deserialize, Serialize};

/// In JSON, `"all"` if it is proved for every width, or else the list of those at which it holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Widths {
    /// Proved for every width that the types and literals allow.
    All,
    /// Checked at these widths, in order, and found to hold.
    #[serde(untagged)]
    Listed(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub held: Widths,
    pub failing: Vec<u32>,
    /// Some typing was neither checked nor proved.
    pub is_partial: bool,
}

impl Coverage {
    pub(crate) fn partial(held: Vec<u32>) -> Self {
        Self { held: Widths::Listed(held), failing: Vec::new(), is_partial: true }
    }

    /// Keeps what holds in `other` too.
    pub(crate) fn intersect(&mut self, other: Coverage) {
        self.is_partial |= other.is_partial;
        self.failing.extend(other.failing);
        self.failing.sort_unstable();
        self.failing.dedup();
        match (&mut self.held, other.held) {
            (Widths::Listed(ours), Widths::Listed(theirs)) => {
                ours.retain(|width| theirs.contains(width))
            }
            (ours @ Widths::All, theirs) => *ours = theirs,
            (_, Widths::All) => {}
        }
    }
}

impl Widths {
    /// "for every width", "at width 8", "at widths 1 to 64 and 128".
    pub fn phrase(&self) -> String {
        let widths = match self {
            Widths::All => return "for every width".into(),
            Widths::Listed(widths) if widths.is_empty() => return "at no width".into(),
            Widths::Listed(widths) => widths,
        };
        let mut parts = Vec::new();
        for run in widths.chunk_by(|width, next| width + 1 == *next) {
            match run {
                [first, _, .., last] => parts.push(format!("{first} to {last}")),
                _ => parts.extend(run.iter().map(u32::to_string)),
            }
        }
        let (last, noun) =
            (parts.pop().unwrap_or_default(), if widths.len() == 1 { "width" } else { "widths" });
        format!(
            "at {noun} {}{}{last}",
            parts.join(", "),
            if parts.is_empty() { "" } else { " and " }
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_widths_are_given_by_their_ends() {
        let phrase = |widths: &[u32]| Widths::Listed(widths.into()).phrase();
        assert_eq!(phrase(&[8]), "at width 8");
        assert_eq!(phrase(&[1, 2]), "at widths 1 and 2");
        assert_eq!(phrase(&[1, 3, 4, 5, 128]), "at widths 1, 3 to 5 and 128");
    }

    #[test]
    fn widths_are_a_word_or_a_list_in_json() {
        for (widths, json) in [(Widths::All, "\"all\""), (Widths::Listed(vec![1, 2]), "[1,2]")] {
            assert_eq!(serde_json::to_string(&widths).unwrap(), json);
            assert_eq!(serde_json::from_str::<Widths>(json).unwrap(), widths);
        }
    }
}
