"""Structs. Generated from meshbuf.h by `make header`; do not edit."""

import ctypes as c


class MeshbufLoadOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("source", c.c_void_p),
        ("root", c.c_char_p),
        ("name", c.c_char_p),
        ("progress", c.c_void_p),
        ("progressUser", c.c_void_p),
        ("textures", c.c_uint32),
        ("upAxis", c.c_uint32),
        ("fileUpAxis", c.c_uint32),
        ("scale", c.c_float),
        ("uvOrigin", c.c_uint32),
        ("indexSize", c.c_uint32),
        ("threads", c.c_uint32),
        ("shortcode", c.c_uint32),
        ("vertexCount", c.c_uint32),
        ("indexCount", c.c_uint32),
        ("maxMemory", c.c_uint64),
        ("maxUnpackedBytes", c.c_uint64),
        ("maxPixels", c.c_uint64),
        ("maxJoints", c.c_uint32),
        ("maxFrames", c.c_uint32),
        ("maxNodeDepth", c.c_uint32),
        ("maxFiles", c.c_uint32),
        ("scene", c.c_char_p),
    )


class MeshbufFile(c.Structure):
    _fields_ = (
        ("path", c.c_char_p),
        ("data", c.c_void_p),
        ("size", c.c_size_t),
    )


class MeshbufFileCallbacks(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("user", c.c_void_p),
        ("read", c.c_void_p),
        ("release", c.c_void_p),
        ("list", c.c_void_p),
        ("close", c.c_void_p),
    )


class MeshbufLod(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("triangleCount", c.c_uint32),
        ("error", c.c_float),
        ("firstGpuIndex", c.c_uint32),
        ("indices", c.c_void_p),
        ("meshStarts", c.c_void_p),
        ("meshErrors", c.c_void_p),
    )


class MeshbufInfo(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("format", c.c_uint32),
        ("vertexCount", c.c_uint32),
        ("indexCount", c.c_uint32),
        ("indexSize", c.c_uint32),
        ("triangleCount", c.c_uint32),
        ("lineCount", c.c_uint32),
        ("pointCount", c.c_uint32),
        ("meshCount", c.c_uint32),
        ("materialCount", c.c_uint32),
        ("imageCount", c.c_uint32),
        ("jointCount", c.c_uint32),
        ("attachmentCount", c.c_uint32),
        ("morphTargetCount", c.c_uint32),
        ("animationCount", c.c_uint32),
        ("metadataCount", c.c_uint32),
        ("warningCount", c.c_uint32),
        ("upAxis", c.c_uint32),
        ("uvOrigin", c.c_uint32),
        ("metersPerUnit", c.c_float),
        ("boundsMin", c.c_float * 3),
        ("boundsMax", c.c_float * 3),
        ("offset", c.c_double * 3),
        ("leftHanded", c.c_uint32),
        ("keepsScene", c.c_uint32),
        ("nodeCount", c.c_uint32),
        ("cameraCount", c.c_uint32),
        ("lightCount", c.c_uint32),
        ("sceneCount", c.c_uint32),
        ("shownMin", c.c_float * 3),
        ("shownMax", c.c_float * 3),
        ("dualQuaternionSkin", c.c_uint32),
        ("colorSpace", c.c_uint32),
        ("vertexColorSpace", c.c_uint32),
        ("variantCount", c.c_uint32),
        ("extras", c.c_char_p),
        ("lodCount", c.c_uint32),
        ("reserved", c.c_uint32),
    )


class MeshbufMetadata(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("reserved", c.c_uint32),
        ("key", c.c_char_p),
        ("value", c.c_char_p),
    )


class MeshbufLayout(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("stride", c.c_uint32),
        ("attributeCount", c.c_uint32),
        ("tangentPack", c.c_uint32),
        ("signPack", c.c_uint32),
        ("scale", c.c_float * 3),
        ("bias", c.c_float * 3),
    )


class MeshbufAttribute(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("id", c.c_uint32),
        ("name", c.c_char_p),
        ("components", c.c_uint32),
        ("componentType", c.c_uint32),
        ("glType", c.c_uint32),
        ("normalized", c.c_uint32),
        ("offset", c.c_uint32),
        ("generated", c.c_uint32),
        ("error", c.c_float),
        ("reserved", c.c_uint32),
    )


class MeshbufMesh(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("primitive", c.c_uint32),
        ("name", c.c_char_p),
        ("object", c.c_char_p),
        ("first", c.c_uint32),
        ("count", c.c_uint32),
        ("elementCount", c.c_uint32),
        ("material", c.c_int32),
        ("boundsMin", c.c_float * 3),
        ("boundsMax", c.c_float * 3),
        ("extras", c.c_char_p),
        ("hidden", c.c_uint32),
        ("inNodeSpace", c.c_uint32),
    )


