; Calls of the C library that the target has rewritten.
@line = private unnamed_addr constant [4 x i8] c"ok\0A\00"
@word = private unnamed_addr constant [3 x i8] c"ok\00"
@other = private unnamed_addr constant [3 x i8] c"no\00"
@empty = private unnamed_addr constant [1 x i8] zeroinitializer
@as_line = private unnamed_addr constant [4 x i8] c"%s\0A\00"
@as_character = private unnamed_addr constant [3 x i8] c"%c\00"
@ten = private unnamed_addr constant [3 x i8] c"10\00"
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @puts(ptr)
declare i32 @putchar(i32)
declare i32 @fputs(ptr, ptr)
declare i64 @fwrite(ptr, i64, i64, ptr)
declare i64 @strtol(ptr, ptr, i32)
declare i64 @strspn(ptr, ptr)
declare ptr @memrchr(ptr, i32, i64)

; expect: correct
define void @src_constant_line() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}
define void @tgt_constant_line() {
  call i32 @puts(ptr nonnull dereferenceable(1) @word)
  ret void
}

; expect: not-correct
define void @src_other_line() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}
define void @tgt_other_line() {
  call i32 @puts(ptr @other)
  ret void
}

; expect: not-correct
define void @src_no_newline() {
  call i32 (ptr, ...) @printf(ptr @word)
  ret void
}
define void @tgt_no_newline() {
  call i32 @puts(ptr @word)
  ret void
}

; expect: not-correct
define i32 @src_count_is_used() {
  %n = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %n
}
define i32 @tgt_count_is_used() {
  %n = call i32 @puts(ptr @word)
  ret i32 %n
}

; expect: correct
define void @src_any_line(ptr %s) {
  call i32 (ptr, ...) @printf(ptr @as_line, ptr %s)
  ret void
}
define void @tgt_any_line(ptr %s) {
  call i32 @puts(ptr nonnull dereferenceable(1) %s)
  ret void
}

; expect: correct
define void @src_character(i32 %c) {
  call i32 (ptr, ...) @printf(ptr @as_character, i32 %c)
  ret void
}
define void @tgt_character(i32 %c) {
  call i32 @putchar(i32 %c)
  ret void
}

; expect: correct
define void @src_to_a_stream(ptr %f) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %f, ptr @word)
  ret void
}
define void @tgt_to_a_stream(ptr %f) {
  call i64 @fwrite(ptr @word, i64 2, i64 1, ptr %f)
  ret void
}

; expect: not-correct
define void @src_other_stream(ptr %f, ptr %g) {
  call i32 @fputs(ptr @word, ptr %f)
  ret void
}
define void @tgt_other_stream(ptr %f, ptr %g) {
  call i64 @fwrite(ptr @word, i64 2, i64 1, ptr %g)
  ret void
}

; expect: not-correct
define void @src_idle_stream() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}
define void @tgt_idle_stream() {
  call i32 @puts(ptr @word)
  call i32 @fputs(ptr @empty, ptr null)
  ret void
}

; expect: correct
define i32 @src_cut_short(ptr %p) {
  %n = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 2, ptr @word)
  ret i32 %n
}
define i32 @tgt_cut_short(ptr %p) {
  store i16 111, ptr %p, align 1
  ret i32 2
}

; expect: not-correct
define i32 @src_not_cut_short(ptr %p) {
  %n = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 2, ptr @word)
  ret i32 %n
}
define i32 @tgt_not_cut_short(ptr %p) {
  store i16 27503, ptr %p, align 1
  ret i32 2
}

; expect: correct
define i64 @src_decimal() {
  %v = call i64 @strtol(ptr @ten, ptr null, i32 10)
  ret i64 %v
}
define i64 @tgt_decimal() {
  ret i64 10
}

; expect: not-correct
define i64 @src_other_base() nounwind willreturn {
  %v = call i64 @strtol(ptr @ten, ptr null, i32 16)
  %d = udiv i64 160, %v
  ret i64 %d
}
define i64 @tgt_other_base() nounwind willreturn {
  ret i64 7
}

; expect: correct
define i64 @src_span() {
  %n = call i64 @strspn(ptr @line, ptr @word)
  ret i64 %n
}
define i64 @tgt_span() {
  ret i64 2
}

; expect: not-correct
define i32 @src_uninitialised_search() {
  %a = alloca [4 x i8]
  call ptr @memrchr(ptr %a, i32 1, i64 4)
  ret i32 1
}
define i32 @tgt_uninitialised_search() {
  ret i32 2
}

; expect: not-correct
define i32 @src_undef_character() {
  %r = call ptr @memrchr(ptr @word, i32 undef, i64 2)
  ret i32 1
}
define i32 @tgt_undef_character() {
  ret i32 2
}

; expect: not-correct
define void @src_local_stream() {
  %stream = alloca [216 x i8]
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @word)
  ret void
}
define void @tgt_local_stream() {
  %stream = alloca [216 x i8]
  tail call i64 @fwrite(ptr @word, i64 2, i64 1, ptr %stream)
  ret void
}

declare [5 x i64] @putc(i32, ptr)

; expect: not-correct
define void @src_other_prototype(ptr noundef %stream) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @as_character, i32 97)
  ret void
}
define void @tgt_other_prototype(ptr noundef %stream) {
  call [5 x i64] @putc(i32 97, ptr %stream)
  ret void
}

declare ptr @strcat(ptr,ptr)
declare ptr @strncat(ptr,ptr,i64)
declare float @powf(float,float)
@B=global [16 x i8] zeroinitializer
@S = constant [4 x i8] c"abc\00"
; expect: not-correct
define i8 @src_appended_beside_a_read(ptr noalias noundef %q) {
  %c=icmp eq ptr %q,@B
  call void @llvm.assume(i1 %c)
  %v=load i8,ptr %q
  %n=icmp ne i8 %v,0
  call void @llvm.assume(i1 %n)
  %r=call ptr @strcat(ptr @B,ptr @S)
  ret i8 %v
}
define i8 @tgt_appended_beside_a_read(ptr noalias noundef %q) {
  %c=icmp eq ptr %q,@B
  call void @llvm.assume(i1 %c)
  %v=load i8,ptr %q
  %n=icmp ne i8 %v,0
  call void @llvm.assume(i1 %n)
  %r=call ptr @strcat(ptr @B,ptr @S)
  ret i8 0
}

; expect: not-correct
define float @src_exact_zero_is_no_failure() {
  %r=call float @powf(float -0.0,float 2.0)
  ret float %r
}
define float @tgt_exact_zero_is_no_failure() {
  %r=call float @powf(float -0.0,float 2.0)
  %s=call float @powf(float 0x47E0000000000000,float 2.0)
  ret float %r
}
