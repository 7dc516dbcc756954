; One right and one wrong rewrite for each of many small rules, so that a slip in either direction shows.

@flag = global i8 0
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare i32 @isascii(i32)
declare i32 @isdigit(i32)
declare i32 @ffs(i32)
declare void @stop() noreturn
declare void @note(i8)
declare void @keep(ptr)

; expect: correct
define i1 @src_nonnull(ptr nonnull align 4 %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_nonnull(ptr nonnull align 4 %p) {
  ret i1 false
}

; expect: incorrect
define i1 @src_nonnull_wrongly(ptr nonnull align 4 %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_nonnull_wrongly(ptr nonnull align 4 %p) {
  ret i1 true
}

; expect: correct
define i64 @src_aligned(ptr align 4 %p) {
  %a = ptrtoint ptr %p to i64
  %r = and i64 %a, 7
  ret i64 %r
}
define i64 @tgt_aligned(ptr align 4 %p) {
  %a = ptrtoint ptr %p to i64
  %r = and i64 %a, 4
  ret i64 %r
}

; expect: incorrect
define i64 @src_aligned_wrongly(ptr align 4 %p) {
  %a = ptrtoint ptr %p to i64
  %r = and i64 %a, 7
  ret i64 %r
}
define i64 @tgt_aligned_wrongly(ptr align 4 %p) {
  ret i64 0
}

; expect: correct
define i32 @src_ascii(i32 %c) {
  %r = call i32 @isascii(i32 %c)
  ret i32 %r
}
define i32 @tgt_ascii(i32 %c) {
  %b = icmp ult i32 %c, 128
  %r = zext i1 %b to i32
  ret i32 %r
}

; expect: incorrect
define i32 @src_ascii_wrongly(i32 %c) {
  %r = call i32 @isascii(i32 %c)
  ret i32 %r
}
define i32 @tgt_ascii_wrongly(i32 %c) {
  %b = icmp ule i32 %c, 128
  %r = zext i1 %b to i32
  ret i32 %r
}

; expect: correct
define i32 @src_digit(i32 %c) {
  %r = call i32 @isdigit(i32 %c)
  ret i32 %r
}
define i32 @tgt_digit(i32 %c) {
  %d = add i32 %c, -48
  %b = icmp ult i32 %d, 10
  %r = zext i1 %b to i32
  ret i32 %r
}

; expect: incorrect
define i32 @src_digit_wrongly(i32 %c) {
  %r = call i32 @isdigit(i32 %c)
  ret i32 %r
}
define i32 @tgt_digit_wrongly(i32 %c) {
  %d = add i32 %c, -48
  %b = icmp ule i32 %d, 10
  %r = zext i1 %b to i32
  ret i32 %r
}

; expect: correct
define i32 @src_first_set() {
  %r = call i32 @ffs(i32 40)
  ret i32 %r
}
define i32 @tgt_first_set() {
  ret i32 4
}

; expect: incorrect
define i32 @src_first_set_wrongly() {
  %r = call i32 @ffs(i32 40)
  ret i32 %r
}
define i32 @tgt_first_set_wrongly() {
  ret i32 2
}

; expect: correct
define void @src_no_return() {
  call void @note(i8 1)
  call void @stop()
  call void @note(i8 2)
  ret void
}
define void @tgt_no_return() {
  call void @note(i8 1)
  call void @stop()
  unreachable
}

; expect: incorrect
define void @src_no_return_wrongly() {
  call void @note(i8 1)
  call void @stop()
  call void @note(i8 2)
  ret void
}
define void @tgt_no_return_wrongly() {
  call void @note(i8 1)
  unreachable
}

; expect: correct
define void @src_third_event(i8 %x) {
  call void @note(i8 1)
  call void @note(i8 2)
  %y = add i8 %x, %x
  call void @note(i8 %y)
  ret void
}
define void @tgt_third_event(i8 %x) {
  call void @note(i8 1)
  call void @note(i8 2)
  %y = shl i8 %x, 1
  call void @note(i8 %y)
  ret void
}

; expect: incorrect
define void @src_third_event_wrongly(i8 %x) {
  call void @note(i8 1)
  call void @note(i8 2)
  %y = add i8 %x, %x
  call void @note(i8 %y)
  ret void
}
define void @tgt_third_event_wrongly(i8 %x) {
  call void @note(i8 1)
  call void @note(i8 2)
  call void @note(i8 %x)
  ret void
}

; expect: correct
define ptr @src_same_place(ptr %p, ptr %q) {
  %a = getelementptr i8, ptr %p, i64 2
  %r = getelementptr i8, ptr %a, i64 1
  ret ptr %r
}
define ptr @tgt_same_place(ptr %p, ptr %q) {
  %r = getelementptr i8, ptr %p, i64 3
  ret ptr %r
}

; expect: incorrect
define ptr @src_same_place_wrongly(ptr %p, ptr %q) {
  %a = getelementptr i8, ptr %p, i64 2
  %r = getelementptr i8, ptr %a, i64 1
  ret ptr %r
}
define ptr @tgt_same_place_wrongly(ptr %p, ptr %q) {
  %r = getelementptr i8, ptr %p, i64 2
  ret ptr %r
}

; expect: correct
define void @src_conditional_free(ptr noundef %p, i1 noundef %c) {
  br i1 %c, label %yes, label %no
yes:
  call void @free(ptr %p)
  br label %no
no:
  ret void
}
define void @tgt_conditional_free(ptr noundef %p, i1 noundef %c) {
  %q = select i1 %c, ptr %p, ptr null
  call void @free(ptr %q)
  ret void
}

; expect: incorrect
define void @src_conditional_free_wrongly(ptr noundef %p, i1 noundef %c) {
  br i1 %c, label %yes, label %no
yes:
  call void @free(ptr %p)
  br label %no
no:
  ret void
}
define void @tgt_conditional_free_wrongly(ptr noundef %p, i1 noundef %c) {
  ret void
}

; expect: correct
define i1 @src_allocation_may_fail() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_allocation_may_fail() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  %n = icmp ne ptr %p, null
  %r = xor i1 %n, true
  ret i1 %r
}

; expect: incorrect
define i1 @src_allocation_may_fail_wrongly() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  %r = icmp eq ptr %p, null
  ret i1 %r
}
define i1 @tgt_allocation_may_fail_wrongly() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  ret i1 false
}

