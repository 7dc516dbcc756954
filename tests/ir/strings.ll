; The C library's string functions.

@word = constant [5 x i8] c"wasp\00"
@empty = constant [1 x i8] zeroinitializer
@unended = constant [2 x i8] c"ab"
@buffer = global [6 x i8] zeroinitializer
declare i64 @strlen(ptr)
declare i64 @strnlen(ptr, i64)
declare ptr @memchr(ptr, i32, i64)
declare ptr @strchr(ptr, i32)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strncpy(ptr, ptr, i64)
declare ptr @strcat(ptr, ptr)
declare ptr @__memset_chk(ptr, i32, i64, i64)
declare i32 @atoi(ptr)

; expect: correct
define i64 @src_bounded_length(ptr %p) {
  %n = call i64 @strnlen(ptr %p, i64 1)
  ret i64 %n
}
define i64 @tgt_bounded_length(ptr %p) {
  %c = load i8, ptr %p
  %b = icmp ne i8 %c, 0
  %n = zext i1 %b to i64
  ret i64 %n
}

; expect: incorrect source-more-defined
define i64 @src_runs_off_the_end() {
  %n = call i64 @strnlen(ptr @unended, i64 2)
  ret i64 %n
}
define i64 @tgt_runs_off_the_end() {
  %n = call i64 @strnlen(ptr @unended, i64 3)
  ret i64 %n
}

; expect: correct
define ptr @src_find_end() {
  %p = call ptr @strchr(ptr @buffer, i32 256)
  ret ptr %p
}
define ptr @tgt_find_end() {
  %n = call i64 @strlen(ptr @buffer)
  %p = getelementptr i8, ptr @buffer, i64 %n
  ret ptr %p
}

; expect: correct
define ptr @src_find(i32 %c) {
  %p = call ptr @strchr(ptr @word, i32 %c)
  ret ptr %p
}
define ptr @tgt_find(i32 %c) {
  %p = call ptr @memchr(ptr @word, i32 %c, i64 5)
  ret ptr %p
}

; expect: incorrect value-mismatch
define ptr @src_find_misses_the_end(i32 %c) {
  %p = call ptr @strchr(ptr @word, i32 %c)
  ret ptr %p
}
define ptr @tgt_find_misses_the_end(i32 %c) {
  %p = call ptr @memchr(ptr @word, i32 %c, i64 4)
  ret ptr %p
}

; expect: correct
define i32 @src_compare_with_empty(ptr %p) {
  %r = call i32 @strcmp(ptr %p, ptr @empty)
  ret i32 %r
}
define i32 @tgt_compare_with_empty(ptr %p) {
  %c = load i8, ptr %p
  %r = zext i8 %c to i32
  ret i32 %r
}

; expect: incorrect value-mismatch
define i32 @src_compare_signed(ptr %p) {
  %r = call i32 @strcmp(ptr %p, ptr @empty)
  ret i32 %r
}
define i32 @tgt_compare_signed(ptr %p) {
  %c = load i8, ptr %p
  %r = sext i8 %c to i32
  ret i32 %r
}

; expect: incorrect value-mismatch
define i1 @src_compare_prefix() {
  %r = call i32 @strcmp(ptr @buffer, ptr @word)
  %b = icmp eq i32 %r, 0
  ret i1 %b
}
define i1 @tgt_compare_prefix() {
  %r = call i32 @strncmp(ptr @buffer, ptr @word, i64 4)
  %b = icmp eq i32 %r, 0
  ret i1 %b
}

; expect: correct
define ptr @src_copy(ptr %p) {
  %e = call ptr @stpcpy(ptr %p, ptr @word)
  ret ptr %e
}
define ptr @tgt_copy(ptr %p) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @word, i64 5, i1 false)
  %e = getelementptr i8, ptr %p, i64 4
  ret ptr %e
}

; expect: incorrect memory-mismatch
define void @src_copy_pads() {
  call ptr @strncpy(ptr @buffer, ptr @word, i64 6)
  ret void
}
define void @tgt_copy_pads() {
  call ptr @strcpy(ptr @buffer, ptr @word)
  ret void
}

; expect: correct
define void @src_append() {
  call ptr @strcat(ptr @buffer, ptr @word)
  ret void
}
define void @tgt_append() {
  %n = call i64 @strlen(ptr @buffer)
  %e = getelementptr i8, ptr @buffer, i64 %n
  call ptr @strcpy(ptr %e, ptr @word)
  ret void
}

; expect: correct
define void @src_append_nothing(ptr %p) {
  call ptr @strcat(ptr %p, ptr @empty)
  ret void
}
define void @tgt_append_nothing(ptr %p) {
  ret void
}

; expect: not-correct
define void @src_adds_append(ptr %p) {
  ret void
}
define void @tgt_adds_append(ptr %p) {
  call ptr @strcat(ptr %p, ptr @empty)
  ret void
}

; expect: unknown approximation strcmp
define i32 @src_unbounded(ptr %p, ptr %q) {
  %r = call i32 @strcmp(ptr %p, ptr %q)
  ret i32 %r
}
define i32 @tgt_unbounded(ptr %p, ptr %q) {
  %r = call i32 @strcmp(ptr %q, ptr %p)
  ret i32 %r
}

; expect: correct
define void @src_fortified(ptr %p) {
  call ptr @__memset_chk(ptr %p, i32 0, i64 2, i64 8)
  ret void
}
define void @tgt_fortified(ptr %p) {
  store i16 0, ptr %p, align 1
  ret void
}

; expect: unknown approximation __memset_chk
define void @src_fortified_too_small(ptr %p) {
  call ptr @__memset_chk(ptr %p, i32 0, i64 2, i64 1)
  ret void
}
define void @tgt_fortified_too_small(ptr %p) {
  store i16 0, ptr %p, align 1
  ret void
}

; expect: correct
define i16 @src_only_reads() {
  %a = alloca i16
  store i16 55, ptr %a
  call i32 @atoi(ptr %a)
  %v = load i16, ptr %a
  ret i16 %v
}
define i16 @tgt_only_reads() {
  %a = alloca i16
  store i16 55, ptr %a
  call i32 @atoi(ptr %a)
  ret i16 55
}

; A constant may be read whatever the attributes say.
; expect: unknown approximation
define ptr @src_find_without_reading(i32 %c) {
  %p = call ptr @strchr(ptr @word, i32 %c)
  ret ptr %p
}
define ptr @tgt_find_without_reading(i32 %c) {
  %p = call ptr @strchr(ptr @word, i32 %c) memory(none)
  ret ptr %p
}

; expect: not-correct
define void @src_append_nothing_without_writing(ptr %p) {
  call ptr @strcat(ptr %p, ptr @empty)
  ret void
}
define void @tgt_append_nothing_without_writing(ptr %p) memory(read) {
  call ptr @strcat(ptr %p, ptr @empty)
  ret void
}

declare void @remove(ptr, ptr)
; expect: not-correct
define i32 @src_own_function_with_a_library_name(ptr %p) {
  %a = alloca i32
  store i32 1, ptr %a
  call void @remove(ptr %a, ptr %p)
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_own_function_with_a_library_name(ptr %p) {
  %a = alloca i32
  store i32 1, ptr %a
  call void @remove(ptr %a, ptr %p)
  ret i32 1
}
