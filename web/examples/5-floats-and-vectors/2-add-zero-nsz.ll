; title: Adding zero under nsz
; teaches: nsz says that the sign of a zero does not matter.
; expect: correct

define float @src(float %x) {
  %r = fadd nsz float %x, 0.0
  ret float %r
}

define float @tgt(float %x) {
  ret float %x
}
