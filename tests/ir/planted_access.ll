; Pairs about parameters and memory that fail on some fault planted in the encoder (cargo xtask faults).

declare void @g()
declare void @h(ptr)
declare ptr @get()
declare ptr @malloc(i64)
declare void @free(ptr)
; expect: not-correct
define i8 @src_invariant_mask_widened(ptr dereferenceable(2) %p) {
  %a = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> <i1 1, i1 0>, <2 x i8> zeroinitializer), !invariant.load !0
  %r = extractelement <2 x i8> %a, i32 0
  ret i8 %r
}
define i8 @tgt_invariant_mask_widened(ptr dereferenceable(2) %p) {
  %a = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, <2 x i1> <i1 1, i1 1>, <2 x i8> zeroinitializer), !invariant.load !0
  %r = extractelement <2 x i8> %a, i32 0
  ret i8 %r
}
!0 = !{}

; expect: correct
define void @src_initialised_through_another(ptr  %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %c)
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  ret void
}
define void @tgt_initialised_through_another(ptr initializes((0, 4)) %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %c)
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  ret void
}

declare ptr @realloc(ptr, i64)
; expect: incorrect
define void @src_readonly_reallocated(ptr  %p) {
  %r = call ptr @realloc(ptr %p, i64 1)
  ret void
}
define void @tgt_readonly_reallocated(ptr readonly %p) {
  %r = call ptr @realloc(ptr %p, i64 1)
  ret void
}

declare i64 @strnlen(ptr, i64)
@G = global ptr null
; expect: correct
define void @src_readonly_scanned(ptr  %p) {
  %v = call i64 @strnlen(ptr %p, i64 3)
  store i64 %v, ptr @G
  ret void
}
define void @tgt_readonly_scanned(ptr readonly %p) {
  %v = call i64 @strnlen(ptr %p, i64 3)
  store i64 %v, ptr @G
  ret void
}

@g_atomic_beside_promises = global i32 0
; expect: not-correct
define i32 @src_atomic_beside_promises() nosync memory(readwrite, argmem:none) {
  store i32 0, ptr @g_atomic_beside_promises
  store atomic i32 1, ptr @g_atomic_beside_promises monotonic, align 4
  %r = load i32, ptr @g_atomic_beside_promises
  ret i32 %r
}
define i32 @tgt_atomic_beside_promises() nosync memory(readwrite, argmem:none) {
  store i32 0, ptr @g_atomic_beside_promises
  store atomic i32 1, ptr @g_atomic_beside_promises monotonic, align 4
  %r = load i32, ptr @g_atomic_beside_promises
  ret i32 0
}

@G_errno_memory_only = global i32 0, align 4
; expect: incorrect
define void @src_errno_memory_only() {
  store i32 0, ptr @G_errno_memory_only
  ret void
}
define void @tgt_errno_memory_only() memory(errnomem: write) {
  store i32 0, ptr @G_errno_memory_only
  ret void
}

; expect: not-correct
define i1 @src_offset_compared_with_null(ptr  %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %c = icmp eq ptr %q, null
  ret i1 %c
}
define i1 @tgt_offset_compared_with_null(ptr captures(address_is_null) %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %c = icmp eq ptr %q, null
  ret i1 %c
}

; expect: not-correct
define void @src_huge_alloca() {
  ret void
}
define void @tgt_huge_alloca() {
  %a = alloca i8, i128 18446744073709551620
  ret void
}

; expect: incorrect
define  ptr @src_freed_block_returned() {
  %m = call ptr @malloc(i64 4)
  call void @free(ptr %m)
  ret ptr %m
}
define dereferenceable_or_null(4) ptr @tgt_freed_block_returned() {
  %m = call ptr @malloc(i64 4)
  call void @free(ptr %m)
  ret ptr %m
}

; expect: incorrect
define ptr @src_nofree_reallocates(ptr %p) {
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}
define ptr @tgt_nofree_reallocates(ptr %p) nofree {
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}

; expect: incorrect
define ptr @src_nofree_parameter_reallocated(ptr  %p) {
  %m = call ptr @realloc(ptr %p, i64 4)
  ret ptr %m
}
define ptr @tgt_nofree_parameter_reallocated(ptr nofree %p) {
  %m = call ptr @realloc(ptr %p, i64 4)
  ret ptr %m
}

