import { scaleLinear, scaleTime, scaleUtc } from "d3-scale";
import { area, line } from "d3-shape";
import { type KeyboardEvent, useId, useState } from "react";
import { duration, type Format, percent } from "@/lib/format";
import { clock, DAY, day, isLocal } from "@/lib/time";
import { useWidth } from "@/lib/useWidth";
import styles from "./Chart.module.css";
import { Readout } from "./Readout";
import { labelsThatFit, nearest, type Reading, valueAxis } from "./scales";

const MARGIN = { top: 10, right: 12, bottom: 22, left: 50 };
const PIXELS_A_TICK = 90;
const FEW = 12;

interface Props {
  label: string;
  /** Oldest first, and at least one. */
  readings: Reading[];
  format: Format;
  height?: number;
  /** For a chart with no band, on which ordinary noise would otherwise fill the height. */
  fromZero?: boolean;
}

const timeOf = ({ at }: { at: string }) => new Date(at).getTime();
// A period whose rows may still arrive would look like a drop.
const isSettled = ({ status }: Reading) => status !== "open";
const isAnomaly = ({ status }: Reading) => status === "failing" || status === "warning";

/** A metric over time, in its expected band, with the points that left it marked. */
export function TimeChart({ label, readings, format, height = 190, fromZero }: Props) {
  const [ref, width] = useWidth();
  const [pointed, setPointed] = useState<number>();
  const clip = useId();
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];

  const times = readings.map(timeOf);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const span = first === last ? [first - DAY, last + DAY] : [first, last];
  const x = (isLocal ? scaleTime : scaleUtc)(span, [MARGIN.left + 6, right - 6]);
  const timeTicks = x
    .ticks(Math.max((right - MARGIN.left) / PIXELS_A_TICK, 2))
    .map((at) => ({ x: x(at), text: clock(at) === "00:00" ? day(at) : clock(at) }));
  const axis = valueAxis(readings, {
    isDuration: format === duration,
    isShare: format === percent,
    fromZero,
  });
  const y = scaleLinear(axis.domain, [bottom, MARGIN.top]);
  const xOf = (each: { at: string }) => x(timeOf(each));
  const band = area<Reading>(
    xOf,
    ({ low }) => (low == null ? bottom : y(low)),
    ({ high }) => (high == null ? MARGIN.top : y(high)),
  ).defined(({ low, high }) => low != null || high != null);
  const current = pointed === undefined ? undefined : readings[pointed];

  function step(event: KeyboardEvent) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) setPointed(Math.min(Math.max((pointed ?? 0) + by, 0), readings.length - 1));
  }

  return (
    <figure
      ref={ref}
      className={styles.chart}
      style={{ height }}
      aria-label={`${label}. The arrow keys read its points.`}
      tabIndex={0}
      onKeyDown={step}
      onFocus={() => setPointed((index) => index ?? readings.length - 1)}
      onBlur={() => setPointed(undefined)}
      onPointerLeave={() => setPointed(undefined)}
      onPointerMove={({ clientX, currentTarget }) =>
        setPointed(nearest(times.map(x), clientX - currentTarget.getBoundingClientRect().left))
      }
    >
      {width > 0 && (
        <svg width={width} height={height} aria-hidden>
          <clipPath id={clip}>
            <rect y={MARGIN.top} width={width} height={bottom - MARGIN.top} />
          </clipPath>
          {axis.ticks.map((tick) => (
            <g key={tick} transform={`translate(0 ${Math.round(y(tick)) + 0.5})`}>
              <line className={styles.grid} x1={MARGIN.left} x2={right} />
              <text x={MARGIN.left - 8} dy="0.32em" textAnchor="end">
                {format(tick)}
              </text>
            </g>
          ))}
          {labelsThatFit(timeTicks, width).map((tick) => (
            <text key={tick.x} x={tick.x} y={height - 4} textAnchor="middle">
              {tick.text}
            </text>
          ))}
          <path className={styles.band} d={band(readings) ?? ""} clipPath={`url(#${clip})`} />
          <path
            className={styles.line}
            d={line<Reading>(xOf, ({ value }) => y(value))(readings.filter(isSettled)) ?? ""}
          />
          {current && (
            <line
              className={styles.cursor}
              x1={xOf(current)}
              x2={xOf(current)}
              y1={MARGIN.top}
              y2={bottom}
            />
          )}
          {readings
            .filter(
              (each) =>
                isAnomaly(each) || !isSettled(each) || each === current || readings.length <= FEW,
            )
            .map((each, index) => (
              <Dot key={index} reading={each} x={xOf(each)} y={y(each.value)} />
            ))}
        </svg>
      )}
      <div aria-live="polite">
        {current && <Readout reading={current} format={format} x={xOf(current)} width={width} />}
      </div>
    </figure>
  );
}

/** A failure is a diamond and a warning a triangle, so that neither is told by colour alone. */
function Dot({ reading, x, y }: { reading: Reading; x: number; y: number }) {
  if (!isAnomaly(reading))
    return (
      <circle className={isSettled(reading) ? styles.dot : styles.unsettled} cx={x} cy={y} r={3} />
    );
  const shape = reading.status === "failing" ? "M0-6.5 6.5 0 0 6.5-6.5 0Z" : "M0-6 6 4.5H-6Z";
  return (
    <path
      className={styles.anomaly}
      data-tone={reading.status}
      d={shape}
      transform={`translate(${x} ${y})`}
    />
  );
}
