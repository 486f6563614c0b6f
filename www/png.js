// A figure as a PNG that carries its link in a text chunk.

const SCALE = 2;
/** Safari on iOS draws nothing on a larger canvas. */
const MOST_PIXELS = 4096 * 4096;
/** The signature and the header chunk, which must come first. */
const HEADER_BYTES = 33;

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/** @param {number} value */
const bigEndian = (value) => Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);

/**
 * @param {string} svg
 * @param {string} link ASCII, as every URL is
 */
export async function toPng(svg, link) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const scale = Math.min(SCALE, Math.sqrt(MOST_PIXELS / (image.width * image.height)));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: image.width * scale,
    height: image.height * scale,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  // Chromium's toBlob waits up to a second for the page to be idle.
  const png = Uint8Array.from(atob(canvas.toDataURL().split(",")[1]), (letter) => letter.charCodeAt(0));
  const chunk = new TextEncoder().encode(`tEXtsafelab\0${link}`);
  const length = bigEndian(chunk.length - "tEXt".length);
  return new Blob([png.slice(0, HEADER_BYTES), length, chunk, bigEndian(crc32(chunk)), png.slice(HEADER_BYTES)]);
}
