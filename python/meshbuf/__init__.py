"""Takes a model file to NumPy arrays, or to a drawn, animated OpenGL frame.

Arrays of a model's or a pose's own data are read-only views, which keep their owner alive.
Matrices are indexed by row and then column, and multiply column vectors.
"""

from ._arrays import from_arrays
from ._descriptions import (
    Animation,
    Attachment,
    Attribute,
    Image,
    Joint,
    Lod,
    Material,
    Mesh,
    MorphTarget,
    Texture,
    Track,
    Transform,
    Variant,
)
from ._gl import Gl, GpuModel, frame_bounds
from ._header import constants as _constants
from ._library import Error, NotFoundError, Status, WarningText
from ._load import Source, load
from ._model import Model
from ._picture import render
from ._pose import Layer, Pose
from ._scene import Camera, Light, Node

__version__ = f"{_constants.VERSION_MAJOR}.{_constants.VERSION_MINOR}.{_constants.VERSION_PATCH}"
__all__ = [
    "Animation",
    "Attachment",
    "Attribute",
    "Camera",
    "Error",
    "Gl",
    "GpuModel",
    "Image",
    "Joint",
    "Layer",
    "Light",
    "Lod",
    "Material",
    "Mesh",
    "Model",
    "MorphTarget",
    "Node",
    "NotFoundError",
    "Pose",
    "Source",
    "Status",
    "Texture",
    "Track",
    "Transform",
    "Variant",
    "WarningText",
    "frame_bounds",
    "from_arrays",
    "load",
    "render",
]
