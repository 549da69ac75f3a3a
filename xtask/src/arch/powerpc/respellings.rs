//! PowerPC: the names under which LLVM prints the instructions of an `asm!` block.

use crate::arch::respellings::Table;

pub fn table() -> Table {
    Table {
        ends: &["+", "-"],
        aliases: &[
            (r"or\.?", r"mr\.?"),
            (r"nor\.?", r"not\.?"),
            ("ori", "nop"),
            ("xori", "xnop"),
            ("addi", "li|la|subi"),
            ("addis", "lis|subis"),
            (r"addic\.?", r"subic\.?"),
            (r"subf\.?", r"sub\.?"),
            (r"subfc\.?", r"subc\.?"),
            ("cmp", "cmp[wd]"),
            ("cmpi", "cmp[wd]i"),
            ("cmpl", "cmpl[wd]"),
            ("cmpli", "cmpl[wd]i"),
            ("isel", "isel(lt|gt|eq)"),
            ("sync", "(hw|lw|pte|m)sync"),
            ("hwsync", "msync"),
            ("mbar", "eieio"),
            ("dcbf", "dcbfl|dcbflp|dcbfps|dcbstps"),
            ("dcbt", "dcbt(t|ct|ds)"),
            ("dcbtst", "dcbtst(t|ct|ds)"),
            ("wait", "waitrsv|waitimpl"),
            ("mfspr|mftbu?|mftbl", r"mf\w+"),
            ("mtspr", r"mt\w+"),
            ("mtcrf", "mtcr"),
            (r"m[ft]vsr\w+", r"m[ft](fp|v)r\w+"),
            ("tw", r"twu|trap|tw[lgen]\w+"),
            ("twi", r"tw\w+i"),
            ("td", r"td[lgenu]\w*"),
            ("tdi", r"td\w+i"),
            (
                r"(rlwinm|rlwnm|rotlwi?|rotrwi|s[lr]wi|clr[lr]wi|clrlslwi|ext[lr]wi)\.?",
                r"(rlwinm|rlwnm|rotlwi?|s[lr]wi|clr[lr]wi)\.?",
            ),
            (
                r"(rldic[lr]?|rldcl|rotldi?|rotrdi|s[lr]di|clr[lr]di|clrlsldi|ext[lr]di)\.?",
                r"(rldic[lr]?|rldcl|rotldi?|s[lr]di|clr[lr]di)\.?",
            ),
            (r"ins[lr]wi\.?", r"rlwimi\.?"),
            (r"insrdi\.?", r"rldimi\.?"),
            ("creqv", "crset"),
            ("crxor", "crclr"),
            ("cror", "crmove"),
            ("crnor", "crnot"),
            ("vor", "vmr"),
            ("vnor", "vnot"),
            ("xxpermdi", "xxswapd|xxspltd|xxmrg[hl]d"),
            ("xxlor", "xxmr"),
            ("xvcpsgn[sd]p", "xvmov[sd]p"),
            (
                "b[ctf](l|a|la|lr|lrl|ctr|ctrl)?",
                "b([ctf]|lt|le|eq|ge|gt|nl|ne|ng|so|ns|un|nu|dn?z[tf]?)?(l|a|la|lr|lrl|ctr|ctrl)?",
            ),
            (r"bnl\w*", r"bge\w*"),
            (r"bng\w*", r"ble\w*"),
            (r"bso\w*", r"bun\w*"),
            (r"bns\w*", r"bnu\w*"),
        ],
        ..Table::default()
    }
}
