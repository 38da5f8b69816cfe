import { ChevronDown, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { sentenceCase } from "@/lib/format";
import { useDebounced } from "@/lib/useDebounced";
import styles from "./Controls.module.css";

interface ChoiceProps<Value extends string> {
  label: string;
  value: string | undefined;
  options: readonly Value[];
  /** The words for an option. */
  wording?: (option: Value) => string;
}

interface SelectProps<Value extends string> extends ChoiceProps<Value> {
  /** The words for choosing nothing, where that is allowed. */
  any?: string;
  onChange: (value: Value | undefined) => void;
}

export function Select<Value extends string>(props: SelectProps<Value>) {
  const { label, value, options, wording = sentenceCase, any, onChange } = props;
  // A shared address may name something that is not on offer, and the filter must still show it.
  const isUnlisted = value && !options.some((option) => option === value);
  return (
    <span className={styles.select}>
      <select
        aria-label={label}
        value={value ?? ""}
        onChange={({ target }) => onChange(options.find((option) => option === target.value))}
      >
        {any && <option value="">{any}</option>}
        {isUnlisted && <option>{value}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {wording(option)}
          </option>
        ))}
      </select>
      <ChevronDown aria-hidden />
    </span>
  );
}

export function Segments<Value extends string>(
  props: ChoiceProps<Value> & { onChange: (value: Value) => void },
) {
  const { label, value, options, wording = sentenceCase, onChange } = props;
  return (
    <div className={styles.segments} role="group" aria-label={label}>
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {wording(option)}
        </button>
      ))}
    </div>
  );
}

interface FilterProps {
  label: string;
  value: string | undefined;
  onChange: (text: string) => void;
}

/** Reports its text once typing pauses, and follows `value` when that changes elsewhere. */
export function TextFilter({ label, value = "", onChange }: FilterProps) {
  const [draft, setDraft] = useState<string>();
  const settled = useDebounced(draft);
  const report = useEffectEvent(onChange);
  useEffect(() => {
    if (settled !== undefined) report(settled.trim());
  }, [settled]);
  return (
    <span className={styles.filter}>
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={draft ?? value}
        onChange={({ target }) => setDraft(target.value)}
        onBlur={() => {
          if (draft !== undefined && draft !== settled) onChange(draft.trim());
          setDraft(undefined);
        }}
      />
    </span>
  );
}

export function Checkbox({ label, ...rest }: { label: string } & ComponentProps<"input">) {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" {...rest} />
      {label}
    </label>
  );
}

export function Input(props: ComponentProps<"input">) {
  return <input className={styles.input} {...props} />;
}

export function TextArea(props: ComponentProps<"textarea">) {
  return <textarea className={styles.textArea} rows={2} {...props} />;
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    <label className={styles.field}>
      <span>{label}</span>
      {children}
    </label>
  );
}
