; Blocks, accesses and pointers.

@counter = global i32 0
@table = constant [3 x i8] c"\05\06\07"
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

; expect: incorrect value-mismatch
define i32 @src_may_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_may_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; expect: correct
define i32 @src_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; expect: incorrect source-more-defined
define i32 @src_invent_noalias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 0
}
define i32 @tgt_invent_noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 0
}

; expect: correct
define i32 @src_types_do_not_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}
define i32 @tgt_types_do_not_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 1
}

; expect: incorrect source-more-defined
define i32 @src_invent_types(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store float 2.0, ptr %q
  ret i32 0
}
define i32 @tgt_invent_types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  ret i32 0
}

; expect: correct
define void @src_dead_store(ptr %p) {
  store i8 1, ptr %p
  store i16 2, ptr %p
  ret void
}
define void @tgt_dead_store(ptr %p) {
  store i16 2, ptr %p
  ret void
}

; expect: incorrect memory-mismatch
define void @src_live_store(ptr %p) {
  store i16 1, ptr %p
  store i8 2, ptr %p
  ret void
}
define void @tgt_live_store(ptr %p) {
  store i8 2, ptr %p
  ret void
}

; expect: incorrect source-more-defined
define void @src_stored_poison_is_defined(ptr %p) {
  store i8 poison, ptr %p
  ret void
}
define void @tgt_stored_poison_is_defined(ptr %p) {
  unreachable
}

