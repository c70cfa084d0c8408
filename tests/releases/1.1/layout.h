/* This release's constants and 64-bit layouts. A wrong one does not compile. */
#define CONSTANT(name, value) extern char unchanged[MESHBUF_##name == (value) ? 1 : -1];
#define FIELD(name, offset, size) \
    extern char unchanged[offsetof(STRUCT, name) == (offset) && \
                          sizeof ((STRUCT *)0)->name == (size) ? 1 : -1];
#define SIZE(relation, size) extern char unchanged[sizeof(STRUCT) relation (size) ? 1 : -1];

CONSTANT(FORMAT_OBJ2BUF, 1) CONSTANT(FORMAT_OBJ, 2) CONSTANT(FORMAT_IQM, 3) CONSTANT(FORMAT_MM3D, 4)
CONSTANT(FORMAT_MBUF, 5) CONSTANT(FORMAT_GLTF, 6) CONSTANT(FORMAT_FBX, 7) CONSTANT(FORMAT_ARRAYS, 8)
CONSTANT(WARNING_MISSING_TEXTURE, 1) CONSTANT(WARNING_BROKEN_TEXTURE, 2)
CONSTANT(WARNING_MISSING_MATERIAL, 3) CONSTANT(WARNING_MOVED_FILE, 4) CONSTANT(WARNING_REPAIRED, 5)
CONSTANT(WARNING_SKIPPED_GEOMETRY, 6) CONSTANT(WARNING_SKIPPED_ANIMATION, 7)
CONSTANT(WARNING_SKIPPED_MATERIAL, 8) CONSTANT(WARNING_UNKNOWN_FEATURE, 9)
CONSTANT(WARNING_APPROXIMATED, 10) CONSTANT(WARNING_CONVENTION, 11)
CONSTANT(WARNING_UNMET_OPTION, 12) CONSTANT(WARNING_EMPTY, 13) CONSTANT(WARNING_SKIPPED_SCENE, 14)
CONSTANT(AXIS_X, 1) CONSTANT(AXIS_Y, 2) CONSTANT(AXIS_Z, 3) CONSTANT(UV_TOP_LEFT, 1)
CONSTANT(UV_BOTTOM_LEFT, 2) CONSTANT(SLOT_DIFFUSE, 0) CONSTANT(SLOT_SPECULAR, 1)
CONSTANT(SLOT_NORMAL, 2) CONSTANT(SLOT_BUMP, 3) CONSTANT(SLOT_OPACITY, 4) CONSTANT(SLOT_EMISSIVE, 5)
CONSTANT(SLOT_AMBIENT, 6) CONSTANT(SLOT_ROUGHNESS, 7) CONSTANT(SLOT_METALLIC, 8)
CONSTANT(SLOT_SHININESS, 9) CONSTANT(SLOT_SHEEN, 10) CONSTANT(SLOT_DISPLACEMENT, 11)
CONSTANT(SLOT_DECAL, 12) CONSTANT(SLOT_REFLECTION, 13) CONSTANT(SLOT_OCCLUSION, 14)
CONSTANT(CHANNEL_UNSPECIFIED, 0) CONSTANT(CHANNEL_RED, 1) CONSTANT(CHANNEL_GREEN, 2)
CONSTANT(CHANNEL_BLUE, 3) CONSTANT(CHANNEL_ALPHA, 4) CONSTANT(CHANNEL_LUMINANCE, 5)
CONSTANT(WRAP_REPEAT, 0) CONSTANT(WRAP_CLAMP, 1) CONSTANT(WRAP_MIRROR, 2) CONSTANT(ALPHA_OPAQUE, 0)
CONSTANT(ALPHA_MASK, 1) CONSTANT(ALPHA_BLEND, 2) CONSTANT(ALPHA_ADD, 3) CONSTANT(POINTS, 0)
CONSTANT(LINES, 1) CONSTANT(TRIANGLES, 4) CONSTANT(META_MAGIC_TEST, 0) CONSTANT(META_SHORTCODE, 2)
CONSTANT(META_VBUF_OFFSET, 6) CONSTANT(META_VBUF_BYTES, 10) CONSTANT(META_IBUF_OFFSET, 14)
CONSTANT(META_IBUF_BYTES, 18) CONSTANT(META_NUM_INDICES, 22) CONSTANT(META_MESH_SCALE, 26)
CONSTANT(META_MESH_BIAS, 38) CONSTANT(META_PACK_TANS, 50) CONSTANT(META_PACK_SIGN, 51)
CONSTANT(META_VERT_STRIDE, 52) CONSTANT(META_NUM_ATTRIBS, 53) CONSTANT(META_ATTR_OFFSET, 54)
CONSTANT(META_MAGIC, 48551) CONSTANT(META_CIGAM, 42941) CONSTANT(ATTR_INDEX, 0)
CONSTANT(ATTR_COMPONENTS, 1) CONSTANT(ATTR_DATA_TYPE, 2) CONSTANT(ATTR_OFFSET, 3)
CONSTANT(ATTR_ENTRY_SIZE, 4) CONSTANT(VERT_POSN_ID, 0) CONSTANT(VERT_TEX0_ID, 1)
CONSTANT(VERT_NORM_ID, 2) CONSTANT(VERT_TANS_ID, 3) CONSTANT(VERT_BTAN_ID, 4)
CONSTANT(VERT_COLOR_ID, 5) CONSTANT(VERT_JOINTS_ID, 6) CONSTANT(VERT_WEIGHTS_ID, 7)
CONSTANT(VERT_TEX1_ID, 8) CONSTANT(VERT_CUSTOM_ID, 9) CONSTANT(TYPE_INT8, 1) CONSTANT(TYPE_UINT8, 2)
CONSTANT(TYPE_INT16, 3) CONSTANT(TYPE_UINT16, 4) CONSTANT(TYPE_INT32, 5) CONSTANT(TYPE_UINT32, 6)
CONSTANT(TYPE_FLOAT16, 7) CONSTANT(TYPE_FLOAT32, 8) CONSTANT(TYPE_FLOAT64, 9)
CONSTANT(TYPE_NORMALIZED, 128) CONSTANT(PACK_NONE, 0) CONSTANT(PACK_POSN_W, 1)
CONSTANT(PACK_TEX0_Z, 2) CONSTANT(PACK_NORM_Z, 3) CONSTANT(PACK_NORM_W, 4) CONSTANT(PACK_TANS_Z, 5)
CONSTANT(PACK_TANS_W, 6) CONSTANT(LOAD_GENERATE_NORMALS, 1) CONSTANT(LOAD_GENERATE_TANGENTS, 2)
CONSTANT(LOAD_RECENTER, 4) CONSTANT(LOAD_ALLOW_OUTSIDE_ROOT, 8) CONSTANT(LOAD_METERS, 16)
CONSTANT(LOAD_LEFT_HANDED, 32) CONSTANT(LOAD_KEEP_SCENE, 64) CONSTANT(LOAD_KEEP_ATTRIBUTES, 128)
CONSTANT(TEXTURES_DECODE, 0) CONSTANT(TEXTURES_ENCODED, 1) CONSTANT(TEXTURES_SKIP, 2)
CONSTANT(LAYOUT_OCTAHEDRAL, 1) CONSTANT(LAYOUT_LEGACY_SIGNED, 2) CONSTANT(LAYOUT_SIGN_UNKNOWN, 4)
CONSTANT(MATERIAL_DOUBLE_SIDED, 1) CONSTANT(MATERIAL_UNLIT, 2) CONSTANT(PROJECTION_PERSPECTIVE, 0)
CONSTANT(PROJECTION_ORTHOGRAPHIC, 1) CONSTANT(LIGHT_DIRECTIONAL, 0) CONSTANT(LIGHT_POINT, 1)
CONSTANT(LIGHT_SPOT, 2) CONSTANT(MIPS_NONE, 0) CONSTANT(MIPS_DATA, 1) CONSTANT(MIPS_COLOR, 2)
CONSTANT(MIPS_NORMALS, 3) CONSTANT(SAVE_TEXTURES_OUTSIDE, 1) CONSTANT(ANIM_SKELETAL, 1)
CONSTANT(ANIM_FRAME, 2) CONSTANT(ANIM_BOTH, 3) CONSTANT(PLAY_AS_FILE, 0) CONSTANT(PLAY_LOOP, 1)
CONSTANT(PLAY_CLAMP, 2) CONSTANT(JOIN_RETARGET, 1) CONSTANT(TARGET_JOINT, 0)
CONSTANT(TARGET_ATTACHMENT, 1) CONSTANT(TARGET_MORPH_TARGET, 2) CONSTANT(PROPERTY_TRANSLATION, 0)
CONSTANT(PROPERTY_ROTATION, 1) CONSTANT(PROPERTY_SCALE, 2) CONSTANT(PROPERTY_WEIGHT, 3)
CONSTANT(INTERPOLATION_LINEAR, 0) CONSTANT(INTERPOLATION_STEP, 1) CONSTANT(INTERPOLATION_SLERP, 2)
CONSTANT(INTERPOLATION_NLERP, 3) CONSTANT(INTERPOLATION_CUBIC, 4) CONSTANT(LAYER_COVERS, 1)
CONSTANT(LAYER_ADDS, 2) CONSTANT(LAYER_ADDS_FROM_REST, 4) CONSTANT(BOUNDS_EXACT, 0)
CONSTANT(BOUNDS_LOOSE, 1) CONSTANT(BOUNDS_SHOWN, 256) CONSTANT(TRAVEL_X, 1) CONSTANT(TRAVEL_Y, 2)
CONSTANT(TRAVEL_Z, 4) CONSTANT(TRAVEL_TURN, 8) CONSTANT(UPLOAD_SRGB, 1)
CONSTANT(UPLOAD_SKIP_TEXTURES, 2) CONSTANT(SKINNING_UNIFORMS, 1) CONSTANT(SKINNING_TEXTURE, 2)
CONSTANT(SKINNING_CPU, 3) CONSTANT(DRAW_SKIP_OPAQUE, 1) CONSTANT(DRAW_SKIP_BLENDED, 2)
CONSTANT(DRAW_KEEP_RASTER_STATE, 4) CONSTANT(DRAW_SKIP_RESTORE, 8) CONSTANT(DRAW_UNLIT, 16)
CONSTANT(DRAW_SRGB_FRAMEBUFFER, 32) CONSTANT(DRAW_SAME_PROGRAM, 64) CONSTANT(DRAW_FRUSTUM_CULL, 128)
CONSTANT(OK, 0) CONSTANT(ERROR_INVALID_ARGUMENT, 1) CONSTANT(ERROR_NOT_FOUND, 2)
CONSTANT(ERROR_IO, 3) CONSTANT(ERROR_UNKNOWN_FORMAT, 4) CONSTANT(ERROR_MALFORMED, 5)
CONSTANT(ERROR_UNSUPPORTED, 6) CONSTANT(ERROR_TOO_LARGE, 7) CONSTANT(ERROR_OUT_OF_MEMORY, 8)
CONSTANT(ERROR_CANCELLED, 9) CONSTANT(ERROR_NO_CONTEXT, 10) CONSTANT(ERROR_GL, 11)
CONSTANT(ERROR_INTERNAL, 12)

