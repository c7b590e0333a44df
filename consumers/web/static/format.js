// Numbers and times, as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n) => (n < 100_000 ? whole.format(n) : short.format(n));
export const compact = (n) => short.format(n);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const signed = (n) =>
  Math.abs(n) < 0.05 ? "0" : (n < 0 ? "−" : "+") + Math.abs(n).toFixed(1);
export const plural = (n, noun, many = `${noun}s`) => `${count(n)} ${n === 1 ? noun : many}`;

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${short.format(n / 1000 ** power)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

export const clock = (time, seconds = true) =>
  new Date(time * 1000).toTimeString().slice(0, seconds ? 8 : 5);
