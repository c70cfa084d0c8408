//! The binary form: 80 bytes of any text, a count, and records of one size.

use super::facet::{FACETS_PER_REPORT, Facet, Solid};
use crate::base::error::{Error, Place, Result};
use crate::base::memory::{self, Gather, Temporary};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use byteorder::{ByteOrder, LittleEndian};
use glam::Vec3;

pub(super) const TITLE_BYTES: usize = 80;
const HEADER_BYTES: usize = TITLE_BYTES + 4;
pub(super) const RECORD_BYTES: usize = 50;

type Record = [u8; RECORD_BYTES];

/// A record's normal, and then its corners.
fn vectors(record: &Record) -> [Vec3; 4] {
    let mut floats = [0.0; 12];
    LittleEndian::read_f32_into(&record[..48], &mut floats);
    bytemuck::cast(floats)
}

fn stated_count(bytes: &[u8]) -> Option<u64> {
    bytes.get(TITLE_BYTES..HEADER_BYTES).map(|count| LittleEndian::read_u32(count).into())
}

/// The size of a file with this many facets.
fn size_with(count: u64) -> u64 {
    HEADER_BYTES as u64 + RECORD_BYTES as u64 * count
}

/// Whether a file has facets, and just the size that their count gives.
pub(crate) fn has_exact_size(prefix: &[u8], size: u64) -> bool {
    let fits = |count| count > 0 && size == size_with(count);
    stated_count(prefix).is_some_and(fits)
}

/// Whether a file is binary STL. That has no signature, but its count of facets gives its size.
/// Where the size is unknown or wrong, most records in the prefix must make sense instead.
pub(super) fn recognizes(prefix: &[u8], size: u64) -> bool {
    let Some(count) = stated_count(prefix) else { return false };
    let makes_sense = |record: &Record| {
        let [normal, a, b, c] = vectors(record);
        let has_normal = normal == Vec3::ZERO || (normal.length() - 1.0).abs() < 0.01;
        has_normal && (a + b + c).is_finite() && a != b
    };
    let records = prefix[HEADER_BYTES..].as_chunks().0;
    let sensible = records.iter().filter(|record| makes_sense(record)).count();
    size == size_with(count) || 4 * sensible > 3 * records.len()
}

pub(super) fn read(bytes: &[u8], job: &mut Job) -> Result<Solid> {
    let records = records(bytes, job)?;
    let mut facets = Temporary::from(memory::with_room(records.len())?);
    for share in records.chunks(FACETS_PER_REPORT) {
        job.report_progress(Job::GEOMETRY_SHARE * facets.len() as f32 / records.len() as f32)?;
        let each = share.iter().map(vectors);
        facets.extend(each.map(|[normal, corners @ ..]| Facet::new(normal, corners)));
    }
    Ok(Solid { name: String::new(), facets, colors: colors(&bytes[..TITLE_BYTES], records)? })
}

fn records<'a>(bytes: &'a [u8], job: &mut Job) -> Result<&'a [Record]> {
    let cut = || Error::malformed("the file ends within its header").at_byte(bytes.len());
    let count = stated_count(bytes).ok_or_else(cut)?;
    let (records, odd_bytes) = bytes[HEADER_BYTES..].as_chunks();
    if count > records.len() as u64 {
        let cause = format!(
            "the header counts {count} facets, but the file has room for {}",
            records.len()
        );
        return Err(Error::malformed(cause).at_byte(TITLE_BYTES));
    }
    // A program that writes into a pipe cannot go back to fill in the count.
    if count == 0 && !records.is_empty() && odd_bytes.is_empty() {
        let cause =
            format!("the header counts no facets; the {} that follow are read", records.len());
        job.warn(WarningKind::Repaired, Place::Byte(TITLE_BYTES as u64), cause);
        return Ok(records);
    }
    let end = size_with(count) as usize;
    if end < bytes.len() {
        let cause = format!("{} bytes after the last facet are not read", bytes.len() - end);
        job.warn(WarningKind::UnknownFeature, Place::Byte(end as u64), cause);
    }
    Ok(&records[..count as usize])
}

/// The colour of each facet, or none. Two conventions put a colour of 15 bits into a record's spare
/// bytes. In that of Materialise Magics, the title has a colour for the facets whose top bit is
/// set. In that of VisCAM, the top bit marks the facets that have a colour.
fn colors(title: &[u8], records: &[Record]) -> Result<Temporary<[u8; 4]>> {
    const TOP_BIT: u16 = 0x8000;
    let spares = || records.iter().map(|record| LittleEndian::read_u16(&record[48..]));
    let channels = |spare: u16, shifts: [u16; 3]| {
        let [red, green, blue] = shifts.map(|shift| ((spare >> shift & 31) * 255 / 31) as u8);
        [red, green, blue, 255]
    };
    let after_keyword = memchr::memmem::find(title, b"COLOR=").map(|at| &title[at + 6..]);
    match after_keyword {
        Some(&[red, green, blue, ..]) if spares().any(|spare| spare != 0) => {
            let color = |spare| {
                if spare & TOP_BIT == 0 {
                    channels(spare, [0, 5, 10])
                } else {
                    [red, green, blue, 255]
                }
            };
            spares().map(color).gather_temporary()
        }
        Some(&[red, green, blue, ..]) => {
            spares().map(|_| [red, green, blue, 255]).gather_temporary()
        }
        None if spares().any(|spare| spare & TOP_BIT != 0) => {
            let color =
                |spare| if spare & TOP_BIT == 0 { [255; 4] } else { channels(spare, [10, 5, 0]) };
            spares().map(color).gather_temporary()
        }
        _ => Ok(Temporary::new()),
    }
}
