// Reads requests as JSON lines, and answers each from the reference Draco, meshopt or Basis codec.
// Bytes travel as base64. The argument is the folder that holds node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const modules = `${process.argv[2]}/node_modules`;
const require = createRequire(`${modules}/`);
const bytesOf = (text) => new Uint8Array(Buffer.from(text, "base64"));
const textOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength).toString("base64");
const once = (make) => {
  let made;
  return () => (made ??= make());
};

const dracoEncoder = once(() => require("draco3d").createEncoderModule());
const dracoDecoder = once(() => require("draco3d").createDecoderModule());
const meshopt = once(async () => {
  const { MeshoptEncoder, MeshoptDecoder } = await import(`${modules}/meshoptimizer/index.js`);
  await Promise.all([MeshoptEncoder.ready, MeshoptDecoder.ready]);
  return [MeshoptEncoder, MeshoptDecoder];
});
const basis = once(async () => {
  const folder = `${modules}/three/examples/jsm/libs/basis`;
  // The file is a plain script in a package of modules.
  const source = `${readFileSync(`${folder}/basis_transcoder.js`)}; return BASIS;`;
  const start = new Function("require", "__dirname", source)(require, folder);
  const made = await start({ wasmBinary: readFileSync(`${folder}/basis_transcoder.wasm`) });
  made.initializeBasis();
  return made;
});

const DRACO_TYPES = {
  float32: ["Float", Float32Array, "DT_FLOAT32"],
  uint8: ["UInt8", Uint8Array, "DT_UINT8"],
  uint16: ["UInt16", Uint16Array, "DT_UINT16"],
};

async function encodeDraco({ attributes, indices, speed, keepOrder }) {
  const draco = await dracoEncoder();
  const encoder = new draco.Encoder();
  const builder = indices ? new draco.MeshBuilder() : new draco.PointCloudBuilder();
  const geometry = indices ? new draco.Mesh() : new draco.PointCloud();
  if (indices) builder.AddFacesToMesh(geometry, indices.length / 3, new Uint32Array(indices));
  for (const { kind, type, values } of attributes) {
    const [name, Array] = DRACO_TYPES[type];
    const flat = new Array(values.flat());
    builder[`Add${name}Attribute`](geometry, draco[kind], values.length, values[0].length, flat);
    encoder.SetAttributeQuantization(draco[kind], 12);
  }
  encoder.SetSpeedOptions(speed, speed);
  if (keepOrder) encoder.SetEncodingMethod(draco.MESH_SEQUENTIAL_ENCODING);
  const out = new draco.DracoInt8Array();
  const size = indices
    ? encoder.EncodeMeshToDracoBuffer(geometry, out)
    : encoder.EncodePointCloudToDracoBuffer(geometry, false, out);
  return Int8Array.from({ length: size }, (_, at) => out.GetValue(at));
}

async function decodeDraco(packed, { attributes, indices }) {
  const draco = await dracoDecoder();
  const decoder = new draco.Decoder();
  const geometry = indices ? new draco.Mesh() : new draco.PointCloud();
  decoder[indices ? "DecodeArrayToMesh" : "DecodeArrayToPointCloud"](packed, packed.length, geometry);
  const read = (size, fill) => {
    const start = draco._malloc(size);
    fill(size, start);
    return textOf(draco.HEAPU8.slice(start, start + size));
  };
  const values = attributes.map(({ type }, number) => {
    const [, Array, code] = DRACO_TYPES[type];
    const own = decoder.GetAttributeByUniqueId(geometry, number);
    const size = geometry.num_points() * own.num_components() * Array.BYTES_PER_ELEMENT;
    return read(size, (...to) => decoder.GetAttributeDataArrayForAllPoints(geometry, own, draco[code], ...to));
  });
  const corners = indices && read(12 * geometry.num_faces(), (...to) => decoder.GetTrianglesUInt32Array(geometry, ...to));
  return { values, indices: corners };
}

const codecs = {
  // Packs a mesh or a point cloud, and unpacks it again.
  async draco(request) {
    const packed = await encodeDraco(request);
    return { packed: textOf(packed), ...(await decodeDraco(packed, request)) };
  },

  // Packs a view, and unpacks it again. With a filter, `bytes` holds floats.
  async meshopt({ bytes, count, stride, mode, filter, version }) {
    const [encoder, decoder] = await meshopt();
    const names = { OCTAHEDRAL: "Oct", QUATERNION: "Quat", EXPONENTIAL: "Exp", COLOR: "Color" };
    const bits = stride === 4 && filter !== "EXPONENTIAL" ? 8 : 14;
    let source = bytesOf(bytes);
    if (filter) source = encoder[`encodeFilter${names[filter]}`](new Float32Array(source.buffer), count, stride, bits);
    const packed = encoder.encodeGltfBuffer(source, count, stride, mode, version);
    const plain = new Uint8Array(count * stride);
    decoder.decodeGltfBuffer(plain, count, stride, packed, mode, filter);
    return { packed: textOf(packed), plain: textOf(plain) };
  },

  // Each level of a KTX2 file, in the format with this number.
  async basis({ bytes, format }) {
    const file = new (await basis()).KTX2File(bytesOf(bytes));
    file.startTranscoding();
    return Array.from({ length: file.getLevels() }, (_, level) => {
      const out = new Uint8Array(file.getImageTranscodedSizeInBytes(level, 0, 0, format));
      if (!file.transcodeImage(out, level, 0, 0, format, 0, -1, -1)) throw new Error("no such format");
      return textOf(out);
    });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  console.log(JSON.stringify(await codecs[request.codec](request)));
}
