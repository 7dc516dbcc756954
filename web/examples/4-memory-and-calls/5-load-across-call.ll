; title: Reusing a load across a call
; teaches: An unknown function may write to any global.
; expect: incorrect

@count = global i32 0
declare void @tick()

define i32 @src() {
  %before = load i32, ptr @count
  call void @tick()
  %after = load i32, ptr @count
  ret i32 %after
}

define i32 @tgt() {
  %before = load i32, ptr @count
  call void @tick()
  ret i32 %before
}
