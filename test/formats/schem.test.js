import { gzipSync } from "node:zlib";
import { readSchem } from "edgeroom/formats";
import { expect, test } from "vitest";
import { cellsOf, dot, nbt, schem, schemTags, vox } from "./files.js";

const states = {
  "minecraft:air": 0,
  "minecraft:cave_air": 1,
  void_air: 2,
  "minecraft:oak_stairs[facing=east]": 3,
  "minecraft:oak_stairs[facing=west]": 4,
  "create:cog": 300,
  "minecraft:never_used": 5,
};
const hut = (version) => schemTags([2, 3, 2], states, [0, 3, 300, 1, 2, 0, 0, 4, 0, 0, 0, 0], version);
const changed = (tags) => schem({ ...hut(2), ...tags });

test.each([
  ["version 1", schem(hut(1))],
  ["version 1 with no Version tag", changed({ Version: undefined })],
  ["version 2", schem(hut(2))],
  ["version 3", schem({ Schematic: nbt.compound(hut(3)) }, "")],
  ["version 3, flat", schem(hut(3))],
  ["bare NBT", nbt.file(hut(2))],
  ["an offset view", Uint8Array.of(7, ...schem(hut(2))).subarray(1)],
  ["an ArrayBuffer", Uint8Array.from(schem(hut(2))).buffer],
  ["megabytes of other tags", schem({ Extra: nbt.list(Array(90).fill(nbt.string("x".repeat(65_535)))), ...hut(2) })],
])("a schematic keeps its own box and loses its air: %s", async (_, bytes) => {
  const model = await readSchem(bytes);
  expect(model).toMatchObject({
    size: [2, 3, 2],
    count: 3,
    materials: [{ name: "oak_stairs" }, { name: "create:cog" }],
  });
  expect(cellsOf(model, "name")).toEqual({ "1,0,0": "oak_stairs", "0,0,1": "create:cog", "1,1,1": "oak_stairs" });
});

test("a side longer than a signed short, with data longer than the reader's window, is read whole", async () => {
  const ids = Array.from({ length: 40_000 * 20 }, (_, i) => (i % 7 === 0 ? 300 : 0));
  const model = await readSchem(schem(schemTags([40_000, 1, 20], states, ids)));
  let misplaced = 0;
  model.forEach((x, _y, z) => {
    misplaced += (z * 40_000 + x) % 7;
  });
  expect([model.size[0], model.count, misplaced]).toEqual([40_000, Math.ceil(ids.length / 7), 0]);
});