@g_invariant_group_poisoned = global ptr null
@h_invariant_group_poisoned = global i32 0
declare void @use(ptr)
declare void @usei(i32)
declare void @usef(float)
declare void @tick()
; expect: not-correct
define i32 @src_invariant_group_poisoned(ptr noundef %p, i1 noundef %late) {
  %q = select i1 %late, i32 poison, i32 0
  %big = or i1 %late, false
  br i1 %big, label %s, label %r
s:
  store i32 poison, ptr %p, !invariant.group !1
  store i32 %q, ptr %p, !invariant.group !1
  ret i32 1
r:
  ret i32 0
}
define i32 @tgt_invariant_group_poisoned(ptr noundef %p, i1 noundef %late) {
  %q = select i1 %late, i32 7, i32 0
  %big = or i1 %late, false
  br i1 %big, label %s, label %r
s:
  store i32 poison, ptr %p
  store i32 %q, ptr %p
  ret i32 2
r:
  ret i32 0
}
!1 = !{}

; expect: not-correct
define i32 @src_invariant_group_freed() {
  %p = call ptr @malloc(i64 4)
  %a = load i32, ptr %p, !invariant.group !2
  store i32 1, ptr %p, !invariant.group !2
  call void @free(ptr %p)
  ret i32 1
}
define i32 @tgt_invariant_group_freed() {
  ret i32 2
}
!2 = !{}

declare ptr addrspace(1) @m()
; expect: incorrect
define i1 @src_block_in_another_space() {
  %a = call noalias ptr addrspace(1) @m()
  store i8 1, ptr addrspace(1) %a
  %c = icmp eq ptr addrspace(1) %a, null
  ret i1 %c
}
define i1 @tgt_block_in_another_space() {
  %a = call noalias ptr addrspace(1) @m()
  store i8 1, ptr addrspace(1) %a
  ret i1 false
}

; expect: correct
define i32 @src_only_reads_its_argument(ptr  %p)  {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_only_reads_its_argument(ptr readonly captures(none) %p) memory(argmem: read) nofree nosync willreturn {
  %v = load i32, ptr %p
  ret i32 %v
}

; expect: incorrect
define void @src_store_beside_dead_parameter(ptr noalias dead_on_return %p, ptr %q) {
  store i32 1, ptr %q
  ret void
}
define void @tgt_store_beside_dead_parameter(ptr noalias dead_on_return %p, ptr %q) {
  ret void
}

; expect: incorrect
define ptr @src_wide_index_wraps(ptr %p) {
  %q = getelementptr  i8, ptr %p, i128 18446744073709551616
  ret ptr %q
}
define ptr @tgt_wide_index_wraps(ptr %p) {
  %q = getelementptr nuw i8, ptr %p, i128 18446744073709551616
  ret ptr %q
}

; expect: incorrect
define ptr @src_inbounds_of_null(i64 %x) {
  %r = getelementptr nusw i8, ptr null, i64 %x
  ret ptr %r
}
define ptr @tgt_inbounds_of_null(i64 %x) {
  %r = getelementptr inbounds i8, ptr null, i64 %x
  ret ptr %r
}

; expect: incorrect
define void @src_captured_by_volatile(ptr  %p) {
  store volatile i8 0, ptr %p
  ret void
}
define void @tgt_captured_by_volatile(ptr captures(none) %p) {
  store volatile i8 0, ptr %p
  ret void
}

declare void @ext()
declare void @use_load_in_wrong_scope(i32)
declare void @usep(ptr)
@G_load_in_wrong_scope = global i32 0
@S = global ptr null
; expect: not-correct
define i32 @src_load_in_wrong_scope(ptr noundef %p) {
  store i32 5, ptr %p
  %v = add i32 5, 0
  store i32 1, ptr %p, !alias.scope !3
  ret i32 %v
}
define i32 @tgt_load_in_wrong_scope(ptr noundef %p) {
  store i32 5, ptr %p
  %v = load i32, ptr %p, !noalias !3
  store i32 1, ptr %p, !alias.scope !3
  %extra = load i32, ptr @G_load_in_wrong_scope, !noalias !3
  ret i32 %v
}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}

