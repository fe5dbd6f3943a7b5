/** The 32-bit FNV-1a hash. */

const BASIS = 2166136261;
const PRIME = 16777619;
const utf8 = new TextEncoder();

/** The digest of a text's UTF-8 bytes, as an unsigned integer. */
export function digest(text: string): number {
  let hash = BASIS;
  for (const byte of utf8.encode(text)) {
    // `*` would round: the product passes 2^53.
    hash = Math.imul(hash ^ byte, PRIME);
  }
  return hash >>> 0;
}
