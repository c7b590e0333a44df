// Numbers and times, as people read them.

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const count = (n) => (n < 100_000 ? whole.format(n) : short.format(n));
export const compact = (n) => short.format(n);
export const exact = (n) => whole.format(n);
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const signed = (n) =>
  Math.abs(n) < 0.05 ? "0" : (n < 0 ? "−" : "+") + Math.abs(n).toFixed(1);
export const plural = (n, noun, many = `${noun}s`) => `${count(n)} ${n === 1 ? noun : many}`;

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${short.format(n / 1000 ** power)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

export const clock = (time, seconds = true) =>
  new Date(time * 1000).toTimeString().slice(0, seconds ? 8 : 5);

const inEnglish = (time, parts) => new Date(time * 1000).toLocaleDateString("en-GB", parts);

export const weekday = (time, length = "long") => inEnglish(time, { weekday: length });

export const isThisYear = (time) =>
  new Date(time * 1000).getFullYear() === new Date().getFullYear();

/** "22 Dec", with the year unless it is this one. */
export function date(time) {
  return inEnglish(time, {
    day: "numeric",
    month: "short",
    ...(!isThisYear(time) && { year: "numeric" }),
  });
}

export const day = (time) => `${weekday(time, "short")} ${date(time)}`;

/** The start of the day that is `days` after that of `time`, in the reader's time zone. */
export function midnight(time, days = 0) {
  const at = new Date(time * 1000);
  return new Date(at.getFullYear(), at.getMonth(), at.getDate() + days) / 1000;
}

export const isToday = (time) => midnight(time) === midnight(Date.now() / 1000);

/** The time of day, after the day unless that is today. */
export const moment = (time, seconds = false) =>
  (isToday(time) ? "" : `${day(time)}, `) + clock(time, seconds);

/** A period, as briefly as it can be named. */
export function span(start, end) {
  if (start === midnight(start) && end === midnight(end))
    return end === midnight(start, 1) ? day(start) : `${day(start)} – ${day(end - 1)}`;
  const seconds = end - start < 5 * MINUTE && Boolean(start % MINUTE || end % MINUTE);
  if (midnight(start) === midnight(end - 1))
    return `${moment(start, seconds)}–${clock(end, seconds)}`;
  return `${day(start)}, ${clock(start, seconds)} – ${day(end)}, ${clock(end, seconds)}`;
}
