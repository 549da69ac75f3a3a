//! The sentence for each way in which assembly departs from its IR, and the values that show it.

use super::assembly::{mover, site};
use crate::model::execution::Number;
use crate::model::fault::{Departure, SiteRead, SiteRun};
use itertools::Itertools;

pub fn sentence(departure: Departure) -> String {
    String::from(match departure {
        Departure::Skips(what) => {
            return format!("a run goes on without {} that the IR has", mover(what));
        }
        Departure::GoesOn => "a run does not return where the IR does",
        Departure::Value => "a run stores another value than the IR does",
        Departure::Neighbours => "a run changes the bytes beside an atomic",
        Departure::Writes => "a run writes to memory where the IR does not",
        Departure::Payload => {
            "a store that the site orders is not in memory when a run reaches the site"
        }
        Departure::Operand => "a run reaches an `asm!` block without one of its inputs",
        Departure::SharedRegister => "an output of an `asm!` block has another operand's register",
        Departure::Preserved => "a run returns without restoring a callee-saved register",
        Departure::Argument => "a run passes another value to a callee than the IR does",
        Departure::Reads => "a run makes a volatile load that the IR does not",
        Departure::Stores => "a run returns without a store that the IR has made",
        Departure::Result => "a run returns another value than the IR does",
    })
}

pub fn values(run: &SiteRun) -> String {
    let hex = |Number(pattern): Number| format!("{pattern:#x}");
    let arguments = run.arguments.iter().map(|own| own.map_or("_".to_owned(), hex)).join(", ");
    let arguments = (!run.arguments.is_empty()).then(|| format!("arguments: {arguments}"));
    let found = run.found.iter().map(|&SiteRead { kind, address, value, store_fails }| {
        let sequel = if store_fails { ", and its store fails" } else { "" };
        format!("{} finds {} at {}{sequel}", site(kind), hex(value), hex(address))
    });
    let values = run.values.map(|[due, own]| format!("expected {}, actual {}", hex(due), hex(own)));
    arguments.into_iter().chain(found).chain(values).join("\n")
}
