
vec3 shadeClassically(vec3 color, vec3 normal, vec3 toEye) {
    float key = max(dot(normal, meshbufLight.xyz), 0.0);
    float light = 0.28 + 0.54 * key + 0.22 * max(dot(normal, toEye), 0.0);
    float exponent = clamp(uShininess, 4.0, 1000.0);
    float glint = pow(max(dot(normal, unitOr(meshbufLight.xyz + toEye, normal)), 0.0), exponent);
    // A wide highlight spreads the same light thinner.
    glint *= key * 0.6 * exponent / (exponent + 40.0);
#ifdef LINEAR
    light *= light;
#endif
    vec4 texel = LOOK_UP(uSpecularMap, uSpecularTransform, uSpecularLookup, uSpecularSet);
    return color * light + uSpecular * mapColor(texel) * glint;
}

vec3 shade(vec3 color, vec3 emitted) {
    vec3 toEye = unitOr(vToEye, vec3(0.0, 0.0, 1.0));
    vec3 normal = surfaceNormal(toEye);
#if defined(DETAILED) && defined(LINEAR)
    if (meshbufMode.w > 0.5) return shadePhysically(color, emitted, normal, toEye);
#elif defined(DETAILED)
    if (meshbufMode.w > 0.5) return toSrgb(shadePhysically(toLinear(color), toLinear(emitted), normal, toEye));
#endif
    return shadeClassically(color, normal, toEye) + emitted;
}

void main() {
    vec4 texel = LOOK_UP(uDiffuseMap, uDiffuseTransform, uDiffuseLookup, uDiffuseSet);
    float alpha = uOpacity * texel.a * vColor.a;
    alpha *= dot(LOOK_UP(uOpacityMap, uOpacityTransform, uOpacityLookup, uOpacitySet), uOpacityChannel);
#ifdef DECODE_VERTEX_COLORS
    vec3 color = uDiffuse * mapColor(texel) * toLinear(vColor.rgb);
#else
    vec3 color = uDiffuse * mapColor(texel) * vColor.rgb;
#endif
    vec3 emitted = uEmissive * mapColor(LOOK_UP(uEmissiveMap, uEmissiveTransform, uEmissiveLookup, uEmissiveSet));
    color = meshbufMode.x > 0.5 ? shade(color, emitted) : color + emitted;
#ifdef LINEAR
    color = mix(color, toSrgb(clamp(color, 0.0, 1.0)), meshbufMode.z);
#endif

    if (alpha < uAlphaCutoff) discard;
    fragment = vec4(color, mix(1.0, alpha, meshbufMode.y));
}
