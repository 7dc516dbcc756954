//! Parses each file named on the command line and reports its errors and how long it took.

use std::time::Instant;

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path)?;
        let start = Instant::now();
        match lockstep_ir::decode(&bytes)
            .map_err(|error| vec![error])
            .and_then(|text| lockstep_ir::parse(&text))
        {
            Ok(_) => eprintln!("{path}: ok, {} bytes in {:?}", bytes.len(), start.elapsed()),
            Err(errors) => errors.iter().for_each(|error| eprintln!("{path}:{error}")),
        }
    }
    Ok(())
}
