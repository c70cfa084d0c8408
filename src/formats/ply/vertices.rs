//! Tells which attribute each property of the vertices belongs to.

use super::colors::{CHANNELS, full_scale};
use super::rows::{Column, Rows};
use crate::assemble::{ArrayType, Stream};
use crate::base::error::{Result, quoted};
use crate::base::warning::WarningKind;
use crate::formats::job::Job;
use crate::model::{Attribute, AttributeId, ComponentType, Layout};
use glam::DVec3;

const NORMALS: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];
const TEXCOORDS: [[&str; 2]; 4] =
    [["s", "t"], ["u", "v"], ["texture_u", "texture_v"], ["texture_s", "texture_t"]];

/// The attributes of the model, and where their values are.
#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub(super) list: Vec<(Attribute, Stream<'a>)>,
    /// What has been taken off every position.
    pub(super) offset: DVec3,
    /// The offsets of the columns that a standard attribute has taken.
    taken: Vec<usize>,
}

impl<'a> Attributes<'a> {
    pub(super) fn of(rows: &'a Rows, job: &mut Job) -> Result<Self> {
        let mut all = Self::default();
        all.add_positions(rows, job)?;
        if let Some(columns) = find_set(rows, &NORMALS) {
            all.add(Attribute::floats(AttributeId::NORMAL, 3), rows.stream(&columns)?, &columns);
        }
        if let Some(columns) = find_set(rows, &TEXCOORDS) {
            all.add(Attribute::floats(AttributeId::TEXCOORD, 2), rows.stream(&columns)?, &columns);
        }
        all.add_colors(rows)?;
        all.add_custom(rows, job)?;
        Ok(all)
    }

    pub(super) fn has(&self, id: AttributeId) -> bool {
        self.list.iter().any(|(attribute, _)| attribute.id == id)
    }

    /// Adds an attribute, in place of any with the same id.
    pub(super) fn add(&mut self, attribute: Attribute, stream: Stream<'a>, columns: &[Column]) {
        self.taken.extend(columns.iter().map(|column| column.offset));
        self.list.retain(|(other, _)| other.id != attribute.id);
        self.list.push((attribute, stream));
    }

    /// Doubles are recentred before they become floats, so that a survey's coordinates keep their detail.
    fn add_positions(&mut self, rows: &'a Rows, job: &Job) -> Result<()> {
        let columns = rows.position_columns()?;
        let stream = if job.options.recenter && has_precise_positions(rows) {
            let points = (0..rows.count)
                .map(|row| DVec3::from(columns.map(|column| rows.number(row, column))));
            let boxes = points.filter(|point| point.is_finite()).map(|point| (point, point));
            let (min, max) = boxes
                .reduce(|(min, max), (low, high)| (min.min(low), max.max(high)))
                .unwrap_or_default();
            self.offset = min / 2.0 + max / 2.0;
            rows.converted(&columns, |axis, value| value - self.offset[axis])?
        } else {
            rows.stream(&columns)?
        };
        self.add(Attribute::floats(AttributeId::POSITION, 3), stream, &columns);
        Ok(())
    }

    fn add_colors(&mut self, rows: &'a Rows) -> Result<()> {
        let [Some(red), Some(green), Some(blue), alpha] = CHANNELS.map(|names| rows.find(names))
        else {
            return Ok(());
        };
        let values = |column| (0..rows.count).map(move |row| rows.number(row, column));
        let mut columns = vec![red, green, blue];
        // An alpha that is 0 throughout was never set.
        columns.extend(alpha.filter(|&alpha| values(alpha).any(|value| value != 0.0)));
        self.taken.extend(alpha.map(|alpha| alpha.offset));
        if columns.iter().all(|column| column.property.kind == ArrayType::U8) {
            let stream = match rows.in_place(&columns) {
                Some(stream) => stream.normalized(true),
                None => rows.converted(&columns, |_, value| value / 255.0)?,
            };
            self.add(
                Attribute::new(AttributeId::COLOR, 4, ComponentType::U8, true),
                stream,
                &columns,
            );
            return Ok(());
        }
        let greatest =
            |column| values(column).filter(|value| value.is_finite()).fold(0.0, f64::max);
        let brightest = greatest(red).max(greatest(green)).max(greatest(blue));
        let scale = |(at, &column): (usize, &Column<'a>)| {
            full_scale(at, column.property.kind, if at < 3 { brightest } else { greatest(column) })
        };
        let scales: Vec<f64> = columns.iter().enumerate().map(scale).collect();
        let stream = rows.converted(&columns, |at, value| value / scales[at])?;
        self.add(Attribute::floats(AttributeId::COLOR, 4), stream, &columns);
        Ok(())
    }

    /// Makes custom attributes of the columns that are left. Each keeps its type, except that
    /// doubles become floats.
    fn add_custom(&mut self, rows: &'a Rows, job: &mut Job) -> Result<()> {
        const MOST: usize = Layout::MOST_CUSTOM_BYTES / 4;
        let (taken, place) = (std::mem::take(&mut self.taken), rows.element.place);
        let mut others = rows.columns.iter().filter(|column| !taken.contains(&column.offset));
        for (column, id) in others.by_ref().take(MOST).zip(AttributeId::FIRST_CUSTOM.0..) {
            let kind = column.property.kind.component_type().unwrap_or(ComponentType::F32);
            if column.property.kind == ArrayType::F64 && loses_detail(rows, *column) {
                let name = quoted(&column.property.name);
                let cause = format!("the property {name} becomes floats, which lose its detail");
                job.warn(WarningKind::Approximated, place, cause);
            }
            let name = column.property.name.clone().into();
            let attribute = Attribute { name, ..Attribute::new(AttributeId(id), 1, kind, false) };
            self.list.push((attribute, rows.stream(&[*column])?));
        }
        if let Some(first) = others.next() {
            let (name, count) = (quoted(&first.property.name), 1 + others.count());
            let cause = format!(
                "a vertex has no room for {count} properties from {name} on, which are skipped"
            );
            job.warn(WarningKind::SkippedGeometry, place, cause);
        }
        for list in rows.element.properties.iter().filter(|property| property.length_kind.is_some())
        {
            let cause = format!("the list {} of each vertex is skipped", quoted(&list.name));
            job.warn(WarningKind::SkippedGeometry, place, cause);
        }
        Ok(())
    }
}

/// Whether floats would keep under 12 bits of a column's range, as with times from a GPS.
fn loses_detail(rows: &Rows, column: Column) -> bool {
    let values =
        || (0..rows.count).map(|row| rows.number(row, column)).filter(|value| value.is_finite());
    let range = values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min);
    range > 0.0 && values().any(|value| (f64::from(value as f32) - value).abs() > range / 4096.0)
}

/// Whether the file has positions in a type that holds more digits than a float.
pub(super) fn has_precise_positions(rows: &Rows) -> bool {
    let is_precise = |column: &Column| {
        matches!(column.property.kind, ArrayType::F64 | ArrayType::I32 | ArrayType::U32)
    };
    rows.position_columns().is_ok_and(|columns| columns.iter().any(is_precise))
}

/// The columns of the first set of names that the rows have in full.
fn find_set<'a, const N: usize>(rows: &Rows<'a>, sets: &[[&str; N]]) -> Option<Vec<Column<'a>>> {
    sets.iter().find_map(|names| names.iter().map(|name| rows.find(&[name])).collect())
}
