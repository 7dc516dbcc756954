use lockstep_explain::{
    CauseKind, Counterexample, Explanation, Search, explain, rerun, search, simplify,
};
use lockstep_interp::{DifferenceKind, Pair};

/// Calls `work` on `@src` and `@tgt` with one signature, in which `@f` stands for the name. `;` separates instructions.
fn with_pair<T>(signature: &str, source: &str, target: &str, work: impl FnOnce(&Pair) -> T) -> T {
    let define = |name, body: &str| {
        format!("define {} {{\n{}\n}}\n", signature.replace("@f", name), body.replace(';', "\n"))
    };
    let text = define("@src", source) + &define("@tgt", target) + "declare i32 @ask()";
    let module = lockstep_ir::parse(&text).unwrap();
    let [source, target] = ["src", "tgt"].map(|name| module.find_function(name).unwrap());
    work(&Pair::new(&module, source, &module, target))
}

fn find(pair: &Pair) -> Option<Explanation> {
    let witness = search(
        pair,
        &Search { runs: 300, seed: 1, undef_inputs: true, poison_inputs: true },
        &|| false,
    )?;
    explain(pair, &simplify(pair, witness, &|| false))
}

fn counterexample(signature: &str, source: &str, target: &str) -> (DifferenceKind, Counterexample) {
    let finding = with_pair(signature, source, target, find).unwrap();
    (finding.kind, finding.counterexample)
}

fn values(counterexample: &Counterexample) -> Vec<&str> {
    counterexample.arguments.iter().map(|argument| argument.value.as_str()).collect()
}

#[test]
fn poison_is_traced_to_its_birth() {
    let (reason, found) = counterexample(
        "i32 @f(i32 %x, i32 %y)",
        "%a = add i32 %x, 1; ret i32 %a",
        "%a = add nsw i32 %x, 1; ret i32 %a",
    );
    assert_eq!((reason, values(&found)), (DifferenceKind::MorePoisonous, vec!["2147483647", "0"]));
    assert_eq!(found.arguments[0].forms.hex.as_deref(), Some("0x7fffffff"));
    assert_eq!([found.arguments[0].irrelevant, found.arguments[1].irrelevant], [false, true]);
    let cause = found.cause.unwrap();
    assert_eq!(
        (cause.kind, cause.line, &*cause.why),
        (CauseKind::Poison, 6, "2147483647 + 1 overflows, and the add is nsw")
    );
    assert_eq!(found.target.steps[0].note, Some(cause.why));
}

#[test]
fn a_refinement_has_no_counterexample() {
    assert!(
        with_pair(
            "i8 @f(i8 %x)",
            "%a = add nsw i8 %x, 1; %b = sub i8 %a, 1; ret i8 %b",
            "ret i8 %x",
            find
        )
        .is_none()
    );
    assert!(
        with_pair("i8 @f(i8 %x)", "%a = freeze i8 poison; ret i8 %a", "ret i8 5", find).is_none()
    );
}

#[test]
fn undef_stays_only_where_it_is_needed() {
    let (_, found) = counterexample(
        "i8 @f(i8 %x)",
        "%a = and i8 0, 0; ret i8 %a",
        "%a = xor i8 %x, %x; %b = freeze i8 %a; ret i8 %b",
    );
    assert!(
        found.hints[0].contains("needs %x to be") && found.hints[0].contains("`noundef`"),
        "{:?}",
        found.hints
    );
    assert!(
        found.target.choices.iter().any(|choice| choice.value != "0"),
        "{:?}",
        found.target.choices
    );
}

#[test]
fn a_late_iteration_is_found() {
    let counting = |step| {
        format!(
            "br label %l; l:; %i = phi i32 [0, %0], [%j, %l]; %s = phi i32 [0, %0], [%t, %l]; %late = icmp eq i32 %i, 1000; \
             %d = select i1 %late, i32 {step}, i32 1; %t = add i32 %s, %d; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n; \
             br i1 %c, label %l, label %e; e:; ret i32 %t"
        )
    };
    let (reason, found) = counterexample("i32 @f(i32 %n)", &counting(1), &counting(2));
    assert_eq!((reason, values(&found)), (DifferenceKind::ValueDiffers, vec!["1001"]));
    assert!(found.target.steps.iter().any(|step| step.skipped_before > 5000));
    assert!(found.target.path.contains(&"… 963 more".to_owned()), "{:?}", found.target.path);
}

#[test]
fn memory_is_small_and_shown() {
    let (reason, found) = counterexample(
        "void @f(ptr %p, ptr %q)",
        "store i8 1, ptr %p; store i8 2, ptr %q; ret void",
        "store i8 2, ptr %q; store i8 1, ptr %p; ret void",
    );
    assert_eq!((reason, values(&found)), (DifferenceKind::MemoryDiffers, vec!["block1", "block1"]));
    let [block] = &found.memory[..] else { panic!("{:?}", found.memory) };
    assert_eq!((&*block.address, &*block.size), ("0x1000", "1"));
    assert_eq!(
        (&*block.bytes[0].source, &*block.bytes[0].target, block.bytes[0].differs),
        ("02", "01", true)
    );
}

