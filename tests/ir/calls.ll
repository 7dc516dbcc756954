; Calls and their attributes.

@greeting = constant [4 x i8] c"hi\0A\00"
declare void @first()
declare void @second()
declare void @take(ptr)
declare void @peek(ptr captures(none))
declare void @show(i32)
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @reader() memory(read) nounwind willreturn
declare i32 @may_hang(i32) memory(none) nounwind
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)

define i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define void @k(i1 %c) {
call void (i1, ...) @llvm.experimental.guard(i1 %c) ["deopt"()]
ret void
}

; expect: incorrect call-mismatch
define void @src_order() {
  call void @first()
  call void @second()
  ret void
}
define void @tgt_order() {
  call void @second()
  call void @first()
  ret void
}

; expect: correct
define void @src_refined_argument(i32 %x) {
  %a = add nsw i32 %x, 1
  call void @show(i32 %a)
  ret void
}
define void @tgt_refined_argument(i32 %x) {
  %a = add i32 %x, 1
  call void @show(i32 %a)
  ret void
}

; expect: incorrect
define void @src_store_past_call(ptr %p) {
  store i8 1, ptr %p
  call void @first()
  ret void
}
define void @tgt_store_past_call(ptr %p) {
  call void @first()
  store i8 1, ptr %p
  ret void
}

; expect: incorrect source-more-defined
define i32 @src_hoist_over_exit(i32 %x) {
  call void @first()
  %d = udiv i32 1, %x
  ret i32 %d
}
define i32 @tgt_hoist_over_exit(i32 %x) {
  %d = udiv i32 1, %x
  call void @first()
  ret i32 %d
}

