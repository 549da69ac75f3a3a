//! What a compiler says about itself.

use semver::Version;
use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CompilerInfo {
    /// The first line of `rustc -vV`.
    pub banner: String,
    /// Without the channel, so that `1.97.0-nightly` lies in every range that holds `1.97.0`.
    pub release: Version,
    /// `nightly`, `beta.3` or `dev`; empty for a stable release.
    pub channel: String,
    pub llvm: Version,
    pub host: String,
}

impl CompilerInfo {
    /// Reads the output of `rustc -vV`.
    pub fn parse(text: &str) -> Option<Self> {
        let field =
            |name: &str| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let release = Version::parse(field("release:")?).ok()?;
        let mut llvm = field("LLVM version:")?.split(['.', '-']).map(str::parse);
        let major = llvm.next()?.ok()?;
        let mut next_part = || llvm.next().and_then(Result::ok).unwrap_or(0);
        Some(Self {
            banner: format!("rustc {}", field("rustc ")?),
            channel: release.pre.to_string(),
            release: Version::new(release.major, release.minor, release.patch),
            llvm: Version::new(major, next_part(), next_part()),
            host: field("host:")?.to_owned(),
        })
    }

    /// Whether this is rustc `1.minor` or later.
    pub fn is_at_least(&self, minor: u64) -> bool {
        self.release >= Version::new(1, minor, 0)
    }

    /// `1.95.0` or `1.97.0-nightly`.
    pub fn version(&self) -> String {
        match self.channel.as_str() {
            "" => self.release.to_string(),
            channel => format!("{}-{channel}", self.release),
        }
    }
}

impl fmt::Display for CompilerInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rustc {} (LLVM {})", self.version(), self.llvm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nightly_counts_as_its_release() {
        let text = "rustc 1.97.0-nightly (abc 2026-05-01)\nhost: h\nrelease: 1.97.0-nightly\nLLVM version: 22.1\n";
        let info = CompilerInfo::parse(text).unwrap();
        assert!(info.is_at_least(97) && !info.is_at_least(98));
        assert_eq!(info.to_string(), "rustc 1.97.0-nightly (LLVM 22.1.0)");
    }

    #[test]
    fn another_program_is_not_a_compiler() {
        assert_eq!(CompilerInfo::parse("cargo 1.95.0\nrelease: 1.95.0\nhost: h\n"), None);
    }
}
