//! What code is compiled for: a profile as we name it, and a target as the compiler describes it.

use super::atomic::Width;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A triple with a fixed choice of features and CPU.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Profile {
    /// The part of an id after `@`. A triple with no named profile is its own name.
    pub name: String,
    pub triple: String,
    /// The value of `-Ctarget-feature`; empty for the triple's defaults.
    pub features: String,
    pub cpu: Option<String>,
}

impl Profile {
    pub fn plain(triple: &str) -> Self {
        Self {
            name: triple.to_owned(),
            triple: triple.to_owned(),
            features: String::new(),
            cpu: None,
        }
    }

    /// Whether `triple` is the path of a target specification.
    pub fn is_custom(triple: &str) -> bool {
        triple.ends_with(".json")
    }

    /// The triple, followed by any flags.
    pub fn description(&self) -> String {
        self.flags().join(" ").replacen("--target=", "", 1)
    }

    /// The rustc flags that select this profile.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![format!("--target={}", self.triple)];
        if Self::is_custom(&self.triple) {
            flags.push("-Zunstable-options".to_owned());
        }
        flags.extend(self.cpu.iter().map(|cpu| format!("-Ctarget-cpu={cpu}")));
        if !self.features.is_empty() {
            flags.push(format!("-Ctarget-feature={}", self.features));
        }
        flags
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Endian {
    Little,
    Big,
}

impl Endian {
    /// Reorders the parts of a value that are given as memory holds them.
    pub fn least_significant_first<T>(self, mut parts: Vec<T>) -> Vec<T> {
        if self == Self::Big {
            parts.reverse();
        }
        parts
    }
}

/// Which functions must keep a frame pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FramePointers {
    Always,
    NonLeaf,
}

/// A profile together with the compiler's own account of it.
#[derive(Debug, Clone, Hash)]
pub struct Target {
    pub profile: Arc<Profile>,
    /// Every line of `--print cfg` as (key, value), unstable ones too. A bare key has an empty value.
    cfg: BTreeSet<(String, String)>,
    /// What the cfg, the target specification and the profile enable, under rustc's or LLVM's name.
    features: BTreeSet<String>,
    arch: String,
    pub cpu: String,
    pub llvm_triple: String,
    /// Whether code may keep nothing below the stack pointer, whatever its ABI allows.
    pub disables_red_zone: bool,
    /// `None` if any function may omit it.
    pub frame_pointers: Option<FramePointers>,
    /// What a feature means can depend on it. `None` where no compiler is at hand to ask.
    pub llvm_major: Option<u64>,
    /// LLVM's name for the calling convention, where the specification chooses one.
    pub llvm_abi: String,
    /// Where the specification overrides rustc's usual number.
    pub default_codegen_units: Option<u64>,
}

impl Target {
    /// `cfg` is the output of `--print cfg`, `specification` that of `--print target-spec-json`.
    pub fn new(profile: Arc<Profile>, cfg: &str, specification: &serde_json::Value) -> Self {
        let cfg: BTreeSet<_> = cfg
            .lines()
            .map(|line| line.trim().split_once('=').unwrap_or((line.trim(), "")))
            .map(|(key, value)| (key.to_owned(), value.trim_matches('"').to_owned()))
            .collect();
        let specified = |key: &str| specification[key].as_str().unwrap_or_default();
        let values = |wanted: &'static str| {
            cfg.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.clone())
        };
        let features = values("target_feature").collect();
        let arch = values("target_arch").next().unwrap_or_default();
        let switches = [specified("features"), &profile.features].join(",");
        let target = Self {
            arch,
            cpu: profile.cpu.clone().unwrap_or_else(|| specified("cpu").to_owned()),
            llvm_triple: specified("llvm-target").to_owned(),
            disables_red_zone: specification["disable-redzone"] == true,
            frame_pointers: serde::Deserialize::deserialize(&specification["frame-pointer"]).ok(),
            llvm_major: None,
            default_codegen_units: specification["default-codegen-units"].as_u64(),
            llvm_abi: specified("llvm-abiname").to_owned(),
            profile,
            cfg,
            features,
        };
        target.with_switches(&switches)
    }

    /// Applies a list such as `+a,-c` to the features.
    pub fn with_switches(mut self, switches: &str) -> Self {
        for switch in switches.split(',') {
            if let Some(name) = switch.strip_prefix('+') {
                self.features.insert(name.to_owned());
            } else if let Some(name) = switch.strip_prefix('-') {
                self.features.remove(name);
            }
        }
        self
    }

    pub fn name(&self) -> &str {
        &self.profile.name
    }

    pub fn triple(&self) -> &str {
        &self.profile.triple
    }

    /// The value of `target_arch`.
    pub fn arch(&self) -> &str {
        &self.arch
    }

    pub fn cfg(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cfg.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(String::as_str)
    }

    pub fn cfg_values<'a>(&'a self, wanted: &'a str) -> impl Iterator<Item = &'a str> {
        self.cfg.iter().filter(move |(key, _)| key == wanted).map(|(_, value)| value.as_str())
    }

    pub fn has_cfg(&self, key: &str, value: &str) -> bool {
        self.cfg_values(key).any(|set| set == value)
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.contains(name)
    }

    pub fn endian(&self) -> Endian {
        if self.has_cfg("target_endian", "big") { Endian::Big } else { Endian::Little }
    }

    /// The same processor and features, with the other byte order.
    pub fn with_other_endian(&self) -> Self {
        let other = if self.endian() == Endian::Big { "little" } else { "big" };
        let mut twin = self.clone();
        twin.cfg.retain(|(key, _)| key != "target_endian");
        twin.cfg.insert(("target_endian".to_owned(), other.to_owned()));
        twin
    }

    pub fn pointer_width(&self) -> Width {
        self.widths("target_pointer_width").next().unwrap_or(Width::W64)
    }

    /// The widths that have read-modify-write and compare-exchange, narrowest first.
    pub fn rmw_widths(&self) -> Vec<Width> {
        self.widths("target_has_atomic").collect()
    }

    /// The widths that have atomic load and store, narrowest first.
    pub fn load_store_widths(&self) -> Vec<Width> {
        self.widths("target_has_atomic_load_store").collect()
    }

    fn widths<'a>(&'a self, key: &'a str) -> impl Iterator<Item = Width> + 'a {
        Width::ALL.into_iter().filter(move |width| self.has_cfg(key, &width.bits().to_string()))
    }
}
