// The parts of the web platform that `jsc` lacks, as far as the kit and common libraries use them.

const CHUNK = 8192;

globalThis.self ??= globalThis;
globalThis.queueMicrotask ??= (work) => void Promise.resolve().then(work);

globalThis.TextEncoder ??= class {
  encode(text = "") {
    const bytes = unescape(encodeURIComponent(text.replace(/\p{Surrogate}/gu, "\ufffd")));
    return Uint8Array.from(bytes, (character) => character.charCodeAt(0));
  }

  encodeInto(text, target) {
    const bytes = this.encode(text);
    target.set(bytes);
    return { read: text.length, written: bytes.length };
  }
};

/** It reads only UTF-8, and throws at bytes that are not. */
globalThis.TextDecoder ??= class {
  constructor(encoding = "utf-8", { ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(encoding)) throw new RangeError(`jsc cannot decode ${encoding}`);
    this.ignoreBOM = ignoreBOM;
  }

  decode(data = new ArrayBuffer(0)) {
    const bytes = new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength);
    let latin1 = "";
    for (let start = 0; start < bytes.length; start += CHUNK) {
      latin1 += String.fromCharCode(...bytes.subarray(start, start + CHUNK));
    }
    const text = decodeURIComponent(escape(latin1));
    return this.ignoreBOM ? text : text.replace(/^\ufeff/, "");
  }
};

/** It is enough for `new URL("game.wasm", import.meta.url)`. */
globalThis.URL ??= class {
  constructor(address, base) {
    const absolute = /^[a-z]+:/.test(address);
    this.href = absolute
      ? String(address)
      : String(base).replace(/[^/]*$/, "") + encodeURI(address);
  }

  toString() {
    return this.href;
  }
};
