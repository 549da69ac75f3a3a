//! `audit` on generated crates, the first time and after the build.

use super::row::Row;
use super::{Bench, CROSS_PROFILE, timing};
use crate::report::words::number;
use anyhow::Result;
use itertools::Itertools;
use std::time::Duration;

/// Templates with a loop, memory and the stack, for each of the two ways in which instructions are read.
/// `NUMBER` makes each block differ from the others, since equal ones are judged once.
const TEMPLATES: [(&str, [&str; 3]); 2] = [
    (
        "x86_64-linux",
        [
            "mov {r}, NUMBER; 2: add {r}, [{p}]; add {p}, 8; dec {n}; jnz 2b",
            "push rcx; mov ecx, NUMBER; shl {n}, cl; mov {r}, {n}; lock xadd [{p}], {r}; pop rcx",
            "lea {r}, [{n} + NUMBER]; cmp {r}, [{p}]; jb 2f; popcnt {r}, {r}; mov [{p}], {r}; 2:",
        ],
    ),
    (
        CROSS_PROFILE,
        [
            "li {r}, NUMBER; 2: sw {r}, ({p}); addi {p}, {p}, 4; addi {n}, {n}, -1; bnez {n}, 2b",
            "addi sp, sp, -16; sw t0, (sp); li t0, NUMBER; sw t0, 4(sp); lw t0, (sp); lw {r}, 4(sp); addi sp, sp, 16",
            "li {r}, NUMBER; bltu {r}, {n}, 2f; csrrs {r}, mstatus, {n}; amoor.w {r}, {r}, ({p}); 2:",
        ],
    ),
];

impl Bench<'_> {
    pub(super) fn audit(&self) -> Result<Vec<Row>> {
        let measure = |(&(target, templates), blocks): (&(&str, [&str; 3]), usize)| {
            let manifest = self.package(&many_blocks(&templates, blocks))?.join("Cargo.toml");
            let mut command = self.command(["audit", "--strict", "--target", target]);
            command.arg("--manifest-path").arg(manifest);
            let [first, built] = [timing::once(&mut command)?, timing::once(&mut command)?];
            let work = format!("`audit`, {} blocks on {target}", number(blocks));
            let limit = Duration::from_millis(blocks as u64);
            Ok(Row::scaled(work, first.time, &built).within(built.time, limit))
        };
        TEMPLATES.iter().cartesian_product([1_000, 10_000]).map(measure).collect()
    }
}

fn many_blocks(templates: &[&str], count: usize) -> String {
    let function = |(number, template): (usize, &&str)| {
        let template = template.replace("NUMBER", &number.to_string());
        format!(
            "#[inline] pub unsafe fn f{number}(p: *mut usize, n: usize) -> usize {{ let r; \
             core::arch::asm!(\"{template} /* {{p}} {{n}} */\", r = out(reg) r, p = inout(reg) p => _, n = inout(reg) n => _); r }}"
        )
    };
    format!("#![no_std]\n{}", (0..count).zip(templates.iter().cycle()).map(function).join("\n"))
}