; expect: correct
define i32 @src_promote(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_promote(i32 %x) {
  ret i32 %x
}

; expect: correct
define i8 @src_low_byte_first(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_low_byte_first(i32 %x) {
  %v = trunc i32 %x to i8
  ret i8 %v
}

; expect: incorrect source-more-defined
define i32 @src_raise_alignment(ptr %p, ptr %q) {
  %v = load i32, ptr %p, align 1
  ret i32 %v
}
define i32 @tgt_raise_alignment(ptr %p, ptr %q) {
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

; expect: incorrect source-more-defined
define i32 @src_speculate(ptr %p, ptr %q) {
  ret i32 0
}
define i32 @tgt_speculate(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  ret i32 0
}

; expect: correct
define i32 @src_speculate_safely(ptr align 4 dereferenceable(4) %p) {
  ret i32 0
}
define i32 @tgt_speculate_safely(ptr align 4 dereferenceable(4) %p) {
  %v = load i32, ptr %p
  ret i32 0
}

; expect: incorrect source-more-defined
define void @src_write_back_read_only(ptr dereferenceable(1) %p) {
  ret void
}
define void @tgt_write_back_read_only(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  ret void
}

; expect: incorrect target-more-poisonous
define ptr @src_invent_inbounds(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  ret ptr %q
}
define ptr @tgt_invent_inbounds(ptr %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 4
  ret ptr %q
}

; expect: correct
define i1 @src_inbounds_is_not_null(ptr %p) {
  %q = getelementptr inbounds i32, ptr %p, i64 1
  %c = icmp eq ptr %q, null
  ret i1 %c
}
define i1 @tgt_inbounds_is_not_null(ptr %p) {
  ret i1 false
}

; expect: incorrect
define ptr @src_equal_is_not_same(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_equal_is_not_same(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

; expect: correct
define i1 @src_globals_lie_apart() {
  %c = icmp eq ptr @counter, @table
  ret i1 %c
}
define i1 @tgt_globals_lie_apart() {
  ret i1 false
}

; expect: correct
define i8 @src_constant_table(i64 %i) {
  %p = getelementptr inbounds i8, ptr @table, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_constant_table(i64 %i) {
  %n = trunc i64 %i to i8
  %v = add i8 %n, 5
  ret i8 %v
}

; expect: incorrect value-mismatch
define i32 @src_variable_is_an_input() {
  %v = load i32, ptr @counter
  ret i32 %v
}
define i32 @tgt_variable_is_an_input() {
  ret i32 0
}

; expect: incorrect source-more-defined
define void @src_after_lifetime() {
  %a = alloca i8
  store i8 1, ptr %a
  ret void
}
define void @tgt_after_lifetime() {
  %a = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  store i8 1, ptr %a
  ret void
}

; expect: correct
define void @src_fill_as_store(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 false)
  ret void
}
define void @tgt_fill_as_store(ptr %p) {
  store i16 257, ptr %p, align 1
  ret void
}

; expect: correct
define void @src_copy_as_move(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt_copy_as_move(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; expect: incorrect source-more-defined
define void @src_move_as_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt_move_as_copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; expect: incorrect call-mismatch
define void @src_volatile_wipe() {
  %key = alloca i64
  store volatile i64 0, ptr %key
  ret void
}
define void @tgt_volatile_wipe() {
  ret void
}

; expect: incorrect call-mismatch
define i8 @src_volatile_twice(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load volatile i8, ptr %p
  ret i8 %b
}
define i8 @tgt_volatile_twice(ptr %p) {
  %a = load volatile i8, ptr %p
  ret i8 %a
}

; expect: correct
define i8 @src_unused_allocation() {
  %p = call ptr @calloc(i64 1, i64 1)
  %c = icmp eq ptr %p, null
  br i1 %c, label %none, label %some
none:
  ret i8 1
some:
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_unused_allocation() {
  ret i8 0
}

; expect: incorrect value-mismatch
define i8 @src_unchecked_allocation() {
  %p = call ptr @malloc(i64 1)
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_unchecked_allocation() {
  ret i8 2
}

; expect: correct
define void @src_spare_bits(ptr %p) {
  %v = load i20, ptr %p
  store i20 %v, ptr %p
  ret void
}
define void @tgt_spare_bits(ptr %p) {
  ret void
}

; expect: correct
define void @src_masked_address() {
  %a = alloca [16 x i8]
  %b = getelementptr i8, ptr %a, i64 7
  %m = call ptr @llvm.ptrmask.p0.i64(ptr %b, i64 -8)
  store i8 0, ptr %m
  ret void
}
define void @tgt_masked_address() {
  %a = alloca [16 x i8]
  %b = getelementptr i8, ptr %a, i64 7
  %m = call ptr @llvm.ptrmask.p0.i64(ptr %b, i64 -8)
  store i8 0, ptr %m, align 8
  ret void
}

; expect: incorrect memory-mismatch
define ptr @src_returned_allocation() {
  %p = call ptr @calloc(i64 1, i64 4)
  ret ptr %p
}
define ptr @tgt_returned_allocation() {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}

; expect: incorrect source-more-defined
define i8 @src_use_after_free(ptr %p) {
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_use_after_free(ptr %p) {
  call void @free(ptr %p)
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: correct
define i1 @src_empty_string(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  %c = icmp eq i64 %n, 0
  ret i1 %c
}
define i1 @tgt_empty_string(ptr %p) {
  %v = load i8, ptr %p
  %c = icmp eq i8 %v, 0
  ret i1 %c
}

; expect: correct
define i1 @src_compare_one_byte(ptr %p, ptr %q) {
  %n = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %c = icmp slt i32 %n, 0
  ret i1 %c
}
define i1 @tgt_compare_one_byte(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %c = icmp ult i8 %a, %b
  ret i1 %c
}

; expect: correct
define i8 @src_uninitialised_as_undef() {
  %a = alloca i8
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_uninitialised_as_undef() {
  ret i8 undef
}

; expect: unknown approximation
define i8 @src_uninitialised_as_poison() {
  %a = alloca i8
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_uninitialised_as_poison() {
  ret i8 poison
}

; expect: correct
define void @src_unordered_dead_store(ptr %p) {
  store atomic i8 1, ptr %p unordered, align 1
  store atomic i8 2, ptr %p unordered, align 1
  ret void
}
define void @tgt_unordered_dead_store(ptr %p) {
  store atomic i8 2, ptr %p unordered, align 1
  ret void
}

; expect: unknown approximation atomic
define i8 @src_unordered_made_plain(ptr %p) {
  %v = load atomic i8, ptr %p unordered, align 1
  ret i8 %v
}
define i8 @tgt_unordered_made_plain(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: incorrect memory-mismatch
define void @src_unordered_fill_shortened(ptr %p) {
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 0, i64 8, i32 4)
  ret void
}
define void @tgt_unordered_fill_shortened(ptr %p) {
  call void @llvm.memset.element.unordered.atomic.p0.i64(ptr align 4 %p, i8 0, i64 4, i32 4)
  ret void
}

; expect: correct
define void @src_pointer_written_back(ptr %p) {
  %v = load ptr, ptr %p
  store ptr %v, ptr %p
  ret void
}
define void @tgt_pointer_written_back(ptr %p) {
  ret void
}

; expect: not-correct
define void @src_adds_invariant(ptr %p) {
  ret void
}
define void @tgt_adds_invariant(ptr %p) {
  call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  ret void
}

; expect: incorrect
define void @src_adds_old_lifetime_marker(ptr dereferenceable(1) %p) {
  ret void
}
define void @tgt_adds_old_lifetime_marker(ptr dereferenceable(1) %p) {
  call void @llvm.lifetime.end.p0(ptr %p)
  ret void
}

; expect: unknown approximation volatile
define i8 @src_volatile_slot_split() {
  %a = alloca [2 x i8]
  %p = getelementptr i8, ptr %a, i64 1
  %v = load volatile i8, ptr %p
  ret i8 %v
}
define i8 @tgt_volatile_slot_split() {
  %a = alloca i8
  %v = load volatile i8, ptr %a
  ret i8 %v
}

; expect: unknown approximation unsettled
define void @src_copy_as_integer(ptr %p, ptr %q) {
  store i8 poison, ptr %p
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 2, i1 false)
  ret void
}
define void @tgt_copy_as_integer(ptr %p, ptr %q) {
  store i8 poison, ptr %p
  %v = load i16, ptr %p, align 1
  store i16 %v, ptr %q, align 1
  ret void
}

; expect: correct
define i8 @src_restored_stack() {
  %m = call ptr @llvm.stacksave.p0()
  %a = alloca i8
  store i8 3, ptr %a
  %v = load volatile i8, ptr %a
  call void @llvm.stackrestore.p0(ptr %m)
  ret i8 %v
}
define i8 @tgt_restored_stack() {
  %a = alloca i8
  store i8 3, ptr %a
  %v = load volatile i8, ptr %a
  ret i8 %v
}

; expect: not-correct
define i8 @src_restored_early(i8 noundef %x) {
  %a = alloca [2 x i8]
  store i8 %x, ptr %a
  ret i8 %x
}
define i8 @tgt_restored_early(i8 noundef %x) {
  %m = call ptr @llvm.stacksave.p0()
  %a = alloca [2 x i8]
  call void @llvm.stackrestore.p0(ptr %m)
  store i8 %x, ptr %a
  ret i8 %x
}

@optional = extern_weak global i8

; expect: not-correct
define i1 @src_may_be_absent() {
  %c = icmp eq ptr @optional, null
  ret i1 %c
}
define i1 @tgt_may_be_absent() {
  ret i1 false
}

; expect: correct
define i8 @src_absent_or_read() {
  %c = icmp eq ptr @optional, null
  br i1 %c, label %no, label %yes
no:
  ret i8 0
yes:
  %v = load i8, ptr @optional
  ret i8 %v
}
define i8 @tgt_absent_or_read() {
  %c = icmp ne ptr @optional, null
  br i1 %c, label %yes, label %no
yes:
  %v = load i8, ptr @optional
  ret i8 %v
no:
  ret i8 0
}
