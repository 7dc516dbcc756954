; title: Dead store
; teaches: Nothing can read the first store before the second one overwrites it.
; expect: correct

define void @src(ptr %p, i32 %v) {
  store i32 0, ptr %p
  store i32 %v, ptr %p
  ret void
}

define void @tgt(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  ret void
}
