//! A C file that runs either program on a counterexample and prints what it does.

use std::collections::BTreeMap;

use lockstep_interp::witness::{self, BlockName, Byte, CallEnding, ChoiceKind, Lane, Side};
use lockstep_interp::{Detail, Options, Run, label, replay};
use lockstep_ir::{Constant, FloatKind, Instruction, Type, is_c_library_name};

use super::Presenter;
use super::notation::{c_name, quote};
use super::scene::Scene;
use crate::rewrite::{Argument, Role, Visit};
use crate::types::{self, CType, Shape};

const HEADING: &str = "\
/* Runs the source, or with -DTARGET the target, on the input that Lockstep found:

     cc -w -g -fno-builtin -ffp-contract=off -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=shift-base,function -fno-sanitize-recover=all test.c -lm

   The two print different things, or the target is stopped. For an uninitialised value, use -fsanitize=memory -DUNINITIALISED. */
";
/// A solver may choose a block that no machine can allocate, and use only its start.
const LARGEST_BLOCK: u64 = 1 << 24;
const ALLOCATORS: [&str; 5] = ["malloc", "calloc", "realloc", "free", "strdup"];
/// Unlike the other external functions, these really run.
const NATIVE: &str = "abort exit _Exit _exit quick_exit assert fprintf fputc fputs printf putc putchar puts fflush perror";

pub(super) fn write(presenter: &Presenter, scene: &Scene, texts: [&str; 2]) -> String {
    let options = Options { run_callees: true, detail: Detail::Requests, ..Options::default() };
    let replayed = replay(&presenter.pair(), scene.witness, &options);
    let runs = [&replayed.source, &replayed.target];
    let [source, target] = [0, 1].map(|side| Writer { presenter, scene, side, run: runs[side] });
    let either = |target: String, source: String| {
        format!("#ifdef TARGET\n{target}\n#else\n{source}\n#endif\n")
    };
    let programs = either(target.program(texts[1]), source.program(texts[0]));
    format!(
        "{HEADING}{programs}\n{}\n{}",
        include_str!("support.c"),
        either(target.driver(), source.driver())
    )
}

struct Writer<'w> {
    presenter: &'w Presenter<'w>,
    scene: &'w Scene<'w>,
    side: usize,
    run: &'w Run,
}

fn c_type(ty: &Type) -> &'static str {
    match ty {
        Type::Void => "void",
        Type::Ptr(_) => "void *",
        Type::Float(FloatKind::Float) => "float",
        Type::Float(_) => "double",
        Type::Int(1) => "_Bool",
        Type::Int(8) => "signed char",
        Type::Int(16) => "short",
        Type::Int(32) => "int",
        _ => "long",
    }
}

/// A statement that prints an expression.
fn show(expression: &str, ty: &Type, c_type: CType) -> String {
    match (ty, c_type.shape()) {
        (Type::Ptr(_), _) => format!("test_show_pointer((const void *){expression});"),
        (Type::Float(_), _) => format!(
            "SAY(\" %a\", {expression} != {expression} ? __builtin_nan(\"\") : (double){expression});"
        ),
        (_, Shape::Unsigned) => format!("SAY(\" %lu\", (unsigned long){expression});"),
        _ => format!("SAY(\" %ld\", (long){expression});"),
    }
}