; expect: correct
define i8 @src_zeroed() {
  %p = call ptr @calloc(i64 2, i64 2)
  %q = getelementptr i8, ptr %p, i64 3
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_zeroed() {
  ret i8 0
}

; expect: incorrect
define i8 @src_zeroed_wrongly() {
  %p = call ptr @calloc(i64 2, i64 2)
  %q = getelementptr i8, ptr %p, i64 3
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_zeroed_wrongly() {
  ret i8 1
}

; expect: correct
define i8 @src_grown() {
  %p = call ptr @malloc(i64 4)
  store i8 7, ptr %p
  %q = call ptr @realloc(ptr %p, i64 8)
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_grown() {
  ret i8 7
}

; expect: incorrect
define i8 @src_grown_wrongly() {
  %p = call ptr @malloc(i64 4)
  store i8 7, ptr %p
  %q = call ptr @realloc(ptr %p, i64 8)
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_grown_wrongly() {
  ret i8 0
}

; expect: correct
define i1 @src_compare_sign(ptr %p, ptr %q) {
  %c = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %r = icmp slt i32 %c, 0
  ret i1 %r
}
define i1 @tgt_compare_sign(ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

; expect: incorrect
define i1 @src_compare_sign_wrongly(ptr %p, ptr %q) {
  %c = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %r = icmp slt i32 %c, 0
  ret i1 %r
}
define i1 @tgt_compare_sign_wrongly(ptr %p, ptr %q) {
  %c = call i32 @bcmp(ptr %p, ptr %q, i64 1)
  %r = icmp slt i32 %c, 0
  ret i1 %r
}

; expect: incorrect target-more-poisonous
define i32 @src_compares_poison(ptr %p) {
  store i8 0, ptr %p
  store i8 poison, ptr @flag
  ret i32 0
}
define i32 @tgt_compares_poison(ptr %p) {
  store i8 0, ptr %p
  store i8 poison, ptr @flag
  %r = call i32 @memcmp(ptr %p, ptr @flag, i64 1)
  %z = and i32 %r, 0
  ret i32 %z
}

; expect: correct
define i8 @src_through_an_integer() {
  %a = alloca [2 x i8]
  store i16 513, ptr %a, align 1
  %i = ptrtoint ptr %a to i64
  %j = add i64 %i, 1
  %p = inttoptr i64 %j to ptr
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_through_an_integer() {
  ret i8 2
}

; expect: incorrect
define i8 @src_through_an_integer_wrongly() {
  %a = alloca [2 x i8]
  store i16 513, ptr %a, align 1
  %i = ptrtoint ptr %a to i64
  %j = add i64 %i, 1
  %p = inttoptr i64 %j to ptr
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_through_an_integer_wrongly() {
  ret i8 1
}

; expect: correct
define ptr @src_masked_pointer(ptr align 8 %p) {
  %q = getelementptr i8, ptr %p, i64 5
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %q, i64 -4)
  ret ptr %r
}
define ptr @tgt_masked_pointer(ptr align 8 %p) {
  %r = getelementptr i8, ptr %p, i64 4
  ret ptr %r
}

; expect: incorrect
define ptr @src_masked_pointer_wrongly(ptr align 8 %p) {
  %q = getelementptr i8, ptr %p, i64 5
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %q, i64 -4)
  ret ptr %r
}
define ptr @tgt_masked_pointer_wrongly(ptr align 8 %p) {
  ret ptr %p
}

; expect: correct
define ptr @src_returns_uncaptured(ptr captures(none) %p, ptr %q, i1 noundef %c) {
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_returns_uncaptured(ptr captures(none) %p, ptr %q, i1 noundef %c) {
  ret ptr %q
}

; expect: incorrect
define ptr @src_returns_uncaptured_wrongly(ptr captures(none) %p, ptr %q, i1 noundef %c) {
  %r = select i1 %c, ptr %p, ptr %q
  ret ptr %r
}
define ptr @tgt_returns_uncaptured_wrongly(ptr captures(none) %p, ptr %q, i1 noundef %c) {
  ret ptr null
}

; expect: correct
define void @src_frozen_argument(i8 %x) {
  %f = freeze i8 undef
  call void @note(i8 %f)
  ret void
}
define void @tgt_frozen_argument(i8 %x) {
  call void @note(i8 3)
  ret void
}

; expect: unknown approximation
define void @src_frozen_argument_wrongly(i8 %x) {
  %f = freeze i8 undef
  call void @note(i8 %f)
  ret void
}
define void @tgt_frozen_argument_wrongly(i8 %x) {
  call void @note(i8 undef)
  ret void
}

; expect: correct
define i1 @src_flushed_sign() "denormal-fp-math"="ieee,preserve-sign" {
  %r = fdiv half 1.0, 0xH8001
  %b = fcmp olt half %r, 0.0
  ret i1 %b
}
define i1 @tgt_flushed_sign() "denormal-fp-math"="ieee,preserve-sign" {
  ret i1 true
}

; expect: incorrect
define i1 @src_flushed_sign_wrongly() "denormal-fp-math"="ieee,preserve-sign" {
  %r = fdiv half 1.0, 0xH8001
  %b = fcmp olt half %r, 0.0
  ret i1 %b
}
define i1 @tgt_flushed_sign_wrongly() "denormal-fp-math"="ieee,preserve-sign" {
  ret i1 false
}

; expect: correct
define i1 @src_flushed_to_positive() "denormal-fp-math"="ieee,positive-zero" {
  %r = fdiv half 1.0, 0xH8001
  %b = fcmp olt half %r, 0.0
  ret i1 %b
}
define i1 @tgt_flushed_to_positive() "denormal-fp-math"="ieee,positive-zero" {
  ret i1 false
}

; expect: incorrect
define i1 @src_flushed_to_positive_wrongly() "denormal-fp-math"="ieee,positive-zero" {
  %r = fdiv half 1.0, 0xH8001
  %b = fcmp olt half %r, 0.0
  ret i1 %b
}
define i1 @tgt_flushed_to_positive_wrongly() "denormal-fp-math"="ieee,positive-zero" {
  ret i1 true
}

; expect: correct
define i1 @src_minimum_of_nan(half noundef %x, half noundef %y) {
  %m = call half @llvm.minimum.f16(half %x, half %y)
  %r = fcmp uno half %m, 0.0
  ret i1 %r
}
define i1 @tgt_minimum_of_nan(half noundef %x, half noundef %y) {
  %r = fcmp uno half %x, %y
  ret i1 %r
}

; expect: incorrect
define i1 @src_minimum_of_nan_wrongly(half noundef %x, half noundef %y) {
  %m = call half @llvm.minimum.f16(half %x, half %y)
  %r = fcmp uno half %m, 0.0
  ret i1 %r
}
define i1 @tgt_minimum_of_nan_wrongly(half noundef %x, half noundef %y) {
  %r = fcmp uno half %x, 0.0
  ret i1 %r
}

; expect: correct
define i8 @src_saturating_difference(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}
define i8 @tgt_saturating_difference(i8 noundef %x, i8 noundef %y) {
  %m = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %r = sub i8 %x, %m
  ret i8 %r
}

; expect: incorrect
define i8 @src_saturating_difference_wrongly(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}
define i8 @tgt_saturating_difference_wrongly(i8 noundef %x, i8 noundef %y) {
  %r = sub i8 %x, %y
  ret i8 %r
}

; expect: correct
define i64 @src_assumed_alignment(ptr noundef %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8, i64 2) ]
  %a = ptrtoint ptr %p to i64
  %r = and i64 %a, 7
  ret i64 %r
}
define i64 @tgt_assumed_alignment(ptr noundef %p) {
  ret i64 2
}

; expect: incorrect
define i64 @src_assumed_alignment_wrongly(ptr noundef %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8, i64 2) ]
  %a = ptrtoint ptr %p to i64
  %r = and i64 %a, 7
  ret i64 %r
}
define i64 @tgt_assumed_alignment_wrongly(ptr noundef %p) {
  ret i64 6
}

; expect: correct
define i8 @src_by_value(ptr byval(i8) %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_by_value(ptr byval(i8) %p) {
  ret i8 1
}

; expect: incorrect
define i8 @src_by_value_wrongly(ptr byval(i8) %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_by_value_wrongly(ptr byval(i8) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: correct
define void @src_overlapping_move(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 3, i1 false)
  ret void
}
define void @tgt_overlapping_move(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 3, i1 false)
  ret void
}

; expect: incorrect
define void @src_overlapping_move_wrongly(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 3
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 3, i1 false)
  ret void
}
define void @tgt_overlapping_move_wrongly(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 2
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %p, i64 3, i1 false)
  ret void
}

; expect: incorrect
define void @src_filled_with_undef(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @tgt_filled_with_undef(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 4, i1 false)
  ret void
}

; expect: incorrect
define i8 @src_readonly_copy(ptr byval(i8) %p) {
  store i8 1, ptr %p
  ret i8 1
}
define i8 @tgt_readonly_copy(ptr readonly byval(i8) %p) {
  store i8 1, ptr %p
  ret i8 1
}

; expect: unknown unsupported alignment
define void @src_offset_from_odd_alignment(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 3, i64 2) ]
  ret void
}
define void @tgt_offset_from_odd_alignment(ptr %p) {
  ret void
}

