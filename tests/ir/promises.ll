; Promises that the target adds in places where they are easily overlooked.

@P = global ptr null
declare void @g()
declare void @barrier() convergent
declare i64 @strlen(ptr)

!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = !{!"int", !0, i64 0}
!4 = !{!3, !3, i64 0}

define internal i32 @k(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal i32 @k_callee_with_a_prologue() prologue [2 x i8] c"\0F\0B" {
  ret i32 1
}

; The function still makes a convergent call, but calls of it may now be moved.
; expect: not-correct
define void @src_convergent_dropped() convergent {
  call void @barrier()
  ret void
}
define void @tgt_convergent_dropped() {
  call void @barrier()
  ret void
}

; The call comes to depend on a condition that may differ between threads.
; expect: not-correct
define void @src_convergent_split(i1 noundef %c) convergent {
  call void @barrier()
  ret void
}
define void @tgt_convergent_split(i1 noundef %c) convergent {
  br i1 %c, label %y, label %n
y:
  call void @barrier()
  ret void
n:
  call void @barrier()
  ret void
}

; The load is based on %p and comes before the write.
; expect: incorrect target-more-poisonous
define i32 @src_initializes_through_integer(ptr %p) {
  store ptr %p, ptr @P
  %i = ptrtoint ptr %p to i64
  %q = inttoptr i64 %i to ptr
  %v = load i32, ptr %q
  store i32 0, ptr %p
  ret i32 %v
}
define i32 @tgt_initializes_through_integer(ptr initializes((0, 4)) %p) {
  store ptr %p, ptr @P
  %i = ptrtoint ptr %p to i64
  %q = inttoptr i64 %i to ptr
  %v = load i32, ptr %q
  store i32 0, ptr %p
  ret i32 %v
}

; memcpy reads %p before it is written.
; expect: incorrect target-more-poisonous
define i32 @src_initializes_after_copy(ptr %p) {
  %a = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  store i32 0, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_initializes_after_copy(ptr initializes((0, 4)) %p) {
  %a = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  store i32 0, ptr %p
  %v = load i32, ptr %a
  ret i32 %v
}

; The store of the target may be deleted.
; expect: not-correct
define void @src_pure_masked_store(ptr %p, <2 x i1> noundef %m) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> zeroinitializer, ptr %p, <2 x i1> %m)
  ret void
}
define void @tgt_pure_masked_store(ptr %p, <2 x i1> noundef %m) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> zeroinitializer, ptr %p, <2 x i1> %m) memory(none)
  ret void
}

; A `tail` callee does not read the stack of its caller.
; expect: not-correct
define <2 x i32> @src_tail_masked_load(<2 x i1> noundef %m) {
  %p = alloca <2 x i32>
  store <2 x i32> <i32 1, i32 2>, ptr %p
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, <2 x i1> %m, <2 x i32> zeroinitializer)
  ret <2 x i32> %v
}
define <2 x i32> @tgt_tail_masked_load(<2 x i1> noundef %m) {
  %p = alloca <2 x i32>
  store <2 x i32> <i32 1, i32 2>, ptr %p
  %v = tail call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, <2 x i1> %m, <2 x i32> zeroinitializer)
  ret <2 x i32> %v
}

; An intrinsic is held to the attributes of its call.
; expect: incorrect source-more-defined
define void @src_noreturn_intrinsic() {
  call void @llvm.sideeffect()
  ret void
}
define void @tgt_noreturn_intrinsic() {
  call void @llvm.sideeffect() noreturn
  ret void
}

; So is a trap.
; expect: incorrect source-more-defined
define void @src_willreturn_trap() {
  call void @llvm.trap()
  unreachable
}
define void @tgt_willreturn_trap() {
  call void @llvm.trap() willreturn
  unreachable
}

; So is a library function.
; expect: not-correct
define i64 @src_noreturn_library(ptr %p) {
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}
define i64 @tgt_noreturn_library(ptr %p) {
  %r = call i64 @strlen(ptr %p) noreturn
  ret i64 %r
}

; So is a volatile memset.
; expect: not-correct
define void @src_noreturn_volatile_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)
  ret void
}
define void @tgt_noreturn_volatile_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true) noreturn
  ret void
}