class MeshbufMaterial(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("alphaMode", c.c_uint32),
        ("name", c.c_char_p),
        ("diffuse", c.c_float * 3),
        ("specular", c.c_float * 3),
        ("ambient", c.c_float * 3),
        ("emissive", c.c_float * 3),
        ("transmission", c.c_float * 3),
        ("opacity", c.c_float),
        ("shininess", c.c_float),
        ("refractiveIndex", c.c_float),
        ("illumination", c.c_int32),
        ("sharpness", c.c_float),
        ("roughness", c.c_float),
        ("metallic", c.c_float),
        ("sheen", c.c_float),
        ("clearcoat", c.c_float),
        ("clearcoatRoughness", c.c_float),
        ("anisotropy", c.c_float),
        ("anisotropyRotation", c.c_float),
        ("textureSlots", c.c_uint32),
        ("alphaCutoff", c.c_float),
        ("flags", c.c_uint32),
        ("extras", c.c_char_p),
        ("sheenColor", c.c_float * 3),
        ("sheenRoughness", c.c_float),
        ("transmissionFactor", c.c_float),
        ("thickness", c.c_float),
        ("attenuationDistance", c.c_float),
        ("attenuationColor", c.c_float * 3),
        ("specularFactor", c.c_float),
        ("specularColor", c.c_float * 3),
        ("iridescence", c.c_float),
        ("iridescenceIndex", c.c_float),
        ("iridescenceThickness", c.c_float * 2),
    )


class MeshbufTexture(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("image", c.c_int32),
        ("path", c.c_char_p),
        ("scale", c.c_float * 2),
        ("offset", c.c_float * 2),
        ("slot", c.c_uint32),
        ("wrap", c.c_uint32 * 2),
        ("channel", c.c_uint32),
        ("strength", c.c_float),
        ("base", c.c_float),
        ("gain", c.c_float),
        ("texcoord", c.c_uint32),
        ("nearest", c.c_uint32),
        ("reserved", c.c_uint32),
        ("material", c.c_uint32),
        ("rotation", c.c_float),
        ("minFilter", c.c_uint32),
        ("colorSpace", c.c_uint32),
    )


class MeshbufImage(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("channels", c.c_uint32),
        ("width", c.c_uint32),
        ("height", c.c_uint32),
        ("data", c.c_void_p),
        ("size", c.c_size_t),
        ("file", c.c_char_p),
        ("blockFormat", c.c_uint32),
        ("levelCount", c.c_uint32),
        ("bottomRowFirst", c.c_uint32),
        ("reserved", c.c_uint32),
        ("colorSpace", c.c_uint32),
        ("reserved2", c.c_uint32),
    )


class MeshbufArray(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("id", c.c_uint32),
        ("data", c.c_void_p),
        ("size", c.c_size_t),
        ("name", c.c_char_p),
        ("componentType", c.c_uint32),
        ("components", c.c_uint32),
        ("stride", c.c_uint32),
        ("reserved", c.c_uint32),
    )


class MeshbufTransform(c.Structure):
    _fields_ = (
        ("translation", c.c_float * 3),
        ("rotation", c.c_float * 4),
        ("scale", c.c_float * 3),
    )


class MeshbufJoint(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("parent", c.c_int32),
        ("name", c.c_char_p),
        ("rest", MeshbufTransform),
        ("inverseBind", c.c_float * 16),
    )


class MeshbufAnimation(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("animationType", c.c_uint32),
        ("seconds", c.c_double),
        ("name", c.c_char_p),
        ("frameCount", c.c_uint32),
        ("fps", c.c_float),
        ("loops", c.c_uint32),
        ("reserved", c.c_uint32),
        ("error", c.c_double),
    )


class MeshbufTrack(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("animation", c.c_uint32),
        ("targetType", c.c_uint32),
        ("target", c.c_uint32),
        ("property", c.c_uint32),
        ("interpolation", c.c_uint32),
        ("times", c.c_void_p),
        ("values", c.c_void_p),
        ("keyCount", c.c_size_t),
        ("floatCount", c.c_size_t),
    )


class MeshbufModelData(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("vertexCount", c.c_uint32),
        ("arrays", c.POINTER(MeshbufArray)),
        ("indices", c.c_void_p),
        ("meshes", c.POINTER(MeshbufMesh)),
        ("materials", c.POINTER(MeshbufMaterial)),
        ("textures", c.POINTER(MeshbufTexture)),
        ("images", c.POINTER(MeshbufImage)),
        ("joints", c.POINTER(MeshbufJoint)),
        ("animations", c.POINTER(MeshbufAnimation)),
        ("tracks", c.POINTER(MeshbufTrack)),
        ("arrayCount", c.c_uint32),
        ("indexCount", c.c_uint32),
        ("indexType", c.c_uint32),
        ("meshCount", c.c_uint32),
        ("materialCount", c.c_uint32),
        ("textureCount", c.c_uint32),
        ("imageCount", c.c_uint32),
        ("jointCount", c.c_uint32),
        ("animationCount", c.c_uint32),
        ("trackCount", c.c_uint32),
        ("colorSpace", c.c_uint32),
        ("reserved", c.c_uint32),
    )


