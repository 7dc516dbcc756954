//! Parses each file named on the command line and prints it back. Standard error gets its errors or how long it took.

use std::time::Instant;

use lockstep_ir::{decode, parse, same_function};

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path)?;
        let start = Instant::now();
        match decode(&bytes).map_err(|error| vec![error]).and_then(|text| parse(&text)) {
            Ok(module) => {
                eprintln!("{path}: ok, {} bytes in {:?}", bytes.len(), start.elapsed());
                let printed = module.to_string();
                print!("{printed}");
                let survives = parse(&printed).is_ok_and(|again| {
                    again.to_string() == printed
                        && module
                            .definitions()
                            .all(|(id, _)| same_function(&module, id, &again, id))
                });
                if !survives {
                    eprintln!("{path}: the printed module differs");
                }
            }
            Err(errors) => errors.iter().for_each(|error| eprintln!("{path}:{error}")),
        }
    }
    Ok(())
}
