//! Compiles a crate for the target, with its listings wherever one call can give both.
//!
//! Asked for listings, rustc drops to one codegen unit unless it is given a number, and any number
//! keeps it from merging small units. So where the profile names none, rustc gets its usual number,
//! and cargo's own call is made as well only if the merging can matter.

use super::channel;
use super::{Call, SEPARATOR, fingerprint, finish, lossy, prevent_linking, variable};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The files of a record. `FACTS` holds the package's name, version and folder, `selected` or nothing,
/// the working folder, the number of codegen units for a listing if the profile names none, and
/// `verbose` or nothing.
pub const FACTS: &str = "facts";
pub const ARGUMENTS: &str = "arguments";
pub const VARIABLES: &str = "variables";
/// The folder of the IR and assembly, if the build itself could give them.
pub const AS_BUILT: &str = "as-built";

/// Line tables locate the code and do not change it. v0 symbols spell out generic arguments.
pub const READABLE: [&str; 2] = ["-Cdebuginfo=1", "-Csymbol-mangling-version=v0"];

/// rustc's usual number of codegen units, and that of an incremental build, which merges none.
const USUAL_UNITS: usize = 16;
const INCREMENTAL_UNITS: usize = 256;

/// With this many instructions outside its largest module, a crate is taken to keep several units.
/// rustc merges those under 1,800 statements of MIR, of which optimised IR keeps a fraction.
const SEVERAL_UNITS: usize = 800;

/// The contents of the file that asks for another attempt.
const TERSE: &str = "terse";
const PLAIN: &str = "plain";

/// How far a call departs from cargo's own.
#[derive(Clone, Copy)]
struct Attempt {
    gives_listings: bool,
    is_verbose: bool,
}

pub struct Recorder<'a> {
    call: &'a Call,
    out: &'a Path,
    /// Starts the names of the files that rustc writes to `out`.
    stem: &'a str,
    record: PathBuf,
}

impl<'a> Recorder<'a> {
    pub fn new(call: &'a Call, out: &'a Path, stem: &'a str) -> Self {
        let kind = call.values("--crate-type").next().unwrap_or("bin");
        Self { call, out, stem, record: out.join(format!("{}{}-record", stem, kind)) }
    }

    /// The compiler's exit code, or `None` if cargo must be started again. A second attempt cannot
    /// follow at once, since other crates may be compiling against the metadata of the first.
    pub fn run(&self) -> io::Result<Option<i32>> {
        let request = self.record.with_extension("again");
        let asked = fs::read_to_string(&request).unwrap_or_default();
        let _ = fs::remove_file(&request);
        let attempt = self.attempt(&asked);
        let mut code = self.compile(attempt)?;

        let sees_channel = channel::is_seen(&self.out.join(format!("{}d", self.stem)));
        let is_plain = attempt.gives_listings == self.plain_gives_listings()
            && !(attempt.is_verbose && channel::needs_unlocking());
        if code != 0 && !is_plain {
            return fs::write(request, PLAIN).map(|()| None);
        } else if attempt.is_verbose && sees_channel {
            return fs::write(request, TERSE).map(|()| None);
        }

        let mut units = None;
        if code == 0 && self.rustc_chooses_units() {
            let (checked, count) = match attempt.gives_listings {
                true => self.check_units()?,
                false => (0, self.count_units(self.out)?),
            };
            code = checked;
            units = Some(if count == 1 { 1 } else { self.usual_units() });
        }
        self.write_facts(units, !sees_channel)?;
        writeln!(io::stderr(), "{}{}", super::ANNOUNCEMENT, self.record.display())?;
        Ok(Some(code))
    }

    fn attempt(&self, asked: &str) -> Attempt {
        // The units of a dependency go into the LTO of a program, which must get those that ship.
        let must_be_plain = asked == PLAIN || (self.rustc_chooses_units() && self.awaits_lto());
        Attempt {
            gives_listings: !must_be_plain || self.plain_gives_listings(),
            is_verbose: !must_be_plain && asked != TERSE,
        }
    }

