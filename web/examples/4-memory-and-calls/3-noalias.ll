; title: Forwarding with noalias
; teaches: noalias, which is C's restrict, makes the overlapping case undefined.
; expect: correct

define i32 @src(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @tgt(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}