#define STRUCT MeshbufLoadOptions
SIZE(>=, 136) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(source, 8, 8) FIELD(root, 16, 8)
FIELD(name, 24, 8) FIELD(progress, 32, 8) FIELD(progressUser, 40, 8) FIELD(textures, 48, 4)
FIELD(upAxis, 52, 4) FIELD(fileUpAxis, 56, 4) FIELD(scale, 60, 4) FIELD(uvOrigin, 64, 4)
FIELD(indexSize, 68, 4) FIELD(threads, 72, 4) FIELD(shortcode, 76, 4) FIELD(vertexCount, 80, 4)
FIELD(indexCount, 84, 4) FIELD(maxMemory, 88, 8) FIELD(maxUnpackedBytes, 96, 8)
FIELD(maxPixels, 104, 8) FIELD(maxJoints, 112, 4) FIELD(maxFrames, 116, 4)
FIELD(maxNodeDepth, 120, 4) FIELD(maxFiles, 124, 4) FIELD(scene, 128, 8)
#undef STRUCT

#define STRUCT MeshbufFile
SIZE(==, 24) FIELD(path, 0, 8) FIELD(data, 8, 8) FIELD(size, 16, 8)
#undef STRUCT

#define STRUCT MeshbufFileCallbacks
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(user, 8, 8) FIELD(read, 16, 8)
FIELD(release, 24, 8) FIELD(list, 32, 8) FIELD(close, 40, 8)
#undef STRUCT