; The volatile copy writes 1 in the source and 2 in the target.
; expect: not-correct
define void @src_volatile_copy(ptr %p) {
  %s = alloca i32
  store i32 1, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 4, i1 true)
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt_volatile_copy(ptr %p) {
  %s = alloca i32
  store i32 2, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 4, i1 true)
  store i32 0, ptr %p, align 1
  ret void
}

; The new tag may contradict the accesses of callers and of @g.
; expect: not-correct
define i32 @src_tag_added(ptr %p) {
  call void @g()
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @tgt_tag_added(ptr %p) {
  call void @g()
  %r = load i32, ptr %p, !tbaa !2
  ret i32 %r
}

; A caller may have stored an int there.
; expect: not-correct
define i32 @src_tag_changed(ptr %p) {
  %r = load i32, ptr %p, !tbaa !4
  ret i32 %r
}
define i32 @tgt_tag_changed(ptr %p) {
  %r = load i32, ptr %p, !tbaa !2
  ret i32 %r
}

; expect: not-correct
define i32 @src_byval_copy_is_argument_memory(ptr byval(i32) %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_byval_copy_is_argument_memory(ptr byval(i32) %p) memory(none) {
  %v = load i32, ptr %p
  ret i32 %v
}

@errno = external global i32
; expect: not-correct
define void @src_errno_as_a_global() {
  store i32 0, ptr @errno
  ret void
}
define void @tgt_errno_as_a_global() memory(readwrite, errnomem: none) {
  store i32 0, ptr @errno
  ret void
}

declare i32 @printf(ptr,...)
@S = constant [4 x i8] c"abc\00"
; expect: not-correct
define void @src_nobuiltin_dropped() {
  %r = call i32 (ptr, ...) @printf(ptr @S) nobuiltin
  ret void
}
define void @tgt_nobuiltin_dropped() {
  %r = call i32 (ptr, ...) @printf(ptr @S)
  ret void
}

declare void @wr(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn nofree
; expect: not-correct
define i32 @src_variadic_pointer_is_an_argument(i32 %n, ...) memory(argmem: readwrite) {
  %l = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %l)
  %p = va_arg ptr %l, ptr
  call void @llvm.va_end.p0(ptr %l)
  store i32 1, ptr %p
  call void @wr(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_variadic_pointer_is_an_argument(i32 %n, ...) memory(argmem: readwrite) {
  %l = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %l)
  %p = va_arg ptr %l, ptr
  call void @llvm.va_end.p0(ptr %l)
  store i32 1, ptr %p
  call void @wr(ptr %p)
  ret i32 1
}

; expect: not-correct
define void @src_merged_store_keeps_one_tag(ptr %p) {
  store i32 0, ptr %p, !tbaa !5
  %q = getelementptr i8, ptr %p, i64 4
  store float 0.0, ptr %q, !tbaa !6
  ret void
}
define void @tgt_merged_store_keeps_one_tag(ptr %p) {
  store i64 0, ptr %p, align 4, !tbaa !5
  ret void
}
!5 = !{!7, !7, i64 0}
!6 = !{!8, !8, i64 0}
!7 = !{!"int", !9, i64 0}
!8 = !{!"float", !9, i64 0}
!9 = !{!"char", !10, i64 0}
!10 = !{!"root"}

; expect: not-correct
define i32 @src_callee_without_valid_null(ptr %p) null_pointer_is_valid {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_callee_without_valid_null(ptr %p) null_pointer_is_valid {
  %v = call i32 @k(ptr %p)
  ret i32 %v
}

; expect: not-correct
define i32 @src_callee_with_a_prologue() {
  ret i32 1
}
define i32 @tgt_callee_with_a_prologue() {
  %v = call i32 @k_callee_with_a_prologue()
  ret i32 %v
}

; expect: not-correct
define i32 @src_other_operand_returned(i32 noundef %x, i32 noundef %y) {
%m = call i32 @llvm.smax.i32(i32 returned %x, i32 %y)
ret i32 %m
}
define i32 @tgt_other_operand_returned(i32 noundef %x, i32 noundef %y) {
%m = call i32 @llvm.smax.i32(i32 returned %y, i32 %x)
ret i32 %m
}

; expect: not-correct
define i32 @src_intrinsic_without_poison(i32 noundef %x) {
%m = call i32 @llvm.abs.i32(i32 %x, i1 true) 
%f = freeze i32 %m
ret i32 %f
}
define i32 @tgt_intrinsic_without_poison(i32 noundef %x) {
%m = call i32 @llvm.abs.i32(i32 %x, i1 true) nocreateundeforpoison
%f = freeze i32 %m
ret i32 %f
}

@G = global ptr null
declare ptr @n()
; expect: not-correct
define noalias ptr @src_fresh_result_stored() {
%m = call ptr @n()
store ptr poison, ptr @G
ret ptr %m
}
define noalias ptr @tgt_fresh_result_stored() {
%m = call ptr @n()
store ptr %m, ptr @G
ret ptr %m
}

; expect: not-correct
define void @src_volatile_copy_without_sync(ptr %p, ptr %q) {
call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 3, i1 true) 
ret void
}
define void @tgt_volatile_copy_without_sync(ptr %p, ptr %q) {
call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 3, i1 true) nosync
ret void
}

; expect: not-correct
define void @src_wide_assumption(ptr dereferenceable(4) %p) {
ret void
}
define void @tgt_wide_assumption(ptr dereferenceable(4) %p) {
call void @llvm.assume(i1 true) ["dereferenceable"(ptr %p, i128 18446744073709551620)]
ret void
}

; expect: correct
define i16 @src_load_past_restricted_call(ptr noalias %p, ptr %q) {
  call void @fills_argument(ptr %p)
  %v = load i16, ptr %q
  ret i16 %v
}
define i16 @tgt_load_past_restricted_call(ptr noalias %p, ptr %q) {
  %v = load i16, ptr %q
  call void @fills_argument(ptr %p)
  ret i16 %v
}

; expect: incorrect
define i16 @src_load_past_own_call(ptr noalias %p, ptr %q) {
  call void @fills_argument(ptr %p)
  %v = load i16, ptr %p
  ret i16 %v
}
define i16 @tgt_load_past_own_call(ptr noalias %p, ptr %q) {
  %v = load i16, ptr %p
  call void @fills_argument(ptr %p)
  ret i16 %v
}
declare void @fills_argument(ptr) memory(argmem: readwrite) nounwind willreturn

; expect: incorrect
define i32 @src_initialised_otherwise(ptr %p) {
  %same = icmp eq ptr %p, @initialised_global
  br i1 %same, label %twice, label %once
twice:
  store i32 poison, ptr @initialised_global
  store i32 1, ptr @initialised_global
  %v = load i32, ptr %p
  br label %once
once:
  %r = phi i32 [ %v, %twice ], [ 0, %0 ]
  store i32 2, ptr %p
  ret i32 %r
}
define i32 @tgt_initialised_otherwise(ptr initializes((0, 4)) %p) {
  %same = icmp eq ptr %p, @initialised_global
  br i1 %same, label %twice, label %once
twice:
  store i32 poison, ptr @initialised_global
  store i32 1, ptr @initialised_global
  %v = load i32, ptr %p
  br label %once
once:
  %r = phi i32 [ %v, %twice ], [ 0, %0 ]
  store i32 2, ptr %p
  ret i32 %r
}

; expect: unknown approximation
define void @src_errno_is_restricted(ptr %p) {
  store i32 0, ptr %p
  call void @sets_errno()
  ret void
}
define void @tgt_errno_is_restricted(ptr noalias %p) {
  store i32 0, ptr %p
  call void @sets_errno()
  ret void
}
declare void @sets_errno() memory(errnomem: write)
@initialised_global = global i32 0

; expect: correct
define void @src_callee_initialises(ptr %p) {
  call void @initialises_word(ptr initializes((0, 4)) %p)
  ret void
}
define void @tgt_callee_initialises(ptr initializes((0, 4)) %p) {
  call void @initialises_word(ptr initializes((0, 4)) %p)
  ret void
}

; expect: incorrect
define void @src_callee_initialises_less(ptr %p) {
  call void @initialises_word(ptr initializes((0, 4)) %p)
  ret void
}
define void @tgt_callee_initialises_less(ptr initializes((0, 5)) %p) {
  call void @initialises_word(ptr initializes((0, 4)) %p)
  ret void
}
declare void @initialises_word(ptr)

; expect: unknown approximation
define void @src_callee_reads_restricted(ptr noalias %p) {
  store i32 1, ptr @initialised_global
  call void @fills_argument(ptr %p)
  store i32 2, ptr @initialised_global
  ret void
}
define void @tgt_callee_reads_restricted(ptr noalias %p) {
  call void @fills_argument(ptr %p)
  store i32 2, ptr @initialised_global
  ret void
}
