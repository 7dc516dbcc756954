; title: Merging two byte stores
; teaches: Memory is little-endian here, so the merged constant has its bytes the wrong way round.
; expect: incorrect

define void @src(ptr %p) {
  store i8 1, ptr %p
  %next = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %next
  ret void
}

define void @tgt(ptr %p) {
  store i16 258, ptr %p, align 1
  ret void
}
