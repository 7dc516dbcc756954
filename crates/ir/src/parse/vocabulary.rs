//! Tells a word that may be of a newer LLVM from one that is misplaced or misspelt.

use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::Fault;
use crate::{
    AtomicOrdering, FastMath, Flags, FloatPredicate, GapKind, IntPredicate, Linkage, Span,
};

#[rustfmt::skip]
const INSTRUCTIONS: &[&str] = &[
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv", "frem", "fneg", "trunc", "zext", "sext", "fptrunc", "fpext",
    "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast",
    "addrspacecast", "getelementptr", "icmp", "fcmp", "select", "freeze", "phi", "extractelement",
    "insertelement", "shufflevector", "extractvalue", "insertvalue", "alloca", "load", "store",
    "fence", "cmpxchg", "atomicrmw", "va_arg", "call", "invoke", "callbr", "ret", "br", "switch",
    "indirectbr", "unreachable", "resume", "landingpad", "catchpad", "cleanuppad", "catchswitch",
    "catchret", "cleanupret",
];

/// Words of the grammar that no table holds, and words that people bring from C.
const OTHER_WORDS: &str = "to x label align addrspace atomic volatile fast tail musttail notail undef poison null zeroinitializer
    splat none noundef int unsigned long short char bool return";

pub(crate) fn is_instruction(word: &str) -> bool {
    INSTRUCTIONS.contains(&word)
}

fn is_known(word: &str) -> bool {
    let is_integer_type = |width: &str| width.starts_with(|c: char| c.is_ascii_digit());
    is_instruction(word)
        || OTHER_WORDS.split_whitespace().any(|known| known == word)
        || word.strip_prefix('i').is_some_and(is_integer_type)
        || Flags::default().set(word)
        || FastMath::default().set(word)
        || IntPredicate::from_keyword(word).is_some()
        || FloatPredicate::from_keyword(word).is_some()
        || AtomicOrdering::from_keyword(word).is_some()
        || Linkage::from_keyword(word).is_some()
}

impl Parser<'_> {
    /// The fault for something that a newer LLVM has, or may have.
    pub(super) fn newer(span: Span, problem: &str) -> Fault {
        Fault::new(span, format!("{problem}; the IR may be newer than Lockstep"))
            .or_gap(GapKind::Unknown)
    }

    /// Fails if the next token is a word that no LLVM up to 22 has here.
    pub(super) fn refuse_unknown_word(&self, what: &str) -> Parsed<()> {
        let word = self.word();
        if self.kind() != Kind::Word || self.is_type_ahead(0) || is_known(word) {
            return Ok(());
        }
        Err(Self::newer(self.span(), &format!("expected {what}, found `{word}`")))
    }

    pub(super) fn expected_or_newer(&self, what: &str) -> Fault {
        self.refuse_unknown_word(what).err().unwrap_or_else(|| self.expected(what))
    }

    /// A word that is one slip of the hand from an instruction is more likely that than a new one.
    pub(super) fn unknown_instruction(&self) -> Fault {
        let word = self.word();
        let is_near = |known: &&str| word.len() < 20 && strsim::osa_distance(word, known) == 1;
        match INSTRUCTIONS.iter().copied().find(is_near) {
            Some(known) if !self.is_type_ahead(0) => Fault::new(
                self.span(),
                format!("expected an instruction, found `{word}`; did you mean `{known}`?"),
            ),
            _ => self.expected_or_newer("an instruction"),
        }
    }
}
