//! Which arguments must be tried as undef.

use lockstep_ir::{self as ir, Cfg, Dominators, Function, LoopForest, Opcode};

use lockstep_encode::Program;
use lockstep_encode::claims::must_be_defined;

/// Any count above one is as bad as any other.
const MANY: u8 = 2;

/// The arguments that the target may look at more than once.
///
/// If it looks at an undef argument just once, it runs as it would on some plain value, and the source may choose that
/// value at each of its own uses. So a proof for plain values covers that argument.
pub fn arguments_where_undef_matters(source: Program, target: Program) -> Vec<u32> {
    let bodies =
        source.module.with_callees(source.id).into_iter().map(|id| source.module.function(id));
    let tells_undef_apart =
        bodies.flat_map(|it| &it.instructions).any(|it| it.opcode == Opcode::Freeze);
    let looks = looks_at_arguments(target, tells_undef_apart);
    let parameters = source
        .function()
        .attributes
        .parameters
        .iter()
        .zip(&target.function().attributes.parameters);
    let matters = |((original, attributes), looks): (
        (&std::sync::Arc<_>, &std::sync::Arc<ir::ValueAttributes>),
        u8,
    )| {
        !must_be_defined(original)
            && (looks >= MANY || must_be_defined(attributes) || attributes.returned)
    };
    parameters
        .zip(looks)
        .map(matters)
        .zip(0..)
        .filter_map(|(matters, position)| matters.then_some(position))
        .collect()
}

fn looks_at_arguments(program: Program, tells_undef_apart: bool) -> Vec<u8> {
    let function: &Function = program.function();
    let cfg = Cfg::new(function);
    let forest = LoopForest::new(function, &cfg, &Dominators::new(&cfg));
    let observed = if tells_undef_apart { MANY } else { 1 };
    let may_read_back = function.instructions.iter().any(|instruction| {
        matches!(instruction.opcode, Opcode::Load(_)) || instruction.opcode.call().is_some()
    });
    let (mut arguments, mut results) =
        (vec![0; function.parameters.len()], vec![0; function.instructions.len()]);
    // Outside loops this order puts every user before what it uses. Inside them every use counts as many.
    for &block in cfg.reverse_post_order().iter().rev() {
        for &id in function.block(block).instructions.iter().rev() {
            let instruction = function.instruction(id);
            let (own, call) = (
                results[id.index()],
                instruction.opcode.call().map(|_| program.module.call_attributes(instruction)),
            );
            for (position, operand) in instruction.operands().iter().enumerate() {
                use ir::BinaryOp::{SDiv, SRem, UDiv, URem};
                let looks = match (&instruction.opcode, &call) {
                    _ if forest.innermost(block).is_some() || forest.irreducible_edge.is_some() => {
                        MANY
                    }
                    (Opcode::Ret, _) if must_be_defined(&function.attributes.result) => MANY,
                    (Opcode::Ret, _) => observed,
                    (Opcode::Store(_), _)
                        if position == 0 && !may_read_back && !operand.ty.is_vector() =>
                    {
                        observed
                    }
                    (Opcode::Freeze, _) => 1,
                    (Opcode::Binary(SDiv | SRem | UDiv | URem), _) => own.max(1),
                    (Opcode::Call(site), Some(attributes)) => {
                        let is_checked = must_be_defined(&attributes.result)
                            || instruction.metadata.noundef
                            || attributes
                                .parameters
                                .get(position)
                                .is_none_or(|p| must_be_defined(p) || p.returned);
                        let is_known = site.intrinsic.is_some()
                            || program.module.library_function(function, instruction).is_some();
                        let is_defined = instruction.called_function().is_some_and(|callee| {
                            !program.module.function(callee).is_declaration()
                        });
                        let takes_pointer = instruction
                            .arguments()
                            .iter()
                            .any(|argument| argument.ty.address_space().is_some());
                        match is_known {
                            _ if is_checked || is_defined => MANY,
                            true if takes_pointer
                                || instruction.ty.lane_count() == 0
                                || instruction.ty.address_space().is_some() =>
                            {
                                MANY
                            }
                            true => own.max(1),
                            false => observed,
                        }
                    }
                    (Opcode::Load(_) | Opcode::Store(_) | Opcode::Alloca { .. }, _) => MANY,
                    (opcode, _) if opcode.is_terminator() => MANY,
                    _ => own,
                };
                let count = match operand.value {
                    ir::Value::Argument(position) => &mut arguments[position as usize],
                    ir::Value::Instruction(id) => &mut results[id.index()],
                    _ => continue,
                };
                *count = MANY.min(*count + looks);
            }
        }
    }
    arguments
}
