; Fixed-point arithmetic, floats taken apart, and byte types.

; expect: correct
define i4 @src_fixed_product() {
  %r = call i4 @llvm.smul.fix(i4 3, i4 -3, i32 1)
  ret i4 %r
}
define i4 @tgt_fixed_product() {
  ret i4 -4
}

; expect: incorrect
define i4 @src_fixed_either_way() {
  ret i4 -5
}
define i4 @tgt_fixed_either_way() {
  %r = call i4 @llvm.smul.fix(i4 3, i4 -3, i32 1)
  ret i4 %r
}

; expect: correct
define i4 @src_fixed_whole(i4 %a, i4 %b) {
  %r = call i4 @llvm.smul.fix(i4 %a, i4 %b, i32 0)
  ret i4 %r
}
define i4 @tgt_fixed_whole(i4 %a, i4 %b) {
  %r = mul nsw i4 %a, %b
  ret i4 %r
}

; expect: incorrect source-more-defined
define i4 @src_fixed_overflow(i4 noundef %a) {
  %r = mul i4 %a, 3
  ret i4 %r
}
define i4 @tgt_fixed_overflow(i4 noundef %a) {
  %r = call i4 @llvm.umul.fix(i4 %a, i4 3, i32 0)
  ret i4 %r
}

; expect: correct
define i4 @src_fixed_one(i4 %a) {
  ret i4 %a
}
define i4 @tgt_fixed_one(i4 %a) {
  %r = call i4 @llvm.smul.fix.sat(i4 %a, i4 4, i32 2)
  ret i4 %r
}

; expect: correct
define i4 @src_fixed_quotient(i4 noundef %a) {
  %r = call i4 @llvm.sadd.sat(i4 %a, i4 %a)
  ret i4 %r
}
define i4 @tgt_fixed_quotient(i4 noundef %a) {
  %r = call i4 @llvm.sdiv.fix.sat(i4 %a, i4 1, i32 1)
  ret i4 %r
}

; expect: incorrect
define i4 @src_fixed_quotient_wrong() {
  %r = call i4 @llvm.udiv.fix(i4 3, i4 4, i32 1)
  ret i4 %r
}
define i4 @tgt_fixed_quotient_wrong() {
  ret i4 3
}

; expect: correct
define { half, i32 } @src_frexp_denormal() {
  %r = call { half, i32 } @llvm.frexp(half 0xH8003)
  ret { half, i32 } %r
}
define { half, i32 } @tgt_frexp_denormal() {
  ret { half, i32 } { half -0.75, i32 -22 }
}

; expect: correct
define half @src_frexp_twice(half noundef nofpclass(nan) %x) {
  %once = call { half, i32 } @llvm.frexp(half %x)
  %f = extractvalue { half, i32 } %once, 0
  %twice = call { half, i32 } @llvm.frexp(half %f)
  %r = extractvalue { half, i32 } %twice, 0
  ret half %r
}
define half @tgt_frexp_twice(half noundef nofpclass(nan) %x) {
  %once = call { half, i32 } @llvm.frexp(half %x)
  %r = extractvalue { half, i32 } %once, 0
  ret half %r
}

; expect: incorrect
define half @src_frexp_wrong(half %x) {
  %parts = call { half, i32 } @llvm.frexp(half %x)
  %r = extractvalue { half, i32 } %parts, 0
  ret half %r
}
define half @tgt_frexp_wrong(half %x) {
  ret half %x
}

; expect: correct
define { half, half } @src_modf() {
  %r = call { half, half } @llvm.modf(half -2.0)
  ret { half, half } %r
}
define { half, half } @tgt_modf() {
  ret { half, half } { half -0.0, half -2.0 }
}

; expect: correct
define void @src_bytes_copy(ptr %to, ptr %from) {
  call void @llvm.memmove(ptr %to, ptr %from, i64 8, i1 false)
  ret void
}
define void @tgt_bytes_copy(ptr %to, ptr %from) {
  %raw = load b64, ptr %from, align 1
  store b64 %raw, ptr %to, align 1
  ret void
}

; expect: incorrect source-more-defined
define void @src_bytes_misaligned(ptr %to, ptr %from) {
  call void @llvm.memmove(ptr %to, ptr %from, i64 2, i1 false)
  ret void
}
define void @tgt_bytes_misaligned(ptr %to, ptr %from) {
  %raw = load b16, ptr %from, align 2
  store b16 %raw, ptr %to, align 1
  ret void
}

; expect: correct
define i16 @src_bytes_as_number(ptr %p) {
  %r = load i16, ptr %p
  ret i16 %r
}
define i16 @tgt_bytes_as_number(ptr %p) {
  %raw = load b16, ptr %p
  %r = bitcast b16 %raw to i16
  ret i16 %r
}

; expect: not-correct
define void @src_bytes_not_a_number(ptr %to, ptr %from) {
  %raw = load b64, ptr %from
  store b64 %raw, ptr %to
  ret void
}
define void @tgt_bytes_not_a_number(ptr %to, ptr %from) {
  %number = load i64, ptr %from
  store i64 %number, ptr %to
  ret void
}

; expect: unknown unsupported b8
define i8 @src_bytes_passed(b8 %raw) {
  %r = bitcast b8 %raw to i8
  ret i8 %r
}
define i8 @tgt_bytes_passed(b8 %raw) {
  ret i8 0
}

; expect: not-correct
define i8 @src_poison_dividend_is_defined(i8 %x) {
  %r = call i8 @llvm.sdiv.fix.sat.i8(i8 poison, i8 -1, i32 0)
  ret i8 0
}
define i8 @tgt_poison_dividend_is_defined(i8 %x) {
  ret i8 1
}

; expect: correct
define i8 @src_saturating_division_speculated(i8 noundef %x) {
  ret i8 0
}
define i8 @tgt_saturating_division_speculated(i8 noundef %x) {
  %r = call i8 @llvm.sdiv.fix.sat.i8(i8 %x, i8 -1, i32 0)
  ret i8 0
}

; expect: not-correct
define x86_fp80 @src_widened_under_another_denormal_mode(float %a) {
  %r = fpext float %a to x86_fp80
  ret x86_fp80 %r
}
define x86_fp80 @tgt_widened_under_another_denormal_mode(float %a) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = fpext float %a to x86_fp80
  ret x86_fp80 %r
}

; expect: correct
define i8 @src_saturating_product_with_one(i8 %x) {
  %r = call i8 @llvm.smul.fix.sat.i8(i8 %x, i8 4, i32 2)
  ret i8 %r
}
define i8 @tgt_saturating_product_with_one(i8 %x) {
  ret i8 %x
}