    fn rustc_chooses_units(&self) -> bool {
        self.call.codegen_option("codegen-units").is_none()
    }

    fn awaits_lto(&self) -> bool {
        self.call.codegen_option("linker-plugin-lto").is_some()
    }

    /// Under LTO, a listing assembles code that the build never does.
    fn plain_gives_listings(&self) -> bool {
        !self.rustc_chooses_units() && !self.awaits_lto()
    }

    fn is_incremental(&self) -> bool {
        self.call.codegen_option("incremental").is_some()
    }

    fn usual_units(&self) -> usize {
        let usual = if self.is_incremental() { INCREMENTAL_UNITS } else { USUAL_UNITS };
        variable(super::UNITS_OF_TARGET).parse().unwrap_or(usual)
    }

    fn compile(&self, attempt: Attempt) -> io::Result<i32> {
        if self.record.exists() {
            fs::remove_dir_all(&self.record)?;
        }
        fs::create_dir_all(&self.record)?;
        let mut rustc = self.command(self.call)?;
        if attempt.is_verbose {
            channel::make_verbose(&mut rustc);
        }
        if attempt.gives_listings {
            rustc.arg("--emit=asm,llvm-ir");
        }
        match (self.rustc_chooses_units(), attempt.gives_listings) {
            (true, true) => rustc.arg(format!("-Ccodegen-units={}", self.usual_units())),
            (true, false) => rustc.arg("-Csave-temps"),
            (false, _) => &mut rustc,
        };
        let code = finish(&mut rustc)?;
        let _ = fs::remove_dir_all(incremental_state(&self.record));
        if attempt.gives_listings {
            let as_built = self.record.join(AS_BUILT);
            fs::create_dir(&as_built)?;
            for path in self.outputs(self.out, &[".s", ".ll"])? {
                fs::rename(&path, as_built.join(path.file_name().unwrap_or_default()))?;
            }
        }
        Ok(code)
    }

    fn command(&self, call: &Call) -> io::Result<Command> {
        let mut rustc = call.command();
        prevent_linking(&mut rustc, call)?;
        rustc.args(READABLE).args(call.fresh_incremental_state(&self.record));
        Ok(rustc)
    }

    /// Makes cargo's own call if it may fail where ours did not, or may merge all the units.
    /// Returns its exit code and the number of units. The listings go if there is only one.
    fn check_units(&self) -> io::Result<(i32, usize)> {
        let as_built = self.record.join(AS_BUILT);
        let mut modules = Vec::new();
        for path in self.outputs(&as_built, &[".ll"])? {
            modules.push(Module::scan(&String::from_utf8_lossy(&fs::read(path)?)));
        }
        // After LTO the modules no longer tell of the crate's own units.
        let runs_lto = self.call.runs_lto();
        let merges_none = self.is_incremental() || self.usual_units() == 1;
        if merges_none || (modules.len() == 1 && !runs_lto) {
            return Ok((0, self.usual_units()));
        }
        let sizes = || modules.iter().map(|module| module.instructions);
        let is_large = sizes().sum::<usize>() - sizes().max().unwrap_or(0) >= SEVERAL_UNITS;
        let has_sites = modules.iter().any(|module| module.has_sites);
        let may_clash = modules.iter().any(|module| module.may_clash);
        if !may_clash && (!has_sites || (is_large && !runs_lto)) {
            return Ok((0, self.usual_units()));
        }

        let scratch = self.record.join("own-call");
        let words = self.call.without(&["--out-dir", "--json"]);
        let mut rustc = self.command(&Call(words.into_iter().map(str::to_owned).collect()))?;
        rustc.arg("-Csave-temps").arg("--out-dir").arg(&scratch);
        if runs_lto && !may_clash {
            rustc.arg("-Clto=off");
        }
        fs::create_dir(&scratch)?;
        let (code, count) = (finish(&mut rustc)?, self.count_units(&scratch)?);
        fs::remove_dir_all(scratch)?;
        if count == 1 {
            fs::remove_dir_all(as_built)?;
        }
        Ok((code, count))
    }

