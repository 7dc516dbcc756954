; Pairs about calls that fail on some fault planted in the encoder (cargo xtask faults).

define internal void @g_cleanup_kept(i32 %x) personality ptr @__gxx_personality_v0 {
  invoke void @ext() to label %ok unwind label %lp
ok: ret void
lp: %l = landingpad {ptr, i32} cleanup
  store i32 %x, ptr @G_cleanup_kept
  resume {ptr, i32} %l
}

define internal void @k_nosync_callee_is_volatile(ptr %p) nosync {
  store volatile i32 1, ptr %p
  ret void
}

define internal i8 @h_promise_of_inlined_call(ptr noalias %p) {
  store i8 1, ptr %p
  store i8 2, ptr @G_promise_of_inlined_call
  %v = load i8, ptr %p
  ret i8 %v
}

define internal void @g_rare_byte_shown(ptr %f) memory(argmem: read, inaccessiblemem: readwrite) {
  call void @ext2() memory(inaccessiblemem: readwrite)
  %b = load i8, ptr %f
  %c = icmp ne i8 %b, 0
  br i1 %c, label %w, label %r
w:
  call void @ext()
  br label %r
r:
  ret void
}

declare void @use(ptr)
; expect: incorrect
define i8 @src_local_behind_argument() memory(none) {
  %a = alloca i8
  %b = alloca ptr
  store ptr %a, ptr %b
  store i8 1, ptr %a
  call void @use(ptr %b)
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_local_behind_argument() memory(none) {
  %a = alloca i8
  %b = alloca ptr
  store ptr %a, ptr %b
  store i8 1, ptr %a
  call void @use(ptr %b)
  %v = load i8, ptr %a
  ret i8 1
}

declare void @h()
@G = global ptr null
declare ptr @k(ptr)
; expect: incorrect
define i32 @src_escapes_through_result() {
  %a = alloca i32
  store i32 1, ptr %a
  %r = call ptr @k(ptr captures(ret: address, provenance) %a) memory(none)
  store ptr %r, ptr @G
  call void @h()
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_escapes_through_result() {
  %a = alloca i32
  store i32 1, ptr %a
  %r = call ptr @k(ptr captures(ret: address, provenance) %a) memory(none)
  store ptr %r, ptr @G
  call void @h()
  %v = load i32, ptr %a
  ret i32 1
}

@P = global ptr null
; expect: incorrect
define i8 @src_escaped_local_comes_back() {
  %a = alloca i8
  call void @use(ptr %a)
  store i8 1, ptr %a
  %p = load ptr, ptr @P
  store i8 2, ptr %p
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @tgt_escaped_local_comes_back() {
  %a = alloca i8
  call void @use(ptr %a)
  store i8 1, ptr %a
  %p = load ptr, ptr @P
  store i8 2, ptr %p
  %v = load i8, ptr %a
  ret i8 1
}

declare void @g2(ptr, ptr)
; expect: incorrect
define i32 @src_unread_argument_is_stored() {
  %a = alloca i32
  store i32 1, ptr %a
  %s = alloca ptr
  call void @g2(ptr readnone %a, ptr %s) memory(argmem: write)
  %q = load ptr, ptr %s
  store i32 2, ptr %q
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_unread_argument_is_stored() {
  %a = alloca i32
  store i32 1, ptr %a
  %s = alloca ptr
  call void @g2(ptr readnone %a, ptr %s) memory(argmem: write)
  %q = load ptr, ptr %s
  store i32 2, ptr %q
  %v = load i32, ptr %a
  ret i32 1
}

declare i32 @__gxx_personality_v0(...)
@A = external constant ptr
@B = external constant ptr
declare void @g()
@x = global i32 0
; expect: not-correct
define i32 @src_typed_catch_dropped() personality ptr @__gxx_personality_v0 {
  invoke void @g() to label %o unwind label %p
o:
  ret i32 0
p:
  %l = landingpad {ptr, i32} catch ptr @A
  unreachable
}
define i32 @tgt_typed_catch_dropped() personality ptr @__gxx_personality_v0 {
  call void @g() nounwind
  ret i32 0
}

; expect: not-correct
define i32 @src_cleanup_becomes_catch() personality ptr @pers {
  invoke void @g() to label %n unwind label %u
n:
  ret i32 0
u:
  %e = landingpad {ptr, i32} cleanup
  ret i32 1
}
define i32 @tgt_cleanup_becomes_catch() personality ptr @pers {
  invoke void @g() to label %n unwind label %u
n:
  ret i32 0
u:
  %e = landingpad {ptr, i32} catch ptr null
  ret i32 1
}
declare i32 @pers(...)

declare void @ext()
declare void @ext2()
declare void @use_cleanup_kept(i32)
declare void @usep(ptr)
@T = external constant ptr
@U = external constant ptr
@G_cleanup_kept = global i32 0
; expect: correct
define i32 @src_cleanup_kept(i32 noundef %x)  personality ptr @__gxx_personality_v0 {
  call void @g_cleanup_kept(i32 %x)
  ret i32 0
}
define i32 @tgt_cleanup_kept(i32 noundef %x)  personality ptr @__gxx_personality_v0 {
  invoke void @ext() to label %ok unwind label %lp
ok: ret i32 0
lp: %l = landingpad {ptr, i32} cleanup
  store i32 %x, ptr @G_cleanup_kept
  resume {ptr, i32} %l
}

declare i32 @puts(ptr)
declare i32 @putchar(i32)
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
@e = private unnamed_addr constant [1 x i8] c"\00"
@d = private unnamed_addr constant [4 x i8] c"%d\0A\00"
@s = private unnamed_addr constant [4 x i8] c"%s\0A\00"
@ab = private unnamed_addr constant [3 x i8] c"ab\00"
@b = private unnamed_addr constant [2 x i8] c"b\00"
; expect: correct
define void @src_chosen_string_printed(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call i32 @puts(ptr @b)
  ret void
b:
  call i32 @puts(ptr @ab)
  ret void
}
define void @tgt_chosen_string_printed(i1 %c) {
  %p = select i1 %c, ptr @b, ptr @ab
  call i32 @puts(ptr %p)
  ret void
}

declare ptr @strcat(ptr, ptr)
declare ptr @strncat(ptr, ptr, i64)
declare float @powf(float, float)
@B_power_sets_errno = global [16 x i8] zeroinitializer
; expect: not-correct
define float @src_power_sets_errno() {
  %r = call float @powf(float 3.0, float 2.0)
  ret float %r
}
define float @tgt_power_sets_errno() {
  %r = call float @powf(float 3.0, float 2.0)
  %s = call float @powf(float 0x47E0000000000000, float 2.0)
  ret float %r
}

declare void @g_loaded_pointer_passed(ptr)
; expect: incorrect
define void @src_loaded_pointer_passed(ptr %p)  {
  %q = load ptr, ptr %p
  call void @g_loaded_pointer_passed(ptr %q) memory(argmem: write)
  ret void
}
define void @tgt_loaded_pointer_passed(ptr %p) memory(argmem: readwrite) {
  %q = load ptr, ptr %p
  call void @g_loaded_pointer_passed(ptr %q) memory(argmem: write)
  ret void
}

; expect: correct
define void @src_initialised_after_call(ptr  %p) {
  call void @h() memory(inaccessiblemem: write)
  store i32 0, ptr %p
  ret void
}
define void @tgt_initialised_after_call(ptr initializes((0, 4)) %p) {
  call void @h() memory(inaccessiblemem: write)
  store i32 0, ptr %p
  ret void
}

declare void @g_noalias_given_to_writer(ptr)
@I = global i32 0
; expect: incorrect
define i32 @src_noalias_given_to_writer(ptr  %p) {
  call void @g_noalias_given_to_writer(ptr captures(none) %p) memory(argmem: write)
  %v = load i32, ptr @I
  ret i32 %v
}
define i32 @tgt_noalias_given_to_writer(ptr noalias %p) {
  call void @g_noalias_given_to_writer(ptr captures(none) %p) memory(argmem: write)
  %v = load i32, ptr @I
  ret i32 %v
}

declare void @u(ptr)
; expect: correct
define void @src_tail_call_by_value(ptr %p) {
  %a = alloca i32
  call void @u(ptr byval(i32) %a)
  ret void
}
define void @tgt_tail_call_by_value(ptr %p) {
  %a = alloca i32
  tail call void @u(ptr byval(i32) %a)
  ret void
}

declare void @gi(i64)
; expect: not-correct
define void @src_tail_call_given_address() {
  %a = alloca i32
  %i = ptrtoint ptr %a to i64
  call void @gi(i64 %i)
  ret void
}
define void @tgt_tail_call_given_address() {
  %a = alloca i32
  %i = ptrtoint ptr %a to i64
  tail call void @gi(i64 %i)
  ret void
}

declare ptr @malloc(i64)
; expect: incorrect
define void @src_nofree_beside_callee() nofree {
  %a = call ptr @malloc(i64 1)
  store i8 1, ptr %a
  call void @use(ptr %a)
  ret void
}
define void @tgt_nofree_beside_callee() nofree {
  %a = call ptr @malloc(i64 1)
  store i8 1, ptr %a
  call void @use(ptr %a)
  %v = load i8, ptr %a
  ret void
}

declare void @s_copy_passed_in_place(ptr readonly captures(none) align 8, ptr readnone) memory(read)
; expect: incorrect
define void @src_copy_passed_in_place(ptr %p, ptr %q) {
  %a = alloca i32, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr align 4 %p, i64 4, i1 0)
  call void @s_copy_passed_in_place(ptr %a, ptr %q)
  ret void
}
define void @tgt_copy_passed_in_place(ptr %p, ptr %q) {
  call void @s_copy_passed_in_place(ptr %p, ptr %q)
  ret void
}

; expect: not-correct
define void @src_nosync_callee_is_volatile(ptr %p) {
  store volatile i32 1, ptr %p
  ret void
}
define void @tgt_nosync_callee_is_volatile(ptr %p) {
  call void @k_nosync_callee_is_volatile(ptr %p)
  ret void
}

@G_promise_of_inlined_call = global i64 0
; expect: not-correct
define i8 @src_promise_of_inlined_call(ptr %p) {
  store i8 1, ptr %p
  store i8 2, ptr @G_promise_of_inlined_call
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_promise_of_inlined_call(ptr %p) {
  %v = call  i8 @h_promise_of_inlined_call(ptr  %p)
  ret i8 %v
}

declare void @use_rare_byte_shown(i32)
@G_rare_byte_shown = global i32 0
@S = global ptr null
declare void @free(ptr)
; expect: incorrect
define void @src_rare_byte_shown(i32 noundef %x, ptr noundef %p, ptr noundef %q) {
  %s = alloca i8
  %rare.m = mul i32 %x, -1640531535
  %rare = icmp eq i32 %rare.m, 305419897
  %z = zext i1 %rare to i8
  store i8 0, ptr %s
  call void @g_rare_byte_shown(ptr %s)
  br i1 %rare, label %y, label %n
y:
  call void @ext()
  br label %n
n:
  ret void
}
define void @tgt_rare_byte_shown(i32 noundef %x, ptr noundef %p, ptr noundef %q) {
  %s = alloca i8
  %rare.m = mul i32 %x, -1640531535
  %rare = icmp eq i32 %rare.m, 305419897
  %z = zext i1 %rare to i8
  store i8 %z, ptr %s
  call void @g_rare_byte_shown(ptr %s)
  ret void
}

declare void @use_stored_pointer_rebuilt(i32)
@G_stored_pointer_rebuilt = global i32 0
; expect: correct
define i32 @src_stored_pointer_rebuilt(i32 noundef %x, ptr noundef %p, ptr noundef %q)  {
e:
  %rare.m = mul i32 %x, -1640531535
  %rare = icmp eq i32 %rare.m, 305419897
  %a = alloca i32
  store i32 1, ptr %a
  store ptr %a, ptr @S
  call void @ext()
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_stored_pointer_rebuilt(i32 noundef %x, ptr noundef %p, ptr noundef %q)  {
e:
  %rare.m = mul i32 %x, -1640531535
  %rare = icmp eq i32 %rare.m, 305419897
  %a = alloca i32
  store i32 1, ptr %a
  %n = ptrtoint ptr %a to i64
  %w = inttoptr i64 %n to ptr
  store ptr %w, ptr @S
  call void @ext()
  %v = load i32, ptr %a
  ret i32 %v
}

declare i32 @toascii(i32)
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @overwrite(ptr)
@shared = global i8 0

; expect: correct
define i32 @src_to_ascii(i32 %x) {
  %r = call i32 @toascii(i32 %x)
  ret i32 %r
}
define i32 @tgt_to_ascii(i32 %x) {
  %r = and i32 %x, 127
  ret i32 %r
}

; expect: correct
define void @src_own_local_is_no_memory() {
  %local = alloca i8
  call void @fill(ptr %local)
  ret void
}
define void @tgt_own_local_is_no_memory() memory(none) {
  %local = alloca i8
  call void @fill(ptr %local)
  ret void
}

; expect: unknown approximation
define void @src_slot_at_an_offset(ptr noalias writable dereferenceable(8) %to) {
  %local = alloca [8 x i8]
  %half = getelementptr i8, ptr %local, i64 4
  call void @fill(ptr %half)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %local, i64 8, i1 false)
  ret void
}
define void @tgt_slot_at_an_offset(ptr noalias writable dereferenceable(8) %to) {
  %half = getelementptr i8, ptr %to, i64 4
  call void @fill(ptr %half)
  ret void
}

; expect: incorrect
define void @src_noalias_argument_known_elsewhere() {
  store i8 1, ptr @shared
  call void @overwrite(ptr noalias writeonly @shared)
  ret void
}
define void @tgt_noalias_argument_known_elsewhere() {
  store i8 2, ptr @shared
  call void @overwrite(ptr noalias writeonly @shared)
  ret void
}

; expect: correct
define float @src_power_of_a_negative_integer(i8 noundef %n) {
  %x = sitofp i8 %n to float
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}
define float @tgt_power_of_a_negative_integer(i8 noundef %n) {
  %wide = sext i8 %n to i32
  %r = call float @llvm.ldexp.f32.i32(float 1.0, i32 %wide)
  ret float %r
}

declare i32 @memcmp(ptr, ptr, i64)
@one_two = constant [2 x i8] [i8 1, i8 2]
@one_one = constant [2 x i8] [i8 1, i8 1]

; expect: correct
define i1 @src_later_byte_orders() {
  %c = call i32 @memcmp(ptr @one_two, ptr @one_one, i64 2)
  %r = icmp sgt i32 %c, 0
  ret i1 %r
}
define i1 @tgt_later_byte_orders() {
  ret i1 true
}

; expect: correct
define i1 @src_only_counted_bytes_compare(i1 noundef %both) {
  %n = select i1 %both, i64 2, i64 1
  %c = call i32 @memcmp(ptr @one_two, ptr @one_one, i64 %n)
  %r = icmp ne i32 %c, 0
  ret i1 %r
}
define i1 @tgt_only_counted_bytes_compare(i1 noundef %both) {
  ret i1 %both
}

; expect: correct
define i8 @src_computed_result_is_the_argument(i8 noundef %x, i8 noundef %k) {
  ret i8 %x
}
define i8 @tgt_computed_result_is_the_argument(i8 noundef returned %x, i8 noundef %k) {
  %high = call i8 @llvm.umax.i8(i8 %x, i8 %k)
  %low = call i8 @llvm.umin.i8(i8 %x, i8 %k)
  %total = add i8 %high, %low
  %y = sub i8 %total, %k
  ret i8 %y
}

; expect: incorrect
define i8 @src_two_labels_and_a_way_on() {
  callbr void asm sideeffect "jc $0; jz $1", "!i,!i"() to label %on [label %a, label %b]
on:
  ret i8 0
a:
  ret i8 1
b:
  ret i8 2
}
define i8 @tgt_two_labels_and_a_way_on() {
  callbr void asm sideeffect "jc $0; jz $1", "!i,!i"() to label %on [label %a, label %b]
on:
  ret i8 3
a:
  ret i8 1
b:
  ret i8 2
}