; expect: incorrect value-mismatch
define i32 @src_escaped_local() {
  %a = alloca i32
  call void @take(ptr %a)
  store i32 1, ptr %a
  call void @first()
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_escaped_local() {
  %a = alloca i32
  call void @take(ptr %a)
  store i32 1, ptr %a
  call void @first()
  ret i32 1
}

; expect: correct
define i32 @src_uncaptured_local() {
  %a = alloca i32
  call void @peek(ptr %a)
  store i32 1, ptr %a
  call void @first()
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_uncaptured_local() {
  %a = alloca i32
  call void @peek(ptr %a)
  store i32 1, ptr %a
  call void @first()
  ret i32 1
}

; expect: incorrect
define void @src_contents_of_local() {
  %a = alloca i8
  store i8 1, ptr %a
  call void @peek(ptr %a)
  ret void
}
define void @tgt_contents_of_local() {
  %a = alloca i8
  store i8 2, ptr %a
  call void @peek(ptr %a)
  ret void
}

; expect: correct
define i32 @src_merge_pure(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %r = sub i32 %a, %b
  ret i32 %r
}
define i32 @tgt_merge_pure(i32 %x) {
  ret i32 0
}

; expect: incorrect value-mismatch
define i32 @src_merge_across_store(ptr %p) {
  %a = call i32 @reader()
  store i32 %a, ptr %p
  %b = call i32 @reader()
  ret i32 %b
}
define i32 @tgt_merge_across_store(ptr %p) {
  %a = call i32 @reader()
  store i32 %a, ptr %p
  ret i32 %a
}

; expect: incorrect return-domain
define i32 @src_drop_what_may_hang(i32 %x) {
  %a = call i32 @may_hang(i32 %x)
  ret i32 0
}
define i32 @tgt_drop_what_may_hang(i32 %x) {
  ret i32 0
}

; expect: incorrect call-mismatch
define void @src_invent_nonnull(ptr %p) {
  call void @take(ptr %p)
  ret void
}
define void @tgt_invent_nonnull(ptr %p) {
  call void @take(ptr nonnull %p)
  ret void
}

; expect: incorrect source-more-defined
define void @src_invent_nounwind() {
  call void @first()
  ret void
}
define void @tgt_invent_nounwind() {
  call void @first() nounwind
  ret void
}

; expect: not-correct
define void @src_invent_readonly(ptr %p) {
  call void @take(ptr %p)
  ret void
}
define void @tgt_invent_readonly(ptr %p) {
  call void @take(ptr readonly %p)
  ret void
}

; expect: incorrect source-more-defined
define void @src_invent_pure_function(ptr %p) {
  store i8 0, ptr %p
  ret void
}
define void @tgt_invent_pure_function(ptr %p) memory(read) {
  store i8 0, ptr %p
  ret void
}

; expect: correct
define void @src_known_callee(ptr noundef %f) {
  %c = icmp eq ptr %f, @first
  call void @llvm.assume(i1 %c)
  call void %f()
  ret void
}
define void @tgt_known_callee(ptr noundef %f) {
  call void @first()
  ret void
}

; expect: unknown approximation
define void @src_library_rewrite() {
  %n = call i32 (ptr, ...) @printf(ptr @greeting)
  ret void
}
define void @tgt_library_rewrite() {
  %n = call i32 @puts(ptr @greeting)
  ret void
}

; expect: correct
define i32 @src_inline(i32 %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}
define i32 @tgt_inline(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}

; expect: incorrect
define i32 @src_inline_wrongly(i32 noundef %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}
define i32 @tgt_inline_wrongly(i32 noundef %x) {
  %r = mul i32 %x, 3
  ret i32 %r
}

; expect: correct
define void @src_only_callee(ptr %f) {
  call void %f(), !callees !{ptr @first}
  ret void
}
define void @tgt_only_callee(ptr %f) {
  call void @first()
  ret void
}

; expect: incorrect call-mismatch
define void @src_one_of_the_callees(ptr %f) {
  call void %f(), !callees !{ptr @first, ptr @second}
  ret void
}
define void @tgt_one_of_the_callees(ptr %f) {
  call void @first()
  ret void
}

; expect: incorrect source-more-defined
define void @src_adds_callees(ptr %f) {
  call void %f()
  ret void
}
define void @tgt_adds_callees(ptr %f) {
  call void %f(), !callees !{ptr @first}
  ret void
}

; expect: correct
define void @src_promoted_call(ptr %f, ptr %p) {
  %is = icmp eq ptr %f, @peek
  call void @llvm.assume(i1 %is)
  call void %f(ptr %p)
  ret void
}
define void @tgt_promoted_call(ptr %f, ptr %p) {
  call void @peek(ptr %p)
  ret void
}

; expect: correct
define i32 @src_assembly_kept(i32 %x) {
  %y = add i32 %x, %x
  %r = call i32 asm "negl $0", "=r,0"(i32 %y)
  ret i32 %r
}
define i32 @tgt_assembly_kept(i32 %x) {
  %y = shl i32 %x, 1
  %r = call i32 asm "negl $0", "=r,0"(i32 %y)
  ret i32 %r
}

; expect: unknown approximation assembly
define void @src_assembly_with_effects() {
  call void asm sideeffect "pause", ""() memory(none) nounwind willreturn
  ret void
}
define void @tgt_assembly_with_effects() {
  ret void
}

; expect: correct
define i32 @src_variadic(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @tgt_variadic(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  %r = add i32 %b, %a
  ret i32 %r
}

; expect: not-correct
define i32 @src_variadic_skips_one(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  ret i32 %b
}
define i32 @tgt_variadic_skips_one(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %b = va_arg ptr %list, i32
  ret i32 %b
}

; expect: not-correct
define i32 @src_variadic_reads_more(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  ret i32 %a
}
define i32 @tgt_variadic_reads_more(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i32
  ret i32 %a
}

; expect: incorrect source-more-defined
define void @src_tail_call_with_stack() {
  ret void
}
define void @tgt_tail_call_with_stack() {
  %a = alloca i32
  tail call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 4, i1 false)
  ret void
}

; expect: correct warning undefined
define void @src_stored_capture(ptr captures(none) noundef %p, ptr %q) {
  store ptr %p, ptr %q
  ret void
}
define void @tgt_stored_capture(ptr captures(none) noundef %p, ptr %q) {
  ret void
}

; expect: not-correct
define void @src_capture_undone(ptr captures(none) %p, ptr %q) {
  store ptr %p, ptr %q
  store ptr null, ptr %q
  ret void
}
define void @tgt_capture_undone(ptr captures(none) %p, ptr %q) {
  ret void
}

declare void @update(ptr) memory(argmem: readwrite) nounwind willreturn
declare i32 @unprototyped(...)

; expect: correct
define void @src_repeated_functional_call(ptr %p) {
  call void @update(ptr %p)
  call void @update(ptr %p)
  ret void
}
define void @tgt_repeated_functional_call(ptr %p) {
  %unused = add i8 0, 0
  call void @update(ptr %p)
  call void @update(ptr %p)
  ret void
}

; expect: not-correct
define void @src_variadic_callee_is_no_mismatch(ptr %p) {
  call i32 @unprototyped(i8 1, ptr %p)
  ret void
}
define void @tgt_variadic_callee_is_no_mismatch(ptr %p) {
  call i32 @unprototyped(i8 2, ptr %p)
  ret void
}

; expect: incorrect
define i32 @src_choice_after_inlined_callee() {
  ret i32 6
}
define i32 @tgt_choice_after_inlined_callee() {
  %a = call i32 @twice(i32 3)
  %f = freeze i1 poison
  %r = select i1 %f, i32 7, i32 %a
  ret i32 %r
}

; expect: not-correct
define i1 @src_failed_guard_returns_to_the_caller(i1 %c) {
  call void @k(i1 %c)
  ret i1 %c
}
define i1 @tgt_failed_guard_returns_to_the_caller(i1 %c) {
  call void @k(i1 %c)
  ret i1 true
}

target triple="x86_64-unknown-linux-gnu"
; expect: not-correct
define i32 @src_small_list(i32 %n,...) {
  %a=alloca [24 x i8],align 8
  call void @llvm.va_start.p0(ptr %a)
  %r=va_arg ptr %a,i32
  call void @llvm.va_end.p0(ptr %a)
  ret i32 %r
}
define i32 @tgt_small_list(i32 %n,...) {
  %a=alloca i8,align 8
  call void @llvm.va_start.p0(ptr %a)
  %r=va_arg ptr %a,i32
  call void @llvm.va_end.p0(ptr %a)
  ret i32 %r
}

; expect: not-correct
define void @src_dead_list(...) {
  ret void
}
define void @tgt_dead_list(...) {
  %a=alloca [24 x i8],align 8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.va_start.p0(ptr %a)
  ret void
}

declare i32 @vf(ptr)
; expect: not-correct
define i32 @src_tail_reads_arguments(ptr %a,...) {
  call void @llvm.va_start.p0(ptr %a)
  %r= call i32 @vf(ptr %a)
  ret i32 %r
}
define i32 @tgt_tail_reads_arguments(ptr %a,...) {
  call void @llvm.va_start.p0(ptr %a)
  %r=tail call i32 @vf(ptr %a)
  ret i32 %r
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @thr() memory(none)
; expect: not-correct
define void @src_allocation_unwinds(ptr %p)  {
  %m=call ptr @malloc(i64 4)
  store ptr %m,ptr %p
  call void @thr()
  store ptr null,ptr %p
  call void @free(ptr %m)
  ret void
}
define void @tgt_allocation_unwinds(ptr %p) memory(argmem:readwrite) {
  %m=call ptr @malloc(i64 4)
  store ptr %m,ptr %p
  call void @thr()
  store ptr null,ptr %p
  call void @free(ptr %m)
  ret void
}

; expect: unknown approximation
define void @src_lent_pointer(ptr %p) {
  tail call void @takes_two(ptr poison, ptr %p)
  ret void
}
define void @tgt_lent_pointer(ptr %p) {
  %a = alloca i32
  tail call void @takes_two(ptr %a, ptr %p)
  ret void
}
declare void @takes_two(ptr, ptr)

; expect: unknown approximation memory
define void @src_free_keeps_books(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt_free_keeps_books(ptr %p) memory(argmem: readwrite) {
  call void @free(ptr %p)
  ret void
}

; expect: unknown approximation dereferenceable
define i8 @src_dereferenceable_freed(ptr %p) {
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_dereferenceable_freed(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}

; expect: unknown approximation allocates
define i64 @src_unpaired_result(ptr %q) {
  %m = call noalias ptr @obtain_block(i64 16) allocsize(0)
  store i64 0, ptr %m, align 1
  call void @clear_both(ptr %m, ptr %q)
  %at = getelementptr i8, ptr %m, i64 2
  %v = load i32, ptr %at, align 4
  ret i64 0
}
define i64 @tgt_unpaired_result(ptr %q) {
  %m = call noalias ptr @obtain_block(i64 16) allocsize(0)
  store i64 0, ptr %m, align 1
  store i8 0, ptr %q
  %at = getelementptr i8, ptr %m, i64 2
  %v = load i32, ptr %at, align 4
  ret i64 0
}
declare ptr @obtain_block(i64)
define void @clear_both(ptr %p, ptr %q) {
  store i8 0, ptr %p
  store i8 0, ptr %q
  ret void
}
