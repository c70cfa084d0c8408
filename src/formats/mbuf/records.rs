//! Converts between the model's types and the frozen records that stand for them in a file.
//!
//! Each conversion names every field and case of the model's type. So when that type grows, this
//! file stops compiling until someone decides how the addition is stored.

use super::v1;
use super::wire::{Cursor, Wire};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::memory::{self, Temporary};
use crate::model::{self, BlockFormat, Trs};
use glam::{Quat, Vec3, Vec4};
use std::sync::Arc;

/// A record that stores a value of the type `Live`.
pub(super) trait Record<Live>: Sized {
    fn of(live: &Live) -> Self;

    /// Fails for a record that has no meaning, or for lack of memory.
    fn to_live(self) -> Result<Live>;
}

/// Types that are their own record.
macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Record<$type> for $type {
            fn of(live: &$type) -> Self {
                live.clone()
            }

            fn to_live(self) -> Result<$type> {
                Ok(self)
            }
        }
    )*};
}

/// Enums whose record has the same name and cases.
macro_rules! same_cases {
    ($($name:ident { $($case:ident)* })*) => {$(
        impl Record<model::$name> for v1::$name {
            fn of(live: &model::$name) -> Self {
                match live {
                    $(model::$name::$case => Self::$case,)*
                }
            }

            fn to_live(self) -> Result<model::$name> {
                Ok(match self {
                    $(Self::$case => model::$name::$case,)*
                })
            }
        }
    )*};
}

/// Structs whose record has the same name and fields. Those after `;` are not in it, and start with
/// their defaults.
macro_rules! same_fields {
    ($($name:ident { $($field:ident)* $(; $($derived:ident)*)? })*) => {$(
        impl Record<model::$name> for v1::$name {
            fn of(live: &model::$name) -> Self {
                Self { $($field: Record::of(&live.$field),)* }
            }

            fn to_live(self) -> Result<model::$name> {
                Ok(model::$name {
                    $($field: self.$field.to_live()?,)*
                    $($($derived: Default::default(),)*)?
                })
            }
        }
    )*};
}

plain!(bool, u8, u16, u32, f32, String, [f32; 2], [f32; 3], [f32; 4]);

same_cases! {
    Axis { X Y Z }
    UvOrigin { TopLeft BottomLeft }
    Primitive { Triangles Lines Points }
    AlphaMode { Opaque Mask Blend Add }
    Wrap { Repeat Clamp Mirror }
    Channel { Unspecified Red Green Blue Alpha Luminance }
    Coverage { Full CutOut Partial }
    AnimationType { Skeletal Frame Both }
    Property { Translation Rotation Scale }
    Interpolation { Step Linear Nlerp Slerp Cubic }
    Visibility { Inherited HidesBranch HidesItself }
    Projection { Perspective Orthographic }
    LightType { Directional Point Spot }
}

same_fields! {
    Bounds { min max }
    Texture { slot path image scale offset wrap texcoord nearest strength base gain channel; rotation min_filter }
    Optics {
        sheen_color sheen_roughness transmission_factor thickness attenuation_distance attenuation_color
        specular_factor specular_color iridescence iridescence_index iridescence_thickness
    }
    VariantMaterial { variant material }
    Material {
        name diffuse specular ambient emissive transmission opacity stated_alpha_mode alpha_cutoff
        double_sided unlit shininess refractive_index illumination sharpness roughness metallic
        sheen clearcoat clearcoat_roughness anisotropy anisotropy_rotation textures; alpha_mode optics extras
    }
    Traits { coverages is_normal_map }
    Transform { translation rotation scale }
    Influence { joint weight }
    Attachment { name rest influences keeps_size }
    MorphTarget { name object weight }
    Offset { position normal }
    Keys { tracks row_length rows }
    Curves { rate length timetable joints attachments weights sequences; closing }
    Driver { target property curve }
    Curve { interpolation times values }
    Sequence { times weights }
    Camera { name node projection direction up extent aspect z_near z_far extras }
    Light { name node kind direction color intensity range inner_angle outer_angle extras }
}

/// A mesh's smoothing is kept with the model's origin, so the caller converts that. The other fields
/// that the record lacks are in the SCEN and LOOK chunks.
impl Record<model::Mesh> for v1::Mesh {
    fn of(live: &model::Mesh) -> Self {
        Self {
            name: live.name.clone(),
            object: live.object.clone(),
            primitive: Record::of(&live.primitive),
            first: Record::of(&live.first),
            count: Record::of(&live.count),
            material: Record::of(&live.material),
            bounds: Record::of(&live.bounds),
            smoothing: None,
        }
    }

    fn to_live(self) -> Result<model::Mesh> {
        Ok(model::Mesh {
            name: self.name,
            object: self.object,
            primitive: self.primitive.to_live()?,
            first: self.first.to_live()?,
            count: self.count.to_live()?,
            material: self.material.to_live()?,
            bounds: self.bounds.to_live()?,
            hidden: false,
            in_node_space: false,
            extras: None,
            variants: None,
        })
    }
}

/// A slot that MATL lacks is stored in the LOOK chunk, under a number of its own.
impl Record<model::TextureSlot> for v1::TextureSlot {
    fn of(live: &model::TextureSlot) -> Self {
        Self(if *live as u8 <= Self::LAST { *live as u8 } else { 0 })
    }

    fn to_live(self) -> Result<model::TextureSlot> {
        let slot = model::TextureSlot::with_number(self.0.into()).filter(|_| self.0 <= Self::LAST);
        slot.ok_or_else(|| Error::malformed(format!("{} is no valid TextureSlot", self.0)))
    }
}

