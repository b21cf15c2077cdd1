// What symconv puts in the page. `../payload.rs` writes it, and describes each member.

/**
 * @typedef {object} Payload
 * @property {string} title
 * @property {boolean} isData
 * @property {boolean} isInverted
 * @property {boolean} hasSource
 * @property {number} mainEvent
 * @property {ProfileEvent[]} events
 * @property {ProfileFunction[]} functions
 * @property {SourceFile[]} files
 * @property {Choice[]} processes
 * @property {Choice[]} threads
 * @property {TimeSlots | null} timeline
 * @property {Dataset[]} datasets
 */

/**
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {string} label
 * @property {string} description
 * @property {{ kind: "time" | "size", factor: number } | null} scale
 * @property {boolean} isRounded
 * @property {{ samples: number, weight: number, isExact: boolean } | null} sampling
 * @property {[number, number] | null} noise
 */

/**
 * @typedef {object} ProfileFunction
 * @property {string} name
 * @property {string[]} [parts]
 * @property {boolean} [isHeading]
 * @property {boolean} [isLibrary]
 * @property {number} file
 * @property {number} line
 * @property {string} object
 * @property {[number, number, number]} color
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {string} short
 * @property {Record<number, string>} [text]
 * @property {string} [note]
 */

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {number[]} threads
 * @property {number} dataset
 */

/** @typedef {{ start: number, duration: number, width: number, slots: number }} TimeSlots */

/**
 * @typedef {object} Dataset
 * @property {string[][]} notes
 * @property {{ rise: number[], function: number[], inlined: number[], uncertain: number[] }} tree
 * @property {Side[]} sides
 */

/**
 * @typedef {object} Side
 * @property {Samples} samples
 * @property {LineTree | null} lineTree
 * @property {Tables | null} tables
 * @property {({ fromRoots: Forced, fromLeaves: Forced } | null)[]} forced
 * @property {{ stacks: boolean, own: boolean, inclusive: boolean }} estimated
 */

/** @typedef {{ step: number[], thread: number[], slot: number[], costs: number[][] }} Samples */
/** @typedef {{ rise: number[], function: number[], file: number[], line: number[], ofSample: number[] }} LineTree */
/** @typedef {{ rise: number[], function: number[], least: number[], most: number[] }} Forced */

/**
 * @typedef {object} Tables
 * @property {{ function: number[], calls: number[], own: number[][], inclusive: number[][],
 *   estimated: number[], inlined: number[] }} functions
 * @property {{ caller: number[], callee: number[], calls: number[], inclusive: number[][],
 *   estimated: number[][], recorded: Record<number, number>[] }} edges
 * @property {{ function: number[], file: number[], line: number[], own: number[][],
 *   inclusive: number[][], estimated: number[][] }} lines
 */

/**
 * @param {string} base64
 * @returns {Promise<ArrayBuffer>}
 */
function unpacked(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/**
 * @param {string} text Each line is a compressed piece of the JSON.
 * @returns {Promise<Payload>}
 */
export async function readPayload(text) {
  const decoder = new TextDecoder();
  const pieces = await Promise.all(text.split("\n").map(unpacked));
  return JSON.parse(pieces.map((piece) => decoder.decode(piece, { stream: true })).join(""));
}
