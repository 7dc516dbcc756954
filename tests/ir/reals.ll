; Rewrites that hold over the real numbers.

; expect: correct
define float @src_regrouped(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd fast float %x, %y
  %r = fadd fast float %a, %z
  ret float %r
}
define float @tgt_regrouped(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd fast float %z, %x
  %r = fadd fast float %a, %y
  ret float %r
}

; expect: not-correct
define float @src_new_variable(float noundef %x, float noundef %y, float noundef %z) {
  %r = fadd fast float %x, %y
  ret float %r
}
define float @tgt_new_variable(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd fast float %x, %z
  %b = fsub fast float %y, %z
  %r = fadd fast float %a, %b
  ret float %r
}

; expect: not-correct
define float @src_new_flag(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd reassoc nsz float %x, %y
  %r = fadd fast float %a, %z
  ret float %r
}
define float @tgt_new_flag(float noundef %x, float noundef %y, float noundef %z) {
  %a = fadd fast float %z, %x
  %r = fadd fast float %a, %y
  ret float %r
}

; expect: correct
define double @src_power_of_four(double noundef %x) {
  %r = call double @llvm.pow.f64(double 4.0, double %x)
  ret double %r
}
define double @tgt_power_of_four(double noundef %x) {
  %m = fmul double %x, 2.0
  %r = call double @llvm.exp2.f64(double %m)
  ret double %r
}

; expect: not-correct
define double @src_wrong_factor(double noundef %x) {
  %r = call double @llvm.pow.f64(double 4.0, double %x)
  ret double %r
}
define double @tgt_wrong_factor(double noundef %x) {
  %m = fmul double %x, 4.0
  %r = call double @llvm.exp2.f64(double %m)
  ret double %r
}

; expect: not-correct
define double @src_overflowing_factor(double noundef %x) {
  %r = call ninf double @llvm.pow.f64(double 0.25, double %x)
  ret double %r
}
define double @tgt_overflowing_factor(double noundef %x) {
  %m = fmul ninf double %x, -2.0
  %r = call ninf double @llvm.exp2.f64(double %m)
  ret double %r
}

; expect: correct
define double @src_whole_power(double noundef %x) {
  %r = call afn double @llvm.pow.f64(double %x, double 5.0)
  ret double %r
}
define double @tgt_whole_power(double noundef %x) {
  %r = call afn double @llvm.powi.f64.i32(double %x, i32 5)
  ret double %r
}

; expect: not-correct
define double @src_exact_power(double noundef %x) {
  %r = call double @llvm.pow.f64(double %x, double 5.0)
  ret double %r
}
define double @tgt_exact_power(double noundef %x) {
  %r = call double @llvm.powi.f64.i32(double %x, i32 5)
  ret double %r
}

; expect: not-correct
define double @src_root_of_zero(double noundef %x) {
  %r = call double @llvm.pow.f64(double %x, double 0.5)
  ret double %r
}
define double @tgt_root_of_zero(double noundef %x) {
  %r = call double @llvm.sqrt.f64(double %x)
  ret double %r
}

; expect: not-correct
define double @src_cancelled_factor(double noundef %x, double noundef %z) {
  %zero = fsub fast double %x, %x
  %r = fmul reassoc nsz double %zero, %z
  ret double %r
}
define double @tgt_cancelled_factor(double noundef %x, double noundef %z) {
  ret double 0.0
}

; expect: incorrect
define <2 x float> @src_flag_on_a_reversal(<2 x float> noundef %x) {
  %r = call <2 x float> @llvm.vector.reverse.v2f32(<2 x float> %x)
  ret <2 x float> %r
}
define <2 x float> @tgt_flag_on_a_reversal(<2 x float> noundef %x) {
  %r = call nnan <2 x float> @llvm.vector.reverse.v2f32(<2 x float> %x)
  ret <2 x float> %r
}

declare <2 x float> @each(<2 x float>)

; expect: not-correct
define float @src_nan_in_another_lane(float noundef %x) {
  %v = insertelement <2 x float> <float 0.0, float 0x7FF8000000000000>, float %x, i32 0
  %r = call nnan <2 x float> @each(<2 x float> %v)
  %first = extractelement <2 x float> %r, i32 0
  ret float %first
}
define float @tgt_nan_in_another_lane(float noundef %x) {
  %v = insertelement <2 x float> <float 0.0, float 0x7FF8000000000000>, float %x, i32 0
  %r = call nnan <2 x float> @each(<2 x float> %v)
  ret float 7.0
}
