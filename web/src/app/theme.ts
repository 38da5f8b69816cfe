import { oneOf } from "@/lib/useUrlState";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const KEY = "downriver.theme";

export const savedTheme = (): Theme =>
  oneOf(THEMES, localStorage.getItem(KEY) ?? undefined) ?? "system";

export function applyTheme(theme: Theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem(KEY, theme);
}
