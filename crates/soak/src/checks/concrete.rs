//! One function on one input: in the interpreter, as terms, and as machine code.

use super::{Batch, with_prelude};
use crate::case::Case;
use crate::generate::{Features, OBSERVED, Program, Ty};
use crate::llvm;
use anyhow::{Result, anyhow};
use lockstep_check::{Options, Reason, Verdict};
use lockstep_interp::witness::{Argument, ChoiceKind, Lane};
use lockstep_interp::{self as interp, Detail, Ending, Outcome, Pair, Replay, Witness};

/// More than any loop of a closed function that ends soon.
const UNROLL: u32 = 5;
const FUEL: u64 = 2000;

struct Call {
    name: String,
    program: Program,
    /// The lanes of each.
    arguments: Vec<Vec<u128>>,
}

impl Batch {
    pub(super) fn concrete(&mut self) -> Result<()> {
        let mut defined = Vec::new();
        for number in 0..self.size {
            let name = format!("f{number}");
            let program = self.program(&name, |features| Features { closed: true, ..features });
            let arguments = program.parameters.iter().map(|ty| ty.random_lanes(&mut self.rng));
            let call = Call { name, arguments: arguments.collect(), program };
            let run = call.replay_against(&call.program.text)?.source;
            let ending = match (&run.ending, run.summary.strip_prefix("returns ")) {
                // The encoder rightly allows for an object at an address that is made up.
                (Ending::Undefined(note), _) if note.text.ends_with("points to no object") => {
                    continue;
                }
                (Ending::Undefined(_), _) => "unreachable".to_owned(),
                (Ending::Returns { .. }, Some("poison")) => returning(["poison"; OBSERVED]),
                (Ending::Returns { .. }, Some(lanes)) if lanes.starts_with('[') => {
                    returning(lanes.trim_matches(['[', ']']).split(", "))
                }
                _ => continue,
            };
            self.encoder_agrees(&call, &ending);
            // After any other choice the machine's run might be undefined, where the interpreter's is not.
            let is_safe = run.choices.iter().all(|choice| {
                matches!(choice.key.kind, ChoiceKind::Nan | ChoiceKind::AllocationFails)
            });
            if is_safe && ending != "unreachable" {
                defined.push(call);
            }
        }
        self.machine_agrees(&defined)
    }

    /// With its arguments pinned, the function allows the interpreter's ending. The other way round, a
    /// counterexample must replay, which shows that the encoder finds no poison or undefined behaviour of its own.
    fn encoder_agrees(&mut self, call: &Call, ending: &str) {
        let [function, constant] =
            [&call.program.text, &call.stub(ending)].map(|text| with_prelude(&call.pinned(text)));
        let options = Options { src_unroll: Some(UNROLL), ..Options::default() };
        let forward = Case::new(&call.name, &function, &constant, options.clone());
        let finding = forward.verdict(&mut self.tally);
        if finding.verdict == Verdict::Incorrect {
            let why = format!("the encoder forbids what the interpreter did: {}", finding.detail);
            self.tally.disagree(&why, &forward.request);
        }
        let options = Options { tgt_unroll: Some(UNROLL), ..options };
        Case::new(&call.name, &constant, &function, options).verdict(&mut self.tally);
    }

    /// What lli prints is something that the interpreter allows.
    fn machine_agrees(&mut self, calls: &[Call]) -> Result<()> {
        let output = match (llvm::run("lli", &["-O0", "-"], &with_prelude(&harness(calls)))?, calls)
        {
            (Ok(output), _) => output,
            (Err(complaint), [call]) => {
                // An address or a NaN may have led the machine elsewhere.
                if call.is_decided_by_its_arguments()? {
                    self.tally.disagree(
                        &format!("lli failed: {complaint}"),
                        &call.case("unreachable").request,
                    );
                }
                return Ok(());
            }
            (Err(_), _) => {
                let mut halves = calls.chunks(calls.len().div_ceil(2));
                return halves.try_for_each(|half| self.machine_agrees(half));
            }
        };
        for (call, line) in calls.iter().zip(output.lines()) {
            self.tally.count("run by lli");
            let ending = returning(line.split_whitespace());
            if let Outcome::Differs(difference) = call.replay_against(&call.stub(&ending))?.outcome
                && difference.is_proof()
            {
                // The x86 back end does not yet order the two zeros, as the Language Reference does.
                let text = &call.program.text;
                let orders_zeros = text.contains("@llvm.minnum") || text.contains("@llvm.maxnum");
                if orders_zeros
                    && call.case(&ending).verdict(&mut self.tally).reason
                        == Some(Reason::Approximation)
                {
                    self.tally.count("known faults of LLVM");
                    continue;
                }
                let why = format!("lli is the target: {}", difference.sentence);
                self.tally.disagree(&why, &call.case(&ending).request);
            }
        }
        Ok(())
    }
}