class MeshbufVertexField(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("id", c.c_uint32),
        ("componentType", c.c_uint32),
        ("components", c.c_uint32),
        ("offset", c.c_size_t),
        ("fallback", c.c_void_p),
    )


class MeshbufSaveOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("warning", c.c_void_p),
        ("warningUser", c.c_void_p),
        ("warningWithKind", c.c_void_p),
    )


class MeshbufAttachment(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("joint", c.c_int32),
        ("name", c.c_char_p),
        ("rest", MeshbufTransform),
    )


class MeshbufMorphTarget(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("weight", c.c_float),
        ("name", c.c_char_p),
        ("object", c.c_char_p),
    )


class MeshbufNamePair(c.Structure):
    _fields_ = (
        ("theirs", c.c_char_p),
        ("ours", c.c_char_p),
    )


class MeshbufJoinOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("clips", c.POINTER(MeshbufNamePair)),
        ("joints", c.POINTER(MeshbufNamePair)),
        ("clipCount", c.c_uint32),
        ("jointCount", c.c_uint32),
    )


class MeshbufLayer(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("animation", c.c_int32),
        ("playback", c.c_uint32),
        ("seconds", c.c_double),
        ("mask", c.c_uint32),
        ("weight", c.c_float),
        ("jointWeights", c.c_void_p),
        ("jointWeightCount", c.c_size_t),
    )


class MeshbufSkinTargets(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("vertexCapacity", c.c_uint32),
        ("positions", c.c_void_p),
        ("positionStride", c.c_size_t),
        ("normals", c.c_void_p),
        ("normalStride", c.c_size_t),
        ("tangents", c.c_void_p),
        ("tangentStride", c.c_size_t),
    )


class MeshbufNode(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("parent", c.c_int32),
        ("name", c.c_char_p),
        ("extras", c.c_char_p),
        ("meshes", c.c_void_p),
        ("meshCount", c.c_uint32),
        ("descendantCount", c.c_uint32),
        ("hidden", c.c_uint32),
        ("camera", c.c_int32),
        ("light", c.c_int32),
        ("joint", c.c_int32),
        ("local", MeshbufTransform),
        ("world", c.c_float * 16),
    )


class MeshbufCamera(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("node", c.c_int32),
        ("name", c.c_char_p),
        ("extras", c.c_char_p),
        ("projection", c.c_uint32),
        ("direction", c.c_float * 3),
        ("up", c.c_float * 3),
        ("yFov", c.c_float),
        ("height", c.c_float),
        ("aspect", c.c_float),
        ("zNear", c.c_float),
        ("zFar", c.c_float),
    )


class MeshbufLight(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("node", c.c_int32),
        ("name", c.c_char_p),
        ("extras", c.c_char_p),
        ("lightType", c.c_uint32),
        ("direction", c.c_float * 3),
        ("color", c.c_float * 3),
        ("intensity", c.c_float),
        ("range", c.c_float),
        ("innerAngle", c.c_float),
        ("outerAngle", c.c_float),
        ("reserved", c.c_uint32),
    )


class MeshbufGlOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("maxTextureSize", c.c_uint32),
    )


class MeshbufUploadOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("locations", c.c_void_p),
        ("locationCount", c.c_uint32),
        ("skinning", c.c_uint32),
        ("anisotropy", c.c_uint32),
        ("reserved", c.c_uint32),
    )


class MeshbufGpuInfo(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("vertexBuffer", c.c_uint32),
        ("indexBuffer", c.c_uint32),
        ("vertexArray", c.c_uint32),
        ("indexType", c.c_uint32),
        ("vertexCount", c.c_uint32),
        ("rangeCount", c.c_uint32),
        ("srgbTextures", c.c_uint32),
        ("skinning", c.c_uint32),
    )


class MeshbufDrawRange(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("mesh", c.c_uint32),
        ("primitive", c.c_uint32),
        ("first", c.c_uint32),
        ("count", c.c_uint32),
        ("baseVertex", c.c_uint32),
    )


class MeshbufDrawOptions(c.Structure):
    _fields_ = (
        ("structSize", c.c_uint32),
        ("flags", c.c_uint32),
        ("viewProjection", c.c_void_p),
        ("model", c.c_void_p),
        ("pose", c.c_void_p),
        ("instances", c.c_void_p),
        ("instanceCount", c.c_size_t),
        ("program", c.c_uint32),
        ("firstTextureUnit", c.c_uint32),
        ("meshes", c.c_void_p),
        ("meshCount", c.c_size_t),
        ("poses", c.c_void_p),
        ("beforeMesh", c.c_void_p),
        ("beforeMeshUser", c.c_void_p),
        ("lod", c.c_uint32),
        ("lodPixels", c.c_float),
    )
