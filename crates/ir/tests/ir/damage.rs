//! Seeded damage to a valid module: nothing may panic, and whatever is accepted must survive printing.

use lockstep_ir::{Cfg, Dominators, LoopForest, parse, same_function};

use crate::{TOUR, module};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

fn damage(random: &mut Random) -> String {
    let odd = [
        "é",
        "\"",
        "0",
        "-1 ",
        "4294967296",
        "18446744073709551615",
        "*",
        "(",
        "!",
        "%",
        "void ",
        "\\",
        "0x",
        "...",
    ];
    let mut pieces: Vec<&str> = TOUR.split_inclusive([' ', '\n', '(', ')', ',']).collect();
    for _ in 0..=random.below(2) {
        let (at, other) = (random.below(pieces.len()), pieces[random.below(pieces.len())]);
        match random.below(9) {
            0 | 1 => pieces[at] = "",
            2..=4 => pieces[at] = other,
            5 => pieces.insert(at, other),
            6 => pieces.insert(at, odd[random.below(odd.len())]),
            7 => pieces[at] = odd[random.below(odd.len())],
            _ => pieces.truncate(at + 1),
        }
    }
    pieces.concat()
}

/// `LOCKSTEP_DAMAGE_ROUNDS` makes the run longer.
#[test]
fn damaged_text_is_refused_or_understood() {
    let rounds =
        std::env::var("LOCKSTEP_DAMAGE_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let (mut random, mut accepted) = (Random(1), 0);
    for _ in 0..rounds {
        let text = damage(&mut random);
        match parse(&text) {
            Err(errors) => assert!(text.get(errors[0].span.range()).is_some(), "{text}"),
            Ok(first) => {
                accepted += 1;
                let second = module(&first.to_string());
                for (id, function) in first.definitions() {
                    assert!(same_function(&first, id, &second, id), "{text}");
                    let cfg = Cfg::new(function);
                    LoopForest::new(function, &cfg, &Dominators::new(&cfg));
                }
            }
        }
    }
    assert!(accepted > rounds / 50, "only {accepted} damaged texts reached the printer");
}
