; What a call of an intrinsic or a library function promises about memory at the call itself.

declare i64 @strlen(ptr)
declare void @use(ptr)
@text = constant [2 x i8] c"a\00"

; expect: unknown approximation
define void @src_list_starts_without_a_write(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list)
  ret void
}
define void @tgt_list_starts_without_a_write(ptr %list, ...) {
  call void @llvm.va_start.p0(ptr %list) memory(none)
  ret void
}

; expect: unknown approximation
define void @src_side_effect_only_reads() {
  call void @llvm.sideeffect()
  ret void
}
define void @tgt_side_effect_only_reads() {
  call void @llvm.sideeffect() memory(read)
  ret void
}

; expect: unknown approximation
define i64 @src_constant_may_always_be_read() {
  %n = call i64 @strlen(ptr @text) memory(none)
  ret i64 %n
}
define i64 @tgt_constant_may_always_be_read() {
  ret i64 7
}

; expect: unknown approximation
define i8 @src_write_only_read_is_defined(ptr %p) {
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr writeonly %p, i64 1, i1 false)
  ret i8 0
}
define i8 @tgt_write_only_read_is_defined(ptr %p) {
  ret i8 1
}

; expect: incorrect
define i8 @src_argument_may_point_to_a_constant(ptr %p) memory(none) {
  %v = load i8, ptr %p
  ret i8 0
}
define i8 @tgt_argument_may_point_to_a_constant(ptr %p) memory(none) {
  ret i8 1
}

; expect: incorrect
define void @src_debugger_need_not_resume() {
  call void @llvm.debugtrap()
  ret void
}
define void @tgt_debugger_need_not_resume() {
  call void @llvm.debugtrap() willreturn
  ret void
}

; expect: unknown approximation
define void @src_marker_has_an_effect() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  ret void
}
define void @tgt_marker_has_an_effect() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a) memory(none)
  call void @use(ptr %a)
  ret void
}

; expect: unknown unsupported
define void @src_fill_of_a_copy(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 false)
  ret void
}
define void @tgt_fill_of_a_copy(ptr %p) {
  call void @llvm.memset.p0.i64(ptr byval(i8) %p, i8 0, i64 1, i1 false)
  ret void
}

@counter = global i8 0

; expect: unknown approximation
define i8 @src_load_is_speculated(i1 noundef %c) memory(none) {
  br i1 %c, label %read, label %done
read:
  %v = load i8, ptr @counter
  br label %done
done:
  %r = phi i8 [ 1, %0 ], [ %v, %read ]
  ret i8 %r
}
define i8 @tgt_load_is_speculated(i1 noundef %c) memory(none) {
  %v = load i8, ptr @counter
  %r = select i1 %c, i8 %v, i8 1
  ret i8 %r
}

declare void @without_alignment(ptr sret(i32))

; expect: correct
define i1 @src_callee_implies_the_alignment(ptr noundef %p) {
  call void @without_alignment(ptr sret(i32) align 1 %p)
  %address = ptrtoaddr ptr %p to i64
  %odd = trunc i64 %address to i1
  ret i1 %odd
}
define i1 @tgt_callee_implies_the_alignment(ptr noundef %p) {
  call void @without_alignment(ptr sret(i32) align 1 %p)
  ret i1 false
}