; expect: incorrect value-mismatch
define i8 @src_aligned_by_mask() {
  %a = alloca [16 x i8]
  %b = getelementptr i8, ptr %a, i64 7
  %m = call ptr @llvm.ptrmask.p0.i64(ptr %b, i64 -8)
  store i8 0, ptr %m, align 8
  ret i8 0
}
define i8 @tgt_aligned_by_mask() {
  ret i8 1
}

; expect: unknown approximation
define i8 @src_volatile_load_forwarded(ptr %p) {
  %a = load volatile i8, ptr %p
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_volatile_load_forwarded(ptr %p) {
  %a = load volatile i8, ptr %p
  ret i8 %a
}

declare i8 @of_value(i8) memory(none) nounwind willreturn

; expect: unknown approximation
define i8 @src_chain_from_poison() {
  %a = call i8 @of_value(i8 poison)
  %b = call i8 @of_value(i8 %a)
  ret i8 %b
}
define i8 @tgt_chain_from_poison() {
  %a = call i8 @of_value(i8 0)
  %b = call i8 @of_value(i8 %a)
  ret i8 %b
}

; expect: unknown approximation
define void @src_uninitialised_copy_dropped(ptr %p) {
  %a = alloca [48 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 48, i1 false)
  ret void
}
define void @tgt_uninitialised_copy_dropped(ptr %p) {
  ret void
}

declare i8 @hands_back(i8 returned)

; expect: not-correct
define i8 @src_returned_undef(i8 %x) {
  %v = call i8 @hands_back(i8 %x)
  %r = mul i8 %v, 2
  ret i8 %r
}
define i8 @tgt_returned_undef(i8 %x) {
  %v = call i8 @hands_back(i8 %x)
  %r = add i8 %v, %v
  ret i8 %r
}

; expect: incorrect value-mismatch
define i1 @src_manifest_constant() {
  %r = call i1 @llvm.is.constant.i32(i32 7)
  ret i1 %r
}
define i1 @tgt_manifest_constant() {
  ret i1 false
}

; expect: not-correct
define void @src_separate_from_itself(ptr noundef %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  store i8 0, ptr %q
  ret void
}
define void @tgt_separate_from_itself(ptr noundef %p) {
  %address = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  call void @llvm.assume(i1 true) [ "separate_storage"(ptr %q, ptr %q) ]
  store i8 0, ptr %q
  ret void
}

; expect: not-correct
define float @src_dead_constant_vouches() {
  %dead = fdiv arcp float 1.0, 3.0
  %also_dead = fneg float %dead
  ret float 0x3FD5555560000000
}
define float @tgt_dead_constant_vouches() {
  %r = fdiv arcp float 1.0, 3.0
  ret float %r
}

; expect: not-correct
define half @src_strict_merged_into_loose(half noundef %x, ptr %p) {
  %loose = fmul afn half %x, 2.0
  store half %loose, ptr %p
  %r = fadd half %x, %x
  ret half %r
}
define half @tgt_strict_merged_into_loose(half noundef %x, ptr %p) {
  %loose = fmul afn half %x, 2.0
  store half %loose, ptr %p
  ret half %loose
}

declare ptr @_ZnwmSt11align_val_t(i64, i64)
declare void @_ZdlPvSt11align_val_t(ptr, i64)

; expect: not-correct
define void @src_alignment_is_no_size() {
  %p = call ptr @_ZnwmSt11align_val_t(i64 64, i64 32)
  call void @_ZdlPvSt11align_val_t(ptr %p, i64 32)
  ret void
}
define void @tgt_alignment_is_no_size() {
  %p = call ptr @_ZnwmSt11align_val_t(i64 64, i64 32)
  call void @_ZdlPvSt11align_val_t(ptr %p, i64 64)
  ret void
}

@two_lines = private constant [4 x i8] c"a\0Ab\00"
@last_line = private constant [2 x i8] c"c\00"
@first_line = private constant [2 x i8] c"a\00"
@other_lines = private constant [4 x i8] c"b\0Ac\00"
declare i32 @puts(ptr)

; expect: unknown approximation puts
define void @src_same_lines() {
  call i32 @puts(ptr @two_lines)
  call i32 @puts(ptr @last_line)
  ret void
}
define void @tgt_same_lines() {
  call i32 @puts(ptr @first_line)
  call i32 @puts(ptr @other_lines)
  ret void
}

; expect: incorrect memory-mismatch
define void @src_byval_with_padding(ptr byval(i24) %p, ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %p, i64 4, i1 false)
  ret void
}
define void @tgt_byval_with_padding(ptr byval(i24) %p, ptr %out) {
  ret void
}