; expect: incorrect
define i8 @src_alloca_count()  {
  %p = alloca i8, i8 200
  %q = getelementptr i8, ptr %p, i64 150
  store i8 1, ptr %q
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_alloca_count()  {
  ret i8 2
}

declare i64 @strlen(ptr)
; expect: not-correct
define i1 @src_length_of_unset_string() {
  %a = alloca [4 x i8]
  store i8 1, ptr %a
  ret i1 true
}
define i1 @tgt_length_of_unset_string() {
  %a = alloca [4 x i8]
  store i8 1, ptr %a
  %r = call i64 @strlen(ptr %a)
  ret i1 true
}

; expect: incorrect
define void @src_assumed_dereferenceable(ptr %x) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %x,i64 1) ]
  call void @g()
  ret void
}
define void @tgt_assumed_dereferenceable(ptr %x) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %x,i64 1) ]
  call void @g()
  %v = load i8, ptr %x
  ret void
}

; expect: not-correct
define i64 @src_size_of_any_address(i64 %x)  {
  %p = inttoptr i64 %x to ptr
  %r = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 false, i1 false)
  ret i64 %r
}
define i64 @tgt_size_of_any_address(i64 %x)  {
  ret i64 4
}

; expect: incorrect
define void @src_initialised_with_poison(ptr initializes((0, 4)) dereferenceable(4) writable %p) {
  ret void
}
define void @tgt_initialised_with_poison(ptr initializes((0, 4)) dereferenceable(4) writable %p) {
  store i32 poison, ptr %p
  ret void
}

@g_returned_differs_late = global ptr null
@h_returned_differs_late = global i32 0
; expect: not-correct
define i32 @src_returned_differs_late(i32 noundef returned %x, i1 noundef %late) {
  %q = select i1 %late, i32 poison, i32 %x
  ret i32 %q
}
define i32 @tgt_returned_differs_late(i32 noundef returned %x, i1 noundef %late) {
  %q = select i1 %late, i32 7, i32 %x
  ret i32 %q
}

; expect: correct
define  ptr @src_fresh_result() {
  %m = call ptr @malloc(i64 8)
  ret ptr %m
}
define noalias ptr @tgt_fresh_result() {
  %m = call ptr @malloc(i64 8)
  ret ptr %m
}

; expect: incorrect
define i32 @src_pointer_in_volatile_copy() {
  %a = alloca i32
  %s = alloca ptr
  store ptr %a, ptr %s
  store i32 0, ptr %a
  %t = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %s, i64 8, i1 true)
  %r = load ptr, ptr %t
  store i32 1, ptr %r
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_pointer_in_volatile_copy() {
  %a = alloca i32
  %s = alloca ptr
  store ptr %a, ptr %s
  store i32 0, ptr %a
  %t = alloca ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %s, i64 8, i1 true)
  %r = load ptr, ptr %t
  store i32 1, ptr %r
  ret i32 0
}

; expect: incorrect
define i32 @src_division_before_volatile(ptr %p, i32 %x) {
  store volatile i32 0, ptr %p
  %d = udiv i32 1, %x
  ret i32 %d
}
define i32 @tgt_division_before_volatile(ptr %p, i32 %x) {
  %d = udiv i32 1, %x
  store volatile i32 0, ptr %p
  ret i32 %d
}

