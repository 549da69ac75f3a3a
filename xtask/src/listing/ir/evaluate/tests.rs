use super::*;

struct Nobody;

impl Host for Nobody {}

/// Calls `@f(i8 %a, i8 %b)`, whose lines are separated by ` ; `.
fn call(body: &str, a: u8, b: u8) -> Result<Vec<u128>, Halt> {
    let indent =
        |line: &str| if line.ends_with(':') { line.to_owned() } else { format!("  {line}") };
    let body: Vec<_> = body.split(" ; ").map(indent).collect();
    let text = format!(
        "target datalayout = \"E-p:16:16\"\n%Pair = type {{ i8, [2 x i8] }}\n\
         define i8 @twice(i8 %0) {{\nstart:\n  %1 = shl i8 %0, 1\n  ret i8 %1\n}}\n\
         define i8 @f(i8 noundef %a, i8 %b) {{\n{}\n}}\n",
        body.join("\n")
    );
    let module = Module::parse(&text);
    let routine = Routine::new(module.function("f").unwrap());
    let returned = Evaluator::new(&module).run(&routine, &[a.into(), b.into()], &mut Nobody);
    returned.map(Fields::into_vec).map_err(|stopped| stopped.halt)
}

#[test]
fn comparisons_and_overflows_agree_with_the_hosts() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..100 {
        let a = random.u8(..);
        let b = [a, 0, 0x80, random.u8(..), random.u8(..)][round % 5];
        let (signed_a, signed_b) = (a as i8, b as i8);
        for (predicate, holds) in [
            ("eq", a == b),
            ("ne", a != b),
            ("ult", a < b),
            ("ule", a <= b),
            ("ugt", a > b),
            ("uge", a >= b),
            ("slt", signed_a < signed_b),
            ("sle", signed_a <= signed_b),
            ("sgt", signed_a > signed_b),
            ("sge", signed_a >= signed_b),
        ] {
            let body = format!("%c = icmp {predicate} i8 %a, %b ; ret i1 %c");
            assert_eq!(call(&body, a, b), Ok(vec![holds.into()]), "{predicate} {a} {b}");
        }
        let unsigned = |(value, flag): (i8, bool)| (value as u8, flag);
        for (name, (value, flag)) in [
            ("uadd", a.overflowing_add(b)),
            ("usub", a.overflowing_sub(b)),
            ("sadd", unsigned(signed_a.overflowing_add(signed_b))),
            ("ssub", unsigned(signed_a.overflowing_sub(signed_b))),
        ] {
            let body = format!(
                "%c = call {{ i8, i1 }} @llvm.{name}.with.overflow.i8(i8 %a, i8 %b) ; ret {{ i8, i1 }} %c"
            );
            assert_eq!(call(&body, a, b), Ok(vec![value.into(), flag.into()]), "{name} {a} {b}");
        }
    }
}

#[test]
fn memory_control_flow_and_calls_give_the_values_worked_out_on_paper() {
    let rows: [(&str, &[u128]); 16] = [
        ("%c = call i8 @llvm.fshl.i8(i8 %a, i8 %b, i8 10) ; ret i8 %c", &[0x0f]),
        ("%c = call i8 @llvm.fshr.i8(i8 %a, i8 %b, i8 1) ; ret i8 %c", &[0xf8]),
        ("%c = call i8 @llvm.fshr.i8(i8 %a, i8 %b, i8 8) ; ret i8 %c", &[0xf0]),
        ("%c = call i8 @llvm.ctlz.i8(i8 %a, i1 true) ; ret i8 %c", &[6]),
        ("%c = call i16 @llvm.bswap.i16(i16 258) ; ret i16 %c", &[0x201]),
        ("%c = icmp samesign ult i8 %a, 4 ; ret i1 %c", &[1]),
        ("%c = or disjoint i8 %a, 1 ; ret i8 %c", &[JUNK & 0xff]),
        ("%c = mul nsw i8 %a, %b ; ret i8 %c", &[0xd0]),
        ("%c = mul nuw i8 %a, %b ; ret i8 %c", &[JUNK & 0xff]),
        ("%c = shl nuw nsw i8 %a, 6 ; ret i8 %c", &[JUNK & 0xff]),
        ("%c = sext i8 %b to i16 ; ret i16 %c", &[0xfff0]),
        (
            "%c = insertvalue { i8, i8 } { i8 -1, i8 poison }, i8 %a, 1 ; ret { i8, i8 } %c",
            &[255, 3],
        ),
        (
            "%p = alloca %Pair, align 1 ; %q = getelementptr inbounds %Pair, ptr %p, i16 0, i32 1 ; \
             store i16 4660, ptr %q, align 1 ; %r = getelementptr i8, ptr %p, i8 2 ; \
             %c = load volatile i8, ptr %r, align 1, !noundef !1 ; ret i8 %c",
            &[0x34],
        ),
        (
            "br label %loop ; loop: ; %x = phi i8 [ %a, %2 ], [ %y, %loop ] ; \
             %y = phi i8 [ %b, %2 ], [ %x, %loop ] ; %c = icmp eq i8 %x, 3 ; \
             br i1 %c, label %loop, label %end ; end: ; ret i8 %y",
            &[3],
        ),
        (
            "switch i8 %b, label %other [ ; i8 -16, label %found ; ] ; other: ; ret i8 0 ; found: ; ret i8 1",
            &[1],
        ),
        (
            "%c = invoke i8 @twice(i8 %a) ; to label %next unwind label %next ; next: ; ret i8 %c",
            &[6],
        ),
    ];
    for (body, expected) in rows {
        assert_eq!(call(body, 3, 0xf0).as_deref(), Ok(expected), "{body}");
    }
}

#[test]
fn what_cannot_be_followed_halts() {
    for (body, halt) in [
        ("%c = fadd float 1.0, 2.0 ; ret i8 0", Halt::Instruction(Flaw::Unknown)),
        ("%p = alloca i8 ; %c = load i16, ptr %p ; ret i8 0", Halt::StrayAccess),
        ("call void @elsewhere() ; ret i8 0", Halt::UnknownCallee),
        ("%c = call i8 @f(i8 %a, i8 %b) ; ret i8 %c", Halt::NoProgress),
        ("start: ; br label %start", Halt::NoProgress),
        ("call void @llvm.assume(i1 false) ; ret i8 0", Halt::Trap),
    ] {
        assert_eq!(call(body, 0, 0), Err(halt), "{body}");
    }
}
