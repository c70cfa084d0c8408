//! The file's vertices, as little-endian rows of their properties' own types.

use super::body::{Body, decode};
use super::header::{Element, Property};
use crate::assemble::{self, ArrayType, Stream};
use crate::base::error::{Error, Result, quoted};
use crate::base::memory::{self, Temporary};
use crate::formats::job::Job;
use byteorder::LittleEndian;

/// A property that is no list, and its place in a row.
#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub(super) property: &'a Property,
    pub(super) offset: usize,
}

enum Data<'a> {
    InFile(&'a [u8]),
    Copied(Temporary<u8>),
}

pub(super) struct Rows<'a> {
    pub(super) element: &'a Element,
    pub(super) columns: Temporary<Column<'a>>,
    pub(super) count: usize,
    stride: usize,
    data: Data<'a>,
}

impl<'a> Rows<'a> {
    pub(super) fn read(element: &'a Element, body: &mut Body<'a>, job: &Job) -> Result<Self> {
        let (mut columns, mut stride, count) = (Temporary::new(), 0, element.count);
        for property in element.properties.iter().filter(|property| property.length_kind.is_none())
        {
            memory::push(&mut columns, Column { property, offset: stride })?;
            stride += property.kind.bytes();
        }
        let has_lists = columns.len() < element.properties.len();
        if !has_lists && let Some(bytes) = body.take_rows(count.saturating_mul(stride)) {
            return Ok(Self { element, columns, count, stride, data: Data::InFile(bytes) });
        }
        let mut bytes = Temporary::from(memory::with_room(count.saturating_mul(stride))?);
        body.each_row(element, job, |body| {
            for property in element.properties.iter() {
                if property.length_kind.is_some() {
                    body.skip(property)?;
                    continue;
                }
                let value = body.number(property.kind)?;
                if !append(property.kind, value, &mut bytes) {
                    let name = quoted(&property.name);
                    return Err(body.fault(format!("{value} does not fit the type of {name}")));
                }
            }
            Ok(())
        })?;
        Ok(Self { element, columns, count, stride, data: Data::Copied(bytes) })
    }

    /// Copies of some rows, in a new order.
    pub(super) fn picked(self, rows: impl ExactSizeIterator<Item = u32>) -> Result<Self> {
        let count = rows.len();
        let mut bytes = Temporary::from(memory::with_room(count.saturating_mul(self.stride))?);
        for row in rows {
            bytes.extend_from_slice(&self.bytes()[row as usize * self.stride..][..self.stride]);
        }
        Ok(Self { count, data: Data::Copied(bytes), ..self })
    }

    fn bytes(&self) -> &[u8] {
        match &self.data {
            Data::InFile(bytes) => bytes,
            Data::Copied(bytes) => bytes,
        }
    }

    pub(super) fn find(&self, names: &[&str]) -> Option<Column<'a>> {
        self.columns.iter().find(|column| column.property.is_named(names)).copied()
    }

    pub(super) fn position_columns(&self) -> Result<[Column<'a>; 3]> {
        let find = |name| {
            let cause = || format!("the vertices have no property \"{name}\"");
            self.find(&[name]).ok_or_else(|| Error::malformed(cause()).at(self.element.place))
        };
        Ok([find("x")?, find("y")?, find("z")?])
    }

    pub(super) fn number(&self, row: usize, column: Column) -> f64 {
        let bytes = &self.bytes()[row * self.stride + column.offset..];
        decode::<LittleEndian>(column.property.kind, bytes)
    }

    /// Up to four columns as one stream. They are copied unless they are neighbours of one type.
    pub(super) fn stream(&self, columns: &[Column]) -> Result<Stream<'_>> {
        match self.in_place(columns) {
            Some(stream) => Ok(stream),
            None => self.converted(columns, |_, value| value),
        }
    }

    /// Columns that are neighbours of one type, as a stream over the rows themselves.
    pub(super) fn in_place(&self, columns: &[Column]) -> Option<Stream<'_>> {
        let (kind, start) = (columns[0].property.kind, columns[0].offset);
        let is_in_step = |(at, column): (usize, &Column)| {
            column.property.kind == kind && column.offset == start + at * kind.bytes()
        };
        let element = assemble::Element::new(kind, columns.len(), false);
        let in_place = Stream::new(
            self.bytes().get(start..).unwrap_or_default(),
            self.count,
            self.stride,
            element,
        );
        in_place.filter(|_| columns.iter().enumerate().all(is_in_step)).map(Stream::little_endian)
    }

    /// Up to four columns as floats, after `change` has had each component's number and value.
    pub(super) fn converted(
        &self,
        columns: &[Column],
        change: impl Fn(usize, f64) -> f64,
    ) -> Result<Stream<'static>> {
        let component = |row, at| {
            columns.get(at).map_or(1.0, |&column| change(at, self.number(row, column)) as f32)
        };
        Stream::of_floats((0..self.count).map(|row| [0, 1, 2, 3].map(|at| component(row, at))))
    }
}

/// Adds a number to a row, and tells whether its type holds it.
fn append(kind: ArrayType, value: f64, bytes: &mut Vec<u8>) -> bool {
    let start = bytes.len();
    match kind {
        ArrayType::F32 => bytes.extend((value as f32).to_le_bytes()),
        ArrayType::F64 => bytes.extend(value.to_le_bytes()),
        _ => bytes.extend_from_slice(&(value as i64).to_le_bytes()[..kind.bytes()]),
    }
    kind.is_float() || decode::<LittleEndian>(kind, &bytes[start..]) == value
}
