; title: select as a branch
; teaches: Selecting on poison gives poison, but branching on it is undefined behaviour.
; expect: incorrect

define i32 @src(i1 %c, i32 %a, i32 %b) {
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i32 @tgt(i1 %c, i32 %a, i32 %b) {
entry:
  br i1 %c, label %yes, label %no
yes:
  ret i32 %a
no:
  ret i32 %b
}
