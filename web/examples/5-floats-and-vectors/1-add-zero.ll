; title: Adding zero to a float
; teaches: Negative zero plus zero is positive zero.
; expect: incorrect

define float @src(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt(float %x) {
  ret float %x
}
