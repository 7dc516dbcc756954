//! What `reassoc` and its kin allow the source, and what they do not excuse in the target.

use crate::{check, is_proved};

fn is_correct(body: &str) -> bool {
    let head = "!0 = !{float 2.5}
        define float @f(float noundef %x, float noundef %y, float noundef %z, i1 noundef %c, ptr %p)";
    is_proved(&check(&format!("{head} {{\n{}\nret float %r\n}}", body.replace("; ", "\n"))))
}

#[test]
fn sums_and_products_may_be_regrouped() {
    for body in [
        "%a = fadd reassoc nsz float «%x, %y|%y, %z»; %r = fadd reassoc nsz float %a, «%z|%x»",
        "«%a = fmul reassoc float %x, 3.0; %r = fmul reassoc float %a, 5.0|%r = fmul reassoc float %x, 15.0»",
    ] {
        assert!(is_correct(body), "{body}");
    }
}

#[test]
fn a_flagged_operation_may_be_hoisted() {
    let body = "«|%q = fdiv arcp float %x, %y; »br i1 %c, label %a, label %b; a:; «%q = fdiv arcp float %x, %y; |»\
        store float %q, ptr %p; br label %b; b:; %r = fneg float %z";
    assert!(is_correct(body));
}

#[test]
fn regrouping_has_its_limits() {
    for body in [
        // The sign of a zero, which only the target may change.
        "%r = «fmul reassoc float %x, 0.0|fsub reassoc nsz float %x, %x»",
        // The bits of a poison result.
        "«%r = fsub fast float %y, %y|%d = fmul fast float %x, 0.0; %r = fmul float %x, 0.0»",
        // A constant that only rounding makes zero.
        "«%r = fadd reassoc nsz float %x, 0.0|%a = fadd reassoc nsz float %x, 0x4170000000000000; \
         %b = fadd reassoc nsz float %a, 1.0; %r = fsub reassoc nsz float %b, 0x4170000000000000»",
        "%a = fadd reassoc nsz float %x, %y; «%b = call float @llvm.arithmetic.fence.f32(float %a); |»\
         %r = fadd reassoc nsz float «%b|%a», %z",
        "«%d = fadd reassoc nsz float %x, %y; %a = fadd float %x, %y|%a = fadd reassoc nsz float %y, %z»; \
         %r = fadd reassoc nsz float %a, «%z|%x»",
    ] {
        assert!(!is_correct(body), "{body}");
    }
}

#[test]
fn one_operation_does_not_vouch_for_another() {
    for body in [
        "%d = fdiv float %x, %y, !fpmath !0; store float %d, ptr %p; %r = fdiv float %x, %y«|, !fpmath !0»",
        "«%d = fadd fast float %x, %x; %r = select i1 %c, float 1.0, float 2.0|\
         %s = select i1 %c, float 41.0, float 82.0; %r = fdiv arcp float %s, 41.0»",
        "%d = select i1 %c, float 3.0, float %y; «br i1 %c, label %a, label %b; a:; %s = fdiv float %x, 3.0; ret float %s; b:; |»\
         %r = fdiv arcp float %x, %d",
        "%r = call float @llvm.fabs.f32(float %x)«|, !fpmath !0»",
    ] {
        assert!(!is_correct(body), "{body}");
    }
}