impl Writer<'_> {
    fn module(&self) -> &lockstep_ir::Module {
        &self.presenter.modules[self.side]
    }

    /// The name of the external function that a call is of, if a stub stands for it. One through a pointer is `callback`.
    fn stubbed(&self, call: &Instruction) -> Option<String> {
        call.opcode.call().filter(|it| it.intrinsic.is_none())?;
        let Some(callee) = call.called_function().map(|id| self.module().function(id)) else {
            return Some("callback".into());
        };
        let name = c_name(&callee.name);
        let is_native = NATIVE.split(' ').any(|it| it == name)
            || ALLOCATORS.contains(&name)
            || (*name == *callee.name && is_c_library_name(name));
        let is_declared = self.presenter.originals[self.side]
            .find_function(name)
            .is_some_and(|id| self.presenter.originals[self.side].function(id).is_declaration());
        (callee.is_declaration() && is_declared && !is_native).then(|| name.to_owned())
    }

    /// One call of each stub.
    fn stubs(&self) -> BTreeMap<String, &Instruction> {
        let own = self.module().function(self.presenter.lowered.functions[self.side]);
        let calls = self.module().functions.iter().chain([own]).flat_map(|it| &it.instructions);
        calls.filter_map(|call| Some((self.stubbed(call)?, call))).collect()
    }

    /// The text, with the functions renamed that the test replaces or that the C library has too.
    fn program(&self, text: &str) -> String {
        let own = self.presenter.originals[self.side];
        let defined = own
            .definitions()
            .map(|it| it.1.name.to_string())
            .filter(|name| name == "main" || is_c_library_name(name));
        let allocators = ALLOCATORS.into_iter().filter(|name| {
            own.find_function(name).is_some_and(|id| own.function(id).is_declaration())
        });
        let replaced = self
            .stubs()
            .into_keys()
            .filter(|name| name != "callback")
            .chain(allocators.map(Into::into));
        let renamed: Vec<_> = defined
            .map(|name| (name, "program"))
            .chain(replaced.map(|name| (name, "test")))
            .collect();
        let before: String = renamed
            .iter()
            .map(|(name, prefix)| format!("#define {name} {prefix}_{name}\n"))
            .collect();
        format!("{before}#define inline\n#line 1\n{text}\n#undef main")
    }

    /// The address of a variable or a literal that the test can name on this side.
    fn named(&self, block: &BlockName) -> Option<String> {
        let BlockName::Global(name) = block else { return None };
        let global = self.module().global(self.module().find_global(name)?);
        if let Some(Constant::Bytes(text)) = global
            .initializer
            .as_ref()
            .and_then(|it| it.as_constant())
            .filter(|_| name.starts_with('.'))
        {
            return Some(format!("((unsigned char *){})", quote(text)));
        }
        let variable = types::global(self.module(), name);
        let is_in_function =
            variable.and_then(|it| it.child("scope")).is_some_and(|it| it.number("line").is_some());
        let is_hidden = is_in_function
            || name.starts_with(['.', '_'])
            || name.starts_with("std")
            || name.ends_with("#initial");
        (!is_hidden).then(|| {
            format!(
                "((unsigned char *)&{})",
                variable.and_then(|it| it.name()).as_deref().unwrap_or(name)
            )
        })
    }

    /// The expression for the start of a block. The test makes those that it cannot name.
    fn start_of(&self, block: &BlockName) -> Option<String> {
        let is_function =
            self.scene.objects.iter().any(|it| it.block == *block && it.ty.is_function());
        let position = self.scene.witness.blocks.keys().position(|it| it == block);
        self.callback()
            .filter(|_| is_function)
            .or_else(|| self.named(block))
            .or(position.map(|at| format!("test_starts[{at}]")))
    }

    fn callback(&self) -> Option<String> {
        self.stubs().contains_key("callback").then(|| "(unsigned char *)test_own_callback".into())
    }

    fn address(&self, to: Option<(BlockName, u64)>, address: u64) -> String {
        let known = to.and_then(|(block, offset)| {
            Some(format!("(void *)({} + {})", self.start_of(&block)?, offset as i64))
        });
        known.unwrap_or_else(|| format!("(void *){address:#x}"))
    }

    fn value(&self, lane: Option<&Lane>, ty: &Type) -> String {
        match (lane, ty) {
            (Some(Lane::Pointer { address, provenance }), _) => {
                self.address(self.scene.resolve(*address, provenance), *address)
            }
            (Some(Lane::Bits(bits)), Type::Float(FloatKind::Float)) => {
                format!("TEST_FLOAT({bits:#x})")
            }
            (Some(Lane::Bits(bits)), Type::Float(_)) => format!("TEST_DOUBLE({bits:#x})"),
            (Some(Lane::Bits(bits)), _) => format!("{bits:#x}"),
            _ => "0".into(),
        }
    }

    fn input(&self, position: usize) -> String {
        let witness::Argument::Lanes(lanes) = &self.scene.witness.arguments[position] else {
            return "0".into();
        };
        self.value(lanes.first(), &self.presenter.lowered.inputs[position].ty)
    }

    /// Statements that put bytes in a block.
    fn fill(&self, start: &str, bytes: &BTreeMap<u64, Byte>) -> String {
        let bits = |at: u64| if let Some(Byte::Bits(bits, _)) = bytes.get(&at) { *bits } else { 0 };
        let (mut text, mut next) = (String::new(), 0);
        for (&at, byte) in bytes {
            let Byte::Bits(low, provenance) = byte else { continue };
            let word = u64::from_le_bytes(std::array::from_fn(|index| {
                bits(at.wrapping_add(index as u64))
            }));
            match self.scene.resolve(word, provenance).filter(|it| {
                it.1.wrapping_add(1 << 12) < 1 << 24 && bytes.contains_key(&at.wrapping_add(7))
            }) {
                _ if at < next => {}
                Some(to) => {
                    text += &format!(
                        "  test_put_pointer({start} + {at}, {});\n",
                        self.address(Some(to), word)
                    );
                    next = at.saturating_add(8);
                }
                None => text += &format!("  {start}[{at}] = {low:#04x};\n"),
            }
        }
        text
    }

    fn driver(&self) -> String {
        let blocks = &self.scene.witness.blocks;
        let mut text = format!("static unsigned char *test_starts[{}];\n", blocks.len() + 1);
        let undefined = self.presenter.originals[self.side]
            .globals
            .iter()
            .filter(|it| it.initializer.is_none() && !it.name.starts_with("std"));
        for global in undefined {
            let size = self.module().data_layout.alloc_size(&global.ty).unwrap_or(0).max(64);
            text += &format!(
                "_Alignas(16) char test_own_{0}[{size}] TEST_SYMBOL(\"{0}\");\n",
                global.name
            );
        }
        text += &format!(
            "static int test_allocation_fails(int number) {{ return {}; }}\n",
            self.failing_allocations()
        );
        for (name, call) in self.stubs() {
            text += &self.stub(&name, call);
        }
        text += "\nint main(void) {\n  test_alarm(5);\n";
        let mut contents = String::new();
        let globals = self.module().globals.iter().map(|it| BlockName::Global(it.name.to_string()));
        for name in blocks.keys().cloned().chain(globals.filter(|it| !blocks.contains_key(it))) {
            let (block, start) =
                (blocks.get(&name).cloned().unwrap_or_default(), self.start_of(&name));
            let Some(start) = start.filter(|it| !it.ends_with("callback")) else { continue };
            let default = if let Byte::Bits(bits, _) = block.bytes.default { bits } else { 0 };
            let is_small = self.scene.used(&name).iter().all(|&at| at < LARGEST_BLOCK);
            let mut size = if is_small { block.size.min(LARGEST_BLOCK) } else { block.size };
            if let (BlockName::Global(own), Some(_)) = (&name, self.named(&name)) {
                let Some(global) =
                    self.module().find_global(own).map(|id| self.module().global(id))
                else {
                    continue;
                };
                size = self.module().data_layout.alloc_size(&global.ty).unwrap_or(0);
                if !global.constant
                    && self.presenter.modules.iter().all(|it| it.find_global(own).is_some())
                {
                    text += &format!("  test_note(\"{}\", {start}, {size});\n", c_name(own));
                }
                if !self.scene.is_input(&name) {
                    continue;
                }
                text += &format!("  test_fill({start}, {default}, {size});\n");
            } else if block.heap || block.dead {
                text += &format!(
                    "  {start} = test_note(\"{}\", __builtin_malloc({size}), {size});\n  test_fill({start}, {default}, {size});\n",
                    label(&name)
                );
            } else {
                // One that stands for a global is not shown, since the other side may have the global itself.
                let shown = if let BlockName::Outside(_) = name {
                    format!("\"{}\"", label(&name))
                } else {
                    "0".into()
                };
                text += &format!(
                    "  {start} = test_block({shown}, {size}, {}, {default});\n",
                    block.address % 16
                );
            }
            let mut bytes = block.bytes.at.clone();
            for at in self.scene.used(&name) {
                bytes.entry(at).or_insert(block.bytes.default.clone());
            }
            bytes.retain(|&at, _| at < size);
            contents += &self.fill(&start, &bytes);
            if block.dead {
                contents += &format!("  test_own_free({start});\n");
            }
        }
        text += &contents;
        text.extend(self.presenter.lowered.visits.iter().map(|visit| self.visit(visit)));
        text + "  test_show_memory();\n  test_exit(0);\n}"
    }

    /// A condition on the `number` of an allocation.
    fn failing_allocations(&self) -> String {
        let chosen = &self.scene.witness.side(Side::BOTH[self.side]).choices;
        let choices =
            self.run.choices.iter().filter(|it| it.key.kind == ChoiceKind::AllocationFails);
        let failing = choices
            .enumerate()
            .filter(|(_, it)| chosen.get(&it.key).is_some_and(|bits| bits.bit(0)));
        failing.map(|(number, _)| format!("number == {number} || ")).collect::<String>() + "0"
    }

    fn argument(&self, argument: &Argument) -> Option<String> {
        let input = self.presenter.lowered.inputs.get(argument.inputs.start);
        let Some((whole, _)) = argument.pieces else {
            let (ty, value) =
                (self.presenter.c_type(input?.c_type), self.input(argument.inputs.start));
            return match input?.role {
                Role::Result => None,
                Role::Copied => Some(format!("*({} *){value}", ty.name())),
                _ if matches!(ty.shape(), Shape::Pointer(to) if to.is_function())
                    && value != "(void *)0x0" =>
                {
                    Some(self.callback().map_or(value, |stub| format!("(void *){stub}")))
                }
                _ => Some(value),
            };
        };
        let ty = self.presenter.c_type((0, whole));
        let member = |(leaf, position): (types::Leaf, usize)| match leaf.ty.node {
            Some(_) => format!("value{} = {}; ", leaf.path, self.input(position)),
            None => format!("((char *)&value)[{}] = {}; ", leaf.offset / 8, self.input(position)),
        };
        let members: String =
            ty.leaves()?.into_iter().zip(argument.inputs.clone()).map(member).collect();
        Some(format!("({{ {} value = {{0}}; {members}value; }})", ty.name()))
    }

    fn visit(&self, visit: &Visit) -> String {
        let module = self.presenter.originals[self.side];
        let function = module.function(visit.functions[self.side]);
        let arguments: Vec<String> =
            visit.arguments[self.side].iter().filter_map(|it| self.argument(it)).collect();
        let name = if &*function.name == "main" { "program_main" } else { &function.name };
        let (call, result) =
            (format!("{name}({})", arguments.join(", ")), types::result_type(module, function));
        if let Some(count) = visit.repeats {
            return format!(
                "  for (int call = 0; call < (short){}; call++) {call};\n",
                self.input(count)
            );
        }
        if result.node.is_none() {
            return format!("  {call};\n  SAY(\"returns\\n\");\n");
        }
        let part = |leaf: types::Leaf| {
            match (leaf.ty.node, leaf.ty.shape()) {
            (None, _) => show(&format!("((char *)&result)[{}]", leaf.offset / 8), &leaf.ir_type(), leaf.ty),
            (_, Shape::Pointer(to)) if to.is_plain_char() && leaf.path.is_empty() => {
                "if ((unsigned long)result - (unsigned long)main + (1 << 28) < 1 << 29 && result) SAY(\" %.64s\", result); else test_show_pointer(result);".into()
            }
            _ => show(&format!("result{}", leaf.path), &leaf.ir_type(), leaf.ty),
        }
        };
        let parts: Vec<String> =
            result.leaves().unwrap_or_default().into_iter().map(part).collect();
        format!(
            "  __auto_type result = {call};\n  SAY(\"returns\");\n  {}\n  SAY(\"\\n\");\n",
            parts.join("\n  ")
        )
    }

    /// A function that prints its arguments and memory, and then does what the counterexample has that call do.
    fn stub(&self, name: &str, call: &Instruction) -> String {
        let parameters =
            call.arguments().iter().enumerate().map(|(at, it)| format!("{} a{at}", c_type(&it.ty)));
        let parameters = Some(parameters.collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty())
            .unwrap_or("void".into());
        let head = format!("{} test_own_{name}({parameters})", c_type(&call.ty));
        let is_literal = |operand: &lockstep_ir::Operand| matches!(operand.as_constant(), Some(&Constant::Global(id)) if self.module().global(id).name.starts_with(".str"));
        let shown = call.arguments().iter().enumerate().map(|(at, it)| match is_literal(it) {
            true => format!("  SAY(\" %.64s\", (char *)a{at});\n"),
            false => format!("  {}\n", show(&format!("a{at}"), &it.ty, CType::default())),
        });
        let made = self.run.calls.iter().filter_map(|made| {
            Some((self.stubbed(self.presenter.instruction(self.side, made.line)?)?, made))
        });
        let case = |(number, (_, made)): (usize, (String, &lockstep_interp::CallMade))| {
            let effect = made.key.get(self.scene.witness)?;
            let mut text = format!("  case {number}:\n");
            for (block, writes) in &effect.writes {
                let start = match block {
                    BlockName::Local { source, target } => {
                        let own = [source, target][self.side];
                        made.writable_locals
                            .iter()
                            .position(|it| it.is_some() && it == own)
                            .map(|at| format!("((unsigned char *)a{at})"))
                    }
                    _ => self.start_of(block).filter(|_| made.writable.contains(block)),
                };
                let Some(start) = start else { continue };
                let mut bytes = writes.at.clone();
                for (at, byte) in
                    self.scene.used(block).into_iter().zip(writes.default.iter().cycle())
                {
                    bytes.entry(at).or_insert(byte.clone());
                }
                text += &self.fill(&start, &bytes);
            }
            text.extend(effect.frees.iter().filter_map(|block| {
                Some(format!("  test_own_free({});\n", self.start_of(block)?))
            }));
            Some(match (effect.ending, &call.ty) {
                (CallEnding::NeverReturns, _) => text + "  test_exit(0);\n",
                (_, Type::Void) => text + "  return;\n",
                (_, ty) => text + &format!("  return {};\n", self.value(effect.result.first(), ty)),
            })
        };
        let cases: String = made.enumerate().filter(|it| it.1.0 == name).filter_map(case).collect();
        let noreturn = call.opcode.call().is_some_and(|it| it.attributes.function.noreturn);
        let end = if noreturn {
            "  test_exit(0);\n"
        } else if call.ty == Type::Void {
            ""
        } else {
            "  return 0;\n"
        };
        format!(
            "\n{head} TEST_SYMBOL(\"test_{name}\");\n{head} {{\n  SAY(\"calls {name}\");\n{}  SAY(\"\\n\");\n  test_show_memory();\n  switch (test_calls++) {{\n{cases}  }}\n{end}}}\n",
            shown.collect::<String>()
        )
    }
}