; expect: not-correct
define void @src_volatile_fill_at_null() {
  call void @llvm.memset.p0.i64(ptr null, i8 1, i64 4, i1 true)
  ret void
}
define void @tgt_volatile_fill_at_null() {
  call void @llvm.memset.p0.i64(ptr null, i8 2, i64 4, i1 true)
  ret void
}

declare void @writes_code(ptr)

; expect: not-correct
define void @src_trampoline() {
  %code = alloca [32 x i8]
  call void @writes_code(ptr %code)
  call void %code(i32 1)
  ret void
}
define void @tgt_trampoline() {
  %code = alloca [32 x i8]
  call void @writes_code(ptr %code)
  call void %code(i32 2)
  ret void
}

; expect: unknown unsupported prefix
define i32 @src_prefix_data() {
  %p = getelementptr i32, ptr @writes_code, i64 -1
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_prefix_data() {
  ret i32 0
}

declare float @takes_zero(float)

; expect: not-correct
define float @src_nsz_on_a_call(float noundef %x) {
  call float @takes_zero(float %x)
  ret float %x
}
define float @tgt_nsz_on_a_call(float noundef %x) {
  call nsz float @takes_zero(float %x)
  ret float %x
}

; expect: not-correct
define i8 @src_store_before_volatile_load(ptr %p) {
  store i8 1, ptr %p
  %v = load volatile i8, ptr %p
  store i8 2, ptr %p
  ret i8 %v
}
define i8 @tgt_store_before_volatile_load(ptr %p) {
  %v = load volatile i8, ptr %p
  store i8 2, ptr %p
  ret i8 %v
}

declare ptr @allocates()

; expect: not-correct
define i8 @src_frees_what_a_callee_made() nofree {
  %p = call ptr @allocates()
  store i8 0, ptr %p
  call void @free(ptr %p)
  ret i8 1
}
define i8 @tgt_frees_what_a_callee_made() nofree {
  %p = call ptr @allocates()
  store i8 0, ptr %p
  call void @free(ptr %p)
  ret i8 2
}

; expect: unknown approximation bytes
define void @src_empty_locals() {
  %a = alloca [0 x i8]
  %b = alloca [0 x i8]
  call void @writes_code(ptr %a)
  call void @writes_code(ptr %b)
  ret void
}
define void @tgt_empty_locals() {
  %a = alloca [0 x i8]
  call void @writes_code(ptr %a)
  call void @writes_code(ptr %a)
  ret void
}

; expect: not-correct
define i8 @src_volatile_load_after_free(ptr %p) {
  %v = load volatile i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt_volatile_load_after_free(ptr %p) {
  call void @free(ptr %p)
  %v = load volatile i8, ptr %p
  ret i8 %v
}

; expect: not-correct
define i1 @src_isdigit_outside_its_domain(i32 noundef %x) {
  %s = sub i32 %x, 48
  %c = icmp ult i32 %s, 10
  ret i1 %c
}
define i1 @tgt_isdigit_outside_its_domain(i32 noundef %x) {
  %r = call i32 @isdigit(i32 %x)
  %c = icmp ne i32 %r, 0
  ret i1 %c
}

; expect: correct
define i8 @src_labels_chosen(i1 noundef %c) {
  %to = select i1 %c, ptr blockaddress(@src_labels_chosen, %one), ptr blockaddress(@src_labels_chosen, %two)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i8 1
two:
  ret i8 2
}
define i8 @tgt_labels_chosen(i1 noundef %c) {
  %v = select i1 %c, i8 1, i8 2
  ret i8 %v
}

; expect: not-correct
define i8 @src_labels_swapped(i1 noundef %c) {
  %to = select i1 %c, ptr blockaddress(@src_labels_swapped, %two), ptr blockaddress(@src_labels_swapped, %one)
  indirectbr ptr %to, [label %one, label %two]
one:
  ret i8 1
two:
  ret i8 2
}
define i8 @tgt_labels_swapped(i1 noundef %c) {
  %v = select i1 %c, i8 1, i8 2
  ret i8 %v
}

; expect: incorrect value-mismatch
define x86_fp80 @src_long_double_plus_zero(x86_fp80 noundef %x) {
  %sum = fadd x86_fp80 %x, 0xK00000000000000000000
  ret x86_fp80 %sum
}
define x86_fp80 @tgt_long_double_plus_zero(x86_fp80 noundef %x) {
  ret x86_fp80 %x
}

; A small copy may spread poison, and the volatile load beside it changes nothing about that.
; expect: unknown approximation
define void @src_small_copy_beside_volatile(ptr noalias %p, ptr noalias %q, ptr %r) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false)
  %v = load volatile i8, ptr %r
  ret void
}
define void @tgt_small_copy_beside_volatile(ptr noalias %p, ptr noalias %q, ptr %r) {
  %both = load i16, ptr %q, align 1
  store i16 %both, ptr %p, align 1
  %v = load volatile i8, ptr %r
  ret void
}

