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
