; Calls that unwind, and the landing pads that clean up after them.

declare i32 @personality(...)
declare void @may_throw()
declare void @clean_up()
@type_info = external constant ptr

define internal void @throws_within() {
  call void @may_throw()
  ret void
}

; expect: correct
define void @src_empty_cleanup() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt_empty_cleanup() personality ptr @personality {
  call void @may_throw()
  ret void
}

; expect: not-correct
define void @src_lost_cleanup() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @clean_up()
  resume { ptr, i32 } %e
}
define void @tgt_lost_cleanup() personality ptr @personality {
  call void @may_throw()
  ret void
}

; expect: not-correct
define void @src_lost_store(ptr %p) personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i8 1, ptr %p
  resume { ptr, i32 } %e
}
define void @tgt_lost_store(ptr %p) personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; expect: not-correct
define void @src_swallowed() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt_swallowed() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
}

; expect: not-correct
define void @src_other_exception() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define void @tgt_other_exception() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  %f = insertvalue { ptr, i32 } %e, ptr null, 0
  resume { ptr, i32 } %f
}

; expect: correct
define i8 @src_caught_in_nounwind() nounwind personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  %r = add i8 1, 1
  ret i8 %r
}
define i8 @tgt_caught_in_nounwind() nounwind personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 2
}

; expect: not-correct
define i8 @src_caught_differently() nounwind personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 1
}
define i8 @tgt_caught_differently() nounwind personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 2
}

; expect: incorrect value-mismatch
define i8 @src_wrong_after_return() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
define i8 @tgt_wrong_after_return() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 1
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

; expect: not-correct
define void @src_typed_catch() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } catch ptr @type_info
  resume { ptr, i32 } %e
}
define void @tgt_typed_catch() personality ptr @personality {
  call void @may_throw()
  ret void
}

; expect: correct
define i8 @src_inlined_into_an_invoke() personality ptr @personality {
  invoke void @throws_within() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @type_info
  ret i8 1
}
define i8 @tgt_inlined_into_an_invoke() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @type_info
  ret i8 1
}

; expect: not-correct
define i8 @src_catches_more() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr @type_info
  ret i8 1
}
define i8 @tgt_catches_more() personality ptr @personality {
  invoke void @may_throw() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 1
}
