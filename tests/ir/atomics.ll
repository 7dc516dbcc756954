; Ordered atomics, `deopt` bundles and `x86_fp80` arithmetic, which a proof needs both sides to keep.

declare void @work()

; expect: correct
define i32 @src_kept(ptr %p, i32 %x) {
  %old = atomicrmw add ptr %p, i32 1 seq_cst
  %r = mul i32 %old, 2
  ret i32 %r
}
define i32 @tgt_kept(ptr %p, i32 %x) {
  %old = atomicrmw add ptr %p, i32 1 seq_cst
  %r = shl i32 %old, 1
  ret i32 %r
}

; expect: incorrect value-mismatch
define i32 @src_fault_beside(ptr %p, i32 noundef %x) {
  fence acquire
  %pair = cmpxchg ptr %p, i32 0, i32 %x acq_rel monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %r = sdiv i32 %old, 2
  ret i32 %r
}
define i32 @tgt_fault_beside(ptr %p, i32 noundef %x) {
  fence acquire
  %pair = cmpxchg ptr %p, i32 0, i32 %x acq_rel monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %r = ashr i32 %old, 1
  ret i32 %r
}

; expect: unknown approximation atomic
define i8 @src_weakened(ptr %p) {
  %v = load atomic i8, ptr %p acquire, align 1
  ret i8 %v
}
define i8 @tgt_weakened(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  ret i8 %v
}

; expect: unknown approximation atomic
define void @src_store_past_release(ptr %data, ptr %flag) {
  store i32 1, ptr %data
  fence release
  ret void
}
define void @tgt_store_past_release(ptr %data, ptr %flag) {
  fence release
  store i32 1, ptr %data
  ret void
}

; expect: correct
define i1 @src_guard_holds(i1 noundef %c, i32 %state) {
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"(i32 %state) ]
  ret i1 %c
}
define i1 @tgt_guard_holds(i1 noundef %c, i32 %state) {
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"(i32 %state) ]
  ret i1 true
}

; expect: unknown approximation bundles
define void @src_other_state(i32 %x) {
  call void @work() [ "deopt"(i32 %x) ]
  ret void
}
define void @tgt_other_state(i32 %x) {
  call void @work() [ "deopt"(i32 0) ]
  ret void
}

; expect: correct
define x86_fp80 @src_long_double(ptr %p, x86_fp80 noundef %x) {
  store x86_fp80 %x, ptr %p
  %y = load x86_fp80, ptr %p
  %r = fadd x86_fp80 %x, %y
  ret x86_fp80 %r
}
define x86_fp80 @tgt_long_double(ptr %p, x86_fp80 noundef %x) {
  store x86_fp80 %x, ptr %p
  %r = fadd x86_fp80 %x, %x
  ret x86_fp80 %r
}

; expect: not-correct
define x86_fp80 @src_other_operation(x86_fp80 noundef %x) {
  %r = fadd x86_fp80 %x, %x
  ret x86_fp80 %r
}
define x86_fp80 @tgt_other_operation(x86_fp80 noundef %x) {
  %r = fmul x86_fp80 %x, %x
  ret x86_fp80 %r
}

; expect: not-correct
define void @src_volatile_may_hang(ptr %p) {
  store atomic volatile i8 0, ptr %p seq_cst, align 1
  ret void
}
define void @tgt_volatile_may_hang(ptr %p) willreturn {
  store atomic volatile i8 0, ptr %p seq_cst, align 1
  ret void
}

; A guard that fails returns from the function, so the source is defined then.
; expect: not-correct
define void @src_guard_returns(i1 noundef %c) willreturn nounwind {
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  ret void
}
define void @tgt_guard_returns(i1 noundef %c) willreturn nounwind {
  call void @llvm.assume(i1 %c)
  call void (i1, ...) @llvm.experimental.guard(i1 %c) [ "deopt"() ]
  ret void
}

; expect: not-correct
define x86_fp80 @src_long_double_flushed(x86_fp80 noundef %x) {
  %r = fadd x86_fp80 %x, %x
  ret x86_fp80 %r
}
define x86_fp80 @tgt_long_double_flushed(x86_fp80 noundef %x) "denormal-fp-math"="preserve-sign" {
  %r = fadd x86_fp80 %x, %x
  ret x86_fp80 %r
}
