; What is not modelled is `unknown`, by name, and the rest of the module is still checked.

; expect: unknown unsupported atomic
define i8 @src_atomic(ptr %p) {
  %v = load atomic i8, ptr %p seq_cst, align 1
  ret i8 %v
}
define i8 @tgt_atomic(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: unknown approximation assembly
define void @src_assembly() {
  call void asm sideeffect "nop", ""()
  ret void
}
define void @tgt_assembly() {
  ret void
}

; expect: unknown too-large 4096
define i5000 @src_huge(i5000 %x) {
  %r = add i5000 %x, 0
  ret i5000 %r
}
define i5000 @tgt_huge(i5000 %x) {
  ret i5000 %x
}

; expect: correct
define i32 @src_plain(i32 %x) {
  %r = add i32 %x, 0
  ret i32 %r
}
define i32 @tgt_plain(i32 %x) {
  ret i32 %x
}
