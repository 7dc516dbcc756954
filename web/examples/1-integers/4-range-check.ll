; title: Two comparisons in one
; teaches: Subtracting the lower end lets one unsigned comparison test both ends of a range.
; expect: correct

define i1 @src(i8 %c) {
  %from = icmp sge i8 %c, 48
  %to = icmp sle i8 %c, 57
  %r = and i1 %from, %to
  ret i1 %r
}

define i1 @tgt(i8 %c) {
  %digit = add i8 %c, -48
  %r = icmp ult i8 %digit, 10
  ret i1 %r
}
