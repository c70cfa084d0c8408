//! Makes textures of images, once for each context however many models use them.

use super::allowance::Allowance;
use super::blocks::BlockRows;
use super::context::{Context, Object};
use super::functions::Kind;
use super::pixels::PixelRows;
use super::state::State;
use super::usage::Usage;
use crate::base::error::Result;
use crate::model::{Content, Image, ImageKey, TextureSlot};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

/// The colours for empty slots: white, a flat normal, and anisotropy at full strength along the
/// tangent.
const STAND_INS: [[u8; 4]; 3] = [[255; 4], [128, 128, 255, 255], [255, 128, 255, 255]];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TextureKey {
    image: ImageKey,
    usage: Usage,
}

/// The textures that the models of one context hold. A texture removes itself when it is dropped.
pub(super) type TextureCache = RefCell<HashMap<TextureKey, Weak<GlTexture>>>;

/// The rows of a texture that have yet to be sent.
enum Rows {
    Blocks(BlockRows),
    Pixels(PixelRows),
}

pub(super) struct GlTexture {
    pub(super) object: Object,
    /// The rows are not in the order that was asked for, since compressed blocks cannot be flipped.
    pub(super) is_upside_down: bool,
    cache: Rc<TextureCache>,
    key: TextureKey,
    unsent: RefCell<Option<Rows>>,
}

impl GlTexture {
    pub(super) fn bytes_left(&self) -> usize {
        match &*self.unsent.borrow() {
            Some(Rows::Blocks(rows)) => rows.bytes_left(),
            Some(Rows::Pixels(rows)) => rows.bytes_left(),
            None => 0,
        }
    }

    pub(super) fn advance(&self, state: &mut State, allowance: &mut Allowance) -> Result<()> {
        if let Some(rows) = &mut *self.unsent.borrow_mut() {
            state.unpack_tightly();
            state.bind_texture(0, 0, self.object.name);
            match rows {
                Rows::Blocks(rows) => rows.advance(state.context, allowance),
                Rows::Pixels(rows) => rows.advance(state.context, allowance)?,
            }
        }
        if self.bytes_left() == 0 {
            self.unsent.take();
        }
        Ok(())
    }
}

impl Drop for GlTexture {
    fn drop(&mut self) {
        self.cache.borrow_mut().remove(&self.key);
    }
}

/// Finds or creates the texture of an image, and unless the upload goes `in_steps`, sends all of
/// it. Returns `None` for an image that is not decoded.
pub(super) fn shared(
    context: &Rc<Context>,
    cache: &Rc<TextureCache>,
    state: &mut State,
    image: &Image,
    usage: Usage,
    in_steps: bool,
) -> Result<Option<Rc<GlTexture>>> {
    let key = TextureKey { image: image.key.clone(), usage };
    let known = cache.borrow().get(&key).and_then(|texture| texture.upgrade());
    let texture = match known {
        Some(texture) => texture,
        None if image.encoded().is_some() => return Ok(None),
        None => {
            let texture = Rc::new(create(context, cache, image, key.clone())?);
            cache.borrow_mut().insert(key, Rc::downgrade(&texture));
            texture
        }
    };
    if !in_steps {
        texture.advance(state, &mut { Allowance::UNLIMITED })?;
    }
    Ok(Some(texture))
}

fn create(
    context: &Rc<Context>,
    cache: &Rc<TextureCache>,
    image: &Image,
    key: TextureKey,
) -> Result<GlTexture> {
    let (can, usage) = (&context.can, key.usage);
    let is_taken = |format| {
        usage.allows(image.size, can)
            && can.blocks.allows_size(format, image.size)
            && can.blocks.is_worth_making(format, usage.srgb)
    };
    // Where a smaller level is damaged, the largest may still give pixels.
    let transcoded = image.transcoded(&is_taken).ok().flatten();
    let stored = transcoded.as_ref().unwrap_or(image);
    let (rows, is_upside_down) = match BlockRows::fit(stored, can, usage) {
        Some(rows) => (Rows::Blocks(rows), stored.is_bottom_row_first() != usage.bottom_row_first),
        None => (Rows::Pixels(PixelRows::fit(&*image.to_pixels()?, can, usage)?), false),
    };
    let object = Object::new(context, Kind::Texture);
    Ok(GlTexture { object, is_upside_down, cache: cache.clone(), key, unsent: Some(rows).into() })
}

/// Which of the context's stand-ins is for the slot with this number.
pub(super) fn stand_in_of(slot: usize) -> usize {
    match TextureSlot::with_number(slot).map(TextureSlot::content) {
        Some(Content::Normals) => 1,
        Some(Content::Directions) => 2,
        _ => 0,
    }
}

pub(super) fn create_stand_ins(state: &mut State) -> Result<()> {
    let context = state.context;
    if context.stand_ins.get()[0] != 0 {
        return Ok(());
    }
    let names = STAND_INS.map(|_| context.api.create(Kind::Texture));
    context.stand_ins.set(names);
    state.unpack_tightly();
    for (name, color) in names.into_iter().zip(STAND_INS) {
        state.bind_texture(0, 0, name);
        let image = Image::from_pixels(1, 1, 4, color.into())?;
        PixelRows::fit(&image, &context.can, Usage::default())?
            .advance(context, &mut { Allowance::UNLIMITED })?;
    }
    Ok(())
}
