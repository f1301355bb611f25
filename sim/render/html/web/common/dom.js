/** @typedef {Node | string | null | false} Child */

/**
 * Makes an element. A string is always added as text, so nothing from a trace can become markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {Made}
 */
export function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) {
      element.append(child);
    }
  }
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function control(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) {
    throw new Error(`the page lacks #${id}`);
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  return control(id, HTMLElement);
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} attributes
 */
export function button(label, action, attributes = {}) {
  const element = make("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {Child} value
 * @param {boolean} isBad
 */
export function tile(label, value, isBad = false) {
  return make("div", { class: isBad ? "tile bad" : "tile" }, make("dt", {}, label), make("dd", {}, value));
}

/**
 * @param {string} colour
 * @param {Child} label
 */
export function keyed(colour, label) {
  return make("span", { class: "keyed" }, make("i", { style: `background: ${colour}` }), label);
}

/** @returns {unknown} What the program put into the page. */
export function embeddedData() {
  return JSON.parse(byId("data").textContent ?? "");
}
