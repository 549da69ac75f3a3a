//! `clean`: empty the cache.

use crate::model::Exit;
use crate::report;
use crate::toolchain::cache::Cache;
use bytesize::ByteSize;

pub fn run() -> anyhow::Result<Exit> {
    let cache = Cache::open()?;
    let folder = cache.root().to_owned();
    let freed = ByteSize(cache.clean()?);
    report::print(|out| writeln!(out, "removed {freed} from {}", folder.display()))?;
    Ok(Exit::Success)
}