    /// Counts the units by what `-Csave-temps` left in `folder`, and deletes that.
    fn count_units(&self, folder: &Path) -> io::Result<usize> {
        let count = self.outputs(folder, &[".no-opt.bc"])?.len();
        self.outputs(folder, &[".bc", ".o"])?.iter().try_for_each(fs::remove_file)?;
        Ok(count)
    }

    /// This crate's files in `folder` that have one of `endings`.
    fn outputs(&self, folder: &Path, endings: &[&str]) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(folder)?.flatten().filter(|entry| {
            let name = lossy(&entry.file_name());
            name.starts_with(self.stem) && endings.iter().any(|ending| name.ends_with(ending))
        });
        Ok(entries.map(|entry| entry.path()).collect())
    }

    fn write_facts(&self, units: Option<usize>, may_be_verbose: bool) -> io::Result<()> {
        let facts = [
            variable("CARGO_PKG_NAME"),
            variable("CARGO_PKG_VERSION"),
            variable("CARGO_MANIFEST_DIR"),
            if variable("CARGO_PRIMARY_PACKAGE").is_empty() { "" } else { "selected" }.to_owned(),
            lossy(env::current_dir()?.as_os_str()),
            units.map_or_else(String::new, |count| count.to_string()),
            if may_be_verbose { "verbose" } else { "" }.to_owned(),
        ];
        fs::write(self.record.join(FACTS), facts.join(SEPARATOR))?;
        fs::write(self.record.join(ARGUMENTS), self.call.0.join(SEPARATOR))?;
        fs::write(self.record.join(VARIABLES), variables_of_cargo().join("\0"))
    }
}

/// What the IR of one codegen unit says of the need for cargo's own call.
#[derive(Debug, Default, PartialEq)]
pub struct Module {
    pub instructions: usize,
    pub has_sites: bool,
    /// Whether its assembly may hold a label or a directive, whose meaning depends on its neighbours.
    pub may_clash: bool,
}

impl Module {
    pub fn scan(ir: &str) -> Self {
        const SITES: [&str; 6] = ["atomic", "cmpxchg", "fence ", "volatile", " asm ", "@__sync_"];
        let mut module = Self::default();
        for line in ir.lines() {
            module.may_clash |= line.starts_with("module asm");
            if !line.starts_with("  ") || line.starts_with("   ") {
                continue;
            }
            module.instructions += 1;
            module.has_sites = module.has_sites || SITES.iter().any(|word| line.contains(word));
            let template = line.split_once(" asm ").and_then(|(_, rest)| rest.split('"').nth(1));
            module.may_clash |= template.map_or(false, |text| text.contains(['.', ':', '=']));
        }
        module
    }
}

/// As `NAME=VALUE`.
fn variables_of_cargo() -> Vec<String> {
    let inherited = variable(super::INHERITED);
    let own = env::vars_os().filter(|(name, value)| {
        !lossy(name).starts_with("ASMGATE_SHIM_") && !inherited.contains(&fingerprint(name, value))
    });
    own.map(|(name, value)| format!("{}={}", lossy(&name), lossy(&value))).collect()
}

pub fn incremental_state(folder: &Path) -> PathBuf {
    folder.join("incremental")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_assembly_that_can_define_something_may_clash() {
        let scan = |line: &str| {
            let Module { has_sites, may_clash, .. } = Module::scan(line);
            (has_sites, may_clash)
        };
        assert_eq!(scan("  %a.b = add i32 %x, 1"), (false, false));
        assert_eq!(scan("  %a = load atomic i32, ptr %x acquire"), (true, false));
        assert_eq!(scan(r#"  %a.b = call i64 asm sideeffect "syscall", "={ax}"()"#), (true, false));
        assert_eq!(scan(r#"  call void asm sideeffect "start: nop", ""()"#), (true, true));
        assert_eq!(scan(r#"  call void asm sideeffect ".macro a", ""()"#), (true, true));
        assert_eq!(scan(r#"module asm "nop""#), (false, true));
    }
}
