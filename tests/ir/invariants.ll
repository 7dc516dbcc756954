; Memory that is promised not to change.

declare void @anything()

; expect: correct
define i32 @src_load_reused(ptr %p) {
  %a = load i32, ptr %p, !invariant.load !0
  call void @anything()
  %b = load i32, ptr %p, !invariant.load !0
  %sum = add i32 %a, %b
  ret i32 %sum
}
define i32 @tgt_load_reused(ptr %p) {
  %a = load i32, ptr %p, !invariant.load !0
  call void @anything()
  %sum = add i32 %a, %a
  ret i32 %sum
}

; expect: not-correct
define i32 @src_promise_added(ptr %p) {
  %a = load i32, ptr %p
  call void @anything()
  ret i32 %a
}
define i32 @tgt_promise_added(ptr %p) {
  %a = load i32, ptr %p, !invariant.load !0
  call void @anything()
  ret i32 %a
}

; expect: correct
define i8 @src_group_reused(ptr %p) {
  store i8 42, ptr %p, !invariant.group !0
  call void @anything()
  %v = load i8, ptr %p, !invariant.group !0
  ret i8 %v
}
define i8 @tgt_group_reused(ptr %p) {
  store i8 42, ptr %p, !invariant.group !0
  call void @anything()
  ret i8 42
}

; expect: not-correct
define i8 @src_outside_the_group(ptr %p) {
  store i8 42, ptr %p, !invariant.group !0
  call void @anything()
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_outside_the_group(ptr %p) {
  store i8 42, ptr %p, !invariant.group !0
  call void @anything()
  ret i8 42
}

; expect: correct
define i8 @src_region_reused(ptr %p) {
  %region = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  %a = load i8, ptr %p
  call void @anything()
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_region_reused(ptr %p) {
  %region = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  %a = load i8, ptr %p
  call void @anything()
  ret i8 %a
}

; expect: not-correct
define i8 @src_beyond_the_region(ptr %p) {
  %region = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  %next = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %next
  call void @anything()
  %b = load i8, ptr %next
  ret i8 %b
}
define i8 @tgt_beyond_the_region(ptr %p) {
  %region = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  %next = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %next
  call void @anything()
  ret i8 %a
}

!0 = !{}

; expect: not-correct
define i32 @src_own_value_stored_back(ptr %p, ptr %q, i1 %c) {
  %z = load ptr, ptr %q
  br i1 %c, label %x, label %y
x:
  %a = load i32, ptr %p, !invariant.load !1
  store i32 %a, ptr %p
  %b = load i32, ptr %p
  ret i32 %b
y:
  ret i32 0
}
define i32 @tgt_own_value_stored_back(ptr %p, ptr %q, i1 %c) {
  ret i32 0
}
!1 = !{}
