//! Every mutant of a real crate's listing is rejected or is correct code.

use crate::corpus::{CORPUS, Sample};
use crate::damage::mutants;
use crate::survivors::EXPLANATIONS;
use asmgate::judge::sites::Judge;
use asmgate::listing::{Listing, asm, ir};
use asmgate::model::Fault;
use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

/// `MUTANTS_ONE_IN=1` takes them all.
const ONE_IN: u64 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Fate {
    Rejected,
    /// A site is named as not checked.
    Untied,
    Passed,
}

/// As LLVM 20 prints it, with only the innermost line of each location.
fn without_chains(lines: &[String]) -> Vec<String> {
    lines.iter().map(|line| line.split(" @[ ").next().unwrap().to_owned()).collect()
}

/// The fate of each mutant of each function, with whole locations and without.
fn fates(sample: &Sample, one_in: u64) -> Vec<(String, Fate)> {
    let module = ir::Module::parse(&sample.ir);
    let functions = module.functions().filter(|own| own.name == own.defined_as && own.has_sites());
    let mut texts = Vec::new();
    for function in functions {
        let lines = sample.lines(function.name);
        let original = lines.iter().map(|&line| line.to_owned()).collect_vec();
        let mutants = mutants(&function, &lines, &sample.target);
        for (form, has_chains) in [("whole", true), ("innermost", false)] {
            let text = |lines: &[String]| {
                if has_chains { lines.join("\n") } else { without_chains(lines).join("\n") }
            };
            texts.push((function.name, None, text(&original)));
            for (number, mutant) in mutants.iter().enumerate() {
                let name = format!(
                    "{} {form} {} #{number}: {}",
                    sample.target.arch(),
                    ir::readable_name(function.name),
                    mutant.description
                );
                let seed = u64::from_le_bytes(
                    *blake3::hash(name.as_bytes()).as_bytes().first_chunk().unwrap(),
                );
                texts.extend(
                    seed.is_multiple_of(one_in)
                        .then(|| (function.name, Some(name), text(&mutant.lines))),
                );
            }
        }
    }
    let mut listing = Listing::parse(Some(&sample.ir), None, &sample.target);
    let (mut known, mut fates) = (Vec::<Fault>::new(), Vec::new());
    for (symbol, name, text) in &texts {
        listing.asm = Some(asm::Module::parse(text, &sample.target));
        let judgement = Judge::new(&listing, &sample.target).judge(symbol);
        let faults = judgement.findings.into_iter().map(|own| own.finding.fault).collect_vec();
        let Some(name) = name else {
            // PowerPC's known bugs are in the originals.
            assert!(
                faults.is_empty() || sample.target.arch() == "powerpc64",
                "{symbol}: {faults:?}"
            );
            assert_eq!(judgement.tally.untied, [], "{symbol}");
            known = faults;
            continue;
        };
        let is_new = |fault: &Fault| {
            faults.iter().filter(|own| *own == fault).count()
                > known.iter().filter(|own| *own == fault).count()
        };
        let fate = match (faults.iter().any(is_new), judgement.skip) {
            (true, _) => Fate::Rejected,
            (false, Some(_)) => Fate::Untied,
            (false, None) => Fate::Passed,
        };
        fates.push((name.clone(), fate));
    }
    fates
}

#[test]
fn every_survivor_is_correct_code() {
    let one_in = std::env::var("MUTANTS_ONE_IN").map_or(ONE_IN, |text| text.parse().unwrap());
    let fates: Vec<_> = CORPUS.par_iter().flat_map(|sample| fates(sample, one_in)).collect();
    let patterns = EXPLANATIONS.iter().map(|own| own.0);
    let patterns = patterns.map(|pattern| Regex::new(pattern).unwrap()).collect_vec();
    let survivors = fates.iter().filter(|(_, fate)| *fate != Fate::Rejected);
    let by_reason =
        survivors.into_group_map_by(|(name, _)| patterns.iter().position(|own| own.is_match(name)));
    println!(
        "{:?}",
        fates.iter().map(|(_, fate)| fate).counts().into_iter().sorted().collect_vec()
    );
    for (index, (_, why)) in EXPLANATIONS.iter().enumerate() {
        println!("{:6}  {why}", by_reason.get(&Some(index)).map_or(0, Vec::len));
    }
    assert!(fates.len() as u64 * one_in > 5000);
    let unexplained = by_reason
        .get(&None)
        .into_iter()
        .flatten()
        .map(|(name, fate)| format!("{fate:?} {name}"))
        .join("\n");
    assert!(unexplained.is_empty(), "{unexplained}");
}
