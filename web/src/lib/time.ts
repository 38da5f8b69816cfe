/** Times are shown in UTC, as they are in the server's messages and alerts. */
import { duration } from "./format";

type Instant = string | number | Date;

const inUtc = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...options });
  return (at: Instant) => format.format(new Date(at));
};

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

export const day = inUtc({ month: "short", day: "numeric" });
export const clock = inUtc({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
export const moment = (at: Instant) => `${day(at)}, ${clock(at)}`;
export const exact = (at: Instant) =>
  `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;

export const secondsBetween = (from: Instant, to: Instant) =>
  (new Date(to).getTime() - new Date(from).getTime()) / 1000;

export function relative(at: Instant, now: Instant): string {
  const seconds = secondsBetween(at, now);
  if (Math.abs(seconds) < 60) return "just now";
  const [largest] = duration(Math.abs(seconds)).split(" ");
  return seconds > 0 ? `${largest ?? ""} ago` : `in ${largest ?? ""}`;
}

export const fromNow = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();