#define STRUCT MeshbufInfo
SIZE(>=, 192) FIELD(structSize, 0, 4) FIELD(format, 4, 4) FIELD(vertexCount, 8, 4)
FIELD(indexCount, 12, 4) FIELD(indexSize, 16, 4) FIELD(triangleCount, 20, 4) FIELD(lineCount, 24, 4)
FIELD(pointCount, 28, 4) FIELD(meshCount, 32, 4) FIELD(materialCount, 36, 4)
FIELD(imageCount, 40, 4) FIELD(jointCount, 44, 4) FIELD(attachmentCount, 48, 4)
FIELD(morphTargetCount, 52, 4) FIELD(animationCount, 56, 4) FIELD(metadataCount, 60, 4)
FIELD(warningCount, 64, 4) FIELD(upAxis, 68, 4) FIELD(uvOrigin, 72, 4) FIELD(metersPerUnit, 76, 4)
FIELD(boundsMin, 80, 12) FIELD(boundsMax, 92, 12) FIELD(offset, 104, 24) FIELD(leftHanded, 128, 4)
FIELD(keepsScene, 132, 4) FIELD(nodeCount, 136, 4) FIELD(cameraCount, 140, 4)
FIELD(lightCount, 144, 4) FIELD(sceneCount, 148, 4) FIELD(shownMin, 152, 12)
FIELD(shownMax, 164, 12) FIELD(dualQuaternionSkin, 176, 4) FIELD(reserved, 180, 4)
FIELD(extras, 184, 8)
#undef STRUCT