; expect: incorrect
define i8 @src_pointer_in_volatile_load() {
  %a = alloca i8
  %b = alloca ptr
  store ptr %a, ptr %b
  store i8 1, ptr %a
  %p = load volatile ptr, ptr %b
  store i8 2, ptr %p
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_pointer_in_volatile_load() {
  %a = alloca i8
  %b = alloca ptr
  store ptr %a, ptr %b
  store i8 1, ptr %a
  %p = load volatile ptr, ptr %b
  store i8 2, ptr %p
  %v = load i8, ptr %a
  ret i8 1
}

@K = constant i32 5
@K2 = constant i32 5
; expect: incorrect
define i32 @src_volatile_of_other_constant() {
  %v = load volatile i32, ptr @K
  ret i32 %v
}
define i32 @tgt_volatile_of_other_constant() {
  %v = load volatile i32, ptr @K2
  ret i32 %v
}

@P = global ptr null
; expect: not-correct
define void @src_captured_as_integer(ptr %p) {
  store ptr %p, ptr @P
  ret void
}
define void @tgt_captured_as_integer(ptr captures(none) %p) {
  %i = ptrtoint ptr %p to i64
  store i64 %i, ptr @P
  ret void
}

; expect: incorrect
define i64 @src_atomic_through_offset(ptr noalias %a, i64 %i)  {
  %q = getelementptr i8, ptr %a, i64 %i
  store i64 0, ptr %a
  store atomic i64 1, ptr %q seq_cst, align 8
  %r = load i64, ptr %a
  ret i64 %r
}
define i64 @tgt_atomic_through_offset(ptr noalias %a, i64 %i)  {
  %q = getelementptr i8, ptr %a, i64 %i
  store i64 0, ptr %a
  store atomic i64 1, ptr %q seq_cst, align 8
  ret i64 0
}

; expect: incorrect
define i8 @src_remainder_by_minus_one(i8 %x) {
  %f = and i8 %x, 1
  ret i8 0
}
define i8 @tgt_remainder_by_minus_one(i8 %x) {
  %f = and i8 %x, 1
  %r = srem i8 %f, -1
  ret i8 0
}

; expect: correct
define <8 x i16> @src_high_product_of_one(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.x86.sse2.pmulh.w(<8 x i16> %a, <8 x i16> splat (i16 1))
  ret <8 x i16> %r
}
define <8 x i16> @tgt_high_product_of_one(<8 x i16> %a) {
  %r = ashr <8 x i16> %a, splat (i16 15)
  ret <8 x i16> %r
}

; expect: correct
define half @src_fraction_of_infinity() {
  %r = call {half, half} @llvm.modf.f16(half 0xHFC00)
  %f = extractvalue {half, half} %r, 0
  ret half %f
}
define half @tgt_fraction_of_infinity() {
  ret half -0.0
}

@four = global [2 x [2 x i8]] zeroinitializer

; expect: correct
define ptr @src_end_by_two_indices(i1 noundef %c) {
  %i = zext i1 %c to i64
  %end = getelementptr [2 x i8], ptr @four, i64 %i, i64 2
  ret ptr %end
}
define ptr @tgt_end_by_two_indices(i1 noundef %c) {
  %i = zext i1 %c to i64
  %end = getelementptr inbounds [2 x i8], ptr @four, i64 %i, i64 2
  ret ptr %end
}

; expect: correct
define i8 @src_returned_by_a_detour(i8 noundef %x) {
  ret i8 %x
}
define i8 @tgt_returned_by_a_detour(i8 noundef returned %x) {
  %y = xor i8 %x, 5
  %r = xor i8 %y, 5
  ret i8 %r
}

; expect: incorrect
define void @src_spins_on_one_input(i32 noundef %x) {
  ret void
}
define void @tgt_spins_on_one_input(i32 noundef %x) {
entry:
  %hash = mul i32 %x, 40503
  %is_rare = icmp eq i32 %hash, 305419897
  br label %loop
loop:
  br i1 %is_rare, label %loop, label %done
done:
  ret void
}

; The count overflows only after 2^31 iterations.
; expect: bounded
define i32 @src_poison_from_an_earlier_iteration(ptr noundef %p, i64 noundef %n) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add nsw i32 %old, 1
  store i32 %new, ptr %p
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = freeze i32 %old
  ret i32 %r
}
define i32 @tgt_poison_from_an_earlier_iteration(ptr noundef %p, i64 noundef %n) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add nsw i32 %old, 1
  store i32 %new, ptr %p
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %old
}

; expect: correct
define void @src_stored_pointer_keeps_its_basis(ptr noalias noundef %slot, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load ptr, ptr %slot
  store i8 0, ptr %old
  %moved = getelementptr inbounds i8, ptr %old, i64 1
  store ptr %moved, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_stored_pointer_keeps_its_basis(ptr noalias noundef %slot, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load ptr, ptr %slot
  store i8 0, ptr %old
  %moved = getelementptr i8, ptr %old, i64 1
  store ptr %moved, ptr %slot
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
