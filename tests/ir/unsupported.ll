; What is not modelled is `unknown`, by name, and the rest of the module is still checked.

; expect: unknown unsupported ppc_fp128
define ppc_fp128 @src_double_double(ppc_fp128 %x) {
  ret ppc_fp128 %x
}
define ppc_fp128 @tgt_double_double(ppc_fp128 %x) {
  %v = fneg ppc_fp128 %x
  ret ppc_fp128 %v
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