#[test]
fn calls_get_answers() {
    let (_, found) = counterexample(
        "i32 @f()",
        "%a = call i32 @ask(); ret i32 %a",
        "%a = call i32 @ask(); ret i32 0",
    );
    assert_eq!(
        (&*found.source.calls[0].text, &*found.source.calls[0].effect),
        ("@ask()", "returns 1")
    );
}

#[test]
fn edited_inputs_run_again() {
    with_pair(
        "i8 @f(i8 %x, <2 x float> %v, ptr %p)",
        "%l = load i8, ptr %p; ret i8 %x",
        "ret i8 0",
        |pair| {
            let witness = find(pair).unwrap().counterexample.witness;
            let run = |texts: [&str; 3]| rerun(pair, &witness, &texts.map(str::to_owned));
            let again = run(["0xff", "<1.5, poison>", "block1"]).unwrap();
            assert_eq!(
                (again.differs, values(&again.counterexample)),
                (true, vec!["-1", "<1.5, poison>", "block1"])
            );
            assert_eq!(
                run(["0", "undef", "block1"]).unwrap().detail,
                "The two sides agree: each returns 0."
            );
            assert!(
                run(["1", "poison", "block1 - 1"])
                    .unwrap()
                    .detail
                    .starts_with("The source has undefined behaviour")
            );
            for (texts, position, message) in [
                (["256", "poison", "null"], 0, "%x: 256 does not fit in 8 bits."),
                (["", "poison", "null"], 0, "%x: a value is missing."),
                (["1", "<1.0>", "null"], 1, "%v: <2 x float> has 2 elements, not 1."),
                (["1", "<1.0, é>", "null"], 1, "%v: `é` is not a float"),
                (["1", "poison", "block12"], 2, "%p: `block12` is not a pointer"),
            ] {
                let error = run(texts).unwrap_err();
                assert!(
                    error.argument == Some(position) && error.message.starts_with(message),
                    "{error:?}"
                );
            }
            assert!(
                rerun(pair, &witness[..witness.len() - 1], &[])
                    .unwrap_err()
                    .message
                    .contains("damaged")
            );
        },
    );
}

#[test]
fn blocks_are_numbered_from_one() {
    let (_, found) = counterexample(
        "i8 @f(ptr %unused, ptr noalias %p)",
        "%l = load i8, ptr %p; ret i8 %l",
        "ret i8 0",
    );
    assert_eq!(values(&found), ["null", "block1"]);
    assert_eq!(found.memory[0].bytes[0].initial, "01");
}

#[test]
fn the_search_follows_pointers_and_comparisons_deep_into_a_function() {
    let body = |result| {
        format!(
            "%a = getelementptr i8, ptr %p, i64 800; %q = load ptr, ptr %a; %b = getelementptr i8, ptr %q, i64 2400; %r = load ptr, ptr %b
            %v = load i32, ptr %r; %k = mul i32 4001, 77; %c = icmp eq i32 %v, %k; br i1 %c, label %in, label %out
            in:; %w = call i32 @ask(); %l = add i32 %k, 5000; %d = icmp eq i32 %w, %l; br i1 %d, label %deep, label %out
            deep:; ret i8 {result}; out:; ret i8 0"
        )
    };
    assert_eq!(counterexample("i8 @f(ptr %p)", &body(1), &body(2)).0, DifferenceKind::ValueDiffers);
}

#[test]
fn poison_from_input_memory_is_traced_to_its_load() {
    let load = "%l = load i8, ptr %p";
    let source = format!("{load}; %r = select i1 %c, i8 %l, i8 0; ret i8 %r");
    let target = format!("{load}; %m = sext i1 %c to i8; %r = and i8 %m, %l; ret i8 %r");
    let (_, found) = counterexample("i8 @f(i1 noundef %c, ptr %p)", &source, &target);
    let cause = found.cause.unwrap();
    assert_eq!((cause.line, &*cause.why), (7, "the load reads poison from block1"));
}

#[test]
fn a_rerun_can_part_two_pointers_that_shared_a_block() {
    let stores = "store i8 1, ptr %p; store i8 2, ptr %q";
    let (source, target) =
        (format!("{stores}; %l = load i8, ptr %p; ret i8 %l"), format!("{stores}; ret i8 1"));
    with_pair("i8 @f(ptr %p, ptr %q)", &source, &target, |pair| {
        let found = find(pair).unwrap().counterexample;
        assert_eq!(values(&found), ["block1", "block1"]);
        let parted =
            rerun(pair, &found.witness, &["block1", "block2+8"].map(str::to_owned)).unwrap();
        assert_eq!(parted.detail, "The two sides agree: each returns 1.");
        assert_eq!(values(&parted.counterexample), ["block1", "block2+8"]);
    });
}