; expect: incorrect
define void @src_debugger_looks(ptr %p) {
  store i8 1, ptr %p
  call void @llvm.debugtrap()
  store i8 2, ptr %p
  ret void
}
define void @tgt_debugger_looks(ptr %p) {
  call void @llvm.debugtrap()
  store i8 2, ptr %p
  ret void
}

; expect: unknown approximation
define i32 @src_spare_bits_compared(ptr %p) {
  %a = alloca i8
  store i8 0, ptr %a
  %r = call i32 @memcmp(ptr %a, ptr %p, i64 1)
  ret i32 %r
}
define i32 @tgt_spare_bits_compared(ptr %p) {
  %a = alloca i8
  store i1 0, ptr %a
  %r = call i32 @memcmp(ptr %a, ptr %p, i64 1)
  ret i32 %r
}

; expect: unknown approximation
define void @src_invariant_hoisted(ptr %p) {
  store i32 1, ptr %p
  %i = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  ret void
}
define void @tgt_invariant_hoisted(ptr %p) {
  %i = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  store i32 1, ptr %p
  ret void
}

; expect: unknown approximation
define i32 @src_launder_bypassed(ptr %p) {
  %l = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %v = load i32, ptr %l, !invariant.group !{}
  store i8 0, ptr %l
  ret i32 %v
}
define i32 @tgt_launder_bypassed(ptr %p) {
  %l = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %v = load i32, ptr %p, !invariant.group !{}
  store i8 0, ptr %l
  ret i32 %v
}

; expect: unknown approximation
define void @src_end_without_start(...) {
  ret void
}
define void @tgt_end_without_start(...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_end.p0(ptr %list)
  ret void
}

; expect: incorrect
define void @src_debugger_stays() {
  call void @llvm.debugtrap()
  unreachable
}
define void @tgt_debugger_stays() {
  unreachable
}

; expect: unknown approximation
define i1 @src_function_at_zero() {
  %r = icmp eq ptr addrspace(1) @far_function, null
  ret i1 %r
}
define i1 @tgt_function_at_zero() {
  ret i1 false
}
declare void @far_function() addrspace(1)

; expect: unknown approximation encode
define i8 @src_huge_constant() {
  %v = load i8, ptr @huge_zeros
  ret i8 %v
}
define i8 @tgt_huge_constant() {
  ret i8 0
}
@huge_zeros = constant [70000 x i8] zeroinitializer
