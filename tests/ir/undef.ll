; Undef, poison and freeze.

; expect: incorrect target-more-undefined
define i32 @src_double_by_adding(i32 %x) {
  %a = mul i32 %x, 2
  ret i32 %a
}
define i32 @tgt_double_by_adding(i32 %x) {
  %a = add i32 %x, %x
  ret i32 %a
}

; expect: correct
define i32 @src_double_by_shifting(i32 %x) {
  %a = add i32 %x, %x
  ret i32 %a
}
define i32 @tgt_double_by_shifting(i32 %x) {
  %a = shl i32 %x, 1
  ret i32 %a
}

; expect: correct
define i32 @src_double_when_defined(i32 noundef %x) {
  %a = mul i32 %x, 2
  ret i32 %a
}
define i32 @tgt_double_when_defined(i32 noundef %x) {
  %a = add i32 %x, %x
  ret i32 %a
}

; expect: incorrect target-more-undefined
define i32 @src_each_use_differs(i32 %x) {
  ret i32 0
}
define i32 @tgt_each_use_differs(i32 %x) {
  %a = and i32 undef, 3
  %b = xor i32 %a, %a
  ret i32 %b
}

; expect: correct
define i32 @src_undef_is_any_value(i32 %x) {
  %a = add i32 %x, undef
  ret i32 %a
}
define i32 @tgt_undef_is_any_value(i32 %x) {
  ret i32 7
}

; expect: incorrect target-more-poisonous
define i32 @src_undef_is_not_poison(i32 %x) {
  ret i32 undef
}
define i32 @tgt_undef_is_not_poison(i32 %x) {
  ret i32 poison
}

; expect: incorrect target-more-undefined
define i32 @src_frozen_is_not_undef(i32 %x) {
  %f = freeze i32 undef
  ret i32 %f
}
define i32 @tgt_frozen_is_not_undef(i32 %x) {
  ret i32 undef
}

; expect: correct
define i32 @src_frozen_is_one_value(i32 %x) {
  ret i32 0
}
define i32 @tgt_frozen_is_one_value(i32 %x) {
  %f = freeze i32 %x
  %a = sub i32 %f, %f
  ret i32 %a
}

; expect: correct
define i32 @src_push_freeze(i32 %x) {
  %a = add nsw i32 %x, 5
  %f = freeze i32 %a
  ret i32 %f
}
define i32 @tgt_push_freeze(i32 %x) {
  %f = freeze i32 %x
  %a = add i32 %f, 5
  ret i32 %a
}

; expect: correct
define i32 @src_reorder_shared_uses(i32 %x, i32 %y) {
  %a = and i32 %x, %y
  %b = xor i32 %x, 9
  %r = sub i32 %a, %b
  ret i32 %r
}
define i32 @tgt_reorder_shared_uses(i32 %x, i32 %y) {
  %b = xor i32 %x, 9
  %a = and i32 %y, %x
  %r = sub i32 %a, %b
  ret i32 %r
}

; expect: correct warning undefined
define i32 @src_branch_on_undef(i32 %x) {
  br i1 undef, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}
define i32 @tgt_branch_on_undef(i32 %x) {
  unreachable
}

; expect: incorrect
define i8 @src_choices_are_joint(ptr noundef %p) {
  %f = freeze i8 poison
  store i8 %f, ptr %p
  ret i8 %f
}
define i8 @tgt_choices_are_joint(ptr noundef %p) {
  store i8 1, ptr %p
  ret i8 2
}

; expect: not-correct
define i1 @src_order_of_locals_as_undef() {
  %a=alloca i8
  %b=alloca i8
  %r=icmp ult ptr %a,%b
  ret i1 %r
}
define i1 @tgt_order_of_locals_as_undef() {
  ret i1 undef
}

; expect: not-correct
define i1 @src_sign_of_nan_as_undef() {
  %n=fdiv float 0.0,0.0
  %i=bitcast float %n to i32
  %r=icmp slt i32 %i,0
  ret i1 %r
}
define i1 @tgt_sign_of_nan_as_undef() {
  ret i1 undef
}

; expect: not-correct
define i32 @src_resumed_undef() personality ptr @pers {
  invoke void @g() to label %n unwind label %u
n:
  ret i32 0
u:
  %e=landingpad {ptr,i32} cleanup
  %z=freeze i32 undef
  %y=insertvalue {ptr,i32} %e,i32 %z,1
  resume {ptr,i32} %y
}
define i32 @tgt_resumed_undef() personality ptr @pers {
  invoke void @g() to label %n unwind label %u
n:
  ret i32 0
u:
  %e=landingpad {ptr,i32} cleanup
  %z=freeze i32 undef
  %y=insertvalue {ptr,i32} %e,i32 undef,1
  resume {ptr,i32} %y
}
declare void @g()
declare i32 @pers(...)
