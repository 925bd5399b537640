// Numbers and names as text. Numbers are written as `view::format` writes them.

/** A smaller fraction of the whole does not show in a percentage with one decimal. */
export const INVISIBLE = 0.0005;

const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const TIME_UNITS = /** @type {const} */ ([
  [1, "s"],
  [1e3, "ms"],
  [1e6, "µs"],
  [1e9, "ns"],
]);

/** @param {number} part @param {number} whole */
export function ratio(part, whole) {
  return whole > 0 ? part / whole : 0;
}

/** Parts of samples add up to a whole number but for rounding. @param {number} samples */
export function tidy(samples) {
  const whole = Math.round(samples);
  return Math.abs(samples - whole) <= whole * 1e-12 ? whole : samples;
}

/** As `toFixed`, but an exact tie goes to the even digit, as in Rust. @param {number} value @param {number} digits */
export function fixed(value, digits) {
  const text = value.toFixed(digits);
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  return isTie && Number(text.at(-1)) % 2 === 1 ? value.toFixed(digits + 1).slice(0, -1) : text;
}

/** Empty for nothing at all. @param {number} part @param {number} whole */
export function percent(part, whole) {
  const value = 100 * ratio(part, whole);
  if (value === 0) return "";
  return value < 0.05 ? "<0.1%" : `${fixed(value, 1)}%`;
}

/** Bounds as shares of `whole`, rounded outward. @param {import("./types.js").Bounds} bounds @param {number} whole */
export function range({ least, most }, whole) {
  const [low, high] = [least, most].map((it) => tidy(1000 * Math.min(1, ratio(it, whole))));
  if (most - least <= whole * INVISIBLE) return `${fixed(low / 10, 1)}%`;
  return `${fixed(Math.floor(low) / 10, 1)}–${fixed(Math.ceil(high) / 10, 1)}%`;
}

/** @param {number | null} value */
export function count(value) {
  return value === null ? "" : COUNT.format(value);
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** To three digits, and with its unit if that is one of time. @param {number} value @param {string} unit */
export function amount(value, unit) {
  if (value === 0) return "0";
  if (unit !== "seconds") {
    const isWhole = Math.abs(value - Math.round(value)) < 1e-6 && value > 0.5;
    return isWhole ? count(Math.round(value)) : threeDigits(value);
  }
  const [scale, symbol] = TIME_UNITS.find(([scale]) => value * scale >= 0.9995) ?? TIME_UNITS[3];
  return `${threeDigits(value * scale)} ${symbol}`;
}

/** @param {number} value */
function threeDigits(value) {
  if (value < 0.005) return "<0.01";
  return value < 99.95 ? fixed(value, value < 9.995 ? 2 : 1) : count(Math.round(value));
}

/** A size that is too small to write has no sign either. @param {number | null} value @param {(size: number) => string} write */
export function signed(value, write) {
  const size = value ? write(Math.abs(value)) : "";
  return size.startsWith("<") ? "≈0" : size && (Number(value) > 0 ? "+" : "−") + size;
}

/** Shows control characters and those that reorder text, which could disguise a name. @param {string} text */
export function visible(text) {
  return text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}
