use crate::{TOUR, module, through_llvm};

#[test]
fn printing_reaches_a_fixed_point() {
    let printed = module(TOUR).to_string();
    assert_eq!(module(&printed).to_string(), printed);
}

#[test]
fn llvm_reads_the_printed_module_as_it_reads_the_original() {
    // Comments list predecessors in the order of first mention, which is no part of the module.
    let code = |text: &str| {
        let printed = through_llvm(text).expect("LLVM accepts it");
        printed.lines().map(|line| line.split(';').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(code(&module(TOUR).to_string()), code(TOUR));
}

#[test]
fn an_excerpt_has_attributes_in_place_and_only_meaningful_metadata() {
    let module = module(
        "define i8 @f(ptr %p) #0 { %v = load i8, ptr %p, !prof !7, !range !9  ret i8 %v }
         attributes #0 = { nounwind }  !7 = !{}  !9 = !{i8 0, i8 200}",
    );
    assert_eq!(
        module.display_function(module.find_function("f").unwrap()).to_string(),
        "define i8 @f(ptr %p) nounwind {\n0:\n  %v = load i8, ptr %p, align 1, !range !0\n  ret i8 %v\n}\n!0 = !{i8 0, i8 -56}\n"
    );
}
