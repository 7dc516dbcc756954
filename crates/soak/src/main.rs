//! Runs the cross-checks for as long as asked. `cargo xtask soak` builds and starts this.

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use lockstep_soak::{Batch, Check, Disagreement, Tally};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Cross-checks Lockstep on generated programs. A round is one batch of each check, and has a seed of its own.
#[derive(Parser)]
struct Arguments {
    /// The checks to run; all by default
    checks: Vec<Check>,
    #[arg(long, default_value_t = 10)]
    rounds: u64,
    /// The seed of the first round
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Stop after the first batch with a disagreement
    #[arg(long)]
    fail_fast: bool,
    /// Where to write the files of each disagreement
    #[arg(long, default_value = "target/disagreements")]
    out: PathBuf,
    /// Only print this many pairs with their verdicts, as JSON
    #[arg(long)]
    print_verdicts: Option<usize>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(count) = arguments.print_verdicts {
        return Ok(serde_json::to_writer(
            std::io::stdout().lock(),
            &Batch::verdicts(arguments.seed, count),
        )?);
    }
    let checks =
        if arguments.checks.is_empty() { Check::value_variants() } else { &arguments.checks };
    let seeds = arguments.seed..arguments.seed + arguments.rounds;
    let mut totals: BTreeMap<Check, (Tally, Duration)> = BTreeMap::new();
    for (seed, check) in seeds.flat_map(|seed| checks.iter().map(move |check| (seed, *check))) {
        if check == Check::Expectations && seed != arguments.seed {
            continue;
        }
        let start = Instant::now();
        let tally = Batch::run(check, seed, check.batch_size())?;
        for (number, disagreement) in tally.disagreements.iter().enumerate() {
            let name = format!("{check:?}-{seed}-{number}").to_lowercase();
            save(disagreement, &arguments.out.join(name))?;
        }
        let stop = arguments.fail_fast && !tally.disagreements.is_empty();
        let (total, time) = totals.entry(check).or_default();
        total.add(tally);
        *time += start.elapsed();
        if stop {
            break;
        }
    }
    let mut all = Tally::default();
    for (check, (tally, time)) in totals {
        println!("{:12}{:5} s  {tally}", format!("{check:?}").to_lowercase(), time.as_secs());
        all.add(tally);
    }
    println!("{} programs in all", all.of("programs"));
    ensure!(all.disagreements.is_empty(), "{} disagreements", all.disagreements.len());
    Ok(())
}

fn save(Disagreement { why, request }: &Disagreement, folder: &Path) -> Result<()> {
    let why = why.lines().next().unwrap_or_default();
    println!("{}: {why}", folder.display());
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("options.json"), serde_json::to_string(&request.options)?)?;
    for input in [Some(&request.source), request.target.as_ref()].into_iter().flatten() {
        std::fs::write(folder.join(&input.name), &input.text)?;
    }
    Ok(())
}
