//! Ways to learn more of an address than `captures` allows.

use crate::{check, is_proved};

fn may_promise(captures: &str, body: &str) -> bool {
    let text = format!(
        "declare i1 @is_null(ptr captures(address_is_null)) memory(none) willreturn nounwind
        declare ptr @address_of(ptr captures(ret: address)) memory(none) willreturn nounwind
        declare void @may_hang(ptr) memory(read) nounwind
        define i1 @f(ptr «|captures({captures})» %p) {{
        %offset = getelementptr i8, ptr %p, i64 -4096; {body}; ret i1 %r
        }}"
    );
    is_proved(&check(&text.replace("; ", "\n")))
}

#[test]
fn only_the_parameter_itself_may_be_compared_with_null() {
    assert!(may_promise("address_is_null", "%r = icmp eq ptr %p, null"));
    assert!(may_promise("address_is_null", "%r = call i1 @is_null(ptr %p)"));
    assert!(!may_promise("address_is_null", "%r = icmp eq ptr %offset, null"));
    assert!(!may_promise("address_is_null", "%r = call i1 @is_null(ptr %offset)"));
    assert!(!may_promise("address_is_null", "%r = icmp slt ptr %p, null"));
}

#[test]
fn a_callee_may_tell_by_not_ending() {
    assert!(!may_promise("none", "call void @may_hang(ptr %p); %r = or i1 0, 0"));
    assert!(may_promise("none", "call void @may_hang(ptr %p) willreturn; %r = or i1 0, 0"));
}

#[test]
fn a_callee_may_return_the_address_alone() {
    assert!(!may_promise("none", "%q = call ptr @address_of(ptr %p); %r = icmp eq ptr %q, null"));
}
