import { byId } from "./dom.js";

/**
 * The present value of one of the style sheet's colours.
 * @param {string} name
 */
export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * Follows the system's theme, until the reader chooses the other.
 * @param {() => void} redraw
 */
export function startTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = (/** @type {boolean} */ isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light" : "Dark";
    redraw();
  };
  system.addEventListener("change", () => apply(system.matches));
  byId("theme").addEventListener("click", () => apply(root.dataset.theme !== "dark"));
  apply(system.matches);
}
