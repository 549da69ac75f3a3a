use super::*;
use crate::listing::ir::{Base, Module};

fn module(body: &str) -> String {
    let attributes = "attributes #0 = { memory(inaccessiblemem: readwrite) }\n\
        attributes #1 = { memory(read, inaccessiblemem: readwrite) }";
    let body: String = body.lines().map(|line| format!("  {}\n", line.trim())).collect();
    format!(
        "@K = constant i32 1\n@G = global i32 1\n\
        define void @f(ptr %p, ptr noalias %own, ptr %q, i64 %n) {{\nstart:\n{body}}}\n{attributes}\n"
    )
}

fn last_steps<T>(body: &str, read: impl FnOnce(&Step, &Step) -> T) -> T {
    let text = module(body);
    let module = Module::parse(&text);
    let steps = module.function("f").unwrap().steps().steps;
    read(&steps[steps.len() - 2], &steps[steps.len() - 1])
}

#[test]
fn sites_order_what_the_language_reference_says() {
    let (store, load) = ("store i32 1, ptr %p", "%v = load i32, ptr %p");
    let (release, acquire) = (
        "store atomic i32 1, ptr %q release, align 4",
        "%a = load atomic i32, ptr %q acquire, align 4",
    );
    let block = r#"call void asm sideeffect "", "~{memory}"()"#;
    let (nomem, readonly) = (r#"call void asm sideeffect "", ""() #0"#, &*format!("{block} #1"));
    for (earlier, later, is_ordered) in [
        (store, release, true),
        (load, release, true),
        (release, store, false),
        (acquire, load, true),
        (load, acquire, false),
        (store, "fence release", true),
        (store, "fence acquire", false),
        (acquire, "fence acquire", true),
        ("store i32 1, ptr %own", release, false),
        ("%k = load i32, ptr @K", release, false),
        ("%g = load i32, ptr @G", release, true),
        ("%s = alloca i32\nstore i32 1, ptr %s", release, false),
        ("%s = alloca i32\nstore ptr %s, ptr %p\nstore i32 1, ptr %s", release, true),
        (store, block, true),
        (block, load, true),
        (store, nomem, false),
        (store, readonly, true),
        (load, readonly, false),
        ("store volatile i32 1, ptr %p", nomem, true),
        ("store volatile i32 1, ptr %p", "%v = load volatile i32, ptr %q", true),
        ("store volatile i32 1, ptr %q", store, false),
    ] {
        let found = last_steps(&format!("{earlier}\n{later}"), |a, b| b.keeps_above(a));
        assert_eq!(found, is_ordered, "{earlier}; {later}");
    }
}

#[test]
fn an_address_is_a_base_and_an_offset() {
    let address = |body: &str| {
        last_steps(body, |_, last| {
            let Address { base, offset } = &last.memory.as_ref().unwrap().address;
            let base = match base {
                Base::Loaded { from, .. } => format!("*{:?}", from.offset),
                base => format!("{base:?}"),
            };
            format!("{base} {offset:?}")
        })
    };
    let field = "%a = getelementptr inbounds nuw i8, ptr %p, i64 8, !dbg !4";
    for (body, expected) in [
        (
            &*format!("{field}\nstore i8 0, ptr %a"),
            "Argument { index: 0, is_noalias: false } Some(8)",
        ),
        (&format!("{field}\n%b = load ptr, ptr %a\nstore i8 0, ptr %b"), "*Some(8) Some(0)"),
        (
            "%a = getelementptr [4 x i32], ptr @G, i64 1, i64 2\nstore i8 0, ptr %a",
            "Global(\"G\") Some(24)",
        ),
        ("%a = getelementptr i32, ptr @G, i64 %n\nstore i8 0, ptr %a", "Global(\"G\") None"),
        ("store volatile i8 0, ptr inttoptr (i32 -16 to ptr), align 4", "Zero Some(-16)"),
        (
            "%v = load atomic i8, ptr getelementptr inbounds (i8, ptr @G, i64 3) syncscope(\"singlethread\") acquire, align 1",
            "Global(\"G\") Some(3)",
        ),
    ] {
        assert_eq!(address(body), expected, "{body}");
    }
}

#[test]
fn only_a_site_makes_a_function_worth_judging() {
    for (body, has_sites) in [
        ("store i8 0, ptr %p\ncall void @g()", false),
        ("store volatile i8 0, ptr %p", true),
        ("call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)", false),
        ("call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)", true),
        ("call void @llvm.x86.sse2.mfence()", true),
        ("call void asm sideeffect \"nop\", \"\"()", true),
    ] {
        let text = module(body);
        assert_eq!(Module::parse(&text).function("f").unwrap().has_sites(), has_sites, "{body}");
    }
}
