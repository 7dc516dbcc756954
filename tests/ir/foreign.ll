; Funclets, operand bundles, strict arithmetic, statepoints and inline assembly, which a proof needs both sides to keep.

declare void @work(i32)
declare i32 @handler(...)
@kind = external global i8
@other_kind = external global i8

; expect: correct
define void @src_cleanup(i32 %x) personality ptr @handler {
  %y = mul i32 %x, 2
  invoke void @work(i32 %y) to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  call void @work(i32 %y) [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
done:
  ret void
}
define void @tgt_cleanup(i32 %x) personality ptr @handler {
  %y = shl i32 %x, 1
  invoke void @work(i32 %y) to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  call void @work(i32 %y) [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
done:
  ret void
}

; expect: not-correct
define void @src_cleanup_after_throw() personality ptr @handler {
  invoke void @work(i32 0) noreturn to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  call void @work(i32 1) [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
done:
  unreachable
}
define void @tgt_cleanup_after_throw() personality ptr @handler {
  invoke void @work(i32 0) noreturn to label %done unwind label %pad
pad:
  %token = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %token) ]
  cleanupret from %token unwind to caller
done:
  unreachable
}

; expect: not-correct
define i8 @src_other_type_caught() personality ptr @handler {
  invoke void @work(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %pad] unwind to caller
pad:
  %token = catchpad within %switch [ptr @kind, i32 0, ptr null]
  catchret from %token to label %done
done:
  ret i8 0
}
define i8 @tgt_other_type_caught() personality ptr @handler {
  invoke void @work(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %pad] unwind to caller
pad:
  %token = catchpad within %switch [ptr @other_kind, i32 0, ptr null]
  catchret from %token to label %done
done:
  ret i8 0
}

; expect: correct
define void @src_bundle_kept(ptr %f, i32 %x) {
  %y = add i32 %x, 0
  call void %f(i32 %y) [ "kcfi"(i32 7) ]
  ret void
}
define void @tgt_bundle_kept(ptr %f, i32 %x) {
  call void %f(i32 %x) [ "kcfi"(i32 7) ]
  ret void
}

; expect: not-correct
define void @src_bundle_changed(ptr %f) {
  call void %f() [ "kcfi"(i32 7) ]
  ret void
}
define void @tgt_bundle_changed(ptr %f) {
  call void %f() [ "kcfi"(i32 8) ]
  ret void
}

; expect: correct
define i32 @src_strict_merged(double noundef %x) strictfp {
  %a = call i32 @llvm.experimental.constrained.fptosi.i32.f64(double %x, metadata !"fpexcept.ignore") strictfp
  call void @work(i32 %a) strictfp
  %b = call i32 @llvm.experimental.constrained.fptosi.i32.f64(double %x, metadata !"fpexcept.ignore") strictfp
  ret i32 %b
}
define i32 @tgt_strict_merged(double noundef %x) strictfp {
  %a = call i32 @llvm.experimental.constrained.fptosi.i32.f64(double %x, metadata !"fpexcept.ignore") strictfp
  call void @work(i32 %a) strictfp
  ret i32 %a
}

; The call may change the rounding mode.
; expect: not-correct
define double @src_strict_moved(double noundef %x) strictfp {
  call void @work(i32 0) strictfp
  %r = call double @llvm.experimental.constrained.fmul.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  ret double %r
}
define double @tgt_strict_moved(double noundef %x) strictfp {
  %r = call double @llvm.experimental.constrained.fmul.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  call void @work(i32 0) strictfp
  ret double %r
}

; expect: not-correct
define void @src_exception_dropped(double noundef %x) strictfp {
  %r = call double @llvm.experimental.constrained.fmul.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @work(i32 0) strictfp
  ret void
}
define void @tgt_exception_dropped(double noundef %x) strictfp {
  call void @work(i32 0) strictfp
  ret void
}

; expect: correct
define i8 @src_beside_a_fence(i8 %x) {
  call void @llvm.x86.sse.sfence()
  %r = mul i8 %x, 4
  ret i8 %r
}
define i8 @tgt_beside_a_fence(i8 %x) {
  %r = shl i8 %x, 2
  call void @llvm.x86.sse.sfence()
  ret i8 %r
}

; expect: not-correct
define void @src_store_past_a_fence(ptr %p) {
  store i8 1, ptr %p
  call void @llvm.x86.sse.sfence()
  ret void
}
define void @tgt_store_past_a_fence(ptr %p) {
  call void @llvm.x86.sse.sfence()
  store i8 1, ptr %p
  ret void
}

; expect: incorrect value-mismatch
define i8 @src_fault_at_a_label(i8 noundef %x) {
  callbr void asm sideeffect "jc $0", "!i"() to label %next [label %taken]
next:
  ret i8 0
taken:
  ret i8 %x
}
define i8 @tgt_fault_at_a_label(i8 noundef %x) {
  callbr void asm sideeffect "jc $0", "!i"() to label %next [label %taken]
next:
  ret i8 0
taken:
  ret i8 0
}

; A wide vector is passed in other registers.
; expect: not-correct
define <8 x float> @src_feature_dropped(<8 x float> %x) "target-features"="+avx" {
  ret <8 x float> %x
}
define <8 x float> @tgt_feature_dropped(<8 x float> %x) {
  ret <8 x float> %x
}

; expect: correct
define i8 @src_feature_named(i8 %x) {
  ret i8 %x
}
define i8 @tgt_feature_named(i8 %x) "target-features"="+avx" {
  ret i8 %x
}
