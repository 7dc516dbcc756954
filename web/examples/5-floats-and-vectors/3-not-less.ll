; title: Not less as greater or equal
; teaches: NaN is neither less nor greater. The inverse of olt is uge.
; expect: incorrect

define i1 @src(double %a, double %b) {
  %less = fcmp olt double %a, %b
  %r = xor i1 %less, true
  ret i1 %r
}

define i1 @tgt(double %a, double %b) {
  %r = fcmp oge double %a, %b
  ret i1 %r
}