fn returning<'a>(lanes: impl IntoIterator<Item = &'a str>) -> String {
    let lanes: Vec<_> = lanes.into_iter().map(|lane| format!("i64 {lane}")).collect();
    format!("ret [{OBSERVED} x i64] [{}]", lanes.join(", "))
}

/// A module that makes each call and prints a line of its results.
fn harness(calls: &[Call]) -> String {
    let result = format!("[{OBSERVED} x i64]");
    let mut text = format!(
        "declare i32 @putchar(i32)\n\
         @format = constant [6 x i8] c\"%lld \\00\"\ndefine void @show({result} %all) {{\n"
    );
    for index in 0..OBSERVED {
        text += &format!(
            "  %v{index} = extractvalue {result} %all, {index}\n  \
             call i32 (ptr, ...) @printf(ptr @format, i64 %v{index})\n"
        );
    }
    text += "  call i32 @putchar(i32 10)\n  ret void\n}\ndefine i32 @main() {\n";
    for call @ Call { name, .. } in calls {
        let arguments: Vec<_> =
            call.constants().map(|(ty, value)| format!("{ty} {value}")).collect();
        text += &format!(
            "  %{name} = call {result} @{name}({})\n  call void @show({result} %{name})\n",
            arguments.join(", ")
        );
    }
    text += "  ret i32 0\n}\n";
    text.extend(calls.iter().map(|call| call.program.text.as_str()));
    text
}

impl Call {
    fn constants(&self) -> impl Iterator<Item = (Ty, String)> {
        let typed = self.program.parameters.iter().zip(&self.arguments);
        typed.map(|(ty, lanes)| (*ty, ty.constant(lanes)))
    }

    /// A function of the same signature that only does this.
    fn stub(&self, ending: &str) -> String {
        let header = self.program.text.lines().next().unwrap_or_default();
        format!("{header}\nentry:\n  {ending}\n}}\n")
    }

    /// The function, assuming that it gets these arguments.
    fn pinned(&self, function: &str) -> String {
        let mut entry = "entry:\n".to_owned();
        for (at, (ty, value)) in self.constants().enumerate() {
            let bits = Ty::int(ty.total_bits());
            entry += &format!(
                "  %got{at} = bitcast {ty} %a{at} to {bits}\n  \
                 %wanted{at} = bitcast {ty} {value} to {bits}\n  \
                 %same{at} = icmp eq {bits} %got{at}, %wanted{at}\n  \
                 call void @llvm.assume(i1 %same{at})\n"
            );
        }
        function.replace("entry:\n", &entry)
    }

    fn case(&self, ending: &str) -> Case {
        let [source, target] =
            [&self.program.text, &self.stub(ending)].map(|text| with_prelude(&self.pinned(text)));
        Case::new(&self.name, &source, &target, Options::default())
    }

    fn is_decided_by_its_arguments(&self) -> Result<bool> {
        let outcome = self.replay_against(&self.stub("unreachable"))?.outcome;
        Ok(matches!(outcome, Outcome::Differs(difference) if difference.is_proof()))
    }

    fn replay_against(&self, target: &str) -> Result<Replay> {
        let parse = |function: &str| {
            let module = lockstep_ir::parse(&with_prelude(function))
                .map_err(|errors| anyhow!("{}\n{function}", errors[0].message))?;
            anyhow::Ok((module.find_function(&self.name).expect("its name"), module))
        };
        let ((source, source_module), (target, target_module)) =
            (parse(&self.program.text)?, parse(target)?);
        let argument = |lanes: &Vec<u128>| {
            Argument::Lanes(lanes.iter().map(|&bits| Lane::Bits(bits.into())).collect())
        };
        Ok(interp::replay(
            &Pair::new(&source_module, source, &target_module, target),
            &Witness {
                arguments: self.arguments.iter().map(argument).collect(),
                ..Witness::default()
            },
            &interp::Options { fuel: FUEL, run_callees: true, detail: Detail::Requests },
        ))
    }
}
