// Numbers and names as text.

const COUNT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const THREE_DIGITS = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const TIME_UNITS = /** @type {const} */ ([
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
]);

/** @param {number} part @param {number} whole */
export function ratio(part, whole) {
  return whole > 0 ? part / whole : 0;
}

/** Empty for nothing at all. @param {number} part @param {number} whole */
export function percent(part, whole) {
  const value = 100 * ratio(part, whole);
  if (value === 0) return "";
  return value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

/** @param {number | null} value */
export function count(value) {
  return value === null ? "" : COUNT.format(value);
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** To three digits, with its unit. @param {number} value @param {string} unit */
export function amount(value, unit) {
  if (value === 0) return "0";
  if (unit !== "seconds") return `${value < 1 ? THREE_DIGITS.format(value) : count(value)} ${unit}`;
  const [size, symbol] = TIME_UNITS.find(([size]) => value >= size * 0.9995) ?? TIME_UNITS[3];
  return `${value >= 1000 ? count(Math.round(value)) : THREE_DIGITS.format(value / size)} ${symbol}`;
}

/** @param {number | null} value @param {(size: number) => string} write */
export function signed(value, write) {
  return value ? (value > 0 ? "+" : "−") + write(Math.abs(value)) : "";
}

/** Shows control characters and those that reorder text, which could disguise a name. @param {string} text */
export function visible(text) {
  return text.replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}
