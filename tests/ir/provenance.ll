; What a pointer may reach once it has been an integer, or is used by a volatile access.

; expect: not-correct
define ptr @src_partly_overwritten_pointer_captures(ptr %p) {
  %a = alloca ptr
  store ptr %p, ptr %a
  store i8 0, ptr %a
  %r = load ptr, ptr %a
  ret ptr %r
}
define ptr @tgt_partly_overwritten_pointer_captures(ptr captures(none) %p) {
  %a = alloca ptr
  store ptr %p, ptr %a
  store i8 0, ptr %a
  %r = load ptr, ptr %a
  ret ptr %r
}

; expect: not-correct
define i64 @src_address_alone_is_less(ptr %p) {
  %i = ptrtoint ptr %p to i64
  ret i64 %i
}
define i64 @tgt_address_alone_is_less(ptr captures(address) %p) {
  %i = ptrtoaddr ptr %p to i64
  ret i64 %i
}

; expect: not-correct
define i32 @src_address_alone_exposes_nothing() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  store i32 2, ptr %r
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_address_alone_exposes_nothing() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoaddr ptr %a to i64
  %r = inttoptr i64 %i to ptr
  store i32 2, ptr %r
  %v = load i32, ptr %a
  ret i32 %v
}

declare void @g(ptr)
; expect: not-correct
define void @src_local_address_in_a_copy() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  %s = alloca i64
  store i64 %i, ptr %s
  call void @g(ptr byval(i64) %s)
  ret void
}
define void @tgt_local_address_in_a_copy() {
  %i = add i64 0, 4096
  %s = alloca i64
  store i64 %i, ptr %s
  call void @g(ptr byval(i64) %s)
  ret void
}

; expect: not-correct
define void @src_local_address_cast_back() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  call void @g(ptr %r)
  ret void
}
define void @tgt_local_address_cast_back() {
  %i = add i64 0, 4096
  %r = inttoptr i64 %i to ptr
  call void @g(ptr %r)
  ret void
}

; expect: not-correct
define void @src_local_address_in_a_local() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  %s = alloca i64
  store i64 %i, ptr %s
  call void @g(ptr %s)
  ret void
}
define void @tgt_local_address_in_a_local() {
  %i = add i64 0, 4096
  %s = alloca i64
  store i64 %i, ptr %s
  call void @g(ptr %s)
  ret void
}

declare ptr @_Znwm(i64)
; expect: not-correct
define ptr @src_heap_address_cast_back() {
  %a = call ptr @_Znwm(i64 4)
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  ret ptr %r
}
define ptr @tgt_heap_address_cast_back() {
  ret ptr inttoptr (i64 4096 to ptr)
}

; expect: not-correct
define i32 @src_tail_memset_of_a_local() {
  %a = alloca i32
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  call void @llvm.memset.p0.i64(ptr %r, i8 1, i64 4, i1 false)
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_tail_memset_of_a_local() {
  %a = alloca i32
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  tail call void @llvm.memset.p0.i64(ptr %r, i8 1, i64 4, i1 false)
  %v = load i32, ptr %a
  ret i32 %v
}

; expect: not-correct
define i32 @src_volatile_copies_may_differ(ptr %p) {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %p, i64 4, i1 true)
  %x = load i32, ptr %b
  ret i32 %x
}
define i32 @tgt_volatile_copies_may_differ(ptr %p) {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %p, i64 4, i1 true)
  %x = load i32, ptr %a
  ret i32 %x
}

@H = global i32 0, align 4
; expect: not-correct
define i32 @src_volatile_through_another_object(ptr %p) {
  store i32 0, ptr %p
  store volatile i32 1, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_volatile_through_another_object(ptr %p) {
  store i32 0, ptr %p
  %g = ptrtoint ptr %p to i64
  %h = ptrtoint ptr @H to i64
  %d = sub i64 %g, %h
  %r = getelementptr i8, ptr @H, i64 %d
  store volatile i32 1, ptr %r
  %v = load i32, ptr %p
  ret i32 %v
}

; expect: not-correct
define i32 @src_volatile_load_of_a_local_pointer() {
  %a = alloca i32
  %s = alloca ptr
  store ptr %a, ptr %s
  %i = ptrtoint ptr %s to i64
  %w = inttoptr i64 %i to ptr
  store i32 0, ptr %a
  %r = load volatile ptr, ptr %w
  store i32 1, ptr %r
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_volatile_load_of_a_local_pointer() {
  %a = alloca i32
  %s = alloca ptr
  store ptr %a, ptr %s
  %i = ptrtoint ptr %s to i64
  %w = inttoptr i64 %i to ptr
  store i32 0, ptr %a
  %r = load volatile ptr, ptr %w
  store i32 1, ptr %r
  ret i32 0
}

@K = constant i32 5
; expect: not-correct
define i32 @src_volatile_fill_of_a_constant() {
  call void @llvm.memset.p0.i64(ptr @K, i8 0, i64 4, i1 true)
  %x = load i32, ptr @K
  ret i32 %x
}
define i32 @tgt_volatile_fill_of_a_constant() {
  call void @llvm.memset.p0.i64(ptr @K, i8 0, i64 4, i1 true)
  ret i32 0
}

; expect: not-correct
define void @src_volatile_past_a_shrunk_local() {
  %a = alloca i64
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  store volatile i64 1, ptr %r
  ret void
}
define void @tgt_volatile_past_a_shrunk_local() {
  %a = alloca i8, align 8
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr
  store volatile i64 1, ptr %r
  ret void
}

; expect: not-correct
define i32 @src_volatile_through_null(ptr %p) {
  store i32 0, ptr %p
  store volatile i32 1, ptr %p
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_volatile_through_null(ptr %p) {
  store i32 0, ptr %p
  %i = ptrtoint ptr %p to i64
  %r = getelementptr i8, ptr null, i64 %i
  store volatile i32 1, ptr %r
  %v = load i32, ptr %p
  ret i32 %v
}

; expect: not-correct
define i8 @src_rebuilt_from_an_address() {
  %p = alloca i8
  store i8 7, ptr %p
  ret i8 7
}
define i8 @tgt_rebuilt_from_an_address() {
  %p = alloca i8
  store i8 7, ptr %p
  %address = ptrtoaddr ptr %p to i64
  %q = inttoptr i64 %address to ptr
  %r = load i8, ptr %q
  ret i8 %r
}
