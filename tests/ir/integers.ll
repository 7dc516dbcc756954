; Integer instructions, their flags and their undefined behaviour.

; expect: correct
define i32 @src_cancel_nsw(i32 %x) {
  %a = add nsw i32 %x, 1
  %b = sub i32 %a, 1
  ret i32 %b
}
define i32 @tgt_cancel_nsw(i32 %x) {
  ret i32 %x
}

; expect: incorrect target-more-poisonous
define i32 @src_invent_nsw(i32 %x) {
  ret i32 %x
}
define i32 @tgt_invent_nsw(i32 %x) {
  %a = add nsw i32 %x, 1
  %b = sub i32 %a, 1
  ret i32 %b
}

; expect: correct
define i32 @src_scale_nuw(i32 %x) {
  %a = mul nuw i32 %x, 8
  ret i32 %a
}
define i32 @tgt_scale_nuw(i32 %x) {
  %a = shl nuw i32 %x, 3
  ret i32 %a
}

; expect: incorrect target-more-poisonous
define i8 @src_scale_by_least(i8 %x) {
  %a = mul nsw i8 %x, -128
  ret i8 %a
}
define i8 @tgt_scale_by_least(i8 %x) {
  %a = shl nsw i8 %x, 7
  ret i8 %a
}

; expect: correct
define i32 @src_exact_division(i32 %x) {
  %a = sdiv exact i32 %x, 4
  ret i32 %a
}
define i32 @tgt_exact_division(i32 %x) {
  %a = ashr exact i32 %x, 2
  ret i32 %a
}

; expect: incorrect value-mismatch
define i32 @src_rounding_division(i32 %x) {
  %a = sdiv i32 %x, 4
  ret i32 %a
}
define i32 @tgt_rounding_division(i32 %x) {
  %a = ashr i32 %x, 2
  ret i32 %a
}

; expect: correct
define i32 @src_disjoint(i32 %x, i32 %y) {
  %a = or disjoint i32 %x, %y
  ret i32 %a
}
define i32 @tgt_disjoint(i32 %x, i32 %y) {
  %a = add nuw nsw i32 %x, %y
  ret i32 %a
}

; expect: incorrect target-more-poisonous
define i32 @src_invent_disjoint(i32 %x, i32 %y) {
  %a = or i32 %x, %y
  ret i32 %a
}
define i32 @tgt_invent_disjoint(i32 %x, i32 %y) {
  %a = or disjoint i32 %x, %y
  ret i32 %a
}

; expect: correct
define i33 @src_nneg(i7 %x) {
  %a = zext nneg i7 %x to i33
  ret i33 %a
}
define i33 @tgt_nneg(i7 %x) {
  %a = sext i7 %x to i33
  ret i33 %a
}

; expect: correct
define i1 @src_samesign(i8 %x, i8 %y) {
  %a = icmp samesign ult i8 %x, %y
  ret i1 %a
}
define i1 @tgt_samesign(i8 %x, i8 %y) {
  %a = icmp slt i8 %x, %y
  ret i1 %a
}

; expect: incorrect target-more-poisonous
define i1 @src_invent_samesign(i8 %x, i8 %y) {
  %a = icmp slt i8 %x, %y
  ret i1 %a
}
define i1 @tgt_invent_samesign(i8 %x, i8 %y) {
  %a = icmp samesign slt i8 %x, %y
  ret i1 %a
}

; expect: correct
define i32 @src_trunc_nuw(i32 %x) {
  %a = trunc nuw i32 %x to i5
  %b = zext i5 %a to i32
  ret i32 %b
}
define i32 @tgt_trunc_nuw(i32 %x) {
  ret i32 %x
}

; expect: incorrect target-more-poisonous
define i32 @src_wide_shift(i32 %x, i32 %y) {
  %m = and i32 %y, 31
  %a = shl i32 %x, %m
  ret i32 %a
}
define i32 @tgt_wide_shift(i32 %x, i32 %y) {
  %a = shl i32 %x, %y
  ret i32 %a
}

; expect: incorrect source-more-defined
define i8 @src_hoist_division(i8 %x, i8 noundef %y) {
  %z = icmp eq i8 %y, 0
  br i1 %z, label %zero, label %other
zero:
  ret i8 0
other:
  %d = udiv i8 %x, %y
  ret i8 %d
}
define i8 @tgt_hoist_division(i8 %x, i8 noundef %y) {
  %z = icmp eq i8 %y, 0
  %d = udiv i8 %x, %y
  %r = select i1 %z, i8 0, i8 %d
  ret i8 %r
}

; expect: incorrect source-more-defined
define i32 @src_negate_by_division(i32 %x) {
  %a = sub i32 0, %x
  ret i32 %a
}
define i32 @tgt_negate_by_division(i32 %x) {
  %a = sdiv i32 %x, -1
  ret i32 %a
}

; expect: incorrect target-more-poisonous
define i1 @src_logical_and(i1 %x, i1 %y) {
  %a = select i1 %x, i1 %y, i1 false
  ret i1 %a
}
define i1 @tgt_logical_and(i1 %x, i1 %y) {
  %a = and i1 %x, %y
  ret i1 %a
}

; expect: incorrect source-more-defined
define i8 @src_select_to_branch(i1 %c) {
  %a = select i1 %c, i8 1, i8 2
  ret i8 %a
}
define i8 @tgt_select_to_branch(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}

; expect: correct
define i8 @src_switch(i8 %x) {
  switch i8 %x, label %no [ i8 3, label %yes i8 4, label %yes i8 9, label %never ]
yes:
  br label %no
never:
  unreachable
no:
  %r = phi i8 [ 1, %yes ], [ 0, %0 ]
  ret i8 %r
}
define i8 @tgt_switch(i8 %x) {
  %d = sub i8 %x, 3
  %c = icmp ult i8 %d, 2
  %r = zext i1 %c to i8
  ret i8 %r
}

; expect: correct
define i300 @src_very_wide(i300 noundef %x) {
  %a = mul i300 %x, 3
  ret i300 %a
}
define i300 @tgt_very_wide(i300 noundef %x) {
  %d = shl i300 %x, 1
  %a = add i300 %d, %x
  ret i300 %a
}

; expect: correct
define i1 @src_range(i8 range(i8 0, 10) %x) {
  %c = icmp slt i8 %x, 10
  ret i1 %c
}
define i1 @tgt_range(i8 range(i8 0, 10) %x) {
  ret i1 true
}

; expect: incorrect target-more-poisonous
define i8 @src_invent_range(i8 %x) {
  ret i8 %x
}
define range(i8 0, 10) i8 @tgt_invent_range(i8 %x) {
  ret i8 %x
}

; expect: incorrect source-more-defined
define i32 @src_invent_noundef(i32 %x) {
  ret i32 %x
}
define noundef i32 @tgt_invent_noundef(i32 %x) {
  ret i32 %x
}