test.each([
  ["fluid", "water[level=3] seagrass"],
  ["fluid hazard", "lava"],
  ["hazard", "fire sweet_berry_bush"],
  ["solid", "glass red_stained_glass_pane oak_leaves oak_fence iron_bars oak_door ice"],
  ["", "grass tall_grass poppy wall_torch oak_sapling wheat rail red_carpet oak_wall_sign red_mushroom dead_bush"],
  ["solid opaque", "stone grass_block oak_stairs stone_slab red_mushroom_block crimson_stem sea_lantern bedrock"],
  ["solid opaque", "fire_coral_block light_blue_wool snow_block lava_cauldron mod:strange_thing"],
  ["solid hazard opaque", "magma_block"],
  ["solid opaque", "mushroom_stem stripped_warped_stem powder_snow_cauldron nether_wart_block dried_kelp_block"],
  [
    "solid opaque",
    "muddy_mangrove_roots moss_block resin_block resin_bricks candle_cake end_portal_frame bamboo_mosaic",
  ],
  ["solid opaque", "create:rose_quartz_tiles mod:cherry_blossom_planks mod:glowshroom_stem mod:wheat_bale"],
  ["solid", "chorus_flower chorus_plant big_dripleaf mangrove_roots flowering_azalea bamboo scaffolding"],
  ["", "resin_clump sculk_vein glow_lichen leaf_litter pale_hanging_moss cactus_flower spore_blossom moving_piston"],
  [
    "",
    "attached_melon_stem pumpkin_stem big_dripleaf_stem small_dripleaf cave_vines_plant pitcher_plant hanging_roots",
  ],
  ["", "lily_of_the_valley potted_cactus tripwire_hook dead_fire_coral_wall_fan copper_wall_torch light_blue_carpet"],
  ["", "tallgrass double_plant reeds snow_layer mod:blue_flowers"],
  ["hazard", "powder_snow wither_rose soul_fire"],
])("VX3: blocks that are [%s]: %s", async (flags, blocks) => {
  for (const block of blocks.split(" ")) {
    const [material] = (await readSchem(schem(schemTags([1, 1, 1], { [block]: 0 }, [0])))).materials;
    const set = ["solid", "fluid", "hazard", "opaque"].filter((flag) => material[flag]);
    expect(set.join(" "), block).toBe(flags);
    expect(material.color).toMatch(/^#[0-9a-f]{6}$/);
  }
});

test("a file cut at any byte is refused, gzipped or not", async () => {
  for (const bytes of [schem(hut(3)), nbt.file(hut(3))]) {
    for (let length = 2; length < bytes.length; length++) {
      await expect(readSchem(bytes.subarray(0, length))).rejects.toMatchObject({ code: "truncated_file" });
    }
  }
});

const badChecksum = schem(hut(2));
badChecksum[badChecksum.length - 6] ^= 1;
const nested = Array.from({ length: 600 }).reduce((inner) => nbt.list([inner]), nbt.int(0));
const bomb = Buffer.concat([schem(hut(2)), ...Array(257).fill(gzipSync(Buffer.alloc(2 ** 20)))]);
const side = nbt.short(1000);

test.each([
  ["a .vox", vox([dot(1)]), "unsupported_file", /readVox/],
  ["gzipped text", gzipSync("hello"), "unsupported_file", /not hold NBT/],
  ["MCEdit", schem({ Width: side, Blocks: nbt.bytes([1]) }), "unsupported_file", /MCEdit/],
  ["Litematica", schem({ Version: nbt.int(6), Regions: nbt.compound({}) }, ""), "unsupported_file", /litematic/],
  ["a structure", schem({ blocks: nbt.list([]) }, ""), "unsupported_file", /structure/],
  ["Bedrock", Buffer.from("\x0a\x00\x00\x03\x0e\x00format_version\x01"), "unsupported_file", /Bedrock/],
  ["version 4", schem(hut(4)), "unsupported_file", /version 4/],
  ["no palette", changed({ Palette: undefined }), "unsupported_file", /Palette/],
  ["only air", schem(schemTags([1, 1, 1], states, [0])), "empty_file", /air/],
  ["a wrong checksum", badChecksum, "corrupt_file", /gzip/],
  ["too little data", changed({ Height: nbt.short(4) }), "corrupt_file", /does not fill/],
  ["too much data", changed({ Height: nbt.short(1) }), "corrupt_file", /overruns/],
  ["an id outside the palette", schem(schemTags([1, 1, 1], states, [9])), "corrupt_file", /id 9/],
  ["an id used twice", schem(schemTags([1, 1, 1], { a: 0, b: 0 }, [0])), "corrupt_file", /twice/],
  ["a vast box", changed({ Width: side, Height: side, Length: side }), "too_large", /1000×1000×1000/],
  ["a vast array", changed({ BlockData: nbt.bytes([], 2 ** 30) }), "too_large", /256 MiB/],
  ["deep nesting", changed({ nested }), "too_large", /nested/],
  ["a gzip bomb", bomb, "too_large", /256 MiB/],
])("readSchem names the cause for %s", async (_, bytes, code, message) => {
  const named = { name: "RoomError", code, message: expect.stringMatching(message) };
  await expect(readSchem(bytes)).rejects.toMatchObject(named);
});
