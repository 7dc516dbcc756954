; title: Reassociating and keeping nsw
; teaches: A sum that does not overflow in one order can overflow in another.
; expect: incorrect

define i8 @src(i8 %a, i8 %b, i8 %c) {
  %ab = add nsw i8 %a, %b
  %r = add nsw i8 %ab, %c
  ret i8 %r
}

define i8 @tgt(i8 %a, i8 %b, i8 %c) {
  %bc = add nsw i8 %b, %c
  %r = add nsw i8 %a, %bc
  ret i8 %r
}