impl Record<model::Extras> for String {
    fn of(live: &model::Extras) -> Self {
        live.as_str().to_owned()
    }

    fn to_live(self) -> Result<model::Extras> {
        model::Extras::new(&self).map_err(|error| match error.kind() {
            ErrorKind::InvalidArgument => Error::malformed(error.cause()),
            _ => error,
        })
    }
}

impl Record<usize> for u32 {
    fn of(live: &usize) -> Self {
        *live as u32
    }

    fn to_live(self) -> Result<usize> {
        Ok(self as usize)
    }
}

impl Record<Vec3> for [f32; 3] {
    fn of(live: &Vec3) -> Self {
        live.to_array()
    }

    fn to_live(self) -> Result<Vec3> {
        Ok(self.into())
    }
}

impl Record<Vec4> for [f32; 4] {
    fn of(live: &Vec4) -> Self {
        live.to_array()
    }

    fn to_live(self) -> Result<Vec4> {
        Ok(self.into())
    }
}

impl Record<Arc<[f32]>> for Vec<f32> {
    fn of(live: &Arc<[f32]>) -> Self {
        live.to_vec()
    }

    fn to_live(self) -> Result<Arc<[f32]>> {
        memory::require_room(size_of_val(&self[..]))?;
        Ok(self.into())
    }
}

impl Record<[model::Wrap; 2]> for [v1::Wrap; 2] {
    fn of(live: &[model::Wrap; 2]) -> Self {
        live.each_ref().map(Record::of)
    }

    fn to_live(self) -> Result<[model::Wrap; 2]> {
        Ok([self[0].to_live()?, self[1].to_live()?])
    }
}

impl Record<[model::Coverage; 4]> for [v1::Coverage; 4] {
    fn of(live: &[model::Coverage; 4]) -> Self {
        live.each_ref().map(Record::of)
    }

    fn to_live(self) -> Result<[model::Coverage; 4]> {
        let [red, green, blue, alpha] = self.map(Record::to_live);
        Ok([red?, green?, blue?, alpha?])
    }
}

impl<Live, R: Record<Live>> Record<Vec<Live>> for Vec<R> {
    fn of(live: &Vec<Live>) -> Self {
        live.iter().map(R::of).collect()
    }

    fn to_live(self) -> Result<Vec<Live>> {
        let mut items = memory::with_room(self.len())?;
        for record in Temporary::from(self).drain(..) {
            items.push(record.to_live()?);
        }
        Ok(items)
    }
}

impl<Live, R: Record<Live>> Record<Option<Live>> for Option<R> {
    fn of(live: &Option<Live>) -> Self {
        live.as_ref().map(R::of)
    }

    fn to_live(self) -> Result<Option<Live>> {
        self.map(R::to_live).transpose()
    }
}

impl<A, B, RA: Record<A>, RB: Record<B>> Record<(A, B)> for (RA, RB) {
    fn of((first, second): &(A, B)) -> Self {
        (RA::of(first), RB::of(second))
    }

    fn to_live(self) -> Result<(A, B)> {
        Ok((self.0.to_live()?, self.1.to_live()?))
    }
}

impl Record<Trs> for v1::Transform {
    fn of(live: &Trs) -> Self {
        Self::of(&model::Transform::from(*live))
    }

    /// The rotation is checked and not normalised, which would change its last bits.
    fn to_live(self) -> Result<Trs> {
        let rotation = Quat::from_array(self.rotation);
        if !rotation.is_normalized() {
            return Err(Error::malformed("a rotation is no unit quaternion"));
        }
        Ok(Trs { translation: self.translation.into(), rotation, scale: self.scale.into() })
    }
}

impl Record<model::JointKeys> for v1::Track {
    fn of(live: &model::JointKeys) -> Self {
        match live {
            model::JointKeys::Still(transform) => Self::Still(Record::of(transform)),
            model::JointKeys::Moving(column) => Self::Moving { column: Record::of(column) },
        }
    }

    fn to_live(self) -> Result<model::JointKeys> {
        Ok(match self {
            Self::Still(transform) => model::JointKeys::Still(transform.to_live()?),
            Self::Moving { column } => model::JointKeys::Moving(column.to_live()?),
        })
    }
}

impl Record<model::Form> for v1::Form {
    fn of(live: &model::Form) -> Self {
        match *live {
            model::Form::File | model::Form::Basis => Self::File,
            model::Form::Pixels { channels } => Self::Pixels { channels },
            model::Form::Blocks { format, bottom_row_first } => {
                Self::Blocks { gl_format: format.gl_enum(), bottom_row_first }
            }
        }
    }

    fn to_live(self) -> Result<model::Form> {
        Ok(match self {
            Self::File => model::Form::File,
            Self::Pixels { channels } => model::Form::Pixels { channels },
            Self::Blocks { gl_format, bottom_row_first } => {
                let format = BlockFormat::from_gl_enum(gl_format).ok_or_else(|| {
                    Error::malformed(format!("the block format {gl_format:#x} is unknown"))
                })?;
                model::Form::Blocks { format, bottom_row_first }
            }
        })
    }
}

impl Cursor<'_> {
    /// Converts a record that has just been read, so that its fault has a place.
    pub(super) fn live<Live>(&self, record: impl Record<Live>) -> Result<Live> {
        self.placed(record.to_live())
    }

    /// Gives an error about malformed data the chunk and the byte that the cursor is at.
    pub(super) fn placed<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| match error.kind() {
            ErrorKind::Malformed => self.fault(error.cause()),
            _ => error,
        })
    }

    pub(super) fn get_live<R: Wire + Record<Live>, Live>(&mut self) -> Result<Live> {
        let record: R = self.get()?;
        self.live(record)
    }
}
