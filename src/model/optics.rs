//! The values of glTF's material extensions that older formats have no word for.

/// What glTF's extensions for sheen, transmission, volume, specular and iridescence say. Each value
/// multiplies the map of its name. The defaults are those of a material without the extensions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Optics {
    /// The colour of the sheen; black for none.
    pub sheen_color: [f32; 3],
    /// The roughness of the sheen.
    pub sheen_roughness: f32,
    /// The share of the light that passes through the surface.
    pub transmission_factor: f32,
    /// The thickness of the volume below the surface, in the units of its mesh; 0 for a thin wall.
    pub thickness: f32,
    /// How far white light goes in the volume until it has the attenuation colour; 0 for no end.
    pub attenuation_distance: f32,
    /// See `attenuation_distance`.
    pub attenuation_color: [f32; 3],
    /// The strength of the reflection of a material that is no metal.
    pub specular_factor: f32,
    /// The tint of that reflection.
    pub specular_color: [f32; 3],
    /// The strength of the thin film.
    pub iridescence: f32,
    /// The film's index of refraction.
    pub iridescence_index: f32,
    /// The film's thickness in nanometres, where its map is 0 and where it is 1.
    pub iridescence_thickness: [f32; 2],
}

impl Default for Optics {
    fn default() -> Self {
        Self {
            sheen_color: [0.0; 3],
            sheen_roughness: 0.0,
            transmission_factor: 0.0,
            thickness: 0.0,
            attenuation_distance: 0.0,
            attenuation_color: [1.0; 3],
            specular_factor: 1.0,
            specular_color: [1.0; 3],
            iridescence: 0.0,
            iridescence_index: 1.3,
            iridescence_thickness: [100.0, 400.0],
        }
    }
}

impl Optics {
    pub(crate) fn is_finite(&self) -> bool {
        let colors = [self.sheen_color, self.attenuation_color, self.specular_color];
        let factors = [
            self.sheen_roughness,
            self.transmission_factor,
            self.thickness,
            self.attenuation_distance,
            self.specular_factor,
            self.iridescence,
            self.iridescence_index,
        ];
        let mut all =
            colors.as_flattened().iter().chain(&factors).chain(&self.iridescence_thickness);
        all.all(|value| value.is_finite())
    }
}
