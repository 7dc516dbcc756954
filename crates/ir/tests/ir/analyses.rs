use lockstep_ir::{BlockId, Cfg, Dominators, LoopForest, Type};

use crate::{function, module};

fn flow(body: &str) -> (Dominators, LoopForest) {
    let module = module(&format!("define void @f(i1 %c) {{ {body} }}"));
    let f = function(&module, "f");
    let cfg = Cfg::new(f);
    let dominators = Dominators::new(&cfg);
    let forest = LoopForest::new(f, &cfg, &dominators);
    (dominators, forest)
}

#[test]
fn loops_nest() {
    let (dominators, forest) = flow(
        r#"0: br label %1
           1: br label %2
           2: br i1 %c, label %2, label %3, !llvm.loop !{!{!"llvm.loop.mustprogress"}}
           3: br i1 %c, label %1, label %4
           4: ret void
           5: br label %2"#,
    );
    let [outer, inner] = &forest.loops[..] else { panic!("{forest:?}") };
    assert_eq!((&outer.blocks[..], outer.mustprogress), (&[1, 2, 3].map(BlockId)[..], false));
    assert_eq!((&inner.blocks[..], inner.mustprogress), (&[BlockId(2)][..], true));
    assert_eq!((inner.parent, forest.irreducible_edge), (forest.innermost(BlockId(3)), None));
    assert!(
        dominators.dominates(BlockId(2), BlockId(4))
            && !dominators.dominates(BlockId(3), BlockId(2))
    );
}

#[test]
fn a_cycle_with_two_entries_is_reported() {
    let (dominators, forest) =
        flow("0: br i1 %c, label %1, label %2  1: br label %2  2: br label %1");
    assert!(forest.irreducible_edge.is_some() && forest.loops.is_empty());
    assert_eq!(dominators.parent(BlockId(2)), Some(BlockId(0)));
}

#[test]
fn layout_follows_the_module() {
    let cases = [
        ("", "{ i8, i64 }", Some(12), 4),
        ("e-i64:64", "{ i8, i64 }", Some(16), 8),
        ("e-i64:64", "<{ i8, i64 }>", Some(9), 1),
        ("", "[3 x i17]", Some(12), 4),
        ("", "<3 x i32>", Some(16), 16),
        ("", "<9 x i1>", Some(2), 2),
        ("E-p:16:16", "[2 x ptr addrspace(3)]", Some(4), 2),
        ("", "[18446744073709551615 x i16]", None, 2),
    ];
    for (layout, ty, size, align) in cases {
        let module = module(&format!("target datalayout = \"{layout}\" @g = external global {ty}"));
        let (layout, ty) = (&module.data_layout, &module.globals[0].ty);
        assert_eq!((layout.alloc_size(ty), layout.abi_align(ty)), (size, align), "{ty}");
    }
}

#[test]
fn values_flatten_to_lanes() {
    let ty =
        Type::structure(vec![Type::BOOL, Type::array(2, Type::vector(2, Type::Int(8))), Type::PTR]);
    assert_eq!(
        ty.lane_types(),
        [Type::BOOL, Type::Int(8), Type::Int(8), Type::Int(8), Type::Int(8), Type::PTR]
    );
    assert_eq!((ty.lane_range(&[1, 1]), ty.lane_range(&[3])), (Some(3..5), None));
}

#[test]
fn a_type_that_doubles_with_each_line_is_measured_and_compared() {
    let doubling = |leaf: &str| {
        let levels: String = (0..50)
            .map(|level| format!("%t{} = type {{ %t{level}, [1 x %t{level}] }}\n", level + 1))
            .collect();
        module(&format!("%t0 = type {{ {leaf} }}\n{levels}@g = external global %t50"))
    };
    let [first, second, other] = ["i8", "i8", "i7"].map(doubling);
    let ty = &first.globals[0].ty;
    assert_eq!(
        (first.data_layout.alloc_size(ty), ty.lane_count(), ty.to_string()),
        (Some(1 << 50), 1 << 50, "%t50".into())
    );
    assert!(*ty == second.globals[0].ty && *ty != other.globals[0].ty);
}
