//! Compiles a test the way that compiletest does.

use super::{Revision, RustcCase};
use crate::arch;
use crate::model::checks::TextClaim;
use crate::model::{
    Case, Check, CompilerInfo, Expectation, Extern, Profile, Setup, Skip, SkipKind, Source, Target,
};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The first release with `-Zcodegen-source-order`, on which the order of later tests' lines relies.
const SOURCE_ORDER_SINCE: u64 = 91;

impl RustcCase {
    pub fn profiles(&self, compiler: &CompilerInfo) -> Vec<Profile> {
        let triples: BTreeSet<_> = self.revisions.iter().map(|own| own.triple(compiler)).collect();
        triples.into_iter().map(arch::base_profile).collect()
    }

    /// The triples that revisions name and that would be compiled for.
    pub fn triples(&self, compiler: &CompilerInfo) -> Vec<&str> {
        let running = self.revisions.iter().filter(|own| own.skip(compiler).is_none());
        running.filter_map(|own| own.triple.as_deref()).collect()
    }

    pub fn cases(
        &self,
        target: &Target,
        compiler: &CompilerInfo,
        selected: &dyn Fn(&str) -> bool,
    ) -> impl Iterator<Item = Case> {
        let wanted = self
            .revisions
            .iter()
            .filter(|own| own.triple(compiler) == target.triple() && selected(&own.name));
        wanted.map(|revision| {
            let claim =
                TextClaim { sequences: vec![revision.sequence.clone()], about: self.about.clone() };
            let expectation = Expectation::Text(claim);
            Case {
                setup: Arc::new(self.setup(revision, compiler)),
                source: Source::File {
                    text: self.file.text.clone(),
                    file_name: self.file.file_name(),
                    path: self.file.readable_path(),
                },
                checks: vec![Check { name: revision.name.clone(), symbol: None, expectation }],
                skip: revision.skip(compiler),
            }
        })
    }

    /// rustc names a crate after its file, and refuses a name with a space or a dot in it.
    fn crate_name(&self, revision: &Revision) -> Option<String> {
        let stem = self.file.name.rsplit('/').next()?;
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
        let is_named = self.file.text.contains("#![crate_name")
            || revision.flags.iter().any(|flag| flag.starts_with("--crate-name"));
        (stem.contains(is_odd) && !is_named)
            .then(|| format!("--crate-name={}", stem.replace(|c| is_odd(c) || c == '-', "_")))
    }

    fn setup(&self, revision: &Revision, compiler: &CompilerInfo) -> Setup {
        let has_minicore = revision.minicore.is_some();
        let defaults = [
            ("-O", true),
            ("-Cdebug-assertions=no", true),
            ("-Zcodegen-source-order", compiler.is_at_least(SOURCE_ORDER_SINCE)),
            ("-Cprefer-dynamic", revision.prefers_dynamic),
            ("-Cpanic=abort", has_minicore),
            ("-Cforce-unwind-tables=yes", has_minicore),
        ];
        // Before 2018 a crate cannot be used without `extern crate`, which nobody writes any more.
        let default_edition = self.workspace.is_some()
            && !revision.flags.iter().any(|flag| flag.starts_with("--edition"));
        let edition = revision.edition.as_deref().or(default_edition.then_some("2021"));
        let defaults =
            defaults.into_iter().filter(|(_, applies)| *applies).map(|(flag, _)| flag.to_owned());
        let shared: Vec<_> = defaults
            .chain(edition.map(|e| format!("--edition={e}")))
            .chain(revision.flags.iter().cloned())
            .collect();
        let minicore = revision.minicore.clone().map(|path| {
            let flags = shared.iter().chain(&revision.minicore_flags).cloned();
            Extern::Auxiliary {
                name: "minicore".to_owned(),
                path,
                flags: flags.chain(["-Cpanic=abort".to_owned()]).collect(),
            }
        });
        // Tests deny warnings, and count on these being off.
        let lints = [
            "unknown_lints",
            "internal_features",
            "incomplete_features",
            "unused_parens",
            "unused_braces",
        ];
        let own = lints
            .into_iter()
            .map(|lint| format!("-A{lint}"))
            .chain(revision.cfg.iter().map(|cfg| format!("--cfg={cfg}")));
        Setup {
            flags: own.chain(self.crate_name(revision)).chain(shared).collect(),
            environment: revision.environment.clone(),
            emit: revision.sequence.output.into(),
            library: self.library,
            externs: minicore.into_iter().chain(self.workspace.clone()).collect(),
            ..Setup::default()
        }
    }
}

impl Revision {
    fn triple<'a>(&'a self, compiler: &'a CompilerInfo) -> &'a str {
        self.triple.as_deref().unwrap_or(&compiler.host)
    }

    fn skip(&self, compiler: &CompilerInfo) -> Option<Skip> {
        let unmet = self.requirements.iter().find_map(|requirement| requirement.unmet(compiler));
        unmet.or_else(|| {
            let reason = format!("the directive `{}` is not supported", self.unsupported.as_ref()?);
            Some(Skip::new(SkipKind::Unsupported, reason))
        })
    }
}