#define STRUCT MeshbufMetadata
SIZE(>=, 24) FIELD(structSize, 0, 4) FIELD(reserved, 4, 4) FIELD(key, 8, 8) FIELD(value, 16, 8)
#undef STRUCT

#define STRUCT MeshbufLayout
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(stride, 8, 4)
FIELD(attributeCount, 12, 4) FIELD(tangentPack, 16, 4) FIELD(signPack, 20, 4) FIELD(scale, 24, 12)
FIELD(bias, 36, 12)
#undef STRUCT

#define STRUCT MeshbufAttribute
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(id, 4, 4) FIELD(name, 8, 8) FIELD(components, 16, 4)
FIELD(componentType, 20, 4) FIELD(glType, 24, 4) FIELD(normalized, 28, 4) FIELD(offset, 32, 4)
FIELD(generated, 36, 4) FIELD(error, 40, 4) FIELD(reserved, 44, 4)
#undef STRUCT

#define STRUCT MeshbufMesh
SIZE(>=, 80) FIELD(structSize, 0, 4) FIELD(primitive, 4, 4) FIELD(name, 8, 8) FIELD(object, 16, 8)
FIELD(first, 24, 4) FIELD(count, 28, 4) FIELD(elementCount, 32, 4) FIELD(material, 36, 4)
FIELD(boundsMin, 40, 12) FIELD(boundsMax, 52, 12) FIELD(extras, 64, 8) FIELD(hidden, 72, 4)
FIELD(inNodeSpace, 76, 4)
#undef STRUCT

#define STRUCT MeshbufMaterial
SIZE(>=, 144) FIELD(structSize, 0, 4) FIELD(alphaMode, 4, 4) FIELD(name, 8, 8)
FIELD(diffuse, 16, 12) FIELD(specular, 28, 12) FIELD(ambient, 40, 12) FIELD(emissive, 52, 12)
FIELD(transmission, 64, 12) FIELD(opacity, 76, 4) FIELD(shininess, 80, 4)
FIELD(refractiveIndex, 84, 4) FIELD(illumination, 88, 4) FIELD(sharpness, 92, 4)
FIELD(roughness, 96, 4) FIELD(metallic, 100, 4) FIELD(sheen, 104, 4) FIELD(clearcoat, 108, 4)
FIELD(clearcoatRoughness, 112, 4) FIELD(anisotropy, 116, 4) FIELD(anisotropyRotation, 120, 4)
FIELD(textureSlots, 124, 4) FIELD(alphaCutoff, 128, 4) FIELD(flags, 132, 4) FIELD(extras, 136, 8)
#undef STRUCT

#define STRUCT MeshbufTexture
SIZE(>=, 80) FIELD(structSize, 0, 4) FIELD(image, 4, 4) FIELD(path, 8, 8) FIELD(scale, 16, 8)
FIELD(offset, 24, 8) FIELD(slot, 32, 4) FIELD(wrap, 36, 8) FIELD(channel, 44, 4)
FIELD(strength, 48, 4) FIELD(base, 52, 4) FIELD(gain, 56, 4) FIELD(texcoord, 60, 4)
FIELD(nearest, 64, 4) FIELD(reserved, 68, 4) FIELD(material, 72, 4) FIELD(reserved2, 76, 4)
#undef STRUCT

