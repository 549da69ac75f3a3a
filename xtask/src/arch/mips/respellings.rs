//! MIPS: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        aliases: &[
            ("or|d?addu", "move"),
            ("sll", "nop|ssnop|ehb|pause"),
            ("nor", "not"),
            ("d?subu?", "d?negu?"),
            ("jalr", "jr|jal"),
            ("j", "jr"),
            ("beq", "b|beqz"),
            ("bne", "bnez"),
            ("bgezal", "bal"),
            ("d?add", "d?addi"),
            ("d?addu|d?subu", "d?addiu"),
            ("and", "andi"),
            ("or", "ori"),
            ("xor", "xori"),
            ("slt", "slti|sgt"),
            ("sltu", "sltiu|sgtu"),
            ("sll", "sllv"),
            ("srl", "srlv"),
            ("sra", "srav"),
            ("dsll", "dsll(v|32)"),
            ("dsrl", "dsrl(v|32)"),
            ("dsra", "dsra(v|32)"),
            ("d?ro[lr]", "d?rotr(v|32)?"),
            ("dext", "dext[mu]"),
            ("dins", "dins[mu]"),
            ("sync", r"sync_\w+"),
            (r"l\.[sd]", "l[wd]c1"),
            (r"s\.[sd]", "s[wd]c1"),
        ],
        expansions: &[
            ("d?l[ia]", "lui|ori|d?addiu|d?addu|dsll(32)?|dsrl32|l[wd]"),
            ("b(lt|le|gt|ge)u?", "sltu?|slti|addiu|beqz?|bnez?|b(lt|le|gt|ge)z"),
            ("jal", "l[wd]|jalr|addiu"),
            ("d?(div|rem)u?", "d?divu?|teq|bnez?|break|mflo|mfhi|addiu|lui"),
            ("u[ls][whd]u?", "[ls][wd][lr]|lbu?|sb|sll|srl|or|move"),
        ],
        // It fills delay slots, and builds a large operand in `$at`.
        added: &["nop", "lui", "ori", "addiu", "addu", "daddu"],
        reordered: "sgtu?|jalr?",
        comment: Some('#'),
        ..Table::default()
    }
}
