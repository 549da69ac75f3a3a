//! A function's line table as a saved run holds it. Names are indices of the file's `texts`.

use super::reading::row;
use crate::model::line_table::{Frame, LineTable, Position, SourceSite};
use crate::report::table::{Table, indices, steps};
use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
pub struct Packed {
    function: usize,
    /// The function, the position and the caller.
    frames: Vec<(usize, PackedPosition, Option<usize>)>,
    rows: Vec<i64>,
    constants: Vec<usize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum PackedPosition {
    /// The file, the line and the column.
    At(usize, u32, u32),
    Library,
    Merged,
}

impl Packed {
    pub fn new(table: &LineTable, texts: &mut Table<Arc<str>>) -> Self {
        let frames = table.frames.iter().map(|frame| {
            let position = match &frame.position {
                Position::At(at) => PackedPosition::At(texts.index(&at.file), at.line, at.column),
                Position::Library => PackedPosition::Library,
                Position::Merged => PackedPosition::Merged,
            };
            (texts.index(&frame.function), position, frame.caller)
        });
        Self {
            frames: frames.collect(),
            function: texts.index(&table.function),
            rows: steps(table.rows.iter().copied()),
            constants: table.constants.iter().map(|name| texts.index(name)).collect(),
        }
    }

    pub fn unpack(&self, texts: &[Arc<str>]) -> Result<Arc<LineTable>> {
        let frames =
            self.frames.iter().enumerate().map(|(index, &(function, position, caller))| {
                ensure!(caller < Some(index), "a frame stands before its caller");
                let position = match position {
                    PackedPosition::At(file, line, column) => {
                        Position::At(SourceSite { file: row(texts, file)?, line, column })
                    }
                    PackedPosition::Library => Position::Library,
                    PackedPosition::Merged => Position::Merged,
                };
                Ok(Frame { function: row(texts, function)?, position, caller })
            });
        let rows = indices(self.rows.clone()).collect_vec();
        ensure!(rows.iter().all(|&own| own < Some(self.frames.len())), "a row has no frame");
        Ok(Arc::new(LineTable {
            function: row(texts, self.function)?,
            frames: frames.try_collect()?,
            rows,
            constants: self.constants.iter().map(|&name| row(texts, name)).try_collect()?,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_read_back_whole_or_refused_if_an_index_leads_nowhere() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let frame = |index: usize| {
                let site = SourceSite { file: "a/é.rs".into(), line: random.u32(..), column: 1 };
                let positions = [Position::At(site), Position::Library, Position::Merged];
                let position = random.choice(positions).unwrap();
                Frame { function: "f".into(), position, caller: random.choice(0..index) }
            };
            let frames = (0..4).map(frame).collect();
            let rows = (0..5).map(|_| random.usize(..5).checked_sub(1)).collect();
            let table =
                LineTable { function: "g".into(), frames, rows, constants: vec!["K".into()] };
            let mut texts = Table::default();
            let mut packed = Packed::new(&table, &mut texts);
            assert_eq!(*packed.unpack(&texts.rows).unwrap(), table);
            match random.usize(..3) {
                0 => packed.frames[2].2 = Some(random.usize(2..6)),
                1 => packed.rows[0] = 4,
                _ => packed.frames[0].0 = texts.rows.len(),
            }
            assert!(packed.unpack(&texts.rows).is_err());
        }
    }
}