#define STRUCT MeshbufImage
SIZE(>=, 56) FIELD(structSize, 0, 4) FIELD(channels, 4, 4) FIELD(width, 8, 4) FIELD(height, 12, 4)
FIELD(data, 16, 8) FIELD(size, 24, 8) FIELD(file, 32, 8) FIELD(blockFormat, 40, 4)
FIELD(levelCount, 44, 4) FIELD(bottomRowFirst, 48, 4) FIELD(reserved, 52, 4)
#undef STRUCT

#define STRUCT MeshbufArray
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(id, 4, 4) FIELD(data, 8, 8) FIELD(size, 16, 8)
FIELD(name, 24, 8) FIELD(componentType, 32, 4) FIELD(components, 36, 4) FIELD(stride, 40, 4)
FIELD(reserved, 44, 4)
#undef STRUCT

#define STRUCT MeshbufTransform
SIZE(==, 40) FIELD(translation, 0, 12) FIELD(rotation, 12, 16) FIELD(scale, 28, 12)
#undef STRUCT

#define STRUCT MeshbufJoint
SIZE(>=, 120) FIELD(structSize, 0, 4) FIELD(parent, 4, 4) FIELD(name, 8, 8) FIELD(rest, 16, 40)
FIELD(inverseBind, 56, 64)
#undef STRUCT

#define STRUCT MeshbufAnimation
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(animationType, 4, 4) FIELD(seconds, 8, 8)
FIELD(name, 16, 8) FIELD(frameCount, 24, 4) FIELD(fps, 28, 4) FIELD(loops, 32, 4)
FIELD(reserved, 36, 4) FIELD(error, 40, 8)
#undef STRUCT

#define STRUCT MeshbufTrack
SIZE(>=, 56) FIELD(structSize, 0, 4) FIELD(animation, 4, 4) FIELD(targetType, 8, 4)
FIELD(target, 12, 4) FIELD(property, 16, 4) FIELD(interpolation, 20, 4) FIELD(times, 24, 8)
FIELD(values, 32, 8) FIELD(keyCount, 40, 8) FIELD(floatCount, 48, 8)
#undef STRUCT

#define STRUCT MeshbufModelData
SIZE(>=, 120) FIELD(structSize, 0, 4) FIELD(vertexCount, 4, 4) FIELD(arrays, 8, 8)
FIELD(indices, 16, 8) FIELD(meshes, 24, 8) FIELD(materials, 32, 8) FIELD(textures, 40, 8)
FIELD(images, 48, 8) FIELD(joints, 56, 8) FIELD(animations, 64, 8) FIELD(tracks, 72, 8)
FIELD(arrayCount, 80, 4) FIELD(indexCount, 84, 4) FIELD(indexType, 88, 4) FIELD(meshCount, 92, 4)
FIELD(materialCount, 96, 4) FIELD(textureCount, 100, 4) FIELD(imageCount, 104, 4)
FIELD(jointCount, 108, 4) FIELD(animationCount, 112, 4) FIELD(trackCount, 116, 4)
#undef STRUCT

#define STRUCT MeshbufVertexField
SIZE(>=, 32) FIELD(structSize, 0, 4) FIELD(id, 4, 4) FIELD(componentType, 8, 4)
FIELD(components, 12, 4) FIELD(offset, 16, 8) FIELD(fallback, 24, 8)
#undef STRUCT

#define STRUCT MeshbufSaveOptions
SIZE(>=, 32) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(warning, 8, 8)
FIELD(warningUser, 16, 8) FIELD(warningWithKind, 24, 8)
#undef STRUCT

#define STRUCT MeshbufAttachment
SIZE(>=, 56) FIELD(structSize, 0, 4) FIELD(joint, 4, 4) FIELD(name, 8, 8) FIELD(rest, 16, 40)
#undef STRUCT

#define STRUCT MeshbufMorphTarget
SIZE(>=, 24) FIELD(structSize, 0, 4) FIELD(weight, 4, 4) FIELD(name, 8, 8) FIELD(object, 16, 8)
#undef STRUCT

