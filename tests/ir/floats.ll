; Floating point.

; expect: correct
define float @src_add_negative_zero(float %x) {
  %a = fadd float %x, -0.0
  ret float %a
}
define float @tgt_add_negative_zero(float %x) {
  ret float %x
}

; expect: incorrect value-mismatch
define float @src_add_positive_zero(float %x) {
  %a = fadd float %x, 0.0
  ret float %a
}
define float @tgt_add_positive_zero(float %x) {
  ret float %x
}

; expect: correct
define float @src_add_any_zero(float %x) {
  %a = fadd nsz float %x, 0.0
  ret float %a
}
define float @tgt_add_any_zero(float %x) {
  ret float %x
}

; expect: incorrect value-mismatch
define float @src_arithmetic_changes_nan(float %x) {
  ret float %x
}
define float @tgt_arithmetic_changes_nan(float %x) {
  %a = fmul float %x, 1.0
  ret float %a
}

; expect: correct
define double @src_commute(double %x, double %y) {
  %a = fmul double %x, %y
  ret double %a
}
define double @tgt_commute(double %x, double %y) {
  %a = fmul double %y, %x
  ret double %a
}

; expect: correct
define half @src_halve(half noundef %x, half noundef %y) {
  %a = fdiv half %x, 2.0
  ret half %a
}
define half @tgt_halve(half noundef %x, half noundef %y) {
  %a = fmul half %x, 0.5
  ret half %a
}

; expect: incorrect value-mismatch
define half @src_associate(half noundef %x, half noundef %y) {
  %a = fadd half %x, %y
  %b = fadd half %a, %y
  ret half %b
}
define half @tgt_associate(half noundef %x, half noundef %y) {
  %a = fadd half %y, %y
  %b = fadd half %x, %a
  ret half %b
}

; expect: correct
define half @src_associate_by_permission(half noundef %x, half noundef %y) {
  %a = fadd reassoc nsz half %x, %y
  %b = fadd reassoc nsz half %a, %y
  ret half %b
}
define half @tgt_associate_by_permission(half noundef %x, half noundef %y) {
  %a = fadd reassoc nsz half %y, %y
  %b = fadd reassoc nsz half %x, %a
  ret half %b
}

; expect: unknown approximation
define half @src_invent_permission(half noundef %x, half noundef %y) {
  %a = fdiv half %x, %y
  ret half %a
}
define half @tgt_invent_permission(half noundef %x, half noundef %y) {
  %a = fdiv arcp half %x, %y
  ret half %a
}

; expect: incorrect target-more-poisonous
define half @src_invent_nnan(half noundef %x, half noundef %y) {
  %a = fsub half %x, %y
  ret half %a
}
define half @tgt_invent_nnan(half noundef %x, half noundef %y) {
  %a = fsub nnan half %x, %y
  ret half %a
}

; expect: incorrect value-mismatch
define i1 @src_self_comparison(bfloat noundef %x) {
  %c = fcmp oeq bfloat %x, %x
  ret i1 %c
}
define i1 @tgt_self_comparison(bfloat noundef %x) {
  ret i1 true
}

; expect: correct
define i1 @src_class_of_nan(fp128 noundef %x) {
  %c = fcmp uno fp128 %x, %x
  ret i1 %c
}
define i1 @tgt_class_of_nan(fp128 noundef %x) {
  %c = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 3)
  ret i1 %c
}

; expect: correct
define i16 @src_round_trip(i16 %x) {
  %f = sitofp i16 %x to float
  %r = fptosi float %f to i16
  ret i16 %r
}
define i16 @tgt_round_trip(i16 %x) {
  ret i16 %x
}

; expect: incorrect value-mismatch
define i32 @src_lossy_round_trip(i32 %x) {
  %f = sitofp i32 %x to float
  %r = fptosi float %f to i32
  ret i32 %r
}
define i32 @tgt_lossy_round_trip(i32 %x) {
  ret i32 %x
}

; expect: incorrect value-mismatch
define half @src_minimum_of_nan(half noundef %x, half noundef %y) {
  %r = call half @llvm.minimum.f16(half %x, half %y)
  ret half %r
}
define half @tgt_minimum_of_nan(half noundef %x, half noundef %y) {
  %r = call half @llvm.minimumnum.f16(half %x, half %y)
  ret half %r
}

