//! What a run has done and found.

use lockstep_check::Request;
use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<&'static str, u64>,
    pub disagreements: Vec<Disagreement>,
}

pub struct Disagreement {
    pub why: String,
    /// What shows it.
    pub request: Request,
}

impl Tally {
    pub fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    pub fn of(&self, what: &str) -> u64 {
        self.counts.get(what).copied().unwrap_or(0)
    }

    pub fn disagree(&mut self, why: &str, request: &Request) {
        self.disagreements.push(Disagreement { why: why.to_owned(), request: request.clone() });
    }

    pub fn add(&mut self, other: Tally) {
        for (what, count) in other.counts {
            *self.counts.entry(what).or_default() += count;
        }
        self.disagreements.extend(other.disagreements);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (what, count) in &self.counts {
            write!(f, "{count} {what}, ")?;
        }
        write!(f, "{} disagreements", self.disagreements.len())
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.why, self.request.source.text)?;
        self.request.target.iter().try_for_each(|target| write!(f, "; target\n{}", target.text))
    }
}