#define STRUCT MeshbufJoinOptions
SIZE(>=, 32) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(clips, 8, 8) FIELD(joints, 16, 8)
FIELD(clipCount, 24, 4) FIELD(jointCount, 28, 4)
#undef STRUCT

#define STRUCT MeshbufLayer
SIZE(>=, 48) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(animation, 8, 4)
FIELD(playback, 12, 4) FIELD(seconds, 16, 8) FIELD(mask, 24, 4) FIELD(weight, 28, 4)
FIELD(jointWeights, 32, 8) FIELD(jointWeightCount, 40, 8)
#undef STRUCT

#define STRUCT MeshbufSkinTargets
SIZE(>=, 56) FIELD(structSize, 0, 4) FIELD(vertexCapacity, 4, 4) FIELD(positions, 8, 8)
FIELD(positionStride, 16, 8) FIELD(normals, 24, 8) FIELD(normalStride, 32, 8) FIELD(tangents, 40, 8)
FIELD(tangentStride, 48, 8)
#undef STRUCT

#define STRUCT MeshbufNode
SIZE(>=, 160) FIELD(structSize, 0, 4) FIELD(parent, 4, 4) FIELD(name, 8, 8) FIELD(extras, 16, 8)
FIELD(meshes, 24, 8) FIELD(meshCount, 32, 4) FIELD(descendantCount, 36, 4) FIELD(hidden, 40, 4)
FIELD(camera, 44, 4) FIELD(light, 48, 4) FIELD(joint, 52, 4) FIELD(local, 56, 40)
FIELD(world, 96, 64)
#undef STRUCT

#define STRUCT MeshbufCamera
SIZE(>=, 72) FIELD(structSize, 0, 4) FIELD(node, 4, 4) FIELD(name, 8, 8) FIELD(extras, 16, 8)
FIELD(projection, 24, 4) FIELD(direction, 28, 12) FIELD(up, 40, 12) FIELD(height, 52, 4)
FIELD(aspect, 56, 4) FIELD(zNear, 60, 4) FIELD(zFar, 64, 4) FIELD(reserved, 68, 4)
#undef STRUCT

#define STRUCT MeshbufLight
SIZE(>=, 72) FIELD(structSize, 0, 4) FIELD(node, 4, 4) FIELD(name, 8, 8) FIELD(extras, 16, 8)
FIELD(lightType, 24, 4) FIELD(direction, 28, 12) FIELD(color, 40, 12) FIELD(intensity, 52, 4)
FIELD(range, 56, 4) FIELD(innerAngle, 60, 4) FIELD(outerAngle, 64, 4) FIELD(reserved, 68, 4)
#undef STRUCT

#define STRUCT MeshbufGlOptions
SIZE(>=, 8) FIELD(structSize, 0, 4) FIELD(maxTextureSize, 4, 4)
#undef STRUCT

#define STRUCT MeshbufUploadOptions
SIZE(>=, 24) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(locations, 8, 8)
FIELD(locationCount, 16, 4) FIELD(skinning, 20, 4)
#undef STRUCT

#define STRUCT MeshbufGpuInfo
SIZE(>=, 36) FIELD(structSize, 0, 4) FIELD(vertexBuffer, 4, 4) FIELD(indexBuffer, 8, 4)
FIELD(vertexArray, 12, 4) FIELD(indexType, 16, 4) FIELD(vertexCount, 20, 4) FIELD(rangeCount, 24, 4)
FIELD(srgbTextures, 28, 4) FIELD(skinning, 32, 4)
#undef STRUCT

#define STRUCT MeshbufDrawRange
SIZE(>=, 24) FIELD(structSize, 0, 4) FIELD(mesh, 4, 4) FIELD(primitive, 8, 4) FIELD(first, 12, 4)
FIELD(count, 16, 4) FIELD(baseVertex, 20, 4)
#undef STRUCT

#define STRUCT MeshbufDrawOptions
SIZE(>=, 80) FIELD(structSize, 0, 4) FIELD(flags, 4, 4) FIELD(viewProjection, 8, 8)
FIELD(model, 16, 8) FIELD(pose, 24, 8) FIELD(instances, 32, 8) FIELD(instanceCount, 40, 8)
FIELD(program, 48, 4) FIELD(firstTextureUnit, 52, 4) FIELD(meshes, 56, 8) FIELD(meshCount, 64, 8)
FIELD(poses, 72, 8)
#undef STRUCT

#undef SIZE
