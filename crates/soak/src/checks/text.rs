//! Printing and parsing, and our verifier against LLVM's.

use super::Batch;
use crate::generate::pick;
use crate::llvm;
use crate::mutate::mutate;
use anyhow::Result;
use lockstep_check::{Input, Request};
use lockstep_ir::{parse, same_function};

/// Damaged copies of a program are made until the parser accepts one, as those are where it may be too lenient.
const MOST_DAMAGES: usize = 40;

impl Batch {
    pub(super) fn text(&mut self) -> Result<()> {
        for _ in 0..self.size {
            let text = self.module(|features| features);
            self.compare_with_llvm(&text)?;
            let mut damaged: Vec<_> = (0..MOST_DAMAGES).map(|_| self.damage(&text)).collect();
            damaged.retain(|damaged| *damaged != text);
            let (accepted, refused): (Vec<_>, Vec<_>) =
                damaged.iter().partition(|it| parse(it).is_ok());
            for damaged in accepted.first().into_iter().chain(refused.first()) {
                self.compare_with_llvm(damaged)?;
            }
        }
        Ok(())
    }

    /// Puts one of the text's words in another place, or mutates it.
    fn damage(&mut self, text: &str) -> String {
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', '(', ')', ',']).collect();
        let (at, other) = (self.rng.usize(..words.len()), pick(&mut self.rng, &words));
        match self.rng.u8(..8) {
            0 => return mutate(text, &mut self.rng),
            1 => words[at] = "",
            2..=4 => words[at] = other,
            _ => words.insert(at, other),
        }
        words.concat()
    }

    fn compare_with_llvm(&mut self, text: &str) -> Result<()> {
        let objection = match (parse(text), llvm::run("llvm-as", &["-disable-output"], text)?) {
            (Ok(module), Ok(_)) => {
                self.tally.count("valid");
                let printed = module.to_string();
                let is_same = parse(&printed).is_ok_and(|again| {
                    again.to_string() == printed
                        && module
                            .definitions()
                            .all(|(id, _)| same_function(&module, id, &again, id))
                });
                (!is_same).then(|| "printing changes it".to_owned())
            }
            (Err(_), Err(_)) => {
                self.tally.count("invalid");
                None
            }
            // A word that may be a newer attribute is read, and makes its function `unknown`.
            (Ok(module), Err(_)) if has_unknown_attribute(&module) => None,
            (Ok(_), Err(complaint)) => Some(format!("only llvm-as refuses it: {complaint}")),
            (Err(errors), Ok(_)) => Some(format!("only we refuse it: {}", errors[0].message)),
        };
        if let Some(why) = objection {
            let request = Request { source: Input::new("source.ll", text), ..Request::default() };
            self.tally.disagree(&why, &request);
        }
        Ok(())
    }
}

fn has_unknown_attribute(module: &lockstep_ir::Module) -> bool {
    module.functions.iter().any(|function| {
        let calls =
            function.instructions.iter().filter_map(|it| Some(&it.opcode.call()?.attributes));
        calls.chain([&function.attributes]).any(|it| it.claims().any(|claims| claims.is_err()))
    })
}
