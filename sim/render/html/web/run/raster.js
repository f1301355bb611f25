// Paints rectangles by the share of each pixel that they cover. A canvas would take too long for so many, and would
// show seams between those that are smaller than a pixel.

/** @typedef {[number, number, number]} Rgb */

/**
 * @param {string} colour As `#rrggbb`.
 * @returns {Rgb}
 */
export function rgbOf(colour) {
  const bits = parseInt(colour.slice(1), 16);
  return [bits >> 16, (bits >> 8) & 255, bits & 255];
}

export class Raster {
  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    /** For each pixel of the coat being painted: red, green and blue, weighted by cover, and the cover. */
    this.coat = new Float32Array(4 * width * height);
  }

  /** @param {Rgb} colour */
  clear(colour) {
    const [pixel] = new Uint32Array(Uint8Array.of(...colour, 255).buffer);
    new Uint32Array(this.image.data.buffer).fill(pixel);
  }

  /**
   * @param {number} left
   * @param {number} top
   * @param {number} right
   * @param {number} bottom
   * @param {Rgb} colour
   * @param {number} density
   */
  add(left, top, right, bottom, colour, density = 1) {
    const { coat, width } = this;
    const firstColumn = Math.max(Math.floor(left), 0);
    const endColumn = Math.min(right, width);
    const endRow = Math.min(bottom, this.height);
    for (let row = Math.max(Math.floor(top), 0); row < endRow; row += 1) {
      const tall = density * (Math.min(bottom, row + 1) - Math.max(top, row));
      for (let column = firstColumn; column < endColumn; column += 1) {
        const cover = tall * (Math.min(right, column + 1) - Math.max(left, column));
        const at = 4 * (row * width + column);
        coat[at] += colour[0] * cover;
        coat[at + 1] += colour[1] * cover;
        coat[at + 2] += colour[2] * cover;
        coat[at + 3] += cover;
      }
    }
  }

  /** Lays the coat over the image, and starts another. */
  dry() {
    const { coat } = this;
    const pixels = this.image.data;
    for (let at = 0; at < coat.length; at += 4) {
      const cover = coat[at + 3];
      if (cover > 0) {
        const weight = 1 / Math.max(cover, 1);
        const through = Math.max(1 - cover, 0);
        pixels[at] = coat[at] * weight + pixels[at] * through;
        pixels[at + 1] = coat[at + 1] * weight + pixels[at + 1] * through;
        pixels[at + 2] = coat[at + 2] * weight + pixels[at + 2] * through;
      }
    }
    coat.fill(0);
  }
}
