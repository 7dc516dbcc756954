; title: Saturating addition
; teaches: An unsigned sum that is smaller than an operand has wrapped, which is all that uadd.sat looks for.
; expect: correct

define i16 @src(i16 %a, i16 %b) {
  %sum = add i16 %a, %b
  %wrapped = icmp ult i16 %sum, %a
  %r = select i1 %wrapped, i16 -1, i16 %sum
  ret i16 %r
}

define i16 @tgt(i16 %a, i16 %b) {
  %r = call i16 @llvm.uadd.sat.i16(i16 %a, i16 %b)
  ret i16 %r
}
