import type { Material } from "../voxel/types.ts";

/** A pattern for whole words of a block's name, with what has to follow them. */
function words(alternatives: string, end = "(?:_|$)"): RegExp {
  return new RegExp(`(?:^|_)(?:${alternatives.trim().split(/\s+/).join("|")})${end}`);
}

const AIR = /^(cave_|void_)?air$/;
const FLUID = /^((flowing_)?(water|lava)|bubble_column|kelp(_plant)?|(tall_)?seagrass)$/;
const HAZARD = /^((flowing_)?lava|(soul_)?(camp)?fire|magma_block|cactus|sweet_berry_bush|wither_rose|powder_snow)$/;

/** Whole cubes whose names hold a word of the see-through list below. */
const CUBE = words(`block$ sea_lantern jack_o_lantern muddy_mangrove_roots packed_ice blue_ice`);

/**
 * What a body passes through: plants, lights, wiring and what lies flat on a wall or a floor. Only the end of a name
 * counts, since that says what a block is: `powder_snow_cauldron` is a cauldron, and `rose_quartz_bricks` are bricks.
 */
const PASSABLE = words(
  `grass fern bush sapling propagule (?<!chorus_)flowers? wildflowers tulip orchid allium bluet daisy
  dandelion poppy cornflower lily lily_pad lily_of_the_valley lilac peony rose sunflower torchflower eyeblossom blossom
  petals pitcher_plant mushroom fungus (crimson|warped|hanging)_roots sprouts vines?(_plant)? lichen hanging_moss
  leaf_litter small_dripleaf wheat carrots potatoes beetroots crop (melon|pumpkin|dripleaf)_stem cocoa nether_wart
  sugar_cane coral coral_(wall_)?fan pickle frogspawn resin_clump sculk_vein flower_pot potted_.* torch candle
  ^(soul_)?fire ^light rail lever button pressure_plate wire tripwire(_hook)? repeater comparator sign banner carpet
  ^snow powder_snow ladder cobweb portal gateway structure_void moving_piston
  tallgrass deadbush waterlily double_plant reeds web snow_layer`,
  "$",
);

/** Solid, but glassy or far from filling its cell. */
const SEE_THROUGH = words(`glass ice leaves barrier fence bars grate chain door trapdoor lantern rod scaffolding spawner
  beacon ^bamboo$ bed head skull campfire bell brewing_stand cluster bud pointed conduit roots azalea$ chorus dripleaf`);

/** The first match wins, so dyes and kinds of wood come before the things made of them. */
const COLORS: readonly [RegExp, string][] = Object.entries({
  "water bubble_column": "#3b6fd4",
  "lava magma ^(camp)?fire$": "#e2601a",
  "cherry_leaves petals": "#e8b0c8",
  "leaves vines? azalea cactus kelp seagrass": "#41782c",
  "red_sand red_sandstone": "#b8632a",
  "nether_bricks? netherrack nether_wart": "#5c2428",
  ice: "#9fc2f2",
  light_blue: "#48aad8",
  light_gray: "#93938c",
  "white snow quartz calcite diorite bone iron_block": "#e8e8e4",
  "orange pumpkin jack_o_lantern": "#e67d1c",
  magenta: "#b848b0",
  "yellow gold_block hay sponge dandelion sunflower honey honeycomb wheat": "#eac63a",
  "lime slime melon emerald_block": "#72b82c",
  pink: "#e890ac",
  "gray anvil cauldron hopper": "#464a4e",
  "cyan warped prismarine oxidized weathered": "#2e908c",
  "purple purpur amethyst chorus": "#8448ac",
  "blue lapis_block cornflower": "#3840a0",
  "brown soul_s(and|oil) podzol mud": "#6e4c30",
  green: "#566e20",
  "red redstone(?!_ore|_lamp) poppy rose tnt": "#a82a24",
  "black blackstone obsidian coal_block netherite sculk": "#221f26",
  "torch lantern glowstone shroomlight froglight lamp candle": "#f4d47c",
  glass: "#cfe8ee",
  "grass fern moss sapling bush lily carrots potatoes": "#62a03c",
  dark_oak: "#46301a",
  spruce: "#70522e",
  "birch bamboo pale_oak": "#cbb878",
  jungle: "#a27650",
  "acacia copper(?!_ore)": "#b4643c",
  "mangrove crimson": "#743238",
  cherry: "#dcaca4",
  "oak planks log wood chest barrel bookshelf table ladder lectern composter loom sign": "#a48450",
  "sand sandstone end_stone": "#dacd9c",
  "dirt farmland mycelium": "#84603f",
  "^bricks? terracotta granite dripstone pot": "#9a6048",
  diamond_block: "#66dcd8",
  "deepslate basalt bedrock tuff": "#505054",
}).map(([pattern, color]) => [words(pattern), color]);

/** Stone and its kin, ores, machines and whatever is not known. */
const DEFAULT_COLOR = "#858585";
const NAME_LENGTH = 64;

/** A block state's name, without its properties or the `minecraft:` namespace. */
export function blockName(state: string): string {
  const name = state
    .split(/[[{]/, 1)[0]
    .toLowerCase()
    .replace(/^minecraft:/, "")
    .slice(0, NAME_LENGTH);
  // Minecraft renamed this plant itself. Under its old name it would merge with a game's solid grass.
  return name === "grass" ? "short_grass" : name || "unknown";
}

/** Predicates and a colour, judged from the words of a name so that new and modded blocks get some too. Air is null. */
export function blockMaterial(name: string): Material | null {
  if (AIR.test(name)) return null;
  const block = name.slice(name.indexOf(":") + 1);
  const fluid = FLUID.test(block);
  const solid = !fluid && !PASSABLE.test(block);
  return Object.freeze({
    name,
    solid,
    fluid,
    hazard: HAZARD.test(block),
    opaque: solid && (CUBE.test(block) || !SEE_THROUGH.test(block)),
    color: COLORS.find(([pattern]) => pattern.test(block))?.[1] ?? DEFAULT_COLOR,
  });
}
