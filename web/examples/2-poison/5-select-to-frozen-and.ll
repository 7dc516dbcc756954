; title: select as and, with freeze
; teaches: freeze turns poison into some fixed value, which repairs the fold.
; expect: correct

define i1 @src(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

define i1 @tgt(i1 %a, i1 %b) {
  %fixed = freeze i1 %b
  %r = and i1 %a, %fixed
  ret i1 %r
}
