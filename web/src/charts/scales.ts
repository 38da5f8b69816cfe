import { scaleLinear } from "d3-scale";

export interface Reading {
  at: string;
  value: number;
  low?: number | null;
  high?: number | null;
  expected?: number | null;
  status?: string | null;
  reason?: string | null;
}

const TICKS = 3;
const CHARACTER_WIDTH = 6.5;
const LABEL_GAP = 8;
const TIME_STEPS = [86_400, 21_600, 3_600, 60];

/**
 * The range and ticks of a value axis. A young series has a very wide band, which may stretch the
 * axis only so far. Durations start at zero, with ticks at whole minutes, hours or days.
 */
export function valueAxis(
  readings: Reading[],
  { isDuration = false, isShare = false, fromZero = false } = {},
) {
  const values = readings.map((each) => each.value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = Math.max(most - least, Math.abs(most) / 2);
  const bounds = readings.flatMap(({ low, high }) => [low ?? least, high ?? most]);
  let bottom = Math.max(Math.min(least, ...bounds), least - reach);
  let top = Math.min(Math.max(most, ...bounds), most + reach);
  if (least >= 0 && (isDuration || fromZero || bottom < top / 2)) bottom = 0;
  if (bottom === top) [bottom, top] = top > 0 ? [0, top * 1.25] : [top, top + (isShare ? 0.01 : 1)];

  const unit = (isDuration && TIME_STEPS.find((step) => top >= 2 * step)) || 1;
  const scale = scaleLinear()
    .domain([bottom / unit, top / unit])
    .nice(TICKS);
  const inUnits = (value: number) => value * unit;
  return { domain: scale.domain().map(inUnits), ticks: scale.ticks(TICKS).map(inUnits) };
}

/** Keeps every second or third tick of a time axis where labels would touch, and none that is cut off. */
export function labelsThatFit<Tick extends { x: number; text: string }>(
  ticks: Tick[],
  width: number,
) {
  const widest = Math.max(...ticks.map(({ text }) => text.length)) * CHARACTER_WIDTH;
  const spacing = ((ticks.at(-1)?.x ?? 0) - (ticks[0]?.x ?? 0)) / (ticks.length - 1);
  const every = Math.ceil((widest + LABEL_GAP) / spacing) || 1;
  return ticks.filter(
    ({ x, text }, index) => index % every === 0 && x + (text.length * CHARACTER_WIDTH) / 2 <= width,
  );
}

export function nearest(positions: number[], position: number): number {
  const distances = positions.map((each) => Math.abs(each - position));
  return distances.indexOf(Math.min(...distances));
}
