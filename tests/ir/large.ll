; Pairs of more than 60 instructions, in which the built-in solver runs the source in the target's shadow.
; flags: --solver=builtin

; One round of six changes.
; expect: correct
define i32 @src_hash(ptr noundef %state, i32 noundef %h0) {
  %p1 = getelementptr inbounds i32, ptr %state, i64 1
  %x1 = load i32, ptr %p1
  %m1 = xor i32 %h0, %x1
  %h1 = mul i32 %m1, 16777619
  store i32 %h1, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %state, i64 2
  %x2 = load i32, ptr %p2
  %m2 = xor i32 %h1, %x2
  %h2 = mul i32 %m2, 16777619
  store i32 %h2, ptr %p2
  %p3 = getelementptr inbounds i32, ptr %state, i64 3
  %x3 = load i32, ptr %p3
  %any = or i32 %h2, %x3
  %both = and i32 %h2, %x3
  %m3 = sub i32 %any, %both
  %h3 = mul i32 %m3, 16777619
  store i32 %h3, ptr %p3
  %p4 = getelementptr inbounds i32, ptr %state, i64 4
  %x4 = load i32, ptr %p4
  %m4 = xor i32 %h3, %x4
  %h4 = mul i32 %m4, 16777619
  store i32 %h4, ptr %p4
  %p5 = getelementptr inbounds i32, ptr %state, i64 5
  %x5 = load i32, ptr %p5
  %m5 = xor i32 %h4, %x5
  %h5 = mul i32 %m5, 16777619
  store i32 %h5, ptr %p5
  %p6 = getelementptr inbounds i32, ptr %state, i64 6
  %x6 = load i32, ptr %p6
  %m6 = xor i32 %h5, %x6
  %h6 = mul i32 %m6, 16777619
  store i32 %h6, ptr %p6
  ret i32 %h6
}
define i32 @tgt_hash(ptr noundef %state, i32 noundef %h0) {
  %p1 = getelementptr inbounds i32, ptr %state, i64 1
  %x1 = load i32, ptr %p1
  %m1 = xor i32 %h0, %x1
  %h1 = mul i32 %m1, 16777619
  store i32 %h1, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %state, i64 2
  %x2 = load i32, ptr %p2
  %m2 = xor i32 %h1, %x2
  %h2 = mul i32 %m2, 16777619
  store i32 %h2, ptr %p2
  %p3 = getelementptr inbounds i32, ptr %state, i64 3
  %x3 = load i32, ptr %p3
  %m3 = xor i32 %h2, %x3
  %h3 = mul i32 %m3, 16777619
  store i32 %h3, ptr %p3
  %p4 = getelementptr inbounds i32, ptr %state, i64 4
  %x4 = load i32, ptr %p4
  %m4 = xor i32 %h3, %x4
  %h4 = mul i32 %m4, 16777619
  store i32 %h4, ptr %p4
  %p5 = getelementptr inbounds i32, ptr %state, i64 5
  %x5 = load i32, ptr %p5
  %m5 = xor i32 %h4, %x5
  %h5 = mul i32 %m5, 16777619
  store i32 %h5, ptr %p5
  %p6 = getelementptr inbounds i32, ptr %state, i64 6
  %x6 = load i32, ptr %p6
  %m6 = xor i32 %h5, %x6
  %h6 = mul i32 %m6, 16777619
  store i32 %h6, ptr %p6
  ret i32 %h6
}

; That round is wrong.
; expect: incorrect value-mismatch
define i32 @src_hash_wrong(ptr noundef %state, i32 noundef %h0) {
  %p1 = getelementptr inbounds i32, ptr %state, i64 1
  %x1 = load i32, ptr %p1
  %m1 = xor i32 %h0, %x1
  %h1 = mul i32 %m1, 16777619
  store i32 %h1, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %state, i64 2
  %x2 = load i32, ptr %p2
  %m2 = xor i32 %h1, %x2
  %h2 = mul i32 %m2, 16777619
  store i32 %h2, ptr %p2
  %p3 = getelementptr inbounds i32, ptr %state, i64 3
  %x3 = load i32, ptr %p3
  %any = or i32 %h2, %x3
  %both = and i32 %h2, %x3
  %m3 = sub i32 %any, %both
  %h3 = mul i32 %m3, 16777619
  store i32 %h3, ptr %p3
  %p4 = getelementptr inbounds i32, ptr %state, i64 4
  %x4 = load i32, ptr %p4
  %m4 = xor i32 %h3, %x4
  %h4 = mul i32 %m4, 16777619
  store i32 %h4, ptr %p4
  %p5 = getelementptr inbounds i32, ptr %state, i64 5
  %x5 = load i32, ptr %p5
  %m5 = xor i32 %h4, %x5
  %h5 = mul i32 %m5, 16777619
  store i32 %h5, ptr %p5
  %p6 = getelementptr inbounds i32, ptr %state, i64 6
  %x6 = load i32, ptr %p6
  %m6 = xor i32 %h5, %x6
  %h6 = mul i32 %m6, 16777619
  store i32 %h6, ptr %p6
  ret i32 %h6
}
define i32 @tgt_hash_wrong(ptr noundef %state, i32 noundef %h0) {
  %p1 = getelementptr inbounds i32, ptr %state, i64 1
  %x1 = load i32, ptr %p1
  %m1 = xor i32 %h0, %x1
  %h1 = mul i32 %m1, 16777619
  store i32 %h1, ptr %p1
  %p2 = getelementptr inbounds i32, ptr %state, i64 2
  %x2 = load i32, ptr %p2
  %m2 = xor i32 %h1, %x2
  %h2 = mul i32 %m2, 16777619
  store i32 %h2, ptr %p2
  %p3 = getelementptr inbounds i32, ptr %state, i64 3
  %x3 = load i32, ptr %p3
  %m3 = or i32 %h2, %x3
  %h3 = mul i32 %m3, 16777619
  store i32 %h3, ptr %p3
  %p4 = getelementptr inbounds i32, ptr %state, i64 4
  %x4 = load i32, ptr %p4
  %m4 = xor i32 %h3, %x4
  %h4 = mul i32 %m4, 16777619
  store i32 %h4, ptr %p4
  %p5 = getelementptr inbounds i32, ptr %state, i64 5
  %x5 = load i32, ptr %p5
  %m5 = xor i32 %h4, %x5
  %h5 = mul i32 %m5, 16777619
  store i32 %h5, ptr %p5
  %p6 = getelementptr inbounds i32, ptr %state, i64 6
  %x6 = load i32, ptr %p6
  %m6 = xor i32 %h5, %x6
  %h6 = mul i32 %m6, 16777619
  store i32 %h6, ptr %p6
  ret i32 %h6
}