; expect: correct
define float @src_copy_own_sign(float %x) {
  %a = call float @llvm.fabs.f32(float %x)
  %r = call float @llvm.copysign.f32(float %a, float %x)
  ret float %r
}
define float @tgt_copy_own_sign(float %x) {
  ret float %x
}

; expect: correct
define i1 @src_flushed_input() "denormal-fp-math"="preserve-sign" {
  %c = fcmp oeq half 0xH0001, 0.0
  ret i1 %c
}
define i1 @tgt_flushed_input() "denormal-fp-math"="preserve-sign" {
  ret i1 true
}

; expect: unknown approximation
define float @src_sine(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}
define float @tgt_sine(float %x) {
  %r = call float @llvm.cos.f32(float %x)
  ret float %r
}

declare double @cos(double)

; expect: correct
define half @src_add_negative_zero_upward(half noundef %x) strictfp {
  %r = call half @llvm.experimental.constrained.fadd.f16(half %x, half -0.0, metadata !"round.upward", metadata !"fpexcept.ignore")
  ret half %r
}
define half @tgt_add_negative_zero_upward(half noundef %x) strictfp {
  ret half %x
}

; expect: incorrect value-mismatch downward
define half @src_add_negative_zero_dynamic(half noundef %x) strictfp {
  %r = call half @llvm.experimental.constrained.fadd.f16(half %x, half -0.0, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret half %r
}
define half @tgt_add_negative_zero_dynamic(half noundef %x) strictfp {
  ret half %x
}

; expect: incorrect source-more-defined
define half @src_promises_a_mode(half noundef %x) strictfp {
  %r = call half @llvm.experimental.constrained.fmul.f16(half %x, half 1.0, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret half %r
}
define half @tgt_promises_a_mode(half noundef %x) strictfp {
  %r = call half @llvm.experimental.constrained.fmul.f16(half %x, half 1.0, metadata !"round.upward", metadata !"fpexcept.ignore")
  ret half %r
}

; expect: correct
define half @src_third_upward() strictfp {
  %r = call half @llvm.experimental.constrained.fdiv.f16(half 1.0, half 3.0, metadata !"round.upward", metadata !"fpexcept.ignore")
  ret half %r
}
define half @tgt_third_upward() strictfp {
  ret half 0xH3556
}

; expect: correct
define double @src_even_function(double noundef %x) {
  %n = fneg double %x
  %r = call double @cos(double %n)
  ret double %r
}
define double @tgt_even_function(double noundef %x) {
  %r = call double @cos(double %x)
  ret double %r
}

; expect: not-correct
define double @src_odd_function(double noundef %x) {
  %n = fneg double %x
  %r = call double @llvm.sin.f64(double %n)
  ret double %r
}
define double @tgt_odd_function(double noundef %x) {
  %r = call double @llvm.sin.f64(double %x)
  ret double %r
}

; expect: correct
define half @src_square(half noundef %x) {
  %r = call nnan half @llvm.pow.f16(half %x, half 2.0)
  ret half %r
}
define half @tgt_square(half noundef %x) {
  %r = fmul nnan half %x, %x
  ret half %r
}

; expect: unknown approximation NaNs
define half @src_duplicated_operation(half noundef %x, ptr %p) {
  %a = fadd half %x, 1.0
  store half %a, ptr %p
  ret half %a
}
define half @tgt_duplicated_operation(half noundef %x, ptr %p) {
  %a = fadd half %x, 1.0
  store half %a, ptr %p
  %b = fadd half %x, 1.0
  ret half %b
}

; expect: not-correct
define half @src_ordered_reduction_is_not_regrouped(half noundef %a, half noundef %b, half noundef %c) {
  %d = fadd reassoc nsz half %a, %b
  %v = insertelement <1 x half> poison, half %b, i32 0
  %m = call half @llvm.vector.reduce.fadd.v1f16(half %a, <1 x half> %v)
  %r = fadd reassoc nsz half %m, %c
  ret half %r
}
define half @tgt_ordered_reduction_is_not_regrouped(half noundef %a, half noundef %b, half noundef %c) {
  %m = fadd reassoc nsz half %b, %c
  %r = fadd reassoc nsz half %a, %m
  ret half %r
}

; expect: unknown approximation
define float @src_negation_gains_a_rewrite(float noundef %x) {
  %q = fdiv float %x, 3.0
  %r = fneg float %q
  ret float %r
}
define float @tgt_negation_gains_a_rewrite(float noundef %x) {
  %q = fdiv float %x, 3.0
  %r = fneg arcp float %q
  ret float %r
}
