; title: One lane of a vector addition
; teaches: Lanes are independent, poison included, so only the extracted one needs computing.
; expect: correct

define i32 @src(<4 x i32> %v) {
  %sum = add <4 x i32> %v, <i32 1, i32 2, i32 3, i32 poison>
  %r = extractelement <4 x i32> %sum, i64 2
  ret i32 %r
}

define i32 @tgt(<4 x i32> %v) {
  %lane = extractelement <4 x i32> %v, i64 2
  %r = add i32 %lane, 3
  ret i32 %r
}
