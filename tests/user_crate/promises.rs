//! `gate`, when NEW starts to rely on an option of a block.

use crate::RISCV;
use crate::upgrading::{causes, compiler, project, within};

#[test]
fn readonly_that_takes_effect_is_a_regression_only_for_a_block_that_writes() {
    let items = r#"
        #[no_mangle] pub unsafe fn wrong(p: *mut u32) -> u32 { *p = 7; asm!("sw zero, ({})", in(reg) p, options(readonly)); *p }
        #[no_mangle] pub unsafe fn fine(p: *mut u32) { asm!("lw zero, ({})", in(reg) p, options(readonly)); asm!("sw zero, ({})", in(reg) p) }"#;
    let project = project(items);
    let mark = |function, line, attribute| {
        within(function, &format!("/\"{line} / s/\\) #[0-9]+/) {attribute}/"))
    };
    let readonly = "nounwind memory(read, inaccessiblemem: readwrite)";
    for (name, attribute) in [("old", "nounwind"), ("new", readonly)] {
        let commands = [mark("wrong", "sw", attribute), mark("fine", "lw", attribute)];
        compiler(&project, name, "", &commands);
    }
    let report = project.run(&["gate", "./old", "./new", "--target", RISCV, "--format=json"]);
    let report = report.exits(1).json();
    let [wrong, fine] = ["wrong", "fine"].map(|function| causes(&report, function).concat());
    assert!(wrong.starts_with("regression: A block writes to memory although it says `readonly`"));
    assert!(fine.starts_with("review: Blocks with `readonly` are now optimised as such"), "{fine}");
}

/// OLD ignores `option`, as `ignoring` makes its IR do. Only the first template breaks the option.
fn assert_named_only_where_broken(option: &str, templates: [&str; 2], ignoring: &str) {
    let function = |(name, template): (&str, &str)| {
        format!(
            "#[no_mangle] pub unsafe fn {name}(p: *mut u32) {{ \
             asm!(\"{template}\", inout(reg) p => _, options({option})) }}\n"
        )
    };
    let project =
        project(&String::from_iter(["wrong", "fine"].into_iter().zip(templates).map(function)));
    compiler(&project, "old", "", &[format!("/ asm / {ignoring}")]);
    compiler(&project, "new", "", &[]);
    let report = project.run(&["gate", "./old", "./new", "--target", RISCV, "--format=json"]);
    let report = report.exits(1).json();
    let [wrong, fine] = ["wrong", "fine"].map(|function| causes(&report, function).concat());
    let accusation = format!("although it says `{option}`");
    assert!(wrong.starts_with("regression: ") && wrong.contains(&accusation), "{wrong}");
    assert!(!fine.contains(&accusation), "{fine}");
}

#[test]
fn nostack_that_takes_effect_names_a_block_that_uses_the_stack() {
    let templates = ["sw {0}, -4(sp)", "addi {0}, {0}, 1"];
    assert_named_only_where_broken("nostack", templates, "s/sideeffect/sideeffect alignstack/");
}

#[test]
fn nomem_that_takes_effect_names_a_block_that_loads() {
    let templates = ["lw {0}, ({0})", "addi {0}, {0}, 1"];
    let ignoring = r#"s/"\((ptr[^)]*)\) #[0-9]+/,~{memory}"(\1) nounwind/"#;
    assert_named_only_where_broken("nomem", templates, ignoring);
}

#[test]
fn preserves_flags_that_takes_effect_names_a_block_that_changes_them() {
    let templates = [".option push; .option arch, +v; csrw vxsat, {0}; .option pop", "mv {0}, {0}"];
    assert_named_only_where_broken("preserves_flags", templates, "s/~.memory./~{vxsat},&/");
}
